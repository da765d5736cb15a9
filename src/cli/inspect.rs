//! `vtinspect FILE [CLASS...]`: lists classes, or shows them.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;

use super::Answer;
use super::args::{Common, Format};
use super::headers::HeaderArgs;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::classes::{Expand, Filter, Views};
use crate::commands::headers::NamedHeaders;
use crate::commands::inspect::{
    Breadth, ChosenClasses, ClassesWithRelatives, InspectRequest, ListOrder, Wanted, choose, has_answer, open,
};
use crate::model::Inspection;
use crate::names::printable;
use crate::report::{Detail, Radix, TextOptions, c, dot, dwarf, html, json, text};
use crate::symbols::query::{Query, number};

#[derive(Args)]
pub struct InspectArgs {
    /// A program or library in ELF, PE or Mach-O; a PDB; an object file or archive; or a source file or header, which is compiled
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// A class or an enum: its name, a typedef, a template, a member such as Shape::area, a _ZTV symbol, or a glob such as 'geo::*'. Or an address: a vptr's value, or a virtual function
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    #[command(flatten)]
    headers: HeaderArgs,
    /// Include the standard library's classes in the list, and lambdas and other unnamed classes; --expand opens them too
    #[arg(short, long)]
    all: bool,
    /// The order of the list; each figure puts the largest first
    #[arg(long, value_enum, value_name = "KEY", default_value_t, help_heading = FINDING)]
    sort: Sort,
    /// Only classes of exactly N bytes
    #[arg(long, value_name = "N", value_parser = number, conflicts_with_all = ["min_size", "max_size"], help_heading = FINDING)]
    size: Option<u64>,
    /// Only classes of at least N bytes
    #[arg(long, value_name = "N", value_parser = number, help_heading = FINDING)]
    min_size: Option<u64>,
    /// Only classes of at most N bytes
    #[arg(long, value_name = "N", value_parser = number, help_heading = FINDING)]
    max_size: Option<u64>,
    /// Only classes with at least N bytes of padding
    #[arg(long, value_name = "N", value_parser = number, help_heading = FINDING)]
    min_padding: Option<u64>,
    /// Only classes that hold a TYPE in place: as a base or a member, at any depth
    #[arg(long, value_name = "TYPE", help_heading = FINDING)]
    contains: Option<String>,
    /// Only classes that hold a pointer or a reference to TYPE, even inside a smart pointer or a container
    #[arg(long, value_name = "TYPE", help_heading = FINDING)]
    points_to: Option<String>,
    /// Only classes from a source file whose path, or the end of it, matches GLOB
    #[arg(long, value_name = "GLOB", help_heading = FINDING)]
    source: Option<String>,
    /// Show enums in place of classes
    #[arg(long, help_heading = FINDING)]
    enums: bool,
    /// Show what lies at OFFSET in the object, down through members and arrays; without CLASS, in every class
    #[arg(long, value_name = "OFFSET", value_parser = number, help_heading = VIEWS)]
    at: Option<u64>,
    /// Show which function a call through [vptr + OFFSET] reaches, and its overriders; without CLASS, in every class
    #[arg(long, value_name = "OFFSET", value_parser = number, help_heading = VIEWS)]
    call: Option<u64>,
    /// In a large file, print nothing until every definition of a class has been found
    #[arg(long)]
    full_scan: bool,
    /// Show what a cast to each base adds to the pointer, and how virtual calls through it go
    #[arg(long, help_heading = VIEWS)]
    casts: bool,
    /// Show each constructor in turn: its vptrs, its members and what virtual calls reach meanwhile
    #[arg(long, help_heading = VIEWS)]
    construction: bool,
    /// Suggest an order of members that makes the class smaller; of many classes, rank those that have one
    #[arg(long, help_heading = VIEWS)]
    reorder: bool,
    /// Open members of class type and arrays of them in place, and list all static members
    #[arg(long, help_heading = VIEWS)]
    expand: bool,
    /// Show the derived classes in the file, and which of them override each virtual function
    #[arg(long, help_heading = VIEWS)]
    derived: bool,
    /// The bytes in a cache line, which are marked in larger objects; 0 marks none
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = number, help_heading = VIEWS)]
    cache_line: u64,
    /// Write offsets and sizes in hexadecimal
    #[arg(long, help_heading = VIEWS)]
    hex: bool,
}

const VIEWS: &str = "Views";
const FINDING: &str = "Finding";

