//! `vtinspect FILE [CLASS...]`: lists classes, or shows them.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Answer;
use super::args::{Common, Format};
use crate::classes::{Catalog, Found, Inspector, Shown, Views};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Inspection;
use crate::names::printable;
use crate::program::Options;
use crate::report::{TextOptions, dot, html, json, text};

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
    /// Show what a cast to each base adds to the pointer, and how virtual calls through it go
    #[arg(long, help_heading = VIEWS)]
    casts: bool,
    /// Show each constructor in turn: its vptrs, its members and what virtual calls reach meanwhile
    #[arg(long, help_heading = VIEWS)]
    construction: bool,
    /// Suggest an order of members that makes the class smaller; with no CLASS, show each class that has one
    #[arg(long, help_heading = VIEWS)]
    reorder: bool,
    /// Open members of class type in place, and list all static members
    #[arg(long, help_heading = VIEWS)]
    expand: bool,
    /// Show the derived classes in the file, and which of them override each virtual function
    #[arg(long, help_heading = VIEWS)]
    derived: bool,
    /// The bytes in a cache line, which are marked in larger objects; 0 marks none
    #[arg(long, value_name = "N", default_value_t = 64, help_heading = VIEWS)]
    cache_line: u64,
}

const VIEWS: &str = "Views";

impl Inspect {
    fn views(&self) -> Views {
        let Self { casts, construction, reorder, expand, derived, .. } = *self;
        Views { casts, construction, reorder, expand, derived }
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Sort {
    #[default]
    Name,
    Size,
    Padding,
}

impl Sort {
    /// For a stable sort of classes that are in the order of their names.
    fn key(self, size: Option<u64>, padding: Option<u64>) -> Reverse<Option<u64>> {
        Reverse(match self {
            Self::Name => None,
            Self::Size => size,
            Self::Padding => padding,
        })
    }
}

pub fn run(args: &Inspect, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json | Format::Html | Format::Dot) {
        return Err(common.format.refused("classes", "text, json, html or dot"));
    }
    let path = args.file.as_deref().ok_or_else(|| Error::usage("name a FILE to inspect"))?;
    // Freeing a large index would take longer than printing from it.
    let binary = Box::leak(Box::new(Catalog::load(
        path,
        &Options { full_scan: args.full_scan, ..common.options() },
        diagnostics,
    )?));
    let options = TextOptions { width: common.width(), cache_line: args.cache_line };
    let found = if args.classes.is_empty() { listed(binary, args, common)? } else { selected(binary, args)? };
    let is_listing = args.classes.is_empty() && args.views() == Views::default();
    match common.format {
        Format::Html | Format::Dot => draw(binary, found, args, common)?,
        _ if is_listing => list(binary, &found, args, common, &options)?,
        _ => show(binary, &found, args, common, &options)?,
    }
    binary.program.hint_at_missing_evidence();
    Ok(Answer::Yes)
}

/// The classes that count where none is named.
fn listed(binary: &Catalog, args: &Inspect, common: &Common) -> Result<Vec<Found>> {
    let mut found = binary.all(if args.all { Shown::All } else { Shown::Own });
    if found.is_empty() {
        found = binary.all(Shown::All);
    } else if !args.all && common.format == Format::Text {
        binary.program.diagnostics().hint("--all adds the standard library's classes and unnamed ones");
    }
    if found.is_empty() { Err(binary.no_classes()) } else { Ok(found) }
}

fn selected(binary: &Catalog, args: &Inspect) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for class in &args.classes {
        found.extend(binary.select(class, if args.all { Shown::All } else { Shown::Named })?);
    }
    let mut seen = FxHashSet::default();
    found.retain(|found| seen.insert((found.class.name.clone(), found.definition, found.table)));
    Ok(found)
}

fn list(binary: &Catalog, found: &[Found], args: &Inspect, common: &Common, options: &TextOptions) -> Result<()> {
    let mut classes: Vec<_> = found.par_iter().filter_map(|found| binary.summarise(found)).collect();
    if classes.is_empty() {
        return Err(binary.no_classes());
    }
    classes.sort_by_key(|class| args.sort.key(class.size, class.padding_bytes));
    common.write(|out| match common.format {
        Format::Json => write_json(out, binary, classes.iter()),
        _ => text::listing(out, &classes, options),
    })
}

fn inspect(inspector: &Inspector, found: &[Found]) -> Vec<Inspection> {
    found.par_iter().filter_map(|found| inspector.inspect(found)).collect()
}

fn unreadable(binary: &Catalog) -> Error {
    Error::new(ErrorKind::Unreadable, binary.program.path(), "the classes asked for cannot be read; see the warnings")
}

fn show(binary: &Catalog, found: &[Found], args: &Inspect, common: &Common, options: &TextOptions) -> Result<()> {
    let inspector = Inspector::new(binary, args.views());
    let batches = found.chunks(BATCH).map(|batch| inspect(&inspector, batch));
    let mut batches = batches.filter(|batch| !batch.is_empty()).peekable();
    if batches.peek().is_none() {
        return Err(unreadable(binary));
    }
    let classes = batches.flatten();
    if common.format == Format::Json {
        return common.write(|out| write_json(out, binary, classes));
    }
    // Of a whole file, only the classes with advice are worth the room.
    let needs_advice = args.reorder && args.classes.is_empty();
    let mut has_advice = false;
    let shown = classes.filter(|class| {
        let is_smaller = matches!(class.reorder, Some(Some(_)));
        has_advice |= is_smaller;
        is_smaller || !needs_advice
    });
    common.write(|out| text::classes(out, shown, options))?;
    if needs_advice && !has_advice {
        binary.program.diagnostics().hint("no class is known to get smaller in another order");
    }
    Ok(())
}

/// A page and a graph need all their classes at once.
fn draw(binary: &Catalog, found: Vec<Found>, args: &Inspect, common: &Common) -> Result<()> {
    let inspector = Inspector::new(binary, args.views());
    let mut classes = inspect(&inspector, &found);
    if classes.is_empty() {
        return Err(unreadable(binary));
    }
    if common.format == Format::Dot {
        return common.write(|out| dot::graph(out, &classes));
    }
    let opens_at_class = classes.len() == 1;
    classes.sort_by_key(|Inspection { class, .. }| args.sort.key(class.size, class.padding_bytes()));
    if !args.classes.is_empty() {
        classes.extend(inspect(&inspector, &inspector.relatives(&found)));
    }
    let file = printable(binary.program.path().file_name().unwrap_or_default().as_encoded_bytes());
    let page = html::Page { file: &file, classes: &classes, opens_at_class, cache_line: args.cache_line };
    common.write(|out| html::page(out, &page))
}

fn write_json(out: &mut dyn Write, binary: &Catalog, classes: impl Iterator<Item: serde::Serialize>) -> io::Result<()> {
    json::classes(out, classes, || json::Basis {
        evidence: binary.program.evidence(),
        warnings: binary.program.diagnostics().warnings(),
    })
}
