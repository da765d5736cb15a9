//! The man pages, the completions and the README say what the program does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir, vtinspect};

const COMMANDS: [&str; 7] = ["snapshot", "diff", "check", "audit", "heap", "schema", "completions"];

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn pages_in(folder: &Path) -> Vec<(String, String)> {
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    let mut pages: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).map(read).collect();
    pages.sort();
    pages
}

#[test]
fn the_man_pages_are_current() {
    let dir = Workdir::new();
    dir.vtinspect(&["man-pages", "."]).says(0, &[]);
    let pages = pages_in(dir.root());
    assert_eq!(pages.len(), COMMANDS.len() + 1);
    assert!(pages == pages_in(&project("man")), "run `cargo run -- man-pages man`");
}

#[test]
#[cfg_attr(not(has_mandoc), ignore = "needs mandoc")]
fn the_man_pages_pass_mandocs_lint() {
    let dir = Workdir::new();
    for (name, page) in pages_in(&project("man")) {
        dir.write(&name, page);
        assert_eq!(dir.run("mandoc", ["-T", "lint", &name]), "");
    }
}

#[test]
fn every_help_opens_with_examples() {
    for command in COMMANDS.iter().map(std::slice::from_ref).chain([&[][..]]) {
        let help = vtinspect([command, &["--help"]].concat()).stdout;
        assert!(help.starts_with("Examples:\n  vtinspect "), "{help}");
    }
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = vtinspect(["completions", shell]).stdout;
        assert!(COMMANDS.iter().chain(&["sysroot", "casts"]).all(|word| script.contains(word)), "for {shell}");
    }
}

#[test]
fn the_readme_shows_todays_screen() {
    let dir = Workdir::new();
    dir.write("fixtures/diamond.cpp", fs::read(project("fixtures/diamond.cpp")).unwrap());
    dir.compile(Compiler::Gcc, &["-g", "fixtures/diamond.cpp"], "a.out");
    dir.add_fixture("circle.cpp");
    dir.compile(Compiler::Gcc, &["-O2", "-s", "circle.cpp"], "stripped");
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let shown = |command| readme.split(command).nth(1).unwrap().split(['`', '…']).next().unwrap();
    // The address depends on the linker.
    let words =
        |screen: &str| screen.split_whitespace().filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ");
    assert_eq!(words(shown("$ vtinspect ./a.out Vertex3d\n")), words(&dir.vtinspect(&["./a.out", "Vertex3d"]).stdout));
    if cfg!(target_arch = "x86_64") {
        let screen = words(&dir.vtinspect(&["./stripped", "Circle"]).stdout);
        assert!(screen.starts_with(&words(shown("$ vtinspect ./stripped Circle\n"))), "{screen}");
    }
}

#[test]
fn the_readme_shows_a_real_finding() {
    let dir = Workdir::new();
    dir.add_fixture("shape.h");
    for (name, release) in [("old.so", "-DOLD"), ("new.so", "-DNEW")] {
        dir.compile(Compiler::Gcc, &[release, "-g", "-shared", "-fPIC", "-x", "c++", "shape.h"], name);
    }
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let shown = readme.split("$ vtinspect diff old.so new.so\n…\n").nth(1).unwrap().split('…').next().unwrap();
    assert!(shown.contains("[slot-moved]") && dir.vtinspect(&["diff", "old.so", "new.so"]).stdout.contains(shown));

    // The library gives the same, and lets go of both files.
    let report = ::vtinspect::diff(dir.path("old.so"), dir.path("new.so"), &Default::default()).unwrap();
    assert!(report.findings.iter().any(|finding| shown.contains(&format!("{} [{}]", finding.message, finding.id))));
    assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains(dir.root().to_str().unwrap()));
}

#[test]
fn the_published_schemas_are_current() {
    let published = pages_in(&project("docs/schemas"));
    assert_eq!(published.len(), 6);
    for (name, text) in published {
        let document = name.strip_suffix(".json").unwrap();
        let advice = format!("run `cargo run -- schema {document} -o docs/schemas/{name}`");
        assert!(vtinspect(["schema", document]).stdout == text, "{advice}");
    }
}

#[test]
fn the_table_of_findings_has_every_id() {
    let schema = vtinspect(["schema", "findings"]).json();
    let row = |id: &serde_json::Value| format!("| `{}` | {} |", text(&id["const"]), text(&id["description"]));
    let rows: Vec<_> = list(&schema["$defs"]["FindingId"]["oneOf"]).iter().map(row).collect();
    let page = fs::read_to_string(project("docs/findings.md")).unwrap();
    let table = page.split_once("## Ids").unwrap().1.lines().filter(|line| line.starts_with("| `"));
    assert_eq!(table.collect::<Vec<_>>(), rows);
}

#[test]
fn every_rule_that_lowers_a_severity_is_documented() {
    let schema = vtinspect(["schema", "findings"]).json();
    let page = fs::read_to_string(project("docs/findings.md")).unwrap();
    for rule in list(&schema["$defs"]["Leniency"]["oneOf"]) {
        assert!(page.contains(&format!("\n| `{}` | ", text(&rule["const"]))), "docs/findings.md lacks {rule}");
    }
}
