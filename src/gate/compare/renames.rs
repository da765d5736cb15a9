//! Pairs the symbols that went with those that came in their place, and finds the cause that they share.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Sides;
use crate::model::FindingId::{SymbolAdded, SymbolRemoved, SymbolVersionChanged};
use crate::model::surface::{Surface, split_version};
use crate::model::{Change, Finding, Property, SharedCause};
use crate::names::{entity_name, is_word_byte};
use crate::symbols::{StringAbi, identifiers, in_full, readable};

const TAG_START: &str = "[abi:";

/// A finding on a symbol that went names its successor, which then is no finding of its own.
pub fn pair_renamed(sides: Sides, findings: &mut Vec<Finding>) {
    let mut successors = FxHashSet::default();
    if findings.iter().any(|finding| finding.id == SymbolRemoved) {
        let (gone, fresh) = (lone_symbols(sides.old, sides.new), lone_symbols(sides.new, sides.old));
        let pairs = pairs(&gone, &fresh);
        for finding in findings.iter_mut().filter(|finding| finding.id == SymbolRemoved) {
            let own: Vec<_> = finding.symbols.iter().filter_map(|key| pairs.get(split_version(key).0)).collect();
            successors.extend(own.iter().map(|(_, new)| new.readable.clone()));
            own.first().inspect(|(old, new)| name_successor(finding, old, new));
        }
    }
    let versioned = findings.iter().filter(|finding| finding.id == SymbolVersionChanged);
    successors.extend(versioned.map(|finding| finding.subject.clone()));
    findings.retain(|finding| finding.id != SymbolAdded || !successors.contains(&finding.subject));
}

/// A C++ symbol that only one side has.
struct LoneSymbol<'a> {
    mangled: &'a str,
    readable: String,
    /// Without its ABI tags, and without the scopes that the other side has no word for.
    neutral: String,
    /// Its name up to the first such scope.
    lone_scope: Option<String>,
}

fn lone_symbols<'a>(own: &'a Surface, other: &Surface) -> Vec<LoneSymbol<'a>> {
    let other_names: FxHashSet<_> = other.symbols.keys().map(|key| split_version(key).0).collect();
    let other_words: FxHashSet<_> = other_names.iter().flat_map(|name| identifiers(name)).collect();
    let lone = |mangled: &'a str| {
        let own_words: Vec<_> = identifiers(mangled).filter(|word| !other_words.contains(word)).collect();
        let (neutral, lone_scope) = without_scopes(&without_tags(&StringAbi::neutral_name(mangled)?), &own_words);
        Some(LoneSymbol { mangled, readable: readable(mangled), neutral, lone_scope })
    };
    let names = own.symbols.keys().map(|key| split_version(key).0);
    names.filter(|name| !other_names.contains(name)).filter_map(lone).collect()
}

fn tags(name: &str) -> BTreeSet<&str> {
    name.split(TAG_START).skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).collect()
}

fn without_tags(name: &str) -> String {
    tags(name).into_iter().fold(name.to_owned(), |name, tag| name.replace(&format!("{TAG_START}{tag}]"), ""))
}

/// Also gives the first of those scopes, qualified.
fn without_scopes(name: &str, words: &[&str]) -> (String, Option<String>) {
    let is_in_word = |c: char| !c.is_ascii() || is_word_byte(c as u8);
    let (mut kept, mut first) = (String::new(), None);
    for piece in name.split_inclusive("::") {
        let before = piece.strip_suffix("::").map(|scope| scope.trim_end_matches(is_in_word));
        match before.filter(|before| words.contains(&&piece[before.len()..piece.len() - 2])) {
            Some(before) => {
                kept += before;
                let outer = &kept[kept.trim_end_matches(|c| is_in_word(c) || c == ':').len()..];
                first.get_or_insert_with(|| [outer, &piece[before.len()..piece.len() - 2]].concat());
            }
            None => kept += piece,
        }
    }
    (kept, first)
}

type SymbolPair<'a> = (&'a LoneSymbol<'a>, &'a LoneSymbol<'a>);

