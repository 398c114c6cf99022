//! The nodes that a step applies to.

use std::{fmt, slice};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Resolved when the step happens. If there is no such node, the step has no effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Node(String),
    /// The node that says it is chosen or, failing that, the last that did.
    Leader,
    /// The last other node that was chosen before the most recently chosen one.
    PreviousLeader,
    /// The last running node on the list that is not the leader.
    Follower,
    /// The first running node on the list that is not the leader.
    Successor,
    /// The node at which the step's event occurred.
    Trigger,
    /// A node that the seed picks, distinct from the step's other targets where possible. As an event's `sender`, it
    /// matches every node.
    Any,
    /// Every node.
    All,
    /// The Redis primary's host. Only for links and clocks.
    Redis,
    /// The union of its members, which are not lists themselves.
    List(Vec<Target>),
}

static KEYWORDS: [(&str, Target); 8] = [
    ("leader", Target::Leader),
    ("previous-leader", Target::PreviousLeader),
    ("follower", Target::Follower),
    ("successor", Target::Successor),
    ("trigger", Target::Trigger),
    ("any", Target::Any),
    ("all", Target::All),
    ("redis", Target::Redis),
];

impl Target {
    /// The words that are not read as a node's name.
    pub fn list_keywords() -> Vec<&'static str> {
        KEYWORDS.iter().map(|(keyword, _)| *keyword).collect()
    }

    /// A list's members, or the target itself.
    pub fn list_members(&self) -> &[Self] {
        if let Self::List(members) = self { members } else { slice::from_ref(self) }
    }

    pub fn list_members_mut(&mut self) -> &mut [Self] {
        if let Self::List(members) = self { members } else { slice::from_mut(self) }
    }
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        let text = text.trim();
        let entry = KEYWORDS.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(text));
        entry.map_or_else(|| Self::Node(text.to_owned()), |(_, target)| target.clone())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(name) => formatter.write_str(name),
            Self::List(members) => {
                write!(formatter, "[{}]", members.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => {
                let entry = KEYWORDS.iter().find(|(_, target)| target == self);
                formatter.write_str(entry.expect("every other variant has a keyword").0)
            }
        }
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Self::List(members) = self { members.serialize(serializer) } else { serializer.collect_str(self) }
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetVisitor)
    }
}

struct TargetVisitor;

impl<'de> de::Visitor<'de> for TargetVisitor {
    type Value = Target;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a node such as \"a\" or \"leader\", or a list such as [\"a\", \"b\"]")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Target, E> {
        Ok(text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Target, A::Error> {
        let members = Vec::<Target>::deserialize(de::value::SeqAccessDeserializer::new(items))?;
        if members.iter().any(|member| matches!(member, Target::List(_))) {
            return Err(de::Error::custom("a list of nodes cannot contain another list"));
        }
        Ok(Target::List(members))
    }
}
