//! A node's HTTP interface, as a client sees it.

use std::time::Duration;

use baton_engine::subject::Status;
use bytes::Bytes;
use serde_json::value::RawValue;
use ureq::Agent;
use ureq::http::Response;

/// Longer than a submission may take.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Bytes,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// Where an accepted submission went.
    pub fn index(&self) -> Option<u64> {
        (self.status == 200).then(|| self.json()["index"].as_u64().unwrap())
    }
}

impl Client {
    pub fn new(url: impl Into<String>) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(TIMEOUT));
        Self { agent: config.build().into(), url: url.into() }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// `None` if no answer came, here and in [`Client::post`].
    pub fn get(&self, path: &str) -> Option<Answer> {
        answer(self.agent.get(format!("{}{path}", self.url)).call().ok()?)
    }

    pub fn post(&self, path: &str, body: &[u8]) -> Option<Answer> {
        answer(self.agent.post(format!("{}{path}", self.url)).send(body).ok()?)
    }

    pub fn status(&self) -> Option<Status> {
        Some(serde_json::from_slice(&self.get("/status")?.body).unwrap())
    }

    /// Submits until the payload is accepted, and gives its index.
    #[track_caller]
    pub fn submit(&self, payload: &[u8]) -> u64 {
        crate::eventually("a submission to be accepted", || self.post("/messages", payload)?.index())
    }

    /// The JSON of every stored message.
    pub fn log(&self) -> Vec<String> {
        self.read_log_from(0)
    }

    pub fn read_log_from(&self, first_index: u64) -> Vec<String> {
        let mut log = Vec::new();
        loop {
            let next_index = first_index + log.len() as u64;
            let page = self.get(&format!("/messages?from={next_index}&limit=10000")).expect("the node answers");
            assert_eq!(page.status, 200, "{}", page.text());
            let messages: Vec<&RawValue> = serde_json::from_slice(&page.body).unwrap();
            if messages.is_empty() {
                return log;
            }
            log.extend(messages.iter().map(|json| json.get().to_owned()));
        }
    }
}

fn answer(mut response: Response<ureq::Body>) -> Option<Answer> {
    Some(Answer { status: response.status().as_u16(), body: response.body_mut().read_to_vec().ok()?.into() })
}
