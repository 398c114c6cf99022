//! The demo, as the README runs it.

use std::path::Path;
use std::process::Command;

use baton_tests::{Client, Port, Process, Signal, baton_demo, finish, until};

#[test]
fn what_the_demo_suggests_works_and_it_leaves_nothing_behind() {
    let ports = [(); 4].map(|()| Port::reserve());
    let mut demo = Process::spawn(baton_demo().arg("--ports").args(ports.iter().map(|port| port.number().to_string())));
    let [_, first, second, third] = ports.each_ref().map(|port| Client::new(format!("http://{port}")));
    demo.wait_for_log(&format!("{} leads", first.url()));
    assert_eq!(second.submit(b"hello"), 0);
    until("the message to spread", || third.get("/messages/0").is_some_and(|answer| answer.status == 200));

    let log = demo.log();
    let suggested = log.lines().filter(|line| line.contains("--redis-url"));
    let suggested: Vec<Vec<_>> = suggested.map(|line| line.split_whitespace().collect()).collect();
    for words in &suggested {
        finish(Command::new(words[0]).args(&words[1..]).env_clear()).succeeded();
    }
    demo.wait_for_log(&format!("{} leads", second.url()));

    demo.signal(Signal::INT);
    assert!(demo.wait().success());
    assert!(!Path::new(suggested[0][0]).parent().unwrap().exists());
    until("the nodes to end", || [&first, &second, &third].iter().all(|node| node.status().is_none()));
}
