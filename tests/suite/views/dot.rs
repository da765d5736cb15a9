//! `--format dot`, as Graphviz reads it.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::printed;
use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

/// Each edge as `derived : base`, by the first line of text that Graphviz draws in each node.
fn edges(work: &Workdir, file: &Path, args: &[&str]) -> BTreeSet<String> {
    work.write("graph.dot", printed(file, &[args, &["--format", "dot"]].concat()));
    let graph: Value = serde_json::from_str(&work.run("dot", ["-Tjson", "graph.dot"])).unwrap();
    let name = |node: &Value| {
        let drawing = list(&graph["objects"][node.as_u64().unwrap() as usize]["_ldraw_"]);
        text(&drawing.iter().find(|step| step["op"] == "T").unwrap()["text"])
    };
    let edge = |edge: &Value| {
        let sharing = if edge["style"] == "dashed" { "virtual " } else { "" };
        format!("{} : {sharing}{}", name(&edge["tail"]), name(&edge["head"]))
    };
    list(&graph["edges"]).iter().map(edge).collect()
}

#[test]
#[cfg_attr(not(has_graphviz), ignore = "needs graphviz")]
fn the_diamond_from_below_from_above_and_whole() {
    let work = Workdir::new();
    let file = work.build_fixture(Compiler::Gcc, "diamond.cpp", &["-g"]);
    let diamond = ["Point3d : virtual Point2d", "Vertex : virtual Point2d", "Vertex3d : Point3d", "Vertex3d : Vertex"];
    for args in [&["Vertex3d"][..], &["Point2d", "--derived"], &[]] {
        assert_eq!(edges(&work, &file, args), diamond.map(String::from).into(), "{args:?}");
    }
}

#[test]
#[cfg_attr(not(has_graphviz), ignore = "needs graphviz")]
fn a_name_stays_text() {
    let source = r#"template <char... C> struct Q {}; struct D : Q<'"', '\\', '&'> {} d;"#;
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-c"], "d.o");
    let report: Value = serde_json::from_str(&printed(&file, &["D", "--format", "json"])).unwrap();
    let base = text(&report["classes"][0]["bases"][0]["name"]);
    assert_eq!(edges(&work, &file, &["D"]), [format!("D : {base}")].into());
}
