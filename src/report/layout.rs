//! A class's layout as a list of rows: subobjects nested, with gaps and cache lines between them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::phrase::{Description, Phrase, Role};
use super::words::{self, count, number};
use crate::model::{Base, Class, Expansion, Inspection, Knowledge, Member, Provenance, Span, Vptr};

#[derive(Debug, Clone, Copy)]
pub enum Item<'a> {
    Base(usize, &'a Base),
    Vptr(&'a Vptr),
    Member(usize, &'a Member),
    Hole,
    TailPadding,
    Opaque,
    /// Unused bits in a byte that is partly used.
    BitHole {
        first: u64,
        bits: u64,
    },
    /// The start of the cache line with this number.
    CacheLine(u64),
}

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub item: Item<'a>,
    pub offset: Option<u64>,
    pub size: Option<u64>,
    pub depth: usize,
    /// Whether it would fit one cache line, but lies on two.
    pub straddles: bool,
    /// The subobject of the outermost class that it belongs to.
    pub subobject: Option<usize>,
    /// Whether the rows below it show its inside.
    pub is_open: bool,
    /// The class of the opened member that it lies in.
    pub inside: Option<&'a Class>,
    /// Where that member starts, which the item's own offsets count from.
    origin: Option<u64>,
}

/// The rows of a class, in the order of their offsets as far as nesting allows.
pub fn rows(inspection: &Inspection, cache_line: u64) -> Vec<Row<'_>> {
    let rows = opened(&inspection.class, inspection.expanded.as_deref().unwrap_or_default());
    match inspection.class.size {
        Some(size) if cache_line > 0 && size > cache_line => with_cache_lines(rows, cache_line),
        _ => rows,
    }
}

/// The rows of a class, with those of each opened member below it. The model bounds the depth.
fn opened<'a>(class: &'a Class, expansions: &'a [Expansion]) -> Vec<Row<'a>> {
    let plain = interleave(contents(class), gaps(class));
    if expansions.is_empty() {
        return plain;
    }
    let expansions: BTreeMap<_, _> = expansions.iter().map(|expansion| (expansion.member, expansion)).collect();
    let mut rows = Vec::new();
    for (position, &outer) in plain.iter().enumerate() {
        let expansion = if let Item::Member(index, _) = outer.item { expansions.get(&index) } else { None };
        rows.push(Row { is_open: expansion.is_some(), ..outer });
        let Some(expansion) = expansion else { continue };
        let shift = |offset: Option<u64>| offset?.checked_add(outer.offset?);
        let next = plain.get(position + 1).and_then(|next| next.offset).filter(|&next| Some(next) > outer.offset);
        let inner = opened(&expansion.class, &expansion.expanded).into_iter().map(|row| Row {
            offset: shift(row.offset),
            origin: shift(row.origin),
            depth: outer.depth + 1 + row.depth,
            subobject: outer.subobject,
            inside: row.inside.or(Some(&expansion.class)),
            ..row
        });
        rows.extend(inner.filter_map(|row| row.unused_before(next)));
    }
    rows
}

/// Bases, vptrs and members, each under the subobject that holds it.
fn contents(class: &Class) -> Vec<Row<'_>> {
    let mut children = BTreeMap::<Option<usize>, Vec<Row>>::new();
    let mut add = |holder, row| children.entry(holder).or_default().push(Row { subobject: holder, ..row });
    for vptr in &class.vptrs {
        add(vptr.base, Row::new(Item::Vptr(vptr), Some(vptr.offset), Some(vptr.size)));
    }
    for ((index, base), holder) in class.bases.iter().enumerate().zip(holders(class)) {
        add(holder, Row::new(Item::Base(index, base), base.offset, base.size));
    }
    for (index, member) in class.members.iter().enumerate() {
        add(member.base, Row::new(Item::Member(index, member), member.offset, member.size));
    }

    let mut take = |holder| {
        let mut rows = children.remove(&holder).unwrap_or_default();
        rows.sort_by_key(|row| (row.first_bit().unwrap_or(u64::MAX), row.size != Some(0)));
        rows.into_iter()
    };
    let mut rows = Vec::new();
    let mut path = vec![take(None)];
    while let Some(siblings) = path.last_mut() {
        let Some(row) = siblings.next() else {
            path.pop();
            continue;
        };
        let depth = path.len() - 1;
        if let Item::Base(index, _) = row.item {
            rows.push(Row { depth, subobject: Some(index), is_open: true, ..row });
            path.push(take(Some(index)));
        } else {
            rows.push(Row { depth, ..row });
        }
    }
    rows
}

