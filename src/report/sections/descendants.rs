//! Words the tree of derived classes, and who overrides each function.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Class, Derived, Descendants, Overrides, Provenance};
use crate::report::phrase::{Description, Phrase, Role};
use crate::report::table::{Column, Line, Section};
use crate::report::words::{self, count, number};

pub fn sections<'a>(class: &'a Class, below: &'a Descendants) -> Vec<Section<'a>> {
    let heading = Phrase::of(Role::Heading, "derived from ").and(Role::Mention, &class.name);
    let remark = Phrase::of(Role::Quiet, format!("{} in this file", count(below.derived.len() as u64, "class")));
    let mut sections =
        vec![Section::new(heading, remark).table(&[Column::Right("size", 6)], tree(class, &below.derived))];
    if !below.derived.is_empty() && !below.overrides.is_empty() {
        let heading = Phrase::of(Role::Heading, "overriders below ").and(Role::Mention, &class.name);
        let lines = below.overrides.iter().map(overriders);
        sections.push(Section::new(heading, Phrase::default()).table(&[Column::Right("slot", 6)], lines));
    }
    sections
}

/// Each class under each of its bases, and its own descendants only the first time.
fn tree<'a>(class: &'a Class, derived: &'a [Derived]) -> Vec<Line<'a>> {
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
        let remarks = [(is_virtual, "virtually"), (!seen.insert(index), "also above")];
        let remarks =
            remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| Phrase::of(Role::Quiet, text));
        let description = Description::new(Phrase::of(Role::Class, &child.name), Phrase::list(remarks));
        lines.push(Line::new([number(child.size)], path.len() - 1, description));
        path.push(take(&child.name));
    }
    lines
}

fn overriders(function: &Overrides) -> Line<'_> {
    let names = Phrase::list(function.overridden_by.iter().map(|overrider| {
        let mark = if overrider.source == Provenance::Inferred { " (inferred)" } else { "" };
        Phrase::of(Role::Class, &overrider.name).and(Role::Caution, mark)
    }));
    let verdict = if names.is_empty() { "not overridden" } else { "overridden by " };
    let vptr = (function.vptr != 0).then(|| Phrase::of(Role::Pointer, format!("by the vptr at +{}", function.vptr)));
    let note = vptr.unwrap_or_default().also(Phrase::of(Role::Quiet, verdict).then(names));
    let text = words::function_name(&function.target);
    Line::new([function.slot.to_string()], 0, Description::new(text, note))
}
