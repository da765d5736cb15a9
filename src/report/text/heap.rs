//! A census, objects and addresses on the screen.

use std::io::{self, Write};

use super::screen::Screen;
use crate::base::prose::counted;
use crate::model::heap::{
    AddressAnswer, Census, HeapObject, MemberValue, MemoryPlace, MemoryRegion, ObjectCertainty, PlaceInObject,
    StoredValue,
};
use crate::report::heap::{CENSUS_HEADINGS, block_sizes, census_figures, census_note, summary};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::short_names::ShortNames;
use crate::report::table::{Column, Line, Panel};
use crate::report::{Radix, sections};

const CENSUS_COLUMNS: [Column; 6] = {
    let [a, b, c, d, e, f] = CENSUS_HEADINGS;
    [figure(a), figure(b), figure(c), figure(d), figure(e), figure(f)]
};
const UNNAMED_COLUMNS: [Column; 2] = [figure("count"), figure("bytes")];
const VALUE_COLUMNS: [Column; 1] = [figure("offset")];

const fn figure(heading: &'static str) -> Column {
    Column::Right(heading, heading.len())
}

fn plain(text: String) -> Phrase<'static> {
    Phrase::of(Tone::Plain, text)
}

/// `most_rows` bounds each of its two tables.
pub fn census(out: &mut dyn Write, census: &Census, most_rows: usize, width: usize) -> io::Result<()> {
    let mut screen = Screen::new(width, ShortNames::default());
    screen.line(0, Phrase::of(Tone::Heading, summary(census)));

    let rows = census.rows.iter().take(most_rows).map(|row| {
        let cells = census_figures(row).map(|figure| Radix::Decimal.maybe(figure));
        Line::new(cells, 0, Description::new(Phrase::of(Tone::Class, &row.name), census_note(row)))
    });
    let rest = left_out(census.rows.iter().map(|row| row.bytes + row.overhead), most_rows);
    if !census.rows.is_empty() {
        screen.section(Panel::default().table(&CENSUS_COLUMNS, rows).footnotes(rest));
    }

    if let Some((used, named)) = census.used_bytes.zip(census.named_bytes) {
        let heading = Phrase::of(Tone::Heading, format!("unnamed: {}", counted(used - named, "byte")));
        let lines = census.unnamed.iter().take(most_rows).map(|blocks| {
            Line::new(
                [blocks.count.to_string(), blocks.bytes.to_string()],
                0,
                plain(format!("in blocks {}", block_sizes(blocks))),
            )
        });
        let rest = left_out(census.unnamed.iter().map(|blocks| blocks.bytes), most_rows);
        screen.section(Panel::new(heading, Phrase::default()).table(&UNNAMED_COLUMNS, lines).footnotes(rest));
    }
    out.write_all(screen.finish().as_bytes())
}

fn left_out(bytes_by_row: impl ExactSizeIterator<Item = u64>, shown: usize) -> Option<Phrase<'static>> {
    let count = bytes_by_row.len().checked_sub(shown).filter(|count| *count > 0)?;
    let (rows, bytes) = (counted(count, "more row"), counted(bytes_by_row.skip(shown).sum::<u64>(), "byte"));
    Some(Phrase::of(Tone::Quiet, format!("and {rows} with {bytes}; --all shows them")))
}

