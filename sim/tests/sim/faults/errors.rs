//! `redis-error`.

use super::harness::{Client, OK, assert_contains, run_steps};

#[test]
fn each_error_is_returned_only_while_the_fault_lasts() {
    let errors = ["LOADING", "OOM", "READONLY", "MISCONF", "NOREPLICAS", "NOAUTH", "BUSY", "NOPERM"];
    for (error, expected) in errors.map(|error| (error, error)).into_iter().chain([("UNKNOWN-COMMAND", "ERR unknown")])
    {
        let step = format!(r#"{{ at = "1s", do = "redis-error", error = "{error}", node = "a", for = "1s" }}"#);
        run_steps(&step, move |boot| async move {
            let reply = Client::connect_at(1_100, &boot).await.send_at(1_200, "SET k v").await;
            assert!(reply.starts_with(&format!("Error(\"{expected}")), "{reply}");
            assert_eq!(Client::connect_at(2_100, &boot).await.send_at(2_200, "SET k v").await, OK);
        });
    }
}

#[test]
fn error_for_one_command_spares_other_commands_and_open_connections() {
    for (error, command) in [("NOAUTH", "INFO"), ("READONLY", "DEL")] {
        let step = format!(r#"{{ at = "1s", do = "redis-error", error = "{error}", command = "{command}" }}"#);
        run_steps(&step, move |boot| async move {
            for mut client in [Client::connect_at(500, &boot).await, Client::connect_at(1_100, &boot).await] {
                assert_contains(&client.send_at(1_200, &format!("{command} server")).await, error);
                assert_eq!(client.send_at(1_200, "SET k v").await, OK);
            }
        });
    }
}

#[test]
fn error_while_queueing_aborts_the_transaction() {
    for error in ["BUSY", "NOPERM", "UNKNOWN-COMMAND"] {
        let step = format!(r#"{{ at = "1s", do = "redis-error", error = "{error}", command = "DEL" }}"#);
        run_steps(&step, |boot| async move {
            let replies =
                Client::connect_at(1_100, &boot).await.send_at(1_200, "MULTI\nSET k v\nDEL j\nEXEC\nGET k").await;
            assert!(replies.ends_with("discarded because of previous errors.\"), Null"), "{replies}");
        });
    }
}

#[test]
fn permission_revoked_after_queueing_fails_only_that_command() {
    run_steps(r#"{ at = "1s", do = "redis-error", error = "NOPERM", command = "DEL" }"#, |boot| async move {
        let mut client = Client::connect_at(500, &boot).await;
        client.send_at(600, "MULTI\nSET k v\nDEL k").await;
        assert_contains(
            &client.send_at(1_100, "EXEC").await,
            "Array(2), Simple(\"OK\"), Error(\"NOPERM ACLs rules changed",
        );
        assert_eq!(client.send_at(1_200, "GET k").await, "Bulk(\"v\")");
    });
}

#[test]
fn percent_fails_a_share_of_the_matching_commands_in_one_pipeline() {
    let step = r#"{ at = "1s", do = "redis-error", error = "LOADING", command = "GET", percent = 25 }"#;
    run_steps(step, |boot| async move {
        let replies = Client::connect_at(1_100, &boot).await.send_at(1_200, &"GET k\nPING\n".repeat(400)).await;
        assert!((70..=130).contains(&replies.matches("LOADING").count()), "{replies}");
        assert_eq!(replies.matches("PONG").count(), 400);
    });
}
