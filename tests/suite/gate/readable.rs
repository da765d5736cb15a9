//! A report says each thing once, at the right place, and with the rules that it went by.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Report, diff_releases, two_releases};
use crate::support::Workdir;
use crate::support::json::{list, text};

fn printed(work: &Workdir, flags: &[&str]) -> String {
    work.vtinspect(&[&["diff", "old/libl.so", "new/libl.so"], flags].concat()).stdout
}

#[test]
fn one_edit_to_a_template_is_one_finding_with_its_instances() {
    let work = Workdir::new();
    work.write("api.h", "#include <type_traits>\ntemplate <int N> struct Pool { char bytes[8 * N]; std::conditional_t<NEW, float, int> used; };");
    let uses: String = (1..=4).map(|n| format!("int use(Pool<{n}>& pool) {{ return pool.used; }}\n")).collect();
    two_releases(&work, &format!("#include \"api.h\"\n{uses}"), &[]);

    let report = diff_releases(&work, &[]);
    let finding = report.only("member-type-changed");
    assert_eq!(
        (&finding["subject"], &finding["instances"]),
        (&json!("Pool<1>::used"), &json!(["Pool<2>", "Pool<3>", "Pool<4>"]))
    );
    assert_eq!(list(&report.json["classes"]).len(), 1);
    assert!(printed(&work, &[]).contains("likewise in Pool<2>, Pool<3>, Pool<4>"));

    let all_but_first = diff_releases(&work, &["--allow", "*=Pool<1>"]);
    assert!(all_but_first.is_breaking() && all_but_first.only("member-type-changed")["subject"] == "Pool<2>::used");
}

#[test]
fn a_slot_among_unnamed_ones_is_added_and_none_is_removed() {
    let work = Workdir::new();
    let source = "#define HIDDEN __attribute__((visibility(\"hidden\")))
        struct Pane { virtual int a();\n#if NEW\nHIDDEN virtual int fresh();\n#endif
          virtual int b(); HIDDEN virtual int c(); virtual int d(); HIDDEN virtual int e(); virtual int f(); };
        int Pane::a() { return 1; } int Pane::b() { return 2; } int Pane::c() { return 3; }
        int Pane::d() { return 4; } int Pane::e() { return 5; } int Pane::f() { return 6; }
        \n#if NEW\nint Pane::fresh() { return 7; }\n#endif";
    two_releases(&work, source, &["-s"]);
    assert_eq!(diff_releases(&work, &[]).ids(), ["slot-added", "slot-moved"]);
}

#[test]
fn a_group_stands_at_its_class_and_a_lowered_finding_names_its_rule() {
    let work = Workdir::new();
    work.write("api.h", "struct Item {\n  int id;\n#if NEW\n  float reserved;\n#else\n  int reserved;\n#endif\n};");
    two_releases(&work, "#include \"api.h\"\nint id(Item* item) { return item->id; }", &[]);

    let report = diff_releases(&work, &[]);
    let finding = report.only("member-type-changed");
    assert_eq!((&finding["severity"], &finding["lowered_by"]), (&json!("risky"), &json!(["reserved-name"])));
    for format in ["text", "markdown", "sarif", "html"] {
        assert!(printed(&work, &["--format", format]).contains("reserved-name (a member is named"), "{format}");
    }
    let text = printed(&work, &[]);
    assert!(text.lines().next().unwrap().ends_with("api.h:1") && text.contains("api.h:4"), "{text}");
}

const TWO_GO: &str = "int stay() { return 1; }\n#if !NEW\nint first() { return 2; } int second() { return 3; }\n#endif";

#[test]
fn a_folder_counts_what_its_files_count_and_a_copy_once() {
    let work = Workdir::new();
    two_releases(&work, TWO_GO, &["-s"]);
    for side in ["old", "new"] {
        work.write(&format!("{side}/libl.so.1"), work.bytes(&format!("{side}/libl.so")));
    }
    let (files, folders) = (diff_releases(&work, &[]), Report::within(&work, &["diff", "old", "new"]));
    assert_eq!(folders.ids(), files.ids());
    assert_eq!(folders.findings()[0]["file"], "libl.so.1");

    let phrases = |report: &Report| list(&report.json["checked"]).iter().map(text).collect::<Vec<_>>().join(", ");
    assert_eq!(phrases(&folders), phrases(&files) + " in 1 library");
}

#[test]
fn an_update_shows_what_it_accepts() {
    let work = Workdir::new();
    two_releases(&work, TWO_GO, &[]);
    work.write("vtinspect.toml", "baseline = 'abi.json'");
    assert!(Report::within(&work, &["check", "old/libl.so", "--update"]).is_clean());

    let report = Report::within(&work, &["check", "new/libl.so", "--update"]);
    let accepted: Vec<_> = list(&report.json["allowed"]).iter().map(|finding| text(&finding["subject"])).collect();
    assert_eq!((report.code, accepted), (0, vec!["first()", "second()"]));
    assert_eq!(Report::within(&work, &["check", "new/libl.so"]).json["allowed"], json!([]));
}

#[test]
fn findings_without_a_source_are_separate_alerts() {
    let work = Workdir::new();
    two_releases(&work, TWO_GO, &["-s"]);
    let log: Value = printed(&work, &["--format", "sarif"]).parse().unwrap();
    let results = list(&log["runs"][0]["results"]);
    let hashes: BTreeSet<_> =
        results.iter().map(|it| text(&it["partialFingerprints"]["primaryLocationLineHash"])).collect();
    assert_eq!(results[0]["locations"][0]["physicalLocation"], results[1]["locations"][0]["physicalLocation"]);
    assert_eq!(hashes.len(), 2);
}