/// One line for each, for grep and sort.
pub fn objects(out: &mut dyn Write, objects: impl Iterator<Item = HeapObject>) -> io::Result<()> {
    for object in objects {
        let mut line = format!("{:#x}  ", object.address);
        super::fold::paint(&mut line, Tone::Class, &object.class);
        line += "  ";
        on_one_line(&mut line, object.value.as_ref(), None, &object.members);
        if let Some(caution) = caution(object.certainty) {
            super::fold::paint(&mut line, Tone::Caution, &format!("  {caution}"));
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn on_one_line(line: &mut String, value: Option<&StoredValue>, points_to: Option<&str>, members: &[MemberValue]) {
    line.extend(value.map(spelled));
    line.extend(points_to.map(|target| format!(" ──▶ {target}")));
    if members.is_empty() {
        return;
    }
    *line += if value.is_some() { " {" } else { "{" };
    for (index, member) in members.iter().enumerate() {
        line.extend([if index > 0 { ", " } else { "" }, &member.name, " = "]);
        match (&member.value, &member.members[..]) {
            (None, []) => line.push('?'),
            (value, inner) => on_one_line(line, value.as_ref(), member.points_to.as_deref(), inner),
        }
    }
    line.push('}');
}

fn spelled(value: &StoredValue) -> String {
    match value {
        StoredValue::Bool(value) => value.to_string(),
        StoredValue::Integer(value) => value.to_string(),
        StoredValue::Float(value) => format!("{value:?}"),
        StoredValue::Text(text) => format!("\"{text}\""),
        StoredValue::Words(words) => words.clone(),
    }
}

fn caution(certainty: ObjectCertainty) -> Option<&'static str> {
    match certainty {
        ObjectCertainty::Exact => None,
        ObjectCertainty::Inferred => Some("inferred"),
        ObjectCertainty::Possible => Some("known only by its vptr, so it may be dead"),
    }
}

pub fn addresses(out: &mut dyn Write, answers: &[AddressAnswer], width: usize) -> io::Result<()> {
    for (index, answer) in answers.iter().enumerate() {
        let mut screen = Screen::new(width, ShortNames::default());
        let place = &answer.place;
        screen.line(
            0,
            Phrase::of(Tone::Heading, format!("{:#x}", place.address)).and(Tone::Plain, " is ").then(region(place)),
        );
        if let Some(holder) = &place.holder {
            screen.line(2, in_object(place.address, holder));
        }
        if let Some(former) = &answer.former_class {
            screen.line(2, Phrase::of(Tone::Caution, "it still has a vptr of ").and(Tone::Class, former));
        }
        for vtable in &answer.vtables {
            for panel in sections::locations(&vtable.inspection, Radix::Decimal) {
                screen.section(Panel { heading: Phrase::of(Tone::Class, &vtable.name), ..panel });
            }
        }
        answer.object.iter().for_each(|object| screen.section(values(object)));
        if answer.object.is_some() || place.block.is_some() {
            screen.section(referrers(answer));
        }
        write!(out, "{}{}", if index > 0 { "\n\n" } else { "" }, screen.finish())?;
    }
    Ok(())
}

fn region(place: &MemoryPlace) -> Phrase<'static> {
    let (thread, file) = (Radix::Decimal.maybe(place.thread), place.file.as_deref().unwrap_or_default());
    let symbol = place.symbol.as_deref().unwrap_or_default();
    match (place.region, &place.block) {
        (MemoryRegion::ThreadLocal, _) => plain(format!("{symbol}, a variable of thread {thread}")),
        (_, Some(block)) => {
            let words = format!("block of {} at {:#x}", counted(block.size, "byte"), block.address);
            match block.used {
                Some(true) => match block.holds.as_ref().filter(|_| place.holder.is_none()) {
                    Some(content) => plain(format!("in a used {words}, for {content}")),
                    None => plain(format!("in a used {words}")),
                },
                Some(false) => plain("in a ".into()).and(Tone::Waste, "free").and(Tone::Plain, format!(" {words}")),
                None => Phrase::of(Tone::Caution, "in a part of the heap whose blocks damage hides"),
            }
        }
        (MemoryRegion::Stack, _) => plain(format!("on the stack of thread {thread}")),
        (MemoryRegion::Binary, _) if !symbol.is_empty() => plain(format!("{symbol} in {file}")),
        (MemoryRegion::Unmapped, _) => Phrase::of(Tone::Caution, "in no mapping of the process"),
        _ if !file.is_empty() => plain(format!("in {file}")),
        _ => plain("in mapped memory that is no block of glibc's malloc".into()),
    }
}

fn in_object(address: u64, holder: &PlaceInObject) -> Phrase<'_> {
    let mut paths: Vec<_> = holder.at.iter().map(|found| outside_the_library(&found.path)).collect();
    paths.dedup();
    let members =
        Phrase::list(paths.into_iter().filter(|path| !path.is_empty()).map(|path| Phrase::of(Tone::Plain, path)));
    let (object, offset) = (Phrase::of(Tone::Class, &holder.class), address - holder.address);
    match members.is_empty() {
        true if offset == 0 => object,
        true => object.and(Tone::Plain, format!(" + {offset}")),
        false => object.and(Tone::Plain, format!(" + {offset}: ")).then(members),
    }
}

/// `name` for `name._M_dataplus._M_p`: the standard library's members have reserved names.
fn outside_the_library(path: &str) -> &str {
    let is_reserved = |member: &str| member.starts_with("_M_") || member.starts_with("__");
    let own: usize = path.split('.').take_while(|member| !is_reserved(member)).map(|member| member.len() + 1).sum();
    &path[..own.saturating_sub(1)]
}

fn values(object: &HeapObject) -> Panel<'_> {
    let mut heading = Phrase::of(Tone::Class, &object.class).and(Tone::Plain, format!(" at {:#x}", object.address));
    if let Some(value) = &object.value {
        heading = heading.and(Tone::Plain, format!(" = {}", spelled(value)));
    }
    let remark = caution(object.certainty).map(|caution| Phrase::of(Tone::Caution, caution));
    let mut lines = Vec::new();
    add_value_lines(&mut lines, &object.members, 0);
    Panel::new(heading, remark.unwrap_or_default()).table(&VALUE_COLUMNS, lines)
}

fn add_value_lines<'a>(lines: &mut Vec<Line<'a>>, members: &'a [MemberValue], depth: usize) {
    for member in members {
        let mut text = Phrase::of(Tone::Plain, &member.name);
        match &member.value {
            Some(value) => text = text.and(Tone::Quiet, " = ").and(Tone::Plain, spelled(value)),
            None => text = text.and(Tone::Quiet, format!(" ({})", member.type_name)),
        }
        if let Some(target) = &member.points_to {
            text = text.and(Tone::Pointer, " ──▶ ").and(Tone::Mention, target);
        }
        lines.push(Line::new([member.offset.map(|offset| offset.to_string()).unwrap_or_default()], depth, text));
        add_value_lines(lines, &member.members, depth + 1);
    }
}

fn referrers(answer: &AddressAnswer) -> Panel<'_> {
    let heading = match answer.referrer_count {
        0 => "nothing points to it".to_owned(),
        count => format!("pointed to by {}", counted(count, "word")),
    };
    let more = answer.referrer_count - answer.referrers.len() as u64;
    let rest = (more > 0).then(|| Phrase::of(Tone::Quiet, format!("and {more} more")));
    Panel::new(Phrase::of(Tone::Heading, heading), Phrase::default())
        .table(&[], answer.referrers.iter().map(referrer))
        .footnotes(rest)
}

/// A variable's name says the most, and a member more than the block that it is in.
fn referrer(place: &MemoryPlace) -> Line<'_> {
    let text = match &place.holder {
        Some(holder) if place.symbol.is_none() && place.region != MemoryRegion::Stack => {
            in_object(place.address, holder)
        }
        _ => region(place),
    };
    Line::new([], 1, plain(format!("{:#x}  ", place.address)).then(text))
}
