//! `vtinspect audit FILE...`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::findings::{Allowances, Gate, refuse_other_formats};
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::model::FindingId;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect audit ./app
  vtinspect audit dist/
  vtinspect audit rootfs/usr/bin/app --sysroot rootfs";

#[derive(Args)]
pub struct Audit {
    /// Programs, libraries, archives, or folders that are searched for them
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    allowances: Allowances,
}

pub fn run(args: &Audit, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let allowances = args.allowances.read(FindingId::is_from_audit)?;
    let report = crate::commands::audit::audit(&args.files, &common.options(), diagnostics)?;
    args.gate.conclude(report, &allowances, &args.files[0], common, diagnostics)
}
