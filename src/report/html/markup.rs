//! Phrases and sections as HTML, with each class name a link.

use maud::{Markup, html};

use super::catalogue::{ArticleId, Catalogue};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::short_names::ShortNames;
use crate::report::table::{Column, Line, Panel};

/// Deeper rows are not indented further, so that they keep room for their text.
const DEEPEST: usize = 16;

/// The `style` that colours a subobject. Steps of the golden angle keep neighbours apart.
pub fn hue(subobject: Option<usize>) -> String {
    format!("--h:{}", subobject.map_or(255, |index| (30 + 137 * index) % 360))
}

/// The name of the start of the vbtable that the vbptr at an offset leads to. An address point goes by its number.
pub fn vbtable_point(vbptr_offset: u64) -> String {
    format!("vb{vbptr_offset}")
}

/// A name that may wrap after each `::`, `<` and `(`, and not only at its spaces.
pub fn wrapping(name: &str) -> Markup {
    let may_wrap_after = |text: &str| text.ends_with("::") || text.ends_with(['<', '(']);
    let breaks = name.char_indices().map(|(at, _)| at).filter(|at| may_wrap_after(&name[..*at]));
    let bounds: Vec<_> = [0].into_iter().chain(breaks).chain([name.len()]).collect();
    html! { @for part in bounds.windows(2) { (name[part[0]..part[1]]) @if may_wrap_after(&name[..part[1]]) { wbr; } } }
}

/// Writes within the article of one class.
pub struct Pen<'a> {
    pub catalogue: &'a Catalogue<'a>,
    pub id: ArticleId,
    pub names: ShortNames<'a>,
}

/// What a table's row gets beside its text.
#[derive(Default)]
pub struct Dress {
    pub style: Option<String>,
    /// What the arrow that ends at it knows it by.
    pub point: Option<String>,
    /// Where its whole text leads.
    pub link: Option<ArticleId>,
}

impl Pen<'_> {
    /// Where a name leads, unless that is here.
    pub fn link(&self, name: &str) -> Option<ArticleId> {
        self.catalogue.find(name).filter(|&id| id != self.id)
    }

    pub fn phrase(&self, phrase: &Phrase) -> Markup {
        html! { @for (role, text) in &phrase.pieces { (self.piece(*role, text)) } }
    }

    fn piece(&self, role: Tone, text: &str) -> Markup {
        let class = match role {
            _ if text.is_empty() => return html! {},
            Tone::Plain => return wrapping(text),
            Tone::Heading => return html! { b { (wrapping(text)) } },
            Tone::Class => return self.class_name(text, text),
            Tone::Mention => return self.class_name(text, self.names.get(text)),
            Tone::Function => "function",
            Tone::Pointer => "pointer",
            Tone::Quiet => "quiet",
            Tone::Waste => "waste",
            Tone::Caution => "caution",
        };
        html! { span class=(class) { (wrapping(&text.replace("──▶", "→"))) } }
    }

    fn class_name(&self, name: &str, shown: &str) -> Markup {
        let title = (shown != name).then_some(name);
        match self.link(name) {
            Some(id) => html! { a href=(self.catalogue.href(id)) title=[title] { (wrapping(shown)) } },
            None => html! { span.name title=[title] { (wrapping(shown)) } },
        }
    }

    /// `dress` is asked about each line, by its index.
    pub fn section(&self, section: &Panel, dress: impl Fn(usize) -> Dress) -> Markup {
        let has_headings = section.columns.iter().any(|column| !column.heading().is_empty());
        html! {
            h2 { span { (self.phrase(&section.heading)) } " " small { (self.phrase(&section.remark)) } }
            @if !section.lines.is_empty() {
                table {
                    @if has_headings {
                        tr { @for column in section.columns { th class=(alignment(column)) { (column.heading()) } } td {} }
                    }
                    @for (index, line) in section.lines.iter().enumerate() { (self.line(section.columns, line, dress(index))) }
                }
            }
            @if !section.code.is_empty() { pre tabindex="0" { (section.code.join("\n")) } }
            @for footnote in &section.footnotes { p { (self.phrase(footnote)) } }
        }
    }

    fn line(&self, columns: &[Column], line: &Line, dress: Dress) -> Markup {
        let Description { text, note, details } = &line.description;
        let span = (line.cells.len() < columns.len()).then(|| columns.len() + 1 - line.cells.len());
        let depth = (line.depth > 0 && span.is_none()).then(|| format!("--depth:{}", line.depth.min(DEEPEST)));
        html! {
            tr style=[dress.style] data-point=[dress.point] {
                @for (column, cell) in columns.iter().zip(&line.cells) { td class=(alignment(column)) { (cell) } }
                td colspan=[span] style=[depth] {
                    @if let Some(id) = dress.link { a.member href=(self.catalogue.href(id)) { (self.phrase(text)) } } @else { (self.phrase(text)) }
                    @if !note.is_empty() { " " small { (self.phrase(note)) } }
                    @for detail in details { div { (self.phrase(detail)) } }
                }
            }
        }
    }
}

fn alignment(column: &Column) -> &'static str {
    match column {
        Column::Right(..) => "figure",
        Column::Left(_) => "label",
    }
}