impl InspectArgs {
    fn views(&self) -> Views {
        let Self { casts, construction, reorder, derived, at, call, .. } = *self;
        let expand = self.expand.then_some(if self.all { Expand::All } else { Expand::Own });
        Views { casts, construction, reorder, expand, derived, at, call }
    }

    fn filter(&self) -> Filter {
        Filter {
            min_size: self.size.or(self.min_size),
            max_size: self.size.or(self.max_size),
            min_padding: self.min_padding,
            contains: self.contains.clone(),
            points_to: self.points_to.clone(),
            source: self.source.clone(),
        }
    }

    /// `--reorder` on the whole file or on a glob asks where the savings are.
    fn surveys_orders(&self) -> bool {
        self.reorder && (self.classes.is_empty() || self.classes.iter().any(|typed| Query::parse(typed).is_glob()))
    }

    /// A question by number or a survey gets its answer alone, unless another view needs the class around it.
    fn detail(&self) -> Detail {
        let is_question = self.at.is_some() || self.call.is_some() || self.surveys_orders();
        if is_question && !self.expand { Detail::Answers } else { Detail::Whole }
    }

    fn order(&self, format: Format) -> ListOrder {
        match self.sort {
            Sort::Name if self.surveys_orders() && matches!(format, Format::Text | Format::Html) => {
                ListOrder::GreatestSavingFirst
            }
            Sort::Name => ListOrder::AsFound,
            Sort::Saving => ListOrder::GreatestSavingFirst,
            Sort::Size => ListOrder::LargestFirst,
            Sort::Padding => ListOrder::MostPaddingFirst,
        }
    }

    /// Whether the first definition of a name may be printed while the scan goes on, since no other can displace it.
    fn can_print_early(&self) -> bool {
        !self.full_scan && self.filter() == Filter::default() && self.order(Format::Text) == ListOrder::AsFound
    }

    fn radix(&self) -> Radix {
        if self.hex { Radix::Hex } else { Radix::Decimal }
    }

