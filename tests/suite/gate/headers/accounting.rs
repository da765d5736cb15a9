//! Each header ends as compiled, not for clients or not checked, and needs no flags for that.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::Tongue::{C, Cxx};
use super::{BOTH, Report, Shipped, compilers, diffs_by_each_compiler, with_compiler};
use crate::gate::two_releases;
use crate::support::Workdir;
use crate::support::json::{list, text};

fn versioned(tongue: super::Tongue) -> Shipped {
    Shipped::new(tongue, "int version(void);", "int version(void) { return 1; }")
}

/// The old release's snapshot, by each compiler.
fn snapshots(shipped: &Shipped) -> Vec<Value> {
    let args = ["snapshot", "old/libl.so", "--headers", "old/include"];
    compilers().iter().map(|compiler| with_compiler(&shipped.work, compiler, &args).json()).collect()
}

fn classes(snapshot: &Value) -> Vec<&str> {
    snapshot["classes"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn awkward_headers_compile_without_flags() {
    let shipped = versioned(C);
    for (name, text) in [
        ("a_late.h", "struct late { first_t n; FILE* log; };"),
        ("first.h", "#pragma once\ntypedef int first_t;"),
        ("geo/deep.h", "#include <config.h>\n#include \"part.icc\"\nstruct deep { config_t n; };"),
        ("geo/part.icc", "struct part { int n; };"),
        ("sub/config.h", "typedef int config_t;"),
        ("one.h", "#include \"unguarded.h\"\nstruct one { int n; };"),
        ("two.h", "#include \"unguarded.h\"\nstruct two { int n; };"),
        ("unguarded.h", "struct unguarded { int n; };"),
        ("wrapper.h", "class wrapper { int n; };"),
        ("README", "Not a header."),
    ] {
        shipped.install(name, text);
    }
    for snapshot in snapshots(&shipped) {
        assert_eq!(snapshot["headers"]["not_checked"], Value::Null);
        let own: Vec<_> = classes(&snapshot).into_iter().filter(|name| !name.starts_with('_')).collect();
        assert_eq!(own, ["deep", "late", "one", "part", "two", "unguarded", "wrapper"]);
    }
}

#[test]
fn the_standard_and_the_language_are_worked_out() {
    for (text, name) in [
        ("template <class T> concept Any = true; struct Modern { int n; };", "Modern"),
        ("struct Dated { void f() throw(int); };", "Dated"),
        ("struct OnlyC { int class; };", "OnlyC"),
    ] {
        let shipped = versioned(Cxx);
        shipped.install("more.h", text);
        snapshots(&shipped).iter().for_each(|snapshot| assert_eq!(classes(snapshot), [name]));
    }
}

#[test]
fn a_bad_header_costs_itself_and_those_that_need_it() {
    let shipped = versioned(C);
    for (name, text) in [
        ("broken.h", "struct broken { int n;"),
        ("good.h", "#ifdef _WIN32\n#include \"windows_part.h\"\n#endif\nstruct good { int n; };"),
        ("internal.h", "#ifndef CORE\n#error for the library's own use\n#endif"),
        ("job.h", "#include <vendor/base.h>"),
        ("uses_job.h", "#include \"job.h\""),
        ("windows_part.h", "#include <windows.h>"),
    ] {
        shipped.install(name, text);
    }
    for snapshot in snapshots(&shipped) {
        let unchecked = list(&snapshot["headers"]["not_checked"]);
        assert_eq!(
            Vec::from_iter(unchecked.iter().map(|header| text(&header["file"]))),
            ["broken.h", "job.h", "uses_job.h"]
        );
        assert!(text(&unchecked[2]["reason"]).contains("vendor/base.h"), "{unchecked:?}");
        assert_eq!(snapshot["headers"]["not_for_clients"], json!(["internal.h", "windows_part.h"]));
        assert_eq!(classes(&snapshot), ["good"]);
    }
}

#[test]
fn a_header_that_fails_leaves_the_run_undecided_until_it_gets_its_flags() {
    let header = "#include <vendor.h>\nstruct job { vendor_id owner[1 + NEW]; int state; }; int state(struct job*);";
    let vendor = Workdir::new();
    let include = format!("-I{}", vendor.write("vendor.h", "typedef long vendor_id;").parent().unwrap().display());
    let shipped = Shipped::built_with(C, header, "int state(struct job* j) { return j->state; }", &[&include]);
    for report in diffs_by_each_compiler(&shipped, &[]) {
        assert!(report.code == 3 && report.json["gaps"].to_string().contains("vendor.h"), "{}", report.json);
    }
    assert!(shipped.diff(&["--cflags", &include]).is_breaking());

    shipped.work.write("ci/deps/vendor.h", vendor.read("vendor.h"));
    shipped.work.write("ci/vtinspect.toml", "cflags = '-Ideps'");
    assert!(shipped.diff(&["--config", "ci/vtinspect.toml"]).is_breaking());
}

#[test]
fn a_main_header_that_asks_for_a_macro_is_not_taken_for_a_private_one() {
    let header = "#ifndef GEO_LINUX\n#error choose a platform\n#endif\nint area(void), width(void);";
    let source = "int area(void) { return 1; } int width(void) { return 2; } int version(void) { return 3; }";
    let shipped = Shipped::built_with(C, header, source, &["-DGEO_LINUX", "-Wl,--build-id=uuid"]);
    shipped.install("version.h", "int version(void);");
    assert_eq!((shipped.diff(&[]).code, shipped.diff(&["--cflags=-DGEO_LINUX"]).code), (3, 0));
}

#[test]
fn a_package_gives_its_macros_and_no_other_flag() {
    let header = "#ifndef GEO_LINUX\n#error choose a platform\n#endif\nstruct s { int a[1 + NEW]; }; int f(struct s*);";
    let Shipped { work, .. } = Shipped::built_with(C, header, "int f(struct s* s) { return *s->a; }", &["-DGEO_LINUX"]);
    for side in ["old", "new"] {
        work.write(&format!("{side}/lib/pkgconfig/l.pc"), "os=LINUX\nCflags: -DGEO_${os} -fplugin=absent.so");
    }
    assert!(Report::within(&work, &[&["diff", "old", "new"], &BOTH[..]].concat()).is_breaking());
}

#[test]
fn without_a_compiler_the_files_names_decide_and_the_run_says_so() {
    let work = Workdir::new();
    work.write("include/api.h", "struct handle; struct open { int n[1 + NEW]; }; int f(handle*, open*);");
    work.write("detail.h", "struct handle { int n[1 + NEW]; };");
    let source =
        "#include \"detail.h\"\n#include \"include/api.h\"\nint f(handle* h, open* o) { return *h->n + *o->n; }";
    two_releases(&work, &format!("{source}\n#if !NEW\nint helper;\n#endif"), &[]);

    let args =
        ["diff", "old/libl.so", "new/libl.so", "--old-headers", "include", "--headers", "include", "--format", "json"];
    let outcome = with_compiler(&work, "no-such-compiler", &args);
    outcome.says(1, &["no-such-compiler", "every export counts as declared"]);
    let report = Report::from(outcome, &args);
    assert_eq!(
        (&report.json["private_types"], text(&report.only("symbol-removed")["severity"])),
        (&json!(["handle"]), "breaking")
    );
    assert!(report.to_string().contains("open"), "{report}");
}

#[test]
fn the_libraries_of_one_config_share_one_reading() {
    let work = Workdir::new();
    work.write("include/api.h", "int one(); int two(); int three();");
    let mut config = "headers = ['include']\n".to_owned();
    for name in ["one", "two", "three"] {
        let source = format!("int {name}() {{ return 1; }}");
        work.build_source(crate::support::Compiler::Gcc, &source, &["-s", "-shared", "-fPIC"], &format!("{name}.so"));
        config += &format!("[[library]]\nfile = '{name}.so'\nbaseline = '{name}.json'\n");
    }
    work.write("vtinspect.toml", config);
    let counting = work.write("counting", format!("#!/bin/sh\necho \"$*\" >>calls\nexec {} \"$@\"\n", compilers()[0]));
    std::fs::set_permissions(&counting, PermissionsExt::from_mode(0o755)).unwrap();

    with_compiler(&work, counting.to_str().unwrap(), &["check", "--update", "--strict"]).says(0, &[]);
    assert_eq!(work.read("calls").matches(" -S ").count(), 1);
}
