//! Each mistake is refused with its line, and each limit is where it is said to be.

use baton_engine::config::MAX_FILE_BYTES;
use baton_sim::scenario::{Overrides, Scenario, ScenarioError, limits};
use baton_sim::world::Subjects;

use crate::command::{Desk, assert_has};

fn check(text: &str) -> Result<(), ScenarioError> {
    Scenario::parse("test", text)?.check(&Overrides::default(), &Subjects::builtin())
}

/// The lines, which ` | ` separates, follow the format's. The one that ends in `#` must be blamed.
#[track_caller]
pub(super) fn assert_refused(lines: &str, complaint: &str) {
    let text = format!("format = 1\n{}\n", lines.replace(" | ", "\n"));
    let error = check(&text).expect_err(&text);
    assert_has(&error.problem, complaint);
    let blamed = text.lines().position(|line| line.ends_with('#')).map(|place| place + 1);
    assert_eq!(error.place.map(|(line, _)| line), blamed, "{error}\n{text}");
}

#[test]
fn the_format_comes_first() {
    for (text, complaint) in [
        ("", "starts with the line `format = 1`"),
        ("format = \"1\"", "write `format = 1`"),
        ("format = 2\nnovelty = true", "format 2 is newer"),
    ] {
        assert_has(&check(text).unwrap_err().problem, complaint);
    }
}

#[test]
fn mistakes_in_tables_are_named_and_placed() {
    for (lines, complaint) in [
        ("about = \"unfinished #", "string"),
        ("```toml #", "Markdown fence"),
        ("duration =\u{a0}'1m' #", "no-break space"),
        ("durration = '1m' #", "did you mean `duration`?"),
        ("duration = 60 #", "with a unit"),
        ("duration = '0s' #", "more than zero"),
        ("seeds = 0 #", "at least one run"),
        ("[cluster] | nodes = [] #", "at least one node"),
        ("[cluster] | nodes = ['a', 'a'] #", "two nodes named `a`"),
        ("[cluster] | nodes = ['leader'] #", "a meaning of its own"),
        ("[cluster] | nodes = ['a', 'Any'] #", "give the node another name"),
        ("[cluster] | spare = ['previous-leader'] #", "give the node another name"),
        ("[cluster] | store = 'rael' #", "did you mean `real`?"),
        ("[budget] | max-outage = '0s' #", "more than zero"),
        ("[budget] | min-ack-ratio = 95 #", "from 0 to 1"),
        ("[budget] | min-ack-ratio = nan #", "from 0 to 1"),
        ("duration = '24h' | [sql] | rate = 1000 #", "limit of 2000000"),
        ("[cluster] | nodes = ['a b'] #", "ASCII letters"),
        ("[cluster] | subject = 'nitor' #", "did you mean `nitro`?"),
        ("[cluster] | signing = 'HMAC' #", "did you mean `hmac`?"),
        ("[cluster] | latency = ['5ms', '1ms'] #", "the least first"),
        ("[cluster] | feed = 'yes' #", "true or false"),
        ("[cluster.node.z] # | subject = 'nitro'", "there is no node `z`"),
        ("[cluster.config] | lockout-duraton = '1m' #", "lockout-duration"),
        ("[cluster.config] | lockout-spare = '2m' #", "lockout-spare"),
        ("[load] | rate = -1 #", "from 0"),
        ("[load] | rate = nan #", "from 0"),
        ("[load] | idle = { every = '5s', for = '5s' } #", "shorter than `every`"),
        ("[random] | faults = ['replace'] #", "cannot be drawn"),
        ("[reach] | probes = ['nitro-wrong-servr'] #", "did you mean `nitro-wrong-server`?"),
        ("[expect] | nitro = ['agrement'] #", "did you mean `agreement`?"),
        ("[expect] | nitor = ['agreement'] #", "did you mean `nitro`?"),
    ] {
        assert_refused(lines, complaint);
    }
}

