//! Beside debug information, the installed headers decide what is public.

use std::fs;

use crate::gate::{Report, diff_releases, two_releases};
use crate::support::Workdir;
use crate::support::json::text;

const GROWING: &str = "struct context {\n#if NEW\nlong added;\n#endif\nint id; };";
const HEADERS: [&str; 4] = ["--old-headers", "include", "--new-headers", "include"];

/// A library with an installed header and a private one.
fn project(public: &str, private: &str, source: &str) -> Workdir {
    let work = Workdir::new();
    work.write("include/api.h", format!("{public}\n"));
    work.write("src/detail.h", format!("{private}\n"));
    two_releases(&work, &format!("#include \"src/detail.h\"\n#include \"include/api.h\"\n{source}"), &["-O2"]);
    work
}

fn with_handle() -> Workdir {
    project("struct context; context* make();", GROWING, "context* make() { static context c; return &c; }")
}

#[test]
fn a_struct_behind_a_handle_is_private_wherever_the_headers_are_staged() {
    let work = with_handle();
    work.vtinspect(&["diff", "old/libl.so", "new/libl.so"]).says(1, &["context", "--headers"]);
    work.rename("include/api.h", "stage/usr/include/geo/api.h");
    fs::remove_dir_all(work.path("src")).unwrap();
    let report = diff_releases(&work, &["--headers", "stage/usr/include", "--strict"]);
    assert!(report.is_clean() && report.json["private_types"][0] == "context", "{report}");
}

#[test]
fn a_snapshot_and_a_config_remember_the_headers() {
    let work = with_handle();
    work.vtinspect(&["snapshot", "old/libl.so", "--headers", "include", "-o", "abi.json"]).says(0, &[]);
    assert!(Report::within(&work, &["diff", "abi.json", "new/libl.so"]).is_clean());

    work.write("ci/vtinspect.toml", "baseline = 'abi.json'\nheaders = ['../include']\nstrict = true");
    let check = |flags: &[&str]| Report::within(&work, &[&["check", "--config", "ci/vtinspect.toml"], flags].concat());
    assert!(check(&["old/libl.so", "--update"]).is_clean() && check(&["new/libl.so"]).is_clean());

    work.write("ci/vtinspect.toml", "baseline = 'abi.json'");
    work.vtinspect(&["check", "new/libl.so", "--config", "ci/vtinspect.toml", "--update"]).says(2, &["--headers"]);
}

#[test]
fn a_private_struct_that_the_interface_holds_by_value_is_public() {
    for (public, source) in [
        ("struct box { context inside[2]; }; int get(box*);", "int get(box* b) { return b->inside[0].id; }"),
        ("struct box : context {}; int get(box*);", "int get(box* b) { return b->id; }"),
        ("int get(context);", "int get(context c) { return c.id; }"),
    ] {
        assert!(diff_releases(&project(public, GROWING, source), &HEADERS).is_breaking(), "{public}");
    }
}

#[test]
fn a_type_of_a_public_header_counts_though_no_export_leads_to_it() {
    for name in ["option", ""] {
        let public = format!("enum {name} {{\n#if NEW\nOPT_NEW,\n#endif\nOPT_A, OPT_B }};\nint set(int);");
        let work = project(&public, "", "int set(int option) { return option == OPT_B; }");
        assert!(diff_releases(&work, &[]).is_clean());
        assert!(diff_releases(&work, &HEADERS).ids().contains(&"enumerator-changed"), "{name}");
    }
}

#[test]
fn a_public_type_that_the_library_does_not_use_comes_from_the_headers() {
    let public = "struct used { int n; }; struct idle { int n; }; int get(used*);";
    let work = project(public, "", "int get(used* u) { return u->n; }");
    assert!(diff_releases(&work, &["--headers", "include", "--strict"]).is_clean());
    work.write("next/api.h", public.replace("idle { int", "idle { long"));
    assert_eq!(diff_releases(&work, &["--old-headers", "include", "--headers", "next"]).findings()[0]["type"], "idle");
    work.write("next/api.h", public.replace("idle", "renamed"));
    assert_eq!(diff_releases(&work, &["--old-headers", "include", "--headers", "next"]).ids(), ["class-removed"]);
}

