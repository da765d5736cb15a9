//! The wording that all formats share.

use super::Radix;
use super::phrase::{Description, Phrase, Tone};
use crate::base::prose::counted;
use crate::model::{
    Abi, Adjustment, Class, Destructor, Entry, EntryKind, Expansion, Inspection, Knowledge, Provenance, Slot, SlotRole,
    SlotState, SlotStatus, Source, StaticMember, SubTable, Target, Thunk, Vtable,
};

pub fn number(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "?".to_owned(), |value| value.to_string())
}

/// `~40` for a size that is inferred.
pub fn listed_size(size: Option<u64>, is_inferred: bool, radix: Radix) -> String {
    format!("{}{}", if is_inferred { "~" } else { "" }, radix.maybe(size))
}

/// The head of the class's definition: `struct D : A, virtual B`.
pub fn title(class: &Class) -> Phrase<'_> {
    let keyword = class.kind.map(|kind| Phrase::of(Tone::Plain, kind.keyword()).and(Tone::Plain, " "));
    let head = keyword.unwrap_or_default().and(Tone::Heading, &class.name);
    let bases = Phrase::list(class.direct_bases.iter().filter_map(|&index| class.bases.get(index)).map(|base| {
        Phrase::of(Tone::Plain, if base.is_virtual { "virtual " } else { "" }).and(Tone::Mention, &base.name)
    }));
    if bases.is_empty() { head } else { head.and(Tone::Plain, " : ").then(bases) }
}

/// The file's name without its directories, and the line.
pub fn place(source: &Source) -> String {
    format!("{}:{}", source.file.rsplit('/').next().unwrap_or_default(), source.line)
}

/// Size, alignment, data size and padding, or why they are unknown.
pub fn figures(inspection: &Inspection, radix: Radix) -> Phrase<'_> {
    let class = &inspection.class;
    if let Some(code) = &class.code {
        return super::sections::size_from_code(class, code, radix);
    }
    let Some(size) = class.size else {
        let reason = match class.evidence.summary() {
            Knowledge::Rtti if class.abi == Abi::Msvc => "known from RTTI only: its size and members need its PDB",
            Knowledge::Symbols if class.abi == Abi::Msvc => {
                "known from its tables only: its size, bases and members need its PDB"
            }
            Knowledge::Rtti => "known from RTTI only: its size and members need -g",
            Knowledge::Symbols => "known from its vtable only: its size, bases and members need -g",
            Knowledge::Declaration => "only declared: its size, bases and members are unknown",
            Knowledge::Headers | Knowledge::Dwarf => "size unknown",
        };
        return Phrase::of(Tone::Caution, reason);
    };
    let figure = |name: &str, value: Option<u64>, source| match (value.map(|value| radix.of(value)), source) {
        (None, _) => Phrase::of(Tone::Caution, format!("{name} unknown")),
        (Some(value), Some(Provenance::Inferred)) => {
            Phrase::of(Tone::Plain, format!("{name} {value}")).and(Tone::Caution, " (inferred)")
        }
        (Some(value), _) => Phrase::of(Tone::Plain, format!("{name} {value}")),
    };
    let padding = match class.padding_bytes() {
        None => Phrase::of(Tone::Caution, "padding unknown"),
        Some(0) => Phrase::of(Tone::Plain, "no padding"),
        Some(bytes) => Phrase::of(Tone::Waste, format!("{} of padding", radix.bytes(bytes))),
    };
    let data_size =
        (class.data_size != Some(size)).then(|| figure("data size", class.data_size, class.data_size_source));
    Phrase::list([
        figure("size", Some(size), None),
        figure("align", class.align, class.align_source),
        data_size.unwrap_or_default(),
        if class.packed { Phrase::of(Tone::Plain, "packed") } else { Phrase::default() },
        padding,
        inner_padding(inspection, radix),
    ])
}

/// A class's own padding leaves out that within its members, which `--expand` shows too.
fn inner_padding(inspection: &Inspection, radix: Radix) -> Phrase<'static> {
    let opened = inspection.expanded.iter().flatten();
    match opened.map(Expansion::padding_bytes).fold(0, u64::saturating_add) {
        0 => Phrase::default(),
        bytes => Phrase::of(Tone::Waste, format!("{} of padding inside its members", radix.bytes(bytes))),
    }
}

