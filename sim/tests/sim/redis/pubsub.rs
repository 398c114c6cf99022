//! Subscriptions across restarts, the soft output limit, and pub/sub on a real port.

use std::net::SocketAddr;
use std::time::Duration;

use baton_engine::time::Monotonic;
use baton_sim::redis::{Keep, OutputStatus, Server, SubscriberLimit, serve};
use mini_redis::client::connect;
use tokio::net::TcpListener;

use super::Bench;

async fn start_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, Server::new(1)));
    address
}

#[test]
fn session_from_before_a_restart_neither_receives_nor_counts() {
    let mut bench = Bench::new();
    bench.send("old", b"subscribe a\n");
    bench.server.restart(Keep::All);
    bench.send("new", b"subscribe a\n");
    assert_eq!(bench.say("publish a 1"), ":1");
    assert_eq!(bench.send("old", b""), b"");
    bench.close("old");
    assert_eq!(bench.say("publish a 2"), ":1");
}

#[test]
fn soft_limit_restarts_when_the_output_drains() {
    let to_time = |seconds| Monotonic(0) + Duration::from_secs(seconds);
    let mut limit = SubscriberLimit::default();
    for (seconds, pending_mib, added_mib, expected) in [
        (0, 0, 9, OutputStatus::SoftLimitReached { deadline: to_time(60) }),
        (50, 7, 2, OutputStatus::SoftLimitReached { deadline: to_time(110) }),
        (109, 9, 1, OutputStatus::Allowed),
        (110, 10, 0, OutputStatus::Exceeded),
    ] {
        assert_eq!(limit.check_output(pending_mib << 20, added_mib << 20, None, to_time(seconds)), expected);
    }
}

#[tokio::test]
async fn foreign_client_subscribes_over_tcp() {
    let address = start_server().await;
    let mut publisher = connect(address).await.unwrap();
    let mut subscriber = connect(address).await.unwrap().subscribe(vec!["a".into(), "b".into()]).await.unwrap();
    for (channel, payload) in [("a", vec![b'v'; 6 << 20]), ("b", b"small".to_vec())] {
        assert_eq!(publisher.publish(channel, payload.clone().into()).await.unwrap(), 1);
        let message = subscriber.next_message().await.unwrap().unwrap();
        assert!(message.channel == channel && message.content == payload);
    }
    subscriber.unsubscribe(&["a".into()]).await.unwrap();
    assert_eq!(publisher.publish("a", "unheard".into()).await.unwrap(), 0);
}

#[tokio::test]
async fn subscriber_that_does_not_read_is_disconnected_over_tcp() {
    let (address, payload) = (start_server().await, bytes::Bytes::from(vec![b'v'; 1 << 20]));
    let mut publisher = connect(address).await.unwrap();
    let mut subscriber = connect(address).await.unwrap().subscribe(vec!["a".into()]).await.unwrap();
    let (mut published_count, mut received_count) = (0, 0);
    while publisher.publish("a", payload.clone()).await.unwrap() == 1 {
        published_count += 1;
        assert!(published_count < 100, "the subscriber is still connected");
    }
    while let Ok(Some(_)) = subscriber.next_message().await {
        received_count += 1;
    }
    assert!(published_count >= received_count + 31, "{published_count} published, {received_count} received");
}
