//! The priority list, and how an operator's edit is distinguished from a list that Redis has reverted to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{ClusterId, MAX_LISTED, decode, encode};

/// How many edits are recognized if Redis reverts to the moment between an edit and its marker.
const MAX_FINGERPRINTS: usize = 16;

/// The operator's list of URLs, best first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Priorities(pub Arc<[Arc<str>]>);

impl Priorities {
    pub fn parse(value: &[u8]) -> Self {
        let mut urls: Vec<Arc<str>> = Vec::new();
        for url in String::from_utf8_lossy(value).split(',').map(str::trim).filter(|url| !url.is_empty()) {
            if urls.len() < MAX_LISTED && !urls.iter().any(|earlier| **earlier == *url) {
                urls.push(url.into());
            }
        }
        Self(urls.into())
    }

    pub fn get_rank(&self, url: &str) -> Option<usize> {
        self.0.iter().position(|listed| **listed == *url)
    }

    pub fn join_urls(&self) -> String {
        self.0.join(",")
    }

    fn compute_hash(&self) -> u64 {
        xxh3_64(self.join_urls().as_bytes())
    }
}

/// The value of [`super::keys::LIST_MARKER`], which a node writes together with the list.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct ListMarker {
    cluster: Option<ClusterId>,
    version: u64,
    list_hash: u64,
}

/// Returns the cluster that wrote `marker`, if one did.
pub(super) fn find_marker_cluster(marker: &[u8]) -> Option<ClusterId> {
    decode::<ListMarker>(marker).ok()?.cluster
}

/// The committed priority list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ListHistory {
    pub list: Priorities,
    /// The Raft index of the entry that set `list`.
    pub version: u64,
    fingerprints: Arc<[u64]>,
}

/// How the list in Redis relates to the committed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListStatus {
    /// It is the committed list, or a later one.
    Current,
    /// The list or its marker is missing or older, and is to be rewritten.
    Outdated,
    /// An operator has changed it. The fingerprint identifies this edit.
    Edited { fingerprint: Option<u64> },
}

impl ListHistory {
    pub fn new(list: Priorities) -> Self {
        Self { list, ..Self::default() }
    }

    pub fn record_edit(&mut self, list: Priorities, version: u64, fingerprint: Option<u64>) {
        let fingerprints = fingerprint.into_iter().chain(self.fingerprints.iter().copied());
        *self = Self { list, version, fingerprints: fingerprints.take(MAX_FINGERPRINTS).collect() };
    }

    pub fn encode_marker(&self, cluster: Option<ClusterId>) -> Vec<u8> {
        encode(&ListMarker { cluster, version: self.version, list_hash: self.list.compute_hash() })
    }

    /// Classifies `list` and `marker`, as read together from Redis. A missing list is empty.
    pub fn classify_list(&self, cluster: ClusterId, list: &Priorities, marker: Option<&[u8]>) -> ListStatus {
        let list_hash = list.compute_hash();
        let fingerprint = marker.map(|marker| xxh3_64_with_seed(marker, list_hash));
        let marker = marker.and_then(|marker| decode::<ListMarker>(marker).ok());
        match marker.filter(|marker| marker.list_hash == list_hash) {
            Some(marker) if marker.cluster == Some(cluster) && marker.version >= self.version => ListStatus::Current,
            Some(_) => ListStatus::Outdated,
            None if list.0.is_empty() || *list == self.list => ListStatus::Outdated,
            None if fingerprint.is_some_and(|value| self.fingerprints.contains(&value)) => ListStatus::Outdated,
            None => ListStatus::Edited { fingerprint },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLUSTER: ClusterId = ClusterId(7);

    #[test]
    fn parse_ignores_spaces_blanks_and_duplicates() {
        assert_eq!(Priorities::parse(b" a, b,,a ,c\n").join_urls(), "a,b,c");
    }

    #[test]
    fn classify_list_distinguishes_edit_from_rollback() {
        let [first, second, third] = [b"a,b", b"b,a", b"c,a"].map(|text| Priorities::parse(text));
        let mut history = ListHistory::new(first.clone());
        let first_marker = history.encode_marker(Some(CLUSTER));
        assert_eq!(history.classify_list(CLUSTER, &first, Some(&first_marker)), ListStatus::Current);
        let ListStatus::Edited { fingerprint } = history.classify_list(CLUSTER, &second, Some(&first_marker)) else {
            panic!("a list that differs from its marker is an edit");
        };
        history.record_edit(second.clone(), 5, fingerprint);
        history.record_edit(third, 9, None);
        for reverted in [&first, &second, &Priorities::default()] {
            assert_eq!(history.classify_list(CLUSTER, reverted, Some(&first_marker)), ListStatus::Outdated);
        }
        assert_eq!(history.classify_list(CLUSTER, &first, None), ListStatus::Edited { fingerprint: None });
    }
}
