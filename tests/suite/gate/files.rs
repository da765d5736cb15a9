//! No file is dropped on the way, and none is overwritten.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use super::packages::{LIBRARY, each_tree, trees};
use super::{Report, two_releases};
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 15000\n";

/// The outcome of each file, which the report must list only once.
fn outcomes(report: &Report) -> BTreeMap<&str, &str> {
    let mut outcomes = BTreeMap::new();
    for group in list(&report.json["files"]) {
        assert!(!text(&group["reason"]).is_empty());
        for path in list(&group["paths"]) {
            assert_eq!(outcomes.insert(text(path), text(&group["outcome"])), None, "{path}");
        }
    }
    outcomes
}

/// The folders `old` and `new`, each with a file of every kind.
fn folders_of_all_kinds() -> Workdir {
    let work = Workdir::new();
    two_releases(&work, "int f() { return 0; }", &[]);
    work.build_source(Compiler::Gcc, "int main() {}", &["-g"], "old/app");
    work.build_source(Compiler::Gcc, "int g;", &["-g", "-c"], "old/g.o");
    work.run("ar", ["rc", "old/libg.a", "old/g.o"]);
    work.run("objcopy", ["--only-keep-debug", "old/libl.so", "old/libl.debug"]);
    work.run("objcopy", ["--strip-debug", "--add-gnu-debuglink=old/libl.debug", "old/libl.so"]);
    work.write("old/usr/lib/debug/unused.debug", work.bytes("old/libl.debug"));
    work.build_source(Compiler::Gcc, "int added;", &["-g", "-shared", "-fPIC"], "new/libadded.so");
    work.write("old/libscript.so", "/* GNU ld script */\nGROUP ( libl.so )\n");
    work.write("old/libtext.so", "libl.so");
    work.write("old/libweb.so", b"\0asm\x01\0\0\0");
    work.write("old/share/man/man8/ld.so.8", ".TH ld.so 8");
    work.write("old/logo.png", LFS_POINTER);
    work.write("new/libempty.so.1", "");
    symlink("libl.so", work.path("old/libl.so.1")).unwrap();
    symlink("nowhere", work.path("old/libdangling.so")).unwrap();
    work.run("mkfifo", ["old/pipe"]);
    work
}

#[test]
fn the_files_of_both_folders_add_up() {
    let work = folders_of_all_kinds();
    let report = Report::within(&work, &["diff", "old", "new"]);
    let root = format!("{}/", work.root().canonicalize().unwrap().display());
    assert!(!report.json["files"].to_string().contains(&root), "{}", report.json["files"]);

    let expected = |path| match path {
        "old/libl.so" | "new/libl.so" | "old/libl.debug" | "new/libadded.so" => "compared",
        "old/libweb.so" => "not_checked",
        "new/libempty.so.1" => "damaged",
        _ => "private",
    };
    let found = work.run("find", ["old", "new", "-not", "-type", "d"]);
    assert_eq!(outcomes(&report), found.lines().map(|path| (path, expected(path))).collect());

    let audited = Report::within(&work, &["audit", "new"]);
    let in_new = found.lines().filter(|path| path.starts_with("new"));
    assert!(in_new.into_iter().all(|path| outcomes(&audited).get(path) == Some(&expected(path))), "{}", audited.json);
}

#[test]
fn the_files_of_packages_and_of_their_debug_packages_add_up() {
    let work = trees();
    let mut expected = Vec::new();
    for tree in ["0", "1", "0-dbg", "1-dbg"] {
        work.run("tar", ["-cf", &format!("{tree}.tar"), "-C", tree, "."]);
        let files = work.run("find", [tree, "-not", "-type", "d", "-printf", "%p %y\n"]);
        for (path, kind) in files.lines().filter_map(|line| line.split_once(' ')) {
            let outcome = if kind == "l" { "private" } else { "compared" };
            expected.push((path.replacen(tree, &format!("{tree}.tar"), 1), outcome));
        }
        expected.push((format!("{tree}.tar"), "compared"));
    }
    let report = Report::within(&work, &["diff", "0.tar", "1.tar"]);
    assert_eq!(outcomes(&report), expected.iter().map(|(path, outcome)| (path.as_str(), *outcome)).collect());
}

