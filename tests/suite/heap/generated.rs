//! The census of generated programs. `VTINSPECT_HEAPS` and `VTINSPECT_SEED` ask for more, or others.

use super::generator::{CLASSES, counting_program};
use super::{Crash, counts, row};
use crate::support::Compiler;
use crate::support::effort::{quick_or_long, setting};

/// Each toolchain gets programs of its own, from `first_seed` on.
fn counts_are_exact(compiler: Compiler, flags: &[&str], first_seed: u64) {
    let first = first_seed + setting("VTINSPECT_SEED").unwrap_or(0);
    for seed in first..first + setting("VTINSPECT_HEAPS").unwrap_or(quick_or_long(1, 4)) {
        let optimisation = if seed % 4 == 3 { "-O2" } else { "-O0" };
        let crash = Crash::built_by(compiler, &counting_program(seed), &[flags, &["-g", optimisation]].concat(), &[]);
        let report = crash.report(&[]);
        for class in 0..CLASSES {
            let name = format!("T{class}");
            assert_eq!(counts(&report, [&name]), [crash.number(class)], "seed {seed}: {}", row(&report, &name));
        }
        assert!((0..CLASSES).map(|class| crash.number(class)).sum::<u64>() > 100);
        assert!(report["arenas"].as_u64() > Some(1) && report["threads"] == 4);
    }
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn every_count_is_exact_with_gcc() {
    counts_are_exact(Compiler::Gcc, &[], 100);
}

#[test]
#[cfg_attr(not(all(has_gdb, has_clang)), ignore = "needs gdb and clang")]
fn every_count_is_exact_with_clang() {
    counts_are_exact(Compiler::Clang, &[], 200);
}

#[test]
#[cfg_attr(not(all(has_gdb, has_clang, has_libcxx)), ignore = "needs gdb, clang and libc++")]
fn every_count_is_exact_with_libcxx() {
    counts_are_exact(Compiler::Clang, &["-stdlib=libc++"], 300);
}
