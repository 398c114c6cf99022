//! Passwords, TLS, and a Redis that is not there.

use std::path::Path;
use std::process::Command;

use baton_tests::{Cluster, Node, Port, QUICK, Redis, SentinelGroup, baton_node, finish, operate};
use tempfile::TempDir;

#[test]
fn an_unreachable_redis_is_named_and_waited_for() {
    let mut redis = Redis::model();
    redis.kill();
    let mut node = Node::new(&redis.url(), QUICK).started();
    node.process().wait_for_log(&format!("cannot reach Redis at {}", redis.url()));
    operate(&redis.url(), &["status"]).failed_with("cannot reach Redis");
    redis.start();
    operate(&redis.url(), &["priorities", "set", node.url()]).succeeded();
    assert_eq!(node.submit(b"hello"), 0);
}

#[test]
#[ignore = "needs redis-server"]
fn a_wrong_login_is_explained_and_never_shown() {
    let redis = Redis::real_with(&["--requirepass", "hunter1"]);
    redis.command::<()>(("ACL", "SETUSER", "baton", "on", ">hunter/@", "~coordinator.*", "~baton.*", "+@all"));
    let open = Redis::real();
    for (url, complaint) in [
        (format!("redis://{}", redis.port()), "needs a password"),
        (format!("redis://:hunter2@{}", redis.port()), "refused the user name or password"),
        (format!("redis://nobody:hunter1@{}", redis.port()), "refused the user name or password"),
        (format!("{}/99", redis.url()), "no such database"),
        (format!("redis://:hunter2@{}", open.port()), "takes no password"),
    ] {
        for finished in [finish(&mut Node::new(&url, &[]).command()), operate(&url, &["status"])] {
            assert!(!finished.failed_with(complaint).contains("hunter"));
        }
    }

    let user_url = format!("redis://baton:hunter%2F%40@{}/3", redis.port());
    redis.command::<()>(("ACL", "SETUSER", "baton", "resetchannels"));
    Node::new(&user_url, QUICK).started().wait_for_reason("channel");
    operate(&user_url, &["status"]).failed_with("channel");
    redis.command::<()>(("ACL", "SETUSER", "baton", "&baton.*"));

    let mut cluster = Cluster::start(&user_url, 1);
    cluster.nodes[0].submit(b"hello");
    assert_eq!(redis.command::<u64>("DBSIZE"), 0, "database 0 is left alone");
    assert!(!(cluster.operate(&["status"]).succeeded() + &cluster.nodes[0].stop()).contains("hunter"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_wrong_sentinel_url_is_explained() {
    let group = SentinelGroup::start();
    for (right, wrong, complaint) in [
        ("sentinels-secret", "hunter2", "password is wrong or missing"),
        ("servers-secret", "hunter2", "password is wrong or missing"),
        ("/main", "/other", "not found"),
    ] {
        let said = operate(&group.url().replace(right, wrong), &["status"]).failed_with(complaint);
        assert!(!said.contains("hunter2") && !said.contains("secret"), "{said}");
    }
}

#[test]
#[ignore = "needs redis-server and openssl"]
fn tls_works_and_checks_the_certificate() {
    let (folder, port) = (TempDir::new().unwrap(), Port::reserve());
    let [(certificate, key), (stranger, _)] = ["redis", "stranger"].map(|name| certify(&folder.path().join(name)));
    let number = port.number().to_string();
    let files = ["--tls-port", &number, "--tls-cert-file", &certificate, "--tls-key-file", &key];
    let _redis = Redis::real_with(&[&files[..], &["--tls-auth-clients", "no", "--requirepass", "hunter1"]].concat());

    let url = format!("rediss://:hunter1@{port}");
    let mut node = Node::new(&url, QUICK);
    let list = |authority: &str| {
        finish(
            baton_node().args(["priorities", "set", node.url(), "--redis-url", &url]).env("SSL_CERT_FILE", authority),
        )
    };
    list(&stranger).failed_with("certificate");
    list(&certificate).succeeded();
    node.start_with(node.command().env("SSL_CERT_FILE", &certificate));
    assert_eq!(node.submit(&[7; 200_000]), 0);
}

/// The paths of a new self-signed certificate for loopback, and of its key.
fn certify(stem: &Path) -> (String, String) {
    let [certificate, key] = ["crt", "key"].map(|extension| stem.with_extension(extension).display().to_string());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=redis \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    finish(Command::new("openssl").args(request.split(' ')).args(["-out", &certificate, "-keyout", &key])).succeeded();
    (certificate, key)
}
