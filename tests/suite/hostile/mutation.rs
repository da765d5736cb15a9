//! Damaged copies of the fixtures. `VTINSPECT_MUTANTS` and `VTINSPECT_SEED` ask for more, or others.

use std::ops::Range;

use fastrand::Rng;
use object::{Object, ObjectSection};

use super::{PATIENCE, confined};
use crate::support::effort::{quick_or_long, setting};
use crate::support::platforms::{WINDOWS_X64, WINDOWS_X86};
use crate::support::{Compiler, Workdir};

const FORMS: [(&str, &[&str]); 8] = [
    ("construction.cpp", &["-g"]),
    ("types.cpp", &["-g", "-std=c++20", "-c"]),
    ("casts.cpp", &["-g", "-gdwarf-4", "-fdebug-types-section", "-shared", "-fPIC"]),
    ("polymorphic_virtual_base.cpp", &["-g", "-gz", "-O2", "-fno-pie", "-no-pie"]),
    ("diamond.cpp", &["-g", "-fno-rtti", "-Wl,-z,pack-relative-relocs"]),
    ("construction.cpp", &[]),
    ("construction.cpp", &["-s"]),
    ("casts.cpp", &["-s", "-fno-pie", "-no-pie"]),
];

const INSPECTIONS: [&[&str]; 3] = [
    &["mutant", "--all"],
    &["mutant", "*", "--all", "--casts", "--construction", "--reorder", "--expand", "--derived"],
    &["mutant", "--format", "html"],
];

const GATES: [&[&str]; 2] = [&["diff", "original", "mutant"], &["audit", "mutant"]];

/// The headers and each section that we read, so that small ones get their share of the damage.
fn targets(file: &[u8]) -> Vec<Range<usize>> {
    let elf = object::File::parse(file).unwrap();
    let is_read =
        |name: &str| ["debug", "sym", "str", "rel", "dyn", "data", "eh_frame"].iter().any(|part| name.contains(part));
    let sections = elf.sections().filter(|section| section.name().is_ok_and(is_read));
    let ranges =
        sections.filter_map(|section| section.file_range()).map(|(start, len)| start as usize..(start + len) as usize);
    let section_headers = file.len() - 64 * elf.sections().count()..file.len();
    let weight = |range: &Range<usize>| 1 + range.len().ilog2().saturating_sub(7) as usize;
    let large_enough = ranges.chain([0..512, section_headers]).filter(|range| range.len() >= 16);
    large_enough.flat_map(|range| vec![range.clone(); weight(&range)]).collect()
}

fn damage(file: &mut [u8], target: Range<usize>, rng: &mut Rng) {
    for _ in 0..1 << rng.u32(0..4) {
        let mut place = |align: usize| target.start + rng.usize(..target.len() - 8) / align * align;
        let (byte, word, other) = (place(1), place(4), place(4));
        match rng.u32(0..6) {
            0 => file[byte] ^= 1 << rng.u32(0..8),
            1 => file[byte] = rng.u8(..),
            2 => file[byte] = file[byte].wrapping_add_signed(rng.i8(-8..=8)),
            3 => file.copy_within(other..other + 8, word),
            4 => file[word..][..4].copy_from_slice(&[0, 1, i32::MAX, i32::MIN, -1][rng.usize(..5)].to_le_bytes()),
            _ => file[word..][..8].copy_from_slice(&[0, 1 << 40, i64::MAX, i64::MIN, -8][rng.usize(..5)].to_le_bytes()),
        }
    }
}

/// One that is not all zeros, or the first, which has the headers.
fn blocks(file: &[u8]) -> Vec<Range<usize>> {
    let used = file.chunks_exact(256).enumerate().filter(|(_, block)| block.iter().any(|byte| *byte != 0));
    used.map(|(index, _)| 256 * index..256 * (index + 1)).chain([0..512, 0..1024]).collect()
}

/// A sound file, and where to damage it.
struct Victim {
    bytes: Vec<u8>,
    targets: Vec<Range<usize>>,
    /// If it is a PDB that is read through its binary: that binary.
    binary: Option<Vec<u8>>,
}

fn elf_files(dir: &Workdir) -> Vec<Victim> {
    dir.add_fixture("measure.h");
    let build =
        |(fixture, flags): (&str, &[&str])| std::fs::read(dir.build_fixture(Compiler::Gcc, fixture, flags)).unwrap();
    FORMS.map(build).map(|bytes| Victim { targets: targets(&bytes), bytes, binary: None }).into()
}

const WITHOUT_HEADERS: &str = "
struct A { virtual A* f() { return this; } virtual ~A() {} int a : 3; };
struct B : virtual A { B() {} B* f() override { return this; } virtual void g(int) {} char b[3]; };
struct C : virtual A { enum E { e } c; union { double d; int B::*m; }; };
struct D : B, C { static int s; };
EXPORT D make(C) { return D(); }
int main() {}
";

