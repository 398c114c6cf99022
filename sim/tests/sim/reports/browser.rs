//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium talks on descriptors 3 and 4, and exits when they close. `timeout` bounds a browser that hangs.
const LAUNCH: &str = r#"exec timeout 300 chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

/// What loading a page did besides showing it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub console: Vec<String>,
    pub requests: Vec<String>,
}

impl Browser {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu"])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, events: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// Loads a file in a window of this width.
    pub fn open(&mut self, file: &Path, width: u32) -> Effects {
        let metrics = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.events.clear();
        let page = self.call("Page.navigate", json!({ "url": format!("file://{}", file.display()) }));
        self.evaluate("new Promise(done => document.readyState == 'complete' ? done() : window.onload = () => done())");
        let mut effects = Effects::default();
        for event in &self.events {
            let details = &event["params"];
            match event["method"].as_str() {
                Some("Log.entryAdded" | "Runtime.consoleAPICalled" | "Runtime.exceptionThrown") => {
                    effects.console.push(details.to_string());
                }
                Some("Network.requestWillBeSent") if details["requestId"] != page["loaderId"] => {
                    effects.requests.push(details["request"]["url"].to_string());
                }
                _ => {}
            }
        }
        effects
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// One call is in flight at a time, so any message with an id is its reply.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).expect("chromium runs");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium exited, or is not installed");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message.get("id").is_some() {
                assert!(message.get("error").is_none(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.process.wait();
    }
}
