//! Ranges and repeats: what a seed draws, and what is refused.

use std::collections::BTreeSet;
use std::time::Duration;

use baton_sim::plan::{Action, Between, Plan, Target};
use baton_sim::scenario::{Overrides, Scenario};

use super::errors::assert_refused;
use crate::command::{Desk, assert_has};

const RANGES: &str = r#"format = 1
duration = ["40s", "50s"]
[cluster]
latency = ["1ms", "3ms"]
config = { Lockout-Duration = ["20s", "30s"], lockout-spare = ["0s", "5ms"], msg-per-poll = [10, 12] }
node.1s.config.update-interval = ["100ms", "200ms"]
nodes = ["1s", "2s"]
[load]
rate = [0.5, 2]
size = [8, 16]
bursts = { every = ["5s", "6s"], count = [1, 3] }
[budget]
max-outage = "10s"
min-ack-ratio = 0.5
[[step]]
at = ["10s", "20s"]
do = "clock-drift"
node = ["1s", "2s"]
ppm = [-2, 2]
for = ["1s", "2s"]
[[step]]
on = { event = "chosen", nth = [1, 2], delay = ["0s", "1s"] }
do = "redis-failover"
lag = ["0s", "2s"]
[[step]]
at = "1s"
every = ["4s", "8s"]
repeat-count = [2, 4]
do = "clock-step"
node = "any"
by = ["-1s", "1s"]
"#;

fn draw_plans(text: &str) -> Vec<Plan> {
    let scenario = Scenario::parse("test", text).unwrap();
    (0..100).map(|seed| scenario.plan(seed, &Overrides::default())).collect()
}

/// Every value is within the bounds, and some value is in the quarter at each end.
#[track_caller]
fn assert_covers(plans: &[Plan], [min, max]: [f64; 2], get_value: impl Fn(&Plan) -> f64) {
    let (values, quarter) = (plans.iter().map(get_value).collect::<Vec<_>>(), (max - min) / 4.0);
    assert!(values.iter().all(|value| (min..=max).contains(value)), "{values:?}");
    assert!(values.iter().any(|&value| value < min + quarter), "{values:?}");
    assert!(values.iter().any(|&value| value > max - quarter), "{values:?}");
}

#[test]
fn draws_cover_each_range() {
    let plans = draw_plans(RANGES);
    let get_config = |plan: &Plan| plan.config(&plan.nodes[0]).unwrap();
    assert_covers(&plans, [40.0, 50.0], |plan| plan.duration.as_secs_f64());
    assert_covers(&plans, [20.0, 30.0], |plan| get_config(plan).lockout_duration.as_secs_f64());
    assert_covers(&plans, [0.0, 0.005], |plan| get_config(plan).lockout_spare.as_secs_f64());
    assert_covers(&plans, [0.1, 0.2], |plan| get_config(plan).update_interval.as_secs_f64());
    assert_covers(&plans, [10.0, 12.0], |plan| get_config(plan).msg_per_poll as f64);
    assert_covers(&plans, [0.5, 2.0], |plan| plan.load.rate);
    assert_covers(&plans, [1.0, 3.0], |plan| plan.load.bursts.unwrap().count.into());
    assert_covers(&plans, [10.0, 20.0], |plan| plan.steps[0].at.as_secs_f64());
    assert_covers(&plans, [1.0, 2.0], |plan| plan.steps[0].lasts.unwrap().as_secs_f64());
    assert_covers(&plans, [0.0, 1.0], |plan| plan.steps[1].on.as_ref().unwrap().delay.as_secs_f64());
    assert_covers(&plans, [0.0, 2.0], |plan| plan.steps[1].action.clone().span_mut().unwrap().as_secs_f64());
    assert_covers(&plans, [4.0, 8.0], |plan| (plan.steps[3].at - plan.steps[2].at).as_secs_f64());
    assert_covers(&plans, [4.0, 6.0], |plan| plan.steps.len() as f64);
    let get_amount = |action: &Action| match *action {
        Action::ClockDrift { ppm, .. } => ppm.into(),
        Action::ClockStep { by, .. } => by.micros as f64 / 1e6,
        _ => panic!("unexpected action {action:?}"),
    };
    assert_covers(&plans, [-2.0, 2.0], |plan| get_amount(&plan.steps[0].action));
    assert_covers(&plans, [-1.0, 1.0], |plan| get_amount(&plan.steps[2].action));
}

#[test]
fn lists_and_per_message_ranges_are_not_drawn() {
    for mut plan in draw_plans(RANGES) {
        assert_eq!(plan.latency, Between { min: 1, max: 3 }.map(Duration::from_millis));
        assert_eq!(plan.load.size, Between { min: 8, max: 16 });
        assert_eq!(*plan.steps[0].action.targets_mut()[0], Target::List(vec!["1s".into(), "2s".into()]));
    }
}

