//! Ordinals, forwarders, install names and re-exports. The oracles are a client under wine, and the linker for macOS.

use std::fs;
use std::process::Command;

use crate::support::platforms::WINDOWS_X64;
use crate::support::wine::wine;
use crate::support::{Workdir, tool};

const LIBRARY: &str = r#"extern "C" {
int add(int a, int b) { return a + b; }
int mul(int a, int b) { return a * b; }
int count = 40;
}"#;
const CLIENT: &str = r#"extern "C" { int add(int, int); __declspec(dllimport) extern int count; }
int main() { return add(count, 2); }"#;

/// Builds `old/l.dll` and `new/NAME` with these exports, and a client of the old one.
fn dlls(old: &[&str], new: &[&str], new_name: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("old/l.cpp", LIBRARY);
    dir.write("new/l.cpp", LIBRARY);
    dir.write("client.cpp", CLIENT);
    dir.build_pe(&["old/l.cpp"], &[WINDOWS_X64], old, "old/l.dll");
    dir.build_pe(&["new/l.cpp"], &[WINDOWS_X64], new, &format!("new/{new_name}"));
    dir.build_pe(&["client.cpp"], &[WINDOWS_X64], &["old/l.lib"], "client.exe");
    dir
}

fn client_works_with(dir: &Workdir, side: &str) -> bool {
    let client = dir.write(&format!("{side}/client.exe"), dir.bytes("client.exe"));
    wine().arg(client).status().unwrap().code() == Some(42)
}

#[track_caller]
fn assert_diff(dir: &Workdir, args: &[&str], code: i32, words: &str) {
    let outcome = dir.vtinspect(&[&["diff"], args].concat());
    assert!(outcome.code == Some(code) && outcome.stdout.contains(words), "{}{}", outcome.stdout, outcome.stderr);
}

const COUNT: &str = "/export:count,@9,DATA";

#[test]
#[cfg_attr(not(all(has_lld_link, has_wine)), ignore = "needs clang, lld-link and wine")]
fn swapped_ordinals_break_a_client() {
    let old = ["/export:add,@1,NONAME", "/export:mul,@2,NONAME", COUNT];
    let dir = dlls(&old, &["/export:add,@2,NONAME", "/export:mul,@1,NONAME", COUNT], "l.dll");
    assert!(client_works_with(&dir, "old") && !client_works_with(&dir, "new"));
    assert_diff(&dir, &["old/l.dll", "new/l.dll"], 1, "ordinal-changed");
    dir.vtinspect(&["snapshot", "old/l.dll", "-o", "old.json"]).says(0, &[]);
    assert_diff(&dir, &["old.json", "new/l.dll"], 1, "ordinal-changed");
    assert_diff(&dir, &["old.json", "old/l.dll"], 0, "");

    for side in ["old", "new"] {
        fs::remove_file(dir.path(&format!("{side}/l.pdb"))).unwrap();
    }
    assert_diff(&dir, &["old/l.dll", "new/l.dll"], 3, "what the ordinals lead to");
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn only_chosen_ordinals_count_for_named_exports() {
    let dir = dlls(&["/export:add,@2", "/export:mul,@1", COUNT], &["/export:add,@1", "/export:mul,@2", COUNT], "l.dll");
    assert_diff(&dir, &["old/l.dll", "new/l.dll", "--fail-on", "risky"], 1, "ordinal-changed");

    let dir = dlls(
        &["/export:add", "/export:count,DATA"],
        &["/export:_first=mul", "/export:add", "/export:count,DATA"],
        "l.dll",
    );
    assert_diff(&dir, &["old/l.dll", "new/l.dll", "--fail-on", "risky"], 0, "");
}

#[test]
#[cfg_attr(not(all(has_lld_link, has_wine)), ignore = "needs clang, lld-link and wine")]
fn windows_follows_a_forwarder_and_ignores_the_case_of_a_name() {
    let dir = dlls(&["/export:add", "/export:count,DATA"], &["/export:add", "/export:count=core.count,DATA"], "L.dll");
    dir.build_pe(&["new/l.cpp"], &[WINDOWS_X64], &["/export:count,DATA"], "new/core.dll");
    assert!(client_works_with(&dir, "new"));
    assert_diff(&dir, &["old/l.dll", "new/L.dll", "--fail-on", "risky"], 0, "");
    fs::remove_file(dir.path("new/client.exe")).unwrap();
    assert_diff(&dir, &["old", "new", "--fail-on", "risky"], 0, "");
}

/// Links `SIDE/libl.dylib` from some of `outer.o` and `core.o`, with a `libcore.dylib` beside it.
fn dylib(dir: &Workdir, side: &str, install_name: &str, args: &[&str]) {
    for (name, text) in [("outer", "int outer() { return 1; }"), ("core", "int core() { return 2; }")] {
        dir.write(&format!("{name}.cpp"), text);
        dir.run("clang++", ["--target=arm64-apple-macos12", "-g", "-c", &format!("{name}.cpp")]);
    }
    fs::create_dir(dir.path(side)).unwrap();
    let core = ["-dylib", "core.o", "-install_name", "@loader_path/libcore.dylib"];
    dir.link_macho("arm64", &core, &format!("{side}/libcore.dylib"));
    dir.link_macho(
        "arm64",
        &[&["-dylib", "-install_name", install_name], args].concat(),
        &format!("{side}/libl.dylib"),
    );
    dir.run("dsymutil", [format!("{side}/libl.dylib")]);
}

fn client_links_with(dir: &Workdir, side: &str) -> bool {
    dir.write("client.cpp", "int core(); int (*used)() = core;");
    dir.run("clang++", ["--target=arm64-apple-macos12", "-c", "client.cpp"]);
    let mut linker = Command::new(tool("ld64.lld"));
    linker.args(["-arch", "arm64", "-platform_version", "macos", "12.0", "12.0", "-dylib", "client.o"]);
    linker.arg(format!("{side}/libl.dylib")).current_dir(dir.root()).output().unwrap().status.success()
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn the_exports_of_a_reexported_library_count() {
    let dir = Workdir::new();
    dylib(&dir, "whole", "@rpath/libl.dylib", &["outer.o", "core.o"]);
    dylib(&dir, "split", "@rpath/libl.dylib", &["outer.o", "-reexport_library", "split/libcore.dylib"]);
    dylib(&dir, "dropped", "@rpath/libl.dylib", &["outer.o"]);
    assert_eq!(["whole", "split", "dropped"].map(|side| client_links_with(&dir, side)), [true, true, false]);
    assert_diff(&dir, &["whole/libl.dylib", "split/libl.dylib", "--fail-on", "risky"], 0, "");
    assert_diff(&dir, &["split/libl.dylib", "dropped/libl.dylib"], 1, "core()");

    fs::remove_file(dir.path("split/libcore.dylib")).unwrap();
    assert_diff(&dir, &["whole/libl.dylib", "split/libl.dylib"], 3, "libcore.dylib");
    assert_diff(&dir, &["split/libl.dylib", "dropped/libl.dylib", "--fail-on", "risky"], 1, "reexport-removed");
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and LLVM's tools for Mach-O")]
fn the_version_of_a_framework_is_part_of_its_name() {
    let dir = Workdir::new();
    dylib(&dir, "old", "@rpath/Geo.framework/Versions/A/Geo", &["outer.o"]);
    dylib(&dir, "new", "@rpath/Geo.framework/Versions/B/Geo", &["outer.o"]);
    assert_diff(&dir, &["old/libl.dylib", "new/libl.dylib", "--fail-on", "risky"], 1, "soname-changed");
}
