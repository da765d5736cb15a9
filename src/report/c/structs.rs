//! A class as one flat struct: its vptrs and members, inherited ones too, with padding between them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::identifiers::Identifiers;
use super::{Draft, comment, integer};
use crate::model::mirror::{Material, Mirror, Primitive, Storage};
use crate::model::{Access, Class, Member, Span};

/// One declaration in a struct.
struct Declaration {
    bits: Range<u64>,
    text: String,
    /// For a bitfield: its type, and the bits that has.
    unit: Option<(&'static str, u64)>,
}

impl Declaration {
    fn of_bytes(Span { offset, size }: Span, text: String) -> Self {
        Self { bits: 8 * offset..8 * (offset + size), text, unit: None }
    }
}

impl Draft {
    pub(super) fn add_struct(&mut self, mirror: &Mirror, index: usize, tables: &BTreeMap<i64, String>) {
        let (class, tag, mut names) = (&mirror.class, self.defined[index].clone(), Identifiers::default());
        // The class's own members keep their names, as they hide inherited ones.
        let mut members: Vec<_> = class.members.iter().zip(&mirror.storage).collect();
        members.sort_by_key(|(member, _)| member.base.is_some());
        let mut fields: Vec<_> = members
            .into_iter()
            .filter_map(|(member, storage)| self.member(&tag, member, storage, &mut names))
            .collect();

        for vptr in &class.vptrs {
            let name = names.fresh(&if vptr.offset == 0 { "vptr".to_owned() } else { format!("vptr_{}", vptr.offset) });
            let table = tables.get(&(vptr.offset as i64)).map_or("void".to_owned(), |table| format!("struct {table}"));
            self.checks.push(format!("__builtin_offsetof(struct {tag}, {name}) == {}", vptr.offset));
            fields.push(Declaration::of_bytes(
                Span { offset: vptr.offset, size: vptr.size },
                format!("{table} *{name};"),
            ));
        }
        let vbptrs = class
            .vbptrs()
            .iter()
            .map(|vbptr| ("const int *", "vbptr", Span { offset: vbptr.offset, size: vbptr.size }));
        let vtordisps = class.vtordisps().iter().map(|vtordisp| ("int ", "vtordisp", vtordisp.span()));
        for (ty, word, span @ Span { offset, .. }) in vbptrs.chain(vtordisps) {
            let name = names.fresh(&format!("{word}_{offset}"));
            self.checks.push(format!("__builtin_offsetof(struct {tag}, {name}) == {offset}"));
            fields.push(Declaration::of_bytes(span, format!("{ty}{name};")));
        }
        fields.extend(class.accessed().iter().filter_map(|it| self.accessed(&tag, it, &mut names)));
        fields.sort_by_key(|field| (field.bits.start, field.bits.end));
        if self.has_whole_units {
            fields = with_whole_units(fields);
        }
        if fields.is_empty() && class.size.is_none() {
            return;
        }

        let mut body = Body { class, names, text: String::new() };
        body.whole(&fields);
        let extent = match class.size {
            Some(_) if class.is_size_inferred() => ". Its size is inferred from an allocation",
            Some(_) => "",
            None => ". Its size and members are unknown: this is only its start",
        };
        // On x86 Microsoft's ABI does not round up the size of a class with virtual bases.
        let aligned = class
            .align
            .filter(|align| class.size.is_some_and(|size| size.is_multiple_of(*align)))
            .map(|align| format!(" VT_ALIGNED({align})"));
        self.definitions += &format!(
            "\n{}\nstruct {tag} {{\n{}}}{};\n",
            comment(&(class.name.clone() + extent)),
            body.text,
            aligned.unwrap_or_default()
        );
        self.checks.extend(class.size.map(|size| format!("sizeof(struct {tag}) == {size}")));
    }

    /// `None` if only its address is used.
    fn accessed(&mut self, tag: &str, access: &Access, names: &mut Identifiers) -> Option<Declaration> {
        let (size, name) = (access.size?, names.fresh(&access.name()));
        let text =
            access.primitive().map_or_else(|| format!("unsigned char {name}[{size}]"), |ty| self.declare(&ty, &name));
        self.checks.push(format!("__builtin_offsetof(struct {tag}, {name}) == {}", access.offset));
        let remark = comment(&format!("used at {:#x}", access.instruction));
        Some(Declaration::of_bytes(access.span(), format!("{text}; {remark}")))
    }

