//! `vtinspect FILE [CLASS...]`: lists classes, or shows them.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Answer;
use super::args::{Common, Format};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::join::{Binary, Found, Options, Shown};
use crate::model::Class;
use crate::report::{TextOptions, json, text};

/// Classes in memory at a time, when they are written as they come.
const BATCH: usize = 256;

#[derive(Args)]
pub struct Inspect {
    /// An ELF executable, shared library, object file or archive
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// A class: its name, qualified or not; a template; a typedef; a _ZTV symbol; or a glob like 'geo::*'
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    /// Include the standard library's classes in the list, and lambdas and other unnamed classes
    #[arg(short, long)]
    all: bool,
    /// The order of the list; size and padding put the largest first
    #[arg(long, value_enum, value_name = "KEY", default_value_t)]
    sort: Sort,
    /// In a large file, look for further definitions of a class after the first
    #[arg(long)]
    full_scan: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Sort {
    #[default]
    Name,
    Size,
    Padding,
}

pub fn run(args: &Inspect, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json) {
        return Err(common.format.refused("classes", "text or json"));
    }
    let path = args.file.as_deref().ok_or_else(|| Error::usage("name a FILE to inspect"))?;
    // Freeing a large index would take longer than printing from it.
    let binary = Box::leak(Box::new(Binary::load(
        path,
        &Options { full_scan: args.full_scan, ..common.options() },
        diagnostics,
    )?));
    let options = TextOptions { width: common.width(), cache_line: 64 };
    if args.classes.is_empty() {
        list(binary, args, common, &options)?
    } else {
        show(binary, args, common, &options)?
    }
    binary.hint_at_missing_evidence();
    Ok(Answer::Yes)
}

fn list(binary: &Binary, args: &Inspect, common: &Common, options: &TextOptions) -> Result<()> {
    let mut found = binary.all(if args.all { Shown::All } else { Shown::Own });
    if found.is_empty() {
        found = binary.all(Shown::All);
    } else if !args.all && common.format == Format::Text {
        binary.diagnostics().hint("--all adds the standard library's classes and unnamed ones");
    }
    let mut classes: Vec<_> = found.par_iter().filter_map(|found| binary.summarise(found)).collect();
    if classes.is_empty() {
        return Err(binary.no_classes());
    }
    match args.sort {
        Sort::Name => {}
        Sort::Size => classes.sort_by_key(|class| Reverse(class.size)),
        Sort::Padding => classes.sort_by_key(|class| Reverse(class.padding_bytes)),
    }
    common.write(|out| match common.format {
        Format::Json => write_json(out, binary, classes.iter()),
        _ => text::listing(out, &classes, options),
    })
}

fn show(binary: &Binary, args: &Inspect, common: &Common, options: &TextOptions) -> Result<()> {
    let mut found = Vec::new();
    for class in &args.classes {
        found.extend(binary.select(class, if args.all { Shown::All } else { Shown::Named })?);
    }
    let mut seen = FxHashSet::default();
    found.retain(|found| seen.insert((found.class.name.clone(), found.definition, found.table)));
    let describe = |batch: &[Found]| -> Vec<Class> {
        batch.par_iter().filter_map(|found| binary.describe_or_warn(found)).collect()
    };
    let mut batches = found.chunks(BATCH).map(describe).filter(|batch| !batch.is_empty()).peekable();
    if batches.peek().is_none() {
        return Err(Error::new(
            ErrorKind::Unreadable,
            binary.path(),
            "the classes asked for cannot be read; see the warnings",
        ));
    }
    common.write(|out| match common.format {
        Format::Json => write_json(out, binary, batches.flatten()),
        _ => batches.enumerate().try_for_each(|(index, batch)| {
            out.write_all(if index == 0 { b"" } else { b"\n\n" })?;
            text::classes(out, &batch, options)
        }),
    })
}

fn write_json(out: &mut dyn Write, binary: &Binary, classes: impl Iterator<Item: serde::Serialize>) -> io::Result<()> {
    json::classes(out, classes, || (binary.evidence(), binary.warnings()))
}
