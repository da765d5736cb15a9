//! Drives a headless Firefox through Marionette, its own protocol for WebDriver commands.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Workdir, tool};

/// It listens on a free port, and reaches for no network.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.proxy.type", 0);
"#;

pub struct Firefox {
    child: Child,
    connection: BufReader<TcpStream>,
    _profile: Workdir,
}

impl Firefox {
    pub fn open(page: &Path) -> Self {
        let profile = Workdir::new();
        profile.write("user.js", PREFERENCES);
        let mut command = Command::new(tool("firefox-esr"));
        command.args(["--headless", "--marionette", "--no-remote", "--profile"]).arg(profile.root());
        let mut child =
            command.env("HOME", profile.root()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();

        let mut log = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = log.find_map(|line| line.split_once("Listening on port ")?.1.trim().parse::<u16>().ok());
        std::thread::spawn(|| log.count());
        let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port.expect("Firefox has exited"))).unwrap();

        let mut browser = Self { child, connection: BufReader::new(connection), _profile: profile };
        browser.receive();
        browser.call("NewSession", json!({}));
        browser.go_to(page);
        browser
    }

    /// A message is its length, a colon and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let mut message = vec![0; String::from_utf8_lossy(&length).trim_end_matches(':').parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    #[track_caller]
    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        self.connection.get_mut().write_all(format!("{}:{request}", request.len()).as_bytes()).unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{request}: {}", reply[2]);
        reply[3]["value"].take()
    }
}

impl Browser for Firefox {
    fn value(&mut self, expression: &str) -> Value {
        self.call("ExecuteScript", json!({"script": format!("return {expression}"), "args": []}))
    }

    fn go_to(&mut self, page: &Path) {
        self.call("Navigate", json!({"url": format!("file://{}", page.display())}));
    }

    fn reload(&mut self) {
        self.call("Refresh", json!({}));
    }

    fn type_text(&mut self, text: &str) {
        let strokes = text.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.call(
            "PerformActions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": strokes.collect::<Value>()}]}),
        );
    }

    /// WebDriver gives the named keys code points for private use.
    fn press(&mut self, key: &str) {
        self.type_text(if key == "Enter" { "\u{e007}" } else { key });
    }

    fn click(&mut self, selector: &str) {
        let element = self.call("FindElement", json!({"using": "css selector", "value": selector}));
        self.call("ElementClick", json!({"id": element.as_object().unwrap().values().next()}));
    }

    fn set_width(&mut self, pixels: u32) {
        self.call("SetWindowRect", json!({"width": pixels, "height": 900}));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
