//! Finds the ranges in a scenario's tables.

use baton_engine::config::{self, OPTIONS, duration};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::error::Complaint;
use super::range::{DECIMAL_SCALE, Kind, Range};

type Table<'a> = Spanned<DeTable<'a>>;
type Value<'a> = Spanned<DeValue<'a>>;

/// The top-level keys under which ranges may occur.
const RANGE_ROOTS: [&str; 6] = ["duration", "cluster", "load", "parent-chain", "sql", "step"];
const NOT_A_RANGE: &str = "expected one value or, for a time or a number, a range: [least, most]";

/// Deserializes `table`, which is at `prefix` in the file, with each range at its minimum. Adds the ranges to `ranges`.
///
/// An array is a range if its field rejects arrays. Fields that take a list, or a range of their own, keep it.
pub(super) fn deserialize_with_ranges<T: DeserializeOwned>(
    mut table: Table<'_>,
    prefix: &[String],
    ranges: &mut Vec<Range>,
) -> Result<T, Complaint> {
    let mut arrays = Vec::new();
    let minimum = loop {
        let error = match T::deserialize(Deserializer::from(table.clone())) {
            Ok(minimum) => break minimum,
            Err(error) => error,
        };
        let rejected = error.span().filter(|_| error.message().starts_with("invalid type: sequence"));
        let path = rejected.and_then(|span| find_array(table.get_ref(), span.start));
        let path =
            path.filter(|path| RANGE_ROOTS.contains(&prefix.first().unwrap_or(&path[0]).as_str())).ok_or(error)?;
        let field = get_field_mut(&mut table, &path);
        let min = get_bounds(field)?[0].clone();
        if min.get_ref().is_array() {
            return Err(Complaint::at(field.span().start, NOT_A_RANGE));
        }
        arrays.push((path, std::mem::replace(field, min)));
    };
    if arrays.is_empty() {
        return Ok(minimum);
    }
    for (path, array) in &arrays {
        *get_field_mut(&mut table, path) = get_bounds(array)?[1].clone();
    }
    T::deserialize(Deserializer::from(table))?;
    for (path, array) in arrays {
        ranges.push(parse_range([prefix, &path].concat(), &array)?);
    }
    Ok(minimum)
}

/// Replaces the ranges in `cluster.config` and each node's `config` by their minimums. These tables are untyped, so
/// [`OPTIONS`] says which values are times or numbers.
pub(super) fn extract_config_ranges(root: &mut DeTable<'_>, ranges: &mut Vec<Range>) -> Result<(), Complaint> {
    let Some(cluster) = get_table_mut(root, "cluster") else { return Ok(()) };
    extract_option_ranges(cluster, &["cluster"], ranges)?;
    for (name, node) in get_table_mut(cluster, "node").into_iter().flat_map(|nodes| nodes.iter_mut()) {
        if let DeValue::Table(node) = node.get_mut() {
            extract_option_ranges(node, &["cluster", "node", name.get_ref()], ranges)?;
        }
    }
    Ok(())
}

fn extract_option_ranges(parent: &mut DeTable<'_>, prefix: &[&str], ranges: &mut Vec<Range>) -> Result<(), Complaint> {
    let Some(options) = get_table_mut(parent, "config") else { return Ok(()) };
    for (name, value) in options.iter_mut().filter(|(_, value)| value.get_ref().is_array()) {
        let Some(spec) = OPTIONS.iter().find(|spec| spec.path.eq_ignore_ascii_case(name.get_ref().trim())) else {
            continue;
        };
        let (parsed_kind, kind, expected) = match spec.kind {
            config::Kind::Duration => (Kind::Time, Kind::ConfigTime, "times with a unit"),
            config::Kind::Unsigned | config::Kind::Signed => (Kind::Integer, Kind::Integer, "whole numbers"),
            _ => continue,
        };
        let path = prefix.iter().chain(&["config", spec.path]).map(|&key| key.to_owned()).collect();
        let range = parse_range(path, value)?;
        if range.kind != parsed_kind {
            return Err(Complaint::at(value.span().start, format!("a range for {} takes two {expected}", spec.path)));
        }
        ranges.push(Range { kind, ..range });
        *value = get_bounds(value)?[0].clone();
    }
    Ok(())
}

fn get_table_mut<'t, 'a>(parent: &'t mut DeTable<'a>, key: &str) -> Option<&'t mut DeTable<'a>> {
    if let DeValue::Table(table) = parent.get_mut(key)?.get_mut() { Some(table) } else { None }
}

/// `path` must come from [`find_array`].
fn get_field_mut<'t, 'a>(table: &'t mut Table<'a>, path: &[String]) -> &'t mut Value<'a> {
    let (key, parents) = path.split_last().expect("a path has a key");
    let parent = parents.iter().try_fold(table.get_mut(), |parent, key| get_table_mut(parent, key));
    parent.and_then(|parent| parent.get_mut(key.as_str())).expect("the path was found in this table")
}

/// The path of the array that starts at `offset` in the text.
fn find_array(table: &DeTable<'_>, offset: usize) -> Option<Vec<String>> {
    table.iter().find_map(|(key, value)| {
        let mut path = match value.get_ref() {
            DeValue::Array(_) if value.span().start == offset => Vec::new(),
            DeValue::Table(inner) => find_array(inner, offset)?,
            _ => return None,
        };
        path.insert(0, key.get_ref().to_string());
        Some(path)
    })
}

fn get_bounds<'v, 'a>(array: &'v Value<'a>) -> Result<&'v [Value<'a>; 2], Complaint> {
    let bounds = array.get_ref().as_array().and_then(|items| <&[_; 2]>::try_from(&items[..]).ok());
    bounds.ok_or_else(|| Complaint::at(array.span().start, NOT_A_RANGE))
}

fn parse_range(path: Vec<String>, array: &Value<'_>) -> Result<Range, Complaint> {
    let bounds = get_bounds(array)?.each_ref().map(Spanned::get_ref);
    let kind = match bounds {
        [DeValue::String(_), DeValue::String(_)] => Kind::Time,
        [DeValue::Integer(_), DeValue::Integer(_)] => Kind::Integer,
        _ => Kind::Decimal,
    };
    match bounds.map(|bound| parse_bound(bound, kind)) {
        [Some(min), Some(max)] if min <= max => Ok(Range { path, kind, min, max }),
        [Some(_), Some(_)] => Err(Complaint::at(array.span().start, "a range is two values, the least first")),
        _ => Err(Complaint::at(array.span().start, NOT_A_RANGE)),
    }
}

fn parse_bound(bound: &DeValue<'_>, kind: Kind) -> Option<i64> {
    let parse_integer =
        || bound.as_integer().and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok());
    match kind {
        Kind::Time | Kind::ConfigTime => duration::parse_signed(bound.as_str()?).ok(),
        Kind::Integer => parse_integer(),
        Kind::Decimal => {
            let number =
                parse_integer().map(|whole| whole as f64).or_else(|| bound.as_float()?.as_str().parse().ok())?;
            number.is_finite().then(|| (number * DECIMAL_SCALE).round() as i64)
        }
    }
}
