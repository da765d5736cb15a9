//! What a release newly asks of the system, and of the programs that are built against it.

use std::process::Command;

use super::{Report, diff_releases, snapshot_of, two_releases};
use crate::support::{Compiler::Gcc, Workdir};

/// Builds `libdep.so` with `early` in `DEP_1.9` and, if `has_late`, `late` in `DEP_1.10`.
fn dependency(work: &Workdir, has_late: bool) {
    let late = if has_late { "DEP_1.10 { global: late; } DEP_1.9;" } else { "" };
    work.write("dep.map", format!("DEP_1.9 {{ global: early; local: *; }}; {late}"));
    let source = "extern \"C\" { int early() { return 0; } int late() { return 0; } }";
    work.build_source(
        Gcc,
        source,
        &["-shared", "-fPIC", "-Wl,--version-script=dep.map,-soname,libdep.so"],
        "libdep.so",
    );
}

fn releases_that_call(work: &Workdir, calls: &str) {
    dependency(work, true);
    let source = format!("extern \"C\" {{ int early(); int late(); int run() {{ return {calls}; }} }}");
    two_releases(work, &source, &["-Wl,--as-needed", "libdep.so"]);
}

pub fn a_later_version(work: &Workdir) -> Report {
    releases_that_call(work, "NEW ? late() : early()");
    diff_releases(work, &[])
}

pub fn a_further_library(work: &Workdir) -> Report {
    releases_that_call(work, "NEW ? late() : 0");
    diff_releases(work, &[])
}

#[test]
fn a_later_version_is_risky_since_an_older_system_refuses_it() {
    let work = Workdir::new();
    let report = a_later_version(&work);
    let finding = report.only("version-needed");
    assert!(report.code == 0 && finding["subject"] == "DEP_1.10" && finding["severity"] == "risky", "{report}");
    let (old, new) = (work.path("old/libl.so"), work.path("new/libl.so"));
    assert_eq!(Report::diff(&snapshot_of(&old), &new).ids(), ["version-needed"]);
    assert!(Report::diff(&new, &old).is_clean());

    let main = "extern \"C\" int run(); int main() { return run(); }";
    let client = work.build_source(Gcc, main, &["old/libl.so", "-Wl,-rpath-link,."], "client");
    dependency(&work, false);
    let starts_with = |side: &str| {
        work.write("libl.so.1", work.bytes(&format!("{side}/libl.so")));
        Command::new(&client).env("LD_LIBRARY_PATH", work.root()).output().unwrap().status.success()
    };
    assert_eq!(["old", "new"].map(starts_with), [true, false]);
}

#[test]
fn a_further_library_is_one_finding_with_its_versions() {
    assert_eq!(a_further_library(&Workdir::new()).ids(), ["library-needed"]);
}

#[test]
fn a_symbol_is_risky_in_a_released_version_and_compatible_in_a_new_one() {
    let work = Workdir::new();
    let source = "extern \"C\" { int kit_open() { return 1; }\n#if NEW\nint kit_flush() { return 2; }\n#endif\n}";
    work.write("one.map", "KIT_1 { global: kit_*; local: *; };");
    two_releases(&work, source, &["-Wl,--version-script=one.map"]);
    assert_eq!(diff_releases(&work, &[]).only("symbol-added")["severity"], "risky");

    work.write("two.map", "KIT_1 { global: kit_open; local: *; }; KIT_2 { global: kit_flush; } KIT_1;");
    let flags = ["-g", "-fPIC", "-shared", "-DNEW=1", "-Wl,-soname,libl.so.1,--version-script=two.map", "lib.cpp"];
    work.compile(Gcc, &flags, "new/libl.so");
    assert_eq!(diff_releases(&work, &[]).only("symbol-added")["severity"], "compatible");
}
