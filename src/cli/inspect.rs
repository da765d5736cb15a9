//! `vtinspect FILE [CLASS...]`: lists classes, or shows them.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;

use super::Answer;
use super::args::{Common, Format};
use crate::classes::Views;
use crate::commands::inspect::{
    Breadth, ChosenClasses, ClassesWithRelatives, InspectRequest, ListOrder, choose, worth_reordering,
};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::names::printable;
use crate::program::Options;
use crate::report::{TextOptions, dot, html, json, text};

#[derive(Args)]
pub struct InspectArgs {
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

impl InspectArgs {
    fn views(&self) -> Views {
        let Self { casts, construction, reorder, expand, derived, .. } = *self;
        Views { casts, construction, reorder, expand, derived }
    }

    fn order(&self) -> ListOrder {
        match self.sort {
            Sort::Name => ListOrder::ByName,
            Sort::Size => ListOrder::LargestFirst,
            Sort::Padding => ListOrder::MostPaddingFirst,
        }
    }

    fn asks_for_listing(&self) -> bool {
        self.classes.is_empty() && self.views() == Views::default()
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Sort {
    #[default]
    Name,
    Size,
    Padding,
}

pub fn run(args: &InspectArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if !matches!(common.format, Format::Text | Format::Json | Format::Html | Format::Dot) {
        return Err(common.format.refused("classes", "text, json, html or dot"));
    }
    let request = InspectRequest {
        file: args.file.as_deref().ok_or_else(|| Error::usage("name a FILE to inspect"))?,
        classes: &args.classes,
        breadth: if args.all { Breadth::All } else { Breadth::Usual },
        order: args.order(),
        views: args.views(),
        options: &Options { full_scan: args.full_scan, ..common.options() },
    };
    common.spare([request.file])?;
    let chosen = choose(&request, diagnostics)?;

    match common.format {
        Format::Html => write_page(&chosen, request.file, args, common)?,
        Format::Dot => write_graph(&chosen, common)?,
        Format::Json if args.asks_for_listing() => {
            write_json(chosen.summaries()?.iter(), &chosen, common, diagnostics)?
        }
        Format::Json => write_json(chosen.stream()?, &chosen, common, diagnostics)?,
        _ => write_text(&chosen, args, common, diagnostics)?,
    }
    chosen.finish();
    Ok(Answer::Yes)
}

fn write_text(chosen: &ChosenClasses, args: &InspectArgs, common: &Common, diagnostics: &Diagnostics) -> Result<()> {
    if chosen.is_abridged {
        diagnostics.hint("--all adds the standard library's classes and unnamed ones");
    }
    let options = TextOptions { width: common.width(), cache_line: args.cache_line };
    if args.asks_for_listing() {
        let summaries = chosen.summaries()?;
        return common.write(|out| text::listing(out, &summaries, &options));
    }

    let classes = chosen.stream()?;
    if args.reorder && args.classes.is_empty() {
        common.write(|out| text::classes(out, worth_reordering(classes, diagnostics), &options))
    } else {
        common.write(|out| text::classes(out, classes, &options))
    }
}

fn write_json(
    classes: impl Iterator<Item: Serialize>,
    chosen: &ChosenClasses,
    common: &Common,
    diagnostics: &Diagnostics,
) -> Result<()> {
    let basis = || json::Basis { evidence: chosen.evidence(), warnings: diagnostics.warnings() };
    common.write(|out| json::classes(out, classes, basis))
}

fn write_graph(chosen: &ChosenClasses, common: &Common) -> Result<()> {
    let classes = chosen.all_at_once()?;
    common.write(|out| dot::graph(out, &classes))
}

fn write_page(chosen: &ChosenClasses, file: &Path, args: &InspectArgs, common: &Common) -> Result<()> {
    let ClassesWithRelatives { classes, chosen_count } = chosen.with_relatives()?;
    let file = printable(file.file_name().unwrap_or_default().as_encoded_bytes());
    let page =
        html::Page { file: &file, classes: &classes, opens_at_class: chosen_count == 1, cache_line: args.cache_line };
    common.write(|out| html::page(out, &page))
}