#[test]
fn headers_that_are_given_once_cannot_clear_a_removal() {
    for (gone, definition) in
        [("int finish();", "int finish()"), ("struct Sheet { int finish(); };", "int Sheet::finish()")]
    {
        let source = format!("int start() {{ return 1; }}\n#if !NEW\n{definition} {{ return 2; }}\n#endif");
        let work = project("int start();", gone, &source);
        assert!(diff_releases(&work, &["--headers", "include"]).is_breaking(), "{gone}");
        assert_eq!(diff_releases(&work, &HEADERS).json["verdict"], "risky", "{gone}");
    }
}

#[test]
fn a_struct_is_public_though_the_library_was_built_from_one_pasted_file() {
    let work = Workdir::new();
    work.write("include/api.h", "struct context { int id; }; int get(context*);");
    two_releases(&work, &format!("{GROWING} int get(context* c) {{ return c->id; }}"), &[]);
    assert!(diff_releases(&work, &["--headers", "include"]).is_breaking());
}

#[test]
fn a_struct_of_an_installed_header_that_refuses_clients_is_at_most_risky() {
    let source = "#define CORE\n#include \"include/core.h\"\ncontext* make() { static context c; return &c; }";
    let work = Workdir::new();
    work.write("include/api.h", "struct context; context* make();");
    work.write("include/core.h", format!("#ifndef CORE\n#error internal\n#endif\n{GROWING}"));
    two_releases(&work, source, &[]);
    let report = diff_releases(&work, &["--headers", "include"]);
    assert_eq!((report.code, text(&report.json["verdict"])), (0, "risky"), "{report}");
}

#[test]
fn a_removed_export_that_no_header_declares_is_risky() {
    let source = "int api() { return 1; }\n#if !NEW\nint helper() { return 2; }\n#endif";
    let report = diff_releases(&project("int api(); // No helper.", "int helper();", source), &HEADERS);
    assert_eq!((report.code, text(&report.only("symbol-removed")["severity"])), (0, "risky"));
    assert!(diff_releases(&project("int api(); int helper();", "", source), &HEADERS).is_breaking());
}

#[test]
fn an_instance_that_a_header_declares_extern_must_stay() {
    let public =
        "template <class T> struct Box { T get() { return 1; } };\nextern template struct Box<int>;\nlong use();";
    let source = "#if !NEW\ntemplate struct Box<int>;\n#endif\nlong use() { return Box<long>().get(); }";
    assert!(diff_releases(&project(public, "", source), &HEADERS).is_breaking());
}

#[test]
fn a_type_that_leaves_the_headers_is_still_compared() {
    let public = "#if NEW\nstruct context;\n#else\nstruct context { int id; };\n#endif\nint get(context*);";
    let work = project(public, &format!("#if NEW\n{GROWING}\n#endif"), "int get(context* c) { return c->id; }");
    work.write("next/api.h", "struct context; int get(context*);");
    assert!(diff_releases(&work, &["--old-headers", "include", "--new-headers", "next"]).is_breaking());
}

#[test]
fn a_wrong_folder_is_refused() {
    let work = with_handle();
    work.write("other/unrelated.h", "int unrelated();");
    work.write("empty/README.md", "");
    for folder in ["other", "empty", "absent"] {
        work.vtinspect(&["diff", "old/libl.so", "new/libl.so", "--headers", folder])
            .says(2, &[folder, "installed headers"]);
    }
}

#[test]
fn what_a_macro_must_unlock_is_at_most_risky() {
    let public = format!("struct context; int get(context*);\n#ifdef GEO_STATIC_LINKING_ONLY\n{GROWING}\n#endif");
    let work = project(&public, "#define GEO_STATIC_LINKING_ONLY", "int get(context* c) { return c->id; }");
    assert_eq!(diff_releases(&work, &HEADERS).json["verdict"], "risky");
}
