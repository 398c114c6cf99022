//! The engine's store on a simulated directory, without a coordinator, so that the saved state is checked too.

use std::time::Duration;

use baton_engine::host::HostError;
use baton_engine::log::{Entry, Index};
use baton_engine::store::{StoreError, Write};
use bytes::Bytes;

use super::directory::{CrashPoint, SimDirectory};
use super::file::SimFile;
use super::open_store::{OpenStore, StoreContents};
use crate::world::chance::{Chance, Dice};

/// The messages and the state.
type Contents = (Vec<Entry>, Option<Bytes>);

fn create_entry(index: usize) -> Entry {
    Entry { json: format!("{index:0300}").into(), metadata: None }
}

fn read_contents(store: &OpenStore) -> Result<Contents, HostError> {
    Ok((store.read(Index(0), usize::MAX)?, store.load_state()?))
}

/// Returns an append, a save or both, and the contents after them.
fn draw_writes((entries, state): &Contents, rng: &mut Dice) -> (Vec<Write>, Contents) {
    let (mut writes, mut entries, mut state) = (Vec::new(), entries.clone(), state.clone());
    let selection = rng.below(3);
    if selection != 0 {
        let new_entries: Vec<_> = (entries.len()..).take(1 + rng.place(30)).map(create_entry).collect();
        writes.push(Write::Append(Index(entries.len() as u64), new_entries.clone()));
        entries.extend(new_entries);
    }
    if selection != 1 {
        // 8,189 words fill a state slot. Larger states go to redb.
        let word_count = [0, 10, 100, 100, 8_189, 8_190, 100_000][rng.place(7)];
        if rng.below(4) == 0 {
            writes.push(Write::SaveState("superseded".into()));
        }
        state = Some(rng.word().to_le_bytes().repeat(word_count).into());
        writes.extend(state.clone().map(Write::SaveState));
    }
    (writes, (entries, state))
}

fn arm_fault(directory: &SimDirectory, rng: &mut Dice) {
    let mut state = directory.lock_state();
    match rng.below(8) {
        0 | 1 => state.fails_next_sync = true,
        2 => state.crash_point = Some(CrashPoint::AfterCalls(rng.below(20))),
        3 => state.crash_point = Some(CrashPoint::DuringSync(rng.below(4))),
        4 => state.fault_state.full = true,
        _ => {}
    }
}

/// Disarms the faults, and may evict the cache or lose power, which also loses the version record.
fn end_process(directory: &SimDirectory, rng: &mut Dice) {
    directory.invalidate_handles();
    let state = &mut *directory.lock_state();
    (state.fails_next_sync, state.fault_state.full) = (false, false);
    match rng.below(5) {
        0 => return state.log_file.evict_stale_pages(),
        1 => state.log_file.roll_back(state.now, Duration::ZERO),
        2 => state.log_file.tear_sync(state.now, rng),
        _ => return,
    }
    state.version_record = None;
}

#[test]
fn acknowledged_and_observed_contents_survive_every_sequence_of_faults() {
    for seed in 0..500 {
        let (directory, rng) = (SimDirectory::default(), &mut Chance::new(seed).faults);
        // After a failed commit, the messages and the state may each be those from before it or from after it.
        let mut expected = vec![Contents::default()];
        for _ in 0..16 {
            end_process(&directory, rng);
            arm_fault(&directory, rng);
            let store = match OpenStore::open(&directory) {
                Err(StoreError::Io(..)) => continue,
                result => result.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
            };
            let contents = read_contents(&store).unwrap();
            assert!(expected.iter().any(|(entries, _)| *entries == contents.0), "seed {seed}: unexpected messages");
            assert!(expected.iter().any(|(_, state)| *state == contents.1), "seed {seed}: unexpected state");
            expected = vec![contents];
            for _ in 0..rng.below(4) {
                let (writes, contents) = draw_writes(&expected[0], rng);
                arm_fault(&directory, rng);
                expected.push(contents);
                if store.commit_writes(&writes).iter().any(Result::is_err) {
                    // A clean shutdown must not count the failed commit as synced either.
                    if rng.below(2) == 0 {
                        store.close();
                    }
                    break;
                }
                expected.remove(0);
            }
        }
    }
}