/// `inside` is the class of the member that holds the vptr, whose vtable is not the one on show.
pub fn vptr(abi: Abi, address_point: Option<u64>, inside: Option<&Class>, radix: Radix) -> Phrase<'_> {
    let (arrow, table) = (Phrase::of(Tone::Pointer, format!("{} ──▶ ", abi.vptr())), abi.vtable());
    match (address_point.map(|point| radix.of(point)), inside) {
        (Some(point), None) => Phrase::of(Tone::Pointer, format!("{} ──▶ {table} + {point}", abi.vptr())),
        (Some(point), Some(class)) => Phrase::of(Tone::Pointer, format!("{} ──▶ {table} for ", abi.vptr()))
            .and(Tone::Mention, &class.name)
            .and(Tone::Pointer, format!(" + {point}")),
        (None, _) => arrow.and(Tone::Caution, "unknown"),
    }
}

/// Where one of the tables of Microsoft's ABI is.
pub fn table_origin(symbol: Option<&str>, address: Option<u64>) -> Phrase<'static> {
    let name = symbol.map(|symbol| format!("{symbol} ")).unwrap_or_default();
    address.map(|address| Phrase::of(Tone::Quiet, format!("{name}at {address:#x}"))).unwrap_or_default()
}

pub fn static_member<'a>(class: &Class, member: &'a StaticMember) -> Description<'a> {
    let inherited = member.owner != class.name;
    let owner = inherited.then(|| Phrase::of(Tone::Quiet, "from ").and(Tone::Mention, &member.owner));
    Description::new(Phrase::of(Tone::Plain, &member.declaration), owner.unwrap_or_default())
}

/// Where a vtable of the class is, or that it is only computed.
pub fn vtable_origin<'a>(class: &Class, vtable: &'a Vtable) -> Phrase<'a> {
    let symbol = vtable.symbol.as_deref();
    let origin = match (symbol, vtable.address) {
        _ if class.vtable.is_none() && vtable.base_offset.is_none() => {
            Phrase::of(Tone::Caution, "computed: not in the file")
        }
        _ if class.abi == Abi::Msvc => Phrase::default(),
        (Some(symbol), Some(address)) => Phrase::of(Tone::Quiet, format!("{symbol} at {address:#x}")),
        (Some(symbol), None) => Phrase::of(Tone::Quiet, symbol),
        (None, Some(address)) => Phrase::of(Tone::Quiet, format!("at {address:#x}")),
        (None, None) => Phrase::default(),
    };
    let length = Phrase::of(Tone::Quiet, counted(vtable.entries.len(), "entry"));
    origin.also(if vtable.inferred { length.and(Tone::Caution, " (inferred)") } else { length })
}

/// A line in the listing of a vtable group.
pub enum VtableRow<'a> {
    Entry(&'a Entry),
    AddressPoint(&'a SubTable),
}

/// The entries, with each address point before the entry that it points to.
pub fn vtable_rows(vtable: &Vtable) -> Vec<VtableRow<'_>> {
    let mut rows = Vec::with_capacity(vtable.entries.len() + vtable.tables.len());
    let mut tables = vtable.tables.iter().peekable();
    for entry in &vtable.entries {
        while let Some(table) = tables.next_if(|table| table.address_point <= entry.offset) {
            rows.push(VtableRow::AddressPoint(table));
        }
        rows.push(VtableRow::Entry(entry));
    }
    rows.extend(tables.map(VtableRow::AddressPoint));
    rows
}

pub fn address_point<'a>(abi: Abi, vtable: &Vtable, table: &'a SubTable, radix: Radix) -> Phrase<'a> {
    let offset = i128::from(vtable.base_offset.unwrap_or(0)) + i128::from(table.vptr_offset);
    let arrow = Phrase::of(Tone::Pointer, format!("──▶ the {} at {}", abi.vptr(), radix.with_sign(offset)));
    let classes = Phrase::list(table.classes.iter().map(|name| Phrase::of(Tone::Mention, name)));
    if classes.is_empty() { arrow } else { arrow.and(Tone::Quiet, " (").then(classes).and(Tone::Quiet, ")") }
}

/// A slot also gives its distance from the address point, as in `call [rax+0x10]`.
pub fn entry_label(vtable: &Vtable, entry: &Entry) -> String {
    match (entry.kind, &entry.slot) {
        (EntryKind::VcallOffset, _) => "vcall offset".into(),
        (EntryKind::VbaseOffset, _) => "vbase offset".into(),
        (EntryKind::TopOffset, _) => "top offset".into(),
        (EntryKind::Typeinfo, _) => "typeinfo".into(),
        (EntryKind::Function, Some(slot)) => {
            format!("slot {} [+{:#x}]", slot.number, slot.number as u64 * vtable.entry_size)
        }
        (EntryKind::Function, None) => "function".into(),
        (EntryKind::Unknown, _) => "unknown".into(),
    }
}

