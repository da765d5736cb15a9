//! Compares the sizes of classes that a side knows only from its machine code.

use super::change::{Cause, CausedFinding};
use super::sizes::{differing, resizing_harm};
use super::types::Sides;
use crate::model::surface::{Makers, SizeInCode, Surface};
use crate::model::{Change, Finding, FindingId, Harm, Leniency, Property, Severity};

/// Each such class that has another size.
pub fn resized_classes<'a>(Sides { old, new }: Sides<'a>) -> impl Iterator<Item = (&'a str, CausedFinding)> {
    let defined =
        old.classes.keys().filter(|name| new.code_sizes.contains_key(*name) && !old.code_sizes.contains_key(*name));
    old.code_sizes.keys().chain(defined).filter_map(|name| {
        let finding = resizing(name, size_in(old, name)?, size_in(new, name)?)?;
        Some((name.as_str(), CausedFinding { finding, cause: Cause::Layout }))
    })
}

/// A definition wins over the code.
fn size_in(surface: &Surface, name: &str) -> Option<SizeInCode> {
    let defined = surface.classes.get(name).and_then(|class| {
        let constructible = class.made_by != Makers::Library && !class.maybe_private;
        Some(SizeInCode { size: class.size?, uncertain: false, constructible })
    });
    defined.or_else(|| surface.code_sizes.get(name).copied())
}

fn resizing(name: &str, old: SizeInCode, new: SizeInCode) -> Option<Finding> {
    let (from, to) = differing(Some(old.size), Some(new.size))?;
    let harm = match old.constructible {
        true => resizing_harm(from, to),
        false => Harm::risky("no constructor is exported, so only an inline one can make one for a client")
            .by(Leniency::MadeByLibrary),
    };
    let mut finding = Finding::judged(FindingId::SizeChanged, name, Change::altered(Property::Size, from, to), harm);
    if old.uncertain || new.uncertain {
        finding.lower_to(Severity::Risky, Leniency::InferredSize);
    }
    Some(finding.of_type(name))
}
