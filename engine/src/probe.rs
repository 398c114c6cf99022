//! Names for rare branches, so that a campaign can show that it reached them.

/// A branch worth counting. Report it with [`crate::env::Environment::probe`].
#[derive(Debug, PartialEq, Eq)]
pub struct Probe {
    pub name: &'static str,
    pub about: &'static str,
}

/// Declares one static [`Probe`] a line, and `ALL` to list them.
#[macro_export]
macro_rules! probes {
    ($($constant:ident = $name:literal, $about:literal;)*) => {
        $(
            #[doc = $about]
            pub static $constant: $crate::probe::Probe = $crate::probe::Probe { name: $name, about: $about };
        )*
        /// Every probe of this module.
        pub static ALL: &[&$crate::probe::Probe] = &[$(&$constant),*];
    };
}
