//! Changes random hierarchies, and holds `diff` to what the compiler says has moved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fastrand::Rng;

use super::{Report, library};
use crate::generator::model::{Body, Hierarchy, Member, MemberKind, Method, Signature};
use crate::generator::{generate, source};
use crate::oracle::assembly::Word;
use crate::oracle::{DIALECT, Oracle};
use crate::support::effort::{quick_or_long, setting};
use crate::support::{Compiler, Workdir};

const CLASSES: usize = 10;
const CHANGES_PER_SEED: usize = 4;

/// `VTINSPECT_MUTATION_SEEDS` asks for a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..setting("VTINSPECT_MUTATION_SEEDS").unwrap_or(quick_or_long(2, 5))
}

/// One edit that keeps the source valid. It need not move anything.
fn mutate(hierarchy: &Hierarchy, rng: &mut Rng) -> Hierarchy {
    let mut changed = hierarchy.clone();
    while changed == *hierarchy {
        let class = &mut changed.classes[rng.usize(..CLASSES)];
        let scalar = MemberKind::Scalar(["char", "short", "int", "double"][rng.usize(..4)]);
        let (members, methods) = (class.members.len(), class.methods.len());
        match rng.u32(..7) {
            0 => class.members.insert(rng.usize(..=members), Member { name: "added".to_owned(), kind: scalar }),
            1 if members > 0 => _ = class.members.remove(rng.usize(..members)),
            2 if members > 0 => class.members[rng.usize(..members)].kind = scalar,
            3 => rng.shuffle(&mut class.members),
            4 => rng.shuffle(&mut class.methods),
            5 => rng.shuffle(&mut class.bases),
            6 if methods > 0 => {
                let signature = Signature { name: "inserted", parameters: "", is_const: false };
                class
                    .methods
                    .insert(rng.usize(..=methods), Method { signature, is_covariant: false, body: Body::Inline(7) });
            }
            _ => {}
        }
    }
    changed
}

/// Where the compiler put each class's end, bases, members and virtual functions.
fn places(hierarchy: &Hierarchy) -> BTreeMap<String, Vec<String>> {
    let oracle = Oracle::ask(hierarchy, Compiler::Gcc, &["-O0"]);
    let mut places = BTreeMap::<_, Vec<_>>::new();
    let mut note = |what: String, place: String| places.entry(what).or_default().push(place);
    for (class, layout) in &oracle.dump.layouts {
        note(format!("sizeof {class}"), layout.size.to_string());
        layout.bases.iter().for_each(|base| note(format!("{class}'s {}", base.name), base.offset.to_string()));
        layout.members.iter().for_each(|(name, place)| note(format!("{class}::{name}"), format!("{place:?}")));
    }
    for (table, contents) in oracle.assembly.iter().filter(|(symbol, _)| symbol.starts_with("_ZTV")) {
        for (index, word) in contents.words.iter().enumerate() {
            if let Word::Symbol(function, _) = word
                && function.starts_with("_ZN")
            {
                note(format!("{function} in {table}"), index.to_string());
            }
        }
    }
    places.values_mut().for_each(|places| places.sort());
    places
}

fn build(work: &Workdir, hierarchy: &Hierarchy, flags: &[&str], output: &str) -> PathBuf {
    let header = source::declarations(hierarchy);
    let program = source::program(hierarchy);
    let flags = [DIALECT, &["-femit-class-debug-always"], flags].concat();
    library(work, Compiler::Gcc, [&header, program.strip_prefix(&header).unwrap()], &flags, output)
}

#[test]
fn whatever_the_compiler_moves_is_breaking() {
    let mut moves = 0;
    for seed in seeds() {
        let (work, hierarchy, mut rng) = (Workdir::new(), generate(seed, CLASSES), Rng::with_seed(seed));
        let (old, old_places) = (build(&work, &hierarchy, &[], "old.so"), places(&hierarchy));
        for _ in 0..CHANGES_PER_SEED {
            let changed = mutate(&hierarchy, &mut rng);
            let moved =
                places(&changed).into_iter().find(|(what, place)| old_places.get(what).is_some_and(|old| old != place));
            let Some((what, _)) = moved else { continue };
            let report = Report::diff(&old, &build(&work, &changed, &[], "new.so"));
            assert!(report.is_breaking(), "seed {seed}: {what} moved, but: {report}");
            moves += 1;
        }
    }
    println!("{moves} changes moved something");
    assert!(moves >= seeds().count(), "only {moves} changes moved anything");
}

#[test]
fn a_rebuild_gives_no_finding() {
    for seed in seeds() {
        let (work, hierarchy) = (Workdir::new(), generate(seed, CLASSES));
        let first = build(&work, &hierarchy, &["-O0", "-gdwarf-4"], "first.so");
        let second = build(&work, &hierarchy, &["-O2", "-fno-emit-class-debug-always"], "second.so");
        for report in [Report::diff(&first, &second), Report::diff(&second, &first)] {
            assert!(report.is_clean(), "seed {seed}: {report}");
        }
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn another_compiler_gives_no_finding() {
    for seed in seeds() {
        let (work, hierarchy) = (Workdir::new(), generate(seed, CLASSES));
        let gcc = build(&work, &hierarchy, &[], "gcc.so");
        let clang = work.compile(
            Compiler::Clang,
            &[DIALECT, &["-g", "-O1", "-fPIC", "-shared", "lib.cpp"]].concat(),
            "clang.so",
        );
        for report in [Report::diff(&gcc, &clang), Report::diff(&clang, &gcc)] {
            assert!(report.has_same_abi(), "seed {seed}: {report}");
        }
    }
}
