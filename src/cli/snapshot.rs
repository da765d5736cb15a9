//! `vtinspect snapshot FILE [CLASS...]`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use super::side::Side;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::formats::snapshot;
use crate::model::surface::Surface;

pub const EXAMPLES: &str = "\
Examples:
  vtinspect snapshot libgeo.so -o abi/libgeo.json
  vtinspect snapshot ./server 'wire::*' -o abi/wire.json";

#[derive(Args)]
pub struct Snapshot {
    /// The binary whose ABI is to be recorded
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Record just these classes, exported or not
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
}

pub fn run(args: &Snapshot, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json) {
        return Err(common.format.refused("a snapshot", "json"));
    }
    let text = snapshot::to_text(surface_of(&args.file, &args.classes, common, diagnostics)?);
    common.write(|out| out.write_all(text.as_bytes())).map(|()| Answer::Yes)
}

pub fn surface_of(file: &Path, classes: &[String], common: &Common, diagnostics: &Diagnostics) -> Result<Surface> {
    let surface = Side::open(file, &common.options(), diagnostics)?.surface(classes);
    if !diagnostics.warnings().is_empty() {
        return Err(Error::file(
            file,
            "cannot be read in full, and a snapshot with gaps would pass breaks; see the warnings",
        ));
    }
    let surface = surface?;
    if !surface.evidence.dwarf {
        diagnostics.hint(format!(
            "{} has no debug information, so the snapshot has no sizes, members or enums; build it with -g",
            file.display()
        ));
    }
    Ok(surface)
}