/// By the old mangled name. What is left when the scopes are accounted for is paired by the function's name alone.
fn pairs<'a>(gone: &'a [LoneSymbol], fresh: &'a [LoneSymbol]) -> FxHashMap<&'a str, SymbolPair<'a>> {
    let (mut pairs, mut taken) = (FxHashMap::default(), FxHashSet::default());
    let keys: [fn(&'a LoneSymbol) -> &'a str; 2] = [|symbol| &symbol.neutral, |symbol| entity_name(&symbol.neutral)];
    for key in keys {
        let mut groups = BTreeMap::<_, [Vec<&LoneSymbol>; 2]>::new();
        for old in gone.iter().filter(|old| !pairs.contains_key(old.mangled)) {
            groups.entry(key(old)).or_default()[0].push(old);
        }
        for new in fresh.iter().filter(|new| !taken.contains(&new.readable)) {
            groups.entry(key(new)).or_default()[1].push(new);
        }
        // The variants of a constructor read alike. Overloads do not, and nothing tells which became which.
        let is_one =
            |side: &Vec<&LoneSymbol>| !side.is_empty() && side.iter().all(|symbol| symbol.readable == side[0].readable);
        for [olds, news] in groups.into_values().filter(|sides| sides.iter().all(is_one)) {
            taken.insert(&news[0].readable);
            pairs.extend(olds.into_iter().map(|old| (old.mangled, (old, news[0]))));
        }
    }
    pairs
}

fn name_successor(finding: &mut Finding, old: &LoneSymbol, new: &LoneSymbol) {
    // Microsoft's names also hold the access, the result and the calling convention.
    let in_full = in_full(new.mangled).filter(|_| old.readable == new.readable);
    finding.change = Change::Replaced { by: in_full.as_ref().unwrap_or(&new.readable).clone() };
    finding.context.cause = (old.neutral == new.neutral && in_full.is_none()).then(|| cause_of_renaming(old, new));
}

fn cause_of_renaming(old: &LoneSymbol, new: &LoneSymbol) -> SharedCause {
    let outer = |scope: &String| scope.rsplit_once("::").map_or("the global namespace", |(outer, _)| outer).to_owned();
    let tagged = |symbol: &LoneSymbol| match Vec::from_iter(tags(&symbol.readable)).join(", ") {
        tags if tags.is_empty() => "none".to_owned(),
        tags => tags,
    };
    let (subject, change) = match (&old.lone_scope, &new.lone_scope) {
        (Some(was), is) => (was.clone(), Change::ScopeRenamed { to: is.clone().unwrap_or_else(|| outer(was)) }),
        (None, Some(is)) => (outer(is), Change::ScopeEntered { inner: is.clone() }),
        _ if StringAbi::of(old.mangled) != StringAbi::of(new.mangled) => {
            ("std::string".to_owned(), Change::StringAbi { flag: StringAbi::of(new.mangled).flag().to_string() })
        }
        // Nothing else is left out of a readable name.
        _ if tagged(old) == tagged(new) && old.readable == new.readable => ("each symbol".to_owned(), Change::Module),
        _ => ("the ABI tag".to_owned(), Change::altered(Property::AbiTags, tagged(old), tagged(new))),
    };
    SharedCause { subject, change }
}

/// Makes one finding of those in a file that share a cause.
pub fn merge_shared_causes(findings: &mut Vec<Finding>) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for finding in std::mem::take(findings) {
        match finding.context.cause.clone() {
            Some(cause) => groups
                .entry((finding.file.clone(), finding.id, cause, finding.reason.clone()))
                .or_default()
                .push(finding),
            None => findings.push(finding),
        }
    }
    for ((.., cause, _), mut group) in groups {
        group.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings.push(if group.len() == 1 { group.remove(0) } else { merged(cause, &group) });
    }
}

/// The worst comes first.
fn merged(cause: SharedCause, group: &[Finding]) -> Finding {
    let symbols: Vec<_> = group.iter().flat_map(|finding| &finding.symbols).cloned().collect();
    Finding {
        subject: cause.subject,
        change: Change::Shared { change: Box::new(cause.change), symbols: symbols.len() },
        affected: group.iter().map(|finding| finding.subject.clone()).collect(),
        symbols,
        ..group[0].clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_goes_wherever_it_stands_and_only_as_a_whole_word() {
        let (name, first) = without_scopes("int geo::v1::f(geo::v1::Box, xv1::T, v1)", &["v1"]);
        assert_eq!((name.as_str(), first.as_deref()), ("int geo::f(geo::Box, xv1::T, v1)", Some("geo::v1")));
        assert_eq!(without_tags("f[abi:a][abi:b](T[abi:a])"), "f(T)");
    }
}
