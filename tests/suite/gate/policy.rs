//! Allowances, opaque types, a new SONAME, and a config for several libraries.

use super::{Report, diff_releases, two_releases};
use crate::support::{Compiler::Gcc, Workdir};

const HEADER: &str = "struct inner {\n#if NEW\nlong more;\n#endif\nint n; };\nstruct state { inner first; int id; };";

fn project(source: &str, flags: &[&str]) -> Workdir {
    let work = Workdir::new();
    work.write("api.h", HEADER);
    work.write("api.map", "PUBLIC { global: open_*; }; PRIVATE { global: inside_*; };");
    two_releases(&work, &format!("#include \"api.h\"\nextern \"C\" {{\n{source}\n}}"), flags);
    work
}

fn with_config(work: &Workdir, config: &str) -> Report {
    work.write("vtinspect.toml", config);
    diff_releases(work, &["--config", "vtinspect.toml"])
}

#[test]
fn an_allowance_takes_what_fits_all_its_keys() {
    let work = project("int open_id(state* s) { return s->id; }", &[]);
    for (keys, code) in [
        ("subject = 'inner'", 0),
        ("subject = '*ner'", 0),
        ("subject = 'other'", 1),
        ("id = 'member-*'", 1),
        ("id = '*'\nsubject = 'in*'", 0),
        ("file = 'libl.so*'", 0),
        ("file = 'libl.so.1'", 0),
        ("file = 'libother.so*'", 1),
        ("file = 'libl.so'\nversion = '*'", 1),
    ] {
        assert_eq!(with_config(&work, &format!("[[allow]]\n{keys}\nreason = 'x'")).code, code, "{keys}");
    }
}

#[test]
fn a_version_allows_a_type_only_if_no_other_leads_to_it() {
    const CONFIG: &str = "[[allow]]\nversion = 'PRIV*'\nreason = 'x'";
    let private = "int open_it() { return 0; } int inside_id(state* s) { return s->id; }\n#if !NEW\nint inside_gone() { return 0; }\n#endif";
    let flags = ["-Wl,--version-script=api.map"];
    assert!(with_config(&project(private, &flags), CONFIG).is_clean());
    let both = format!("{private}\nint open_id(state* s) {{ return s->id; }}");
    let report = with_config(&project(&both, &flags), CONFIG);
    assert!(report.is_breaking() && !report.ids().contains(&"symbol-removed"), "{report}");
}

#[test]
fn an_opaque_type_hides_its_parts_unless_it_is_held_by_value() {
    const CONFIG: &str = "[[opaque]]\nname = 'state'";
    assert!(with_config(&project("int open_id(state* s) { return s->id; }", &[]), CONFIG).is_clean());
    let report = with_config(&project("int open_id(state s) { return s.id; }", &[]), CONFIG);
    assert!(report.is_breaking() && report.only("allow-unused")["subject"] == "opaque state", "{report}");
}

#[test]
fn an_opaque_class_keeps_its_slots() {
    let work = Workdir::new();
    work.write(
        "api.h",
        "struct Shape {\n#if NEW\nlong more; virtual int edges();\n#endif\nvirtual int area(); int id; };",
    );
    two_releases(
        &work,
        "#include \"api.h\"\nint Shape::area() { return id; }\n#if NEW\nint Shape::edges() { return 0; }\n#endif",
        &[],
    );
    let report = with_config(&work, "[[opaque]]\nname = 'Shape'");
    assert!(report.ids().contains(&"slot-moved") && !report.ids().contains(&"size-changed"), "{report}");
}

#[test]
fn a_break_passes_only_with_a_new_soname() {
    let work = project("int open_id(state* s) { return s->id; }", &[]);
    assert!(diff_releases(&work, &["--unless-soname-changed"]).is_breaking());
    work.compile(Gcc, &["-g", "-shared", "-fPIC", "-DNEW=1", "-Wl,-soname,libl.so.2", "lib.cpp"], "new/libl.so");
    assert!(diff_releases(&work, &[]).is_breaking());
    let report = diff_releases(&work, &["--unless-soname-changed"]);
    assert!(report.code == 0 && report.json["verdict"] == "breaking", "{report}");
}

#[test]
fn one_config_checks_several_libraries() {
    let work = project("int open_id(state* s) { return s->id; }", &[]);
    let entry = |name| format!("[[library]]\nfile = 'build/{name}.so'\nbaseline = 'abi/{name}.json'\n");
    work.write("vtinspect.toml", entry("liba") + &entry("libb") + "[[library.class]]\nname = 'inner'\nsize = 4");
    for name in ["build/liba.so", "build/libb.so"] {
        work.write(name, work.bytes("old/libl.so"));
    }
    assert!(Report::within(&work, &["check", "--update"]).is_clean());

    work.write("build/libb.so", work.bytes("new/libl.so"));
    let report = Report::within(&work, &["check"]);
    assert!(report.is_breaking() && report.ids().contains(&"rule-size"), "{report}");
    assert!(report.findings().iter().all(|finding| finding["file"] == "build/libb.so"));
    assert!(Report::within(&work, &["check", "build/liba.so"]).is_clean());
    work.vtinspect(&["check", "old/libl.so"]).says(2, &["no [[library]]"]);
}
