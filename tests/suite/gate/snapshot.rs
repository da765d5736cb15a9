//! The snapshot as a file.

use std::fs;
use std::process::Command;

use super::{Report, arg, assert_refused, geo, snapshot_of};
use crate::support::{Compiler, Outcome, Workdir, program, vtinspect};

pub const FORMAT_1: &str = include_str!("../../../fixtures/abi/format-1/libgeo.json");

#[test]
fn a_rebuild_elsewhere_changes_no_byte() {
    let (here, there) = (Workdir::new(), Workdir::new());
    let first = fs::read_to_string(snapshot_of(&geo(&here, &["-O0", "-gdwarf-4"], "first.so"))).unwrap();
    geo(&there, &[], "second.so");
    there.write("api.h", format!("\n\n{}", there.read("api.h")));
    there.run("g++", ["-g", "-O2", "-fPIC", "-shared", arg(&there.path("lib.cpp")), "-o", "second.so"]);
    let second = vtinspect(["snapshot", arg(&there.path("second.so")), "--jobs", "1"]).stdout;
    // Optimised code calls other functions of the runtime.
    let [before, after] =
        [&first, &second].map(|text| Vec::from_iter(text.lines().filter(|it| !it.contains("\"needs\""))));
    assert_eq!(before, after);
    assert!(!first.contains("api.h") && !first.contains('/'));
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the snapshot is of x86-64")]
fn format_1_stays_readable_however_it_is_saved() {
    let work = Workdir::new();
    let (same, next) = (geo(&work, &[], "same.so"), geo(&work, &["-DNEXT_RELEASE"], "next.so"));
    let minified = serde_json::from_str::<serde_json::Value>(FORMAT_1).unwrap().to_string();
    for text in [FORMAT_1.to_owned(), format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")), format!("\n{minified}")] {
        let saved = work.write("saved.json", text);
        let report = Report::diff(&saved, &same);
        assert!(report.is_clean(), "{report}");
        assert!(Report::diff(&saved, &next).ids().contains(&"slot-moved"));
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the snapshot is of x86-64")]
fn format_2_stays_readable() {
    let work = Workdir::new();
    work.run("cp", ["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/abi/format-2/."), "."]);
    let check = |flag| {
        let flags = ["-g", "-Og", "-fPIC", "-shared", "-Wl,--version-script=geo.map", "lib.cpp", flag];
        work.compile(Compiler::Gcc, &flags, "libgeo.so");
        Report::within(&work, &["check"])
    };
    assert_eq!(check("-DSAME_RELEASE").ids(), ["allow-unused"]);
    assert_eq!(check("-DNEXT_RELEASE").ids(), ["slot-added", "slot-moved"]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the snapshot is of x86-64")]
fn format_3_stays_readable() {
    let work = Workdir::new();
    work.run("cp", ["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/abi/format-3/."), "."]);
    let flags = ["-s", "-Og", "-DGEO_LIMIT=8", "-fPIC", "-shared", "-Wl,--version-script=geo.map", "lib.cpp"];
    work.compile(Compiler::Gcc, &flags, "libgeo.so");
    let same = Report::within(&work, &["check"]);
    assert_eq!(same.code, 0, "{same}");

    // Only the snapshot remembers what the old header said.
    work.write("include/api.h", work.read("include/api.h").replace("2 * GEO_LIMIT", "3 * GEO_LIMIT"));
    assert!(!same.ids().contains(&"constant-changed"));
    assert!(Report::within(&work, &["check"]).ids().contains(&"constant-changed"));
}

#[test]
fn a_snapshot_that_cannot_be_trusted_is_refused() {
    let work = Workdir::new();
    let good = work.write("good.json", FORMAT_1);
    let utf16 = format!("\u{feff}{FORMAT_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let edited = |from: &str, to: &str| FORMAT_1.replacen(from, to, 1).into_bytes();
    for (bytes, words) in [
        (edited("\"schema_version\": 1", "\"schema_version\": 99, \"later\": 1"), &["version 99", "upgrade"][..]),
        (edited("\"members\"", "\"membres\""), &["line ", "did you mean `members`"]),
        (edited("  \"symbols\"", "<<<<<<< HEAD\n  \"symbols\""), &["merge conflict"]),
        (FORMAT_1.as_bytes()[..FORMAT_1.len() / 2].to_vec(), &["not a valid snapshot"]),
        (b"{\"schema_version\": 1, \"classes\": []}".to_vec(), &["no snapshot"]),
        (utf16, &["UTF-8"]),
        (format!("// The baseline\n{FORMAT_1}").into_bytes(), &["line 1", "not a valid snapshot"]),
        (Vec::new(), &["not a valid snapshot"]),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), &["git lfs pull"]),
    ] {
        assert_refused(&["diff", arg(&work.write("bad.json", bytes)), arg(&good)], &[words, &["bad.json"]].concat());
    }
}

#[test]
fn a_failed_run_leaves_the_old_snapshot() {
    let work = Workdir::new();
    let (library, output) = (geo(&work, &[], "geo.so"), work.write("geo.json", FORMAT_1));
    assert_eq!(vtinspect(["snapshot", arg(&library), "Nothing", "-o", arg(&output)]).code, Some(1));
    assert_eq!(work.read("geo.json"), FORMAT_1);
}

/// A limit on file size stops the write midway: with an error if its signal is ignored, and else by killing.
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_snapshot() {
    let work = Workdir::new();
    let (library, output) = (geo(&work, &[], "geo.so"), work.write("geo.json", "the old one"));
    let cut_short = |trap: &str| {
        let script = format!(r#"ulimit -c 0; ulimit -f 1; {trap} exec "$@""#);
        let mut command = Command::new("sh");
        Outcome::of(command.args(["-c", &script, "sh"]).arg(program()).args([
            "snapshot",
            arg(&library),
            "-o",
            arg(&output),
        ]))
    };
    let count_files = || fs::read_dir(work.root()).unwrap().count();
    let files = count_files();
    cut_short("trap '' XFSZ;").says(2, &["geo.json", "cannot be written"]);
    assert_eq!(count_files(), files);
    assert_eq!(cut_short("").code, None);
    assert_eq!(work.read("geo.json"), "the old one");
}

#[test]
fn a_snapshot_of_some_classes_compares_just_those() {
    let work = Workdir::new();
    let (old, new) = (geo(&work, &[], "old.so"), geo(&work, &["-DNEXT_RELEASE"], "new.so"));
    let of = |class| work.write("some.json", vtinspect(["snapshot", arg(&old), class]).stdout);
    assert!(Report::diff(&of("Point"), &new).is_clean());
    assert!(Report::diff(&new, &of("Point")).is_clean());
    assert!(Report::diff(&of("Shape"), &new).is_breaking());
}
