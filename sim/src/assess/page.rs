//! An assessment in words and tables.

use std::time::Duration;

use baton_engine::config::duration;

use super::{Advice, Assessment, Row, Toll};
use crate::check::Invariant;
use crate::report::document::{Block, Document, Section, Table, Text, Tone, badge, code, counted, number, words};
use crate::story::{rounded, setting};

impl Assessment {
    /// `file` names the config.
    pub fn document(&self, file: &str) -> Document<'static> {
        let headline = format!("Clock skew tolerated: Nitro {}; Baton {}.", self.skew.nitro, self.skew.baton);
        let method = format!(
            "Skew is how far a cut-off leader's clock may be behind Redis's before two nodes both say that they lead.\n\
             Simulated on three nodes with links of 1 to 5 ms and no feed. Nitro is a model of its coordinator.\n\
             Each figure is from {}. Beside it is what went wrong, and in how many of them.",
            counted(self.runs_each, "run")
        );
        let outages = vec![
            Block::paragraph("Median (and worst) wait for an acknowledgement, at 4 submissions a second."),
            table("Fault", &self.outages, outage),
        ];
        let (rate, lag) = (self.question.rate, duration::format(self.question.lag));
        let failovers = vec![
            Block::paragraph(format!(
                "The most that one run lost, at {rate} submissions a second with the replica {lag} behind."
            )),
            table("Redis fails over, and", &self.failovers, |toll| format!("{} lost", number(toll.lost))),
        ];
        let advice = match self.advice.as_slice() {
            [] => vec![Block::paragraph("None of the changes that were tried measured better.")],
            advice => advice.iter().flat_map(advised).collect(),
        };
        Document {
            title: format!("Assessment of {file}"),
            headline: headline.into(),
            tone: Tone::Open,
            opening: vec![Block::List(method.lines().map(Text::from).collect())],
            sections: vec![
                Section::new("Outage for each kind of fault", outages),
                Section::new("Acknowledged messages at risk in a Redis failover", failovers),
                Section::new("Safer settings", advice),
            ],
        }
    }
}

fn table(title: &str, rows: &[Row], figure: fn(&Toll) -> String) -> Block<'static> {
    let cell =
        |toll: &Toll| harm(toll).fold(Text::from(figure(toll)), |cell, harm| cell + "  " + badge(Tone::Bad, harm));
    let row = |row: &Row| vec![Text::from(&row.fault), cell(&row.toll.baton), cell(&row.toll.nitro)];
    Table::block([title, "Baton", "Nitro"].map(words), rows.iter().map(row))
}

/// What broke, in an operator's words, and in how many runs.
fn harm(toll: &Toll) -> impl Iterator<Item = String> {
    let is_stuck = toll.lost == 0 && toll.broken.contains_key(&Invariant::NoLostMessage);
    toll.broken.iter().filter_map(move |(invariant, runs)| {
        let words = match invariant {
            Invariant::SingleChosen => "two leaders",
            Invariant::Agreement => "logs fork",
            Invariant::NoLostMessage if is_stuck => "a log is stuck",
            Invariant::NoLostMessage => "messages lost",
            Invariant::OnlySubmitted => "a false message",
            Invariant::Progress if is_stuck => return None,
            Invariant::Progress => "does not recover",
            other => other.name(),
        };
        Some(format!("{words} ({runs})"))
    })
}

fn outage(toll: &Toll) -> String {
    let [median, worst] = [toll.median_outage_ms, toll.worst_outage_ms].map(|ms| rounded(Duration::from_millis(ms)));
    if toll.needs_repair { "until it is repaired".to_owned() } else { format!("{median} ({worst})") }
}

fn advised(advice: &Advice) -> [Block<'static>; 2] {
    let options = advice.set.iter().map(|(option, value)| code(format!("{option}={}", setting(value))));
    let key = if advice.add_key { "Sign with an HMAC key, and set " } else { "Set " };
    let gains = advice.gains.iter().map(|gain| badge(Tone::Good, "Better") + format!(" {gain}."));
    let costs = advice.costs.iter().map(|cost| badge(Tone::Bad, "Worse") + format!(" {cost}."));
    [Block::Paragraph(Text::from(key) + Text::joined(options) + ":"), Block::List(gains.chain(costs).collect())]
}