/// Returns a directory after a power loss, and its contents. Its last commit has both an append and a save.
fn create_crashed_directory() -> (SimDirectory, Contents) {
    let directory = SimDirectory::default();
    let store = OpenStore::open(&directory).unwrap();
    for (index, state) in [(0, "old".repeat(300)), (10, "new".repeat(300))] {
        let append = Write::Append(Index(index as u64), (index..index + 10).map(create_entry).collect());
        assert_eq!(store.commit_writes(&[append, Write::SaveState(state.into())]), [Ok(()), Ok(())]);
    }
    let contents = read_contents(&store).unwrap();
    drop(store);
    directory.lock_state().version_record = None;
    (directory, contents)
}

/// Flips a bit in each sector in use in turn, and passes the copy of the directory to `check` after `prepare`.
fn flip_each_sector<T>(prepare: impl Fn(&SimDirectory) -> T, mut check: impl FnMut(T, &SimDirectory, &Contents)) {
    let ((directory, contents), rng) = (create_crashed_directory(), &mut Chance::new(0).faults);
    let StoreContents { used_ranges, .. } = StoreContents::read_from(&directory.copy_with(SimFile::copy_cached));
    for offset in used_ranges.into_iter().flat_map(|(start, length)| (start..start + length).step_by(512)) {
        for _ in 0..4 {
            let copy = directory.copy_with(SimFile::copy_cached);
            let prepared = prepare(&copy);
            copy.lock_state().log_file.flip_bit(Default::default(), offset, 512, rng);
            check(prepared, &copy, &contents);
        }
    }
}

#[test]
fn bit_flip_before_open_is_reported_and_reverts_nothing() {
    let mut damage_count = 0;
    flip_each_sector(
        |_| (),
        |(), directory, expected| match OpenStore::open(directory) {
            Ok(store) => assert_eq!(&read_contents(&store).unwrap(), expected),
            Err(StoreError::Damaged(..)) => damage_count += 1,
            Err(error) => panic!("{error}"),
        },
    );
    assert!(damage_count > 100, "{damage_count}");
}

#[test]
fn bit_flip_after_open_is_reported_without_panic() {
    let mut damage_count = 0;
    flip_each_sector(
        |directory| OpenStore::open(directory).unwrap(),
        |store, _, (_, state)| {
            let result = store.commit_write(Write::Append(Index(20), vec![create_entry(20)]));
            match result.and_then(|()| read_contents(&store)) {
                Ok(contents) => assert_eq!(contents, ((0..=20).map(create_entry).collect(), state.clone())),
                Err(error) => assert!(error.to_string().contains("is damaged"), "{error}"),
            }
            damage_count += usize::from(store.load_state().is_err());
            store.close();
        },
    );
    assert!(damage_count > 0);
}

#[test]
fn version_record_detects_intact_file_with_older_state() {
    let (directory, _) = create_crashed_directory();
    let older_copy = directory.copy_with(SimFile::copy_cached);
    OpenStore::open(&directory).unwrap().commit_write(Write::SaveState("newer".into())).unwrap();
    older_copy.lock_state().version_record = directory.lock_state().version_record;
    assert!(matches!(OpenStore::open(&older_copy), Err(StoreError::Damaged(..))));
}

#[test]
fn batch_has_one_sync_and_rejects_only_the_conflicting_write() {
    let (directory, (mut entries, _)) = create_crashed_directory();
    let store = OpenStore::open(&directory).unwrap();
    // Growing the file costs a sync too.
    directory.lock_state().crash_point = Some(CrashPoint::DuringSync(105));
    for index in 20..120 {
        let writes = [
            Write::SaveState("newer".into()),
            Write::Append(Index(19), vec![create_entry(0), create_entry(1)]),
            Write::Append(Index(index as u64), vec![create_entry(index)]),
        ];
        assert_eq!(store.commit_writes(&writes), [Ok(()), Err(HostError::Conflict(Index(19))), Ok(())]);
        entries.push(create_entry(index));
    }
    drop(store);
    directory.lock_state().log_file.roll_back(Default::default(), Duration::ZERO);
    assert_eq!(read_contents(&OpenStore::open(&directory).unwrap()), Ok((entries, Some("newer".into()))));
}
