//! `vtinspect check FILE`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::gate::{GateArgs, announce, refuse_other_formats};
use crate::commands::check::init::{InitRequest, add_to_config, rules_for};
use crate::commands::check::{BaselineUse, CheckRequest, check};
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::formats::config::rules_to_text;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect check libgeo.so --init Vertex3d Shape    Write rules into vtinspect.toml
  vtinspect check libgeo.so                          Hold the library to them
  vtinspect check libgeo.so --update                 Accept its ABI as the baseline";

#[derive(Args)]
pub struct CheckArgs {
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
    gate: GateArgs,
}

pub fn run(args: &CheckArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    if !args.init.is_empty() {
        return init(args, common, diagnostics).map(|()| Answer::Yes);
    }
    let baseline = if args.update { BaselineUse::Updated } else { BaselineUse::AsItIs };
    let request = CheckRequest { file: &args.file, config: &args.config, baseline, options: &common.options() };
    announce(&check(&request, args.gate.gate(Vec::new()), diagnostics)?, &args.file, common)
}

/// With `-o`, the rules go there and the config is left alone.
fn init(args: &CheckArgs, common: &Common, diagnostics: &Diagnostics) -> Result<()> {
    let request = InitRequest { file: &args.file, classes: &args.init, options: &common.options() };
    let rules = rules_for(&request, diagnostics)?;
    match common.output {
        Some(_) => common.write(|out| out.write_all(rules_to_text(&rules).as_bytes())),
        None => add_to_config(&args.config, &rules, diagnostics),
    }
}
