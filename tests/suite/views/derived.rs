//! `--derived` against the source of generated hierarchies.

use std::collections::BTreeSet;

use serde_json::Value;

use super::traced::{self, spelled};
use super::{classes_with, hierarchies};
use crate::generator::model::{Body, Class, ClassId, Hierarchy};
use crate::support::Compiler;
use crate::support::json::{list, text};

fn below(hierarchy: &Hierarchy, base: ClassId) -> impl Iterator<Item = &Class> {
    let derives = move |&id: &ClassId| id != base && hierarchy.subobjects(id).iter().any(|part| part.class() == base);
    (0..hierarchy.classes.len()).filter(derives).map(|id| &hierarchy.classes[id])
}

fn names(items: &Value) -> BTreeSet<&str> {
    list(items).iter().map(|item| text(&item["name"])).collect()
}

/// The derived classes that declare a function, with a body that passes the test.
fn declaring<'a>(
    hierarchy: &'a Hierarchy,
    base: ClassId,
    signature: &Value,
    test: fn(Body) -> bool,
) -> BTreeSet<&'a str> {
    let declares = |class: &&Class| class.methods.iter().any(|m| *signature == spelled(m.signature) && test(m.body));
    below(hierarchy, base).filter(declares).map(|class| class.name.as_str()).collect()
}

#[test]
fn derived_classes_and_overriders_with_dwarf_and_stripped() {
    let (mut functions, mut exact_when_stripped, mut overridden) = (0, 0, 0);
    for hierarchy in hierarchies() {
        let program = traced::run(&hierarchy, Compiler::Gcc, &["-g"]);
        program.work.run("strip", ["traced", "-o", "stripped"]);
        let full = classes_with(&program.file, "--derived");
        let stripped = classes_with(&program.work.path("stripped"), "--derived");
        for (id, Class { name, .. }) in hierarchy.classes.iter().enumerate() {
            let expected: BTreeSet<_> = below(&hierarchy, id).map(|class| class.name.as_str()).collect();
            assert_eq!(names(&full.get(name)["derived"]), expected, "below {name}");
            if !hierarchy.is_dynamic(id) {
                continue;
            }
            assert_eq!(names(&stripped.get(name)["derived"]), expected, "below {name}, stripped");

            let overrides: Vec<_> =
                list(&full.get(name)["overrides"]).iter().filter(|f| f["destructor"].is_null()).collect();
            let listed: BTreeSet<_> =
                overrides.iter().map(|function| text(&function["signature"]).to_owned()).collect();
            assert_eq!(listed, hierarchy.signatures(id).into_iter().map(spelled).collect(), "functions of {name}");
            for function in overrides {
                let expected = declaring(&hierarchy, id, &function["signature"], |_| true);
                assert_eq!(names(&function["overridden_by"]), expected, "{name}: {function}");
                overridden += expected.len();

                // Without names, only a function with code of its own can be told from the inherited one.
                let has_code = |body| matches!(body, Body::Inline(_) | Body::OutOfLine(_));
                let expected = declaring(&hierarchy, id, &function["signature"], has_code);
                let same_slot = list(&stripped.get(name)["overrides"]).iter().find(|f| f["entry"] == function["entry"]);
                exact_when_stripped += usize::from(same_slot.is_some_and(|f| names(&f["overridden_by"]) == expected));
                functions += 1;
            }
        }
    }
    println!("{functions} functions with {overridden} overriders agree; stripped, {exact_when_stripped} functions do");
    assert!(overridden > 0 && exact_when_stripped * 100 >= functions * 98);
}
