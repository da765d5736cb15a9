//! Makes one finding of those that one edit to a template gives in each of its instances.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::model::{Finding, FindingId, Findings, Severity};
use crate::names::{scopes, without_arguments};

/// What the findings from one edit have in common. Their offsets and sizes differ with the template's arguments.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TemplateEdit {
    file: Option<String>,
    template: String,
    /// The member, function or enumerator, without a function's parameters.
    part: String,
    id: FindingId,
    severity: Severity,
    reason: Option<String>,
}

impl TemplateEdit {
    fn of(finding: &Finding) -> Option<Self> {
        let instance = finding.type_name.as_deref().filter(|name| name.contains('<') && finding.id.is_from_diff())?;
        let part = finding.subject.strip_prefix(instance)?;
        Some(Self {
            file: finding.file.clone(),
            template: scopes(instance).into_iter().map(without_arguments).collect::<Vec<_>>().join("::"),
            part: part.split('(').next().unwrap_or(part).to_owned(),
            id: finding.id,
            severity: finding.severity,
            reason: finding.reason.clone(),
        })
    }
}

impl Findings {
    /// The first instance stands for the others, whose side-by-side tables go with their findings.
    pub fn merge_instances(&mut self) {
        let mut merged = [&mut self.findings, &mut self.allowed].into_iter().flat_map(merge).collect::<Vec<_>>();
        merged.sort_unstable();
        let mut left: Vec<_> = self.findings.iter().filter_map(|it| Some((&it.file, it.type_name.as_ref()?))).collect();
        left.sort_unstable();
        self.classes.retain(|sides| {
            left.binary_search(&(&sides.file, &sides.class)).is_ok() || merged.binary_search(&sides.class).is_err()
        });
    }
}

/// Gives the instances that another now stands for.
fn merge(findings: &mut Vec<Finding>) -> Vec<String> {
    let mut first_of = BTreeMap::new();
    for finding in std::mem::take(findings) {
        let first = match TemplateEdit::of(&finding).map(|edit| first_of.entry(edit)) {
            Some(Entry::Occupied(first)) => findings.get_mut(*first.get()),
            Some(Entry::Vacant(place)) => {
                place.insert(findings.len());
                None
            }
            None => None,
        };
        // Two overloads in one class are two edits.
        match first.filter(|first: &&mut Finding| first.type_name != finding.type_name) {
            Some(first) => {
                first.instances.extend(finding.type_name);
                first.affected.extend(finding.affected);
            }
            None => findings.push(finding),
        }
    }
    for finding in findings.iter_mut().filter(|finding| !finding.instances.is_empty()) {
        finding.instances.dedup();
        finding.affected.sort();
        finding.affected.dedup();
    }
    findings.iter().flat_map(|finding| finding.instances.clone()).collect()
}