pub fn entry<'a>(class: &Class, vtable: &'a Vtable, entry: &'a Entry, radix: Radix) -> Description<'a> {
    let width = if radix == Radix::Hex { 5 } else { 3 };
    let value = || Phrase::of(Tone::Plain, format!("{:>width$}", radix.maybe(entry.value)));
    let labelled = |word, role, label: &'a Option<String>| match label {
        Some(label) => value().and(Tone::Quiet, word).and(role, label),
        None => value(),
    };
    let mut description = match (entry.kind, &entry.slot) {
        (EntryKind::VcallOffset, _) => labelled("  for ", Tone::Function, &entry.function).into(),
        (EntryKind::VbaseOffset, _) => labelled("  to ", Tone::Mention, &entry.base).into(),
        (EntryKind::TopOffset, _) => value().into(),
        (EntryKind::Typeinfo, _) => typeinfo(class, vtable, entry).into(),
        (EntryKind::Function, Some(slot)) => function(entry, slot, radix),
        (EntryKind::Unknown, _) if entry.value.is_some() => value().into(),
        (EntryKind::Function | EntryKind::Unknown, _) => target(entry).into(),
    };
    if entry.inferred {
        description.note = description.note.also(Phrase::of(Tone::Caution, "inferred"));
    }
    description
}

fn typeinfo<'a>(class: &Class, vtable: &'a Vtable, entry: &'a Entry) -> Phrase<'a> {
    match &entry.name {
        Some(name) => Phrase::of(Tone::Mention, name.strip_prefix("typeinfo for ").unwrap_or(name)),
        None if entry.address.is_some() || class.vtable.is_none() => Phrase::of(Tone::Mention, &vtable.class),
        None => Phrase::of(Tone::Quiet, "null (built without RTTI)"),
    }
}

/// All that is known of an entry's target, where no declaration names it.
fn target(entry: &Entry) -> Phrase<'_> {
    let name = entry.name.as_ref().or(entry.symbol.as_ref());
    name.map_or_else(|| unnamed(entry.address), |name| Phrase::of(Tone::Function, name))
}

fn unnamed(address: Option<u64>) -> Phrase<'static> {
    Phrase::of(Tone::Caution, address.map_or("unknown".to_owned(), |address| format!("unnamed, at {address:#x}")))
}

/// Names the first of a class and its bases whose own bases the file does not tell.
pub fn unknown_bases(class: &Class) -> Option<Phrase<'_>> {
    let bases = class.bases.iter().map(|base| (&base.name, base.evidence));
    let mut all = [(&class.name, class.evidence)].into_iter().chain(bases);
    let (name, _) = all.find(|(_, evidence)| !evidence.has_bases())?;
    Some(Phrase::of(Tone::Caution, "any bases of ").and(Tone::Mention, name).and(Tone::Caution, " are unknown"))
}

/// `Class::signature`, or as much of it as is known.
fn qualified<'a>(class: Option<&'a str>, signature: &'a str) -> Phrase<'a> {
    let scope = class.map(|class| Phrase::of(Tone::Mention, class).and(Tone::Plain, "::"));
    scope.unwrap_or_default().and(Tone::Function, signature)
}

/// The final overrider in a slot.
pub fn callee<'a>(entry: &'a Entry, slot: &'a Slot) -> Phrase<'a> {
    let name = slot.signature.as_ref().map(|signature| qualified(slot.overrider.as_deref(), signature));
    let borrowed = entry.address.filter(|_| entry.inferred && entry.symbol.is_none());
    let label = slot.code.as_ref().and_then(|code| code.label.as_ref());
    let otherwise = || labelled(label, entry.address).unwrap_or_else(|| target(entry));
    in_state(name, slot.state).map_or_else(otherwise, |name| name.then(at_address(borrowed)))
}

fn labelled(label: Option<&String>, address: Option<u64>) -> Option<Phrase<'_>> {
    Some(Phrase::of(Tone::Function, label?).then(at_address(address)))
}

/// Where a function lies whose name is only inferred.
fn at_address(address: Option<u64>) -> Phrase<'static> {
    address.map(|address| Phrase::of(Tone::Quiet, format!(" at {address:#x}"))).unwrap_or_default()
}

pub fn function_name(target: &Target) -> Phrase<'_> {
    let name = target.signature.as_ref().map(|signature| qualified(target.overrider.as_deref(), signature));
    let otherwise = || labelled(target.label.as_ref(), target.address).unwrap_or_else(|| unnamed(target.address));
    in_state(name, target.state).map_or_else(otherwise, |name| name.then(at_address(target.address)))
}

/// The function that a call reaches, with which destructor it is.
pub fn reached(target: &Target) -> Phrase<'_> {
    function_name(target).then(destructor(target.destructor))
}

