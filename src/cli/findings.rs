//! What `diff`, `check` and `audit` share: allowances, the report and the exit code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use crate::compare::allow;
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::formats::config;
use crate::loader::map_file;
use crate::model::rules::Allowance;
use crate::model::{Finding, FindingId, Findings, Severity};
use crate::names::printable;
use crate::prose::counted;
use crate::query::closest;
use crate::report::findings::{html, markdown, sarif, text};
use crate::report::json;

#[derive(Args)]
pub struct Gate {
    /// The findings that fail the run
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    /// Accept the findings with this id, or only those about SUBJECT, which may be a glob; repeats
    #[arg(long, value_name = "ID[=SUBJECT]", value_parser = allowance)]
    allow: Vec<Allowance>,
}

/// For the commands that read no config unless they are given one.
#[derive(Args)]
pub struct Allowances {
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

impl Allowances {
    /// Those for the findings that the command can have.
    pub fn read(&self, can_find: fn(FindingId) -> bool) -> Result<Vec<Allowance>> {
        let Some(path) = &self.config else { return Ok(Vec::new()) };
        let allowances = config::parse(path, &map_file(path)?)?.allowances;
        Ok(allowances.into_iter().filter(|allowance| can_find(allowance.id)).collect())
    }
}

pub fn refuse_other_formats(common: &Common) -> Result<()> {
    match common.format {
        Format::Dot => Err(common.format.refused("findings", "text, json, markdown, sarif or html")),
        _ => Ok(()),
    }
}

impl Gate {
    /// Writes the report on `file`, and says whether it passes. Every warning so far is a breaking finding.
    pub fn conclude(
        &self,
        mut report: Findings,
        allowances: &[Allowance],
        file: &Path,
        common: &Common,
        diagnostics: &Diagnostics,
    ) -> Result<Answer> {
        allow(&mut report, &[allowances, &self.allow].concat());
        report.findings.extend(damage(&diagnostics.warnings()));
        let (report, file) = (report.concluded(), printable(file.as_os_str().as_encoded_bytes()));
        common.write(|out| match common.format {
            Format::Json => json::pretty(out, &report),
            Format::Markdown => markdown(out, &report),
            Format::Sarif => sarif(out, &report, &file),
            Format::Html => html(out, &report, &file),
            Format::Text | Format::Dot => text(out, &report),
        })?;
        let least = match self.fail_on {
            FailOn::Breaking => Severity::Breaking,
            FailOn::Risky => Severity::Risky,
            FailOn::Any => Severity::Compatible,
        };
        Ok(if report.worst() >= Some(least) { Answer::No } else { Answer::Yes })
    }
}

/// One finding for each file that the warnings are about.
fn damage(warnings: &[String]) -> Vec<Finding> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for warning in warnings {
        let (file, cause) = warning.split_once(": ").unwrap_or((warning, warning));
        by_file.entry(file).or_default().push(cause);
    }
    let finding = |(file, causes): (&str, Vec<&str>)| {
        let more = if causes.len() > 1 {
            format!(" (and {})", counted(causes.len() - 1, "more warning"))
        } else {
            String::new()
        };
        Finding::new(
            FindingId::FileDamaged,
            Severity::Breaking,
            file,
            format!("{}{more}: what cannot be read may hide a break", causes[0]),
        )
    };
    by_file.into_iter().map(finding).collect()
}