#[test]
fn each_range_has_its_own_stream() {
    let (plans, with_fixed_duration) = (draw_plans(RANGES), draw_plans(&RANGES.replace(r#"["40s", "50s"]"#, "'45s'")));
    assert!(plans.iter().zip(&with_fixed_duration).all(|(one, other)| one.steps == other.steps));
    let offsets: BTreeSet<_> = plans.iter().map(|plan| plan.duration - plan.steps[0].at).collect();
    assert!(offsets.len() > 50, "ranges of one width are drawn independently");
}

#[test]
fn source_keeps_ranges_and_a_case_has_none() {
    let plans = draw_plans(RANGES);
    assert_eq!(draw_plans(&Scenario::parse("test", RANGES).unwrap().source()), plans);
    for plan in &plans[..10] {
        assert_eq!((plan.budget.max_outage, plan.budget.min_ack_ratio), (Some(Duration::from_secs(10)), Some(0.5)));
        let case = Scenario::parse("case", &Scenario::case("case", "", plan).source()).unwrap();
        assert_eq!(case.plan(1_000, &Overrides::default()), Plan { seed: 1_000, ..plan.clone() });
    }
}

#[test]
fn repeats_follow_every_first_occurrence() {
    let text = "format = 1\nduration = '20s'\nrandom = { faults = ['reset'], count = 1 }\nstep = [
        { at = '5s', every = '5s', do = 'finalize' },
        { at = '2s', every = '6s', repeat-count = 3, do = 'redis-flush' },
        { at = '3s', do = 'delayed', count = 1 },
    ]";
    let scenario = Scenario::parse("test", text).unwrap();
    let plan = scenario.plan(0, &Overrides::default());
    let times: Vec<_> = plan.steps[..7].iter().map(|step| step.at.as_secs()).collect();
    assert_eq!(times, [5, 2, 3, 8, 10, 14, 15]);
    assert!(plan.steps[7..].iter().all(|step| matches!(step.action, Action::Reset { .. })), "{:?}", plan.steps);
    assert_eq!(scenario.required_steps().filter(|&(index, step)| plan.steps[index] == *step).count(), 3);
}

#[test]
fn a_campaign_with_ranges_and_repeats_verifies() {
    let directory = Desk::new();
    let step =
        "[[step]]\nat = ['2s', '3s']\nevery = '2s'\ndo = 'latency'\nnode = 'any'\nby = ['1ms', '5ms']\nfor = '1s'";
    directory.write("ranges.toml", format!("format = 1\nduration = ['8s', '10s']\n{step}"));
    directory.exits(0, "baton run ranges.toml --seeds 3 --out results");
    assert_has(&directory.prints(0, "baton verify results --all"), "VERIFIED");
}

#[test]
fn malformed_ranges_are_refused() {
    for (lines, expected) in [
        ("duration = ['2m', '1m'] #", "the least first"),
        ("duration = ['1m'] #", "[least, most]"),
        ("duration = ['1m', '2m', '3m'] #", "[least, most]"),
        ("duration = [['1m', '2m'], '3m'] #", "[least, most]"),
        ("duration = ['1m', 120] #", "with a unit"),
        ("duration = ['1m', '25h'] #", "limit of 24h"),
        ("seeds = [1, 2] #", "whole number"),
        ("[load] | rate = [1, nan] #", "[least, most]"),
        ("[load] | waiting = [1, 2.5] #", "whole number"),
        ("[cluster] | feed = [false, true] #", "for a time or a number"),
        ("[cluster] | subject = ['baton', 'nitro'] #", "for a time or a number"),
        ("[cluster.config] | lockout-duration = [30, 60] #", "times with a unit"),
        ("[cluster.config] | msg-per-poll = ['1s', '2s'] #", "whole numbers"),
    ] {
        assert_refused(lines, expected);
    }
}

#[test]
fn validation_covers_every_combination_of_bounds() {
    for (lines, expected) in [
        ("duration = ['15s', '1m'] | [[step]] | at = ['10s', '20s'] # | do = 'finalize'", "heals at 15s"),
        ("[[step]] | at = '1s' | do = 'clock-drift' | node = 'a' | ppm = [0, 900001] #", "limit is 900000"),
        ("[[step]] | at = '1s' | do = 'redis-evict' | percent = [1, 101] #", "100"),
        ("[load] | idle = { every = ['5s', '9s'], for = ['1s', '6s'] } #", "shorter than `every`"),
        ("[cluster.config] | lockout-duration = ['10s', '1m'] | lockout-spare = ['5s', '20s'] #", "no time to lead"),
        ("[cluster.config] | update-interval = ['1s', '25h'] #", "limit of 24h"),
        ("duration = ['1m', '24h'] | [load] | rate = [1, 24] #", "limit of 2000000"),
        (
            "duration = ['1s', '12s'] | [[step]] | at = ['0s', '0.5s'] | every = ['11.5ms', '1s'] # | do = 'finalize'",
            "1044",
        ),
    ] {
        assert_refused(lines, expected);
    }
}

#[test]
fn invalid_repeats_are_refused() {
    for (keys, expected) in [
        ("every = '0s' #", "at least 1ms"),
        ("every = '1ms' #", "limit is 1000"),
        ("evry = '1s' #", "did you mean `every`?"),
        ("repeat-count = 2 #", "needs `every`"),
        ("every = '1s' | repeat-count = 0 #", "minimum is 1"),
        ("every = '10s' | repeat-count = 7 #", "occurrence 7 is at 1m1s"),
        ("every = '1s' # | [random] | vary = ['duration']", "needs `duration`"),
    ] {
        assert_refused(&format!("[[step]] | at = '1s' | do = 'finalize' | {keys}"), expected);
    }
}
