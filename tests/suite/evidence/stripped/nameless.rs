//! Vtables that have neither RTTI nor a symbol, held to the symbols of the same build.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{SHAPES, library};
use crate::support::json::{Classes, list};
use crate::support::platforms::{WINDOWS_ARM64, WINDOWS_X64};
use crate::support::{Compiler, Workdir};

fn by_address(classes: &Classes) -> BTreeMap<u64, &Value> {
    classes.0.iter().filter_map(|class| Some((class["vtable"]["address"].as_u64()?, class))).collect()
}

#[test]
fn tables_are_found_with_their_lengths_sizes_and_bases() {
    for level in ["-O0", "-O2"] {
        let work = Workdir::new();
        let flags = [level, "-g", "-fno-rtti", "-shared", "-fPIC", "-fvisibility=hidden"];
        work.build_source(Compiler::Gcc, SHAPES, &flags, "full");
        work.run("strip", ["full", "-o", "bare"]);
        let [truth, ours] = ["full", "bare"].map(|file| Classes::of(&work.path(file)));
        let (tables, found) = (by_address(&truth), by_address(&ours));

        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(tables.keys()), "{level}");
        for (address, class) in &found {
            let length = |class: &Value| list(&class["vtable"]["entries"]).len();
            assert_eq!((&class["size"], length(class)), (&tables[address]["size"], length(tables[address])));
            assert_eq!(class["vtable"]["inferred"], true);
        }
        let ours_for = |name: &str| found[&truth.get(name)["vtable"]["address"].as_u64().unwrap()];
        let base = &ours_for("Circle")["bases"][0];
        assert_eq!(
            [&base["name"], &base["offset_source"]],
            [&ours_for("Shape")["name"], &json!("inferred")],
            "{level}"
        );
        assert!(list(&ours_for("Shape")["bases"]).is_empty());
    }
}

#[test]
fn a_table_of_callbacks_is_no_class() {
    let text = "struct Operations { long flags, more; int (*open)(); int (*close)(); };
        static int yes() { return 1; } static int no() { return 0; }
        static const Operations operations = {0, 0, yes, no};
        extern \"C\" void attach(const Operations** to) { *to = &operations; }";
    library(text, &["-O2"]).vtinspect(&["l.so"]).says(1, &["no classes found"]);
}

#[test]
#[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
fn a_vftable_without_rtti_is_found_by_its_constructor() {
    [WINDOWS_X64, WINDOWS_ARM64].into_iter().for_each(check_vftables);
}

fn check_vftables(target: &str) {
    let work = Workdir::new();
    work.write("shapes.cpp", SHAPES);
    work.build_pe(&["shapes.cpp"], &[target, "-O1", "-fno-rtti", "-fsized-deallocation"], &[], "full.dll");
    let truth = Classes::of(&work.path("full.dll"));
    std::fs::remove_file(work.path("full.pdb")).unwrap();
    let ours = Classes::of(&work.path("full.dll"));
    let (mut tables, found) = (by_address(&truth), by_address(&ours));
    // Our stand-in for the runtime has only the symbol of this one.
    tables.retain(|_, class| class["name"] != "type_info");

    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(tables.keys()));
    found.iter().for_each(|(address, class)| assert_eq!(class["size"], tables[address]["size"]));
}

#[test]
fn tables_that_a_long_switch_stores_in_a_pool_are_found() {
    const CLASSES: usize = 40;
    let cases = (0..CLASSES).map(|number| format!("case {number}: return new Node<{number}>;")).collect::<String>();
    let source = format!(
        "char* pool; struct Pooled {{ void* operator new(unsigned long n) {{ return (pool += n) - n; }} }};
        template <int N> struct Node : Pooled {{ virtual int f() {{ return N; }} }};
        __attribute__((visibility(\"default\"))) void* make(int kind) {{ switch (kind) {{ {cases} }} return 0; }}"
    );
    let work = library(&source, &["-O2", "-fno-rtti", "-fvisibility=hidden"]);
    assert_eq!(by_address(&Classes::of(&work.path("l.so"))).len(), CLASSES);
}
