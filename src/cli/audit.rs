//! `vtinspect audit FILE...`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::gate::{ConfigArgs, GateArgs, announce, refuse_other_formats, title};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::model::FindingId;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect audit ./app
  vtinspect audit dist/
  vtinspect audit rootfs/usr/bin/app --sysroot rootfs";

#[derive(Args)]
pub struct AuditArgs {
    /// Programs, libraries, archives and objects, or folders and packages that are searched for them
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &AuditArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    common.spare(args.files.iter().map(PathBuf::as_path))?;
    let gate = args.gate.gate().with_config(&args.config.read(common)?, FindingId::is_from_audit);
    let report = crate::commands::audit::audit(&args.files, &common.options(), diagnostics)?;
    announce(gate.conclude(report, diagnostics), &title(&args.files, ", "), &args.files[0], common, diagnostics)
}
