//! From a scenario's tables to text that a person can read and edit.

use toml_edit::{Array, ArrayOfTables, Item, Table, Value};

use super::file::File;
use super::range::Range;

/// Tables that stay on one line.
const INLINE: [&str; 3] = ["on", "bursts", "idle"];

pub(super) fn write(file: &File) -> String {
    let mut document = toml_edit::ser::to_document(file).expect("a checked scenario has a TOML form");
    file.ranges.iter().for_each(|range| write_range(document.as_item_mut(), range));
    if let Some(item) = document.get_mut("step") {
        let steps = std::mem::take(item).into_array_of_tables().unwrap_or_default();
        *item = Item::ArrayOfTables(steps.into_iter().map(flat_step).collect::<ArrayOfTables>());
    }
    // Even an empty [sql] or [random] switches something on.
    tidy(document.as_table_mut(), &["sql", "random"]);
    document.to_string()
}

fn write_range(root: &mut Item, range: &Range) {
    let field = range.path.iter().fold(root, |parent, key| match key.parse::<usize>() {
        Ok(index) if parent.is_array() => &mut parent[index],
        _ => &mut parent[key],
    });
    *field = toml_edit::value(Array::from_iter([range.min, range.max].map(|bound| range.format_value::<Value>(bound))));
}

/// Gives nested tables their own headings, and drops what is empty unless it is `kept`.
fn tidy(table: &mut Table, kept: &[&str]) {
    for (key, item) in table.iter_mut().filter(|(key, item)| item.is_inline_table() && !INLINE.contains(&key.get())) {
        let mut inner = std::mem::take(item).into_table().unwrap_or_default();
        tidy(&mut inner, &[]);
        inner.set_implicit(!kept.contains(&key.get()));
        *item = Item::Table(inner);
    }
    table.retain(|_, item| item.as_array().is_none_or(|list| !list.is_empty()) && item.as_str() != Some(""));
}

/// The reverse of what reading does to a step.
fn flat_step(mut outer: Table) -> Table {
    let mut flat = Table::new();
    for (key, item) in outer.remove("step").and_then(|step| step.into_table().ok()).unwrap_or_default() {
        if key != "action" {
            flat.insert(&key, item);
            continue;
        }
        match item.into_table() {
            Err(verb) => drop(flat.insert("do", verb)),
            Ok(action) => {
                for (verb, fields) in action {
                    flat.insert("do", toml_edit::value(verb.as_str()));
                    flat.extend(fields.into_table().unwrap_or_default());
                }
            }
        }
    }
    flat.extend(outer);
    flat
}

/// A step on one line, such as `at 10s: crash node=leader for=5s`.
pub(super) fn step_in_brief(step: &super::file::Scripted) -> String {
    let nested = toml_edit::ser::to_document(step).expect("a step has a TOML form").into_table();
    let mut flat = flat_step(nested);
    let mut take = |key| flat.remove(key).map(|item| item.to_string().replace('"', ""));
    let (at, on, verb) = (take("at").unwrap_or_default(), take("on"), take("do").unwrap_or_default());
    let rest: String = flat.iter().map(|(key, item)| format!(" {key}={item}").replace('"', "")).collect();
    match on {
        Some(event) => format!("from {at}, on {event}: {verb}{rest}"),
        None => format!("at {at}: {verb}{rest}"),
    }
}
