//! Replicated SQL through HTTP and `baton-node sql`.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use baton_tests::{Answer, Client, Cluster, Finished, Node, QUICK, Redis, baton_node, eventually, finish, until};
use serde_json::{Value, json};

fn sql(node: &Node, args: &[&str]) -> Finished {
    finish(baton_node().args(["sql", "--node", node.url()]).args(args))
}

fn post(node: &Client, path: &str, body: Value) -> Option<Answer> {
    node.post(path, body.to_string().as_bytes())
}

#[test]
fn the_command_writes_and_queries() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 2);
    let node = &cluster.nodes[1];
    cluster.operate(&["sql", "CREATE TABLE notes (id INTEGER PRIMARY KEY, text); -- of any kind"]).succeeded();
    assert!(!node.data_dir().join("sql").exists(), "SQL starts at its first use");
    sql(node, &["SELECT 1", "--after", "0"]).succeeded();

    let params = r#"[1, "'); DROP TABLE notes; \u001b", 2, {"hex": "00ff"}]"#;
    let insert = ["INSERT INTO notes VALUES (?, ?), (?, ?)", "--params", params, "--id", "a/b c", "--wait", "final"];
    for args in [&insert[..], &insert, &["--status", "a/b c"]] {
        assert_eq!(sql(node, args).succeeded(), "Write a/b c is final at index 1.\n");
    }
    let table = sql(node, &["SELECT * FROM notes", "--final"]).succeeded();
    assert_eq!(table, "id  text\n1   '); DROP TABLE notes; \\u{1b}\n2   x'00ff'\n");
    let json = cluster.operate(&["sql", "SELECT count(*) AS n, 0.5 FROM notes", "--json"]).succeeded();
    assert_eq!(json, "{\"columns\":[\"n\",\"0.5\"],\"rows\":[[2,0.5]],\"count\":2}\n");

    for (args, complaint) in [
        (&["INSERT INTO notes VALUES (1, 'again')"][..], "UNIQUE constraint failed"),
        (&["DELETE FROM notes", "--id", "a/b c"], "belongs to a different write"),
        (&["DELETE FROM notes", "--final"], "may only read"),
        (&["SELEC 1"], "syntax error"),
        (&["SELECT ?"], "too few values"),
        (&["SELECT ?", "--params", "hello"], "write them as"),
        (&["PRAGMA user_version = 2"], "may not use"),
    ] {
        assert!(!sql(node, args).failed_with(complaint).contains("may yet take effect"));
    }
    finish(baton_node().args(["sql", "SELECT 1"])).failed_with("is required");
    sql(&Node::follower(&redis.url(), &["--no-sql"]).started(), &["SELECT 1"]).failed_with("--no-sql");
}

#[test]
fn bad_requests_are_explained_and_leave_no_trace() {
    let redis = Redis::model();
    let cluster = Cluster::start(&redis.url(), 1);
    let write = |sql: &str, params: Value| json!({"id": "w", "statements": [{"sql": sql, "params": params}]});
    for (path, body, status, complaint) in [
        ("/sql/writes", json!({"statements": []}), 400, "missing field `id`"),
        ("/sql/writes", json!({"id": "", "statements": []}), 400, "an id takes"),
        ("/sql/writes", json!({"id": "w", "statements": []}), 400, "at least one statement"),
        ("/sql/writes", write("SELECT ?", json!([u64::MAX])), 400, "64-bit"),
        ("/sql/writes", write("SELECT ?", json!(["x".repeat(300_000)])), 413, "the limit is"),
        ("/sql/writes", write("SELECT ?", json!(["x".repeat(2 << 20)])), 413, "limit of"),
        ("/sql/query", json!({"sql": "SELECT 1", "veiw": "final"}), 400, "unknown field"),
        ("/sql/query", json!({"sql": "SELECT 1; CREATE TABLE t (a)"}), 422, "may only read"),
    ] {
        let answer = post(&cluster.nodes[0], path, body).unwrap();
        assert!(answer.status == status && answer.text().contains(complaint), "{answer:?}");
    }
    assert_eq!(cluster.nodes[0].get("/sql/writes/w").unwrap().json()["status"], "unknown");
    assert_eq!(cluster.nodes[0].submit(b"first"), 0);
}

#[test]
fn a_saved_write_is_sent_after_a_crash_with_nobody_asking() {
    let redis = Redis::model();
    let mut cluster = Cluster::start(&redis.url(), 1);
    let mut author = Node::follower(&redis.url(), QUICK).started();
    sql(&author, &["CREATE TABLE t (a)"]).succeeded();
    cluster.nodes[0].kill();
    assert!(sql(&author, &["INSERT INTO t VALUES (7)", "--wait", "pending"]).succeeded().contains("is pending"));
    author.start();
    cluster.nodes[0].start();
    assert_eq!(sql(&cluster.nodes[0], &["SELECT * FROM t", "--after", "1"]).succeeded(), "a\n7\n");
}

const BANK: &str = "
    CREATE TABLE journal (write, luck, time);
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance CHECK (balance >= 0));
    INSERT INTO accounts VALUES (0, 100), (1, 100), (2, 100)";

/// From, to and how much. Overdrafts are common.
fn transfer(number: u64) -> [u64; 3] {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    [mixed % 3, (mixed % 3 + 1 + mixed / 3 % 2) % 3, mixed / 6 % 90]
}

