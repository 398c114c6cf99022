//! What was run, by which program, and how to run it again.

use serde_json::json;

use crate::campaign::{Part, ScenarioResult, Summary};
use crate::report::document::{Block, Section, Table, Text, code, counted, link, number, words};
use crate::story;

pub(super) fn section(summary: &Summary) -> Section<'_> {
    let (total, clients) = (&summary.total, summary.total.submissions);
    let submissions = format!(
        "{}: {} acknowledged, {} refused, {} unknown; {} acknowledged and then lost",
        number(clients.submitted),
        number(clients.acknowledged),
        number(clients.refused),
        number(clients.unknown),
        number(clients.lost)
    );
    let scenarios = link(counted(summary.scenarios.len() as u64, "scenario"), super::scenarios::TITLE);
    let cpu: f64 = summary.parts.iter().map(|part| part.cpu.as_secs_f64()).sum();
    let facts = vec![
        ("Program", Text::from(format!("baton {}, commit ", summary.build.version)) + code(&summary.build.commit)),
        ("Subject", Text::joined(summary.subjects().into_iter().map(code))),
        ("Backend", summary.live().map_or_else(|| code(summary.setup.backend), |_| "Real processes".into())),
        (
            "Runs",
            Text::from(format!("{} of ", number(total.runs))) + scenarios + format!(", in {cpu:.1} s of CPU time"),
        ),
        ("Submissions", submissions.into()),
        ("Digest", code(total.digest) + ", a hash of every run's history"),
        ("Determinism", repeats(summary).into()),
    ];
    let commands: Vec<_> = summary.parts.iter().map(command).collect();
    let checking = Text::from("To check this report, run ")
        + code("baton verify")
        + " on its directory; with "
        + code("--all")
        + " it repeats every run. These commands made the runs:";
    let checking = summary.live().map_or(checking, |_| "A live run is never the same twice. To play it again:".into());
    let controls = Text::from("To see that these checks can fail, run ")
        + code("baton run assumptions")
        + ", which breaks each of the engine's assumptions, and "
        + code("baton run flaws --subject nitro")
        + ".";
    let blocks = vec![
        Block::Facts(facts),
        Block::Paragraph(checking),
        Block::Listing(commands.join("\n")),
        Block::Paragraph(controls),
        config(summary),
    ];
    Section::new("Identity", blocks)
}

fn repeats(summary: &Summary) -> String {
    let sum = |count: fn(&ScenarioResult) -> u64| summary.scenarios.iter().map(count).fold(0, u64::saturating_add);
    let (repeated, differed) = (sum(|result| result.repeated), sum(|result| result.unrepeatable.runs));
    format!("{} made twice; {} gave another history", counted(repeated, "run"), number(differed))
}

fn command(part: &Part) -> String {
    if part.interrupted { format!("{}  # interrupted", part.command) } else { part.command.clone() }
}

fn config(summary: &Summary) -> Block<'_> {
    let given = summary.setup.overrides.config.as_ref();
    let rows = summary.resolved_config.iter().map(|(option, value)| {
        let origin = if given.is_some_and(|config| config.options.contains_key(option)) { "config" } else { "default" };
        vec![code(option), story::setting(value).into(), origin.into()]
    });
    let signing =
        given.map(|config| vec!["signing".into(), story::setting(&json!(config.signing)).into(), "config".into()]);
    let precedence = if given.is_some() {
        "A scenario's own settings win over these."
    } else {
        "No config was given. A scenario's own settings win over these, and a random scenario varies them by seed."
    };
    let blocks = vec![
        Block::paragraph(format!("{precedence} URLs and keys are never recorded.")),
        Table::block(["Option", "Value", "From"].map(words), rows.chain(signing)),
    ];
    Block::Folded(Section::new("Resolved config", blocks))
}
