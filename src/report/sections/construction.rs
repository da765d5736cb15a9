//! Words the steps of construction, and the tables that they use.

use crate::base::prose::counted;
use crate::model::{Class, ConstructionStep, StepCall, TableKind, VptrSetting, VttEntry};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::table::{Column, Line, Panel};
use crate::report::{Radix, words};

pub fn sections<'a>(class: &'a Class, steps: &'a [ConstructionStep], radix: Radix) -> Vec<Panel<'a>> {
    let heading = Phrase::of(Tone::Heading, "construction of ").and(Tone::Mention, &class.name);
    let lines = steps.iter().enumerate().flat_map(|(index, step)| step_lines(class, index + 1, step, radix));
    let steps = Panel::new(heading, Phrase::of(Tone::Quiet, "destruction is the reverse"))
        .table(&[Column::Right("", 6)], lines)
        .footnotes(words::unknown_bases(class));
    let tables = class.construction_vtables.iter().map(|vtable| super::vtable(class, vtable, radix));
    [steps].into_iter().chain(vtt(class, radix)).chain(tables).collect()
}

fn step_lines<'a>(class: &Class, position: usize, step: &'a ConstructionStep, radix: Radix) -> Vec<Line<'a>> {
    let is_virtual = step.base.and_then(|base| class.bases.get(base)).is_some_and(|base| base.is_virtual);
    let title = Phrase::of(Tone::Mention, &step.class)
        .and(Tone::Quiet, if is_virtual { " (virtual base)" } else { "" })
        .and(Tone::Plain, format!(", with this at +{}", radix.maybe(step.offset)));
    let vptrs = step.vptrs.iter().map(|vptr| setting(step, vptr, radix));
    let members = step.members.iter().filter(|members| !members.is_empty());
    let members =
        members.map(|members| Phrase::of(Tone::Quiet, "initialises ").and(Tone::Plain, members.join(", ")).into());
    let calls = step.calls.iter().flatten().map(call);
    let unknown = (step.calls.is_none() && !step.vptrs.is_empty())
        .then(|| Phrase::of(Tone::Caution, "what calls reach is unknown: its vtable is not in the file").into());
    let details = vptrs.chain(members).chain(calls).chain(unknown).map(|detail| Line::new([String::new()], 1, detail));
    [Line::new([format!("{position}.")], 0, title)].into_iter().chain(details).collect()
}

fn setting<'a>(step: &'a ConstructionStep, vptr: &VptrSetting, radix: Radix) -> Description<'a> {
    let kind = match vptr.table {
        TableKind::Vtable => "vtable",
        TableKind::ConstructionVtable => "construction vtable",
    };
    let text = Phrase::of(Tone::Pointer, format!("vptr at +{} ──▶ {kind} for ", radix.of(vptr.offset)))
        .and(Tone::Mention, &step.class)
        .and(Tone::Pointer, vptr.address_point.map(|point| format!(" + {}", radix.of(point))).unwrap_or_default());
    let note = match (vptr.vtt_entry, vptr.address_point) {
        (Some(index), _) => Phrase::of(Tone::Quiet, format!("from VTT[{index}]")),
        (None, None) => Phrase::of(Tone::Caution, "not in the file"),
        (None, Some(_)) => Phrase::default(),
    };
    Description::new(text, note)
}

fn call(call: &StepCall) -> Description<'_> {
    let note = (call.overridden_later == Some(true)).then(|| Phrase::of(Tone::Caution, "overridden later"));
    Description::new(
        Phrase::of(Tone::Quiet, "a call reaches ").then(words::reached(&call.target)),
        note.unwrap_or_default(),
    )
}

fn vtt(class: &Class, radix: Radix) -> Option<Panel<'_>> {
    let line = |(index, entry)| Line::new([format!("[{index}]")], 0, vtt_target(class, entry, radix));
    let heading = Phrase::of(Tone::Heading, "VTT for ").and(Tone::Mention, &class.name);
    let section = Panel::new(heading, Phrase::of(Tone::Quiet, counted(class.vtt.len(), "entry")));
    (!class.vtt.is_empty()).then(|| section.table(&[Column::Right("", 6)], class.vtt.iter().enumerate().map(line)))
}

fn vtt_target<'a>(class: &'a Class, entry: &'a VttEntry, radix: Radix) -> Phrase<'a> {
    let Some(point) = entry.address_point else { return Phrase::of(Tone::Caution, "unknown") };
    let group = match entry.construction_vtable.and_then(|index| class.construction_vtables.get(index)) {
        Some(vtable) => Phrase::of(Tone::Pointer, "construction vtable for ").and(Tone::Mention, &vtable.class),
        None => Phrase::of(Tone::Pointer, "vtable for ").and(Tone::Mention, &class.name),
    };
    group.and(Tone::Pointer, format!(" + {}", radix.of(point)))
}
