//! The durable log, and the one in memory.

use std::fs;
use std::path::Path;

use baton_engine::host::{Host, HostError};
use baton_engine::log::{Count, Entry, Index};
use baton_engine::server::{DiskHost, MemoryHost, StoreError};
use futures::FutureExt;
use tempfile::TempDir;

fn entry(number: u64) -> Entry {
    let metadata = [None, Some(Vec::new()), Some(vec![0, 255])][number as usize % 3].clone();
    Entry { json: format!("message number {number:05}").into(), metadata: metadata.map(Into::into) }
}

fn entries(numbers: std::ops::Range<u64>) -> Vec<Entry> {
    numbers.map(entry).collect()
}

async fn keeps_the_contract(host: impl Host) {
    assert_eq!((host.count(), host.load_state().await), (Count(0), Ok(None)));
    let mut grown = Box::pin(host.grown_past(Count(3)));
    host.append(Index(0), entries(0..3)).await.unwrap();
    assert_eq!((&mut grown).now_or_never(), None);
    host.append(Index(1), entries(1..5)).await.unwrap();
    grown.await;

    assert_eq!(host.append(Index(3), vec![entry(3), entry(9), entry(5)]).await, Err(HostError::Conflict(Index(4))));
    assert!(matches!(host.append(Index(6), entries(6..7)).await, Err(HostError::Storage(_))));
    assert_eq!(host.read(Index(0), usize::MAX).await, Ok(entries(0..5)));
    assert_eq!(host.read(Index(1), 2).await, Ok(entries(1..3)));
    assert_eq!(host.read(Index(u64::MAX), 2).await, Ok(Vec::new()));

    let large = Entry { json: vec![b'x'; 3 << 20].into(), metadata: None };
    host.append(Index(5), vec![large; 3]).await.unwrap();
    assert_eq!(host.read(Index(5), 3).await.unwrap().len(), 2, "one read is bounded in bytes");
    host.save_state("state".into()).await.unwrap();
    assert_eq!(host.load_state().await, Ok(Some("state".into())));
}

/// Ten appends of a hundred messages, and the directory as a crash would then leave it.
async fn filled() -> (TempDir, TempDir) {
    let (closed, crashed) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let host = DiskHost::open(closed.path()).unwrap();
    host.save_state("state".into()).await.unwrap();
    for first in (0..1_000).step_by(100) {
        host.append(Index(first), entries(first..first + 100)).await.unwrap();
    }
    for file in fs::read_dir(&closed).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), crashed.path().join(file.file_name())).unwrap();
    }
    host.close().await;
    (closed, crashed)
}

fn flip_every_copy(directory: &Path, number: u64) {
    let mut bytes = fs::read(directory.join("log.baton")).unwrap();
    let offsets: Vec<_> = memchr::memmem::find_iter(&bytes, &entry(number).json).collect();
    assert!(!offsets.is_empty(), "message {number} spans two sectors");
    for at in offsets {
        bytes[at] ^= 1;
    }
    fs::write(directory.join("log.baton"), bytes).unwrap();
}

#[tokio::test]
async fn both_hosts_keep_the_contract() {
    let directory = TempDir::new().unwrap();
    keeps_the_contract(DiskHost::open(directory.path()).unwrap()).await;
    keeps_the_contract(MemoryHost::default()).await;
}

async fn check_first_index_contract(host: &impl Host) {
    let mut growth = Box::pin(host.grown_past(Count(0)));
    assert_eq!((host.get_first_index(), (&mut growth).now_or_never()), (Index(0), None));
    for index in [50, 100, 100] {
        host.set_first_index(Index(index)).await.unwrap();
        assert_eq!((host.get_first_index(), host.count()), (Index(index), Count(index)));
    }
    growth.await;
    for invalid_index in [99, u64::MAX] {
        assert!(matches!(host.set_first_index(Index(invalid_index)).await, Err(HostError::Storage(_))));
    }

    host.append(Index(10), entries(10..20)).await.unwrap();
    assert_eq!(host.count(), Count(100));
    host.append(Index(98), entries(98..103)).await.unwrap();
    assert_eq!(
        host.append(Index(99), vec![entry(0), entry(100), entry(0)]).await,
        Err(HostError::Conflict(Index(101)))
    );
    assert!(matches!(host.set_first_index(Index(103)).await, Err(HostError::Storage(_))));
    assert_eq!(host.read(Index(99), 10).await, Ok(Vec::new()));
    assert_eq!(host.read(Index(101), 10).await, Ok(entries(101..103)));
}