#[test]
fn what_has_only_the_name_of_a_library_is_damage_on_either_side() {
    let work = Workdir::new();
    two_releases(&work, "int f() { return 0; }", &[]);
    let contents: [&[u8]; 5] = [b"", LFS_POINTER.as_bytes(), b"<html>Not Found</html>", b"\x7fEL", &[0; 5000]];
    for (contents, name) in contents.into_iter().zip(["libo.so", "libo.so.1.2", "o.dll", "libo.so", "libo.dylib"]) {
        for side in ["old", "new"] {
            let path = format!("{side}/{name}");
            work.write(&path, contents);
            let report = Report::within(&work, &["diff", "old", "new"]);
            assert!(report.code == 1 && report.only("file-damaged")["subject"] == *path, "{report}");
            fs::remove_file(work.path(&path)).unwrap();
        }
    }
}

#[test]
fn a_library_behind_a_link_out_of_the_folder_is_compared() {
    let work = Workdir::new();
    two_releases(&work, "int f() { return 0; }\n#if !NEW\nint g() { return 0; }\n#endif", &[]);
    work.rename("old/libl.so", "store/libl.so");
    symlink("../store/libl.so", work.path("old/libl.so")).unwrap();
    assert_eq!(Report::within(&work, &["diff", "old", "new"]).only("symbol-removed")["file"], "libl.so");
}

#[test]
fn a_damaged_debug_package_is_damage_on_either_side() {
    let work = trees();
    each_tree(|tree| _ = work.run("tar", ["-czf", &format!("{tree}.tgz"), "-C", tree, "."]));
    for name in ["0-dbg.tgz", "1-dbg.tgz"] {
        let whole = work.bytes(name);
        for damaged in [&whole[..20], &whole[..whole.len() - 4], b"", LFS_POINTER.as_bytes()] {
            work.write(name, damaged);
            assert_eq!(Report::within(&work, &["diff", "0.tgz", "1.tgz"]).only("file-damaged")["subject"], name);
        }
        work.write(name, whole);
    }
}

#[test]
fn no_input_is_overwritten() {
    let work = trees();
    work.write("vtinspect.toml", "baseline = 'abi.json'");
    work.vtinspect(&["check", "old/libl.so", "--update"]).says(0, &[]);
    symlink("abi.json", work.path("link.json")).unwrap();
    for (command, output) in [
        (&["old/libl.so"][..], "old/libl.so"),
        (&["diff", "abi.json", "new/libl.so"], "link.json"),
        (&["diff", "0", "1"], &format!("1/{LIBRARY}")),
        (&["check", "new/libl.so"], "./abi.json"),
        (&["check", "new/libl.so"], "vtinspect.toml"),
    ] {
        let before = work.bytes(output);
        work.vtinspect(&[command, &["-o", output]].concat()).says(2, &["-o would overwrite"]);
        assert_eq!(work.bytes(output), before);
    }
}

#[test]
fn only_text_is_overwritten() {
    let work = trees();
    work.compile(Compiler::Gcc, &["-g", "-c", "-DNEW=0", "lib.cpp"], "lib.o");
    work.run("ar", ["rc", "fat.a", "lib.o"]);
    work.run("ar", ["rcT", "thin.a", "lib.o"]);
    work.run("tar", ["-czf", "0.tgz", "0"]);
    work.write("cut.so", &work.bytes("old/libl.so")[..100]);
    for kept in ["fat.a", "thin.a", "0.tgz", "cut.so"] {
        let before = work.bytes(kept);
        work.write("vtinspect.toml", format!("baseline = '{kept}'"));
        work.vtinspect(&["check", "new/libl.so", "--update"]).says(2, &["--update would overwrite"]);
        work.vtinspect(&["snapshot", "new/libl.so", "-o", kept]).says(2, &["-o would overwrite"]);
        assert_eq!(work.bytes(kept), before);
    }
    for earlier in [&b""[..], b"\x1b[1mcoloured\r\n", b"\xff\xfe{\0"] {
        work.write("out", earlier);
        work.vtinspect(&["snapshot", "new/libl.so", "-o", "out"]).says(0, &[]);
    }
}
