//! The scenario files that are built into `baton`: every `.toml` in `files/` and in the folders directly below it.

use std::path::Path;

use include_dir::{Dir, include_dir};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/files");

#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    /// Its folder, or empty.
    pub group: &'static str,
    pub name: &'static str,
    pub text: &'static str,
}

impl BuiltIn {
    /// Its name, after its group if it has one.
    pub fn path(&self) -> String {
        if self.group.is_empty() { self.name.to_owned() } else { format!("{}/{}", self.group, self.name) }
    }
}

/// Those without a group first, then by group and name.
pub fn all() -> impl Iterator<Item = BuiltIn> {
    let files = FILES.files().chain(FILES.dirs().flat_map(Dir::files));
    files.filter(|file| file.path().extension().is_some_and(|extension| extension == "toml")).filter_map(|file| {
        let (group, name) = (file.path().parent().and_then(Path::to_str)?, file.path().file_stem()?.to_str()?);
        Some(BuiltIn { group, name, text: file.contents_utf8()? })
    })
}
