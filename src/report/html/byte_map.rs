//! The object as a picture: a word to a line, and a cell for each thing in it.

use std::ops::Range;

use maud::{Markup, html};

use super::markup::{hue, vbtable_point};
use crate::base::prose::counted;
use crate::model::Class;
use crate::report::Radix;
use crate::report::layout::{LayoutRow, Occupant};
use crate::report::short_names::elide;

/// A run of bits and what lies there: several rows in a union, and none where the file does not tell.
struct Block<'r, 'a> {
    bits: Range<u64>,
    rows: Vec<&'r LayoutRow<'a>>,
}

/// A block's part of one line. A block that fills many lines has one piece for all of them.
struct LinePart<'b, 'r, 'a> {
    bits: Range<u64>,
    block: &'b Block<'r, 'a>,
    has_label: bool,
}

/// `None` if the place of nothing in the object is known.
pub fn byte_map(class: &Class, rows: &[LayoutRow], cache_line: u64, radix: Radix) -> Option<Markup> {
    let line_bytes = class
        .vptrs
        .iter()
        .map(|vptr| vptr.size)
        .chain(class.vbptrs().iter().map(|vbptr| vbptr.size))
        .next()
        .unwrap_or(8)
        .max(1);
    let line_bits = 8 * line_bytes;
    let blocks = blocks(rows);
    let pieces: Vec<_> = blocks.iter().flat_map(|block| pieces(block, line_bits)).collect();
    let lines = pieces.chunk_by(|a, b| a.bits.start / line_bits == b.bits.start / line_bits);
    let starts_cache_line = |offset: u64| offset > 0 && offset.checked_rem(cache_line) == Some(0);
    (!pieces.is_empty()).then(|| {
        html! {
            h2 { b { "object" } " " small { (class.size.map_or("size unknown".to_owned(), |size| radix.bytes(size))) @if class.is_size_inferred() { " (inferred)" } } }
            div.map style={ "--bits:" (line_bits) } {
                div.ruler aria-hidden="true" { i {} @for byte in 0..line_bytes { span { (byte) } } }
                @for line in lines {
                    @let offset = line[0].bits.start / 8;
                    div.cache-line[starts_cache_line(offset)] {
                        i { (radix.of(offset)) }
                        @for piece in line { (cell(piece, line_bits, radix)) }
                    }
                }
            }
        }
    })
}

/// Disjoint blocks, from the object's first bit without a gap.
fn blocks<'r, 'a>(rows: &'r [LayoutRow<'a>]) -> Vec<Block<'r, 'a>> {
    let leaves = rows.iter().filter(|row| !row.is_open && !matches!(row.item, Occupant::CacheLine(_)));
    let mut leaves: Vec<_> =
        leaves.filter_map(|row| Some((row.bit_range().filter(|bits| !bits.is_empty())?, row))).collect();
    leaves.sort_by_key(|(bits, _)| bits.start);
    let mut blocks: Vec<Block> = Vec::new();
    for (bits, row) in leaves {
        let reached = blocks.last().map_or(0, |last| last.bits.end);
        match blocks.last_mut() {
            Some(last) if bits.start < reached => {
                last.bits.end = reached.max(bits.end);
                last.rows.push(row);
            }
            _ => {
                blocks.extend((reached < bits.start).then(|| Block { bits: reached..bits.start, rows: Vec::new() }));
                blocks.push(Block { bits, rows: vec![row] });
            }
        }
    }
    blocks
}

fn pieces<'b, 'r, 'a>(block: &'b Block<'r, 'a>, line_bits: u64) -> impl Iterator<Item = LinePart<'b, 'r, 'a>> {
    let Range { start, end } = block.bits;
    let head_end = start.checked_next_multiple_of(line_bits).map_or(end, |next| next.min(end));
    let tail_start = (end - end % line_bits).max(head_end);
    let parts = [start..head_end, head_end..tail_start, tail_start..end];
    let labelled = parts.iter().rev().max_by_key(|part| part.end - part.start).cloned();
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    parts.map(move |bits| LinePart { has_label: Some(&bits) == labelled.as_ref(), bits, block })
}

fn cell(piece: &LinePart, line_bits: u64, radix: Radix) -> Markup {
    let Block { bits, rows } = piece.block;
    let width = piece.bits.end - piece.bits.start;
    let first = rows.first();
    let (kind, point) = match first.map(|row| (row.item, row.inside)) {
        Some((Occupant::Vptr(_, vptr), inside)) => {
            ("vptr", vptr.address_point.filter(|_| inside.is_none()).map(|point| point.to_string()))
        }
        Some((Occupant::Vbptr, None)) => ("vptr", Some(vbtable_point(bits.start / 8))),
        Some((Occupant::Vbptr | Occupant::Vtordisp(_), _)) => ("vptr", None),
        Some((Occupant::Member(..) | Occupant::MoreElements(_) | Occupant::Accessed(_), _)) => ("data", None),
        Some((Occupant::Hole | Occupant::TailPadding | Occupant::BitHole { .. }, _)) => ("padding", None),
        _ => ("opaque", None),
    };
    let size = match bits.end - bits.start {
        bits if bits % 8 == 0 => radix.bytes(bits / 8),
        bits => counted(bits, "bit"),
    };
    let members: Vec<_> = rows.iter().filter_map(|row| row.member()).collect();
    let accessed =
        first.and_then(|row| if let Occupant::Accessed(access) = row.item { Some(access.name()) } else { None });
    let word = match first.map(|row| row.item) {
        Some(Occupant::Vptr(abi, _)) => abi.vptr(),
        Some(Occupant::Vbptr) => "vbptr",
        Some(Occupant::Vtordisp(_)) => "vtordisp",
        Some(Occupant::MoreElements(_)) => "more elements",
        Some(Occupant::Untouched) => "unknown",
        _ => accessed.as_deref().unwrap_or(kind),
    };
    let joined = |texts: Vec<&str>| if texts.is_empty() { word.to_owned() } else { texts.join(" | ") };
    let name = joined(members.iter().map(|member| member.name.as_str()).collect());
    let title = joined(members.iter().map(|member| member.declaration.as_str()).collect());
    let colour = hue(first.and_then(|row| row.subobject));
    html! {
        span class={ (kind) @if width > line_bits { " tall" } } style={ (colour) ";--w:" (width.min(line_bits)) }
            data-to=[point] title={ (title) ": " (size) " at " (radix.of(bits.start / 8)) } {
            @if piece.has_label {
                b { (name) }
                @if let [member] = members[..] { " " small { (elide(&member.type_name)) } }
                @if width > line_bits { br; small { (size) } }
            }
        }
    }
}