#[derive(Default)]
struct Tellers {
    stop: AtomicBool,
    next: AtomicU64,
    decided: [AtomicU64; 3],
}

impl Tellers {
    /// Repeats each write until it has an answer. Gives the answers, of which half are given before the log has spoken.
    fn work(&self, place: usize, url: &str) -> Vec<(u64, usize, Answer)> {
        let node = Client::new(url);
        let write = |number: u64| {
            let [from, to, amount] = transfer(number);
            let sql = "INSERT INTO journal VALUES (?, random(), datetime('subsec'));
                       UPDATE accounts SET balance = balance + ? WHERE id = ?;
                       UPDATE accounts SET balance = balance - ? WHERE id = ?";
            let statement = json!({"sql": sql, "params": [number, amount, to, amount, from]});
            let wait = if number.is_multiple_of(2) { "pending" } else { "sequenced" };
            let body = json!({"id": number.to_string(), "statements": [statement], "wait": wait});
            let attempt = || post(&node, "/sql/writes", body.clone()).filter(|answer| answer.status < 500);
            let answer = eventually("an answer to a write", attempt);
            self.decided[place].fetch_add(u64::from(answer.json().get("index").is_some()), SeqCst);
            (number, place, answer)
        };
        std::iter::from_fn(|| (!self.stop.load(SeqCst)).then(|| self.next.fetch_add(1, SeqCst))).map(write).collect()
    }

    fn wait_for_progress(&self, place: usize) {
        let goal = self.decided[place].load(SeqCst) + 20;
        until("SQL writes to be decided", || self.decided[place].load(SeqCst) >= goal);
    }
}

struct Stop<'a>(&'a Tellers);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.stop.store(true, SeqCst);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn replicas_agree_and_every_write_is_accounted_for_after_kills_under_load() {
    let redis = Redis::real();
    let mut cluster = Cluster::start(&redis.url(), 3);
    sql(&cluster.nodes[0], &[BANK, "--wait", "final"]).succeeded();
    let (tellers, urls) = (&Tellers::default(), Vec::from_iter(cluster.urls().into_iter().map(str::to_owned)));
    let answers: Vec<_> = std::thread::scope(|scope| {
        let stop = Stop(tellers);
        let places = urls.iter().enumerate().cycle().take(6);
        let threads: Vec<_> = places.map(|(place, url)| scope.spawn(move || tellers.work(place, url))).collect();
        // A follower, the leader, and then everyone.
        for (victims, survivor) in [(&[2][..], Some(1)), (&[0], Some(2)), (&[0, 1, 2], None)] {
            (0..3).for_each(|place| tellers.wait_for_progress(place));
            cluster.wait_for_leader(0);
            victims.iter().for_each(|&victim| cluster.nodes[victim].kill());
            survivor.into_iter().for_each(|place| tellers.wait_for_progress(place));
            victims.iter().for_each(|&victim| cluster.nodes[victim].start());
        }
        (0..3).for_each(|place| tellers.wait_for_progress(place));
        drop(stop);
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let rows = settled_bank(&cluster);
    let mut times_applied = BTreeMap::<_, u32>::new();
    let mut balances = [100; 3];
    for number in rows[0].as_array().unwrap().iter().map(|row| row[0].as_u64().unwrap()) {
        *times_applied.entry(number).or_default() += 1;
        let [from, to, amount] = transfer(number);
        balances[from as usize] -= amount;
        balances[to as usize] += amount;
    }
    assert_eq!(rows[1], json!(balances.map(|balance| [balance])));

    let mut tally = BTreeMap::<_, u32>::new();
    for (number, place, answer) in answers {
        let verdict = cluster.nodes[place].get(&format!("/sql/writes/{number}")).unwrap().json();
        let (told, status) = (answer.json(), verdict["status"].as_str().unwrap());
        assert_eq!(status == "unknown", answer.status == 400, "{told} became {verdict}");
        assert!(told.get("index").is_none_or(|index| *index == verdict["index"]), "{told} became {verdict}");
        assert!(told.get("index").is_none() || told["reason"] == verdict["reason"], "{told} became {verdict}");
        assert!(["final", "rejected", "unknown"].contains(&status), "{verdict}");
        assert_eq!(times_applied.remove(&number), (status == "final").then_some(1), "{verdict}");
        *tally.entry(status.to_owned()).or_default() += 1;
    }
    assert_eq!(times_applied, BTreeMap::new(), "nobody made these");
    eprintln!("{tally:?}");
}

/// The journal and the balances, which both views of every node must agree on once nothing is pending.
fn settled_bank(cluster: &Cluster) -> [Value; 2] {
    for node in &cluster.nodes {
        until("an outbox to empty", || node.get("/sql/status").unwrap().json()["pending"] == 0);
    }
    let after = cluster.nodes[0].submit(b"settled");
    let read = |node: &Node, view: &str| {
        ["SELECT * FROM journal", "SELECT balance FROM accounts"].map(|sql| {
            let ask = || post(node, "/sql/query", json!({"sql": sql, "view": view, "after": after}));
            eventually("a query", || ask().filter(|answer| answer.status == 200)).json()["rows"].take()
        })
    };
    let first = read(&cluster.nodes[0], "live");
    for (node, view) in cluster.nodes.iter().flat_map(|node| [(node, "live"), (node, "final")]) {
        assert!(read(node, view) == first, "the {view} view of {} differs", node.url());
    }
    first
}
