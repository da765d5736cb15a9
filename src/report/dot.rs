//! The inheritance graph in Graphviz's language.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::Radix;
use crate::model::Inspection;

/// Columns at which a long name is folded.
const LABEL_WIDTH: usize = 48;

#[derive(Default)]
struct ClassNode {
    is_selected: bool,
    /// Two classes of one name share a node, which then has no one size.
    sizes: BTreeSet<u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge<'a> {
    derived: &'a str,
    base: &'a str,
    is_virtual: bool,
}

/// Writes the classes with all their bases, and with their derived classes where those were asked for.
pub fn graph(out: &mut dyn Write, inspections: &[Inspection], radix: Radix) -> io::Result<()> {
    let edges: BTreeSet<_> = inspections.iter().flat_map(edges).collect();
    let ends = edges.iter().flat_map(|edge| [edge.derived, edge.base]);
    let mut nodes: BTreeMap<_, _> = ends.map(|name| (name, ClassNode::default())).collect();
    for Inspection { class, .. } in inspections {
        let node = nodes.entry(&class.name).or_default();
        node.is_selected = true;
        node.sizes.extend(class.size.filter(|_| !class.is_size_inferred()));
    }
    let ids: BTreeMap<_, _> = nodes.keys().zip(0..).map(|(&name, id): (_, usize)| (name, id)).collect();

    writeln!(out, "digraph inheritance {{\n  rankdir=BT;")?;
    writeln!(out, "  node [shape=box, style=rounded, fontname=\"monospace\", fontsize=11];")?;
    writeln!(out, "  edge [arrowhead=empty, fontname=\"monospace\", fontsize=9];")?;
    for (name, node) in &nodes {
        let size = node.sizes.first().filter(|_| node.sizes.len() == 1);
        let size = size.map(|&size| format!("\\n{}", radix.bytes(size))).unwrap_or_default();
        let fill = if node.is_selected { ", style=\"rounded,filled\", fillcolor=\"#dbeafe\"" } else { "" };
        writeln!(out, "  n{} [label=\"{}{size}\"{fill}];", ids[name], label(name))?;
    }
    for Edge { derived, base, is_virtual } in edges {
        let style = if is_virtual { " [style=dashed, label=\" virtual\"]" } else { "" };
        writeln!(out, "  n{} -> n{}{style};", ids[derived], ids[base])?;
    }
    writeln!(out, "}}")
}

fn edges(inspection: &Inspection) -> impl Iterator<Item = Edge<'_>> {
    let class = &inspection.class;
    let upwards = class.subobjects().flat_map(move |subobject| {
        let bases = class.direct_bases_of(subobject).iter().filter_map(|&index| class.bases.get(index));
        bases.map(move |base| Edge { derived: class.name_of(subobject), base: &base.name, is_virtual: base.is_virtual })
    });
    let downwards = inspection.descendants.iter().flat_map(|below| &below.derived).flat_map(|derived| {
        derived.through.iter().map(|base| Edge {
            derived: &derived.name,
            base: &base.name,
            is_virtual: base.is_virtual,
        })
    });
    upwards.chain(downwards)
}

/// A name as the inside of a quoted label. Graphviz reads entities there, as well as backslashes.
fn label(name: &str) -> String {
    let (mut label, mut column) = (String::new(), 0);
    for letter in name.chars() {
        match letter {
            '"' | '\\' => label.extend(['\\', letter]),
            '&' => label.push_str("&amp;"),
            _ => label.push(letter),
        }
        column += 1;
        if column >= 2 * LABEL_WIDTH || column >= LABEL_WIDTH && letter == ' ' {
            label.push_str("\\n");
            column = 0;
        }
    }
    label
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_end_its_label() {
        assert_eq!(super::label(r#"A<'"', '\\'>&lt;"#), r#"A<'\"', '\\\\'>&amp;lt;"#);
    }
}
