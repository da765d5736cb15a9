//! `--casts` against what a running program does.

use serde_json::Value;

use super::traced::{self, of_kind};
use super::{classes_with, hierarchies, integer};
use crate::support::json::list;
use crate::support::{Compiler, Workdir};

fn check(compiler: Compiler, flags: &[&str]) {
    let (mut classes, mut casts, mut calls) = (0, 0, 0);
    for hierarchy in hierarchies() {
        let program = traced::run(&hierarchy, compiler, flags);
        let report = classes_with(&program.file, "--casts");
        for (name, events) in &program.events {
            let class = report.get(name);
            let finished = &events[events.iter().position(|event| event["event"] == "finished").unwrap()..];
            of_kind(finished, "subobject").for_each(|part| _ = cast_to(class, part));
            casts += of_kind(finished, "cast").inspect(|event| check_conversion(class, event)).count();
            calls += of_kind(finished, "call").inspect(|event| check_call(class, event)).count();
            classes += 1;
        }
    }
    println!("{compiler:?} {flags:?}: {casts} casts and {calls} calls agree, in {classes} classes");
    assert!(casts > classes && calls > classes);
}

#[track_caller]
fn cast_to<'a>(class: &'a Value, event: &Value) -> &'a Value {
    let fits = |cast: &&Value| cast["to"] == event["class"] && cast["adjustment"] == event["offset"];
    list(&class["casts"]).iter().find(fits).unwrap_or_else(|| panic!("{} has no cast for {event}", class["name"]))
}

fn check_conversion(class: &Value, event: &Value) {
    let casts: Vec<_> = list(&class["casts"]).iter().filter(|cast| cast["to"] == event["to"]).collect();
    let context = format!("{}: {event} against {casts:?}", class["name"]);
    assert!(!casts.is_empty() && casts.iter().all(|cast| cast["ambiguous"] == event["ambiguous"]), "{context}");
    let [cast] = casts[..] else { return };
    let (read, then) = match &cast["from_vtable"] {
        Value::Null => (&Value::from(0), &cast["adjustment"]),
        read => (&read["from_address_point"], &read["then"]),
    };
    assert_eq!((read, then), (&event["read"], &event["then"]), "{context}");
    assert_eq!(cast["member_pointer_adjustment"].as_i64().unwrap_or(-1), event["member_step"], "{context}");
}

fn check_call(class: &Value, event: &Value) {
    let calls = list(&cast_to(class, event)["calls"]);
    let matching: Vec<_> = calls.iter().filter(|call| call["signature"] == event["signature"]).collect();
    let context = format!("{}: {event} against {matching:?}", class["name"]);
    let [call] = matching[..] else { panic!("{context}") };
    assert_eq!(call["overrider"], event["overrider"], "{context}");
    assert_eq!(call["member_pointer"]["ptr"], event["ptr"], "{context}");
    assert_eq!(call["member_pointer"]["adj"], event["adj"], "{context}");
    assert_eq!(this_after_thunk(class, call), event["this"], "{context}");
}

/// Follows a call as the processor would.
fn this_after_thunk(class: &Value, call: &Value) -> i64 {
    let adjustment = &call["thunk"]["this"];
    let this = integer(&call["vptr"]) + adjustment["fixed"].as_i64().unwrap_or(0);
    let Some(distance) = adjustment["vtable_offset"].as_i64() else { return this };
    let vptr = list(&class["vptrs"]).iter().find(|vptr| vptr["offset"] == this).unwrap();
    let place = integer(&vptr["address_point"]) + distance;
    this + integer(&list(&class["vtable"]["entries"]).iter().find(|entry| entry["offset"] == place).unwrap()["value"])
}

#[test]
fn casts_and_calls_of_gcc() {
    check(Compiler::Gcc, &["-g"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn casts_and_calls_of_clang() {
    check(Compiler::Clang, &["-g", "-fstandalone-debug"]);
}

#[test]
fn the_fixture_converts_as_it_prints_with_and_without_dwarf() {
    for flags in [&["-g"][..], &[]] {
        let work = Workdir::new();
        let report = classes_with(&work.build_fixture(Compiler::Gcc, "casts.cpp", flags), "--casts");
        let printed = work.run("./a.out", [""; 0]);
        assert_eq!(printed.lines().count(), 6);
        for line in printed.lines() {
            let [class, base, distance] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let cast = list(&report.get(class)["casts"]).iter().find(|cast| cast["to"] == base).unwrap();
            assert_eq!(cast["adjustment"].to_string(), distance, "{line} with {flags:?}");
        }
    }
}

/// No ARM program can run here, so the value is read from the compiler's assembly.
#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang++")]
fn arm_keeps_the_virtual_bit_in_adj() {
    let source = "struct A { virtual void a() {} };
        struct B { virtual void b() {} virtual void f() {} };
        struct D : A, B {} d;
        void (D::*pointer)() = &B::f;";
    let work = Workdir::new();
    let flags = ["--target=aarch64-linux-gnu", "-g", "-fstandalone-debug"];
    work.build_source(Compiler::Clang, source, &[&flags[..], &["-S"]].concat(), "arm.s");
    let assembly = work.read("arm.s");
    let words = assembly.lines().skip_while(|line| !line.starts_with("pointer:")).skip(1).take(2);
    let words: Vec<i64> = words.map(|line| line.split_whitespace().nth(1).unwrap().parse().unwrap()).collect();

    let object = work.build_source(Compiler::Clang, source, &[&flags[..], &["-c"]].concat(), "arm.o");
    let report = classes_with(&object, "--casts");
    let cast = list(&report.get("D")["casts"]).iter().find(|cast| cast["to"] == "B").unwrap();
    let pointer = &cast["calls"][1]["member_pointer"];
    let adj = integer(&pointer["adj"]) + integer(&cast["member_pointer_adjustment"]);
    assert_eq!(words, [integer(&pointer["ptr"]), adj]);
}
