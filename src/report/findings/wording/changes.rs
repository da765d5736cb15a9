//! The words for what changed between two releases.

use super::breaches::breach;
use super::conflicts::conflict;
use crate::base::prose::counted;
use crate::model::surface::ExportKind;
use crate::model::{Change, MirrorPart, PartPlace, Property, ScalarSort};

/// It follows the subject and a colon.
pub fn change(fact: &Change) -> String {
    use Change::*;
    match fact {
        Added(None) => "added".into(),
        Added(Some(at @ (PartPlace::Offset(_) | PartPlace::Bit(_)))) => format!("added at {}", place(at)),
        Added(Some(at)) => format!("added as {}", place(at)),
        Removed(None) => "removed".into(),
        Removed(Some(from)) => format!("removed from {}", place(from)),
        Renamed { to } => format!("renamed to {to}"),
        Replaced { by } => format!("replaced by {by}"),
        Moved { from, to, followers } => moved(from, to, *followers),
        Altered { property, from, to } => altered(*property, from, to),

        VptrGained => "gained a vptr".into(),
        VptrLost => "lost its vptr".into(),
        VptrMoved { from, to } => format!("a base's vptr moved from offset {from} to {to}"),
        VptrCount { from, to } => format!("has {} in place of {from}", counted(to, "vptr")),
        BaseGained(base) => format!("gained the base {base}"),
        BaseLost(base) => format!("lost the base {base}"),
        BaseMadeVirtual(base) => format!("its base {base} became virtual"),
        BaseMadePlain(base) => format!("its base {base} is no longer virtual"),
        BaseOffset { base, from, to } => format!("its base {base} moved from offset {from} to {to}"),
        VbaseEntry { base, from, to } => {
            format!("the offset of its virtual base {base} moved from vtable entry {from} to {to}")
        }
        Vbtable => "its vbptr moved, or its vbtable has another order".into(),
        Vtordisps => "other virtual bases have a vtordisp now".into(),
        Podness { from, to } => {
            let cause = if to < from { "is no longer a POD" } else { "became a POD" };
            format!("it {cause}, so its size as a base changed from {from} to {to}")
        }
        MadeTrivial => "is now trivial for calls, and so passed as plain bytes in place of a hidden pointer".into(),
        MadeNonTrivial => "has a non-trivial destructor, copy or move now, and so is passed by a hidden pointer".into(),
        Travel { as_result: true, from, to } => format!("was returned {from}, and now goes {to}"),
        Travel { as_result: false, from, to } => format!("was passed {from}, and now goes {to}"),
        DefinitionHidden => {
            "is now defined out of clients' sight, so later changes to it will pass, but old clients have it compiled in"
                .into()
        }
        DefinitionGone => "the new file does not define it: it was removed or renamed, or nothing uses it any more".into(),
        Unmirrored { original, by, mirror } => format!("has {}, but {by} has {}", mirrored(original), mirrored(mirror)),
        DefinitionNew => "only the new file defines it, so there is nothing to compare it with".into(),

        SlotHolds { slot, function } => format!("{} now holds {function}", place(slot)),
        MadePure => "became pure".into(),
        Unexported => "its vtable or typeinfo is no longer exported".into(),
        MadeInline => "is now inline".into(),
        NoexceptLost => "is no longer noexcept".into(),
        AddedToVersion(version) => format!("added to the released version {version}"),
        MadeStatic => "became static".into(),
        MadeNonStatic => "is no longer static".into(),
        MadeReadOnly => "moved to read-only memory".into(),
        MadeConst => "became const".into(),
        MadeWritable => "is no longer constant".into(),
        MadeProtected => "is now bound inside the library".into(),
        Ordinal { from, to } => format!("had the ordinal {from} and has {to}"),
        Kind { from, to } => format!("was {} and is {}", kind(*from), kind(*to)),
        Version { from: Some(from), to } => format!("had version {from} and has {}", to.as_deref().unwrap_or("none")),
        Version { from: None, to } => {
            format!("had no version and has only {}, which is hidden", to.as_deref().unwrap_or_default())
        }

        ScopeRenamed { to } => format!("is now {to}"),
        ScopeEntered { inner } => format!("its contents moved to {inner}"),
        StringAbi { flag } => format!("is now built with {flag}"),
        Module => "belongs to another C++20 module now, or to none".into(),
        RttiGone => "is gone, as with -fno-rtti".into(),
        Shared { change: shared, symbols } => format!("{} ({})", change(shared), counted(symbols, "symbol")),

        Soname { to } => format!("the SONAME is now {to}"),
        Needed { before: None, .. } => "is needed now".into(),
        Needed { library, before: Some(before) } => format!("is needed of {library} now, where {before} was enough"),
        EvidenceGone(loss) => format!("{loss}, or allow evidence-lost"),
        Unreadable { first_cause, others: 0 } => first_cause.clone(),
        Unreadable { first_cause, others } => format!("{first_cause} (and {})", counted(others, "more warning")),
        AllowanceUnused => "this allowance matches no finding; remove it, or it will hide a later one".into(),
        OpaqueUnused => "no such class is held only by pointer: it is gone, or the interface has it by value".into(),

        Breach(fact) => breach(fact),
        Conflict(fact) => conflict(fact),
        Stated(words) => words.clone(),
    }
}

