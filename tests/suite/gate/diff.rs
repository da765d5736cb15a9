//! What `diff` says beyond its verdict, and what it does when evidence is lacking.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{Report, arg, assert_refused, geo, library, snapshot_of, stripped};
use crate::support::json::text;
use crate::support::{Compiler::Gcc, Workdir, vtinspect};

/// Two builds of one source, the second with `NEW` defined.
fn releases(work: &Workdir, source: [&str; 2]) -> [PathBuf; 2] {
    [library(work, Gcc, source, &[], "old.so"), library(work, Gcc, source, &["-DNEW"], "new.so")]
}

const NESTED: [&str; 2] = [
    "struct Inner { int a;\n#ifdef NEW\nint b;\n#endif\n};\nstruct Outer { Inner inner; int z; };\nstruct Leaf : Outer { int y; };\nstruct Other { int n; };",
    "int get(Leaf* leaf) { return leaf->y; }\nint get(Other* other) { return other->n; }",
];

#[test]
fn a_root_cause_is_reported_once_with_its_line_and_path() {
    let work = Workdir::new();
    let [old, new] = releases(&work, NESTED);
    let report = Report::diff(&old, &new);
    assert!(report.findings().iter().all(|finding| finding["type"] == "Inner"), "{report}");
    let finding = report.only("size-changed");
    assert_eq!(finding["affected"], json!(["Outer", "Leaf"]));
    assert_eq!(finding["source"], json!({"file": "api.h", "line": 1}));
    assert_eq!(finding["exposed_by"], json!(["get(Leaf*)", "Leaf's base Outer", "Outer::inner"]));
}

#[test]
fn a_moved_slot_says_what_old_callers_reach() {
    let work = Workdir::new();
    let report = Report::diff(&geo(&work, &[], "old.so"), &geo(&work, &["-DNEXT_RELEASE"], "new.so"));
    let finding = report.only("slot-moved");
    assert_eq!(finding["subject"], "geo::Shape::edges() const");
    assert_eq!(finding["message"], "moved from slot 4 to slot 5: old callers now reach geo::Shape::corners() const");
}

#[test]
fn naming_classes_compares_just_those() {
    let work = Workdir::new();
    let [old, new] = releases(&work, NESTED);
    for old in [snapshot_of(&old), old] {
        assert!(Report::of(&["diff", arg(&old), arg(&new), "Other"]).is_clean());
        assert!(Report::of(&["diff", arg(&old), arg(&new), "Outer"]).is_breaking());
        let outcome = vtinspect(["diff", arg(&old), arg(&new), "Other", "Outre"]);
        assert!(outcome.code == Some(1) && outcome.stderr.contains("Outre"), "{}", outcome.stderr);
    }
}

#[test]
fn a_program_is_compared_by_its_classes() {
    let work = Workdir::new();
    let source = "struct State { COUNTER ticks; int id; } state; int main() { return state.id; }";
    let old = work.build_source(Gcc, source, &["-g", "-DCOUNTER=int"], "old");
    let new = work.build_source(Gcc, source, &["-g", "-DCOUNTER=long"], "new");
    assert!(Report::of(&["diff", arg(&old), arg(&new), "State"]).is_breaking());
    assert!(Report::diff(&old, &new).is_breaking());
    assert!(Report::diff(&snapshot_of(&old), &new).is_breaking());
    assert!(Report::diff(&old, &old).is_clean());
    let bare = stripped(&work, &old);
    assert_refused(&["diff", arg(&bare), arg(&bare)], &["nothing"]);
}

#[test]
fn a_library_of_one_source_file_is_compared_by_its_classes() {
    let work = Workdir::new();
    let [old, new] =
        releases(&work, ["", "struct Buf { Buf(); long a;\n#ifdef NEW\nlong b;\n#endif\n};\nBuf::Buf() {}"]);
    assert!(Report::diff(&old, &new).is_breaking());
}

#[test]
fn lost_evidence_fails_unless_it_is_allowed() {
    let work = Workdir::new();
    let full = geo(&work, &[], "full.so");
    let bare = stripped(&work, &full);
    let report = Report::diff(&full, &bare);
    assert!(report.is_breaking() && report.ids() == ["evidence-lost"], "{report}");
    assert!(Report::of(&["diff", arg(&full), arg(&bare), "--allow", "evidence-lost"]).is_clean());
    assert!(Report::diff(&full, &geo(&work, &["-g1"], "lines.so")).is_breaking());
    let report = Report::diff(&bare, &bare);
    assert!(report.is_clean() && text(&report.json["not_checked"][0]).contains("neither side has debug information"));
}

#[test]
fn an_allowance_for_a_class_covers_its_symbols() {
    let work = Workdir::new();
    let source = "void Log::put() {}\n#ifndef NEW\nvoid Log::flush() {}\n#endif";
    let [old, new] = releases(&work, ["struct Log { void put(); void flush(); };", source]);
    let allowing = |allowance| Report::of(&["diff", arg(&old), arg(&new), "--allow", allowance]).code;
    assert_eq!(["symbol-removed=Log", "symbol-removed=Other"].map(allowing), [0, 1]);
}

