//! A census as a treemap and a table, which lead to the layouts of the classes.

use std::cmp::Reverse;
use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use super::catalogue::Catalogue;
use super::markup::hue;
use super::treemap::{Tile, tiles};
use super::{Page, page_with};
use crate::base::prose::counted;
use crate::model::heap::{Census, CensusRow};
use crate::report::Radix;
use crate::report::heap::{CENSUS_HEADINGS, block_sizes, census_figures, census_note, summary};

/// Smaller tiles could not be seen, and share one.
const MOST_TILES: usize = 200;
/// As wide and high as the style sheet makes it.
const ROOM: Tile = Tile { x: 0.0, y: 0.0, width: 200.0, height: 100.0 };

struct HeapShare<'a> {
    label: String,
    bytes: u64,
    /// `None` for what has no name.
    row: Option<&'a CensusRow>,
}

pub fn heap_page(out: &mut dyn Write, page: &Page, census: &Census) -> io::Result<()> {
    page_with(out, page, &|catalogue| {
        html! {
            div.heap {
                style { (PreEscaped(include_str!("heap.css"))) }
                h1 { (summary(census)) }
                (treemap(catalogue, &shares(census)))
                p.quiet { "Each area is what a type takes of the heap, and the hatched part is padding." }
                (figures(catalogue, census))
            }
        }
    })
}

/// The largest first.
fn shares(census: &Census) -> Vec<HeapShare<'_>> {
    let named = census.rows.iter().map(|row| HeapShare {
        label: row.name.clone(),
        bytes: row.bytes + row.overhead,
        row: Some(row),
    });
    let unnamed = census.unnamed.iter().map(|blocks| HeapShare {
        label: format!("unnamed blocks {}", block_sizes(blocks)),
        bytes: blocks.bytes,
        row: None,
    });
    let mut shares: Vec<_> = named.chain(unnamed).collect();
    shares.sort_by_key(|share| Reverse(share.bytes));
    let rest = shares.split_off(shares.len().min(MOST_TILES));
    shares.push(HeapShare {
        label: "all the rest".into(),
        bytes: rest.iter().map(|share| share.bytes).sum(),
        row: None,
    });
    shares.retain(|share| share.bytes > 0);
    shares.sort_by_key(|share| Reverse(share.bytes));
    shares
}

fn treemap(catalogue: &Catalogue, shares: &[HeapShare]) -> Markup {
    let weights: Vec<_> = shares.iter().map(|share| share.bytes).collect();
    html! {
        div.treemap {
            @for (index, (share, tile)) in shares.iter().zip(tiles(&weights, ROOM)).enumerate() {
                @let style = format!("{};{}", place(tile), hue(Some(index)));
                @let title = format!("{}: {}, with overhead", share.label, counted(share.bytes, "byte"));
                @match share.row.and_then(|row| catalogue.find(&row.name)) {
                    Some(class) => a.tile href=(catalogue.href(class)) style=(style) title=(title) { (inside(share)) },
                    None => div.tile.unnamed[share.row.is_none()] style=(style) title=(title) { (inside(share)) },
                }
            }
        }
    }
}

fn place(tile: Tile) -> String {
    let (across, down) = (100.0 / ROOM.width, 100.0 / ROOM.height);
    let [left, width, top, height] = [tile.x * across, tile.width * across, tile.y * down, tile.height * down];
    format!("left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;height:{height:.3}%")
}

fn inside(share: &HeapShare) -> Markup {
    let padding = share.row.and_then(|row| row.padding).filter(|padding| *padding > 0);
    html! {
        @if let Some(padding) = padding { i style=(format!("height:{:.1}%", 100.0 * padding as f64 / share.bytes as f64)) {} }
        span { b { (share.label) } }
        span { (counted(share.bytes, "byte")) }
    }
}

fn figures(catalogue: &Catalogue, census: &Census) -> Markup {
    html! {
        table {
            thead { tr { th { "type" } @for heading in CENSUS_HEADINGS { th.figure { (heading) } } } }
            tbody {
                @for row in &census.rows {
                    tr {
                        td {
                            @match catalogue.find(&row.name) {
                                Some(class) => a href=(catalogue.href(class)) { (row.name) },
                                None => (row.name),
                            }
                            " " span.caution { @for (_, words) in &census_note(row).pieces { (words) } }
                        }
                        @for figure in census_figures(row) { td.figure { (Radix::Decimal.maybe(figure)) } }
                    }
                }
                @for blocks in &census.unnamed {
                    tr.quiet {
                        td { "unnamed blocks " (block_sizes(blocks)) }
                        td.figure { (blocks.count) } td {} td.figure { (blocks.bytes) } td colspan="3" {}
                    }
                }
            }
        }
    }
}
