//! One class with two layouts in one file.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use crate::classes::Catalog;
use crate::gate::compare::conflicts::{View, conflicts};
use crate::model::surface::Surface;
use crate::model::{FindingId, Findings, Leniency, Severity};

/// Compares each later definition of a class with its first, and reports a class once.
pub fn rival_layouts(binary: &Catalog) -> Findings {
    let mut report = Findings::default();
    let variants = crate::gate::surface::variants(binary);
    let Some((first, others)) = variants.split_first() else { return report };
    let mut reported = BTreeSet::new();
    for other in others {
        let first_unit = |class: &str| first.units.get(class).cloned().unwrap_or_default();
        let other_unit = |class: &str| other.units.get(class).cloned().unwrap_or_default();
        let mut found = conflicts(
            FindingId::OdrViolation,
            View { surface: &first.surface, holder: &first_unit },
            View { surface: &other.surface, holder: &other_unit },
        );
        found.findings.retain(|finding| first.units.contains_key(&finding.subject));
        found.findings.retain(|finding| !reported.contains(&finding.subject));
        found.classes.retain(|sides| reported.insert(sides.class.clone()));

        for finding in &mut found.findings {
            if may_be_namesakes(binary, &finding.subject, &first.surface, &other.surface) {
                finding.lower_to(Severity::Risky, Leniency::Namesakes);
            }
            finding.context.within = Some(binary.program.path().display().to_string());
        }
        report.extend(found);
    }
    report
}

/// `a.cc` and `b.cc` can each have a `struct Node` of their own, which does no harm while no symbol names it.
fn may_be_namesakes(binary: &Catalog, class: &str, one: &Surface, other: &Surface) -> bool {
    source_file(one, class) != source_file(other, class) && !crate::gate::surface::links_by(binary, class)
}

fn source_file<'a>(surface: &'a Surface, class: &str) -> Option<&'a OsStr> {
    Path::new(&surface.classes.get(class)?.source.as_ref()?.file).file_name()
}
