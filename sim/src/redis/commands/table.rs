//! The commands that the model knows, with what Redis's own table says of each.

/// A set of facts about a command, which decide when it is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Self = Self(0);
    pub const NEEDS_DATA: Self = Self(1);
    pub const WRITES: Self = Self(2);
    /// May use more memory.
    pub const GROWS: Self = Self(4);
    pub const HEALTH_CHECK: Self = Self(8);
    /// Runs at once even inside a transaction.
    pub const IMMEDIATE: Self = Self(16);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

const LOCAL: Traits = Traits::NONE;
const CONTROL: Traits = Traits::IMMEDIATE;
const READ: Traits = Traits::NEEDS_DATA;
const CHECK: Traits = READ.and(Traits::HEALTH_CHECK);
const CHANGE: Traits = READ.and(Traits::WRITES);
const STORE: Traits = CHANGE.and(Traits::GROWS);

const LONGEST_NAME: usize = 16;

/// A name as one number, so that looking it up compares no strings. Setting bit 5 lowers a letter's case, and makes
/// a letter of no other byte.
const fn packed(name: &[u8]) -> u128 {
    let (mut packed, mut at) = (0, 0);
    while at < name.len() {
        packed = packed << 8 | (name[at] | 0x20) as u128;
        at += 1;
    }
    packed
}

macro_rules! commands {
    ($($command:ident $name:literal $words:pat, $traits:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
        pub enum Command {
            $($command),*
        }

        impl Command {
            /// The command of this name, in any case.
            #[inline]
            pub fn named(name: &[u8]) -> Option<Self> {
                let wanted = (name.len() <= LONGEST_NAME).then(|| packed(name))?;
                $(if wanted == const { packed($name.as_bytes()) } { return Some(Self::$command) })*
                None
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$command => $name),* }
            }

            /// Whether it may have this many words, its name included.
            #[inline]
            pub(in crate::redis) fn takes(self, words: usize) -> bool {
                match self { $(Self::$command => matches!(words, $words)),* }
            }

            #[inline]
            pub(in crate::redis) fn traits(self) -> Traits {
                match self { $(Self::$command => $traits),* }
            }
        }
    };
}

impl Command {
    /// False for the commands that Redis exempts from authentication and from ACLs.
    #[inline]
    pub(in crate::redis) fn requires_login(self) -> bool {
        !matches!(self, Self::Auth | Self::Hello | Self::Quit | Self::Reset)
    }

    pub(in crate::redis) fn is_allowed_in_subscribed_mode(self) -> bool {
        matches!(self, Self::Subscribe | Self::Unsubscribe | Self::Ping | Self::Quit | Self::Reset)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CommandSet(u64);

const _: () = assert!(<Command as strum::VariantArray>::VARIANTS.len() <= u64::BITS as usize);

impl CommandSet {
    pub fn set(&mut self, command: Command, is_present: bool) {
        self.0 = self.0 & !(1 << command as u8) | u64::from(is_present) << command as u8;
    }

    #[inline]
    pub fn contains(self, command: Command) -> bool {
        self.0 >> command as u8 & 1 == 1
    }
}

// The most frequent come first.
commands! {
    Get "get" 2, READ;
    Set "set" 3.., STORE;
    Mget "mget" 2.., READ;
    Multi "multi" 1, CONTROL;
    Exec "exec" 1, CONTROL;
    Watch "watch" 2.., CONTROL;
    Pexpireat "pexpireat" 3.., CHANGE;
    Unwatch "unwatch" 1, LOCAL;
    Del "del" 2.., CHANGE;
    Info "info" 1.., LOCAL;
    Exists "exists" 2.., READ;
    Publish "publish" 3, LOCAL;
    Auth "auth" 2.., LOCAL;
    Client "client" 2.., LOCAL;
    Dbsize "dbsize" 1, READ;
    Discard "discard" 1, CONTROL;
    Echo "echo" 2, LOCAL;
    Expire "expire" 3.., CHANGE;
    Expireat "expireat" 3.., CHANGE;
    Flushall "flushall" 1.., CHANGE;
    Flushdb "flushdb" 1.., CHANGE;
    Hello "hello" 1.., LOCAL;
    Incr "incr" 2, STORE;
    Keys "keys" 2, READ;
    Mset "mset" 3.., STORE;
    Persist "persist" 2, CHANGE;
    Pexpire "pexpire" 3.., CHANGE;
    Ping "ping" 1.., CHECK;
    Pttl "pttl" 2, READ;
    Quit "quit" 1.., CONTROL;
    Reset "reset" 1, CONTROL;
    Scan "scan" 2.., READ;
    Select "select" 2, LOCAL;
    Subscribe "subscribe" 2.., LOCAL;
    Ttl "ttl" 2, READ;
    Unlink "unlink" 2.., CHANGE;
    Unsubscribe "unsubscribe" 1.., LOCAL;
    Wait "wait" 3, READ;
}
