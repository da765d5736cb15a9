//! Damaged copies of the fixtures. `VTINSPECT_MUTANTS` and `VTINSPECT_SEED` ask for more, or others.

use std::ops::Range;

use fastrand::Rng;
use object::{Object, ObjectSection};

use super::{PATIENCE, confined};
use crate::support::effort::{quick_or_long, setting};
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

#[test]
fn damaged_files_get_an_answer_or_a_message() {
    run_on_mutants(&INSPECTIONS);
}

#[test]
fn damaged_files_pass_no_gate_with_a_warning() {
    run_on_mutants(&GATES);
}

fn run_on_mutants(commands: &[&[&str]]) {
    let dir = Workdir::new();
    dir.add_fixture("measure.h");
    let build =
        |(fixture, flags): (&str, &[&str])| std::fs::read(dir.build_fixture(Compiler::Gcc, fixture, flags)).unwrap();
    let files = FORMS.map(build).map(|file| (targets(&file), file));
    let (seed, seconds) = (setting("VTINSPECT_SEED").unwrap_or(1), setting("VTINSPECT_SECONDS").unwrap_or(PATIENCE));
    let (mut rng, mut by_code) = (Rng::with_seed(seed), [0; 3]);
    for number in 0..setting("VTINSPECT_MUTANTS").unwrap_or(quick_or_long(24, 160)) {
        let (targets, file) = &files[number % files.len()];
        let mut mutant = file.clone();
        damage(&mut mutant, targets[rng.usize(..targets.len())].clone(), &mut rng);
        dir.write("original", file);
        dir.write("mutant", mutant);
        for command in commands {
            let outcome = confined(&dir, seconds, command);
            let context =
                format!("mutant {number} of seed {seed}, {command:?}: {:?}\n{}", outcome.code, outcome.stderr);
            assert!(matches!(outcome.code, Some(0..=2)), "{context}");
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
