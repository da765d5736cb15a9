//! What `diff`, `check` and `audit` share: the gate's flags, and the report in each format.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::base::prose::counted;
use crate::commands::gate::{Gate, read_config};
use crate::commands::repository::locate_sources;
use crate::model::rules::{Allowance, Config, IdPattern};
use crate::model::{FindingId, Findings, RunOutcome, Severity};
use crate::names::printable;
use crate::report::findings::{html, markdown, sarif, text, worded};
use crate::report::json;
use crate::symbols::query::closest;

#[derive(Args)]
pub struct GateArgs {
    /// The findings that fail the run
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    /// Fail if anything was not checked, whether it has a cure or not
    #[arg(long)]
    strict: bool,
    /// Accept the findings with this id, or `not-checked`, or only those about SUBJECT; both may be globs; repeats
    #[arg(long, value_name = "ID[=SUBJECT]", value_parser = allowance)]
    allow: Vec<Allowance>,
}

/// For the commands that compare releases.
#[derive(Args)]
pub struct ReleaseArgs {
    #[command(flatten)]
    pub headers: super::headers::HeaderArgs,
    /// Let a library break its old clients if it has a new SONAME
    #[arg(long)]
    pub unless_soname_changed: bool,
}

/// For the commands that read no config unless they are given one.
#[derive(Args)]
pub struct ConfigArgs {
    /// Take the allowances and the other settings of this config file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum FailOn {
    #[default]
    Breaking,
    Risky,
    Any,
}

fn allowance(typed: &str) -> std::result::Result<Allowance, String> {
    let (id, subject) = typed.split_once('=').map_or((typed, None), |(id, subject)| (id, Some(subject.to_owned())));
    let reason = "allowed on the command line".to_owned();
    match IdPattern::parse(id).map(|id| Allowance { id: Some(id), subject, reason, ..Allowance::default() }) {
        Some(allowance) if allowance.is_for_damage() => {
            Err("damage cannot be allowed; build the file again".to_owned())
        }
        Some(allowance) => Ok(allowance),
        None => Err(match closest(id, FindingId::NAMES.iter().copied().chain([IdPattern::NOT_CHECKED])).first() {
            Some(near) => format!("no finding has that id; did you mean {near}?"),
            None => "no finding has that id; a report shows each one's in brackets".to_owned(),
        }),
    }
}

impl ConfigArgs {
    /// An empty one if none is named.
    pub fn read(&self, common: &Common) -> Result<Config> {
        common.spare(self.config.as_deref())?;
        self.config.as_deref().map_or_else(|| Ok(Config::default()), read_config)
    }
}

pub fn refuse_other_formats(common: &Common) -> Result<()> {
    match common.format {
        Format::Dot | Format::C | Format::Dwarf => {
            Err(common.format.refused("findings", "text, json, markdown, sarif or html"))
        }
        _ => Ok(()),
    }
}

impl GateArgs {
    pub fn gate(&self) -> Gate {
        let fail_on = match self.fail_on {
            FailOn::Breaking => Severity::Breaking,
            FailOn::Risky => Severity::Risky,
            FailOn::Any => Severity::Compatible,
        };
        Gate {
            fail_on,
            strict: self.strict,
            trusts_soname: false,
            allowances: self.allow.clone(),
            opaque: Vec::new(),
            extensible: Vec::new(),
        }
    }
}

pub const OLD_TO_NEW: &str = " → ";

/// The heading of a page about these files.
pub fn title(files: impl IntoIterator<Item: AsRef<Path>>, separator: &str) -> String {
    const MOST: usize = 4;
    let name = |file: &Path| printable(file.as_os_str().as_encoded_bytes()).into_owned();
    let names: Vec<_> = files.into_iter().map(|file| name(file.as_ref())).collect();
    if names.len() > MOST { counted(names.len(), "file") } else { names.join(separator) }
}

/// Writes the report, and says whether it passes. SARIF puts a finding that has no source at `file`.
pub fn announce(
    report: Findings,
    title: &str,
    file: &Path,
    common: &Common,
    diagnostics: &Diagnostics,
) -> Result<Answer> {
    let mut report = worded(report, |text| diagnostics.shown(text));
    if common.format == Format::Sarif {
        locate_sources(&mut report);
    }
    let report = &report;
    let file = printable(file.as_os_str().as_encoded_bytes());
    common.write(|out| match common.format {
        Format::Json => json::pretty(out, report),
        Format::Markdown => markdown(out, report),
        Format::Sarif => sarif(out, report, &file),
        Format::Html => html(out, report, title),
        Format::Text | Format::Dot | Format::C | Format::Dwarf => text(out, report),
    })?;
    Ok(match report.outcome {
        RunOutcome::Passed => Answer::Yes,
        RunOutcome::Failed => Answer::No,
        RunOutcome::Undecided => Answer::Undecided,
    })
}
