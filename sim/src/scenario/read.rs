//! From a scenario's text to its tables.

use strum::VariantArray;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Complaint, no_such};
use super::file::{File, Scripted};
use super::range::Range;
use super::read_ranges::{deserialize_with_ranges, extract_config_ranges};
use super::{FORMAT, limits};
use crate::plan::ActionKind;

/// The keys of a [`crate::plan::Step`], apart from its action.
const TIMING_KEYS: [&str; 3] = ["at", "on", "for"];
/// The keys that a [`Scripted`] adds to its step.
const SCRIPT_KEYS: [&str; 3] = ["every", "repeat-count", "optional"];

/// The keys that every step may have, besides `do`.
pub(super) fn list_common_keys<'a>() -> impl Iterator<Item = &'a str> {
    TIMING_KEYS.into_iter().chain(SCRIPT_KEYS)
}

pub(super) fn read(text: &str) -> Result<File, Complaint> {
    let mut root = DeTable::parse(text).map_err(|error| syntax_complaint(text, error))?;
    check_format(root.get_ref())?;
    let (steps, mut ranges) = (root.get_mut().remove("step"), Vec::new());
    extract_config_ranges(root.get_mut(), &mut ranges)?;
    let file: File = deserialize_with_ranges(root, &[], &mut ranges)?;
    let steps = steps.map_or(Ok(Vec::new()), |steps| read_steps(steps, &mut ranges))?;
    Ok(File { steps, ranges, ..file })
}

fn read_steps(steps: Spanned<DeValue<'_>>, ranges: &mut Vec<Range>) -> Result<Vec<Scripted>, Complaint> {
    let start = steps.span().start;
    let DeValue::Array(steps) = steps.into_inner() else {
        return Err(Complaint::at(start, "start each step with [[step]], in double brackets"));
    };
    if steps.len() > limits::STEPS {
        return Err(Complaint::at(start, format!("there are more steps than the limit of {}", limits::STEPS)));
    }
    let read_step = |(index, step): (usize, _)| {
        deserialize_with_ranges(nest_step(step)?, &["step".to_owned(), index.to_string()], ranges)
    };
    steps.into_iter().enumerate().map(read_step).collect()
}

/// Names what pasting from a page leaves behind, which the parser's own message would not.
fn syntax_complaint(text: &str, error: toml::de::Error) -> Complaint {
    let Some(offset) = error.span().map(|span| text.floor_char_boundary(span.start)) else { return error.into() };
    let line = text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    if line.starts_with("```") {
        Complaint::at(offset, "this is a Markdown fence: remove it, and the one at the end")
    } else if line.contains('\u{a0}') {
        Complaint::at(offset, format!("{}; this line holds a no-break space, so retype its spaces", error.message()))
    } else {
        error.into()
    }
}

/// This comes first, because a newer format may have keys that are unknown here.
fn check_format(root: &DeTable<'_>) -> Result<(), Complaint> {
    let Some(format) = root.get("format") else {
        return Err(Complaint::at(0, format!("a scenario starts with the line `format = {FORMAT}`")));
    };
    let problem = match format.get_ref().as_integer().and_then(|number| number.as_str().parse::<u64>().ok()) {
        Some(number) if number == u64::from(FORMAT) => return Ok(()),
        Some(number @ 1..) => format!("format {number} is newer than this baton, which reads {FORMAT}: update baton"),
        _ => format!("write `format = {FORMAT}`"),
    };
    Err(Complaint::at(format.span().start, problem))
}

/// Turns `{do = VERB, at, ...}` into `{step = {at, action = {VERB = {...}}}}`. Serde could read the flat form itself,
/// but only through a buffer that forgets where each value stood.
fn nest_step(step: Spanned<DeValue<'_>>) -> Result<Spanned<DeTable<'_>>, Complaint> {
    let span = step.span();
    let DeValue::Table(mut keys) = step.into_inner() else {
        return Err(Complaint::at(span.start, "a step is a table: start it with [[step]]"));
    };
    let verb = take_verb(&mut keys, span.start)?;
    if !keys.contains_key("at") {
        if !keys.contains_key("on") {
            return Err(Complaint::at(span.start, "this step needs a time, such as at = \"10s\", or an event in `on`"));
        }
        keys.insert(Spanned::new(span.clone(), "at".into()), Spanned::new(span.clone(), DeValue::String("0s".into())));
    }
    let mut outer: DeTable<'_> = SCRIPT_KEYS.iter().filter_map(|&key| keys.remove_entry(key)).collect();
    let mut timing: DeTable<'_> = TIMING_KEYS.iter().filter_map(|&key| keys.remove_entry(key)).collect();
    if let Some((key, _)) = keys.iter().next().filter(|_| !verb.has_fields()) {
        return Err(Complaint::at(key.span().start, no_such("key", key.get_ref(), list_common_keys())));
    }
    let entry = |key: &'static str, table| {
        (Spanned::new(span.clone(), key.into()), Spanned::new(span.clone(), DeValue::Table(table)))
    };
    timing.extend([entry("action", DeTable::from_iter([entry(verb.into(), keys)]))]);
    outer.extend([entry("step", timing)]);
    Ok(Spanned::new(span, outer))
}

fn take_verb(keys: &mut DeTable<'_>, step_start: usize) -> Result<ActionKind, Complaint> {
    let verb =
        keys.remove("do").ok_or_else(|| Complaint::at(step_start, "this step needs a verb, such as do = \"crash\""))?;
    let word = verb.get_ref().as_str().ok_or_else(|| Complaint::at(verb.span().start, "expected a verb in quotes"))?;
    let known = ActionKind::VARIANTS.iter().map(<&str>::from);
    word.trim().parse().map_err(|_| Complaint::at(verb.span().start, no_such("verb", word, known)))
}