fn files_of_other_platforms(dir: &Workdir) -> Vec<Victim> {
    dir.write("d.cpp", WITHOUT_HEADERS);
    let victim = |name: &str, binary| Victim { bytes: dir.bytes(name), targets: blocks(&dir.bytes(name)), binary };
    let (mut all, export) = (Vec::new(), "-DEXPORT=__declspec(dllexport)");
    for target in [WINDOWS_X86, WINDOWS_X64] {
        dir.build_pe(&["d.cpp"], &[target, export], &["/pdbaltpath:d.pdb"], "d.dll");
        all.extend([victim("d.pdb", None), victim("d.pdb", Some(dir.bytes("d.dll"))), victim("d.dll", None)]);
    }
    dir.run("x86_64-w64-mingw32-g++", [export, "-g", "-shared", "-w", "d.cpp", "-o", "mingw.dll"]);
    dir.build_dylib("arm64", "d.cpp", &["-DEXPORT="], "d.dylib");
    dir.link_macho("arm64", &["-dylib", "-fixup_chains", "-S", "d.dylib.o"], "chained.dylib");
    let dwarf = "d.dylib.dSYM/Contents/Resources/DWARF/d.dylib";
    all.extend(["mingw.dll", "d.dylib", "d.dylib.o", "chained.dylib", dwarf].map(|name| victim(name, None)));
    all
}

/// Stripped libraries, to be damaged only in their code and in what leads to that.
fn files_of_code(dir: &Workdir) -> Vec<Victim> {
    let build = |flags: &[&str]| {
        let flags = [flags, &["-s", "-shared", "-fPIC"]].concat();
        let bytes =
            std::fs::read(dir.build_source(Compiler::Gcc, crate::evidence::stripped::SHAPES, &flags, "l.so")).unwrap();
        let elf = object::File::parse(&*bytes).unwrap();
        let range =
            |name| elf.section_by_name(name)?.file_range().map(|(start, len)| start as usize..(start + len) as usize);
        // The headers are there so that some mutants are refused.
        let sections = [".text", ".text", ".text", ".plt", ".eh_frame", ".rela.dyn"].into_iter().filter_map(range);
        Victim { targets: sections.chain(std::iter::once(0..24)).collect(), bytes, binary: None }
    };
    [&["-O0"][..], &["-O2"], &["-O2", "-fno-rtti", "-fvisibility=hidden"]].map(build).into()
}

#[test]
fn damaged_code_gets_an_answer_or_a_message() {
    let debug_file = ["mutant", "*", "--format", "dwarf", "-o", "mutant.debug"];
    run_on_mutants(files_of_code, &[&["mutant", "*"], &["mutant", "*", "--format", "c"], &debug_file, &["mutant"]]);
}

#[test]
fn damaged_files_get_an_answer_or_a_message() {
    run_on_mutants(elf_files, &INSPECTIONS);
}

#[test]
fn damaged_files_pass_no_gate_with_a_warning() {
    run_on_mutants(elf_files, &GATES);
}

#[test]
#[cfg_attr(not(all(has_lld_link, has_ld64, has_mingw)), ignore = "needs the linkers for Windows and macOS")]
fn so_it_is_with_those_of_windows_and_macos() {
    run_on_mutants(files_of_other_platforms, &[&INSPECTIONS[..], &GATES].concat());
}

fn run_on_mutants(build: fn(&Workdir) -> Vec<Victim>, commands: &[&[&str]]) {
    let dir = Workdir::new();
    let files = build(&dir);
    let sound_pdb = std::fs::read(dir.path("d.pdb")).unwrap_or_default();
    let (seed, seconds) = (setting("VTINSPECT_SEED").unwrap_or(1), setting("VTINSPECT_SECONDS").unwrap_or(PATIENCE));
    let (mut rng, mut by_code) = (Rng::with_seed(seed), [0; 4]);
    for number in 0..setting("VTINSPECT_MUTANTS").unwrap_or(quick_or_long(24, 160)) {
        let Victim { bytes: file, targets, binary } = &files[number % files.len()];
        let mut mutant = file.clone();
        damage(&mut mutant, targets[rng.usize(..targets.len())].clone(), &mut rng);
        dir.write("original", binary.as_ref().unwrap_or(file));
        dir.write("mutant", binary.as_ref().unwrap_or(&mutant));
        match binary {
            Some(_) => dir.write("d.pdb", mutant),
            None => dir.write("d.pdb", &sound_pdb),
        };
        for command in commands {
            let outcome = confined(&dir, seconds, command);
            let context =
                format!("mutant {number} of seed {seed}, {command:?}: {:?}\n{}", outcome.code, outcome.stderr);
            assert!(matches!(outcome.code, Some(0..=3)), "{context}");
            assert!(outcome.code == Some(0) || !(outcome.stderr.is_empty() && outcome.stdout.is_empty()), "{context}");
            let is_gate = command[0] != "mutant";
            assert!(!(is_gate && outcome.code == Some(0) && outcome.stderr.contains("warning:")), "{context}");
            assert!(
                !(outcome.stdout + &outcome.stderr).contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')),
                "{context}"
            );
            by_code[outcome.code.unwrap() as usize] += 1;
        }
    }
    println!("runs by exit code: {by_code:?}");
    assert!(by_code[0] > 0 && by_code[2] > 0, "the damage must be neither always fatal nor always harmless");
}
