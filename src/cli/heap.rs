//! `vtinspect heap CORE [CLASS|ADDRESS...]`.

use std::io::Write;
use std::path::Path;

use clap::{Args, ValueEnum, ValueHint};

use super::Answer;
use super::args::{Common, Format};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::commands::heap::{CensusOrder, HeapAnswers, HeapRequest, HeapSource, heap};
use crate::names::printable;
use crate::report::{Radix, html, json, text};

pub const EXAMPLES: &str = "\
Examples:
  vtinspect heap core                     Count the live objects by class
  vtinspect heap core 0x55d0c0a412c8      Show the object at an address
  vtinspect heap core Session             List the objects of a class
  vtinspect heap --pid 4242 --sort saving
  vtinspect heap core.zst --format html -o heap.html";

/// The rows of each table that the text shows without `--all`.
const USUAL_ROWS: usize = 40;
const CACHE_LINE: u64 = 64;

#[derive(Args)]
pub struct HeapArgs {
    /// An ELF core dump of x86-64 or AArch64, compressed or not. Leave it out with --pid
    #[arg(required_unless_present = "pid", value_hint = ValueHint::FilePath)]
    core: Option<String>,
    /// A class whose objects to list, or an address in the process to explain
    #[arg(value_name = "CLASS|ADDRESS")]
    queries: Vec<String>,
    /// Read the running process N in place of a core; it is neither stopped nor changed
    #[arg(long, value_name = "N")]
    pid: Option<u32>,
    /// The order of the census, the largest first
    #[arg(long, value_enum, value_name = "KEY", default_value_t)]
    sort: CensusSort,
    /// Show every row of the census, and not just the first 40
    #[arg(short, long)]
    all: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum CensusSort {
    #[default]
    Bytes,
    Count,
    Padding,
    /// The bytes that the order from --reorder would save in this heap
    Saving,
}

impl HeapArgs {
    /// With `--pid` the first argument is a query too.
    fn source_and_queries(&self) -> (HeapSource<'_>, Vec<String>) {
        match self.pid {
            Some(pid) => (HeapSource::Running { pid }, self.core.iter().chain(&self.queries).cloned().collect()),
            None => (HeapSource::Core(Path::new(self.core.as_deref().unwrap_or_default())), self.queries.clone()),
        }
    }

    fn order(&self) -> CensusOrder {
        match self.sort {
            CensusSort::Bytes => CensusOrder::Bytes,
            CensusSort::Count => CensusOrder::Count,
            CensusSort::Padding => CensusOrder::Padding,
            CensusSort::Saving => CensusOrder::Saving,
        }
    }
}

pub fn run(args: &HeapArgs, common: &Common, diagnostics: &Diagnostics) -> Result<Answer> {
    let (source, queries) = args.source_and_queries();
    match common.format {
        Format::Text | Format::Json => {}
        Format::Html if queries.is_empty() => {}
        Format::Html => {
            return Err(Error::usage("--format html draws the whole census; leave out the classes and addresses"));
        }
        other => return Err(other.refused("a heap", "text, json or html")),
    }
    let title = match source {
        HeapSource::Core(path) => {
            common.spare([path])?;
            printable(path.file_name().unwrap_or_default().as_encoded_bytes()).into_owned()
        }
        HeapSource::Running { pid } => format!("process {pid}"),
    };

    let request = HeapRequest { source, queries: &queries, order: args.order(), options: &common.options() };
    heap(&request, diagnostics, |mut answers| {
        common.write(|out| match common.format {
            Format::Html => write_page(out, &answers, &title),
            Format::Json => write_json(out, &mut answers, diagnostics),
            _ if queries.is_empty() => text::heap::census(
                out,
                &answers.census,
                if args.all { usize::MAX } else { USUAL_ROWS },
                common.listing_width(),
            ),
            _ => {
                text::heap::addresses(out, &answers.addresses, common.width())?;
                text::heap::objects(out, answers.listed())
            }
        })?;
        Ok(if answers.is_all_found { Answer::Yes } else { Answer::No })
    })
}

fn write_json(out: &mut dyn Write, answers: &mut HeapAnswers, diagnostics: &Diagnostics) -> std::io::Result<()> {
    let (census, addresses) = (answers.census.clone(), std::mem::take(&mut answers.addresses));
    let at_addresses = addresses.iter().filter_map(|answer| answer.object.clone());
    json::heap(out, &census, &addresses, at_addresses.chain(answers.listed()), diagnostics.warnings())
}

fn write_page(out: &mut dyn Write, answers: &HeapAnswers, title: &str) -> std::io::Result<()> {
    let page = html::Page {
        file: title,
        classes: &answers.layouts(),
        typedefs: &[],
        opening: html::Opening::default(),
        cache_line: CACHE_LINE,
        radix: Radix::Decimal,
    };
    html::heap_page(out, &page, &answers.census)
}
