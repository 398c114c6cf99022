//! Resolves a SCENARIO argument: a file, a directory of them, or a built-in name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use baton_engine::config::read_text;
use walkdir::WalkDir;

use super::error::no_such;
use super::{Scenario, ScenarioError, limits, slug};
use crate::campaign::{counted, escape_line};

/// Selects a built-in scenario or group even if a path has the same name.
const BUILT_IN_PREFIX: &str = "built-in:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SourceKind {
    File,
    Directory,
    BuiltIn,
}

/// One SCENARIO argument, and the scenarios that no earlier argument included.
pub struct ResolvedArgument {
    /// The argument in a form that names a built-in only if a built-in was used.
    pub argument: PathBuf,
    pub scenarios: Vec<Scenario>,
    kind: SourceKind,
}

/// A scenario, and the canonical path of its file or the relative path of its built-in.
type Identified = (PathBuf, Scenario);

impl Scenario {
    /// A path that exists takes precedence over a built-in name. The result is never empty.
    pub fn find(argument: &Path) -> Result<Vec<Self>, ScenarioError> {
        Ok(resolve_argument(argument)?.1.into_iter().map(|(_, scenario)| scenario).collect())
    }

    /// Includes each file once, under a unique name. Omits an argument that adds no scenario.
    pub fn find_all(arguments: &[impl AsRef<Path>]) -> Result<Vec<ResolvedArgument>, ScenarioError> {
        let (mut resolved, mut seen_paths, mut names) = (Vec::new(), BTreeSet::new(), UniqueNames::default());
        for argument in arguments.iter().map(AsRef::as_ref) {
            let (kind, identified) = resolve_argument(argument)?;
            let mut scenarios = Vec::new();
            for (path, mut scenario) in identified {
                if seen_paths.insert(path) {
                    scenario.name = names.allocate_name(&scenario.name);
                    scenarios.push(scenario);
                }
            }
            if !scenarios.is_empty() {
                resolved.push(ResolvedArgument { argument: Self::disambiguate_argument(argument), scenarios, kind });
            }
        }
        Ok(resolved)
    }

    /// The built-in scenario of this name, or every one in the group of this name.
    pub fn built_in(name: &str) -> Result<Vec<Self>, ScenarioError> {
        list_built_ins(name).map(|file| Self::parse_from(&file.path(), file.name, file.text)).collect()
    }

    /// The argument that selects the built-in `name` in the current directory.
    pub fn make_built_in_argument(name: &str) -> PathBuf {
        if Path::new(name).is_symlink() || Path::new(name).exists() {
            format!("{BUILT_IN_PREFIX}{name}").into()
        } else {
            name.into()
        }
    }

    /// Prepends `./` to a path that is also a built-in name, and appends `/` to a directory named like a file.
    pub fn disambiguate_argument(argument: &Path) -> PathBuf {
        if argument.exists() && list_built_ins(&argument.to_string_lossy()).next().is_some() {
            Path::new(".").join(argument)
        } else if argument.is_dir() && has_toml_extension(argument) {
            argument.join("")
        } else {
            argument.to_owned()
        }
    }

    pub fn read(path: &Path) -> Result<Self, ScenarioError> {
        let text = read_text(path).map_err(|error| make_error(path, error))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::parse_from(&escape_line(&path.to_string_lossy()), &escape_line(&name), &text)
    }
}

impl fmt::Display for ResolvedArgument {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (argument, count) = (self.argument.to_string_lossy(), self.scenarios.len() as u64);
        let source = match self.kind {
            SourceKind::File => "1 scenario from this file".to_owned(),
            SourceKind::Directory => format!("{} from this directory", counted(count, "scenario")),
            SourceKind::BuiltIn => counted(count, "built-in scenario"),
        };
        write!(formatter, "{}: {source}", escape_line(&argument))
    }
}

