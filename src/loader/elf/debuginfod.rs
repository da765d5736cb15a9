//! A debuginfod client that shares the cache of elfutils' own.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::Elf;
use crate::diagnostics::Diagnostics;
use crate::error::{Damage, Parsed, Result};

/// The debug file with a build ID, from the cache or else the first server that has it.
pub fn fetch(build_id: &str, verify: impl Fn(&Elf) -> Result<()>, diagnostics: &Diagnostics) -> Parsed<Elf> {
    let open = |path: &Path| Elf::open(path).and_then(|file| verify(&file).map(|()| file));
    let folder = cache_dir().ok_or("debuginfod has no cache folder; set DEBUGINFOD_CACHE_PATH")?.join(build_id);
    let cached = folder.join("debuginfo");
    if let Ok(file) = open(&cached) {
        return Ok(file);
    }
    let servers = env::var("DEBUGINFOD_URLS").unwrap_or_default();
    let mut failures = Vec::new();
    // Words such as `ima:enforcing` are policies, not servers.
    for server in servers.split_whitespace().filter(|word| !word.starts_with("ima:")) {
        let url = format!("{}/buildid/{build_id}/debuginfo", server.trim_end_matches('/'));
        let saved = download(&url, &folder, diagnostics).and_then(|file| {
            open(file.path())?;
            file.persist(&cached)?;
            Ok(open(&cached)?)
        });
        match saved {
            Ok(file) => return Ok(file),
            Err(cause) => failures.push(format!("{url}: {cause}")),
        }
    }
    match failures.is_empty() {
        true => Err("--debuginfod has no server to ask; set DEBUGINFOD_URLS".into()),
        false => Err(Damage(format!("debuginfod: {}; check DEBUGINFOD_URLS", failures.join("; ")))),
    }
}

fn cache_dir() -> Option<PathBuf> {
    let legacy = || dirs::home_dir().map(|home| home.join(".debuginfod_client_cache")).filter(|dir| dir.is_dir());
    let standard = || dirs::cache_dir().map(|cache| cache.join("debuginfod_client"));
    env::var_os("DEBUGINFOD_CACHE_PATH").map(PathBuf::from).or_else(legacy).or_else(standard)
}

/// A setting of the standard client, where 0 means no limit.
fn setting(name: &str, default: u64) -> Option<u64> {
    Some(env::var(name).ok().and_then(|value| value.parse().ok()).unwrap_or(default)).filter(|value| *value > 0)
}

fn download(
    url: &str,
    folder: &Path,
    diagnostics: &Diagnostics,
) -> std::result::Result<tempfile::NamedTempFile, Box<dyn std::error::Error>> {
    // It fails only where a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "debug files are public, so post-quantum secrecy is not worth a C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let patience = setting("DEBUGINFOD_TIMEOUT", 90).map(Duration::from_secs);
    let config = ureq::Agent::config_builder()
        .user_agent(concat!("vtinspect/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(patience)
        .timeout_connect(patience)
        .timeout_recv_response(patience)
        .timeout_global(setting("DEBUGINFOD_MAXTIME", 1800).map(Duration::from_secs));
    let mut body = config.build().new_agent().get(url).call()?.into_body();
    let total = body.content_length().unwrap_or(0);
    let mut reader = body.with_config().limit(setting("DEBUGINFOD_MAXSIZE", 16 << 30).unwrap_or(u64::MAX)).reader();
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    let mut done = 0;
    while let copied @ 1.. = io::copy(&mut reader.by_ref().take(1 << 18), &mut file)? {
        done += copied;
        diagnostics.progress("downloading debug information", done, total.max(done));
    }
    Ok(file)
}
