//! Compares what old clients have compiled in from the headers: values, default arguments, inline code and `noexcept`.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::FindingId::*;
use crate::model::surface::{Constant, Exceptions, HeaderFunction, Inlined};
use crate::model::{Change, Finding, Harm, Property};
use crate::names::conventions::is_limit;
use crate::names::unqualified;

/// Characters of a long text that are shown before its first difference, and in all.
const LEAD: usize = 24;
const SHOWN: usize = 72;

type Constants = BTreeMap<String, Constant>;

/// Whether it is about an enumerator such as `ApplicationFlags = QT_VERSION`, which is meant to change.
pub fn is_about_version(old: &Inlined, finding: &Finding) -> bool {
    let is_alone = matches!(finding.change, Change::Moved { followers: 0, .. });
    finding.id == EnumeratorChanged && is_alone && old.version_enumerators.contains(unqualified(&finding.subject))
}

/// What only one side has is no finding: old clients need nothing from the new headers.
pub fn compare_inlined(old: &Inlined, new: &Inlined) -> Vec<Finding> {
    // The build may have had other macros than the headers were read with, so what it states wins.
    let is_built = |name: &String| old.built_constants.contains_key(name) && new.built_constants.contains_key(name);
    let is_steady = |name: &String| !new.constants.get(name).is_some_and(Constant::is_volatile);
    let mut findings = changed_values([&old.built_constants, &new.built_constants], is_steady);
    findings.extend(changed_values([&old.constants, &new.constants], |name| !is_built(name)));
    findings.extend(changed_values([&old.macros, &new.macros], |_| true));
    findings.extend(changed_callbacks(&old.callbacks, &new.callbacks));
    for (name, was) in &old.functions {
        if let Some(is) = new.functions.get(name) {
            findings.extend(function_changes(name, was, is).into_iter().map(|finding| finding.at(is.source.as_ref())));
        }
    }
    findings
}

fn changed_values([old, new]: [&Constants; 2], counts: impl Fn(&String) -> bool) -> Vec<Finding> {
    let pairs = old.iter().filter_map(|(name, was)| Some((name, was, new.get(name)?)));
    let changed: Vec<_> = pairs.filter(|(name, was, is)| was.value != is.value && counts(name)).collect();
    let codes = Codes::among(old, new);
    let finding = |(name, was, is): (&String, &Constant, &Constant)| {
        let harm = match codes.new_meaning(name, was) {
            Some(other) => Harm::breaking(format!("the number in old clients now means {other}")),
            None => Harm::risky("old clients have the old value compiled in"),
        };
        Finding::judged(ConstantChanged, name, altered(Property::Value, &was.value, &is.value), harm)
            .at(is.source.as_ref())
    };
    changed.into_iter().map(finding).collect()
}

/// No prototype need name such a type: a client may pass its function through `...` or a `void*`.
fn changed_callbacks<'a>(old: &'a Constants, new: &'a Constants) -> impl Iterator<Item = Finding> {
    old.iter().filter_map(|(name, was)| {
        let is = new.get(name).filter(|is| is.value != was.value)?;
        let harm = Harm::risky("the functions of old clients have the old type");
        let change = altered(Property::Type, &was.value, &is.value);
        Some(Finding::judged(CallbackChanged, name, change, harm).at(is.source.as_ref()))
    })
}

/// The constants that serve as an enum: their names differ only in the last word, and each has a number of its own.
struct Codes<'a> {
    /// The new name of each number in each such family.
    meanings: BTreeMap<(&'a str, &'a str), &'a str>,
}

impl<'a> Codes<'a> {
    fn among(old: &'a Constants, new: &'a Constants) -> Self {
        let mut unfit = BTreeSet::new();
        for side in [old, new] {
            let mut seen = BTreeSet::new();
            for (family, constant) in side.iter().filter_map(|(name, constant)| Some((family_of(name)?, constant))) {
                if constant.value.parse::<i128>().is_err() || !seen.insert((family, &constant.value)) {
                    unfit.insert(family);
                }
            }
        }
        // A newcomer may have an old number by chance, unless that lay in a run of numbers.
        let numbered =
            |name: &'a str, constant: &Constant| Some((family_of(name)?, constant.value.parse::<i128>().ok()?));
        let numbers: BTreeSet<_> = old.iter().filter_map(|(name, constant)| numbered(name, constant)).collect();
        let is_in_run = |(family, number): (&str, i128)| {
            [number.saturating_sub(1), number.saturating_add(1)].iter().any(|next| numbers.contains(&(family, *next)))
        };
        let kept = new
            .iter()
            .filter(|(name, constant)| old.contains_key(*name) || numbered(name, constant).is_some_and(is_in_run));
        let meanings = kept.filter_map(|(name, constant)| Some(((family_of(name)?, &*constant.value), &**name)));
        Self { meanings: meanings.filter(|((family, _), _)| !unfit.contains(family)).collect() }
    }

    fn new_meaning(&self, name: &'a str, was: &'a Constant) -> Option<&'a str> {
        self.meanings.get(&(family_of(name)?, &*was.value)).copied()
    }
}

/// `HOST` for `HOST_MATCH`. A size or a bound is in no family, since two of those may well trade values.
fn family_of(name: &str) -> Option<&str> {
    name.rsplit_once('_').map(|(family, _)| family).filter(|_| !is_limit(name))
}

fn function_changes(name: &str, old: &HeaderFunction, new: &HeaderFunction) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (number, was) in &old.defaults {
        if let Some(is) = new.defaults.get(number).filter(|is| *is != was) {
            let change = altered(Property::Default { parameter: number.parse().unwrap_or_default() }, was, is);
            findings.push(Finding::judged(
                DefaultChanged,
                name,
                change,
                Harm::risky("old clients pass the old default"),
            ));
        }
    }

    let [gone, added] = [[old, new], [new, old]].map(|[one, other]| {
        one.bodies.iter().find(|body| other.bodies.iter().all(|rival| rival.digest != body.digest))
    });
    if let Some((was, is)) = gone.zip(added) {
        let harm = Harm::risky("old clients have the old code compiled in");
        findings.push(Finding::judged(InlineChanged, name, altered(Property::Body, &was.text, &is.text), harm));
    }

    // An old client has its own copy of an inline function, which throws as little as it did.
    if old.exceptions == Exceptions::Never && new.exceptions == Exceptions::Possible && old.bodies.is_empty() {
        let harm = Harm::risky("old clients neither catch nor clean up if it throws");
        findings.push(Finding::judged(NoexceptLost, name, Change::NoexceptLost, harm));
    }
    findings
}

/// Of long texts, the parts around the first difference.
fn altered(property: Property, old: &str, new: &str) -> Change {
    let shared = old.chars().zip(new.chars()).take_while(|(was, is)| was == is).count();
    let is_long = old.chars().count().max(new.chars().count()) > SHOWN;
    let skipped = if is_long { shared.saturating_sub(LEAD) } else { 0 };
    let [from, to] = [old, new].map(|text| {
        let mut rest = text.chars().skip(skipped);
        let shown: String = rest.by_ref().take(SHOWN).collect();
        format!("{}{shown}{}", if skipped > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
    });
    Change::Altered { property, from, to }
}
