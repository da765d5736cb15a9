//! Filters, ranks, and what the screen shows beside plain members.

use serde_json::json;

use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

const CLASSES: &str = r#"#include <atomic>
#include <string>
#include "net/wire.h"
struct Holey { char a; long long b; char c; long long d; char e; } holey;
struct Named { std::string name; } named;
struct Outer { Named all[2]; Wire* wire; } outer;
struct Counters { std::atomic<int> hits, misses; alignas(64) std::atomic<int> alone; Holey rows[100]; std::string label; } counters;
struct Ring { char* buf; long cap; alignas(64) std::atomic<long> head; alignas(64) std::atomic<long> tail; } ring;
struct Value { int kind; union { float real; struct { short low, high; }; }; } value;
enum class Color : unsigned char { Red, Green = 200 } color;
Wire wire;
int main() { auto lambda = [&] { return 0; }; using Closure = decltype(lambda); Closure copy = lambda; return copy(); }"#;

fn built() -> Workdir {
    let work = Workdir::new();
    work.write("net/wire.h", "struct Wire { char a; int b; char c; };");
    work.build_source(Compiler::Gcc, CLASSES, &["-g", "-c"], "a.o");
    work
}

fn listed(work: &Workdir, args: &[&str]) -> Vec<String> {
    let report = work.vtinspect(&[&["a.o", "--format", "json"], args].concat()).json();
    list(&report["classes"]).iter().map(|class| text(&class["name"]).to_owned()).collect()
}

#[test]
fn filters_narrow_the_listing() {
    let work = built();
    assert_eq!(listed(&work, &["--min-size", "0x100"]), ["Counters"]);
    assert_eq!(listed(&work, &["--min-padding", "6", "--source", "net/*.h"]), ["Wire"]);
    assert_eq!(listed(&work, &["--contains", "std::string"]), ["Counters", "Named", "Outer"]);
    assert_eq!(listed(&work, &["--contains", "long long"]), ["Counters", "Holey"]);
    assert_eq!(listed(&work, &["--contains", "Wire*"]), ["Outer"]);
    work.vtinspect(&["a.o", "--contains", "Wire"]).says(1, &["passes the filters"]);
    assert!(listed(&work, &["--source", "a.o.cpp"]).iter().all(|name| !name.contains("main")));
}

#[test]
fn savings_are_ranked_and_their_lack_is_explained() {
    let work = built();
    assert_eq!(listed(&work, &["--sort", "saving"])[..2], ["Holey", "Wire"]);
    let survey = work.vtinspect(&["a.o", "--reorder"]).stdout;
    let advised: Vec<_> =
        survey.lines().filter_map(|line| line.strip_prefix("a smaller order for ")?.split(' ').next()).collect();
    assert_eq!(advised, ["Holey", "Wire"]);

    let ring = work.class(&["a.o", "Ring", "--reorder"]);
    assert!(ring["reorder"].is_null() && text(&ring["no_reorder_because"]).contains("cache line"), "{ring}");
}

#[test]
fn expand_opens_an_array_once_and_notes_atomics_on_one_line() {
    let work = built();
    let screen = work.vtinspect(&["a.o", "Counters", "--expand"]).stdout;
    assert_eq!(screen.matches("long long b").count(), 1, "{screen}");
    assert!(screen.contains("99 more elements") && screen.contains("of padding inside its members"), "{screen}");
    assert_eq!(screen.matches("shares a cache line").count(), 2, "{screen}");
    assert!(
        !screen.contains("_M_dataplus")
            && work.vtinspect(&["a.o", "Counters", "--expand", "--all"]).stdout.contains("_M_dataplus")
    );
}

#[test]
fn anonymous_unions_and_enums_are_shown() {
    let work = built();
    let value = work.class(&["a.o", "Value"]);
    let groups: Vec<_> = list(&value["anonymous"])
        .iter()
        .map(|group| json!([group["kind"], group["offset"], group["anonymous"]]))
        .collect();
    assert_eq!(groups, [json!(["union", 4, null]), json!(["struct", 4, 0])]);
    assert!(work.vtinspect(&["a.o", "Value"]).stdout.contains("union (anonymous)"));

    let color = &work.vtinspect(&["a.o", "Color", "--format", "json"]).json()["enums"][0];
    assert_eq!(json!([color["size"], color["scoped"], color["enumerators"][1]["value"]]), json!([1, true, 200]));
    assert!(work.vtinspect(&["a.o", "--enums"]).stdout.contains("enum class Color : unsigned char"));
}

#[test]
fn a_class_is_one_line_in_a_pipe() {
    let work = Workdir::new();
    let source = format!("struct {} {{}} x;", "Long".repeat(50));
    work.build_source(Compiler::Gcc, &source, &["-g", "-c"], "a.o");
    assert_eq!(work.vtinspect(&["a.o"]).stdout.lines().count(), 2);
    work.vtinspect(&["a.o", "*Frame*"]).says(1, &["*Frame*"]);
}
