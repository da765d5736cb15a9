//! `vtinspect snapshot FILE [CLASS...]`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::commands::snapshot::{SnapshotRequest, snapshot};
use crate::gate::stored::snapshot::to_text;
use crate::headers::Headers;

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
    /// The installed headers, which tell the public types from the private ones; repeats
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    headers: Vec<PathBuf>,
}

pub fn run(args: &SnapshotArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json) {
        return Err(common.format.refused("a snapshot", "json"));
    }
    common.spare([&args.file].into_iter().chain(&args.headers).map(PathBuf::as_path))?;
    let headers = Headers::read(&args.headers)?;
    let request = SnapshotRequest {
        file: &args.file,
        classes: &args.classes,
        headers: headers.as_ref(),
        options: &common.options(),
    };
    let text = to_text(snapshot(&request, diagnostics)?);
    common.write(|out| out.write_all(text.as_bytes())).map(|()| Answer::Yes)
}
