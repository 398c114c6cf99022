//! A client that was written for another server, over a real port.

use std::time::Duration;

use baton_sim::redis::{Server, serve};
use mini_redis::client::connect;
use tokio::net::TcpListener;

#[tokio::test]
async fn the_client_of_mini_redis_works() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, Server::new(1)));
    let (mut writer, mut reader) = (connect(address).await.unwrap(), connect(address).await.unwrap());

    assert_eq!(reader.get("key").await.unwrap(), None);
    let large: Vec<u8> = (0..=255).cycle().take(1 << 20).collect();
    writer.set("key", large.clone().into()).await.unwrap();
    assert_eq!(reader.get("key").await.unwrap().unwrap(), large);

    writer.set_expires("lasting", "here".into(), Duration::from_secs(3_600)).await.unwrap();
    writer.set_expires("fleeting", "gone".into(), Duration::from_millis(1)).await.unwrap();
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert_eq!(reader.get("lasting").await.unwrap().unwrap(), "here");
    assert_eq!(reader.get("fleeting").await.unwrap(), None);

    assert_eq!(writer.publish("channel", "news".into()).await.unwrap(), 0);
}
