//! What the targets in `fuzz/` call. They look for panics, hangs and runaway memory, so answers go nowhere.

use std::io::sink;
use std::path::Path;
use std::sync::LazyLock;

use bytes::Bytes;
use rayon::ThreadPool;

use crate::base::diagnostics::Diagnostics;
use crate::base::limits;
use crate::classes::{Catalog, Expand, Inspector, Shown, Views};
use crate::commands::heap::{self, CensusOrder};
use crate::gate::compare;
use crate::gate::stored::{config, snapshot};
use crate::heap::OpenBinaries;
use crate::loader::packages::Unpacked;
use crate::loader::{Input, ProcessImage};
use crate::model::surface::Surface;
use crate::names;
use crate::program::{Options, Program};
use crate::report::{Detail, Radix, TextOptions, c, dot, dwarf, findings, html, json, text};
use crate::symbols::query::Query;
use crate::symbols::{itanium, msvc};

const PATH: &str = "/nonexistent/input";
const SCREEN: TextOptions = TextOptions { width: 80, cache_line: 64, radix: Radix::Hex, detail: Detail::Whole };
const BASELINE: &[u8] = include_bytes!("../fixtures/abi/format-1/libgeo.json");

fn on_worker(work: impl FnOnce() + Send) {
    static WORKER: LazyLock<ThreadPool> = LazyLock::new(|| crate::base::workers::workers(Some(1)).unwrap());
    WORKER.install(work);
}

fn with_binary(bytes: &[u8], work: impl FnOnce(&Catalog) + Send) {
    on_worker(|| {
        let (options, diagnostics) = (Options { ignore_libraries: true, ..Options::default() }, Diagnostics::default());
        let input = Input::parse(Path::new(PATH), Bytes::copy_from_slice(bytes), &diagnostics);
        if let Ok(binary) = input.and_then(|input| Program::of_input(input, &options, &diagnostics)).map(Catalog::new) {
            work(&binary);
        }
    });
}

fn compare(old: &Surface, new: &Surface) {
    let report = compare::diff(old, new).concluded();
    findings::text(&mut sink(), &report).unwrap();
    findings::markdown(&mut sink(), &report).unwrap();
    findings::sarif(&mut sink(), &report, PATH).unwrap();
    findings::html(&mut sink(), &report, PATH).unwrap();
}

/// Every view and reporter, and the ABI surface.
pub fn inspection(bytes: &[u8]) {
    with_binary(bytes, |binary| {
        let views = Views {
            casts: true,
            construction: true,
            reorder: true,
            expand: Some(Expand::All),
            derived: true,
            at: Some(8),
            call: Some(8),
        };
        let (found, inspector) = (binary.all(Shown::All), Inspector::new(binary, views));
        let summaries: Vec<_> = found.iter().filter_map(|found| binary.summarise(found)).collect();
        text::listing(&mut sink(), &summaries, &SCREEN).unwrap();
        let classes: Vec<_> = found.iter().filter_map(|found| inspector.inspect(found)).collect();
        json::pretty(&mut sink(), &classes).unwrap();
        dot::graph(&mut sink(), &classes, Radix::Hex).unwrap();
        let page = html::Page {
            file: PATH,
            typedefs: &binary.namespace_typedefs(),
            classes: &classes,
            opening: html::Opening::default(),
            cache_line: 64,
            radix: Radix::Hex,
        };
        html::page(&mut sink(), &page).unwrap();
        let (mirrors, enums) = (inspector.mirrors(&found), binary.select_enums("*", Shown::All));
        c::header(
            &mut sink(),
            &c::CHeader { file: PATH, machine: "", word: 8, has_whole_units: true, mirrors: &mirrors, enums: &enums },
        )
        .unwrap();
        text::classes(&mut sink(), classes.into_iter(), &enums, &SCREEN).unwrap();
        _ = (binary.select("Typedef", Shown::All), crate::gate::surface::variants(binary));
        let surface = crate::gate::surface::whole(binary);
        let stored = snapshot::parse(Path::new(PATH), snapshot::to_text(surface.clone()).as_bytes());
        compare(&stored.expect("our own snapshot opens"), &surface);
    });
}

