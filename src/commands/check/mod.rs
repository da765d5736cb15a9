//! `check`: holds a binary to the rules and the baseline of a config.

mod baseline;
pub mod init;
mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::gate::Gate;
use super::headers::{NamedHeaders, share_among};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::classes::Catalog;
use crate::loader::packages::Unpacked;
use crate::loader::real_path;
use crate::model::Findings;
use crate::model::rules::{Config, LibraryEntry, Rule};
use crate::program::Options;

pub struct CheckRequest<'a> {
    /// Without one, the libraries that the config lists.
    pub file: Option<&'a Path>,
    pub config: &'a Config,
    pub config_path: &'a Path,
    /// Its paths stand in place of the config's.
    pub headers: NamedHeaders<'a>,
    pub baseline: BaselineUse,
    pub options: &'a Options,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaselineUse {
    AsItIs,
    /// Write it afresh before checking.
    Updated,
}

/// One binary, and what it is held to.
struct CheckTarget<'a> {
    file: &'a Path,
    baseline: Option<&'a Path>,
    headers: &'a [PathBuf],
    rules: &'a [Rule],
}

pub fn read_config(path: &Path) -> Result<Config> {
    match path.exists() {
        true => super::gate::read_config(path),
        false => Err(Error::file(path, "no such file; write one with --init CLASS, or name one with --config")),
    }
}

/// The config's allowances are put before the gate's own.
pub fn check(request: &CheckRequest, gate: Gate, diagnostics: &Diagnostics) -> Result<Findings> {
    let targets = targets(request)?;
    if targets.iter().all(|target| target.baseline.is_none()) && request.baseline == BaselineUse::Updated {
        return Err(Error::file(
            request.config_path,
            "names no baseline to update; add `baseline = \"abi.json\"` at its top",
        ));
    }

    let mut report = Findings::default();
    let (mut unpacked, mut opened) = (Unpacked::default(), BTreeMap::new());
    for target in &targets {
        if !opened.contains_key(target.headers) {
            let headers =
                NamedHeaders { paths: target.headers, ..request.headers }.open(&[], &mut unpacked, diagnostics)?;
            let users = targets.iter().filter(|other| other.headers == target.headers).map(|other| other.file);
            headers.iter().for_each(|headers| share_among(headers, users.clone()));
            opened.insert(target.headers, headers);
        }
        let options =
            if request.file.is_none() { request.options.only_for(target.file) } else { request.options.clone() };
        let options = Options { headers: opened[target.headers].clone(), ..options };
        let own = check_target(target, request, &options, diagnostics)?;
        report.extend(if request.file.is_none() { own.in_file(&target.file.display().to_string()) } else { own });
    }
    Ok(gate.with_config(request.config, |id| !id.is_from_audit()).conclude(report, diagnostics))
}

/// Refuses a config that gives the request nothing to do.
fn targets<'a>(request: &CheckRequest<'a>) -> Result<Vec<CheckTarget<'a>>> {
    let CheckRequest { config, .. } = *request;
    let headers = |own: &'a [PathBuf]| {
        [request.headers.paths, own, &config.headers].into_iter().find(|list| !list.is_empty()).unwrap_or_default()
    };
    let target = |file, entry: &'a LibraryEntry| CheckTarget {
        file,
        baseline: entry.baseline.as_deref(),
        headers: headers(&entry.headers),
        rules: &entry.rules,
    };
    let has_own_demands = config.baseline.is_some() || !config.rules.is_empty();
    let refusal = |cause: &str| Err(Error::file(request.config_path, cause));

    let Some(file) = request.file else {
        return match () {
            () if config.libraries.is_empty() => refusal("lists no [[library]]; name the FILE to check"),
            () if has_own_demands => {
                refusal("has a baseline or rules outside any [[library]]; name their FILE, or move them")
            }
            () => Ok(config.libraries.iter().map(|entry| target(&entry.file, entry)).collect()),
        };
    };
    let by_path = config.libraries.iter().find(|entry| real_path(&entry.file) == real_path(file));
    match by_path.or_else(|| config.libraries.iter().find(|entry| entry.file.file_name() == file.file_name())) {
        Some(entry) => Ok(vec![target(file, entry)]),
        None if has_own_demands => Ok(vec![CheckTarget {
            file,
            baseline: config.baseline.as_deref(),
            headers: headers(&[]),
            rules: &config.rules,
        }]),
        None if config.libraries.is_empty() => refusal(
            "has no rule and no baseline, so there is nothing to check; add rules with --init CLASS, or add `baseline = \"abi.json\"` and run --update",
        ),
        None => {
            refusal(&format!("has no [[library]] for {}; add one, or leave out FILE to check them all", file.display()))
        }
    }
}

fn check_target(
    target: &CheckTarget,
    request: &CheckRequest,
    options: &Options,
    diagnostics: &Diagnostics,
) -> Result<Findings> {
    let mut report = Findings::default();
    if let Some(path) = target.baseline {
        let baseline = baseline::Baseline { path, file: target.file, options, diagnostics };
        report = match request.baseline {
            BaselineUse::AsItIs => baseline.compare(&request.config.opaque)?,
            BaselineUse::Updated => baseline.accept(&request.config.opaque)?,
        };
    }
    if !target.rules.is_empty() {
        let binary = open_for_rules(target.file, options, diagnostics)?;
        let mut held = rules::hold_to(&binary, target.rules, request.config.cache_line())?;
        held.known_as(&[target.file.display().to_string()]);
        report.extend(held);
    }
    Ok(report)
}

/// A rule holds for every definition of its class, so the scan must not stop at the first.
fn open_for_rules(file: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Catalog> {
    Catalog::load(file, &Options { full_scan: true, ..options.clone() }, diagnostics)
}
