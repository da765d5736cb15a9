//! Reads clang's `-fdump-record-layouts` and `-fdump-vtable-layouts`. Nothing
//! is run, so this works for every target.

use std::collections::BTreeMap;

use super::{BaseAt, DIALECT, Dump, Entry, Layout, Place, between, mangle, number, probe, vtable_symbol};
use crate::generator::model::{Hierarchy, Member, MemberKind};
use crate::support::Workdir;

pub const RECORD_START: &str = "*** Dumping AST Record Layout\n";

pub fn ask(work: &Workdir, hierarchy: &Hierarchy, flags: &[&str], vtable_dump: &str, entry_size: i64) -> Dump {
    let mut dump = Dump { layouts: layouts(hierarchy, &dump_records(work, hierarchy, flags)), ..Dump::default() };
    for paragraph in vtable_dump.split("\n\n") {
        read_table(paragraph.trim_start(), entry_size, &mut dump);
    }
    dump
}

pub fn dump_records(work: &Workdir, hierarchy: &Hierarchy, flags: &[&str]) -> String {
    work.write("probe.cpp", probe::source(hierarchy));
    let dumping = ["-fsyntax-only", "-fno-access-control", "-Xclang", "-fdump-record-layouts", "probe.cpp"];
    work.run("clang++", [DIALECT, flags, &dumping].concat())
}

pub fn layouts(hierarchy: &Hierarchy, records: &str) -> BTreeMap<String, Layout> {
    let records: BTreeMap<_, _> = records.split(RECORD_START).skip(1).map(read_record).collect();
    let mut layouts = BTreeMap::new();
    for (id, class) in hierarchy.classes.iter().enumerate() {
        let mut layout = records[class.name.as_str()].clone();
        for (name, place) in &mut layout.members {
            if let Place::Bytes { size, .. } = place {
                *size = records[format!("SizeOf_{name}").as_str()].size;
            }
            // The rest of an over-wide bitfield is padding.
            let is_over_wide = |member: &Member| member.name == *name && matches!(member.kind, MemberKind::OverWide(_));
            if let (Place::Bits { size, .. }, true) = (place, class.members.iter().any(is_over_wide)) {
                *size = 8;
            }
        }
        // The record dump leaves out the vptr of a class whose primary base lies elsewhere.
        let parts = layout.bases.iter().map(|base| (hierarchy.id_of(&base.name).unwrap(), base.offset));
        let dynamic = parts.chain([(id, 0)]).filter(|&(part, _)| hierarchy.is_dynamic(part));
        layout.vptrs = dynamic.map(|(_, offset)| (offset, None)).collect();
        layouts.insert(class.name.clone(), layout);
    }
    layouts
}

fn read_record(text: &str) -> (&str, Layout) {
    let mut rows = text.lines().filter_map(|line| line.split_once(" | "));
    let name = rows.next().unwrap().1.split(' ').nth(1).unwrap();
    let mut layout = Layout {
        size: number(between(text, "[sizeof=", ',').unwrap()),
        align: number(between(text, " align=", ',').unwrap()),
        base_size: number(between(text, "nvsize=", ',').unwrap()),
        ..Layout::default()
    };
    // The depth of the member whose insides are being listed.
    let mut member_depth = usize::MAX;
    for (position, row) in rows.take_while(|(position, _)| !position.trim().is_empty()) {
        let depth = (row.len() - row.trim_start().len()) / 2;
        let row = row.trim().trim_end_matches(" (empty)");
        if depth > member_depth {
            continue;
        }
        member_depth = usize::MAX;
        if row.ends_with("base)") {
            layout.bases.push(BaseAt {
                name: row.split(' ').nth(1).unwrap().to_owned(),
                offset: number(position),
                is_virtual: row.ends_with("virtual base)"),
            });
        } else if !row.starts_with('(') {
            member_depth = depth;
            // An unnamed bitfield has only its type.
            if depth == 1 && row.contains('_') {
                layout.members.insert(row.rsplit(' ').next().unwrap().to_owned(), read_place(position));
            }
        }
    }
    (name, layout)
}

/// `12`, or for a bitfield `12:3-5`.
fn read_place(position: &str) -> Place {
    let Some((byte, bits)) = position.split_once(':') else {
        return Place::Bytes { offset: number(position), size: 0 };
    };
    let (first, last) = bits.split_once('-').unwrap();
    Place::Bits { offset: 8 * number(byte) + number(first), size: number(last) - number(first) + 1 }
}

fn read_table(paragraph: &str, entry_size: i64, dump: &mut Dump) {
    // Lists of slot numbers run into the next table with no blank line.
    let mut lines = paragraph
        .lines()
        .skip_while(|line| !line.starts_with("Vtable for ") && !line.starts_with("Construction vtable for "));
    let Some(title) = lines.next() else { return };
    let (symbol, mut layout) = match title.split('\'').collect::<Vec<_>>()[..] {
        [_, class, _] => (vtable_symbol(class), dump.layouts.get_mut(class)),
        [_, base, offset, class, _] => {
            let offset = between(offset, ", ", ')').unwrap();
            (format!("_ZTC{}{offset}_{}", mangle(class), mangle(base)), None)
        }
        _ => panic!("unexpected title {title:?}"),
    };
    let mut entries = Vec::new();
    for line in lines {
        if let Some((_, cell)) = line.split_once(" | ") {
            entries.push(read_entry(cell));
        } else if let Some(layout) = &mut layout
            && line.ends_with("vtable address --")
        {
            let vptr = layout.vptrs.get_mut(&number(between(line, ", ", ')').unwrap()));
            *vptr.unwrap() = Some(entries.len() as i64 * entry_size);
        }
    }
    dump.tables.insert(symbol, entries);
}

fn read_entry(cell: &str) -> Entry {
    let value = || number(between(cell, "(", ')').unwrap());
    match cell.split(' ').next().unwrap() {
        "vcall_offset" => Entry::VcallOffset(value()),
        "vbase_offset" => Entry::VbaseOffset(value(), None),
        "offset_to_top" => Entry::TopOffset(value()),
        _ if cell.ends_with(" RTTI") => Entry::Typeinfo,
        _ => Entry::Function,
    }
}
