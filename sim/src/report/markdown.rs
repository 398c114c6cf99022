//! A document as GitHub's Markdown. Timelines and charts are drawn in characters.

use super::document::{Block, Document, Inline, Section, Table, Text, anchor};
use super::draw::characters;
use crate::campaign::markdown_text as escaped;
use crate::story;

pub fn page(document: &Document) -> String {
    let mut parts = vec![format!("# {}", escaped(&document.title)), format!("> {}", text(&document.headline))];
    parts.extend(document.opening.iter().map(block));
    parts.extend(document.sections.iter().map(|content| section("##", content)));
    parts.join("\n\n") + "\n"
}

fn section(level: &str, section: &Section) -> String {
    format!("{level} {}\n\n{}", escaped(&section.title), blocks(&section.blocks))
}

fn blocks(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect::<Vec<_>>().join("\n\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(words) => text(words),
        Block::List(items) => lines(items.iter().map(|item| format!("- {}", text(item)))),
        Block::Facts(facts) => lines(facts.iter().map(|(name, value)| format!("- **{name}:** {}", text(value)))),
        Block::Table(content) => table(content),
        Block::Listing(content) => fenced(content),
        Block::Timeline(timeline) => fenced(&characters::timeline(timeline)),
        Block::Story(told) => fenced(&story::table(told)),
        Block::Chart(chart) => format!("{}\n\n{}", escaped(&chart.caption), fenced(&characters::chart(chart))),
        Block::Section(content) => section("###", content),
        Block::Folded(Section { title, blocks: content }) => {
            let summary = maud::html! { summary { (title.replace(char::is_control, " ")) } }.into_string();
            format!("<details>{summary}\n\n{}\n\n</details>", blocks(content))
        }
    }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let titles = table.columns.iter().map(|column| escaped(&column.title));
    let rules = table.columns.iter().map(|column| if column.holds_figures { "--:" } else { "---" }.to_owned());
    // A table's cells are split before code spans are read, so a bar needs its backslash even there.
    let cell = |inline: &Inline| match inline {
        Inline::Code(words) => code_span(words).replace('|', "\\|"),
        other => self::inline(other),
    };
    let body = table.rows.iter().map(|cells| row(cells.iter().map(|text| text.0.iter().map(cell).collect()).collect()));
    lines([row(titles.collect()), row(rules.collect())].into_iter().chain(body))
}

fn text(text: &Text) -> String {
    let line: String = text.0.iter().map(inline).collect();
    let line = line.trim_start();
    // At the start of a line, these would open a list or a rule.
    let marker = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = &line[..line.len() - marker.len()];
    let opens_block = match digits {
        "" => marker.starts_with(['-', '+', '=']),
        _ => marker.starts_with(". ") || marker.starts_with(") "),
    };
    if opens_block { format!("{digits}\\{marker}") } else { line.to_owned() }
}

fn inline(inline: &Inline) -> String {
    match inline {
        Inline::Plain(words) => escaped(words),
        Inline::Code(words) => code_span(words),
        Inline::Badge(_, words) => format!("**{}**", escaped(words)),
        Inline::Link { text, section } => format!("[{}](#{})", escaped(text), anchor(section)),
    }
}

/// A row of backticks that is longer than any in the content.
fn ticks(content: &str, at_least: usize) -> String {
    let longest = content.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn code_span(words: &str) -> String {
    let (ticks, words) = (ticks(words, 1), words.replace(char::is_control, " "));
    let padding = if ticks.len() > 1 || words.is_empty() { " " } else { "" };
    format!("{ticks}{padding}{words}{padding}{ticks}")
}

fn fenced(content: &str) -> String {
    let ticks = ticks(content, 3);
    format!("{ticks}\n{}\n{ticks}", content.trim_end())
}
