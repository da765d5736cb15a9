//! `check`: holds a binary to the rules and the baseline of a config.

mod baseline;
pub mod init;
mod rules;

use std::path::Path;

use super::gate::{Conclusion, Gate};
use crate::classes::Catalog;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::formats::config;
use crate::loader::map_file;
use crate::model::Findings;
use crate::model::rules::Config;
use crate::program::Options;

pub struct CheckRequest<'a> {
    pub file: &'a Path,
    pub config: &'a Path,
    pub baseline: BaselineUse,
    pub options: &'a Options,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaselineUse {
    AsItIs,
    /// Write it afresh before checking.
    Updated,
}

/// The config's allowances are put before the gate's own.
pub fn check(request: &CheckRequest, mut gate: Gate, diagnostics: &Diagnostics) -> Result<Conclusion> {
    let config = read_config(request)?;

    let mut report = Findings::default();
    if let Some(path) = &config.baseline {
        if request.baseline == BaselineUse::Updated {
            baseline::update(request, path, diagnostics)?;
        }
        report = baseline::compare_with(request, path, diagnostics)?;
    }
    if !config.rules.is_empty() {
        report.extend(rules::hold_to(&open_for_rules(request.file, request.options, diagnostics)?, &config)?);
    }

    let configured = config.allowances.into_iter().filter(|allowance| !allowance.id.is_from_audit());
    gate.allowances = configured.chain(gate.allowances).collect();
    Ok(gate.conclude(report, diagnostics))
}

/// Refuses a config that gives the request nothing to do.
fn read_config(request: &CheckRequest) -> Result<Config> {
    let refusal = |cause| Err(Error::file(request.config, cause));
    if !request.config.exists() {
        return refusal("no such file; write one with --init CLASS, or name one with --config");
    }
    let config = config::parse(request.config, &map_file(request.config)?)?;
    if config.baseline.is_none() && request.baseline == BaselineUse::Updated {
        return refusal("names no baseline to update; add `baseline = \"abi.json\"` at its top");
    }
    if config.baseline.is_none() && config.rules.is_empty() {
        return refusal("has no rule and no baseline, so there is nothing to check; add rules with --init CLASS");
    }
    Ok(config)
}

/// A rule holds for every definition of its class, so the scan must not stop at the first.
fn open_for_rules(file: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Catalog> {
    Catalog::load(file, &Options { full_scan: true, ..options.clone() }, diagnostics)
}
