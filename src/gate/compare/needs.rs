//! What a release newly needs of the system that loads it.

use std::collections::BTreeMap;

use super::types::Sides;
use crate::model::FindingId::{LibraryNeeded, VersionNeeded};
use crate::model::surface::Needs;
use crate::model::{Change, Finding, Harm};
use crate::names::conventions::{OLDEST_RUNTIME, is_cxx_runtime, is_part_of_c_runtime};
use crate::symbols::is_mangled;

pub fn compare_needs(Sides { old, new }: Sides) -> Vec<Finding> {
    let Some((before, after)) = old.needs.as_ref().zip(new.needs.as_ref()) else { return Vec::new() };
    // The clients of a C++ library have a C++ runtime, whether the library itself needed one or not.
    let is_cxx = old.symbols.keys().any(|key| is_mangled(key));
    newly_needed(before, after, |library| is_part_of_c_runtime(library) || is_cxx && is_cxx_runtime(library))
}

/// A further library is one finding, whichever versions of it are needed.
fn newly_needed(old: &Needs, new: &Needs, is_runtime: impl Fn(&str) -> bool) -> Vec<Finding> {
    let is_further = |library: &str| !old.contains_key(library) && !is_runtime(library);
    let needed = |library: &str, before: Option<&str>| Change::Needed {
        library: library.to_owned(),
        before: before.map(str::to_owned),
    };
    let mut findings = Vec::new();
    for library in new.keys().filter(|library| is_further(library)) {
        let harm = Harm::risky("the release does not load where that library is missing");
        findings.push(Finding::judged(LibraryNeeded, library, needed(library, None), harm));
    }

    // Functions move between the parts of glibc, so a family counts over all libraries.
    let before = latest_of_each_family(versions_of(old));
    let everywhere = latest_of_each_family(OLDEST_RUNTIME.into_iter().map(|version| ("", version)));
    for (family, now) in latest_of_each_family(versions_of(new).filter(|(library, _)| !is_further(library))) {
        let was = before.get(family);
        if was.or(everywhere.get(family)).is_none_or(|known| now.numbers > known.numbers) {
            let harm = Harm::risky("the release does not load on systems that lack this version");
            findings.push(Finding::judged(VersionNeeded, now.name, needed(now.library, was.map(|was| was.name)), harm));
        }
    }
    findings
}

struct NumberedVersion<'a> {
    numbers: Vec<u64>,
    name: &'a str,
    library: &'a str,
}

fn versions_of(needs: &Needs) -> impl Iterator<Item = (&str, &str)> {
    needs.iter().flat_map(|(library, versions)| versions.iter().map(move |version| (&**library, &**version)))
}

/// `GLIBC_2.2.5` is of the family `GLIBC`. A version that ends in no number is a family of its own.
fn latest_of_each_family<'a>(
    versions: impl Iterator<Item = (&'a str, &'a str)>,
) -> BTreeMap<&'a str, NumberedVersion<'a>> {
    let mut latest = BTreeMap::<_, NumberedVersion>::new();
    for (library, name) in versions {
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_');
        let numbers: Vec<_> = name[family.len()..].split(['.', '_']).filter_map(|part| part.parse().ok()).collect();
        if latest.get(family).is_none_or(|known| numbers > known.numbers) {
            latest.insert(family, NumberedVersion { numbers, name, library });
        }
    }
    latest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn later(old: &str, new: &str) -> Vec<String> {
        let of_libc = |all: &str| Needs::from([("libc.so.6".into(), all.split_whitespace().map(Into::into).collect())]);
        newly_needed(&of_libc(old), &of_libc(new), is_part_of_c_runtime)
            .into_iter()
            .map(|finding| finding.subject)
            .collect()
    }

    #[test]
    fn versions_are_ordered_by_their_numbers_within_a_family() {
        assert_eq!(later("GLIBC_2.9 GLIBCXX_3.4.30", "GLIBC_2.14 GLIBC_2.4 GLIBCXX_3.4.9"), ["GLIBC_2.14"]);
        assert_eq!(later("GLIBC_2.34", "GLIBC_2.34 GLIBC_ABI_DT_RELR"), ["GLIBC_ABI_DT_RELR"]);
    }

    #[test]
    fn a_first_use_of_the_runtime_counts_only_if_old_systems_lack_it() {
        assert_eq!(later("", "GLIBC_2.2.5 CXXABI_1.3 GLIBCXX_3.4.30"), ["GLIBCXX_3.4.30"]);
    }
}
