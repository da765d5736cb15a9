//! What a user types, and what comes back: names, lists, exit codes and messages.

use std::io::Read;
use std::process::Stdio;

use crate::support::json::{list, text};
use crate::support::{Compiler, Outcome, Workdir, vtinspect_command};

const NAMES: &str = "
    #include <string>
    namespace geo { struct Point { int x; }; struct Shape { virtual ~Shape() {} char tag; }; }
    namespace ui { struct Point { long x, y; }; struct Shape { char gap; long wide; char end; }; }
    struct Shape { short only; };
    template <class T> struct Box { T value; };
    typedef Box<unsigned long> Wide;
    geo::Point a; ui::Point b; geo::Shape c; ui::Shape d; Shape e; Box<char> f; Wide g; std::string h;
    int main() {}
";

fn with_names() -> Workdir {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, NAMES, &["-g"], "app");
    dir
}

fn names(dir: &Workdir, args: &[&str]) -> Vec<String> {
    let report = dir.vtinspect(&[&["app", "--format", "json"], args].concat()).json();
    list(&report["classes"]).iter().map(|class| text(&class["name"]).to_owned()).collect()
}

#[test]
fn a_class_is_found_by_every_kind_of_name() {
    let dir = with_names();
    let cases: [(&str, &[&str]); 8] = [
        ("geo::Point", &["geo::Point"]),
        ("Shape", &["Shape"]),
        ("Box", &["Box<char>", "Box<unsigned long>"]),
        ("Box< long unsigned int >", &["Box<unsigned long>"]),
        ("Wide", &["Box<unsigned long>"]),
        ("_ZTVN3geo5ShapeE", &["geo::Shape"]),
        ("ui::*", &["ui::Point", "ui::Shape"]),
        ("std::string", &["std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char>>"]),
    ];
    for (typed, expected) in cases {
        assert_eq!(names(&dir, &[typed]), expected, "for {typed}");
    }
}

#[test]
fn a_wrong_name_gets_suggestions_and_an_ambiguous_one_its_candidates() {
    let dir = with_names();
    dir.vtinspect(&["app", "Shpae"]).says(1, &["no class is named Shpae", "did you mean", "geo::Shape"]);
    dir.vtinspect(&["app", "nothing::*"]).says(1, &["no class matches"]);
    dir.vtinspect(&["app", "*Frame*"]).says(1, &["no class matches *Frame*;"]);
    dir.vtinspect(&["app", "Point"]).says(2, &["ambiguous", "geo::Point", "ui::Point"]);
}

#[test]
fn the_list_sorts_and_hides_the_standard_library() {
    let dir = with_names();
    let by_name = names(&dir, &[]);
    assert_eq!(
        by_name,
        ["Box<char>", "Box<unsigned long>", "Shape", "geo::Point", "geo::Shape", "ui::Point", "ui::Shape"]
    );
    assert_eq!(names(&dir, &["--sort", "size"])[..3], ["ui::Shape", "geo::Shape", "ui::Point"]);
    assert_eq!(names(&dir, &["--sort", "padding"])[..2], ["ui::Shape", "geo::Shape"]);
    assert!(names(&dir, &["--all"]).iter().any(|name| name.starts_with("std::")));
}

#[test]
fn in_a_pipe_a_class_is_one_line() {
    let dir = with_names();
    let listing = Outcome::of(vtinspect_command(["app", "--all"]).current_dir(dir.root()).env("COLUMNS", "40")).stdout;
    assert_eq!(listing.lines().count(), 1 + names(&dir, &["--all"]).len());
}

#[test]
fn what_is_not_an_elf_file_gets_one_line_and_exit_2() {
    let dir = with_names();
    let whole = dir.bytes("app");
    dir.write("folder/inside", "");
    let files: [(&str, &[u8], &str); 7] = [
        ("empty", b"", "is empty"),
        ("script", b"#!/bin/sh\nexit 0\n", "is a script"),
        ("windows", b"MZ\x90\0\x03\0\0\0", "PE file"),
        ("mac", b"\xcf\xfa\xed\xfe\x07\0\0\x01", "Mach-O"),
        ("source", NAMES.as_bytes(), "compile it"),
        ("half", &whole[..whole.len() / 2], "truncated"),
        ("header", &whole[..20], "truncated"),
    ];
    for (name, bytes, _) in files {
        dir.write(name, bytes);
    }
    let others = [("missing", "no such file"), ("folder", "is a directory")];
    for (name, cause) in files.map(|(name, _, cause)| (name, cause)).into_iter().chain(others) {
        let outcome = dir.vtinspect(&[name]);
        outcome.says(2, &[&format!("{name}: "), cause]);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.lines().count()), ("", 1), "for {name}");
    }
}

#[test]
fn lto_bytecode_is_refused_with_advice() {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, NAMES, &["-g", "-c", "-flto"], "slim.o");
    dir.vtinspect(&["slim.o"]).says(2, &["LTO", "-ffat-lto-objects"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn llvm_bitcode_is_refused_with_advice() {
    let dir = Workdir::new();
    dir.build_source(Compiler::Clang, NAMES, &["-g", "-c", "-flto"], "bitcode.o");
    dir.vtinspect(&["bitcode.o"]).says(2, &["LLVM bitcode", "without -flto"]);
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let dir = with_names();
    let is_coloured = |flags: &[&str]| dir.vtinspect(&[&["app", "geo::Shape"], flags].concat()).stdout.contains('\x1b');
    assert!(!is_coloured(&[]) && !is_coloured(&["--color", "never"]));
    assert!(is_coloured(&["--color", "always"]));
}

#[test]
fn output_goes_to_the_file_named_and_a_failure_keeps_the_old_one() {
    let dir = with_names();
    let written = dir.vtinspect(&["app", "Shape", "-o", "out.txt"]);
    assert_eq!((written.code, written.stdout.as_str()), (Some(0), ""));
    let expected = dir.vtinspect(&["app", "Shape"]).stdout;
    assert_eq!(dir.read("out.txt"), expected);
    dir.vtinspect(&["app", "Nothing", "-o", "out.txt"]).says(1, &["Nothing"]);
    assert_eq!(dir.read("out.txt"), expected);
    dir.vtinspect(&["app", "Shape", "-o", "/dev/full"]).says(2, &["/dev/full", "cannot be written"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let dir = Workdir::new();
    dir.build_source(Compiler::Gcc, NAMES, &["-g", "-fno-eliminate-unused-debug-types"], "app");
    let mut command = vtinspect_command(["app", "*", "--all", "--format", "json"]);
    assert!(Outcome::of(command.current_dir(dir.root())).stdout.len() > 1 << 16, "it must outlast the pipe's buffer");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert!(!String::from_utf8_lossy(&output.stderr).contains("error"));
}
