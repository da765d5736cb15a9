//! Drives a headless Chromium through its DevTools pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Workdir, tool};

/// Chromium speaks on descriptors 3 and 4.
const WITH_PIPES: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1400,900",
];

pub struct Chromium {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: Workdir,
}

impl Chromium {
    pub fn open(page: &Path) -> Self {
        let profile = Workdir::new();
        let mut command = Command::new("sh");
        command.args(["-c", WITH_PIPES, "sh"]).arg(tool("chromium")).args(FLAGS);
        // Chromium refuses to start its sandbox as root. The profile belongs to whoever runs the test.
        command.args((profile.root().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.root().display()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(profile.path("stderr")).unwrap());
        let mut child = command.spawn().unwrap();
        let (requests, replies) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let mut browser =
            Self { child, requests, replies, last_id: 0, session: None, events: Vec::new(), _profile: profile };

        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Runtime", "Log", "Page", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.events.clear();
        browser.go_to(page);
        browser
    }

    fn load(&mut self, method: &str, params: Value) {
        let earlier = self.events.len();
        self.call(method, params);
        while !self.events[earlier..].iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.requests.write_all(format!("{request}\0").as_bytes())
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium has exited");
        serde_json::from_slice(&message).unwrap()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Nothing was logged or thrown, and nothing but the page itself was asked for.
    #[track_caller]
    pub fn assert_quiet(&mut self) {
        self.value("0");
        let is_local = |url: &str| url.starts_with("data:") || url.starts_with("file:") && url.ends_with(".html");
        let is_noise = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Log.entryAdded" | "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => true,
            "Network.requestWillBeSent" => !event["params"]["request"]["url"].as_str().is_some_and(is_local),
            _ => false,
        };
        assert_eq!(self.events.iter().find(is_noise), None);
    }
}

impl Browser for Chromium {
    #[track_caller]
    fn value(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    fn go_to(&mut self, page: &Path) {
        self.load("Page.navigate", json!({"url": format!("file://{}", page.display())}));
    }

    fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    fn press(&mut self, key: &str) {
        let text = if key == "Enter" { "\r" } else { "" };
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key, "text": text}));
        self.call("Input.dispatchKeyEvent", json!({"type": "keyUp", "key": key}));
    }

    fn click(&mut self, selector: &str) {
        let find = format!("e = document.querySelector({selector:?}); e.scrollIntoView({{block: 'center'}})");
        let centre = self.value(&format!("{find}; r = e.getClientRects()[0]; [r.x + r.width / 2, r.y + r.height / 2]"));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": centre[0], "y": centre[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    fn set_width(&mut self, pixels: u32) {
        let metrics = json!({"width": pixels, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.session = None;
        // A browser that has already gone cannot be told to close.
        _ = self.send("Browser.close", json!({}));
        _ = self.child.wait();
    }
}
