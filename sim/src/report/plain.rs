//! A document as text for a terminal.

use super::document::{Block, Document, Inline, Section, Table, Text};
use super::draw::characters;
use crate::story;

pub fn page(document: &Document) -> String {
    let mut parts = vec![document.title.clone(), text(&document.headline)];
    parts.extend(document.opening.iter().map(block));
    parts.extend(document.sections.iter().map(section));
    parts.join("\n\n") + "\n"
}

fn section(section: &Section) -> String {
    let heading = format!("{}\n{}", section.title, "-".repeat(section.title.chars().count()));
    section.blocks.iter().enumerate().fold(heading, |text, (place, each)| {
        // A list belongs to the line before it.
        text + if place == 0 || matches!(each, Block::List(_)) { "\n" } else { "\n\n" } + &block(each)
    })
}

fn block(block: &Block) -> String {
    let lines: Vec<_> = match block {
        Block::Paragraph(words) => vec![text(words)],
        Block::List(items) => items.iter().map(|item| format!("- {}", text(item))).collect(),
        Block::Facts(facts) => facts.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect(),
        Block::Table(content) => table(content),
        Block::Listing(content) => vec![content.clone()],
        Block::Timeline(timeline) => vec![characters::timeline(timeline)],
        Block::Story(told) => vec![story::table(told)],
        Block::Chart(chart) => vec![chart.caption.clone(), characters::chart(chart)],
        Block::Section(content) | Block::Folded(content) => vec![section(content)],
    };
    lines.join("\n")
}

fn table(table: &Table) -> Vec<String> {
    let titles = table.columns.iter().map(|column| column.title.clone()).collect();
    let body = table.rows.iter().map(|row| row.iter().map(text).collect());
    let rows: Vec<Vec<String>> = [titles].into_iter().chain(body).collect();
    let width = |place: usize| rows.iter().map(|row| row[place].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..table.columns.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&table.columns).zip(&widths).map(|((cell, column), &width)| {
            if column.holds_figures { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

fn text(text: &Text) -> String {
    let words = text.0.iter().map(|inline| match inline {
        Inline::Plain(words) | Inline::Code(words) | Inline::Badge(_, words) | Inline::Link { text: words, .. } => {
            words.as_str()
        }
    });
    words.collect()
}
