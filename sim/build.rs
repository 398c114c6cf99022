//! Names the commit that is being built, so that results from different builds are never merged.

use std::process::Command;

/// Everything that can change what a seed does.
const SOURCES: [&str; 4] = ["src", "../engine/src", "../scenarios/files", "../Cargo.lock"];

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn commit() -> Option<String> {
    // A package that was unpacked inside someone else's repository must not take that repository's commit.
    git(&["ls-files", "--error-unmatch", "../engine/Cargo.toml"])?;
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
    SOURCES.iter().chain([&log.as_str()]).for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let commit = git(&["rev-parse", "--short=12", "HEAD"])?;
    let changes = git(&[&["diff", "--no-ext-diff", "--full-index", "HEAD", "--"][..], &SOURCES].concat())?;
    let hash = xxhash_rust::xxh3::xxh3_64(changes.as_bytes()) as u32;
    Some(if changes.is_empty() { commit } else { format!("{commit}+{hash:08x}") })
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=BATON_COMMIT={}", commit().unwrap_or_else(|| "unknown".to_owned()));
}