#[tokio::test]
async fn log_starts_at_first_index() {
    check_first_index_contract(&MemoryHost::default()).await;
    let directory = TempDir::new().unwrap();
    check_first_index_contract(&DiskHost::open(directory.path()).unwrap()).await;
}

#[tokio::test]
async fn first_index_survives_reopening() {
    let directory = TempDir::new().unwrap();
    let host = DiskHost::open(directory.path()).unwrap();
    host.set_first_index(Index(100)).await.unwrap();
    host.close().await;
    for count in [100, 101] {
        let host = DiskHost::open(directory.path()).unwrap();
        assert_eq!((host.get_first_index(), host.count()), (Index(100), Count(count)));
        host.append(Index(count), entries(count..count + 1)).await.unwrap();
        assert_eq!(host.read(Index(100), 10).await, Ok(entries(100..count + 1)));
        host.close().await;
    }
}

#[tokio::test]
async fn what_was_synced_survives_a_close_or_a_crash() {
    for directory in <[_; 2]>::from(filled().await) {
        let host = DiskHost::open(directory.path()).unwrap();
        assert_eq!(host.read(Index(0), usize::MAX).await, Ok(entries(0..1_000)));
        assert_eq!(host.load_state().await, Ok(Some("state".into())));
    }
}

#[tokio::test]
async fn a_directory_has_one_user_at_a_time() {
    let directory = TempDir::new().unwrap();
    let host = DiskHost::open(directory.path()).unwrap();
    assert!(matches!(DiskHost::open(directory.path()), Err(StoreError::InUse(_))));
    host.close().await;
    assert!(host.append(Index(0), entries(0..1)).await.is_err());
    assert!(DiskHost::open(directory.path()).is_ok());
}

#[tokio::test]
async fn damage_is_never_taken_for_a_shorter_log() {
    let damages: [fn(&Path); 6] = [
        |directory| flip_every_copy(directory, 5),
        |directory| flip_every_copy(directory, 999),
        |directory| fs::remove_file(directory.join("log.baton")).unwrap(),
        |directory| fs::write(directory.join("log.baton"), "").unwrap(),
        |directory| fs::File::options().write(true).open(directory.join("log.baton")).unwrap().set_len(9_000).unwrap(),
        |directory| fs::write(directory.join("format"), "one").unwrap(),
    ];
    for (place, damage) in damages.iter().enumerate() {
        for directory in <[_; 2]>::from(filled().await) {
            damage(directory.path());
            for attempt in ["first", "second"] {
                let opened = DiskHost::open(directory.path()).map(|host| host.count());
                assert!(matches!(opened, Err(StoreError::Damaged(..))), "damage {place}, {attempt} time: {opened:?}");
            }
        }
    }
}

#[tokio::test]
async fn concurrent_writes_keep_their_order_and_their_own_results() {
    let directory = TempDir::new().unwrap();
    let host = DiskHost::open(directory.path()).unwrap();
    let results = futures::join!(
        host.append(Index(0), entries(0..2)),
        host.save_state("first".into()),
        host.append(Index(1), entries(0..2)),
        host.load_state(),
        host.save_state("second".into()),
        host.append(Index(2), entries(2..3)),
        host.close(),
    );
    assert_eq!(
        results,
        (Ok(()), Ok(()), Err(HostError::Conflict(Index(1))), Ok(Some("first".into())), Ok(()), Ok(()), ())
    );
    let host = DiskHost::open(directory.path()).unwrap();
    assert_eq!(
        (host.read(Index(0), 10).await, host.load_state().await),
        (Ok(entries(0..3)), Ok(Some("second".into())))
    );
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (directory, _) = filled().await;
    fs::write(directory.path().join("format"), "3\r\n").unwrap();
    assert!(matches!(DiskHost::open(directory.path()), Err(StoreError::Newer(_, 3))));
}

#[test]
fn an_embedder_may_decide_finality() {
    let directory = TempDir::new().unwrap();
    let host = DiskHost::open(directory.path()).unwrap();
    assert_eq!(host.finalized(Count(9)), Count(9));
    assert_eq!(host.with_finality(|stored| stored.min(Count(4))).finalized(Count(9)), Count(4));
}
