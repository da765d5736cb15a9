//! Every finding id is raised by a test.
//!
//! For a new id, name it as `finds` in a pair of `fixtures/abi`. If two releases of a library cannot show it,
//! add a row to `SCENARIOS`. Either fails unless the program then raises it.

use std::collections::BTreeSet;
use std::fs;

use super::audit::{SHAPE, SUBCLASS, outdated};
use super::inlined::edits_to_a_header;
use super::interfaces::{HIDDEN_TYPEINFO, OTHER_KIND, OTHER_RESULT, symbolic};
use super::needs::{a_further_library, a_later_version};
use super::{Report, arg, library, pairs, stripped};
use crate::support::Compiler::{Clang, Gcc};
use crate::support::json::{list, text};
use crate::support::platforms::WINDOWS_X64;
use crate::support::{Workdir, vtinspect};

/// Each row reads `scenario => [the ids that it must raise]`, and is a test of that name.
macro_rules! scenarios {
    ($($(#[$attribute:meta])* $scenario:ident => $ids:expr,)*) => {
        const SCENARIOS: &[&[&str]] = &[$(&$ids),*];

        mod raised_by {$(
            #[test]
            $(#[$attribute])*
            fn $scenario() {
                super::assert_raises(super::$scenario, &$ids);
            }
        )*}
    };
}

scenarios! {
    a_truncated_file => ["file-damaged"],
    stripping => ["evidence-lost"],
    a_renamed_library => ["library-removed", "library-added"],
    another_soname => ["soname-changed"],
    a_further_library => ["library-needed"],
    a_later_version => ["version-needed"],
    edits_to_a_header => ["constant-changed", "default-changed", "inline-changed", "callback-changed", "noexcept-lost"],
    #[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
    swapped_ordinals => ["ordinal-changed"],
    #[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
    a_dropped_reexport => ["reexport-removed"],
    another_symbol_version => ["symbol-version-changed"],
    a_function_made_inline => ["symbol-made-inline"],
    #[cfg_attr(not(all(has_clang, target_arch = "x86_64")), ignore = "needs clang++ on x86-64")]
    another_calling_convention => ["convention-changed"],
    a_hidden_vtable => ["table-hidden"],
    a_narrower_mirror => ["mirror-mismatch"],
    a_renamed_class_under_a_glob => ["class-removed", "class-added"],
    broken_rules => [
        "rule-size", "rule-align", "rule-padding", "rule-offset", "rule-slot", "rule-vptr", "rule-cache-lines",
        "rule-unmatched", "allow-unused",
    ],
    a_rule_on_a_stripped_file => ["rule-undecided"],
    two_definitions => ["odr-violation"],
    a_base_that_grew => ["layout-mismatch"],
    a_base_with_a_new_slot => ["vtable-mismatch"],
    #[cfg_attr(not(target_arch = "x86_64"), ignore = "needs copy relocations in a PIE")]
    an_array_that_grew => ["copy-size-mismatch"],
    the_old_string_abi => ["string-abi-mix"],
    a_result_of_another_type => ["signature-mismatch"],
    a_function_that_became_data => ["symbol-kind-mismatch"],
    #[cfg_attr(not(all(has_clang, has_libcxx)), ignore = "needs clang++ and libc++")]
    a_hidden_typeinfo => ["typeinfo-duplicated"],
    #[cfg_attr(not(target_arch = "x86_64"), ignore = "needs copy relocations in a PIE")]
    a_symbolic_library => ["copy-ignored"],
    a_library_without_rtti => ["symbol-missing"],
    a_library_without_the_version => ["version-missing"],
    a_deleted_library => ["library-missing"],
}

#[test]
fn every_id_is_raised_by_a_pair_or_a_scenario() {
    let schema = vtinspect(["schema", "findings"]).json();
    let declared: BTreeSet<_> =
        list(&schema["$defs"]["FindingId"]["oneOf"]).iter().map(|id| text(&id["const"])).collect();
    let by_pairs = pairs::demanded_ids();
    let raised: BTreeSet<_> = by_pairs.iter().map(String::as_str).chain(SCENARIOS.concat()).collect();

    let untested: Vec<_> = declared.difference(&raised).collect();
    assert!(untested.is_empty(), "no test raises {untested:?}; add a pair that `finds` each, or a scenario");
    assert_eq!(declared, raised, "a test expects an id that the schema lacks");
}

fn assert_raises(scenario: fn(&Workdir) -> Report, ids: &[&str]) {
    let report = scenario(&Workdir::new());
    for id in ids {
        assert!(report.ids().contains(id), "no {id} in: {report}");
    }
}

/// Compares two builds of one source, each with its flag.
fn diff_builds(work: &Workdir, source: [&str; 2], [old, new]: [&str; 2], classes: &[&str]) -> Report {
    let (old, new) = (library(work, Gcc, source, &[old], "old.so"), library(work, Gcc, source, &[new], "new.so"));
    Report::of(&[&["diff", arg(&old), arg(&new)], classes].concat())
}

/// Audits a program whose library was built again with `flag`.
fn audit_outdated(work: &Workdir, source: [&str; 2], main: &str, flag: &str) -> Report {
    Report::of(&["audit", arg(&outdated(work, source, main, flag))])
}

fn a_truncated_file(work: &Workdir) -> Report {
    let whole = library(work, Gcc, SHAPE, &[], "whole.so");
    work.write("cut.so", &fs::read(whole).unwrap()[..100]);
    Report::of(&["audit", arg(work.root())])
}

fn stripping(work: &Workdir) -> Report {
    let full = library(work, Gcc, SHAPE, &[], "full.so");
    Report::diff(&full, &stripped(work, &full))
}

fn another_soname(work: &Workdir) -> Report {
    diff_builds(work, SHAPE, ["-Wl,-soname,libapi.so.1", "-Wl,-soname,libapi.so.2"], &[])
}

fn swapped_ordinals(work: &Workdir) -> Report {
    for (side, exports) in [("old", ["/export:f,@2", "/export:g,@1"]), ("new", ["/export:f,@1", "/export:g,@2"])] {
        let source = format!("{side}/l.cpp");
        work.write(&source, "extern \"C\" { int f() { return 1; } int g() { return 2; } }");
        work.build_pe(&[&source], &[WINDOWS_X64], &exports, &format!("{side}/l.dll"));
    }
    Report::within(work, &["diff", "old/l.dll", "new/l.dll"])
}

fn a_dropped_reexport(work: &Workdir) -> Report {
    work.write("l.cpp", "int f() { return 1; }");
    work.run("clang++", ["--target=arm64-apple-macos12", "-c", "l.cpp"]);
    let dylib = ["-dylib", "l.o", "-install_name"];
    work.link_macho("arm64", &[&dylib[..], &["/nowhere/libcore.dylib"]].concat(), "core");
    work.link_macho("arm64", &[&dylib[..], &["libl.dylib", "-reexport_library", "core"]].concat(), "old.dylib");
    work.link_macho("arm64", &[&dylib[..], &["libl.dylib"]].concat(), "new.dylib");
    Report::within(work, &["diff", "old.dylib", "new.dylib"])
}

fn another_symbol_version(work: &Workdir) -> Report {
    work.write("v1", "V1 { global: *; };");
    work.write("v2", "V2 { global: *; };");
    diff_builds(work, SHAPE, ["-Wl,--version-script=v1", "-Wl,--version-script=v2"], &[])
}

/// No pair, since a snapshot leaves out the library's incidental copy, and so gets `symbol-removed`.
fn a_function_made_inline(work: &Workdir) -> Report {
    let source = "LINKAGE int Item::get() { return n; } int (Item::*getter)() = &Item::get;";
    diff_builds(work, ["struct Item { int n; LINKAGE int get(); };", source], ["-DLINKAGE=", "-DLINKAGE=inline"], &[])
}

/// No pair, since g++ does not state conventions.
fn another_calling_convention(work: &Workdir) -> Report {
    let source = ["CALLED int less(int, int);", "CALLED int less(int a, int b) { return a - b; }"];
    let old = library(work, Clang, source, &["-DCALLED="], "old.so");
    Report::diff(&old, &library(work, Clang, source, &["-DCALLED=__attribute__((ms_abi))"], "new.so"))
}

fn a_hidden_vtable(work: &Workdir) -> Report {
    work.write("hide.map", "{ global: *; local: _ZTV4Leaf; _ZTI4Leaf; };");
    let source = ["struct Leaf { virtual int f() { return 0; } }; Leaf* make();", "Leaf* make() { return new Leaf; }"];
    diff_builds(work, source, ["-O1", "-Wl,--version-script=hide.map"], &[])
}

fn a_narrower_mirror(work: &Workdir) -> Report {
    super::conventions::with_mirror(work, "int n;")
}

fn a_renamed_class_under_a_glob(work: &Workdir) -> Report {
    let source = ["namespace geo { struct NAME { int x; }; }", "geo::NAME origin;"];
    diff_builds(work, source, ["-DNAME=Point", "-DNAME=Spot"], &["geo::*"])
}

fn broken_rules(work: &Workdir) -> Report {
    let source = ["struct Item { virtual void first(); char tag; long data[20]; };", "void Item::first() {}"];
    let rules = "
        [[class]]
        name = 'Item'
        size = 1
        align = 1
        max-padding = 0
        max-cache-lines = 1
        no-vptr = true
        offsets = { tag = 0, absent = 0 }
        slots = { first = 1 }

        [[allow]]
        id = 'rule-undecided'
        reason = 'there is none'";
    let file = library(work, Gcc, source, &[], "lib.so");
    Report::of(&["check", arg(&file), "--config", arg(&work.write("rules.toml", rules))])
}

fn a_rule_on_a_stripped_file(work: &Workdir) -> Report {
    let file = library(work, Gcc, SHAPE, &["-s"], "lib.so");
    Report::of(&[
        "check",
        arg(&file),
        "--config",
        arg(&work.write("rules.toml", "[[class]]\nname = 'Shape'\nsize = 16")),
    ])
}

fn two_definitions(work: &Workdir) -> Report {
    let source = ["struct Counter { WIDTH n; };", "WIDTH get(Counter* counter, WIDTH) { return counter->n; }"];
    library(work, Gcc, source, &["-c", "-DWIDTH=int"], "narrow.o");
    Report::of(&["audit", arg(&library(work, Gcc, source, &["narrow.o", "-DWIDTH=long"], "lib.so"))])
}

fn a_base_that_grew(work: &Workdir) -> Report {
    audit_outdated(work, SHAPE, SUBCLASS, "-DMEMBER")
}

fn a_base_with_a_new_slot(work: &Workdir) -> Report {
    audit_outdated(work, SHAPE, SUBCLASS, "-DSLOT")
}

fn an_array_that_grew(work: &Workdir) -> Report {
    let source = ["#ifndef N\n#define N 4\n#endif\nextern char table[N];", "char table[N];"];
    audit_outdated(work, source, "int main() { return table[0]; }", "-DN=8")
}

fn the_old_string_abi(work: &Workdir) -> Report {
    let source = ["#include <bits/stringfwd.h>\nint length(std::string*);", "int length(std::string*) { return 0; }"];
    audit_outdated(work, source, "int main() { return length(nullptr); }", "-D_GLIBCXX_USE_CXX11_ABI=0")
}

fn a_result_of_another_type(work: &Workdir) -> Report {
    OTHER_RESULT.upgrade(work).1
}

fn a_function_that_became_data(work: &Workdir) -> Report {
    OTHER_KIND.upgrade(work).1
}

fn a_hidden_typeinfo(work: &Workdir) -> Report {
    HIDDEN_TYPEINFO.upgrade(work).1
}

fn a_symbolic_library(work: &Workdir) -> Report {
    symbolic(work)
}

fn a_library_without_rtti(work: &Workdir) -> Report {
    audit_outdated(work, SHAPE, SUBCLASS, "-fno-rtti")
}

fn a_deleted_library(work: &Workdir) -> Report {
    let program = outdated(work, SHAPE, SUBCLASS, "-O0");
    fs::remove_file(work.path("libapi.so")).unwrap();
    Report::of(&["audit", arg(&program)])
}

fn a_renamed_library(work: &Workdir) -> Report {
    for (folder, name) in [("old", "old/libfirst.so"), ("new", "new/libsecond.so")] {
        fs::create_dir(work.path(folder)).unwrap();
        library(work, Gcc, ["", "int f() { return 0; }"], &[], name);
    }
    Report::within(work, &["diff", "old", "new"])
}

fn a_library_without_the_version(work: &Workdir) -> Report {
    let build = |script| {
        work.write("api.map", script);
        library(work, Gcc, ["", "extern \"C\" int f() { return 0; }"], &["-Wl,--version-script=api.map"], "libapi.so");
    };
    build("V2 { global: f; };");
    let client = "extern \"C\" int f(); int main() { return f(); }";
    work.build_source(Gcc, client, &["-L.", "-lapi", "-Wl,-rpath,$ORIGIN"], "program");
    build("V1 { global: other; };");
    Report::within(work, &["audit", "program"])
}
