//! `vtinspect diff OLD NEW [CLASS...]`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::gate::{ConfigArgs, GateArgs, announce, refuse_other_formats};
use crate::commands::diff::{DiffRequest, diff};
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::model::FindingId;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect diff old/libgeo.so new/libgeo.so
  vtinspect diff abi/libgeo.json libgeo.so --format markdown
  vtinspect diff old/app new/app 'proto::*'";

#[derive(Args)]
pub struct DiffArgs {
    /// The binary or snapshot that clients were built against
    #[arg(value_hint = ValueHint::FilePath)]
    old: PathBuf,
    /// The binary or snapshot that is to replace it
    #[arg(value_hint = ValueHint::FilePath)]
    new: PathBuf,
    /// Compare just these classes, exported or not
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &DiffArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let gate = args.gate.gate(args.config.allowances(FindingId::is_from_diff)?);
    let request = DiffRequest { old: &args.old, new: &args.new, classes: &args.classes, options: &common.options() };
    announce(&gate.conclude(diff(&request, diagnostics)?, diagnostics), &args.new, common)
}
