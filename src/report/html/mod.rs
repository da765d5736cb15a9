//! One page that needs no network: an index, and a picture of each class.
//!
//! All markup comes from `maud` templates, which escape every name. The script only moves that markup around.

mod article;
mod byte_map;
mod catalogue;
mod graph;
mod heap;
mod markup;
mod treemap;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::DeflateEncoder};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::Radix;
use crate::model::Inspection;
use catalogue::{ArticleId, Catalogue};
pub use heap::heap_page;

/// Up to this many classes stand in the page as they are. More are packed in parcels of this many,
/// which the script opens on demand: a browser would take minutes to parse 20,000 pictures.
const PARCEL: usize = 64;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub struct Page<'a> {
    /// The name of the binary.
    pub file: &'a str,
    pub classes: &'a [Inspection],
    /// Other names that the search knows, each with that of its class.
    pub typedefs: &'a [(String, String)],
    pub opening: Opening,
    /// Bytes in a cache line; 0 marks none.
    pub cache_line: u64,
    pub radix: Radix,
}

/// What the reader sees first.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    /// The first class, and not the index.
    pub at_class: bool,
    /// The heading of the column that the index is sorted by.
    pub sorted_by: Option<&'static str>,
    /// So many classes at the end are there for links to lead to. The index shows them only in a search.
    pub unlisted: usize,
}

pub fn page(out: &mut dyn Write, page: &Page) -> io::Result<()> {
    page_with(out, page, &|_| html! {})
}

/// `overview` gives what stands above the index.
fn page_with(out: &mut dyn Write, page: &Page, overview: &dyn Fn(&Catalogue) -> Markup) -> io::Result<()> {
    let catalogue = Catalogue::of(page.classes);
    let articles = |ids: &[ArticleId]| html! { @for &id in ids { (article::article(&catalogue, id, page.cache_line, page.radix)) } };
    let ids: Vec<_> = catalogue.ids().collect();
    let classes = if ids.len() <= PARCEL {
        articles(&ids)
    } else {
        let parcels: Vec<_> = ids.par_chunks(PARCEL).map(|ids| pack(&articles(ids))).collect::<io::Result<_>>()?;
        html! { @for parcel in parcels { template.parcel { (parcel) } } }
    };
    let start = ids.first().filter(|_| page.opening.at_class).map(|id| catalogue.anchor(*id));
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            (head(page.file))
            body data-parcel=(PARCEL) data-start=[start] data-sort=[page.opening.sorted_by] data-unlisted=(page.opening.unlisted) {
                (bar(page.file))
                main { (index(&catalogue, page, overview(&catalogue))) (classes) }
                script { (PreEscaped(include_str!("search.js"))) (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    writeln!(out, "{}", document.0)
}

fn pack(markup: &Markup) -> io::Result<String> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(markup.0.as_bytes())?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

fn head(file: &str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            link rel="icon" href="data:,";
            title { (file) " · vtinspect" }
            style { (PreEscaped(include_str!("page.css"))) }
            noscript { style { "article { display: block } #index, nav input, nav button { display: none }" } }
        }
    }
}

fn bar(file: &str) -> Markup {
    html! {
        nav {
            span.brand { "vtinspect" }
            a href="#index" title="All classes" { (file) }
            input #search type="search" placeholder="Search classes   /" aria-label="Search classes"
                autocomplete="off" spellcheck="false";
            button #theme type="button" title="Light or dark" aria-label="Switch between light and dark" { "◐" }
        }
    }
}

fn index(catalogue: &Catalogue, page: &Page, overview: Markup) -> Markup {
    const FIGURES: [&str; 5] = ["size", "align", "padding", "vptrs", "slots"];
    let figures = catalogue.has_savings().then_some("saving").into_iter().chain(FIGURES);
    html! {
        section #index.card {
            (overview)
            p #found role="status" {}
            table {
                thead { tr {
                    th { button type="button" { "class" } }
                    @for figure in figures { th.figure { button type="button" { (figure) } } }
                } }
                tbody {}
            }
            button #more type="button" { "Show more" }
            template #rows { (catalogue.index_rows(page.typedefs, page.radix)) }
        }
    }
}
