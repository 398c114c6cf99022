//! The store's upgrade of the directories in `tests/data/format-1`. Node `a` was killed, and `b` was stopped.

use std::fs;
use std::path::{Path, PathBuf};

use baton_engine::host::Host;
use baton_engine::log::Index;
use baton_engine::server::{DiskHost, StoreError};
use flate2::read::GzDecoder;
use serde_json::value::RawValue;
use tempfile::TempDir;

const DIRECTORIES: &[u8] = include_bytes!("../data/format-1/directories.tar.gz");
const MESSAGES: &str = include_str!("../data/format-1/messages.json");

fn extract_directories() -> (TempDir, [PathBuf; 2]) {
    let root = TempDir::new().unwrap();
    tar::Archive::new(GzDecoder::new(DIRECTORIES)).unpack(&root).unwrap();
    let paths = ["a", "b"].map(|name| root.path().join(name));
    (root, paths)
}

/// Opens the directory, and checks that it is in format 2 with all messages and the state of `old_log`.
async fn check_upgrade(path: &Path, old_log: &[u8]) {
    let host = DiskHost::open(path).unwrap();
    let expected: Vec<&RawValue> = serde_json::from_str(MESSAGES).unwrap();
    let entries = host.read(Index(0), usize::MAX).await.unwrap();
    assert!(entries.iter().map(|entry| &entry.json[..]).eq(expected.iter().map(|json| json.get().as_bytes())));
    let state = host.load_state().await.unwrap().unwrap();
    assert!(old_log.windows(state.len()).any(|window| window == &state[..]));
    assert_eq!(fs::read_to_string(path.join("format")).unwrap(), "2\n");
    assert!(!path.join("log.redb").exists());
    host.close().await;
}

#[tokio::test]
async fn upgrade_keeps_contents_and_resumes_after_interruption() {
    let (_root, paths) = extract_directories();
    for path in paths {
        let old_log = fs::read(path.join("log.redb")).unwrap();
        // Interrupted during the copy.
        fs::write(path.join("log.baton"), [1; 5_000]).unwrap();
        check_upgrade(&path, &old_log).await;
        // Interrupted before the format file was replaced, and before the old log was removed.
        for format in ["1\n", "2\n"] {
            fs::write(path.join("log.redb"), &old_log).unwrap();
            fs::write(path.join("format"), format).unwrap();
            check_upgrade(&path, &old_log).await;
        }
    }
}

#[test]
fn damaged_directory_is_refused_and_left_in_format_1() {
    let (_root, paths) = extract_directories();
    for path in paths {
        let mut old_log = fs::read(path.join("log.redb")).unwrap();
        old_log[4_096..].iter_mut().step_by(512).for_each(|byte| *byte ^= 1);
        fs::write(path.join("log.redb"), &old_log).unwrap();
        let error = DiskHost::open(&path).err();
        assert!(matches!(&error, Some(StoreError::Damaged(file, _)) if file.ends_with("log.redb")), "{error:?}");
        assert_eq!(fs::read_to_string(path.join("format")).unwrap(), "1\n");
        assert!(fs::read(path.join("log.redb")).unwrap() == old_log && !path.join("log.baton").exists());
    }
}
