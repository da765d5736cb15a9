//! `--debuginfod`, against servers that the tests start on loopback.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::split_diamond;
use crate::support::{Outcome, Workdir, tool, vtinspect_command};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn ask(dir: &Workdir, port: u16, flags: &[&str]) -> Outcome {
    let mut command = vtinspect_command([&["app", "Vertex3d", "--format", "json"], flags].concat());
    command.env("DEBUGINFOD_URLS", format!("http://127.0.0.1:{port}")).env("NO_PROXY", "127.0.0.1");
    Outcome::of(command.env("DEBUGINFOD_CACHE_PATH", "cache").env("DEBUGINFOD_TIMEOUT", "2").current_dir(dir.root()))
}

fn has_size(outcome: &Outcome) -> bool {
    outcome.json()["classes"][0]["size"] == 40
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
#[cfg_attr(not(has_debuginfod), ignore = "needs elfutils' debuginfod")]
fn the_real_server_supplies_the_debug_file_and_the_cache_keeps_it() {
    let dir = Workdir::new();
    let id = split_diamond(&dir, &[]);
    dir.rename("app.debug", "served/app.debug");
    let port = listener().1;
    let mut command = Command::new(tool("debuginfod"));
    command.args(["-d", ":memory:", "-p", &port.to_string(), "-F", "served"]).current_dir(dir.root());
    let server =
        Server(command.env_remove("DEBUGINFOD_URLS").stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap());
    // The server answers only once it has indexed its folder.
    let is_served = (0..600).any(|_| {
        sleep(Duration::from_millis(100));
        has_size(&ask(&dir, port, &["--debuginfod"]))
    });
    assert!(is_served, "{}", ask(&dir, port, &["--debuginfod"]).stderr);
    assert_eq!(dir.bytes(&format!("cache/{id}/debuginfo")), dir.bytes("served/app.debug"));
    drop(server);
    assert!(has_size(&ask(&dir, port, &["--debuginfod"])));
}

#[test]
fn no_server_is_asked_without_the_flag_and_a_silent_one_times_out() {
    let dir = Workdir::new();
    split_diamond(&dir, &[]);
    let (silent, port) = listener();
    silent.set_nonblocking(true).unwrap();
    assert!(!has_size(&ask(&dir, port, &[])));
    assert!(silent.accept().is_err());
    ask(&dir, port, &["--debuginfod"]).says(0, &["debuginfod", "timeout"]);
    assert!(silent.accept().is_ok());
}
