//! Snapshots of written-out histories, which no change to the engine can disturb.

use baton_sim::plan::Plan;
use baton_sim::story::{self, Account, Filter, TraceFormat, Weight};

use super::*;

/// B takes over from a cut-off a, then Redis forgets and a replaces what b acknowledged.
pub fn rollback() -> Judged {
    let mut script = Script::new();
    script.at(0.5).lead(A, 6.0).at(1.0).commit(0, &[A, B, C]).at(2.0).commit(1, &[A, B, C]);
    script.at(3.0).fault("partition", "a is cut off from everyone").at(4.0).refuse(B).at(5.0).refuse(C);
    script.at(6.5).lead(B, 11.0).at(7.0).commit(2, &[B, C]).at(8.0).commit(3, &[B, C]);
    script.at(10.0).say(Event::FaultEnded { id: FaultId(0) }).say(Event::Reloaded { server: REDIS });
    script.at(12.0).lead(A, 30.0).at(12.5).commit(2, &[A]).at(15.0);
    script.finish()
}

fn traced(filter: &Filter, format: TraceFormat) -> Result<String, story::TraceError> {
    let mut out = Vec::new();
    story::trace(&rollback(), filter, format, &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn a_story_tells_faults_beliefs_writes_answers_and_the_break() {
    let run = Judged { digest: 0, ..rollback() };
    insta::assert_snapshot!(story::tell("rollback", &Plan::default(), &run));
}

#[test]
fn a_long_story_is_cut_to_a_screenful_around_the_violation() {
    let mut script = Script::new();
    for turn in 0..500_u32 {
        let (node, start) = ([A, B][turn as usize % 2], f64::from(turn));
        script
            .at(start)
            .fault("reset", "a's connections are reset")
            .lead(node, start + if turn == 300 { 1.5 } else { 1.0 });
    }
    let account = Account::new(&script.finish());
    assert!(account.story.len() <= 36, "{} lines", account.story.len());
    let broke = account.story.iter().position(|line| line.weight == Weight::Violation).unwrap();
    assert_eq!(account.story[broke].at, time(301.0));
    assert_eq!((&*account.story[broke - 1].who, &*account.story[broke - 1].text), ("b", "says that it is chosen"));
}

#[test]
fn a_trace_is_filtered_by_host_and_time() {
    let filter =
        Filter { hosts: vec!["b".into()], from: Some(Duration::from_secs(6)), to: Some(Duration::from_secs(7)) };
    insta::assert_snapshot!(traced(&filter, TraceFormat::Text).unwrap());

    let lines = traced(&filter, TraceFormat::JsonLines).unwrap();
    let first: serde_json::Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert_eq!((&first["at_ns"], &first["host"]), (&6_500_000_000_u64.into(), &"redis".into()));
    assert_eq!(first["detail"]["event"], "applied");
}

#[test]
fn a_trace_of_an_unknown_host_names_the_known_ones() {
    let error = traced(&Filter { hosts: vec!["d".into()], ..Filter::default() }, TraceFormat::Text).unwrap_err();
    assert_eq!(error.to_string(), "this run has no host `d`; its hosts are a, b, c, redis, clients, chain, cluster");
}
