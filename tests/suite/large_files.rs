//! The short cuts that large files take change no answer.

use std::fmt::Write;

use crate::support::{Compiler, Workdir};

/// More than the DWARF from which a lookup stops early.
const DWARF_BYTES: usize = 36 << 20;
const BULK_CLASSES: usize = 100;

/// Links `Early`, many copies of a bulky unit, and `Late`, whose base `Early`'s unit only declares.
fn build_large(dir: &Workdir) {
    let mut bulk = String::from("struct Everywhere { virtual int f() { return 0; } char c; } everywhere;");
    // Long names, kept inline, give the bytes at a small part of the cost of many entries.
    let filler = "x".repeat(8000);
    for class in 0..BULK_CLASSES {
        write!(bulk, "struct Bulk{class} {{ int m{class}{filler}; }};").unwrap();
    }
    let late = "struct Late { virtual void key(); long value; };";
    let flags = ["-g", "-c", "-fno-eliminate-unused-debug-types", "-fno-merge-debug-strings"];
    dir.build_source(Compiler::Gcc, &bulk, &flags, "bulk.o");
    dir.build_source(
        Compiler::Gcc,
        &format!("{late} struct Early : virtual Late {{ int i; }} early;"),
        &flags,
        "early.o",
    );
    dir.build_source(Compiler::Gcc, &format!("{late} void Late::key() {{}} int main() {{}}"), &flags, "late.o");
    let sections = dir.run("size", ["-A", "bulk.o"]);
    let each: usize = sections.split(".debug_info").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let copies = vec!["bulk.o"; DWARF_BYTES.div_ceil(each)];
    let link = ["late.o", "-Wl,--allow-multiple-definition,--compress-debug-sections=zlib"];
    dir.compile(Compiler::Gcc, &[&["early.o"], &copies[..], &link].concat(), "app");
}

#[test]
fn an_early_stop_and_the_thread_count_change_no_answer() {
    let dir = Workdir::new();
    build_large(&dir);
    let report = |args: &[&str]| dir.vtinspect(&[&["app", "--format", "json"], args].concat()).json();
    for class in ["Early", "Everywhere", "Late"] {
        let quick = report(&[class]);
        assert_eq!(quick["classes"][0]["evidence"], "dwarf");
        assert_eq!(quick, report(&[class, "--full-scan", "--jobs", "1"]), "for {class}");
    }
    let listed = report(&["--jobs", "1"]);
    assert_eq!(listed["classes"].as_array().unwrap().len(), BULK_CLASSES + 3);
    assert_eq!(listed, report(&["--jobs", "7"]));
}

#[test]
fn every_class_of_a_real_program_is_the_same_on_any_thread_count() {
    let dir = Workdir::new();
    let source = "#include <fstream>\n#include <future>\nint main() { std::fstream file; std::async([] {}).get(); }";
    dir.build_source(Compiler::Gcc, source, &["-g", "-pthread"], "app");
    let on = |jobs| dir.vtinspect(&["app", "*", "--all", "--format", "json", "--jobs", jobs]);
    let (one, many) = (on("1"), on("6"));
    assert!(one.json()["classes"].as_array().unwrap().len() > 100);
    assert!(one.stdout == many.stdout && one.stderr == many.stderr);
}
