//! `vtinspect check FILE`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::gate::{GateArgs, OLD_TO_NEW, ReleaseArgs, announce, refuse_other_formats, title};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::commands::check::init::{InitRequest, add_to_config, rules_for};
use crate::commands::check::{BaselineUse, CheckRequest, check, read_config};
use crate::commands::gate::Gate;
use crate::commands::headers::NamedHeaders;
use crate::gate::stored::config::rules_to_text;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect check libgeo.so --init Vertex3d Shape    Write rules into vtinspect.toml
  vtinspect check libgeo.so                          Hold the library to them
  vtinspect check libgeo.so --update                 Accept its ABI as the baseline";

#[derive(Args)]
pub struct CheckArgs {
    /// The binary to check; without it, each [[library]] of the config
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// The rules, the baseline's path and the allowances
    #[arg(long, value_name = "FILE", default_value = "vtinspect.toml", value_hint = ValueHint::FilePath)]
    config: PathBuf,
    /// Add rules that pin these classes as they are to the config, and check nothing
    #[arg(long, value_name = "CLASS", num_args = 1.., requires = "file", conflicts_with = "update")]
    init: Vec<String>,
    /// Write the baseline afresh before checking
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    release: ReleaseArgs,
    #[command(flatten)]
    gate: GateArgs,
}

pub fn run(args: &CheckArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let file = args.file.as_deref();
    if let Some(file) = file.filter(|_| !args.init.is_empty()) {
        common.spare([file, &args.config])?;
        return init(file, args, common, diagnostics).map(|()| Answer::Yes);
    }

    let config = read_config(&args.config)?;
    let baselines = config.libraries.iter().map(|entry| &entry.baseline).chain([&config.baseline]).flatten();
    common.spare(baselines.chain([&args.config]).map(PathBuf::as_path).chain(file))?;
    let request = CheckRequest {
        file,
        config: &config,
        config_path: &args.config,
        headers: NamedHeaders {
            paths: &args.release.headers.headers,
            cflags: &args.release.headers.cflags_after(&config.cflags),
        },
        baseline: if args.update { BaselineUse::Updated } else { BaselineUse::AsItIs },
        options: &common.options(),
    };
    let gate = Gate { trusts_soname: args.release.unless_soname_changed, ..args.gate.gate() };
    let (baseline, subject) = (config.baseline.as_deref().filter(|_| file.is_some()), file.unwrap_or(&args.config));
    let title = title(baseline.into_iter().chain([subject]), OLD_TO_NEW);
    announce(check(&request, gate, diagnostics)?, &title, subject, common, diagnostics)
}

/// With `-o`, the rules go there and the config is left alone.
fn init(file: &Path, args: &CheckArgs, common: &Common, diagnostics: &Diagnostics) -> Result<()> {
    let request = InitRequest { file, classes: &args.init, options: &common.options() };
    let rules = rules_for(&request, diagnostics)?;
    match common.output {
        Some(_) => common.write(|out| out.write_all(rules_to_text(&rules).as_bytes())),
        None => add_to_config(&args.config, &rules, diagnostics),
    }
}
