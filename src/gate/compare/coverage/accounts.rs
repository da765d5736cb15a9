//! Sorts each export of the old side into exactly one outcome.

use std::collections::BTreeSet;

use crate::gate::compare::types::Sides;
use crate::gate::linker::binding::bind;
use crate::model::surface::{Export, Role};
use crate::model::{ExportAccount, PrivacyReason};

enum ExportOutcome {
    Compared,
    Private(PrivacyReason),
    NotChecked,
    Damaged,
}

/// The exports that something kept from being compared in full.
pub struct Setbacks<'a> {
    pub in_gaps: &'a BTreeSet<&'a String>,
    pub damaged: &'a BTreeSet<&'a String>,
}

pub fn account(sides: Sides, setbacks: &Setbacks) -> ExportAccount {
    let mut account = ExportAccount { total: sides.old.symbols.len(), ..ExportAccount::default() };
    for (key, export) in &sides.old.symbols {
        match outcome(sides, key, export, setbacks) {
            ExportOutcome::Compared => account.compared += 1,
            ExportOutcome::Private(reason) => account.private.entry(reason).or_default().push(key.clone()),
            ExportOutcome::NotChecked => account.not_checked += 1,
            ExportOutcome::Damaged => account.damaged += 1,
        }
    }
    account
}

fn outcome(sides: Sides, key: &String, export: &Export, setbacks: &Setbacks) -> ExportOutcome {
    if setbacks.damaged.contains(key) {
        return ExportOutcome::Damaged;
    }
    if setbacks.in_gaps.contains(key) {
        return ExportOutcome::NotChecked;
    }
    let is_gone = || bind(sides.new, key).is_none();
    match export.role {
        Role::Required | Role::Likely if export.undeclared && !export.is_described() && !is_gone() => {
            ExportOutcome::Private(PrivacyReason::Undeclared)
        }
        Role::Required | Role::Likely => ExportOutcome::Compared,
        // Their removal is a finding.
        Role::Unseen if is_gone() => ExportOutcome::Compared,
        Role::Incidental if export.instance && is_gone() => ExportOutcome::Compared,
        Role::Unseen => ExportOutcome::Private(PrivacyReason::Undeclared),
        Role::Incidental => ExportOutcome::Private(PrivacyReason::ClientsOwnCopy),
        Role::Private => ExportOutcome::Private(PrivacyReason::PrivateClass),
    }
}
