//! `--debuginfod`, against servers that the tests start on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread::{JoinHandle, sleep};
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

/// Answers one request with the start of a file's bytes, keeps the line open, and gives the request.
fn serve_once(listener: TcpListener, bytes: Vec<u8>, sent: usize) -> JoinHandle<String> {
    std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let request: Vec<_> = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len()).unwrap();
        stream.get_mut().write_all(&bytes[..sent]).unwrap();
        _ = stream.read_to_end(&mut Vec::new());
        request.join("\n").to_lowercase()
    })
}

fn ask_with(dir: &Workdir, variables: &[(&str, &str)]) -> Outcome {
    let mut command = vtinspect_command(["app", "Vertex3d", "--format", "json", "--debuginfod"]);
    command.env_clear().env("DEBUGINFOD_CACHE_PATH", "cache").env("DEBUGINFOD_TIMEOUT", "1");
    let outcome = Outcome::of(command.envs(variables.iter().copied()).current_dir(dir.root()));
    _ = std::fs::remove_dir_all(dir.path("cache"));
    outcome
}

fn with_moved_debug_file() -> (Workdir, String, Vec<u8>) {
    let dir = Workdir::new();
    let id = split_diamond(&dir, &[]);
    let bytes = dir.bytes("app.debug");
    dir.rename("app.debug", &format!("my mirror/buildid/{id}/debuginfo"));
    (dir, id, bytes)
}

#[test]
fn a_folder_serves_by_its_url() {
    let (dir, ..) = with_moved_debug_file();
    assert!(has_size(&ask_with(&dir, &[("DEBUGINFOD_URLS", &format!("file://{}/my%20mirror", dir.root().display()))])));
}

#[test]
fn a_url_needs_no_scheme_and_headers_come_from_a_file() {
    let ((dir, id, bytes), (listener, port)) = (with_moved_debug_file(), listener());
    dir.write("headers", "X-Token: open\r\n\r\nX-Other: 1\n");
    let server = serve_once(listener, bytes.clone(), bytes.len());
    // The proxy is for another scheme.
    let unused = format!("http://127.0.0.1:{}", self::listener().1);
    let url = format!("127.0.0.1:{port}/");
    assert!(has_size(&ask_with(
        &dir,
        &[("DEBUGINFOD_URLS", &url), ("DEBUGINFOD_HEADERS_FILE", "headers"), ("https_proxy", &unused)]
    )));
    let request = server.join().unwrap();
    assert!(
        request.starts_with(&format!("get /buildid/{id}/debuginfo ")) && request.contains("x-token: open\n"),
        "{request}"
    );
}

#[test]
fn the_proxy_of_the_scheme_is_asked_unless_the_host_is_exempt() {
    let ((dir, _, bytes), (proxy, proxy_port), (direct, port)) = (with_moved_debug_file(), listener(), listener());
    let (url, proxy_url) = (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{proxy_port}"));
    let through_proxy = serve_once(proxy, Vec::new(), 0);
    ask_with(&dir, &[("DEBUGINFOD_URLS", &url), ("http_proxy", &proxy_url), ("DEBUGINFOD_RETRY_LIMIT", "0")]);
    assert!(through_proxy.join().unwrap().contains(&format!("127.0.0.1:{port}")));

    serve_once(direct, bytes.clone(), bytes.len());
    assert!(has_size(&ask_with(
        &dir,
        &[("DEBUGINFOD_URLS", &url), ("http_proxy", &proxy_url), ("no_proxy", "127.0.0.1")]
    )));
}

#[test]
fn a_stalled_download_ends_and_its_password_is_not_shown() {
    let ((dir, _, bytes), (listener, port)) = (with_moved_debug_file(), listener());
    let server = serve_once(listener, bytes, 100);
    let outcome = ask_with(&dir, &[("DEBUGINFOD_URLS", &format!("http://me:sesame@127.0.0.1:{port}"))]);
    outcome.says(0, &["timeout", "127.0.0.1"]);
    assert!(!(outcome.stdout + &outcome.stderr).contains("sesame"));
    assert!(server.join().unwrap().contains("authorization: basic"));
}

#[test]
fn a_socks_proxy_is_refused_and_not_bypassed() {
    let ((dir, ..), (own, port)) = (with_moved_debug_file(), listener());
    own.set_nonblocking(true).unwrap();
    let [server, proxy] = ["http", "socks5"].map(|scheme| format!("{scheme}://127.0.0.1:{port}"));
    ask_with(&dir, &[("DEBUGINFOD_URLS", &server), ("all_proxy", &proxy)]).says(0, &["all_proxy", "SOCKS"]);
    assert!(own.accept().is_err());
}
