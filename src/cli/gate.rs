//! What `diff`, `check` and `audit` share: the gate's flags, and the report in each format.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use crate::commands::gate::{Conclusion, Gate, allowances_in};
use crate::error::Result;
use crate::model::rules::Allowance;
use crate::model::{FindingId, Severity};
use crate::names::printable;
use crate::query::closest;
use crate::report::findings::{html, markdown, sarif, text};
use crate::report::json;

#[derive(Args)]
pub struct GateArgs {
    /// The findings that fail the run
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    /// Also fail if anything was not checked
    #[arg(long)]
    strict: bool,
    /// Accept the findings with this id, or only those about SUBJECT, which may be a glob; repeats
    #[arg(long, value_name = "ID[=SUBJECT]", value_parser = allowance)]
    allow: Vec<Allowance>,
}

/// For the commands that read no config unless they are given one.
#[derive(Args)]
pub struct ConfigArgs {
    /// Take the allowances of this config file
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
    match FindingId::parse(id) {
        Some(FindingId::FileDamaged) => Err("damage cannot be allowed; build the file again".to_owned()),
        Some(id) => Ok(Allowance { id, subject, reason: "allowed on the command line".to_owned(), source: None }),
        None => Err(match closest(id, FindingId::ALL.iter().map(|id| id.as_str())).first() {
            Some(near) => format!("no finding has that id; did you mean {near}?"),
            None => "no finding has that id; a report shows each one's in brackets".to_owned(),
        }),
    }
}

impl ConfigArgs {
    /// The allowances for the findings that the command can have.
    pub fn allowances(&self, can_find: fn(FindingId) -> bool) -> Result<Vec<Allowance>> {
        self.config.as_ref().map_or(Ok(Vec::new()), |config| allowances_in(config, can_find))
    }
}

pub fn refuse_other_formats(common: &Common) -> Result<()> {
    match common.format {
        Format::Dot => Err(common.format.refused("findings", "text, json, markdown, sarif or html")),
        _ => Ok(()),
    }
}

impl GateArgs {
    /// The allowances of the command line follow those of a config.
    pub fn gate(&self, configured: Vec<Allowance>) -> Gate {
        let fail_on = match self.fail_on {
            FailOn::Breaking => Severity::Breaking,
            FailOn::Risky => Severity::Risky,
            FailOn::Any => Severity::Compatible,
        };
        Gate { fail_on, strict: self.strict, allowances: [configured, self.allow.clone()].concat() }
    }
}

/// Writes the report on `file`, and says whether it passes.
pub fn announce(Conclusion { report, passes }: &Conclusion, file: &Path, common: &Common) -> Result<Answer> {
    let file = printable(file.as_os_str().as_encoded_bytes());
    common.write(|out| match common.format {
        Format::Json => json::pretty(out, report),
        Format::Markdown => markdown(out, report),
        Format::Sarif => sarif(out, report, &file),
        Format::Html => html(out, report, &file),
        Format::Text | Format::Dot => text(out, report),
    })?;
    Ok(if *passes { Answer::Yes } else { Answer::No })
}
