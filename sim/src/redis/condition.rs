//! States in which a server answers some commands with an error.

use super::commands::{Command, Traits};

/// Declared in the order in which Redis checks them. Each parses from, and prints as, the name that is given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(ascii_case_insensitive)]
pub enum Condition {
    /// Commands are disabled, as by `rename-command` or a managed service.
    #[strum(serialize = "UNKNOWN-COMMAND")]
    UnknownCommand,
    /// The password has changed to one that no client knows. Open connections carry on.
    #[strum(serialize = "NOAUTH")]
    NoAuth,
    /// Answers `NOAUTH` even on a connection that has logged in.
    #[strum(serialize = "UNAUTHENTICATED")]
    Unauthenticated,
    /// The user's ACL allows no command.
    #[strum(serialize = "NOPERM")]
    NoPermission,
    #[strum(serialize = "OOM")]
    OutOfMemory,
    #[strum(serialize = "MISCONF")]
    FailedSave,
    #[strum(serialize = "READONLY")]
    ReadOnly,
    #[strum(serialize = "NOREPLICAS")]
    TooFewReplicas,
    #[strum(serialize = "LOADING")]
    Loading,
    /// A script has run for longer than `busy-reply-threshold`.
    #[strum(serialize = "BUSY")]
    Busy,
}

impl Condition {
    /// The error's text. That of `UnknownCommand` and `NoPermission` continues with the command's name.
    pub(crate) fn error(self) -> &'static str {
        match self {
            Self::UnknownCommand => "ERR unknown command '",
            Self::NoAuth | Self::Unauthenticated => "NOAUTH Authentication required.",
            Self::NoPermission => "NOPERM this user has no permissions to run the '",
            Self::OutOfMemory => "OOM command not allowed when used memory > 'maxmemory'.",
            Self::FailedSave => {
                "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk."
            }
            Self::TooFewReplicas => "NOREPLICAS Not enough good replicas to write.",
            Self::ReadOnly => "READONLY You can't write against a read only replica.",
            Self::Loading => "LOADING Redis is loading the dataset in memory",
            Self::Busy => "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
        }
    }

    /// `traits` are those of `command` in its context: an EXEC has the traits of its queue.
    fn refuses(self, command: Command, traits: Traits) -> bool {
        match self {
            Self::UnknownCommand => true,
            Self::NoAuth => false,
            Self::Unauthenticated | Self::NoPermission => command.requires_login(),
            Self::OutOfMemory => traits.overlaps(Traits::GROWS),
            Self::FailedSave => traits.overlaps(Traits::WRITES.and(Traits::HEALTH_CHECK)),
            Self::TooFewReplicas | Self::ReadOnly => traits.overlaps(Traits::WRITES),
            Self::Loading => traits.overlaps(Traits::NEEDS_DATA),
            Self::Busy => {
                command.requires_login()
                    && !matches!(command, Command::Multi | Command::Discard | Command::Watch | Command::Unwatch)
            }
        }
    }

    /// Whether it refuses `command` in any context, inside or outside a transaction.
    pub(crate) fn can_refuse(self, command: Command) -> bool {
        let traits = if command == Command::Exec { Command::Set.traits() } else { command.traits() };
        let is_queued = !traits.overlaps(Traits::IMMEDIATE);
        self.refuses(command, if is_queued { traits.and(Traits::GROWS) } else { traits })
    }
}

/// The conditions in force.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions(u16);

impl Conditions {
    #[inline]
    pub fn with(self, condition: Condition, on: bool) -> Self {
        let bit = 1 << condition as u8;
        Self(if on { self.0 | bit } else { self.0 & !bit })
    }

    #[inline]
    pub fn has(self, condition: Condition) -> bool {
        self.0 & (1 << condition as u8) != 0
    }

    /// The first condition that refuses `command`, which has these `traits` in its context.
    #[inline]
    pub fn find_refusal(self, command: Command, traits: Traits) -> Option<Condition> {
        if self.0 == 0 {
            return None;
        }
        let all = <Condition as strum::VariantArray>::VARIANTS;
        // A replica ignores its memory limit.
        let active = if self.has(Condition::ReadOnly) { self.with(Condition::OutOfMemory, false) } else { self };
        all.iter().copied().find(|&condition| active.has(condition) && condition.refuses(command, traits))
    }
}
