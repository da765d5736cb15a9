//! Builds a hierarchy in a given form. Forms that share compiler flags share one compilation.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::contents::Contents;
use super::form::{Form, Linker, Package};
use crate::generator::{model::Hierarchy, source};
use crate::oracle::{DIALECT, Oracle};
use crate::support::Workdir;

const OBJECT: &str = "program.o";
const SPLIT_DWARF: &str = "program.dwo";
const LINKED: &str = "program";

/// Makes each value once, without holding up tests that want another.
struct Cache<T>(Mutex<BTreeMap<String, Arc<OnceLock<Arc<T>>>>>);

impl<T> Cache<T> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, key: String, make: impl FnOnce() -> T) -> Arc<T> {
        let cell = Arc::clone(self.0.lock().unwrap().entry(key).or_default());
        Arc::clone(cell.get_or_init(|| Arc::new(make())))
    }
}

pub fn oracle(seed: u64, hierarchy: &Hierarchy, form: &Form) -> Arc<Oracle> {
    static ORACLES: Cache<Oracle> = Cache::new();
    let key = format!("{seed} {:?} {:?} {:?}", form.oddities, form.compiler, form.code);
    ORACLES.get(key, || Oracle::ask(hierarchy, form.compiler, &form.code))
}

/// The file to inspect, and what it held before it was packed or stripped.
pub fn file(work: &Workdir, seed: u64, hierarchy: &Hierarchy, form: &Form) -> (PathBuf, Contents) {
    compile(work, seed, hierarchy, form);
    let is_linked = !matches!(form.package, Package::Object | Package::Archive | Package::ThinArchive);
    if is_linked {
        let link: Vec<_> = form.link.iter().map(String::as_str).collect();
        let inputs: &[_] = if form.package == Package::TwoUnits {
            work.write("client.cpp", source::client(hierarchy));
            &["client.cpp", OBJECT]
        } else {
            &[OBJECT]
        };
        let args = [DIALECT, inputs, &form.code, &form.debug, &link].concat();
        match form.linker {
            Linker::OfCompiler => _ = work.compile(form.compiler, &args, LINKED),
            Linker::MinGw => {
                // MinGW's g++ does not find lld, and its own linker drops no vtable.
                match link.contains(&"-fuse-ld=lld") {
                    true => work.run("clang++", [&["--target=x86_64-w64-mingw32"], inputs, &link].concat()),
                    false => work.run("x86_64-w64-mingw32-g++", [inputs, &link].concat()),
                };
                work.rename("a.exe", LINKED);
            }
            Linker::MachO(architecture) => work.link_macho(architecture, &[inputs, &link].concat(), LINKED),
        }
    }
    let code = if is_linked { LINKED } else { OBJECT };
    let dwarf = match form.linker {
        _ if is_split(form) => compile_unsplit(work, form),
        Linker::MachO(_) => OBJECT,
        _ => code,
    };
    let contents = Contents::read(work, code, form.goal.has_dwarf().then_some(dwarf));
    (work.path(package(work, form)), contents)
}

fn is_split(form: &Form) -> bool {
    form.debug.contains(&"-gsplit-dwarf")
}

fn compile(work: &Workdir, seed: u64, hierarchy: &Hierarchy, form: &Form) {
    static OBJECTS: Cache<Vec<u8>> = Cache::new();
    work.write("program.cpp", source::program(hierarchy));
    let args = [DIALECT, &form.code, &form.debug, &["-c", "program.cpp"]].concat();
    let run_compiler = || fs::read(work.compile(form.compiler, &args, OBJECT)).unwrap();
    if is_split(form) {
        // The object file names the directory of its .dwo file, so it cannot be shared.
        run_compiler();
    } else {
        work.write(
            OBJECT,
            &*OBJECTS.get(format!("{seed} {:?} {:?} {args:?}", form.oddities, form.compiler), run_compiler),
        );
    }
}

/// readelf 2.40 misreads the names in clang's `.dwo` files, so it is given the same DWARF in one piece.
fn compile_unsplit(work: &Workdir, form: &Form) -> &'static str {
    let args = [DIALECT, &form.code, &form.debug, &["-gno-split-dwarf", "-c", "program.cpp"]].concat();
    work.compile(form.compiler, &args, "unsplit.o");
    "unsplit.o"
}

fn package(work: &Workdir, form: &Form) -> &'static str {
    let remove = |name| fs::remove_file(work.path(name)).unwrap();
    match form.package {
        Package::Linked | Package::TwoUnits => {}
        Package::Object => return OBJECT,
        Package::Archive | Package::ThinArchive => {
            work.build_source(form.compiler, "struct Other { int i; } other;", &["-g", "-c"], "other.o");
            let mode = if form.package == Package::Archive { "rc" } else { "rcT" };
            work.run("ar", [mode, "program.a", "other.o", OBJECT]);
            return "program.a";
        }
        Package::Dwp(packer) => {
            work.run(packer, ["-e", LINKED, "-o", "program.dwp"]);
            remove(SPLIT_DWARF);
        }
        Package::DwzAltLink | Package::DwzSupplement => {
            // dwz moves to the common file what two programs share.
            fs::copy(work.path(LINKED), work.path("twin")).unwrap();
            let standard = (form.package == Package::DwzSupplement).then_some("--dwarf-5");
            work.run("dwz", standard.into_iter().chain(["-m", "common.debug", LINKED, "twin"]));
            assert!(work.path("common.debug").exists());
        }
        Package::DebugLink => {
            work.run("objcopy", ["--only-keep-debug", LINKED, "program.debug"]);
            work.run("objcopy", ["--strip-all", "--add-gnu-debuglink=program.debug", LINKED]);
        }
        Package::Dsym => {
            work.run("dsymutil", [LINKED]);
            remove(OBJECT);
        }
        Package::Stripped | Package::NoSectionHeaders => {
            work.run(
                if form.linker == Linker::OfCompiler { "strip" } else { "llvm-strip" },
                [LINKED, "-o", "stripped"],
            );
            if form.package == Package::NoSectionHeaders {
                work.write("stripped", without_section_headers(fs::read(work.path("stripped")).unwrap()));
            }
            return "stripped";
        }
    }
    LINKED
}

fn without_section_headers(mut elf64: Vec<u8>) -> Vec<u8> {
    let (table_offset, entry_size_count_and_names) = (0x28..0x30, 0x3a..0x40);
    elf64[table_offset].fill(0);
    elf64[entry_size_count_and_names].fill(0);
    elf64
}
