//! The subobjects of a class as a graph, bases above. Its colours are the byte map's.

use maud::{Markup, html};

use super::markup::{Pen, hue};
use crate::base::limits;
use crate::base::prose::counted;
use crate::model::{Base, Class};
use crate::report::Radix;
use crate::report::short_names::elide;

const LONGEST_LABEL: usize = 36;

// In pixels. A letter's width is rounded up from that of common monospace fonts at 12 pixels.
const LETTER: f64 = 7.3;
const PADDING: f64 = 10.0;
const HEIGHT: f64 = 40.0;
const GAP: f64 = 14.0;
const LAYER: f64 = 78.0;

struct SubobjectBox {
    subobject: Option<usize>,
    label: String,
    remark: String,
    /// The longest path up to it from the class.
    layer: usize,
    width: f64,
    centre: f64,
}

/// A subobject's index among the nodes.
fn node_of(subobject: Option<usize>) -> usize {
    subobject.map_or(0, |base| base + 1)
}

pub fn graph(pen: &Pen, class: &Class, radix: Radix) -> Markup {
    if class.bases.len() > limits::GRAPH_BASES {
        return html! { p.quiet { (counted(class.bases.len(), "base")) ": past the limit of " (limits::GRAPH_BASES) " that are drawn" } };
    }
    let mut nodes: Vec<_> = class.subobjects().map(|subobject| node(class, subobject, radix)).collect();
    let top = assign_layers(class, &mut nodes);
    let width = place(class, &mut nodes, top);
    let height = top as f64 * LAYER + HEIGHT;
    let y = |node: &SubobjectBox| (top - node.layer) as f64 * LAYER;
    html! {
        svg width={ (width + 2.0) } viewBox={ "-1 -1 " (width + 2.0) " " (height + 2.0) } role="group" aria-label="Inheritance graph" {
            @for from in &nodes {
                @for &base in class.direct_bases_of(from.subobject) {
                    @let to = &nodes[node_of(Some(base))];
                    (edge((from.centre, y(from)), to, y(to) + HEIGHT, &class.bases[base]))
                }
            }
            @for node in &nodes { (draw(pen, class, node, y(node))) }
        }
    }
}

fn node(class: &Class, subobject: Option<usize>, radix: Radix) -> SubobjectBox {
    let label = elide(class.name_of(subobject));
    let label = match label.char_indices().nth_back(LONGEST_LABEL) {
        Some((cut, _)) => format!("…{}", &label[cut..]),
        None => label,
    };
    let is_virtual = subobject.is_some_and(|base| class.bases[base].is_virtual);
    let remark =
        format!("{}at +{}", if is_virtual { "virtual, " } else { "" }, radix.maybe(class.offset_of(subobject)));
    let letters = label.chars().count().max(remark.len() * 7 / 8);
    let width = (letters as f64 * LETTER + 2.0 * PADDING).round();
    SubobjectBox { subobject, label, remark, layer: 0, width, centre: 0.0 }
}

/// Gives the top layer.
fn assign_layers(class: &Class, nodes: &mut [SubobjectBox]) -> usize {
    for subobject in [None].into_iter().chain(class.bases_within(None).into_iter().rev().map(Some)) {
        let above = nodes[node_of(subobject)].layer + 1;
        for &base in class.direct_bases_of(subobject) {
            let base = &mut nodes[node_of(Some(base))];
            base.layer = base.layer.max(above);
        }
    }
    nodes.iter().map(|node| node.layer).max().unwrap_or(0)
}

/// Puts each node as near as it can get to the middle of those derived from it. Gives the width of all.
fn place(class: &Class, nodes: &mut [SubobjectBox], top: usize) -> f64 {
    for layer in 1..=top {
        let wish = |base: usize| {
            let below = nodes.iter().filter(|node| class.direct_bases_of(node.subobject).contains(&base));
            let centres: Vec<_> = below.map(|node| node.centre).collect();
            centres.iter().sum::<f64>() / centres.len().max(1) as f64
        };
        let bases = (0..class.bases.len()).filter(|&base| nodes[node_of(Some(base))].layer == layer);
        let mut wishes: Vec<_> = bases.map(|base| (wish(base), node_of(Some(base)))).collect();
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut free, mut pushed) = (f64::MIN, 0.0);
        for &(wish, index) in &wishes {
            let node = &mut nodes[index];
            node.centre = wish.max(free + node.width / 2.0);
            free = node.centre + node.width / 2.0 + GAP;
            pushed += node.centre - wish;
        }
        wishes.iter().for_each(|&(_, index)| nodes[index].centre -= pushed / wishes.len() as f64);
    }
    let left = nodes.iter().map(|node| node.centre - node.width / 2.0).fold(0.0, f64::min);
    nodes.iter_mut().for_each(|node| node.centre = (node.centre - left).round());
    nodes.iter().map(|node| node.centre + node.width / 2.0).fold(0.0, f64::max).ceil()
}

/// Ends in a hollow arrow head, on the side of the base that it comes from.
fn edge((from_x, from_y): (f64, f64), to: &SubobjectBox, to_y: f64, base: &Base) -> Markup {
    let reach = to.width / 4.0;
    let to_x = (to.centre + ((from_x - to.centre) / 4.0).clamp(-reach, reach)).round();
    let (end, middle) = (to_y + 8.0, (from_y + to_y) / 2.0 + 4.0);
    html! {
        path.edge.virtual[base.is_virtual] d=(format!("M{from_x} {from_y}C{from_x} {middle} {to_x} {middle} {to_x} {end}")) {}
        path.edge d=(format!("M{to_x} {to_y}l5 8h-10z")) {}
    }
}

fn draw(pen: &Pen, class: &Class, node: &SubobjectBox, y: f64) -> Markup {
    let name = class.name_of(node.subobject);
    let shape = html! {
        g style=(hue(node.subobject)) {
            title { (name) }
            rect x=(node.centre - node.width / 2.0) y=(y) width=(node.width) height=(HEIGHT) rx="7" {}
            text x=(node.centre) y=(y + 17.0) { (node.label) }
            text.remark x=(node.centre) y=(y + 32.0) { (node.remark) }
        }
    };
    match pen.link(name) {
        Some(id) => html! { a href=(pen.catalogue.href(id)) { (shape) } },
        None => shape,
    }
}
