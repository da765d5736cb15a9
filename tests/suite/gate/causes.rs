//! One cause is one finding, and it points at the line to change.

use super::{Report, diff_releases, two_releases};
use crate::support::json::{list, text};
use crate::support::{Compiler::Gcc, Workdir};

const API: &str = "struct Box { Box(); virtual ~Box(); int get(Box*); }; Box::Box() {} Box::~Box() {}
    int Box::get(Box*) { return 0; } int area(int) { return 0; } int area(long) { return 0; }";

fn between(old: &str, new: &str, flags: &[&str]) -> Report {
    let work = Workdir::new();
    work.write("api.h", format!("#if NEW\n{new}\n#else\n{old}\n#endif\n"));
    two_releases(&work, "#include \"api.h\"", &[]);
    diff_releases(&work, flags)
}

#[track_caller]
fn assert_one_cause(report: &Report, subject: &str, words: &str) {
    assert!(report.is_breaking() && report.ids() == ["symbol-removed"], "{report}");
    let finding = &report.findings()[0];
    assert!(finding["subject"] == subject && text(&finding["message"]).contains(words), "{report}");
}

fn in_version(name: &str) -> String {
    format!("namespace geo {{ inline namespace {name} {{ {API} }} }}")
}

#[test]
fn a_renamed_namespace_is_one_finding() {
    assert_one_cause(&between(&in_version("v1"), &in_version("v2"), &[]), "geo::v1", "is now geo::v2");
    assert_one_cause(&between(&format!("namespace geo {{ {API} }}"), &in_version("v2"), &[]), "geo", "geo::v2");
}

#[test]
fn allowances_for_single_symbols_still_take_theirs() {
    let allowing = |subjects: &[&str]| {
        let flags: Vec<_> = subjects.iter().map(|subject| format!("--allow=symbol-removed={subject}")).collect();
        between(&in_version("v1"), &in_version("v2"), &Vec::from_iter(flags.iter().map(String::as_str))).code
    };
    assert_eq!([allowing(&["geo::v1::Box"]), allowing(&["geo::v1::Box", "*area*"]), allowing(&["geo::v1"])], [1, 0, 0]);
}

#[test]
fn an_abi_tag_is_one_finding() {
    let tagged = API.replace("struct Box", "struct [[gnu::abi_tag(\"two\")]] Box");
    assert_one_cause(&between(API, &tagged, &[]), "the ABI tag", "from none to two");
}

#[test]
fn a_changed_parameter_names_both_symbols() {
    assert_one_cause(&between("int f(int) { return 0; }", "int f(long) { return 0; }", &[]), "f(int)", "f(long)");
    let unrelated = between("int f(int) { return 0; }", "int g(int) { return 0; }", &[]);
    assert_eq!(unrelated.ids(), ["symbol-removed", "symbol-added"]);
}

#[test]
fn the_path_along_a_long_chain_is_cut() {
    let work = Workdir::new();
    let links: String = (1..40).map(|n| format!("struct S{n} {{ S{}* next; }};", n - 1)).collect();
    work.write("api.h", format!("struct S0 {{ char bytes[1 + NEW]; }}; {links}"));
    two_releases(&work, "#include \"api.h\"\nvoid walk(S39*) {}", &[]);
    let report = diff_releases(&work, &[]);
    let path = list(&report.only("size-changed")["exposed_by"]);
    assert!(path.len() <= 10 && path[0] == "walk(S39*)" && path[path.len() - 1] == "S1::next", "{path:?}");
}

#[test]
fn sarif_has_the_members_line_and_a_path_from_the_root() {
    let work = Workdir::new();
    work.write(".git/HEAD", "");
    work.write("geo/include/api.h", "struct s {\nint a;\n#if NEW\nlong b;\n#endif\nint c; };");
    work.write("geo/lib.cpp", "#include \"api.h\"\nint f(s* p) { return p->c; }");
    work.write(
        "geo/build/build.sh",
        "cd geo/build; for n in 0 1; do $1 -g -DNEW=$n -I../include -shared -fPIC ../lib.cpp -o $n.so; done",
    );
    work.run("sh", ["geo/build/build.sh", Gcc.program()]);

    let sarif: serde_json::Value =
        work.vtinspect(&["diff", "geo/build/0.so", "geo/build/1.so", "--format", "sarif"]).stdout.parse().unwrap();
    let place = |id| {
        let result = list(&sarif["runs"][0]["results"]).iter().find(|result| result["ruleId"] == id).unwrap();
        let place = &result["locations"][0]["physicalLocation"];
        (text(&place["artifactLocation"]["uri"]), place["region"]["startLine"].as_u64().unwrap())
    };
    assert_eq!(["member-added", "member-moved"].map(place), [("geo/include/api.h", 4), ("geo/include/api.h", 6)]);
}
