//! Sets two versions of a class line against line.

use std::collections::BTreeMap;

use crate::model::surface::ClassShape;
use crate::model::{Row, SideBySide};

/// Orders the lines: the heading, the parts by their first bit, then each table's slots.
type LinePlace = (usize, u64);

pub fn side_by_side(name: &str, titles: [&str; 2], old: &ClassShape, new: &ClassShape) -> SideBySide {
    let mut places = BTreeMap::<LinePlace, [Vec<String>; 2]>::new();
    for (side, class) in [old, new].into_iter().enumerate() {
        for (place, line) in lines(name, class) {
            places.entry(place).or_default()[side].push(line);
        }
    }
    let rows = places.into_values().flat_map(|[old, new]| {
        let line = |lines: &[String], index: usize| lines.get(index).cloned().unwrap_or_default();
        (0..old.len().max(new.len())).map(move |index| Row { old: line(&old, index), new: line(&new, index) })
    });
    SideBySide {
        class: name.to_owned(),
        file: None,
        titles: titles.map(str::to_owned),
        rows: without_far_context(rows.collect()),
    }
}

fn lines(name: &str, class: &ClassShape) -> Vec<(LinePlace, String)> {
    let numbers = [
        ("size", class.size),
        ("align", class.align),
        ("as a base", class.base_size.filter(|_| class.base_size != class.size)),
    ];
    let heading: Vec<_> = numbers.iter().filter_map(|(label, value)| Some(format!("{label} {}", (*value)?))).collect();
    let mut lines = Vec::new();
    lines.extend((!heading.is_empty()).then(|| ((0, 0), heading.join(", "))));
    lines.extend(
        (class.trivial_for_calls == Some(false) && !class.dynamic)
            .then(|| ((0, 1), "passed by hidden pointer".to_owned())),
    );
    let starts_base = |offset: u64| class.bases.iter().any(|base| base.offset == Some(offset) && !base.empty);
    let own_vbptr = class.vbptr.filter(|offset| !starts_base(*offset));
    lines.extend(own_vbptr.map(|offset| ((1, offset.saturating_mul(8)), format!("{offset:>4}  vbptr"))));
    if class.dynamic && class.vbptr != Some(0) && !starts_base(0) {
        lines.push(((1, 0), format!("{:>4}  vptr", 0)));
    }
    for base in &class.bases {
        let offset = base.offset.map_or("?".to_owned(), |offset| offset.to_string());
        let kind = if base.is_virtual { "virtual base" } else { "base" };
        lines.push((
            (1, base.offset.unwrap_or(u64::MAX).saturating_mul(8)),
            format!("{offset:>4}  {} ({kind})", base.name),
        ));
    }
    for member in &class.members {
        let bits = member.bit_size.map_or(String::new(), |bits| format!(" : {bits} (bit {})", member.start()));
        lines.push(((1, member.start()), format!("{:>4}  {} {}{bits}", member.offset, member.type_name, member.name)));
    }
    for (index, table) in class.tables.iter().enumerate() {
        let title = table.base.as_ref().map_or("vtable".to_owned(), |base| format!("vtable for {base}"));
        lines.push(((2 + index, 0), title));
        for entry in &table.vbase_offsets {
            lines.push(((2 + index, 1), format!("{:>4}  offset of {}", entry.position, entry.base)));
        }
        for (number, slot) in table.slots.iter().enumerate() {
            let result = slot.result.as_ref().map_or(String::new(), |result| format!("{result} "));
            let function = slot.label(name).unwrap_or_else(|| "?".to_owned());
            let pure = if slot.pure == Some(true) { " = 0" } else { "" };
            lines.push((
                (2 + index, 2 + number as u64),
                format!("{:>4}  {result}{function}{pure}", format!("[{number}]")),
            ));
        }
    }
    lines
}

/// Replaces long runs of equal lines by one that says so.
fn without_far_context(rows: Vec<Row>) -> Vec<Row> {
    const CONTEXT: usize = 3;
    let mut kept = Vec::new();
    for run in rows.chunk_by(|a, b| (a.old == a.new) == (b.old == b.new)) {
        if run[0].old != run[0].new || run.len() <= 2 * CONTEXT + 1 {
            kept.extend_from_slice(run);
            continue;
        }
        let gap = format!("      ({} equal lines)", run.len() - 2 * CONTEXT);
        kept.extend_from_slice(&run[..CONTEXT]);
        kept.push(Row { old: gap.clone(), new: gap });
        kept.extend_from_slice(&run[run.len() - CONTEXT..]);
    }
    kept
}