/// `None` for an ordinary function without a name.
fn in_state(name: Option<Phrase<'_>>, state: SlotState) -> Option<Phrase<'_>> {
    Some(match (name, state) {
        (Some(name), SlotState::Pure) => name.and(Tone::Caution, " = 0"),
        (Some(name), SlotState::Deleted) => name.and(Tone::Caution, " = delete"),
        (Some(name), SlotState::Null) => Phrase::of(Tone::Caution, "null").and(Tone::Quiet, ", for ").then(name),
        (Some(name), _) => name,
        (None, SlotState::Pure) => Phrase::of(Tone::Caution, "a pure virtual function"),
        (None, SlotState::Deleted) => Phrase::of(Tone::Caution, "a deleted function"),
        (None, SlotState::Null) => Phrase::of(Tone::Caution, "null"),
        (None, _) => return None,
    })
}

fn destructor(kind: Option<Destructor>) -> Phrase<'static> {
    match kind {
        Some(Destructor::Complete) => Phrase::of(Tone::Quiet, " [complete]"),
        Some(Destructor::Deleting) => Phrase::of(Tone::Quiet, " [deleting]"),
        None => Phrase::default(),
    }
}

fn function<'a>(entry: &'a Entry, slot: &'a Slot, radix: Radix) -> Description<'a> {
    let quiet = |text| Phrase::of(Tone::Quiet, text);
    let pure =
        if slot.state == SlotState::Pure && slot.signature.is_some() { quiet("pure") } else { Phrase::default() };
    let origin = || slot.introduced_by.as_ref().map(|class| quiet("introduced by ").and(Tone::Mention, class));
    let history = match slot.status {
        Some(SlotStatus::New) => quiet("new"),
        Some(SlotStatus::Inherited) => quiet("inherited").also(origin().unwrap_or_default()),
        Some(SlotStatus::Overridden) => quiet("overridden").also(origin().unwrap_or_default()),
        None => origin().unwrap_or_default(),
    };
    let aliases = (!slot.aliases.is_empty()).then(|| {
        let names = slot.aliases.iter().map(|alias| Phrase::of(Tone::Function, crate::symbols::readable(alias)));
        Phrase::of(Tone::Caution, "merged code, one of: ").then(Phrase::list(names))
    });
    let is_unnamed_thunk =
        slot.thunk.is_none() && slot.code.as_ref().is_some_and(|code| code.role == Some(SlotRole::Thunk));
    Description {
        text: callee(entry, slot).then(destructor(slot.destructor)),
        note: pure.also(history).also(if is_unnamed_thunk { quiet("thunk") } else { Phrase::default() }),
        details: slot.thunk.iter().map(|adjustments| thunk(adjustments, radix)).chain(aliases).collect(),
    }
}

/// What a thunk does, in the order that it does it.
pub fn thunk(thunk: &Thunk, radix: Radix) -> Phrase<'static> {
    let fixed = |adjustment: Adjustment| (adjustment.fixed != 0).then(|| radix.of(adjustment.fixed));
    let read = |adjustment: Adjustment, entry: &str| {
        adjustment.vtable_offset.map(|offset| format!("the {entry} offset at vptr {}", radix.term(offset)))
    };
    let adds = |amounts: [Option<String>; 3], target: &str| {
        let amounts: Vec<_> = amounts.into_iter().flatten().collect();
        (!amounts.is_empty()).then(|| format!("{} to {target}", amounts.join(" and then ")))
    };
    let vbase = |adjustment: Adjustment| {
        let (vbptr, entry) = adjustment.vbptr.zip(adjustment.vbtable_offset)?;
        Some(format!("vbtable + {} of the vbptr at {}", radix.of(entry), radix.with_sign(vbptr)))
    };
    let this = adds([vbase(thunk.this), fixed(thunk.this), read(thunk.this, "vcall")], "this");
    let result =
        thunk.result.and_then(|result| adds([vbase(result), read(result, "vbase"), fixed(result)], "the result"));
    let effects: Vec<_> = this.into_iter().chain(result).collect();
    let adding = (!effects.is_empty()).then(|| format!("adds {}", effects.join(", and ")));
    let subtracting = thunk.this.vtordisp.map(|at| format!("subtracts the vtordisp at this {}", radix.term(at)));
    let steps: Vec<_> = subtracting.into_iter().chain(adding).collect();
    let effect = if steps.is_empty() { "adds nothing".to_owned() } else { steps.join(", and ") };
    let kind = if thunk.result.is_some() { "covariant thunk" } else { "thunk" };
    Phrase::of(Tone::Pointer, kind).and(Tone::Plain, format!(" {effect}"))
}