#[test]
fn mistakes_in_steps_are_named_and_placed() {
    for (lines, complaint) in [
        ("[step] # | at = '1s'", "double brackets"),
        ("[[step]] # | at = '1s'", "needs a verb"),
        ("[[step]] # | do = 'redis-flush'", "needs a time"),
        ("[[step]] # | at = '1s' | do = 'crash'", "`node` is missing"),
        ("[[step]] | at = '1s' | do = 'crush' #", "did you mean `crash`?"),
        ("[[step]] | at = '1s' | do = 'crash' | node = 'z' #", "there is no node `z`"),
        ("[[step]] | at = '1s' | do = 'crash' | node = 'redis' #", "start with `redis-`"),
        ("[[step]] | at = '1s' | do = 'crash' | node = 'trigger' #", "needs an event"),
        ("[[step]] | at = '1s' | do = 'crash' | node = 'a' | by = '1s' #", "there is no key `by`"),
        ("[[step]] | at = '1m' # | do = 'redis-flush'", "raise `duration`"),
        ("[[step]] | at = '-1s' # | do = 'redis-flush'", "negative"),
        ("[[step]] | at = '1s' | do = 'redis-flush' | for = '1s' #", "happens once"),
        ("[[step]] | at = '1s' | do = 'lose-reply' | node = 'a' | command = 'EXCE' #", "no Redis command `EXCE`"),
        ("[[step]] | at = '1s' | do = 'priorities' | order = ['a', 'a'] #", "twice"),
        ("[[step]] | at = '1s' | do = 'replace' | node = 'a' | subject = 'raft' #", "no subject `raft`"),
        ("[[step]] | on = { nth = 0 } # | do = 'redis-flush'", "count from 1"),
        ("[[step]] | on = { event = 'chose' } # | do = 'redis-flush'", "did you mean `chosen`?"),
        ("[[step]] | on = { event = 'chosen', command = 'SET' } # | do = 'redis-flush'", "is for round trips"),
        ("[[step]] | on = { sender = ['a', 'redis'] } # | do = 'redis-flush'", "must be a node"),
        ("[[step]] | at = '1s' | do = 'crash' | node = [] #", "from 1 to"),
        ("[[step]] | at = '1s' | do = 'crash' | node = [['a']] #", "another list"),
        ("[[step]] | at = '1s' | do = 'crash' | node = ['a', | 'previous-leadr'] #", "did you mean `previous-leader`?"),
        ("[[step]] | at = '1s' | do = 'crash' | node = ['a', 'redis'] #", "start with `redis-`"),
        ("[[step]] | at = '1s' | do = 'partition' | node = 'a' | from = ['trigger'] #", "needs an event"),
        ("[[step]] | at = '1s' | do = 'twin' | node = ['a', 'b'] #", "takes one node"),
        ("[[step]] | at = '1s' | do = 'clock-step' | by = '1s' | node = ['a', 'redis'] #", "`redis` in a list"),
    ] {
        assert_refused(lines, complaint);
    }
}

#[test]
fn each_limit_is_allowed_and_one_more_is_refused() {
    type Line = fn(u64) -> String;
    fn repeat_step(keys: &str, count: u64) -> String {
        format!("[[step]]\nat = '1s'\nevery = '1ms'\nrepeat-count = {count}\n{keys}\n")
    }
    let lines: [(u64, Line); 15] = [
        (limits::STEPS as u64, |count| repeat_step("do = 'finalize'", count)),
        (limits::TWINS as u64 - 1, |count| {
            repeat_step("do = 'twin'\nnode = 'a'", 1) + &repeat_step("do = 'foreign-directory'\nnode = 'b'", count)
        }),
        (limits::REDIS_SERVERS as u64 - 1, |count| repeat_step("do = 'redis-failover'", count)),
        (limits::MESSAGES as u64 / 200_000, |count| {
            "load.rate = 0\n".to_owned() + &repeat_step("do = 'submit'\nnode = ['a', 'b']\ncount = 100000", count)
        }),
        (limits::MESSAGES as u64 / 1_000, |seconds| format!("duration = '{seconds}s'\nload.rate = 0\nsql.rate = 1000")),
        (limits::NODES as u64, |count| format!("cluster.nodes = {count}")),
        (limits::STEPS as u64, |count| "[[step]]\nat = '1s'\ndo = 'finalize'\n".repeat(count as usize)),
        (limits::TWINS as u64, |count| "[[step]]\nat = '1s'\ndo = 'twin'\nnode = 'a'\n".repeat(count as usize)),
        (limits::DRAWN_STEPS.into(), |count| format!("random.count = {count}")),
        (limits::RATE as u64, |rate| format!("duration = '1s'\nload.rate = {rate}")),
        (limits::WAITING.into(), |count| format!("load.waiting = {count}")),
        (limits::BURST.into(), |count| format!("[[step]]\nat = '1s'\ndo = 'delayed'\ncount = {count}")),
        (limits::MESSAGES as u64 / 100, |rate| format!("duration = '100s'\nload.rate = {rate}")),
        (limits::BYTES as u64 / 2_048, |size| format!("duration = '512s'\nload.size = {size}")),
        (24, |hours| format!("duration = '{hours}h'")),
    ];
    for (limit, line) in lines {
        check(&format!("format = 1\n{}", line(limit))).unwrap();
        assert_has(&check(&format!("format = 1\n{}", line(limit + 1))).unwrap_err().problem, "limit");
    }
}

#[test]
fn a_huge_or_deeply_nested_file_is_refused() {
    let desk = Desk::new();
    desk.write("huge.toml", format!("format = 1\n{}", "#".repeat(MAX_FILE_BYTES as usize)));
    assert_has(&Scenario::read(&desk.path("huge.toml")).err().unwrap().problem, "limit");
    check(&format!("format = 1\nabout = {}", "[".repeat(100_000))).unwrap_err();
    check(&format!("format = 1\ncluster.config{} = 1", ".a".repeat(100_000))).unwrap_err();
}

#[test]
fn a_pasted_secret_is_neither_kept_nor_quoted() {
    let text = "format = 1\n[cluster.config]\nredis-url = \"redis://:hunter2@redis.invalid\"\n";
    assert!(!Scenario::parse("test", text).unwrap().source().contains("hunter2"));
    assert!(!check(text.trim_end_matches(['"', '\n'])).unwrap_err().to_string().contains("hunter2"));
}
