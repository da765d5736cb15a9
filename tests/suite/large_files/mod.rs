//! The short cuts that large files take change no answer.

mod index;

use std::fmt::Write;

use crate::support::{Compiler, Workdir};

/// More than the DWARF from which a lookup stops early, and an index is kept.
const DWARF_BYTES: usize = 34 << 20;
const BULK_CLASSES: usize = 100;
const FLAGS: [&str; 3] = ["-g", "-c", "-fno-eliminate-unused-debug-types"];

/// Links `Early`, many copies of a bulky unit, `Middle`, a few more, and `Late`, which `Early`'s unit only declares.
fn build_large(dir: &Workdir, compression: &str) {
    let mut bulk = String::from("struct Everywhere { virtual int f() { return 0; } char c; } everywhere;");
    // Long names, kept inline, give the bytes at a small part of the cost of many entries.
    let mut random = fastrand::Rng::with_seed(1);
    for class in 0..BULK_CLASSES {
        // The noise makes the compressor end a block now and then.
        let noise: String = (0..300).map(|_| random.alphanumeric()).collect();
        write!(bulk, "struct Bulk{class} {{ int m{class}{}{noise}; }};", "x".repeat(8000)).unwrap();
    }
    dir.build_source(Compiler::Gcc, &bulk, &[&FLAGS[..], &["-fno-merge-debug-strings"]].concat(), "bulk.o");
    dir.build_source(Compiler::Gcc, "struct Middle { short s; };", &FLAGS, "middle.o");
    link_large(dir, "long", compression);
}

/// `member` is the type of `Late`'s member.
fn link_large(dir: &Workdir, member: &str, compression: &str) {
    let header = format!(
        "struct Late {{ virtual void key(); {member} value; }};
         namespace late {{ template <class T> struct Box {{ struct Node {{ T held; }} node; }}; }}"
    );
    let early = "struct Early : virtual Late { late::Box<int> box; } early; typedef Early Shadowed;
                 struct List { struct Node { int i; } first; };";
    let late =
        "namespace late { struct Inner { Box<Late*> box; }; struct Shadowed {}; typedef Late Handle; Handle* handle; }
                void Late::key() {} int main() {}";
    dir.build_source(Compiler::Gcc, &format!("{header} {early}"), &FLAGS, "early.o");
    dir.build_source(Compiler::Gcc, &format!("{header} {late}"), &FLAGS, "late.o");

    let sections = dir.run("size", ["-A", "bulk.o"]);
    let each: usize = sections.split(".debug_info").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let copies = vec!["bulk.o"; DWARF_BYTES.div_ceil(each)];
    let flags = format!("-Wl,--allow-multiple-definition,--compress-debug-sections={compression}");
    let objects = [&["early.o"], &copies[..], &["middle.o"], &copies[..8], &["late.o", &flags]].concat();
    dir.compile(Compiler::Gcc, &objects, "app");
}

#[test]
fn an_early_stop_and_the_thread_count_change_no_answer() {
    for compression in ["zlib", "zstd"] {
        let dir = Workdir::new();
        build_large(&dir, compression);
        let report = |args: &[&str]| dir.vtinspect(&[&["app", "--no-cache", "--format", "json"], args].concat()).json();
        let all = report(&["*", "--jobs", "1"]);
        assert_eq!(all["classes"].as_array().unwrap().len(), BULK_CLASSES + 12);
        assert_eq!(all, report(&["*", "--jobs", "7"]));
        for class in ["Early", "Everywhere", "Late", "late::Box<Late*>::Node"] {
            let quick = report(&[class]);
            assert_eq!(quick["classes"][0]["evidence"], "dwarf");
            assert!(all["classes"].as_array().unwrap().contains(&quick["classes"][0]), "for {class}");
            assert_eq!(quick, report(&[class, "--full-scan", "--jobs", "1"]), "for {class}");
        }
    }
}

#[test]
fn a_later_definition_of_a_name_is_shown_too() {
    let dir = Workdir::new();
    build_large(&dir, "none");
    let [first, second] = [("int fd;", 4), ("long id, time;", 16)].map(|(members, size)| {
        format!("namespace net {{ struct Conn {{ {members} }}; }} static_assert(sizeof(net::Conn) == {size});")
    });
    dir.build_source(Compiler::Gcc, &first, &FLAGS, "middle.o");
    dir.build_source(Compiler::Gcc, &second, &FLAGS, "second.o");
    let copies = vec!["bulk.o"; 48];
    let objects = [&["middle.o", "early.o"], &copies[..], &["second.o", "late.o", "-Wl,--allow-multiple-definition"]];
    dir.compile(Compiler::Gcc, &objects.concat(), "app");

    let query = |flags: &[&str]| dir.vtinspect(&[&["app", "net::Conn", "--no-cache"], flags].concat());
    query(&[]).prints(0, &["size 4,", "size 16,"]);
    assert_eq!(query(&[]).stdout, query(&["--full-scan"]).stdout);
    assert_eq!(query(&["--format", "json"]).json()["classes"].as_array().unwrap().len(), 2);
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

#[test]
fn two_large_files_that_are_read_in_turn_differ_as_their_snapshots_do() {
    let dir = Workdir::new();
    build_large(&dir, "none");
    dir.rename("app", "old");
    link_large(&dir, "double", "none");
    dir.vtinspect(&["snapshot", "old", "--no-cache", "-o", "old.json"]).says(0, &[]);

    let findings = |old| {
        let outcome = dir.vtinspect(&["diff", old, "app", "--no-cache", "--format", "json"]);
        let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
        let findings = crate::support::json::list(&report["findings"]).iter();
        findings.map(|finding| format!("{} {}", finding["id"], finding["subject"])).collect::<Vec<_>>()
    };
    let of_binaries = findings("old");
    assert!(of_binaries.iter().any(|finding| finding.contains("Late::value")), "{of_binaries:?}");
    assert_eq!(of_binaries, findings("old.json"));
}
