//! Holds the oracle's sources against each other. `Oracle::ask` itself holds
//! each dump against the assembly.

use super::assembly::Word;
use super::{Entry, Oracle, probe};
use crate::generator::generate;
use crate::support::effort::quick_or_long;
use crate::support::{Compiler, Workdir};

#[test]
fn generated_classes_hold_the_hard_cases() {
    let oracle = Oracle::ask(&generate(1, quick_or_long(100, 200)), Compiler::Gcc, &[]);
    let words = || oracle.assembly.values().flat_map(|table| &table.words);
    for prefix in ["_ZTh", "_ZTv", "_ZTc", "_ZTC", "_ZNK", "__cxa_pure_virtual", "__cxa_deleted_virtual"] {
        let found = words().any(|word| matches!(word, Word::Symbol(name, _) if name.starts_with(prefix)));
        assert!(found, "no table refers to {prefix}");
    }
    let layouts = || oracle.dump.layouts.values();
    let mut bases = layouts().flat_map(|layout| &layout.bases);
    assert!(bases.any(|base| base.is_virtual && base.offset == 0));
    assert!(layouts().any(|layout| layout.vptrs.len() > 3));
    assert!(layouts().any(|layout| layout.align == 64));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn clangs_record_dump_matches_a_running_program() {
    let hierarchy = generate(2, quick_or_long(40, 100));
    let oracle = Oracle::ask(&hierarchy, Compiler::Clang, &[]);
    let mut measured = probe::measure(&Workdir::new(), &hierarchy, Compiler::Clang, &[]);
    for (name, layout) in &oracle.dump.layouts {
        assert_eq!(layout.members, measured.remove(name).unwrap_or_default(), "{name}");
    }
}

/// clang names each entry's kind, which for g++ has to be worked out.
#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn both_compilers_dumps_give_the_same_kinds_of_entry() {
    let hierarchy = generate(3, quick_or_long(60, 200));
    let [gcc, clang] = [Compiler::Gcc, Compiler::Clang].map(|compiler| Oracle::ask(&hierarchy, compiler, &[]).dump);
    let kinds = |entries: &[Entry]| entries.iter().map(Entry::kind).collect::<Vec<_>>();
    let mut compared = 0;
    for (symbol, clang_entries) in &clang.tables {
        // Construction tables' names hold offsets, on which the compilers may differ.
        let Some(gcc_entries) = gcc.tables.get(symbol) else {
            continue;
        };
        // For a virtual base, clang's construction table starts with further vcall offsets.
        let extra = if symbol.starts_with("_ZTC") { clang_entries.len() - gcc_entries.len() } else { 0 };
        assert_eq!(kinds(gcc_entries), kinds(&clang_entries[extra..]), "{symbol}");
        compared += 1;
    }
    assert!(compared > hierarchy.classes.len(), "compared only {compared} tables");
}
