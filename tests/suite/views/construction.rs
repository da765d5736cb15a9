//! `--construction` against what running constructors see.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::traced::{self, Traced, of_kind};
use super::{classes_with, hierarchies, integer};
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

/// What one constructor reported: its members before its body, and its tour within it.
struct Observed<'a> {
    members: Vec<&'a Value>,
    start: &'a Value,
    tour: &'a [Value],
}

fn observe(events: &[Value]) -> Vec<Observed<'_>> {
    let (mut steps, mut members) = (Vec::new(), Vec::new());
    for (index, event) in events.iter().enumerate() {
        match text(&event["event"]) {
            "member" => members.push(&event["name"]),
            "construct" => {
                let rest = &events[index + 1..];
                let is_tour = |event: &&Value| matches!(text(&event["event"]), "subobject" | "call" | "unreachable");
                let tour = &rest[..rest.iter().take_while(is_tour).count()];
                steps.push(Observed { members: std::mem::take(&mut members), start: event, tour });
            }
            _ => {}
        }
    }
    steps
}

fn addresses(program: &Traced) -> BTreeMap<String, i64> {
    let symbols = program.work.run("nm", ["--defined-only", "traced"]);
    let symbol = |line: &str| {
        let [address, _, name] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("nm printed {line:?}") };
        (name.to_owned(), i64::from_str_radix(address, 16).unwrap())
    };
    symbols.lines().map(symbol).collect()
}

fn place(step: &Value) -> (&Value, &Value) {
    (&step["class"], &step["offset"])
}

fn check(compiler: Compiler, flags: &[&str]) {
    let (mut classes, mut steps, mut through_vtt) = (0, 0, 0);
    for hierarchy in hierarchies() {
        let program = traced::run(&hierarchy, compiler, flags);
        let (report, addresses) = (classes_with(&program.file, "--construction"), addresses(&program));
        for (name, events) in &program.events {
            let class = report.get(name);
            let (reported, observed) = (list(&class["construction"]), observe(events));
            let order: Vec<_> = reported.iter().map(place).collect();
            assert_eq!(order, observed.iter().map(|step| place(step.start)).collect::<Vec<_>>(), "{name}");
            assert!(of_kind(events, "destroy").map(place).eq(order.into_iter().rev()), "destruction of {name}");
            for (step, observed) in reported.iter().zip(&observed) {
                let context = format!("{name}: {step}");
                assert_eq!(step["members"], json!(observed.members), "{context}");
                check_vptrs(class, step, observed, &addresses, &context);
                check_calls(step, observed, &context);
                through_vtt += list(&step["vptrs"]).iter().filter(|vptr| !vptr["vtt_entry"].is_null()).count();
            }
            classes += 1;
            steps += reported.len();
        }
    }
    println!("{compiler:?} {flags:?}: {steps} steps agree, with {through_vtt} vptrs from a VTT, in {classes} classes");
    assert!(steps > classes && through_vtt > 0);
}

/// A direct base that is also an indirect one cannot be named, so a tour may see only some of the object.
#[track_caller]
fn assert_covers<T: Ord + std::fmt::Debug>(
    reported: BTreeSet<T>,
    seen: BTreeSet<T>,
    observed: &Observed,
    context: &str,
) {
    let is_whole = of_kind(observed.tour, "unreachable").next().is_none();
    assert!(if is_whole { reported == seen } else { reported.is_superset(&seen) }, "{context}: saw {seen:?}");
}

fn check_vptrs(class: &Value, step: &Value, observed: &Observed, addresses: &BTreeMap<String, i64>, context: &str) {
    let value = |vptr: &Value| {
        if vptr["table"] == "construction_vtable" {
            let entry = &class["vtt"][vptr["vtt_entry"].as_u64().expect(context) as usize];
            assert_eq!(
                (&entry["symbol"], &entry["address_point"]),
                (&vptr["symbol"], &vptr["address_point"]),
                "{context}"
            );
        }
        (
            integer(&vptr["offset"]),
            addresses.get(text(&vptr["symbol"])).expect(context) + integer(&vptr["address_point"]),
        )
    };
    let parts = of_kind(observed.tour, "subobject").filter(|part| part["vptr"] != 0);
    let seen = parts.map(|part| (integer(&part["offset"]), integer(&part["vptr"]))).collect();
    assert_covers(list(&step["vptrs"]).iter().map(value).collect(), seen, observed, context);
}

fn check_calls(step: &Value, observed: &Observed, context: &str) {
    let callable = step["calls"].as_array().expect(context).iter().filter(|call| call["state"] != "deleted");
    let reported = callable.map(|call| {
        (text(&call["signature"]), if call["state"] == "pure" { "pure" } else { text(&call["overrider"]) })
    });
    let seen = of_kind(observed.tour, "call").map(|call| (text(&call["signature"]), text(&call["overrider"])));
    assert_covers(reported.collect(), seen.collect(), observed, context);
}

#[test]
fn construction_by_gcc() {
    check(Compiler::Gcc, &["-g"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn construction_by_clang() {
    check(Compiler::Clang, &["-g", "-fstandalone-debug"]);
}

#[test]
fn the_fixture_is_built_as_it_prints_in_every_build() {
    for flags in [&["-g"][..], &["-g", "-O2"], &[], &["-s"]] {
        let work = Workdir::new();
        let report = classes_with(&work.build_fixture(Compiler::Gcc, "construction.cpp", flags), "--construction");
        let steps = list(&report.get("PVertex3d")["construction"]).iter();
        let reported: Vec<_> = steps.map(|step| format!("{} {}", text(&step["class"]), step["offset"])).collect();
        let printed = work.run("./a.out", [""; 0]);
        let seen: Vec<_> = printed.lines().map(|line| line.rsplit_once(' ').unwrap().0).collect();
        assert_eq!(reported, seen, "with {flags:?}");
    }
}

#[test]
fn members_are_initialised_as_declared_wherever_they_lie() {
    let source = "struct Tag {}; struct S { int first, second; [[no_unique_address]] Tag last; } s;";
    let work = Workdir::new();
    let report = classes_with(&work.build_source(Compiler::Gcc, source, &["-g", "-c"], "s.o"), "--construction");
    assert_eq!(report.get("S")["construction"][0]["members"], json!(["first", "second", "last"]));
}
