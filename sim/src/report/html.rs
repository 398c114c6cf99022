//! A document as one HTML file, with no script and nothing to fetch.

use maud::{DOCTYPE, Html, html};

use super::document::{Block, Chart, Document, Inline, Section, Table, Text, anchor, number};
use super::draw::svg;
use crate::story::Line;

const STYLE: &str = include_str!("page.css");
/// A second line of defence behind escaping: the browser runs no script and fetches nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

pub fn page(document: &Document) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (document.title) }
                style { (Html::from_already_escaped_const(STYLE)) (Html::from_already_escaped_const(svg::STYLE)) }
            }
            body {
                header {
                    h1 { (document.title) }
                    nav { @for section in &document.sections {
                        a href={ "#" (anchor(&section.title)) } { (section.title) }
                    } }
                }
                main {
                    p.headline.(<&str>::from(document.tone)) { (text(&document.headline)) }
                    (blocks(&document.opening))
                    @for section in &document.sections {
                        section id=(anchor(&section.title)) { h2 { (section.title) } (blocks(&section.blocks)) }
                    }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn blocks(blocks: &[Block]) -> Html {
    html! { @for each in blocks { (block(each)) "\n" } }
}

fn block(block: &Block) -> Html {
    match block {
        Block::Paragraph(words) => html! { p { (text(words)) } },
        Block::List(items) => html! { ul { @for item in items { li { (text(item)) } } } },
        Block::Facts(facts) => html! { dl { @for (name, value) in facts { dt { (name) } dd { (text(value)) } } } },
        Block::Table(content) => table(content),
        Block::Listing(content) => html! { pre { (content) } },
        Block::Timeline(timeline) => svg::figure(timeline),
        Block::Story(lines) => story(lines),
        Block::Chart(content) => chart(content),
        Block::Section(Section { title, blocks: content }) => {
            html! { section id=(anchor(title)) { h3 { (title) } (blocks(content)) } }
        }
        Block::Folded(Section { title, blocks: content }) => {
            html! { details { summary { (title) } (blocks(content)) } }
        }
    }
}

fn text(text: &Text) -> Html {
    html! {
        @for inline in &text.0 {
            @match inline {
                Inline::Plain(words) => (words),
                Inline::Code(words) => code { (words) },
                Inline::Badge(tone, words) => b.(<&str>::from(tone)) { (words) },
                Inline::Link { text, section } => a href={ "#" (anchor(section)) } { (text) },
            }
        }
    }
}

/// On a narrow screen, a table of sentences becomes a card for each row, and a table of figures scrolls.
fn table(table: &Table) -> Html {
    let wordy = table.columns.iter().filter(|column| !column.holds_figures).count() > 1;
    html! {
        .scrolls { table.cards[wordy] {
            thead { tr { @for column in &table.columns { th.figure[column.holds_figures] { (column.title) } } } }
            tbody { @for row in &table.rows {
                tr { @for (cell, column) in row.iter().zip(&table.columns) {
                    td.figure[column.holds_figures] data-column=[wordy.then_some(&column.title)] { (text(cell)) }
                } }
            } }
        } }
    }
}

fn story(lines: &[Line]) -> Html {
    html! {
        table.story { @for line in lines {
            tr.(<&str>::from(line.weight)) { td { (line.at) } td { (line.who) } td { (line.text) } }
        } }
    }
}

fn chart(chart: &Chart) -> Html {
    let most = chart.bars.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
    html! {
        figure.chart {
            figcaption { (chart.caption) }
            table { @for (label, count) in &chart.bars {
                tr {
                    th { (label) }
                    td.figure { (number(*count)) }
                    td { @if *count > 0 { .bar style=(format!("width:{:.1}%", *count as f64 * 100.0 / most as f64)) {} } }
                }
            } }
        }
    }
}
