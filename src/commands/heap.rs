//! `heap`: counts the live objects of a process, lists those of some classes, and tells what is at addresses.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::prose::some_of;
use crate::heap::{HeapAnalysis, ObjectHandle, OpenBinaries};
use crate::loader::ProcessImage;
use crate::model::Inspection;
use crate::model::heap::{AddressAnswer, Census, HeapObject, MemoryRegion};
use crate::names::{self, printable};
use crate::program::Options;
use crate::symbols::query::{self, Query};

#[derive(Clone, Copy)]
pub enum HeapSource<'a> {
    Core(&'a Path),
    Running { pid: u32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CensusOrder {
    Bytes,
    Count,
    Padding,
    Saving,
}

pub struct HeapRequest<'a> {
    pub source: HeapSource<'a>,
    /// Classes and addresses.
    pub queries: &'a [String],
    pub order: CensusOrder,
    pub options: &'a Options,
}

pub struct HeapAnswers<'p> {
    analysis: HeapAnalysis<'p>,
    pub census: Census,
    pub addresses: Vec<AddressAnswer>,
    listed: Vec<ObjectHandle>,
    /// Whether each class has objects, and each address lies in the process.
    pub is_all_found: bool,
}

/// Calls `show` with the answers, which borrow from the memory of the process.
pub fn heap<T>(
    request: &HeapRequest,
    diagnostics: &Diagnostics,
    show: impl FnOnce(HeapAnswers) -> Result<T>,
) -> Result<T> {
    request.options.check_folders()?;
    let process = match request.source {
        HeapSource::Core(path) => ProcessImage::open(path, diagnostics)?,
        HeapSource::Running { pid } => ProcessImage::of_running(pid, diagnostics)?,
    };
    let binaries = OpenBinaries::open(&process, request.options, diagnostics)?;
    show(answers(&binaries, request.queries, request.order, diagnostics))
}

pub fn answers<'p>(
    binaries: &'p OpenBinaries,
    queries: &[String],
    order: CensusOrder,
    diagnostics: &Diagnostics,
) -> HeapAnswers<'p> {
    let mut analysis = HeapAnalysis::new(binaries);
    let mut census = analysis.census();
    analysis.report_gaps(&census, diagnostics);
    census.rows.sort_by_key(|row| {
        Reverse(match order {
            CensusOrder::Bytes => Some(row.bytes),
            CensusOrder::Count => Some(row.count),
            CensusOrder::Padding => row.padding,
            CensusOrder::Saving => row.saving,
        })
    });

    // One query that has no answer does not cost the others theirs.
    let (mut addresses, mut classes, mut is_all_found) = (Vec::new(), FxHashSet::default(), true);
    for typed in queries {
        let path = &binaries.process.path;
        let outcome = match query::is_address(typed) {
            true => address(typed, path).map(|address| addresses.push(analysis.at_address(address))),
            false => matching(&census, typed, path).map(|names| classes.extend(names)),
        };
        is_all_found &= outcome.map_err(|miss| diagnostics.warn_of(&miss)).is_ok();
    }
    is_all_found &= addresses.iter().all(|answer| answer.place.region != MemoryRegion::Unmapped);
    let listed = if classes.is_empty() { Vec::new() } else { analysis.objects_named(&classes) };
    HeapAnswers { analysis, census, addresses, listed, is_all_found }
}

fn address(typed: &str, path: &Path) -> Result<u64> {
    query::number(typed)
        .map_err(|advice| Error::file(path, format!("{} is no address; {advice}", printable(typed.as_bytes()))))
}

/// The names in a census that fit a query best.
fn matching<'c>(census: &'c Census, typed: &str, path: &Path) -> Result<Vec<&'c str>> {
    let typed = printable(typed.as_bytes());
    let query = Query::parse(&names::standard_typedef(&typed).unwrap_or_else(|| typed.to_string()));
    let all = || census.rows.iter().map(|row| row.name.as_str());
    let Some(best) = all().filter_map(|name| query.fit(name)).min() else {
        let advice = match &query::closest(query.stem(), all().map(names::stem))[..] {
            [] => "members and bases of other objects do not count".to_owned(),
            similar => format!("did you mean {}?", some_of(similar)),
        };
        return Err(Error::new(
            ErrorKind::NoSuchClass,
            path,
            format!("no object of {} was found; {advice}", query.shown()),
        ));
    };
    Ok(all().filter(|name| query.fit(name) == Some(best)).collect())
}

impl HeapAnswers<'_> {
    /// The objects of the classes that were named. Each is read when it is asked for, since there may be millions.
    pub fn listed(&mut self) -> impl Iterator<Item = HeapObject> {
        self.listed.iter().map(|handle| self.analysis.read_object(handle))
    }

    pub fn layouts(&self) -> Vec<Inspection> {
        self.analysis.layouts()
    }
}
