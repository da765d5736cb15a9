//! What `diff` and `check` could not compare is counted and named, and `--strict` fails on it.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Report, arg, assert_refused, geo, library, snapshot_of};
use crate::support::json::{list, text};
use crate::support::{Compiler::Gcc, Workdir, vtinspect};

fn strictly(old: &Path, new: &Path) -> Report {
    Report::of(&["diff", arg(old), arg(new), "--strict"])
}

#[test]
fn a_library_that_is_described_in_full_passes_strictly() {
    let work = Workdir::new();
    let file = library(&work, Gcc, ["struct Item { int n; };", "int get(Item* item) { return item->n; }"], &[], "a.so");
    let report = strictly(&file, &file);
    assert!(report.is_clean());
    assert_eq!(report.json["coverage"], json!({"checked": 1, "not_checked": 0}));
}

#[test]
fn a_class_that_is_only_declared_leaves_its_exports_unchecked() {
    let work = Workdir::new();
    let source = [
        "struct Listener { virtual int on_data() = 0; };",
        "int pump(Listener* listener) { return listener->on_data(); }\nint other() { return 1; }",
    ];
    let file = library(&work, Gcc, source, &[], "plain.so");
    let report = strictly(&file, &file);
    assert_eq!((report.code, &report.json["coverage"]), (1, &json!({"checked": 1, "not_checked": 1})));
    let gap = &list(&report.json["gaps"])[0];
    assert_eq!((&gap["subjects"], &gap["exports"]), (&json!(["Listener"]), &json!(["_Z4pumpP8Listener"])));

    let lenient = vtinspect(["diff", arg(&file), arg(&file)]);
    assert!(lenient.code == Some(0) && lenient.stdout.trim_end().ends_with("; 1 not checked"), "{}", lenient.stdout);

    let cure = "-femit-class-debug-always";
    assert!(text(&gap["cure"]).contains(cure));
    let whole = library(&work, Gcc, source, &[cure], "whole.so");
    assert!(strictly(&whole, &whole).is_clean());
}

/// A library of two units, the second compiled with `flag`.
fn with_second_unit(work: &Workdir, flag: &str, output: &str) -> PathBuf {
    work.write("second.h", "struct Second { int n; };");
    let second = "#include \"second.h\"\nint get(Second* second) { return second->n; }";
    work.build_source(Gcc, second, &["-c", "-fPIC", flag], "second.o");
    library(
        work,
        Gcc,
        ["struct First { int n; };", "int get(First* first) { return first->n; }"],
        &["second.o"],
        output,
    )
}

#[test]
fn a_unit_that_lost_its_types_is_lost_evidence_and_cannot_update_a_baseline() {
    let work = Workdir::new();
    let baseline = snapshot_of(&with_second_unit(&work, "-g", "whole.so"));
    let (before, config) = (work.read("whole.json"), work.write("vtinspect.toml", "baseline = 'whole.json'"));
    for flag in ["-g0", "-g1"] {
        let part = with_second_unit(&work, flag, "part.so");
        let report = Report::diff(&baseline, &part);
        assert!(report.is_breaking() && text(&report.only("evidence-lost")["message"]).contains("second.o.cpp"));
        assert_refused(&["check", arg(&part), "--config", arg(&config), "--update"], &["would lose"]);
        assert_eq!(work.read("whole.json"), before);
    }
}

#[test]
fn a_stray_export_does_not_hide_the_classes_of_a_program() {
    let work = Workdir::new();
    let source =
        "struct State { COUNTER ticks; int id; } state; int hook() { return 0; } int main() { return state.id; }";
    let build = |counter, output| {
        work.build_source(Gcc, source, &["-g", counter, "-Wl,--export-dynamic-symbol=_Z4hookv"], output)
    };
    assert!(Report::diff(&build("-DCOUNTER=int", "old"), &build("-DCOUNTER=long", "new")).is_breaking());
}

#[track_caller]
fn assert_one_export_is_in(language: &str, file: &Path) {
    let report = strictly(file, file);
    assert_eq!(
        (report.code, &report.json["coverage"]),
        (1, &json!({"checked": 0, "not_checked": 1})),
        "{}",
        report.json
    );
    assert!(text(&report.json["not_checked"][0]).contains(language), "{}", report.json);
}

#[test]
fn an_export_in_rust_is_not_checked() {
    let work = Workdir::new();
    work.write("lib.rs", "#[no_mangle] pub extern \"C\" fn twice(n: i32) -> i32 { n.wrapping_mul(2) }");
    work.run("rustc", ["-g", "--crate-type=cdylib", "lib.rs"]);
    assert_one_export_is_in("Rust", &work.path("liblib.so"));
}

