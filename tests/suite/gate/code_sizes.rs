//! The gate on files with neither debug information nor headers, where only the code tells a size.

use std::process::Command;

use super::{Report, diff_releases, two_releases};
use crate::support::json::text;
use crate::support::{Compiler::Gcc, Workdir};

const SHAPE: &str = "struct Shape { Shape(); virtual ~Shape(); long cache[1 + 4 * NEW]; };";
const SHAPE_CODE: &str = "Shape::Shape() { for (long& it : cache) it = 7; } Shape::~Shape() {}";

fn shipped(source: &str) -> Workdir {
    let work = Workdir::new();
    two_releases(&work, source, &["-O2"]);
    work.run("strip", ["old/libl.so", "new/libl.so"]);
    for side in ["old", "new"] {
        work.write(&format!("{side}/libl.so.1"), work.bytes(&format!("{side}/libl.so")));
    }
    work
}

/// Builds it against the old library, and says whether it works with the new.
fn client_works(work: &Workdir, source: &str) -> bool {
    work.build_source(Gcc, source, &["-O2", "-s", "-DNEW=0", "-Lold", "-ll"], "client");
    let runs = |side| {
        Command::new(work.path("client")).env("LD_LIBRARY_PATH", work.path(side)).output().unwrap().status.success()
    };
    assert!(runs("old"));
    runs("new")
}

#[test]
fn a_class_that_clients_construct_grows() {
    let work = shipped(&format!("{SHAPE}{SHAPE_CODE}"));
    let client = format!("{SHAPE} struct {{ Shape shape; long after[4]; }} all; int main() {{ return all.after[1]; }}");
    assert!(!client_works(&work, &client));
    let report = diff_releases(&work, &[]);
    assert!(
        report.is_breaking() && text(&report.only("size-changed")["message"]).contains("from 16 to 48"),
        "{report}"
    );

    work.vtinspect(&["snapshot", "old/libl.so", "-o", "old.json"]).says(0, &[]);
    assert_eq!(Report::within(&work, &["diff", "old.json", "new/libl.so"]).ids(), ["size-changed"]);
    assert_eq!(diff_releases(&work, &["Shape"]).ids(), ["size-changed"]);
}

#[test]
fn a_class_that_only_the_library_makes_may_grow() {
    let header = "struct Codec { virtual ~Codec(); virtual int run(); long table[2 + 6 * NEW] = {}; }; Codec* make();";
    let work = shipped(&format!(
        "{header} Codec::~Codec() {{}} int Codec::run() {{ return table[1]; }} Codec* make() {{ return new Codec; }}"
    ));
    assert!(client_works(
        &work,
        &format!("{header} int main() {{ Codec* it = make(); int r = it->run(); delete it; return r; }}")
    ));
    let report = diff_releases(&work, &["--allow", "not-checked"]);
    assert!(report.code == 0 && report.only("size-changed")["severity"] == "risky", "{report}");
}

#[test]
fn code_that_touches_other_members_is_no_finding() {
    let work = shipped(
        "struct Pair { Pair(); virtual ~Pair(); long a, b; };
         Pair::Pair() { (NEW ? a : b) = 1; } Pair::~Pair() {}",
    );
    assert!(diff_releases(&work, &["--allow", "not-checked"]).is_clean());
}

#[test]
fn audit_sees_that_a_program_allocates_too_little() {
    let work = shipped(&format!("{SHAPE}{SHAPE_CODE}"));
    let client = format!(
        "{SHAPE} int main() {{ Shape* volatile one = new Shape; delete one; delete new volatile char[4096]; Shape* volatile two = new Shape; }}"
    );
    assert!(!client_works(&work, &client));
    let audit = |library| Report::within(&work, &["audit", "client", library, "--allow", "not-checked"]);
    assert!(audit("old/libl.so").is_clean());
    let report = audit("new/libl.so");
    let message = text(&report.only("layout-mismatch")["message"]);
    assert!(
        report.is_breaking() && message.contains("allocates 16 bytes") && message.contains("builds 48"),
        "{report}"
    );
}

#[test]
fn a_larger_object_that_starts_with_the_class_may_grow() {
    let header = "struct Inner { Inner(); virtual int f(); long a; };";
    let work = shipped(&format!(
        "{header} Inner::Inner() : a(0) {{}} int Inner::f() {{ return a; }}
        struct Outer {{ Inner inner; long rest[9 + NEW]; }}; void* make() {{ return new Outer; }}"
    ));
    assert!(client_works(&work, &format!("{header} int main() {{ return (new Inner)->f(); }}")));
    let report = diff_releases(&work, &["--allow", "not-checked"]);
    assert!(report.code == 0 && report.only("size-changed")["severity"] == "risky", "{report}");
    work.vtinspect(&["audit", "client", "new/libl.so.1", "--allow", "not-checked"]).says(0, &[]);
}

#[test]
fn an_allocation_counts_where_the_constructor_fills_it() {
    let header = "struct Shape { Shape(); virtual int f(); long cache[1 + 4 * NEW]; };";
    let work = shipped(&format!(
        "{header} Shape::Shape() {{ cache[4 * NEW] = 7; }} int Shape::f() {{ return 0; }} void* make() {{ return new Shape; }}"
    ));
    let client =
        format!("{header} struct {{ Shape shape; long after[4]; }} all; int main() {{ return all.after[3]; }}");
    assert!(!client_works(&work, &client));
    assert!(diff_releases(&work, &[]).is_breaking());
}