/// The classes alone, which for a stripped file is the scan.
pub fn rtti(bytes: &[u8]) {
    with_binary(bytes, |binary| binary.all(Shown::All).iter().for_each(|found| _ = binary.describe(found)));
}

/// A package of any format, unpacked into a temporary folder.
pub fn package(bytes: &[u8]) {
    _ = Unpacked::default().add_contents(Path::new("input.whl"), bytes, &Diagnostics::default());
}

/// All that the machine code tells.
pub fn code(bytes: &[u8]) {
    with_binary(bytes, |binary| {
        let inspector = Inspector::new(binary, Views { at: Some(8), ..Views::default() });
        let found = binary.with_classes_of_code(binary.all(Shown::All), "*", Shown::All);
        text::classes(&mut sink(), found.iter().filter_map(|found| inspector.inspect(found)), &[], &SCREEN).unwrap();
        _ = binary.allocations_for_imports();
        if let Some(outline) = &binary.program.own().input.elf_outline() {
            let debug = dwarf::DebugFile { file: PATH, outline, mirrors: &inspector.mirrors(&found), enums: &[] };
            _ = dwarf::debug_file(&mut sink(), &debug);
        }
    });
}

/// The census of a core, some of its objects, and what is at their addresses. The core names its own binaries.
pub fn core_dump(bytes: &[u8]) {
    const OBJECTS_READ: usize = 64;
    on_worker(|| {
        let diagnostics = Diagnostics::default();
        let Ok(process) = ProcessImage::parse(Path::new(PATH), Bytes::copy_from_slice(bytes), &diagnostics) else {
            return;
        };
        let Ok(binaries) = OpenBinaries::open(&process, &Options::default(), &diagnostics) else { return };
        let addresses = process.memory.mappings().iter().take(OBJECTS_READ).map(|mapping| mapping.start | 0x2a0);
        let queries: Vec<_> = addresses.map(|address| format!("{address:#x}")).chain(["*".to_owned()]).collect();
        let mut answers = heap::answers(&binaries, &queries, CensusOrder::Saving, &diagnostics);
        text::heap::census(&mut sink(), &answers.census, usize::MAX, SCREEN.width).unwrap();
        text::heap::addresses(&mut sink(), &answers.addresses, SCREEN.width).unwrap();
        text::heap::objects(&mut sink(), answers.listed().take(OBJECTS_READ)).unwrap();
    });
}

/// Mangled names, type names and queries.
pub fn names(bytes: &[u8]) {
    on_worker(|| {
        let name = names::printable(&bytes[..bytes.len().min(limits::NAME_BYTES)]);
        _ = (itanium::Method::parse(&name), itanium::type_name(&name), itanium::abi_tag(&name));
        _ = (itanium::base_under_construction(&name), itanium::construction_offset(&name, "1D"));
        let facts = itanium::MangledName::parse(&name);
        _ = (facts.enclosing_type(), facts.other_variant(), facts.is_member_of("1A"), facts.stems().count());
        let canonical = itanium::spelled_out(&name);
        _ = (names::stem(&canonical), names::is_standard_library(&name));
        _ = (crate::symbols::readable(&name), crate::symbols::owner(&name), crate::symbols::is_made_by_compiler(&name));
        _ = (msvc::DecoratedMethod::parse(&name), msvc::class_name(&name));
        _ = Query::parse(&name).fit(&canonical);
    });
}

/// Stored files, and the comparison of a snapshot with a sound one.
pub fn snapshot(bytes: &[u8]) {
    static SOUND: LazyLock<Surface> = LazyLock::new(|| snapshot::parse(Path::new(PATH), BASELINE).unwrap());
    on_worker(|| {
        _ = config::parse(Path::new(PATH), bytes);
        if let Ok(surface) = snapshot::parse(Path::new(PATH), bytes) {
            compare(&SOUND, &surface);
            compare(&surface, &SOUND);
            let selection = compare::select(&surface, &["*".to_owned()]);
            compare(&compare::narrowed(surface, selection), &SOUND);
        }
    });
}
