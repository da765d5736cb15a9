//! Each view shows what the code gave, and where that came from.

use serde_json::json;

use super::{SHAPES, library, place};
use crate::support::json::{list, slots, text};
use crate::support::{Compiler, Workdir};

fn shapes() -> Workdir {
    let asserted =
        "static_assert(sizeof(Circle) == 96 && sizeof(Plain) == 32 && __builtin_offsetof(Circle, radius) == 32);";
    library(&[SHAPES, asserted].concat(), &["-O2", "-fvisibility=hidden"])
}

#[test]
fn each_figure_names_its_instruction() {
    let work = shapes();
    let class = work.class(&["l.so", "Circle"]);
    let instruction = |address: &serde_json::Value| {
        let start = address.as_u64().unwrap();
        let range = [format!("--start-address={start}"), format!("--stop-address={}", start + 16)];
        let listing = work.run("objdump", ["-d", "--no-show-raw-insn", &range[0], &range[1], "l.so"]);
        listing.lines().find(|line| line.trim_start().starts_with(&format!("{start:x}:"))).unwrap().to_owned()
    };
    assert!(instruction(&class["size_instruction"]).contains("_ZdlPvm"));
    assert!(instruction(&place(&class, &json!(32))["instruction"]).contains("0x20(%rdi)"));
}

#[test]
fn the_screen_marks_what_is_inferred_and_calls_no_byte_padding() {
    let work = shapes();
    let screen = work.vtinspect(&["l.so", "Circle", "Plain"]).stdout;
    for words in [
        "size 96, from the sized delete",
        "size 32 (inferred)",
        "double field_0x20",
        "Circle::~Circle",
        "Circle::slot_2",
    ] {
        assert!(screen.contains(words), "no {words:?} in {screen}");
    }
    assert!(screen.contains("40  unknown") && !screen.contains("hole") && !screen.contains("no padding"), "{screen}");
    assert!(work.vtinspect(&["l.so", "Circle", "--format", "html"]).stdout.contains("field_0x20"));
}

#[test]
fn an_inherited_function_keeps_the_label_of_its_base() {
    let source = "struct A { virtual int f(); virtual int g(); }; struct B : A { int g() override; };
        int A::f() { return 1; } int A::g() { return 2; } int B::g() { return 3; }";
    let class = library(source, &["-O2", "-fvisibility=hidden"]).class(&["l.so", "B"]);
    assert_eq!(Vec::from_iter(slots(&class).iter().map(|slot| text(&slot["label"]))), ["A::slot_0", "B::slot_1"]);
}

#[test]
fn a_slot_that_adjusts_this_is_a_thunk() {
    let class = library(SHAPES, &["-O0", "-fvisibility=hidden"]).class(&["l.so", "Circle"]);
    let all = slots(&class);
    assert_eq!(Vec::from_iter(all[all.len() - 3..].iter().map(|slot| text(&slot["role"]))), ["thunk"; 3]);
}

#[test]
fn an_offset_finds_its_place_or_unknown_bytes() {
    let work = shapes();
    let at = |offset| work.class(&["l.so", "Circle", "--at", offset])["at"][0].take();
    assert_eq!([&at("35")["path"], &at("35")["type"], &at("60")["kind"]], ["field_0x20", "double", "opaque"]);
}

#[test]
fn the_listing_sorts_and_filters_by_those_sizes() {
    let work = shapes();
    let listed = work.vtinspect(&["l.so", "--min-size", "32", "--sort", "size", "--format", "json"]).json();
    let rows = list(&listed["classes"]).iter().map(|row| json!([row["name"], row["size"], row["size_source"]]));
    assert_eq!(Vec::from_iter(rows), [json!(["Circle", 96, "code"]), json!(["Plain", 32, "inferred"])]);
    assert!(work.vtinspect(&["l.so"]).stdout.contains("~32"));
}

#[test]
fn the_c_header_has_the_places_as_fields() {
    let work = shapes();
    work.write("shapes.h", work.vtinspect(&["l.so", "Circle", "--format", "c"]).stdout);
    let user = "#include \"shapes.h\"\n_Static_assert(sizeof(struct Circle) == 96, \"\");
        double* radius(struct Circle* circle) { return &circle->field_0x20; }";
    work.write("user.c", user);
    work.compile(Compiler::Gcc, &["-xc", "-Werror", "-c", "user.c"], "user.o");
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let work = shapes();
    let [one, many] = ["1", "4"].map(|jobs| work.vtinspect(&["l.so", "*", "--format", "json", "--jobs", jobs]).json());
    assert_eq!(one, many);
}