/// The base inside which each base is shown. A primary virtual base lies in the one whose vptr it shares.
fn holders(class: &Class) -> Vec<Option<usize>> {
    let mut holders: Vec<_> = class.bases.iter().map(|base| base.parent).collect();
    // The primary virtual bases that a base's own bases reach, and that still lack a holder.
    let mut homeless = vec![Vec::new(); class.bases.len()];
    for index in class.bases_within(None) {
        let base = &class.bases[index];
        let mut reached: Vec<usize> =
            base.direct_bases.iter().filter_map(|&direct| homeless.get(direct)).flatten().copied().collect();
        reached.sort_unstable();
        reached.dedup();
        for &primary in &reached {
            if holders[primary].is_none() && class.bases[primary].offset == base.offset {
                holders[primary] = Some(index);
            }
        }
        reached.retain(|&primary| holders[primary].is_none());
        if base.is_virtual && base.primary && base.offset.is_some() {
            reached.push(index);
        }
        homeless[index] = reached;
    }
    holders
}

/// What no member accounts for, by offset.
fn gaps(class: &Class) -> Vec<Row<'_>> {
    let row = |item, span: &Span| Row::new(item, Some(span.offset), Some(span.size));
    let is_tail = |span: &Span| span.offset.checked_add(span.size) == class.size;
    let padding =
        class.padding.iter().map(|span| row(if is_tail(span) { Item::TailPadding } else { Item::Hole }, span));
    let opaque = class.opaque.iter().map(|span| row(Item::Opaque, span));
    let mut gaps: Vec<_> = padding.chain(opaque).chain(bit_holes(class)).collect();
    gaps.sort_by_key(Row::first_bit);
    gaps
}

fn bit_holes(class: &Class) -> Vec<Row<'_>> {
    if class.members.iter().all(|member| member.bit_size.is_none()) {
        return Vec::new();
    }
    let bits_of = |member: &Member| {
        let first = member.bit_offset.or(member.offset?.checked_mul(8))?;
        let end = first.checked_add(member.bit_size.or(member.size?.checked_mul(8))?)?;
        (first < end).then_some((first, end))
    };
    let mut used: Vec<_> = class.members.iter().filter_map(bits_of).collect();
    used.sort_unstable();
    let hole = |first, end| Row::new(Item::BitHole { first, bits: end - first }, Some(first / 8), None);
    let byte_end = |bit: u64| bit.checked_next_multiple_of(8).unwrap_or(bit);
    let (mut holes, mut reached) = (Vec::new(), 0);
    for (first, end) in used {
        let rest_of_byte = (reached, byte_end(reached).min(first));
        let start_of_byte = (byte_end(reached).max(first - first % 8), first);
        holes.extend([rest_of_byte, start_of_byte].into_iter().filter(|(from, to)| from < to));
        reached = reached.max(end);
    }
    holes.extend((reached % 8 != 0).then(|| (reached, byte_end(reached))));
    holes.into_iter().map(|(first, end)| hole(first, end)).collect()
}

fn interleave<'a>(contents: Vec<Row<'a>>, gaps: Vec<Row<'a>>) -> Vec<Row<'a>> {
    let mut rows: Vec<Row> = Vec::with_capacity(contents.len() + gaps.len());
    let mut gaps = gaps.into_iter().peekable();
    for next in contents.into_iter().map(Some).chain([None]) {
        let limit = next.and_then(|row| row.first_bit()).unwrap_or(u64::MAX);
        while let Some(gap) = gaps.next_if(|gap| gap.first_bit().is_none_or(|bit| bit < limit)) {
            let depth = match (gap.item, rows.last()) {
                (Item::BitHole { .. }, Some(last)) => last.depth,
                (Item::Opaque, Some(last @ Row { item: Item::Base(..), .. })) => last.depth + 1,
                (Item::Opaque, Some(last @ Row { item: Item::Vptr(_), .. })) => last.depth,
                _ => next.map_or(0, |row| row.depth),
            };
            rows.push(Row { depth, ..gap });
        }
        rows.extend(next);
    }
    rows
}

/// Marks only the lines on which a row starts, so that a huge array adds one mark.
fn with_cache_lines(plain: Vec<Row>, line_size: u64) -> Vec<Row> {
    let mut rows = Vec::with_capacity(plain.len());
    let mut current = 0;
    for mut row in plain {
        if let Some(offset) = row.offset {
            let line = offset / line_size;
            if line > current {
                current = line;
                rows.push(Row::new(Item::CacheLine(line), Some(line * line_size), None));
            }
            let room = line_size - offset % line_size;
            row.straddles = matches!(row.item, Item::Member(..))
                && !row.is_open
                && row.size.is_some_and(|size| size > room && size <= line_size);
        }
        rows.push(row);
    }
    rows
}