#[test]
#[cfg_attr(not(has_gfortran), ignore = "needs gfortran")]
fn an_export_in_fortran_is_not_checked() {
    let work = Workdir::new();
    work.write("lib.f90", "subroutine twice(n)\ninteger n\nn = 2 * n\nend\n");
    work.run("gfortran", ["-g", "-shared", "-fPIC", "lib.f90", "-o", "lib.so"]);
    assert_one_export_is_in("Fortran", &work.path("lib.so"));
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++ -m32")]
fn a_type_of_the_runtime_counts_where_it_crosses_the_interface() {
    let work = Workdir::new();
    let source = ["#include <time.h>", "extern \"C\" long nanoseconds(timespec* time) { return time->tv_nsec; }"];
    let old = library(&work, Gcc, source, &["-m32"], "old.so");
    let new = library(&work, Gcc, source, &["-m32", "-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"], "new.so");
    assert!(Report::diff(&old, &new).is_breaking());
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn passing_on_a_machine_without_rules_is_not_checked() {
    let work = Workdir::new();
    let source = ["union Number { double d; MORE };", "double get(Number number) { return number.d; }"];
    let build = |more, output| {
        let flags = ["--target=riscv64-linux-gnu", "-mno-relax", "-nostdlib", "-fuse-ld=lld", more];
        library(&work, crate::support::Compiler::Clang, source, &flags, output)
    };
    let report = strictly(&build("-DMORE=", "old.so"), &build("-DMORE=long n;", "new.so"));
    assert!(report.code == 1 && text(&report.json["not_checked"][0]).contains("way of passing"), "{}", report.json);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the snapshot is of x86-64")]
fn a_fact_that_format_1_lacks_gives_no_finding() {
    let work = Workdir::new();
    let source = |qualifier| format!("extern {qualifier} int verbose = 1;");
    let old = snapshot_of(&library(&work, Gcc, ["", &source("")], &[], "old.so"));
    let new = library(&work, Gcc, ["", &source("const")], &[], "new.so");
    assert!(Report::diff(&old, &new).is_breaking());

    let first =
        work.write("first.json", work.read("old.json").replace("\"schema_version\": 3", "\"schema_version\": 1"));
    let report = Report::diff(&first, &new);
    assert_eq!((report.code, report.ids(), &report.json["coverage"]["not_checked"]), (3, vec![], &json!(1)));
    assert!(Report::diff(&work.write("geo.json", super::snapshot::FORMAT_1), &geo(&work, &[], "geo.so")).is_clean());
}

#[test]
fn a_debug_file_that_cannot_be_had_never_passes() {
    let work = Workdir::new();
    let file = library(&work, Gcc, ["struct Item { int n; };", "int get(Item* item) { return item->n; }"], &[], "a.so");
    work.run("objcopy", ["--only-keep-debug", "a.so", "a.debug"]);
    work.run("objcopy", ["--strip-debug", "--add-gnu-debuglink=a.debug", "a.so"]);
    assert!(strictly(&file, &file).is_clean());

    let whole = work.bytes("a.debug");
    for damaged in [&whole[..whole.len() / 2], b"", b"<html>Not found</html>"] {
        work.write("a.debug", damaged);
        assert_eq!(Report::diff(&file, &file).ids(), ["file-damaged"]);
        assert_refused(&["snapshot", arg(&file)], &["a.debug"]);
    }

    std::fs::remove_file(work.path("a.debug")).unwrap();
    assert!(Report::diff(&file, &file).is_clean());
    assert_eq!(Report::of(&["diff", arg(&file), arg(&file), "--debuginfod"]).ids(), ["file-damaged"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn the_conventions_of_i386_are_told_apart() {
    let work = Workdir::new();
    let source = ["", "extern \"C\" CONVENTION int add(int a, int b) { return a + b; }"];
    let build = |convention: &str, output| {
        let define = format!("-DCONVENTION=__attribute__(({convention}))");
        library(&work, crate::support::Compiler::Clang, source, &["-m32", "-nostdlib", &define], output)
    };
    let usual = build("cdecl", "usual.so");
    for convention in ["stdcall", "fastcall", "thiscall"] {
        assert_eq!(Report::diff(&usual, &build(convention, "other.so")).ids(), ["convention-changed"], "{convention}");
    }
}
