//! Rules, baselines and allowances.

use std::path::Path;

use super::{Report, arg, assert_refused, geo, snapshot, stripped};
use crate::support::json::{list, text};
use crate::support::{Compiler::Gcc, Workdir, vtinspect};

const FORMAT_1: &str = include_str!("../../../fixtures/abi/format-1/vtinspect.toml");

#[track_caller]
fn check(work: &Workdir, binary: &Path, config: &str) -> Report {
    Report::of(&["check", arg(binary), "--config", arg(&work.write("vtinspect.toml", config))])
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the snapshot is of x86-64")]
fn format_1_stays_readable_however_it_is_saved() {
    let work = Workdir::new();
    work.write("libgeo.json", snapshot::FORMAT_1);
    let (same, next) = (geo(&work, &[], "same.so"), geo(&work, &["-DNEXT_RELEASE"], "next.so"));
    for config in [FORMAT_1.to_owned(), format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"))] {
        let report = check(&work, &same, &config);
        assert_eq!((report.code, report.ids()), (0, vec!["allow-unused"]), "{report}");
        assert_eq!(report.only("allow-unused")["source"]["line"], 20);
        let report = check(&work, &next, &config);
        assert!(report.is_breaking() && !report.ids().contains(&"allow-unused"), "{report}");
        assert_eq!(report.json["allowed"][0]["reason"], "the library may grow");
    }
}

#[test]
fn each_rule_holds_at_the_programs_own_number_and_no_other() {
    let work = Workdir::new();
    let source = r#"#include <cstdio>
        #include <cstring>
        struct Base { long id; };
        struct Item : Base { virtual void first() {} virtual void second() const {} char tag; long data[9]; };
        int main() {
            Item item; auto at = [&](void* part) { return (char*)part - (char*)&item; };
            auto second = &Item::second; long index; std::memcpy(&index, &second, sizeof index);
            std::printf("%zu %zu %zu %td %td %zu %zu", sizeof item, alignof(Item), sizeof(long) - 1, at(item.data),
                        at((Base*)&item), index / sizeof(void*), (sizeof item + 63) / 64);
        }"#;
    let program = work.build_source(Gcc, source, &["-g"], "program");
    let numbers: Vec<u64> = work.run("./program", [""; 0]).split(' ').map(|number| number.parse().unwrap()).collect();
    for (rule, number, id) in [
        ("size = #", numbers[0], "rule-size"),
        ("max-size = #", numbers[0], "rule-size"),
        ("align = #", numbers[1], "rule-align"),
        ("max-padding = #", numbers[2], "rule-padding"),
        ("offsets = { data = # }", numbers[3], "rule-offset"),
        ("offsets = { Base = # }", numbers[4], "rule-offset"),
        ("slots = { 'second() const' = # }", numbers[5], "rule-slot"),
        ("slots = { second = # }", numbers[5], "rule-slot"),
        ("max-cache-lines = #", numbers[6], "rule-cache-lines"),
    ] {
        let with = |number: u64| {
            check(&work, &program, &format!("[[class]]\nname = 'Item'\n{}", rule.replace('#', &number.to_string())))
        };
        assert!(with(number).is_clean(), "{rule}: {}", with(number));
        let report = with(number - 1);
        assert!(report.is_breaking() && report.ids() == [id], "{rule}: {report}");
    }
    assert!(check(&work, &program, "[[class]]\nname = 'Base'\nno-vptr = true").is_clean());
    assert_eq!(check(&work, &program, "[[class]]\nname = 'Ite*'\nno-vptr = true").ids(), ["rule-vptr"]);
}

#[test]
fn a_rule_without_an_answer_fails() {
    let work = Workdir::new();
    let full = geo(&work, &[], "geo.so");
    let bare = stripped(&work, &full);
    for (binary, rule, id, words) in [
        (&full, "name = 'Shap'\nsize = 1", "rule-unmatched", "Shape"),
        (&full, "name = 'none::*'\nsize = 1", "rule-unmatched", "none::*"),
        (&full, "name = 'Shape'\noffsets = { orign = 1 }", "rule-unmatched", "did you mean origin?"),
        (&full, "name = 'Shape'\nslots = { 'gone()' = 1 }", "rule-unmatched", "no such virtual function"),
        (&bare, "name = 'Shape'\nmax-size = 999", "rule-undecided", "-g"),
        (&bare, "name = 'Shape'\nmax-padding = 999", "rule-undecided", "-g"),
        (&bare, "name = 'Shape'\noffsets = { origin = 16 }", "rule-undecided", "-g"),
    ] {
        let report = check(&work, binary, &format!("[[class]]\n{rule}"));
        assert!(report.is_breaking() && text(&report.only(id)["message"]).contains(words), "{rule}: {report}");
    }
}

#[test]
fn a_bad_config_is_refused_with_its_line() {
    let work = Workdir::new();
    let library = geo(&work, &[], "geo.so");
    for (config, words) in [
        ("[[class]]\nname = 'Shape'\nmax_size = 1", &["line 3", "did you mean `max-size`?"][..]),
        ("basline = 'x.json'", &["line 1", "did you mean `baseline`?"]),
        ("\n[[class]]\nname = 'Shape'", &["line 2", "demands nothing"]),
        ("[[class]]\nname = “Shape”", &["line 2", "typographic quotes"]),
        ("[class]\nname = 'Shape'", &["line 1", "double brackets"]),
        ("[[allow]]\nid = 'slot-aded'\nreason = 'x'", &["line 2", "did you mean `slot-added`?"]),
        ("[[allow]]\nid = 'slot-added'", &["line 1", "reason"]),
        ("[[allow]]\nid = 'slot-added'\nreason = 'x'", &["nothing to check"]),
        ("schema-version = 2\nlater = 1", &["version 2", "upgrade"]),
        ("baseline = 'absent.json'", &["absent.json", "--update"]),
        ("", &["nothing to check"]),
    ] {
        assert_refused(&["check", arg(&library), "--config", arg(&work.write("bad.toml", config))], words);
    }
}

#[test]
fn init_writes_rules_that_hold_until_the_class_changes() {
    let work = Workdir::new();
    let (old, new, config) =
        (geo(&work, &[], "old.so"), geo(&work, &["-DNEXT_RELEASE"], "new.so"), work.path("vtinspect.toml"));
    let init = |class| vtinspect(["check", arg(&old), "--config", arg(&config), "--init", class]).code;
    assert_eq!(["Point", "Shape", "Point"].map(init), [Some(0), Some(0), Some(2)]);
    let written = work.read("vtinspect.toml");
    assert_eq!(written.matches("[[class]]").count(), 2);
    assert!(check(&work, &old, &written).is_clean());
    assert_eq!(check(&work, &new, &written).only("rule-slot")["subject"], "geo::Shape::edges() const");
}

#[test]
fn update_accepts_a_change() {
    let work = Workdir::new();
    let (old, new) = (geo(&work, &[], "old.so"), geo(&work, &["-DNEXT_RELEASE"], "new.so"));
    let config = work.write("vtinspect.toml", "baseline = 'abi/geo.json'");
    let run = |binary: &Path, flags: &[&str]| {
        Report::of(&[&["check", arg(binary), "--config", arg(&config)], flags].concat())
    };
    assert!(run(&old, &["--update"]).is_clean());
    assert!(run(&new, &[]).is_breaking());
    assert!(run(&new, &["--update"]).is_clean());
    let bare = super::stripped(&work, &new);
    assert_refused(&["check", arg(&bare), "--config", arg(&config), "--update"], &["would lose its layouts"]);
    assert_eq!(work.read("abi/geo.json"), vtinspect(["snapshot", arg(&new)]).stdout);
}

#[test]
fn an_allowance_covers_only_its_id_and_subject() {
    let work = Workdir::new();
    let new = geo(&work, &["-DNEXT_RELEASE"], "new.so");
    super::snapshot_of(&geo(&work, &[], "old.so"));
    let allowing = |subject: &str| {
        let entry = |id| format!("[[allow]]\nid = '{id}'\nsubject = '{subject}'\nreason = 'no clients yet'\n");
        check(&work, &new, &format!("baseline = 'old.json'\n{}{}", entry("slot-added"), entry("slot-moved")))
    };
    for subject in ["geo::Shape", "geo::*"] {
        let report = allowing(subject);
        assert_eq!((report.code, report.ids(), list(&report.json["allowed"]).len()), (0, vec!["symbol-added"], 2));
    }
    assert!(allowing("geo::Point").is_breaking());
}