    fn asks_for_listing(&self) -> bool {
        self.classes.is_empty() && !self.enums && self.views() == Views::default()
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Sort {
    #[default]
    Name,
    Size,
    Padding,
    /// The bytes that --reorder saves
    Saving,
}

pub fn run(args: &InspectArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    if matches!(common.format, Format::Markdown | Format::Sarif) {
        return Err(common.format.refused("classes", "text, json, html, dot, c or dwarf"));
    }
    if common.format == Format::Dwarf && common.output.is_none() {
        return Err(Error::usage("--format dwarf writes a binary file; name it with -o"));
    }
    // The page takes its column of savings from the smaller orders.
    let ranks_page_by_saving = common.format == Format::Html && matches!(args.sort, Sort::Saving);
    let request = InspectRequest {
        file: args.file.as_deref().ok_or_else(|| Error::usage("name a FILE to inspect"))?,
        headers: NamedHeaders { paths: &args.headers.headers, cflags: &args.headers.cflags() },
        classes: &args.classes,
        wanted: if args.enums { Wanted::Enums } else { Wanted::Classes },
        breadth: if args.all { Breadth::All } else { Breadth::Usual },
        filter: &args.filter(),
        order: args.order(common.format),
        views: Views { reorder: args.reorder || ranks_page_by_saving, ..args.views() },
        is_listing: matches!(common.format, Format::Text | Format::Json) && args.asks_for_listing(),
        defers_namesakes: common.format == Format::Text && args.can_print_early(),
        options: &common.options(),
    };
    common.spare([request.file])?;
    let binary = open(&request, diagnostics)?;
    let answer = choose(&request, &binary).and_then(|chosen| show(chosen, request.file, args, common, diagnostics));
    super::abandon(binary);
    answer
}

fn show(
    mut chosen: ChosenClasses,
    file: &Path,
    args: &InspectArgs,
    common: &Common,
    diagnostics: &Diagnostics,
) -> Result<Answer> {
    let is_answered = Cell::new(args.at.is_none() && args.call.is_none());
    let note_answer = |class: &Inspection| is_answered.set(is_answered.get() || has_answer(class));
    match common.format {
        Format::Html | Format::Dot if !chosen.enums.is_empty() => {
            return Err(common.format.refused("enums", "text, json or c"));
        }
        Format::Html => write_page(&chosen, file, args, common)?,
        Format::Dot => write_graph(&chosen, args, common)?,
        Format::C => write_header(&chosen, file, common)?,
        Format::Dwarf => write_debug_file(&chosen, file, common)?,
        Format::Json if args.asks_for_listing() => {
            write_json(chosen.summaries()?.iter(), &chosen, common, diagnostics)?
        }
        Format::Json => write_json(chosen.stream()?.inspect(note_answer), &chosen, common, diagnostics)?,
        _ if args.asks_for_listing() => write_listing(&chosen, args, common, diagnostics)?,
        _ if args.surveys_orders() && !chosen.keep_those_that_can_shrink() => {
            diagnostics.hint("no class is known to get smaller in another order; name one to see why")
        }
        _ => write_text(&chosen, note_answer, args, common)?,
    }
    chosen.finish();
    Ok(if is_answered.get() || !matches!(common.format, Format::Text | Format::Json) {
        Answer::Yes
    } else {
        Answer::No
    })
}

fn text_options(args: &InspectArgs, common: &Common) -> TextOptions {
    TextOptions { width: common.width(), cache_line: args.cache_line, radix: args.radix(), detail: args.detail() }
}

fn write_listing(chosen: &ChosenClasses, args: &InspectArgs, common: &Common, diagnostics: &Diagnostics) -> Result<()> {
    if chosen.is_abridged {
        diagnostics.hint("--all adds the standard library's classes and unnamed ones");
    }
    let (summaries, options) = (chosen.summaries()?, text_options(args, common));
    let options = TextOptions { width: common.listing_width(), ..options };
    common.write(|out| text::listing(out, &summaries, &options))
}

fn write_text(chosen: &ChosenClasses, note: impl Fn(&Inspection), args: &InspectArgs, common: &Common) -> Result<()> {
    let (classes, options) = (chosen.stream()?.inspect(&note), text_options(args, common));
    common.write(|out| {
        text::classes(out, classes, &chosen.enums, &options)?;
        out.flush()?;
        let namesakes = chosen.namesakes();
        write!(out, "{}", if namesakes.is_empty() { "" } else { "\n\n" })?;
        text::classes(out, namesakes.into_iter().inspect(&note), &[], &options)
    })
}

fn write_json(
    classes: impl Iterator<Item: Serialize>,
    chosen: &ChosenClasses,
    common: &Common,
    diagnostics: &Diagnostics,
) -> Result<()> {
    let rest =
        || json::Basis { enums: chosen.enums.clone(), evidence: chosen.evidence(), warnings: diagnostics.warnings() };
    common.write(|out| json::classes(out, classes, rest))
}

fn file_name(file: &Path) -> String {
    printable(file.file_name().unwrap_or_default().as_encoded_bytes()).into_owned()
}

fn write_header(chosen: &ChosenClasses, file: &Path, common: &Common) -> Result<()> {
    let (mirrors, (machine, word)) = (chosen.mirrors()?, chosen.machine());
    let header = c::CHeader {
        file: &file_name(file),
        machine: &machine,
        word,
        has_whole_units: chosen.is_for_windows(),
        mirrors: &mirrors,
        enums: &chosen.enums,
    };
    common.write(|out| c::header(out, &header))
}

fn write_debug_file(chosen: &ChosenClasses, file: &Path, common: &Common) -> Result<()> {
    let (outline, mirrors) = (chosen.elf_outline()?, chosen.mirrors()?);
    let debug = dwarf::DebugFile { file: &file_name(file), outline: &outline, mirrors: &mirrors, enums: &chosen.enums };
    common.write(|out| dwarf::debug_file(out, &debug))
}

fn write_graph(chosen: &ChosenClasses, args: &InspectArgs, common: &Common) -> Result<()> {
    let classes = chosen.all_at_once()?;
    common.write(|out| dot::graph(out, &classes, args.radix()))
}

fn write_page(chosen: &ChosenClasses, file: &Path, args: &InspectArgs, common: &Common) -> Result<()> {
    let ClassesWithRelatives { classes, chosen_count } = chosen.with_relatives()?;
    let opening = html::Opening {
        at_class: chosen_count == 1,
        sorted_by: match args.order(Format::Html) {
            ListOrder::AsFound => None,
            ListOrder::LargestFirst => Some("size"),
            ListOrder::MostPaddingFirst => Some("padding"),
            ListOrder::GreatestSavingFirst => Some("saving"),
        },
        unlisted: if args.classes.is_empty() { classes.len() - chosen_count } else { 0 },
    };
    let page = html::Page {
        file: &file_name(file),
        typedefs: &chosen.typedefs(),
        classes: &classes,
        opening,
        cache_line: args.cache_line,
        radix: args.radix(),
    };
    common.write(|out| html::page(out, &page))
}
