//! `vtinspect check FILE`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::args::Common;
use super::findings::{Gate, refuse_other_formats};
use super::output::write_file;
use super::side::{self, Side};
use super::{Answer, snapshot};
use crate::classes::Catalog;
use crate::compare::rules::{hold, rule_of};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::config;
use crate::formats::snapshot::to_text;
use crate::loader::map_file;
use crate::model::rules::{Config, Rule};
use crate::model::{Class, Finding, FindingId, Findings, Severity};
use crate::program::Options;
use crate::prose::counted;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect check libgeo.so --init Vertex3d Shape    Write rules into vtinspect.toml
  vtinspect check libgeo.so                          Hold the library to them
  vtinspect check libgeo.so --update                 Accept its ABI as the baseline";

#[derive(Args)]
pub struct Check {
    /// The binary to check
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The rules, the baseline's path and the allowances
    #[arg(long, value_name = "FILE", default_value = "vtinspect.toml", value_hint = ValueHint::FilePath)]
    config: PathBuf,
    /// Add rules that pin these classes as they are to the config, and check nothing
    #[arg(long, value_name = "CLASS", num_args = 1.., conflicts_with = "update")]
    init: Vec<String>,
    /// Write the baseline afresh before checking
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    gate: Gate,
}

pub fn run(args: &Check, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let open = || Catalog::load(&args.file, &Options { full_scan: true, ..common.options() }, diagnostics);
    if !args.init.is_empty() {
        return init(args, &open()?, common);
    }
    if !args.config.exists() {
        return Err(Error::file(&args.config, "no such file; write one with --init CLASS, or name one with --config"));
    }
    let mut config = config::parse(&args.config, &map_file(&args.config)?)?;
    let mut report = match &config.baseline {
        Some(baseline) => against_baseline(args, baseline, common, diagnostics)?,
        None if args.update => {
            return Err(Error::file(
                &args.config,
                "names no baseline to update; add `baseline = \"abi.json\"` at its top",
            ));
        }
        None if config.rules.is_empty() => {
            return Err(Error::file(
                &args.config,
                "has no rule and no baseline, so there is nothing to check; add rules with --init CLASS",
            ));
        }
        None => Findings::default(),
    };
    if !config.rules.is_empty() {
        report.extend(against_rules(&open()?, &config)?);
    }
    config.allowances.retain(|allowance| !allowance.id.is_from_audit());
    args.gate.conclude(report, &config.allowances, &args.file, common, diagnostics)
}

fn against_baseline(args: &Check, baseline: &Path, common: &Common, diagnostics: &Diagnostics) -> Result<Findings> {
    let open = |path: &Path| Side::open(path, &common.options(), diagnostics);
    if args.update {
        if crate::loader::is_binary(baseline) {
            return Err(Error::file(
                baseline,
                "is a binary, which --update would overwrite; name a snapshot as the baseline",
            ));
        }
        // A baseline that cannot be read, as after a merge, is the very one to replace.
        let old = open(baseline).ok();
        let classes = old.as_ref().map(Side::queries).unwrap_or_default();
        let surface = snapshot::surface_of(&args.file, &classes, common, diagnostics)?;
        if !surface.evidence.dwarf && old.as_ref().is_some_and(Side::is_snapshot_with_dwarf) {
            let cause = format!(
                "has no debug information, so {} would lose its layouts; build it with -g, or delete the baseline",
                baseline.display()
            );
            return Err(Error::file(&args.file, cause));
        }
        let text = to_text(surface);
        let folder = baseline.parent().unwrap_or(baseline);
        std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, format!("cannot be created: {cause}")))?;
        write_file(baseline, |out| out.write_all(text.as_bytes()))?;
        diagnostics.hint(format!("wrote {}; review and commit it", baseline.display()));
    } else if !baseline.exists() {
        return Err(Error::file(baseline, "the baseline is missing; write it with --update"));
    }
    side::diff(&open(baseline)?, &open(&args.file)?, &[])
}

fn classes(binary: &Catalog, name: &str) -> Result<Vec<Class>> {
    crate::surface::select_own(binary, name)?.iter().map(|found| binary.describe(found)).collect()
}

fn against_rules(binary: &Catalog, config: &Config) -> Result<Findings> {
    let (mut report, mut held) = (Findings::default(), BTreeSet::new());
    for rule in &config.rules {
        match classes(binary, &rule.name) {
            Ok(classes) => {
                report.findings.extend(classes.iter().flat_map(|class| hold(class, rule, config.cache_line())));
                held.extend(classes.into_iter().map(|class| class.name));
            }
            Err(error) if matches!(error.kind(), ErrorKind::NoSuchClass | ErrorKind::Ambiguous) => {
                let message = error.to_string().replace("\n  ", " ");
                report.findings.push(
                    Finding::new(FindingId::RuleUnmatched, Severity::Breaking, &rule.name, message)
                        .at(rule.source.as_ref()),
                );
            }
            Err(error) => return Err(error),
        }
    }
    report.checked.push(format!("{} on {}", counted(config.rules.len(), "rule"), counted(held.len(), "class")));
    Ok(report)
}

/// Appends to the config, so that its comments and its other entries stay as they are.
fn init(args: &Check, binary: &Catalog, common: &Common) -> Result<Answer> {
    let mut rules = Vec::<Rule>::new();
    for name in &args.init {
        let before = rules.len();
        rules.extend(classes(binary, name)?.iter().map(rule_of).filter(|rule| rule.demands() > 0));
        if rules.len() == before {
            return Err(Error::file(
                &args.file,
                format!("tells nothing about {name} that a rule could hold; build it with -g"),
            ));
        }
    }
    if !binary.program.diagnostics().warnings().is_empty() {
        return Err(Error::file(&args.file, "cannot be read in full, so no rules are written; see the warnings"));
    }
    rules.sort_by(|a, b| a.name.cmp(&b.name));
    rules.dedup();
    let text = config::rules_to_text(&rules);
    if common.output.is_some() {
        return common.write(|out| out.write_all(text.as_bytes())).map(|()| Answer::Yes);
    }
    let mut contents = if args.config.exists() { map_file(&args.config)?.to_vec() } else { Vec::new() };
    let present = config::parse(&args.config, &contents)?.rules;
    if let Some(rule) = present.iter().find(|rule| rules.iter().any(|new| new.name == rule.name)) {
        return Err(Error::file(
            &args.config,
            format!("already has a rule for {}; remove it first, or print the new one with `-o -`", rule.name),
        ));
    }
    let line_end = if contents.contains(&b'\r') { "\r\n" } else { "\n" };
    let gap = if contents.is_empty() { "" } else { "\n" };
    contents.extend(format!("{gap}{text}").replace('\n', line_end).bytes());
    config::parse(&args.config, &contents)?;
    write_file(&args.config, |out| out.write_all(&contents))?;
    binary.program.diagnostics().hint(format!(
        "wrote {} to {}; delete the keys that may change",
        counted(rules.len(), "rule"),
        args.config.display()
    ));
    Ok(Answer::Yes)
}
