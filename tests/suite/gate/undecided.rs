//! Exit 3: nothing failed, but something that has a cure was not checked.

use serde_json::{Value, json};

use super::{Report, arg, diff_releases, library, two_releases};
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

const DIFF: [&str; 3] = ["diff", "old/libl.so", "new/libl.so"];

/// The member `to` moves, and nothing in the stripped files shows it.
fn stripped_releases() -> Workdir {
    let work = Workdir::new();
    let source =
        "struct span { char from[1 + 7 * NEW]; int to; };\nextern \"C\" int span_end(span* s) { return s->to; }";
    two_releases(&work, source, &["-s"]);
    work
}

#[test]
fn stripped_files_are_undecided_and_the_last_line_gives_the_cure() {
    let work = stripped_releases();
    let outcome = work.vtinspect(&DIFF);
    let last = outcome.stdout.lines().last().unwrap();
    assert_eq!(outcome.code, Some(3));
    for words in ["undecided: ", "1 not checked", "build with -g", "--allow not-checked"] {
        assert!(last.contains(words), "{last}");
    }

    let ended = |flags: &[&str]| {
        let report = diff_releases(&work, flags);
        (report.code, text(&report.json["outcome"]).to_owned())
    };
    assert_eq!(ended(&[]), (3, "undecided".into()));
    assert_eq!(ended(&["--strict"]), (1, "failed".into()));
    assert_eq!(ended(&["--allow", "not-checked"]), (0, "passed".into()));
    assert_eq!(ended(&["--allow", "not-checked", "--strict"]), (0, "passed".into()));
    assert_eq!(ended(&["--allow", "symbol-*"]), (3, "undecided".into()));
}

#[test]
fn a_file_passes_against_an_identical_one_and_a_snapshot_does_not() {
    let work = stripped_releases();
    work.write("copy.so", work.bytes("old/libl.so"));
    assert!(Report::within(&work, &["diff", "old/libl.so", "copy.so"]).is_clean());

    for side in ["old", "new"] {
        work.vtinspect(&["snapshot", &format!("{side}/libl.so"), "-o", &format!("{side}.json")]).says(0, &[]);
    }
    assert_eq!(work.read("old.json"), work.read("new.json"));
    assert_eq!(Report::within(&work, &["diff", "old.json", "new.json"]).code, 3);

    work.write("vtinspect.toml", "baseline = 'old.json'");
    assert_eq!(Report::within(&work, &["check", "new/libl.so"]).code, 3);
}

#[test]
fn a_gap_is_accepted_when_each_of_its_types_is_or_each_of_its_exports() {
    let work = Workdir::new();
    let source = "struct Reader { virtual int get() = 0; }; struct Writer { virtual int put() = 0; };
        int pump(Reader* from, Writer* to) { return from->get() + to->put() + NEW; }";
    two_releases(&work, source, &[]);

    let in_part = diff_releases(&work, &["--allow", "not-checked=Reader"]);
    assert_eq!((in_part.code, &in_part.json["gaps"][0]["allowed"]), (3, &json!(["Reader"])));
    assert!(diff_releases(&work, &["--allow", "not-checked=Reader", "--allow", "not-checked=Writ*"]).is_clean());
    assert!(diff_releases(&work, &["--allow", "not-checked=pump(*"]).is_clean());

    for (file, code) in [("libl.so*", 0), ("libother.so", 3)] {
        work.write("allow.toml", format!("[[allow]]\nid = 'not-checked'\nfile = '{file}'\nreason = 'frozen'"));
        let report = diff_releases(&work, &["--config", "allow.toml"]);
        assert_eq!((report.code, report.json["gaps"][0]["reason"] == "frozen"), (code, code == 0));
    }
}

#[test]
fn an_export_in_assembly_is_only_counted() {
    let work = Workdir::new();
    let source = r#"asm(".text\n.globl fast\n.type fast,@function\nfast: ret\n"); int slow(int n) { return n + NEW; }"#;
    two_releases(&work, source, &[]);
    let report = diff_releases(&work, &[]);
    assert!(report.is_clean() && report.json["gaps"][0]["curable"] == false, "{}", report.json);
    assert_eq!(report.json["coverage"], json!({"checked": 1, "not_checked": 1}));
    assert_eq!(diff_releases(&work, &["--strict"]).code, 1);
}

#[test]
fn a_unit_without_debug_information_is_not_taken_for_assembly() {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, "extern \"C\" int bare() { return 1; }", &["-c", "-fPIC"], "bare.o");
    two_releases(&work, "int slow(int n) { return n + NEW; }", &["bare.o"]);
    assert_eq!(diff_releases(&work, &[]).code, 3);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn the_element_of_a_vector_that_is_only_declared_is_not_checked() {
    let work = Workdir::new();
    let source = [
        "#include <vector>\nstruct Item { int x[COUNT]; };",
        "int any(const std::vector<Item>& items) { return COUNT + *(const char*)&items; }",
    ];
    for (flag, code) in [("-fno-standalone-debug", 3), ("-fstandalone-debug", 1)] {
        let source = [source[0], &format!("{}\nstatic_assert(sizeof(std::vector<Item>), \"\");", source[1])];
        let build = |count, output| library(&work, Compiler::Clang, source, &[flag, count], output);
        let report = Report::of(&["diff", arg(&build("-DCOUNT=1", "old.so")), arg(&build("-DCOUNT=2", "new.so"))]);
        assert_eq!(report.code, code, "{}", report.json);
    }
}

#[test]
fn the_outcomes_of_the_exports_add_up_to_what_nm_lists() {
    let work = Workdir::new();
    work.write(
        "api.h",
        "struct Seen { int get(); int n; }; struct Listener { virtual int on() = 0; };
        struct Widget { struct Impl; Impl* impl; int run(); };",
    );
    let source = "#include \"api.h\"
        inline int twice(int n) { return 2 * n; }
        int Seen::get() { return twice(n) + NEW; }
        struct Widget::Impl { int run(); }; int Widget::Impl::run() { return 1; }
        int Widget::run() { return impl->run(); }
        int pump(Listener* listener) { return listener->on(); }";
    two_releases(&work, source, &[]);

    let report = diff_releases(&work, &[]);
    let expected = json!([{"total": 5, "compared": 2, "not_checked": 1, "damaged": 0,
        "private": {"clients_own_copy": ["_Z5twicei"], "private_class": ["_ZN6Widget4Impl3runEv"]}}]);
    assert_eq!(report.json["exports"], expected);

    let account = &report.json["exports"][0];
    let private: usize = account["private"].as_object().unwrap().values().map(|names| list(names).len()).sum();
    let others: u64 =
        ["compared", "not_checked", "damaged"].iter().filter_map(|key| Value::as_u64(&account[key])).sum();
    assert_eq!(private + others as usize, work.run("nm", ["-D", "--defined-only", "old/libl.so"]).lines().count());
}
