//! `vtinspect snapshot FILE [CLASS...]`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use super::headers::HeaderArgs;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::commands::headers::NamedHeaders;
use crate::commands::snapshot::{SnapshotRequest, snapshot};
use crate::gate::stored::snapshot::to_text;
use crate::loader::packages::Unpacked;
use crate::program::Options;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect snapshot libgeo.so --headers include -o abi/libgeo.json
  vtinspect snapshot ./server 'wire::*' -o abi/wire.json";

#[derive(Args)]
pub struct SnapshotArgs {
    /// The binary whose ABI is to be recorded
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Record just these classes, exported or not
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    #[command(flatten)]
    headers: HeaderArgs,
}

pub fn run(args: &SnapshotArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json) {
        return Err(common.format.refused("a snapshot", "json"));
    }
    common.spare([&args.file].into_iter().chain(&args.headers.headers).map(PathBuf::as_path))?;
    let mut unpacked = Unpacked::default();
    let named = NamedHeaders { paths: &args.headers.headers, cflags: &args.headers.cflags() };
    let headers = named.open(&[], &mut unpacked, diagnostics)?;
    let request =
        SnapshotRequest { file: &args.file, classes: &args.classes, options: &Options { headers, ..common.options() } };
    let text = to_text(snapshot(&request, diagnostics)?);
    common.write(|out| out.write_all(text.as_bytes())).map(|()| Answer::Yes)
}
