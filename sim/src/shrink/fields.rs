//! Simplifies an action through its serialized fields, so that a new kind of fault needs no code in the shrinker.

use serde_json::{Map, Value, json};

use crate::plan::Action;

/// The actions that differ from `action` in one field: it is omitted, lacks one element, or is a halved `count`.
pub(super) fn list_simpler_actions(action: &Action) -> Vec<Action> {
    // An action without fields serializes as a string.
    let Ok(Value::Object(tagged)) = serde_json::to_value(action) else { return Vec::new() };
    let Some((verb, Value::Object(fields))) = tagged.into_iter().next() else { return Vec::new() };
    let variants = fields.iter().flat_map(|(key, value)| list_simpler_fields(&fields, key, value));
    // Omitting a required field fails to deserialize.
    let actions = variants.filter_map(|fields| serde_json::from_value(json!({ &verb: fields })).ok());
    actions.filter(|simpler| simpler != action).collect()
}

fn list_simpler_fields(fields: &Map<String, Value>, key: &str, value: &Value) -> Vec<Map<String, Value>> {
    let simpler_values: Vec<Value> = match (value, value.as_u64()) {
        (Value::Array(items), _) if items.len() > 1 => {
            (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat().into()).collect()
        }
        (_, Some(count)) if key == "count" => vec![count.div_ceil(2).into()],
        _ => Vec::new(),
    };
    let mut omitted = fields.clone();
    omitted.remove(key);
    let mut variants = vec![omitted.clone()];
    variants.extend(
        simpler_values.into_iter().map(|value| omitted.clone().into_iter().chain([(key.to_owned(), value)]).collect()),
    );
    variants
}
