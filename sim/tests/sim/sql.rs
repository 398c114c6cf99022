//! The SQL runtime in the simulator, and its checkers on the history of a real run with one thing falsified.

use std::time::Duration;

use baton_engine::log::Count;
use baton_engine::sql::{View, WriteStatus};
use baton_sim::check::{Checker, Facts, Invariant, Verdicts};
use baton_sim::history::sql::{Inspection, SqlEvent, WriteNumber};
use baton_sim::history::{Cast, Event, History, Judged, Keep, NodeId, Time};
use baton_sim::plan::{Plan, SqlPlan};
use baton_sim::sql::SqlChecks;
use baton_sim::world::{self, Options, Subjects};

fn run(sql: SqlPlan) -> Judged {
    let plan = Plan { duration: Duration::from_secs(30), sql: Some(sql), ..Plan::default() };
    world::run(&plan, &Subjects::builtin(), Options { keep: Keep::Events, ..Options::default() }).unwrap().judged
}

fn calm() -> Judged {
    run(SqlPlan { rate: 30.0, ..SqlPlan::default() })
}

/// Ends as late as a run would that had waited in vain for SQL to settle.
struct Patient(SqlChecks);

impl Checker for Patient {
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        self.0.observe(at, event, facts, verdicts);
    }

    fn finish(&mut self, at: Time, facts: &Facts, verdicts: &mut Verdicts) {
        self.0.finish(at + facts.cast.progress_bound, facts, verdicts);
    }
}

/// The violations, as `invariant/cause`, once `falsify` has replaced each SQL event with any number of others.
fn judge(run: &Judged, mut falsify: impl FnMut(NodeId, SqlEvent) -> Vec<SqlEvent>) -> Vec<String> {
    // The events hold no statuses, so the invariants of service cannot be judged again.
    let mut history = History::new(Cast { promises_service: false, ..run.cast.clone() }, Keep::Nothing);
    history.add_checker(Box::new(Patient(SqlChecks::new(3))));
    for (at, event) in run.events.iter().cloned() {
        let Event::Sql { node, what } = event else {
            history.record(at, event);
            continue;
        };
        falsify(node, *what).into_iter().for_each(|what| history.record(at, Event::Sql { node, what: what.into() }));
    }
    let verdicts = history.finish(run.ended).verdicts;
    verdicts.violations().iter().map(|found| format!("{}/{}", found.invariant, found.cause)).collect()
}

fn judge_views(run: &Judged, falsify: impl Fn(NodeId, &mut Inspection)) -> Vec<String> {
    judge(run, |node, mut event| {
        if let SqlEvent::Inspected(inspection) = &mut event
            && inspection.contents.journal.len() > 2
        {
            falsify(node, inspection);
        }
        vec![event]
    })
}

/// The last write that was acknowledged as pending, and then got such a verdict.
fn last_write(run: &Judged, rejected: bool) -> WriteNumber {
    let told = run.events.iter().filter_map(|(_, event)| match event {
        Event::Sql { what, .. } => match &**what {
            SqlEvent::Told { write, status } => Some((*write, status)),
            _ => None,
        },
        _ => None,
    });
    let mut decided = told.filter(|(_, status)| **status != WriteStatus::Pending);
    decided.rfind(|(_, status)| matches!(status, WriteStatus::Rejected { .. }) == rejected).unwrap().0
}

#[track_caller]
fn assert_fires(found: Vec<String>, expected: &str) {
    assert!(found.iter().any(|found| found == expected), "{found:?}");
}

#[test]
fn a_run_with_crashes_and_storage_errors_holds_and_repeats() {
    let stormy = || run(SqlPlan { rate: 10.0, crashes: 20.0, storage_errors: 10.0, ..SqlPlan::default() });
    let (first, second) = (stormy(), stormy());
    assert_eq!((first.verdicts.violations(), first.digest), (&[][..], second.digest));
    assert!(first.verdicts.exercised(Invariant::SqlExactlyOnce) > 20);
    assert!(first.verdicts.exercised(Invariant::SqlConvergence) >= 6);
    assert!(first.measures.probes.keys().any(|name| name.starts_with("sql-crash-")));
}

#[test]
fn exactly_once_fires_on_each_false_answer() {
    let run = calm();
    assert_eq!(judge(&run, |_, event| vec![event]), [""; 0]);
    let took_effect = last_write(&run, false);
    let instead_of_verdict = |replace: fn(WriteStatus) -> Option<WriteStatus>| {
        judge(&run, |_, event| match event {
            SqlEvent::Told { write, status } if write == took_effect && status != WriteStatus::Pending => {
                Vec::from_iter(replace(status).map(|status| SqlEvent::Told { write, status }))
            }
            event => vec![event],
        })
    };
    let rejection = |status| match status {
        WriteStatus::Sequenced { index } | WriteStatus::Final { index } => {
            Some(WriteStatus::Rejected { index, reason: String::new() })
        }
        _ => None,
    };
    assert_fires(instead_of_verdict(rejection), "sql-exactly-once/wrong-verdict");
    assert_fires(instead_of_verdict(|_| Some(WriteStatus::Unknown)), "sql-exactly-once/forgotten");
    assert_fires(instead_of_verdict(|_| None), "sql-exactly-once/never-decided");
    let refusing = |_, event| match event {
        SqlEvent::Called(request) if request.write == took_effect => {
            vec![event, SqlEvent::Refused { write: took_effect }]
        }
        event => vec![event],
    };
    assert_fires(judge(&run, refusing), "sql-exactly-once/refused-but-applied");
}

#[test]
fn exactly_once_fires_on_a_write_that_is_lost_repeated_or_applied_though_rejected() {
    let run = calm();
    let rejected = last_write(&run, true);
    let repeat = |_, view: &mut Inspection| view.contents.journal.push(view.contents.journal[1]);
    assert_fires(judge_views(&run, repeat), "sql-exactly-once/applied-twice");
    assert_fires(judge_views(&run, |_, view| _ = view.contents.journal.remove(1)), "sql-exactly-once/lost");
    let apply = |_, view: &mut Inspection| {
        if view.contents.journal.iter().any(|&(write, _)| write > rejected) {
            view.contents.journal.push((rejected, None));
        }
    };
    assert_fires(judge_views(&run, apply), "sql-exactly-once/rejected-but-applied");
}

type Falsify = fn(NodeId, &mut Inspection);

#[test]
fn convergence_fires_on_each_wrong_view() {
    let run = calm();
    let cases: [(Falsify, _); 6] = [
        (|_, view| view.contents.journal.swap(1, 2), "differs-from-replay"),
        (|_, view| view.contents.balances[0] += 1, "differs-from-replay"),
        (|_, view| view.contents.tables[0].get_or_insert_default().columns.push(9), "differs-from-replay"),
        (|_, view| view.contents.journal.push((u32::MAX, None)), "write-from-nowhere"),
        (|node, view| view.luck[1] ^= i64::from(node.0), "random-differs"),
        (|_, view| view.count = Count(u64::MAX), "final-too-early"),
    ];
    for (falsify, cause) in cases {
        assert_fires(judge_views(&run, falsify), &format!("sql-convergence/{cause}"));
    }
    let never_read = |node: NodeId, event| match event {
        SqlEvent::Inspected(Inspection { view: View::Live, .. }) if node.0 == 2 => vec![],
        event => vec![event],
    };
    assert_fires(judge(&run, never_read), "sql-convergence/never-caught-up");
}
