//! Results for people: the audit report of a campaign, and a page about one run.
//!
//! A report is a pure function of its summary, which is what lets `baton verify` tell an edited one.

pub mod document;
mod draw;
mod html;
mod markdown;
mod plain;
mod sections;

use std::path::Path;

use document::{Block, Document, Section, Tone, code};

use crate::campaign::{StoreError, Summary, Tally, escape_text, write_file};
use crate::history::Judged;
use crate::plan::Plan;
use crate::story::{self, Account, Timeline};

pub const HTML_FILE: &str = "report.html";
pub const MARKDOWN_FILE: &str = "report.md";

/// The name and content of each of the report's files.
pub fn files(summary: &Summary) -> [(&'static str, String); 2] {
    let document = sections::report(summary);
    [(HTML_FILE, document.html()), (MARKDOWN_FILE, document.markdown())]
}

pub fn write(summary: &Summary, directory: &Path) -> Result<(), StoreError> {
    files(summary).into_iter().try_for_each(|(name, content)| write_file(&directory.join(name), &content))
}

/// One run's timeline, story and verdicts as an HTML page. Needs a run whose events were kept.
pub fn run_page(scenario: &str, plan: &Plan, run: &Judged) -> String {
    let account = Account::new(run);
    let (tone, headline) = match run.verdicts.violations().first() {
        Some(first) => (Tone::Bad, code(first.invariant) + format!(" breaks at {}. {}", first.at, first.message)),
        None => (Tone::Good, "No invariant broke in this run.".into()),
    };
    let mut opening: Vec<_> = story::options(plan).lines().map(Block::paragraph).collect();
    opening.extend([Block::Timeline(&account.timeline), Block::paragraph(story::tally(run))]);
    let mut tally = Tally::default();
    tally.add(plan.seed, run);
    let sections = vec![
        Section::new("Story", vec![Block::Story(&account.story)]),
        Section::new("Invariants", vec![sections::invariants(&tally)]),
    ];
    Document { title: story::title(scenario, plan), headline, tone, opening, sections }.html()
}

/// One run's timeline as an SVG file. Needs a run whose events were kept.
pub fn run_picture(scenario: &str, plan: &Plan, run: &Judged) -> String {
    escape_text(&draw::svg::picture(&story::title(scenario, plan), &Timeline::new(run))).into_owned()
}

impl Document<'_> {
    pub fn html(&self) -> String {
        escape_text(&html::page(self)).into_owned()
    }

    pub fn markdown(&self) -> String {
        escape_text(&markdown::page(self)).into_owned()
    }

    pub fn plain(&self) -> String {
        plain::page(self)
    }
}