fn mirrored(part: &MirrorPart) -> String {
    match part {
        MirrorPart::Size(size) => format!("size {size}"),
        MirrorPart::Alignment(align) => format!("alignment {align}"),
        MirrorPart::Padding => "padding".into(),
        MirrorPart::Scalar { name, sort, bits, offset } => {
            let sort = match sort {
                Some(ScalarSort::Integer) => "integer",
                Some(ScalarSort::Float) => "float",
                Some(ScalarSort::Pointer) => "pointer",
                None => "value",
            };
            format!("the {bits}-bit {sort} {name} at offset {offset}")
        }
    }
}

fn place(place: &PartPlace) -> String {
    match place {
        PartPlace::Offset(offset) => format!("offset {offset}"),
        PartPlace::Bit(bit) => format!("bit {bit}"),
        PartPlace::Slot { number, base: None } => format!("slot {number}"),
        PartPlace::Slot { number, base: Some(base) } => format!("slot {number} of the table for {base}"),
        PartPlace::Value(value) => value.to_string(),
    }
}

fn moved(from: &PartPlace, to: &PartPlace, followers: usize) -> String {
    let (verb, noun) = match from {
        PartPlace::Offset(_) | PartPlace::Bit(_) => ("moved", "member"),
        PartPlace::Slot { .. } => ("moved", "function"),
        PartPlace::Value(_) => ("changed", "enumerator"),
    };
    let first = format!("{verb} from {} to {}", place(from), place(to));
    if followers == 0 { first } else { format!("{first}, and the next {} with it", counted(followers, noun)) }
}

fn altered(property: Property, from: &str, to: &str) -> String {
    match property {
        Property::Size => format!("size changed from {from} to {to}"),
        Property::Alignment => format!("alignment changed from {from} to {to}"),
        Property::DataSize => format!("its size as a base changed from {from} to {to}"),
        Property::BitWidth => format!("width changed from {from} to {to} bits"),
        Property::Type => format!("type changed from {from} to {to}"),
        Property::Result => format!("result changed from {from} to {to}"),
        Property::Parameters => format!("parameters changed from ({from}) to ({to})"),
        Property::Convention => format!("calling convention changed from {from} to {to}"),
        Property::Value => format!("value changed from {from} to {to}"),
        Property::Default { parameter } => format!("the default of parameter {parameter} changed from {from} to {to}"),
        Property::Body => format!("body changed from `{from}` to `{to}`"),
        Property::AbiTags => format!("changed from {from} to {to}"),
    }
}

pub fn kind(kind: ExportKind) -> &'static str {
    match kind {
        ExportKind::Function => "a function",
        ExportKind::Data => "a variable",
        ExportKind::ThreadLocal => "a thread-local variable",
    }
}