    /// `None` if its place or its size is unknown.
    fn member(
        &mut self,
        tag: &str,
        member: &Member,
        storage: &Storage,
        names: &mut Identifiers,
    ) -> Option<Declaration> {
        let (offset, size) = member.offset.zip(member.size)?;
        let (name, remark) = (names.fresh(&member.name), comment(&format!("+{offset:#x} {}", member.declaration)));
        if let Some((first, width)) = member.bit_offset.zip(member.bit_size) {
            let unit = bitfield_type(storage, width)?;
            let text = format!("{} {name} : {width}; {remark}", unit.0);
            return Some(Declaration { bits: first..first + width, text, unit: Some(unit) });
        }

        let declarator: String =
            [name.clone()].into_iter().chain(storage.bounds.iter().map(|bound| format!("[{bound}]"))).collect();
        let text = match &storage.material {
            Material::Primitive(ty) => self.declare(ty, &declarator),
            Material::Class(index) => format!("struct {} {declarator}", self.defined[*index]),
            Material::Bytes => format!("unsigned char {name}[{size}]"),
        };
        self.checks.push(format!("__builtin_offsetof(struct {tag}, {name}) == {offset}"));
        Some(Declaration::of_bytes(Span { offset, size }, format!("{text}; {remark}")))
    }
}

fn bitfield_type(storage: &Storage, width: u64) -> Option<(&'static str, u64)> {
    let least = width.div_ceil(8).next_power_of_two();
    let (ty, size) = match storage.material {
        Material::Primitive(Primitive::Integer { size, signed }) => (integer(size, signed), size.min(8)),
        Material::Primitive(Primitive::Char) => ("char", 1),
        _ => (integer(least, false), least),
    };
    (1..=64).contains(&width).then_some((ty, 8 * size.max(1)))
}

/// Makes one declaration of the bitfields in each unit, and fills the unit with nameless ones of its type.
fn with_whole_units(fields: Vec<Declaration>) -> Vec<Declaration> {
    let (mut all, mut fields) = (Vec::<Declaration>::new(), fields.into_iter().peekable());
    while let Some(first) = fields.next() {
        let Some((ty, size)) = first.unit else {
            all.push(first);
            continue;
        };
        // In a packed class a unit may start at any byte.
        let (aligned, byte) = (first.bits.start - first.bits.start % size, first.bits.start - first.bits.start % 8);
        let start =
            if all.last().is_some_and(|last| (aligned + 1..=byte).contains(&last.bits.end)) { byte } else { aligned };
        let filler = |bits: u64| (bits > 0).then(|| format!("{ty} : {bits};"));

        let (mut lines, mut reached, mut next) = (Vec::new(), start, Some(first));
        while let Some(field) = next {
            lines.extend(filler(field.bits.start - reached).into_iter().chain([field.text]));
            reached = field.bits.end;
            next = fields.next_if(|it| it.unit.is_some() && reached <= it.bits.start && it.bits.end <= start + size);
        }
        lines.extend(filler((start + size).saturating_sub(reached)));
        all.push(Declaration { bits: start..reached.max(start + size), text: lines.join("\n"), unit: None });
    }
    all
}

struct Body<'a> {
    class: &'a Class,
    names: Identifiers,
    text: String,
}

impl Body<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        text.lines().for_each(|line| self.text += &format!("{}{line}\n", "    ".repeat(depth)));
    }

    /// Fields that overlap, as in a union or with `[[no_unique_address]]`, go into an anonymous union.
    fn whole(&mut self, mut fields: &[Declaration]) {
        let mut reached = 0;
        while let [first, ..] = fields {
            let (cluster, rest) = fields.split_at(sharing_bytes(fields));
            let start = first.bits.start - first.bits.start % 8;
            let lanes = lanes(cluster);
            match &lanes[..] {
                [only] => self.lane(1, reached, only),
                _ => {
                    self.pad(1, reached..start);
                    self.union(start, &lanes);
                }
            }
            reached = cluster.iter().map(|field| field.bits.end.next_multiple_of(8)).fold(reached, u64::max);
            fields = rest;
        }
        self.pad(1, reached..8 * self.class.size.unwrap_or(0));
    }

    fn union(&mut self, start: u64, lanes: &[Vec<&Declaration>]) {
        self.line(1, "union {");
        for lane in lanes {
            match lane[..] {
                [only] if only.bits.start == start && only.bits.end % 8 == 0 => self.line(2, &only.text),
                _ => {
                    self.line(2, "struct {");
                    self.lane(3, start, lane);
                    self.line(2, "};");
                }
            }
        }
        self.line(1, "};");
    }

    /// Fields that follow each other, up to the end of the last one's byte.
    fn lane(&mut self, depth: usize, mut reached: u64, fields: &[&Declaration]) {
        for field in fields {
            self.pad(depth, reached..field.bits.start);
            self.line(depth, &field.text);
            reached = field.bits.end;
        }
        self.pad(depth, reached..reached.next_multiple_of(8));
    }

    fn pad(&mut self, depth: usize, Range { start, end }: Range<u64>) {
        let first_byte = start.next_multiple_of(8).min(end).max(start);
        let last_byte = (end - end % 8).max(first_byte);
        self.pad_bits(depth, first_byte - start);
        if first_byte < last_byte {
            let is_opaque = self.class.size.is_none()
                || self
                    .class
                    .opaque
                    .iter()
                    .any(|run| 8 * run.offset < last_byte && first_byte < 8 * (run.offset + run.size));
            let name =
                self.names.fresh(&format!("{}_{:x}", if is_opaque { "unknown" } else { "padding" }, first_byte / 8));
            self.line(depth, &format!("unsigned char {name}[{}];", (last_byte - first_byte) / 8));
        }
        self.pad_bits(depth, end.saturating_sub(last_byte));
    }

    fn pad_bits(&mut self, depth: usize, bits: u64) {
        if bits > 0 {
            self.line(depth, &format!("unsigned char : {bits};"));
        }
    }
}

/// How many of the first fields are joined by the bytes that they share.
fn sharing_bytes(fields: &[Declaration]) -> usize {
    let mut end = fields[0].bits.end.next_multiple_of(8);
    let joins = |field: &&Declaration| {
        let is_within = field.bits.start < end;
        end = end.max(field.bits.end.next_multiple_of(8));
        is_within
    };
    1 + fields[1..].iter().take_while(joins).count()
}

/// Deals fields out to rows in which none overlaps another.
fn lanes(fields: &[Declaration]) -> Vec<Vec<&Declaration>> {
    let mut lanes: Vec<Vec<&Declaration>> = Vec::new();
    // The lanes by the bit at which they end.
    let mut ends = std::collections::BTreeSet::new();
    for field in fields {
        let free = ends.range(..=(field.bits.start, usize::MAX)).next_back().copied();
        let lane = free.inspect(|free| _ = ends.remove(free)).map_or(lanes.len(), |(_, lane)| lane);
        lanes.resize_with(lanes.len().max(lane + 1), Vec::new);
        lanes[lane].push(field);
        ends.insert((field.bits.end, lane));
    }
    lanes
}
