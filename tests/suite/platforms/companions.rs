//! Where the debug information of Windows and macOS is found, and which of it must not be used.

use std::fs;

use crate::support::Workdir;
use crate::support::json::{list, text};
use crate::support::platforms::WINDOWS_X64;

const SOURCE: &str = "struct Pair {\n#if NEW\nlong long first;\n#endif\nint x, y; };
    extern int scale; int other(int);
    __attribute__((noinline)) EXPORT int sum(Pair* p) { return p->x + p->y; }
    #ifdef __APPLE__
    static int calls; int scaled(int n) { return other(n * scale) + calls++; } int scale = 2;
    #endif";

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_symbol_store_may_have_two_tiers_or_only_a_pointer() {
    let dir = Workdir::new();
    dir.write("s.cpp", SOURCE);
    dir.build_pe(&["s.cpp"], &[WINDOWS_X64, "-DEXPORT=__declspec(dllexport)"], &["/pdbaltpath:geo.pdb"], "l.dll");
    let summary = dir.run("llvm-pdbutil", ["dump", "--summary", "l.pdb"]);
    let key = summary.split("GUID: ").nth(1).unwrap().lines().next().unwrap().replace(['{', '}', '-'], "") + "1";

    dir.rename("l.pdb", &format!("tiers/ge/geo.pdb/{key}/geo.pdb"));
    let place = dir.path(&format!("tiers/ge/geo.pdb/{key}/geo.pdb"));
    dir.write(&format!("pointer/geo.pdb/{key}/file.ptr"), format!("PATH:{}", place.display()));
    for store in ["tiers", "pointer"] {
        assert_eq!(dir.class(&["l.dll", "Pair", "--debug-dir", store])["size"], 8);
    }
}

fn compile(dir: &Workdir, architecture: &str, flags: &[&str]) {
    let target = format!("--target={architecture}-apple-macos12");
    dir.run("clang++", [&[&*target, "-g", "-O2", "-DEXPORT=", "-c", "s.cpp"], flags].concat());
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and ld64.lld")]
fn a_debug_map_without_times_never_reads_a_later_object() {
    for architecture in ["arm64", "x86_64"] {
        let dir = Workdir::new();
        dir.write("s.cpp", SOURCE);
        compile(&dir, architecture, &["-DNEW=0"]);
        dir.link_macho(architecture, &["-dylib", "s.o"], "old.dylib");
        assert_eq!(dir.class(&["old.dylib", "Pair"])["size"], 8);

        // First the object is the younger. Then the library is, as after a download.
        compile(&dir, architecture, &["-DNEW=1"]);
        for older in ["old.dylib", "s.o"] {
            dir.run("touch", ["old.dylib", "s.o"]);
            dir.run("touch", ["-d", "1 hour ago", older]);
            dir.vtinspect(&["old.dylib", "Pair"]).says(1, &["has changed since"]);
        }
    }
}

#[test]
#[cfg_attr(not(has_ld64), ignore = "needs clang and ld64.lld")]
fn each_slice_of_a_universal_file_in_a_folder_is_compared() {
    let dir = Workdir::new();
    dir.write("s.cpp", SOURCE);
    for (side, on_x86) in [("old", "-DNEW=0"), ("new", "-DNEW=1")] {
        fs::create_dir(dir.path(side)).unwrap();
        for (architecture, release) in [("arm64", "-DNEW=0"), ("x86_64", on_x86)] {
            dir.build_dylib(architecture, "s.cpp", &["-DEXPORT=", release], &format!("{side}.{architecture}"));
        }
        let (slices, output) = (["arm64", "x86_64"].map(|end| format!("{side}.{end}")), format!("{side}/l.dylib"));
        dir.run("llvm-lipo", ["-create", &slices[0], &slices[1], "-output", &output]);
        dir.run("dsymutil", ["--flat", "--arch=arm64", &output, "-o", "arm64.dwarf"]);
        dir.run("dsymutil", ["--flat", "--arch=x86_64", &output, "-o", "x86_64.dwarf"]);
        let dwarf = format!("{side}/l.dylib.dSYM/Contents/Resources/DWARF/l.dylib");
        dir.write(&dwarf, "");
        dir.run("llvm-lipo", ["-create", "arm64.dwarf", "x86_64.dwarf", "-output", &dwarf]);
    }

    let outcome = dir.vtinspect(&["diff", "old", "new", "--fail-on", "risky", "--format", "json"]);
    outcome.says(1, &[]);
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert!(list(&report["findings"]).iter().all(|finding| text(&finding["file"]) == "l.dylib (x86_64)"), "{report}");
    dir.vtinspect(&["diff", "old", "new", "--fail-on", "risky", "--arch", "arm64"]).says(0, &[]);
    let audited = dir.vtinspect(&["audit", "new"]);
    assert!(matches!(audited.code, Some(0 | 3)), "{}{}", audited.stdout, audited.stderr);
}
