//! The textbook cases of the C++ object model, with their figures for x86-64 and i386.

use serde_json::{Value, json};

use crate::support::json::{Classes, list, named, slots, text};
use crate::support::{Compiler, Workdir};

fn inspect_with(fixture: &str, flags: &[&str]) -> Classes {
    let work = Workdir::new();
    Classes::of(&work.build_fixture(Compiler::Gcc, &format!("{fixture}.cpp"), flags))
}

fn inspect(fixture: &str) -> Classes {
    inspect_with(fixture, &["-g"])
}

/// One field of each item of a list.
fn column(items: &Value, field: &str) -> Value {
    list(items).iter().map(|item| item[field].clone()).collect()
}

fn slot_symbols(class: &Value) -> Vec<&str> {
    slots(class).into_iter().map(|slot| text(&slot["symbol"])).collect()
}

#[track_caller]
fn member_offset<'a>(class: &'a Value, member: &str) -> &'a Value {
    &named(&class["members"], member)["offset"]
}

#[track_caller]
fn base_offset<'a>(class: &'a Value, base: &str) -> &'a Value {
    &named(&class["bases"], base)["offset"]
}

/// A class and its size on x86-64 and on i386.
type Sizes = (&'static str, u64, u64);

const SIZES: &[(&str, &[Sizes])] = &[
    ("plain", &[("Name1", 8, 8)]),
    ("slot_order", &[("Object", 8, 4)]),
    ("one_vptr", &[("Name2", 16, 12)]),
    ("override", &[("X", 16, 8), ("Y", 16, 8)]),
    ("tail_padding_reused", &[("Base", 16, 8), ("Derive", 16, 12)]),
    ("tail_padding_kept", &[("Base", 8, 8), ("Derived", 12, 12)]),
    ("two_bases", &[("Both", 32, 20), ("One", 32, 20), ("Neither", 32, 20)]),
    ("empty", &[("A", 1, 1), ("B", 8, 4), ("C", 8, 4)]),
    ("data_diamond", &[("B", 16, 12), ("D", 40, 24)]),
    ("polymorphic_virtual_base", &[("B1", 32, 16)]),
    ("diamond", &[("Point2d", 8, 8), ("Vertex", 24, 16), ("Point3d", 24, 16), ("Vertex3d", 40, 28)]),
    (
        "construction",
        &[("Point2d", 24, 20), ("Point3d", 40, 32), ("Vertex", 32, 24), ("Vertex3d", 48, 36), ("PVertex3d", 56, 44)],
    ),
];

#[test]
fn sizes_on_x86_64() {
    for (fixture, sizes) in SIZES {
        let classes = inspect(fixture);
        for &(name, size, _) in *sizes {
            assert_eq!(classes.get(name)["size"], size, "{name} in {fixture}");
        }
    }
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn sizes_on_i386() {
    for (fixture, sizes) in SIZES {
        let classes = inspect_with(fixture, &["-g", "-m32"]);
        for &(name, _, size) in *sizes {
            assert_eq!(classes.get(name)["size"], size, "{name} in {fixture}");
        }
    }
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn offsets_on_i386() {
    let inspect = |fixture| inspect_with(fixture, &["-g", "-m32"]);
    assert_eq!(member_offset(inspect("tail_padding_reused").get("Derive"), "age_"), 8);
    assert_eq!(member_offset(inspect("tail_padding_kept").get("Derived"), "d"), 8);
    assert_eq!(base_offset(inspect("diamond").get("Vertex3d"), "Point2d"), 20);
}

#[test]
fn a_plain_class_has_no_vptr() {
    let classes = inspect("plain");
    assert_eq!(classes.get("Name1")["vptrs"], json!([]));
    assert_eq!(classes.get("Name1")["vtable"], Value::Null);
}

#[test]
fn slots_follow_the_order_of_declaration() {
    let classes = inspect("slot_order");
    let object = classes.get("Object");
    assert_eq!(slot_symbols(object), ["_ZN6Object1fEv", "_ZN6Object1gEv", "_ZN6Object1hEv"]);
    assert_eq!(column(&object["vtable"]["entries"], "slot"), json!([null, null, 0, 1, 2]));
}

#[test]
fn two_virtual_functions_share_one_vptr() {
    let classes = inspect("one_vptr");
    assert_eq!(column(&classes.get("Name2")["vptrs"], "offset"), json!([0]));
    assert_eq!(slots(classes.get("Name2")).len(), 2);
}

#[test]
fn an_override_takes_its_bases_slot() {
    let classes = inspect("override");
    let y = classes.get("Y");
    assert_eq!(member_offset(y, "ptr"), 8);
    assert_eq!(column(&y["vptrs"], "address_point"), json!([16]));
    let entries = &y["vtable"]["entries"];
    assert_eq!(column(entries, "kind"), json!(["top_offset", "typeinfo", "function"]));
    assert_eq!(column(entries, "symbol"), json!([null, "_ZTI1Y", "_ZN1Y4funcEv"]));
    assert_eq!(entries[0]["value"], 0);
    assert_eq!(entries[2]["state"], "function");
}

#[test]
fn inherited_slots_come_before_new_ones() {
    let classes = inspect("override_some");
    let overriders =
        |name| slots(classes.get(name)).into_iter().map(|slot| text(&slot["overrider"])).collect::<Vec<_>>();
    assert_eq!(overriders("None"), ["Base", "Base", "None"]);
    assert_eq!(overriders("Some"), ["Base", "Some", "Some"]);
    assert_eq!(slot_symbols(classes.get("All")), ["_ZN3All1fEv", "_ZN3All1gEv", "_ZN3All1hEv"]);
}

#[test]
fn tail_padding_of_a_dynamic_base_is_reused() {
    let classes = inspect("tail_padding_reused");
    let (base, derive) = (classes.get("Base"), classes.get("Derive"));
    assert_eq!(base["data_size"], 12);
    assert_eq!(base["padding"], json!([{"offset": 12, "size": 4}]));
    assert_eq!(member_offset(derive, "age_"), 12);
    assert_eq!(derive["padding"], json!([]));
}

#[test]
fn tail_padding_of_a_pod_is_kept() {
    let classes = inspect("tail_padding_kept");
    let derived = classes.get("Derived");
    assert_eq!(classes.get("Base")["data_size"], 8);
    assert_eq!(member_offset(derived, "d"), 8);
    assert_eq!(derived["padding"], json!([{"offset": 5, "size": 3}, {"offset": 9, "size": 3}]));
}

#[test]
fn a_second_base_reaches_an_override_through_a_thunk() {
    let classes = inspect("two_bases");
    for name in ["Both", "One", "Neither"] {
        assert_eq!(column(&classes.get(name)["vptrs"], "offset"), json!([0, 16]), "{name}");
    }
    assert_eq!(slot_symbols(classes.get("Both")), ["_ZN4Both2vfEv", "_ZN4Both2vgEv", "_ZThn16_N4Both2vgEv"]);
    assert_eq!(slots(classes.get("Both"))[2]["overrider"], "Both");
    assert_eq!(slot_symbols(classes.get("One")), ["_ZN3One2vfEv", "_ZN5BaseB2vgEv"]);
    assert_eq!(slot_symbols(classes.get("Neither")), ["_ZN5BaseA2vfEv", "_ZN5BaseB2vgEv"]);
}

#[test]
fn empty_virtual_bases_lie_at_zero() {
    let classes = inspect("empty");
    assert_eq!(column(&classes.get("C")["bases"], "offset"), json!([0, 0]));
    assert_eq!(column(&classes.get("C")["bases"], "virtual"), json!([true, true]));
}

#[test]
fn a_virtual_base_moves_with_the_complete_class() {
    let classes = inspect("data_diamond");
    assert_eq!(member_offset(classes.get("B"), "a"), 12);
    assert_eq!(member_offset(classes.get("D"), "a"), 32);
}

#[test]
fn a_virtual_base_reaches_an_override_through_a_vcall_offset() {
    let classes = inspect("polymorphic_virtual_base");
    let b1 = classes.get("B1");
    assert_eq!(slot_symbols(b1), ["_ZN2B12vfEv", "_ZTv0_n24_N2B12vfEv"]);
    let vcall = &b1["vtable"]["entries"][4];
    assert_eq!((&vcall["kind"], &vcall["value"]), (&json!("vcall_offset"), &json!(-16)));
}

#[track_caller]
fn assert_diamond_bases_and_vtable(class: &Value) {
    for (base, offset) in [("Vertex", 0), ("Point3d", 16), ("Point2d", 32)] {
        assert_eq!(base_offset(class, base), offset, "{base}");
    }
    assert_eq!(named(&class["bases"], "Point2d")["offset_source"], "read");
    assert_eq!(column(&class["vptrs"], "offset"), json!([0, 16]));
    assert_eq!(column(&class["vptrs"], "address_point"), json!([24, 48]));
    assert_eq!(class["vtable"]["symbol"], "_ZTV8Vertex3d");
    let entries = &class["vtable"]["entries"];
    let kinds = ["vbase_offset", "top_offset", "typeinfo"].repeat(2);
    assert_eq!(column(entries, "kind"), json!(kinds));
    assert_eq!(column(entries, "value"), json!([32, 0, null, 16, -16, null]));
    assert_eq!(entries[3]["base"], "Point2d");
}

#[test]
fn the_diamond() {
    let classes = inspect("diamond");
    let class = classes.get("Vertex3d");
    assert_diamond_bases_and_vtable(class);
    assert_eq!(class["align"], 8);
    assert_eq!(class["padding"], json!([]));
    assert_eq!(column(&class["members"], "name"), json!(["next", "_z", "mumble", "_x", "_y"]));
    assert_eq!(column(&class["members"], "offset"), json!([8, 24, 28, 32, 36]));
    assert_eq!(named(&class["members"], "next")["type"], "Vertex*");
    assert_eq!(named(&class["members"], "_x")["owner"], "Point2d");
}

#[test]
fn the_diamond_without_debug_information() {
    let classes = inspect_with("diamond", &[]);
    let class = classes.get("Vertex3d");
    assert_diamond_bases_and_vtable(class);
    assert_eq!(class["size"], Value::Null);
    assert!(list(&class["members"]).is_empty());
}

/// Builds and runs a fixture. Gives its classes and the three fields of each line that it printed.
fn inspect_and_run(fixture: &str) -> (Classes, Vec<[String; 3]>) {
    let work = Workdir::new();
    let file = work.build_fixture(Compiler::Gcc, fixture, &["-g"]);
    let fields = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
    let rows = work.run("./a.out", [""; 0]).lines().map(fields).collect();
    (Classes::of(&file), rows)
}

#[test]
fn constructors_run_where_the_bases_lie() {
    let (classes, steps) = inspect_and_run("construction.cpp");
    let offsets: Vec<_> = steps.iter().map(|[_, offset, _]| offset).collect();
    assert_eq!(offsets, ["32", "0", "16", "0", "0"]);
    let complete = classes.get("PVertex3d");
    for [name, offset, size] in &steps[..4] {
        assert_eq!(base_offset(complete, name).to_string(), *offset, "{name}");
        assert_eq!(classes.get(name)["size"].to_string(), *size, "{name}");
    }
    let tables = list(&complete["construction_vtables"]);
    let mut symbols: Vec<_> = tables.iter().map(|table| text(&table["symbol"])).collect();
    symbols.sort_unstable();
    assert_eq!(symbols, ["_ZTC9PVertex3d0_7Point3d", "_ZTC9PVertex3d0_8Vertex3d", "_ZTC9PVertex3d16_6Vertex"]);
}

#[test]
fn bases_lie_where_static_cast_points() {
    let (classes, casts) = inspect_and_run("casts.cpp");
    assert_eq!(casts.len(), 6);
    for [class, base, distance] in casts {
        assert_eq!(base_offset(classes.get(&class), &base).to_string(), distance, "{class} to {base}");
    }
}

#[test]
fn static_members_take_no_room() {
    // Before DWARF 5 a static member has the same tag as any other.
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let classes = inspect_with("static_members", &[version]);
        assert_eq!(classes.get("Base")["size"], 4);
        for name in ["Derive<int>", "Derive<char>"] {
            assert_eq!(column(&classes.get(name)["members"], "name"), json!(["id", "value"]));
        }
    }
}

#[test]
fn members_lie_in_the_order_of_declaration() {
    let classes = inspect("member_order");
    assert_eq!(member_offset(classes.get("X"), "i"), 0);
    assert_eq!(member_offset(classes.get("X"), "j"), 4);
}
