//! Reads `g++ -fdump-lang-class`.
//!
//! The dump prints vcall offsets, vbase offsets and null slots alike. They are
//! told apart by what it says elsewhere: where each class keeps its vbase
//! offsets, and which slot a derived class's first new function takes.

use std::collections::BTreeMap;

use super::{BaseAt, Dump, Entry, Layout, assembly, between, mangle, number, probe, vtable_symbol};
use crate::generator::model::{ClassId, Hierarchy};
use crate::support::{Compiler, Workdir};

const POINTER_CAST: &str = "(int (*)(...))";

pub fn ask(work: &Workdir, hierarchy: &Hierarchy, is_32_bit: bool) -> Dump {
    let (machine, word_size) = if is_32_bit { ("-m32", 4) } else { ("-m64", 8) };
    let flags = [machine, "-fdump-lang-class=classes.txt"];
    let mut members = probe::measure(work, hierarchy, Compiler::Gcc, &flags);
    let text = work.read("classes.txt");
    let mut reader =
        Reader { hierarchy, word_size, dump: Dump::default(), cells: BTreeMap::new(), vbase_slots: BTreeMap::new() };
    text.split("\n\n").for_each(|paragraph| reader.read_paragraph(paragraph));
    for (id, class) in hierarchy.classes.iter().enumerate() {
        reader.label_tables_of(id);
        let layout = reader.dump.layouts.get_mut(&class.name).unwrap();
        layout.members = members.remove(&class.name).unwrap_or_default();
    }
    reader.dump
}

struct Reader<'a> {
    hierarchy: &'a Hierarchy,
    word_size: i64,
    dump: Dump,
    /// Each table's entries as printed.
    cells: BTreeMap<&'a str, Vec<&'a str>>,
    /// For each class, from a distance to the address point to the virtual base found there.
    vbase_slots: BTreeMap<&'a str, BTreeMap<i64, &'a str>>,
}

impl<'a> Reader<'a> {
    fn read_paragraph(&mut self, paragraph: &'a str) {
        let mut lines = paragraph.lines();
        let Some(title) = lines.next() else { return };
        if let Some(name) = title.strip_prefix("Class ") {
            self.read_class(name, lines);
        } else if title.starts_with("Vtable for") || title.starts_with("Construction vtable") {
            let symbol = between(lines.next().unwrap(), "::", ':').unwrap();
            let cells = lines.map(|line| line.split_once(' ').unwrap().1.trim());
            self.cells.insert(symbol, cells.collect());
        }
    }

    fn read_class(&mut self, name: &'a str, mut lines: impl Iterator<Item = &'a str>) {
        let sizes = lines.next().unwrap();
        let mut layout = Layout {
            size: number(between(sizes, "size=", ' ').unwrap()),
            align: number(between(sizes, "align=", ' ').unwrap()),
            base_size: number(between(lines.next().unwrap(), "base size=", ' ').unwrap()),
            ..Layout::default()
        };
        let (mut current, mut offset) = (name, 0);
        // The next line gives the class as its own subobject.
        for line in lines.skip(1).map(str::trim) {
            let fields: Vec<_> = line.split(' ').collect();
            if fields.get(1).is_some_and(|field| field.starts_with("(0x")) {
                if fields[2] != "alternative-path" {
                    (current, offset) = (fields[0], number(fields[2]));
                    let is_virtual = fields.contains(&"virtual");
                    layout.bases.push(BaseAt { name: current.to_owned(), offset, is_virtual });
                }
                continue;
            }
            if let Some(distance) = between(line, "vbaseoffset=", ' ') {
                self.vbase_slots.entry(name).or_default().insert(number(distance), current);
            }
            if let Some(address_point) = between(line, ") + ", ')') {
                layout.vptrs.insert(offset, Some(number(address_point)));
            }
        }
        self.dump.layouts.insert(name.to_owned(), layout);
    }

    fn label_tables_of(&mut self, complete: ClassId) {
        let name = &self.hierarchy.classes[complete].name;
        let mut tables = vec![(vtable_symbol(name), complete, 0)];
        for base in &self.dump.layouts[name].bases {
            let symbol = format!("_ZTC{}{}_{}", mangle(name), base.offset, mangle(&base.name));
            tables.push((symbol, self.hierarchy.id_of(&base.name).unwrap(), base.offset));
        }
        for (symbol, class, offset) in tables {
            if let Some(cells) = self.cells.get(symbol.as_str()) {
                let entries = self.label(cells, &self.dynamic_parts(complete, class, offset));
                self.dump.tables.insert(symbol, entries);
            }
        }
    }

    /// For the `class` at `offset` in `complete`: the most derived dynamic class
    /// at each distance from it, which is the one that a sub-table serves.
    fn dynamic_parts(&self, complete: ClassId, class: ClassId, offset: i64) -> BTreeMap<i64, ClassId> {
        let bases_of = |id: ClassId| &self.dump.layouts[&self.hierarchy.classes[id].name].bases;
        let virtual_offset = |id, wanted: ClassId| {
            let name = &self.hierarchy.classes[wanted].name;
            bases_of(id).iter().find(|base| base.is_virtual && base.name == *name).unwrap().offset
        };
        let mut parts = BTreeMap::from([(0, class)]);
        for (part, base) in self.hierarchy.subobjects(class)[1..].iter().zip(bases_of(class)) {
            assert_eq!(self.hierarchy.classes[part.class()].name, base.name);
            let moved_by = match part.path[0] {
                root if root == class => 0,
                root => virtual_offset(complete, root) - offset - virtual_offset(class, root),
            };
            if self.hierarchy.is_dynamic(part.class()) {
                let most_derived = parts.entry(base.offset + moved_by).or_insert(part.class());
                *most_derived = part.class().max(*most_derived);
            }
        }
        parts
    }

    fn label(&self, cells: &[&str], parts: &BTreeMap<i64, ClassId>) -> Vec<Entry> {
        let value = |index: usize| assembly::signed(cells[index].trim_start_matches(POINTER_CAST), self.word_size);
        let mut entries = Vec::new();
        for typeinfo in (0..cells.len()).filter(|&index| is_typeinfo(cells[index])) {
            let top = value(typeinfo - 1);
            let class = self.hierarchy.classes[parts[&-top]].name.as_str();
            for index in entries.len()..typeinfo - 1 {
                let distance = (index as i64 - typeinfo as i64 - 1) * self.word_size;
                entries.push(match self.vbase_slots.get(class).and_then(|slots| slots.get(&distance)) {
                    Some(&base) => Entry::VbaseOffset(value(index), Some(base.to_owned())),
                    None => Entry::VcallOffset(value(index)),
                });
            }
            entries.extend([Entry::TopOffset(top), Entry::Typeinfo]);
            entries.extend(vec![Entry::Function; self.slot_count(class)]);
        }
        entries
    }

    fn slot_count(&self, class: &str) -> usize {
        let cells = &self.cells[vtable_symbol(&format!("After_{class}")).as_str()];
        let slots = cells.iter().skip_while(|cell| !is_typeinfo(cell)).skip(1);
        slots.take_while(|cell| !cell.ends_with("::last")).count()
    }
}

fn is_typeinfo(cell: &str) -> bool {
    cell.contains("(& _ZTI")
}