/// Names whose slugs differ, also on a case-insensitive file system, since slugs name the cases.
#[derive(Default)]
struct UniqueNames {
    used_keys: BTreeSet<String>,
    /// By the key of a file stem, the last number that was prepended to it.
    last_numbers: BTreeMap<String, u64>,
}

impl UniqueNames {
    fn allocate_name(&mut self, stem: &str) -> String {
        let to_key = |name: &str| slug(name).to_lowercase();
        let (mut name, last_number) = (stem.to_owned(), self.last_numbers.entry(to_key(stem)).or_insert(1));
        while !self.used_keys.insert(to_key(&name)) {
            *last_number += 1;
            name = format!("{last_number}-{stem}");
        }
        name
    }
}

fn list_built_ins(name: &str) -> impl Iterator<Item = baton_scenarios::BuiltIn> {
    let name = name.strip_prefix(BUILT_IN_PREFIX).unwrap_or(name);
    baton_scenarios::all()
        .filter(move |file| !name.is_empty() && (file.name == name || file.group == name || file.path() == name))
}

fn resolve_argument(argument: &Path) -> Result<(SourceKind, Vec<Identified>), ScenarioError> {
    let (kind, scenarios) = if argument.is_dir() {
        (SourceKind::Directory, read_directory(argument)?)
    } else if argument.exists() || argument.is_symlink() {
        (SourceKind::File, vec![read_identified(argument)?])
    } else {
        let built_ins = Scenario::built_in(&argument.to_string_lossy())?.into_iter();
        (SourceKind::BuiltIn, built_ins.map(|scenario| (PathBuf::from(&scenario.origin), scenario)).collect())
    };
    if scenarios.is_empty() { Err(make_not_found_error(argument)) } else { Ok((kind, scenarios)) }
}

fn read_identified(path: &Path) -> Result<Identified, ScenarioError> {
    Ok((canonicalize_path(path), Scenario::read(path)?))
}

/// A pipe, such as `/dev/stdin`, has no canonical path.
fn canonicalize_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Follows symbolic links to any depth, and visits each directory once. Skips names that start with a dot.
fn read_directory(directory: &Path) -> Result<Vec<Identified>, ScenarioError> {
    let is_hidden = |path: &Path, depth: usize| {
        depth > 0 && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let mut visited_directories = BTreeSet::new();
    let entries = WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        !is_hidden(entry.path(), entry.depth())
            && (!entry.file_type().is_dir() || visited_directories.insert(canonicalize_path(entry.path())))
    });
    let mut scenarios = Vec::new();
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) if error.path().is_some_and(|path| is_hidden(path, error.depth())) => continue,
            Err(error) => {
                let reason = std::error::Error::source(&error).map(|source| format!(": {source}")).unwrap_or_default();
                return Err(make_error(directory, escape_line(&format!("{error}{reason}"))));
            }
        };
        if entry.file_type().is_dir() || !has_toml_extension(entry.path()) || entry.file_name() == "Cargo.toml" {
            continue;
        }
        if scenarios.len() == limits::FILES {
            return Err(make_error(directory, format!("it holds more scenarios than the limit of {}", limits::FILES)));
        }
        scenarios.push(read_identified(entry.path())?);
    }
    Ok(scenarios)
}

fn has_toml_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn make_error(path: &Path, problem: impl fmt::Display) -> ScenarioError {
    ScenarioError::whole(escape_line(&path.to_string_lossy()), problem)
}

fn make_not_found_error(argument: &Path) -> ScenarioError {
    let name = argument.to_string_lossy();
    let problem = if argument.is_dir() && list_built_ins(&name).next().is_some() {
        format!("this directory holds no .toml file; to run the built-in of this name, write {BUILT_IN_PREFIX}{name}")
    } else if argument.is_dir() {
        "this directory holds no .toml file".to_owned()
    } else if argument.extension().is_some() || name.contains(std::path::is_separator) {
        "there is no such file or directory".to_owned()
    } else {
        no_such("file or built-in scenario", &name, baton_scenarios::all().map(|file| file.name))
    };
    make_error(argument, problem)
}
