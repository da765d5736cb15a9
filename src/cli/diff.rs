//! `vtinspect diff OLD NEW [CLASS...]`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::Common;
use super::gate::{ConfigArgs, GateArgs, OLD_TO_NEW, ReleaseArgs, announce, refuse_other_formats, title};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::commands::diff::{DiffRequest, DiffSide, diff};
use crate::commands::gate::Gate;
use crate::commands::headers::NamedHeaders;
use crate::model::FindingId;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect diff old/libgeo.so new/libgeo.so --old-headers old/include --new-headers new/include
  vtinspect diff libgeo1_1.0_amd64.deb libgeo1_1.1_amd64.deb
  vtinspect diff old/libgeo.so new/libgeo.so --used-by /opt/apps
  vtinspect diff abi/libgeo.json libgeo.so --format markdown
  vtinspect diff old/app new/app 'proto::*'";

#[derive(Args)]
pub struct DiffArgs {
    /// The binary, snapshot, folder or package that clients were built against
    #[arg(value_hint = ValueHint::AnyPath)]
    old: PathBuf,
    /// The one that is to replace it
    #[arg(value_hint = ValueHint::AnyPath)]
    new: PathBuf,
    /// Compare just these classes, exported or not
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    #[command(flatten)]
    release: ReleaseArgs,
    /// The installed headers of the old side; repeats
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    old_headers: Vec<PathBuf>,
    /// The installed headers of the new side, as with --headers; repeats
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    new_headers: Vec<PathBuf>,
    /// Do not look for headers in a folder or a package, or in the development package beside it
    #[arg(long)]
    no_headers: bool,
    /// Judge only for these programs, folders or packages, and give each program a verdict; repeats
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    used_by: Vec<PathBuf>,
    /// As --sysroot, for the old side
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    old_sysroot: Option<PathBuf>,
    /// As --sysroot, for the new side
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    new_sysroot: Option<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &DiffArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    refuse_other_formats(common)?;
    let config = args.config.read(common)?;
    let gate = Gate { trusts_soname: args.release.unless_soname_changed, ..args.gate.gate() };
    let gate = gate.with_config(&config, FindingId::is_from_diff);

    // Headers that are given once are the new side's.
    let named = &args.release.headers;
    let new_headers = [&args.new_headers, &named.headers, &config.headers].into_iter().find(|list| !list.is_empty());
    let [old_headers, new_headers] = [&args.old_headers, new_headers.unwrap_or(&args.new_headers)];
    let cflags = &named.cflags_after(&config.cflags);
    common.spare(
        [&args.old, &args.new]
            .into_iter()
            .chain(&args.used_by)
            .chain(old_headers)
            .chain(new_headers)
            .map(PathBuf::as_path),
    )?;
    let request = DiffRequest {
        old: DiffSide {
            path: &args.old,
            headers: NamedHeaders { paths: old_headers, cflags },
            finds_headers: !args.no_headers,
            sysroot: args.old_sysroot.as_deref(),
        },
        new: DiffSide {
            path: &args.new,
            headers: NamedHeaders { paths: new_headers, cflags },
            finds_headers: !args.no_headers,
            sysroot: args.new_sysroot.as_deref(),
        },
        classes: &args.classes,
        opaque: &config.opaque,
        used_by: &args.used_by,
        options: &common.options(),
        discard: super::abandon,
    };
    let report = gate.conclude(diff(&request, diagnostics)?, diagnostics);
    announce(report, &title([&args.old, &args.new], OLD_TO_NEW), &args.new, common, diagnostics)
}