impl<'a> Row<'a> {
    fn new(item: Item<'a>, offset: Option<u64>, size: Option<u64>) -> Self {
        Self {
            item,
            offset,
            size,
            depth: 0,
            straddles: false,
            subobject: None,
            is_open: false,
            inside: None,
            origin: Some(0),
        }
    }

    /// Cuts tail padding short where the next member starts: `[[no_unique_address]]` lends it out.
    fn unused_before(self, next: Option<u64>) -> Option<Self> {
        let (Item::TailPadding, Some(offset), Some(next)) = (self.item, self.offset, next) else { return Some(self) };
        let size = self.size?.min(next.checked_sub(offset)?);
        (size > 0).then_some(Self { size: Some(size), ..self })
    }

    /// Its first bit and its width, if it does not consist of whole bytes.
    fn bits(&self) -> Option<(Option<u64>, u64)> {
        let shift = |bit: Option<u64>| bit?.checked_add(self.origin?.checked_mul(8)?);
        match self.item {
            Item::Member(_, member) => Some((shift(member.bit_offset), member.bit_size?)),
            Item::BitHole { first, bits } => Some((shift(Some(first)), bits)),
            _ => None,
        }
    }

    fn first_bit(&self) -> Option<u64> {
        self.bits().and_then(|(first, _)| first).or(self.offset?.checked_mul(8))
    }

    /// The bits that it covers, if they are known.
    pub fn bit_range(&self) -> Option<Range<u64>> {
        let width = self.bits().map(|(_, width)| width).or(self.size.and_then(|size| size.checked_mul(8)))?;
        let first = self.first_bit()?;
        Some(first..first.checked_add(width)?)
    }

    /// Its offset and size as text. Bits are written `byte:bit` and `:width`.
    pub fn figures(&self) -> [String; 2] {
        match (self.item, self.bits()) {
            (Item::CacheLine(_), _) => [number(self.offset), String::new()],
            (_, Some((Some(first), bits))) => [format!("{}:{}", first / 8, first % 8), format!(":{bits}")],
            (_, Some((None, bits))) => [number(self.offset), format!(":{bits}")],
            (_, None) => [number(self.offset), number(self.size)],
        }
    }

    pub fn describe(&self) -> Description<'a> {
        let waste = |text: String| Phrase::of(Role::Waste, text);
        let size = self.size.unwrap_or_default();
        let text = match self.item {
            Item::Base(_, base) => describe_base(base),
            Item::Vptr(vptr) => words::vptr(vptr.address_point, self.inside),
            Item::Member(_, member) => Phrase::of(Role::Plain, &member.declaration),
            Item::Hole => waste(format!("hole of {}", count(size, "byte"))),
            Item::TailPadding => waste(format!("tail padding of {}", count(size, "byte"))),
            Item::BitHole { bits, .. } => waste(format!("hole of {}", count(bits, "bit"))),
            Item::Opaque => Phrase::of(Role::Caution, "opaque: the file does not describe these bytes"),
            Item::CacheLine(line) => Phrase::of(Role::Quiet, format!("┄┄┄┄ cache line {line} ┄┄┄┄")),
        };
        let note = if self.straddles { waste("straddles two cache lines".into()) } else { Phrase::default() };
        Description::new(text, note)
    }
}

fn describe_base(base: &Base) -> Phrase<'_> {
    let kind = match (base.primary, base.is_virtual, base.size) {
        (true, true, _) => "primary virtual base",
        (true, false, _) => "primary base",
        (false, true, Some(0)) => "empty virtual base",
        (false, true, _) => "virtual base",
        (false, false, Some(0)) => "empty base",
        (false, false, _) => "base",
    };
    let offset = match (base.offset, base.offset_source) {
        (None, _) => Phrase::of(Role::Caution, "offset unknown"),
        (_, Some(Provenance::Read)) if base.is_virtual => Phrase::of(Role::Quiet, "offset read"),
        (_, Some(Provenance::Computed)) if base.is_virtual => Phrase::of(Role::Caution, "offset computed"),
        (_, Some(Provenance::Inferred)) => Phrase::of(Role::Caution, "offset inferred"),
        _ => Phrase::default(),
    };
    let knowledge = match base.evidence {
        Knowledge::Declaration => Phrase::of(Role::Caution, "only declared"),
        _ => Phrase::default(),
    };
    let remarks = Phrase::of(Role::Quiet, kind).also(offset).also(knowledge);
    Phrase::of(Role::Class, &base.name).and(Role::Quiet, " (").then(remarks).and(Role::Quiet, ")")
}
