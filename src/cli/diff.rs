//! `vtinspect diff OLD NEW [CLASS...]`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::findings::{Allowances, Gate, refuse_other_formats};
use super::side::{self, Side};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::model::FindingId;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect diff old/libgeo.so new/libgeo.so
  vtinspect diff abi/libgeo.json libgeo.so --format markdown
  vtinspect diff old/app new/app 'proto::*'";

#[derive(Args)]
pub struct Diff {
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
    gate: Gate,
    #[command(flatten)]
    allowances: Allowances,
}

pub fn run(args: &Diff, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let allowances = args.allowances.read(FindingId::is_from_diff)?;
    let [for_old, for_new] = [&args.old, &args.new].map(|path| common.options().only_for(path));
    if let Some(stray) =
        common.debug_file.iter().find(|file| !for_old.debug_files.contains(file) && !for_new.debug_files.contains(file))
    {
        return Err(Error::file(stray, "is the debug file of neither side; give the one from the same build"));
    }
    let (old, new) =
        rayon::join(|| Side::open(&args.old, &for_old, diagnostics), || Side::open(&args.new, &for_new, diagnostics));
    let report = side::diff(&old?, &new?, &args.classes)?;
    args.gate.conclude(report, &allowances, &args.new, common, diagnostics)
}
