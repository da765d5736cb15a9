//! A debuginfod client that keeps to debuginfod-client-config(7), and shares the cache of elfutils' own.

mod server;

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use server::Server;

use super::file::Elf;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Damage, Parsed, Result};
use crate::base::limits;
use crate::base::scratch::Scratch;

type FetchFailure = Box<dyn std::error::Error>;

/// The debug file with a build ID, from the cache or else the first server that has it.
pub fn fetch(build_id: &str, verify: impl Fn(&Elf) -> Result<()>, diagnostics: &Diagnostics) -> Parsed<Elf> {
    fetch_kind("debuginfo", build_id, verify, diagnostics)
}

/// Likewise the program or library itself.
pub fn fetch_executable(build_id: &str, verify: impl Fn(&Elf) -> Result<()>, diagnostics: &Diagnostics) -> Parsed<Elf> {
    fetch_kind("executable", build_id, verify, diagnostics)
}

/// `kind` ends both the URL and the path in the cache.
fn fetch_kind(
    kind: &str,
    build_id: &str,
    verify: impl Fn(&Elf) -> Result<()>,
    diagnostics: &Diagnostics,
) -> Parsed<Elf> {
    let open = |path: &Path| Elf::open(path).and_then(|file| verify(&file).map(|()| file));
    let folder = cache_dir().ok_or("debuginfod has no cache folder; set DEBUGINFOD_CACHE_PATH")?.join(build_id);
    let cached = folder.join(kind);
    if let Ok(file) = open(&cached) {
        return Ok(file);
    }

    let mut failures = Vec::new();
    for server in Server::listed_in(&env::var("DEBUGINFOD_URLS").unwrap_or_default()) {
        let saved = download(&server, &format!("buildid/{build_id}/{kind}"), &folder, diagnostics).and_then(|file| {
            open(file.path()).map_err(|refusal| format!("its answer {}", refusal.cause()))?;
            file.keep_as(&cached)?;
            Ok(open(&cached)?)
        });
        match saved {
            Ok(file) => return Ok(file),
            Err(cause) => failures.push(server.without_password(&format!("{server}: {cause}"))),
        }
    }
    match failures.is_empty() {
        true => Err("--debuginfod has no server to ask; set DEBUGINFOD_URLS".into()),
        false => Err(Damage(format!("debuginfod {}; check DEBUGINFOD_URLS", failures.join("; ")))),
    }
}

fn cache_dir() -> Option<PathBuf> {
    let legacy = || dirs::home_dir().map(|home| home.join(".debuginfod_client_cache")).filter(|dir| dir.is_dir());
    let standard = || dirs::cache_dir().map(|cache| cache.join("debuginfod_client"));
    env::var_os("DEBUGINFOD_CACHE_PATH").map(PathBuf::from).or_else(legacy).or_else(standard)
}

/// A setting of the standard client, where 0 or less means no limit.
fn setting(name: &str, default: u64) -> Option<u64> {
    match env::var(name).ok().and_then(|value| value.trim().parse::<i64>().ok()) {
        Some(value) => u64::try_from(value).ok(),
        None => Some(default),
    }
    .filter(|value| *value > 0)
}

fn download(
    server: &Server,
    resource: &str,
    folder: &Path,
    diagnostics: &Diagnostics,
) -> std::result::Result<Scratch, FetchFailure> {
    let (mut stream, total) = server.open(resource)?;
    let most = setting("DEBUGINFOD_MAXSIZE", limits::DOWNLOAD_BYTES).unwrap_or(u64::MAX);
    std::fs::create_dir_all(folder)?;
    let (mut file, scratch) = Scratch::file_in(folder)?;
    let mut done = 0;
    while let copied @ 1.. = io::copy(&mut stream.by_ref().take(1 << 18), &mut file)? {
        done += copied;
        if total.max(done) > most {
            return Err(format!("the file has more than the {most} bytes of DEBUGINFOD_MAXSIZE").into());
        }
        diagnostics.progress("downloading debug information", done, total.max(done));
    }
    Ok(scratch)
}