#[test]
fn damage_never_passes() {
    let work = Workdir::new();
    let good = geo(&work, &[], "good.so");
    work.run("objcopy", ["--dump-section", ".debug_info=info", "good.so"]);
    let mut info = fs::read(work.path("info")).unwrap();
    let half = info.len() / 2;
    info[half..].fill(0xff);
    work.write("info", info);
    work.run("objcopy", ["--update-section", ".debug_info=info", "good.so", "bad.so"]);
    let (bad, config) =
        (work.path("bad.so"), work.write("rules.toml", "[[class]]\nname = 'geo::Named'\nno-vptr = false"));
    for args in [
        &["diff", arg(&bad), arg(&good)][..],
        &["diff", arg(&good), arg(&bad)],
        &["audit", arg(&bad)],
        &["check", arg(&bad), "--config", arg(&config)],
    ] {
        let report = Report::of(args);
        assert!(report.is_breaking() && report.ids().contains(&"file-damaged"), "{args:?}: {report}");
    }
    assert_refused(&["snapshot", arg(&bad)], &["bad.so"]);
    assert_refused(&["diff", arg(&good), arg(&bad), "--allow", "file-damaged"], &["file-damaged"]);
}

#[test]
fn fail_on_sets_the_exit_code() {
    let work = Workdir::new();
    let [old, new] = releases(&work, ["", "int one() { return 1; }\n#ifdef NEW\nint two() { return 2; }\n#endif"]);
    let code = |level| Report::of(&["diff", arg(&old), arg(&new), "--fail-on", level]).code;
    assert_eq!(["breaking", "risky", "any"].map(code), [0, 0, 1]);
}

#[test]
fn symbol_versions_count() {
    let work = Workdir::new();
    let build = |script: &str, source: &str, output: &str| {
        work.write("versions", script);
        library(&work, Gcc, ["", source], &["-Wl,--version-script=versions"], output)
    };
    let plain = "extern \"C\" int get() { return 1; }";
    let both = r#"extern "C" { int get_1() { return 1; } double get_2() { return 2; } }
        asm(".symver get_1,get@V1"); asm(".symver get_2,get@@V2");"#;
    let first = build("V1 { global: get; local: *; };", plain, "first.so");
    let moved = build("V2 { global: get; local: *; };", plain, "moved.so");
    let kept = build("V1 { global: get; local: *; }; V2 { global: get; } V1;", both, "kept.so");
    assert_eq!(Report::diff(&first, &moved).only("symbol-version-changed")["severity"], "breaking");
    assert_eq!(Report::diff(&first, &kept).ids(), ["symbol-added"]);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++ -m32")]
fn files_for_different_machines_are_refused() {
    let work = Workdir::new();
    let (wide, narrow) = (geo(&work, &[], "wide.so"), geo(&work, &["-m32"], "narrow.so"));
    assert_refused(&["diff", arg(&snapshot_of(&wide)), arg(&narrow)], &["x86-64", "i386"]);
}

#[test]
fn an_enum_that_no_export_reaches_is_compared_when_it_is_named() {
    let work = Workdir::new();
    let header = "enum Option {\n#ifdef NEW\nAdded,\n#endif\nQuiet, Loud };";
    let [old, new] = releases(&work, [header, "int is_loud(int option) { return option == Loud; }"]);
    assert!(Report::of(&["diff", arg(&old), arg(&new), "Option"]).ids().contains(&"enumerator-changed"));
}

#[test]
fn an_instance_that_the_library_also_uses_is_not_dropped_silently() {
    let work = Workdir::new();
    let source = "#ifndef NEW\ntemplate int put(char*);\nint first(char* text) { return put(text); }\n#else\nint first(char*) { return 0; }\n#endif";
    let header = "template <class C> __attribute__((noinline)) int put(C* text) { return *text; }";
    let [old, new] = releases(&work, [header, source]);
    assert_eq!(Report::diff(&old, &new).only("symbol-removed")["severity"], "risky");
}

#[test]
fn type_units_change_nothing_whatever_is_linked_first() {
    let work = Workdir::new();
    work.write("first.c", "int helper(void) { return 0; }");
    work.run("gcc", ["-g", "-fPIC", "-c", "first.c"]);
    work.write("api.h", "struct B { long l; char c; B(); }; struct E : B { char e; E(); };");
    work.write("lib.cpp", "#include \"api.h\"\nB::B() {} E::E() {}");
    let build = |flag, output| work.compile(Gcc, &["-g", flag, "-shared", "-fPIC", "first.o", "lib.cpp"], output);
    assert!(Report::diff(&build("-O0", "old.so"), &build("-fdebug-types-section", "new.so")).is_clean());
}

#[test]
fn a_class_whose_stated_name_is_damaged_is_still_compared() {
    let work = Workdir::new();
    work.write("api.h", "struct Options { long first[1 + NEW]; int depth; };");
    super::two_releases(&work, "#include \"api.h\"\nint area(Options* o) { return o->depth; }", &[]);
    super::snapshot_of(&work.path("old/libl.so"));
    work.write("damaged.json", work.read("old/libl.json").replace("\"Options", "\"Optigns"));
    assert!(Report::within(&work, &["diff", "damaged.json", "new/libl.so"]).is_breaking());
}
