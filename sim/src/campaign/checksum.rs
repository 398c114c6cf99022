//! The checksum of a summary: XXH3 of its JSON without whitespace, with zeros in place of the checksum.

use xxhash_rust::xxh3::xxh3_64;

use super::{Digest, Summary};

impl Summary {
    pub(super) fn compute_checksum(&self) -> Digest {
        let json = serde_json::to_vec(&Self { checksum: Digest::default(), ..self.clone() });
        Digest(xxh3_64(&json.expect("a summary has a JSON form")))
    }

    /// `json` is the text that `self` was parsed from. Hashing the text accepts a summary from a build with other
    /// fields. Hashing `self` accepts one whose keys were reordered, or whose numbers were reformatted.
    pub(super) fn has_valid_checksum(&self, json: &str) -> bool {
        let [stored, zeroed] = [self.checksum, Digest::default()].map(|digest| format!(r#""checksum":"{digest}""#));
        let hashed_text = strip_whitespace(json).replacen(&stored, &zeroed, 1);
        Digest(xxh3_64(hashed_text.as_bytes())) == self.checksum || self.compute_checksum() == self.checksum
    }
}

/// Removes the whitespace outside string literals.
fn strip_whitespace(json: &str) -> String {
    let (mut in_string, mut is_escaped) = (false, false);
    let is_kept = |&character: &char| {
        in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        in_string || !character.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn whitespace_is_kept_only_inside_strings() {
        let json = concat!(r#"{ "a b": "c \" d \\","#, "\r\n\t", r#""e": [1, 2] }"#);
        assert_eq!(super::strip_whitespace(json), r#"{"a b":"c \" d \\","e":[1,2]}"#);
    }
}
