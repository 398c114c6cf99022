//! What a page says, apart from how it looks. HTML and Markdown are both written from this, so they cannot differ.

use std::ops::Add;

pub use crate::campaign::counted;
use crate::story::{Line, Timeline};

pub struct Document<'a> {
    pub title: String,
    /// The answer, for a reader who reads nothing else.
    pub headline: Text,
    pub tone: Tone,
    /// What follows the headline without a heading.
    pub opening: Vec<Block<'a>>,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub title: String,
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Section<'a> {
    pub fn new(title: impl Into<String>, blocks: Vec<Block<'a>>) -> Self {
        Self { title: title.into(), blocks }
    }
}

pub enum Block<'a> {
    Paragraph(Text),
    List(Vec<Text>),
    /// Names and their values.
    Facts(Vec<(&'static str, Text)>),
    Table(Table),
    /// A command or a file, shown as it is.
    Listing(String),
    Timeline(&'a Timeline),
    Story(&'a [Line]),
    Chart(Chart),
    Section(Section<'a>),
    /// Detail that a screen hides until it is asked for. Paper shows it.
    Folded(Section<'a>),
}

impl Block<'_> {
    pub fn paragraph(text: impl Into<Text>) -> Self {
        Self::Paragraph(text.into())
    }
}

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Text>>,
}

impl Table {
    /// A column in which no cell says anything is left out.
    pub fn block<'a>(
        columns: impl IntoIterator<Item = Column>,
        rows: impl IntoIterator<Item = Vec<Text>>,
    ) -> Block<'a> {
        let (mut columns, mut rows): (Vec<_>, Vec<_>) = (columns.into_iter().collect(), rows.into_iter().collect());
        for place in (0..columns.len()).rev() {
            if rows.iter().all(|row| row[place].0.is_empty()) {
                columns.remove(place);
                rows.iter_mut().for_each(|row| drop(row.remove(place)));
            }
        }
        Block::Table(Self { columns, rows })
    }
}

pub struct Column {
    pub title: String,
    pub holds_figures: bool,
}

pub fn words(title: impl Into<String>) -> Column {
    Column { title: title.into(), holds_figures: false }
}

pub fn figures(title: impl Into<String>) -> Column {
    Column { title: title.into(), holds_figures: true }
}

/// Labelled counts, drawn as bars.
pub struct Chart {
    pub caption: String,
    pub bars: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Tone {
    Good,
    Bad,
    /// Neither shown nor refuted.
    Open,
}

/// A run of words. None of it is ever read as markup.
#[derive(Clone, Default)]
pub struct Text(pub Vec<Inline>);

#[derive(Clone)]
pub enum Inline {
    Plain(String),
    Code(String),
    Badge(Tone, String),
    /// A link to the section with this title.
    Link {
        text: String,
        section: String,
    },
}

pub fn code(text: impl ToString) -> Text {
    Text(vec![Inline::Code(text.to_string())])
}

pub fn badge(tone: Tone, text: impl ToString) -> Text {
    Text(vec![Inline::Badge(tone, text.to_string())])
}

pub fn link(text: impl ToString, section: impl ToString) -> Text {
    Text(vec![Inline::Link { text: text.to_string(), section: section.to_string() }])
}

impl Text {
    /// The items with commas between them.
    pub fn joined(items: impl IntoIterator<Item = Self>) -> Self {
        items.into_iter().reduce(|all, item| all + ", " + item).unwrap_or_default()
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(Some(text.into()).filter(|text| !text.is_empty()).map(Inline::Plain).into_iter().collect())
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// The name by which a section is linked to. It is the one that GitHub gives a Markdown heading.
pub fn anchor(title: &str) -> String {
    let kept = title.chars().filter(|&letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
    kept.map(|letter| if letter == ' ' { '-' } else { letter }).collect::<String>().to_lowercase()
}

/// A count with commas between its thousands.
pub fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
