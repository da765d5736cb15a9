//! Words the tree of derived classes, and who overrides each function.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::prose::counted;
use crate::model::{Class, Derived, Descendants, Overrider, Overrides, Provenance, SizeSource};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::table::{Column, Line, Panel};
use crate::report::{Radix, words};

pub fn sections<'a>(class: &'a Class, below: &'a Descendants, radix: Radix) -> Vec<Panel<'a>> {
    let heading = Phrase::of(Tone::Heading, "derived from ").and(Tone::Mention, &class.name);
    let remark = Phrase::of(Tone::Quiet, format!("{} in this file", counted(below.derived.len(), "class")));
    let mut sections =
        vec![Panel::new(heading, remark).table(&[Column::Right("size", 6)], tree(class, &below.derived, radix))];
    if !below.derived.is_empty() && !below.overrides.is_empty() {
        let heading = Phrase::of(Tone::Heading, "overriders below ").and(Tone::Mention, &class.name);
        let lines = below.overrides.iter().map(|function| overriders(function, radix));
        sections.push(Panel::new(heading, Phrase::default()).table(&[Column::Right("slot", 6)], lines));
    }
    sections
}

/// Each class under each of its bases, and its own descendants only the first time.
fn tree<'a>(class: &'a Class, derived: &'a [Derived], radix: Radix) -> Vec<Line<'a>> {
    let mut children = FxHashMap::<&str, Vec<_>>::default();
    for (index, child) in derived.iter().enumerate() {
        for base in &child.through {
            children.entry(&base.name).or_default().push((index, base.is_virtual));
        }
    }
    let mut take = |name: &str| children.remove(name).unwrap_or_default().into_iter();
    let (mut lines, mut seen) = (Vec::new(), FxHashSet::default());
    let mut path = vec![take(&class.name)];
    while let Some(siblings) = path.last_mut() {
        let Some((index, is_virtual)) = siblings.next() else {
            path.pop();
            continue;
        };
        let child = &derived[index];
        let virtually = is_virtual.then_some("virtually");
        let repeated = (!seen.insert(index)).then_some("also above");
        let remarks = virtually.into_iter().chain(repeated).map(|text| Phrase::of(Tone::Quiet, text));
        let description = Description::new(Phrase::of(Tone::Class, &child.name), Phrase::list(remarks));
        let size = words::listed_size(child.size, child.size_source == Some(SizeSource::Inferred), radix);
        lines.push(Line::new([size], path.len() - 1, description));
        path.push(take(&child.name));
    }
    lines
}

pub(super) fn overridden_by(overriders: &[Overrider]) -> Phrase<'_> {
    let names = Phrase::list(overriders.iter().map(|overrider| {
        let mark = if overrider.source == Provenance::Inferred { " (inferred)" } else { "" };
        Phrase::of(Tone::Class, &overrider.name).and(Tone::Caution, mark)
    }));
    Phrase::of(Tone::Quiet, if names.is_empty() { "not overridden" } else { "overridden by " }).then(names)
}

fn overriders(function: &Overrides, radix: Radix) -> Line<'_> {
    let vptr =
        (function.vptr != 0).then(|| Phrase::of(Tone::Pointer, format!("by the vptr at +{}", radix.of(function.vptr))));
    let note = vptr.unwrap_or_default().also(overridden_by(&function.overridden_by));
    let text = words::function_name(&function.target);
    Line::new([function.slot.to_string()], 0, Description::new(text, note))
}
