//! Sets aside the findings and gaps that a project accepts.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use crate::model::rules::Allowance;
use crate::model::surface::split_version;
use crate::model::{Change, Finding, FindingId, Findings, Gap, Severity};
use crate::names::canonical;
use crate::symbols::{owner, readable};

/// A finding that has a reason already is accepted too.
///
/// An allowance for gaps alone is never reported as unused, since gaps come and go with the build and the command.
pub fn allow(report: &mut Findings, allowances: &[Allowance]) {
    if allowances.is_empty() && report.findings.iter().all(|finding| finding.reason.is_none()) {
        return;
    }
    let (index, mut is_used) = (AllowanceIndex::of(allowances), vec![false; allowances.len()]);
    for finding in std::mem::take(&mut report.findings) {
        // One that an earlier allowance has made needless still has its use when that one goes.
        let covering = index.covering(&Allowable::finding(&finding), names_of(&finding));
        covering.iter().for_each(|number| is_used[*number] = true);
        match covering.first() {
            Some(first) => report.allowed.push(Finding { reason: Some(allowances[*first].reason.clone()), ..finding }),
            None if finding.reason.is_some() => report.allowed.push(finding),
            None => report.findings.push(finding),
        }
    }
    let losses: Vec<_> = report.allowed.iter().filter(|finding| finding.id == FindingId::EvidenceLost).collect();
    for gap in &mut report.gaps {
        let loss = losses.iter().find(|loss| gap.follows_from_loss && loss.file == gap.file);
        gap.reason = loss.and_then(|loss| loss.reason.clone());
        allow_gap(gap, &index).into_iter().for_each(|number| is_used[number] = true);
    }
    let unused =
        allowances.iter().zip(is_used).filter(|(allowance, is_used)| !is_used && allowance.may_cover(|_| true));
    report.findings.extend(unused.map(|(allowance, _)| unused_allowance(allowance)));
}

/// A gap is accepted when each of its subjects is, or each of its exports. Gives the allowances that had a part.
fn allow_gap(gap: &mut Gap, index: &AllowanceIndex) -> BTreeSet<usize> {
    let whole = Allowable::gap(gap, &gap.exports);
    let subjects = if gap.subjects.is_empty() { std::slice::from_ref(&gap.what) } else { &gap.subjects };
    let by_subject: Vec<_> = subjects.iter().map(|subject| index.covering(&whole, [comparable(subject)])).collect();
    let for_export = |key| index.covering(&Allowable::gap(gap, std::slice::from_ref(key)), names_of_symbol(key));
    let is_whole = |each: &[BTreeSet<usize>]| !each.is_empty() && each.iter().all(|covering| !covering.is_empty());
    let by_export: Vec<_> =
        if is_whole(&by_subject) { Vec::new() } else { gap.exports.iter().map(for_export).collect() };

    let used: BTreeSet<_> = by_subject.iter().chain(&by_export).flatten().copied().collect();
    if is_whole(&by_subject) || is_whole(&by_export) {
        gap.reason = used.first().map(|first| index.globs[*first].allowance.reason.clone());
    } else {
        let covered = subjects.iter().zip(by_subject).filter(|(_, covering)| !covering.is_empty());
        gap.allowed = covered.map(|(subject, _)| subject.clone()).collect();
    }
    used
}

/// A finding or a gap, as the keys of an allowance other than `subject` see it.
struct Allowable<'a> {
    /// A gap has none.
    id: Option<FindingId>,
    files: Vec<&'a String>,
    /// An empty one stands for none.
    versions: BTreeSet<&'a str>,
}

impl<'a> Allowable<'a> {
    fn finding(finding: &'a Finding) -> Self {
        Self {
            id: Some(finding.id),
            files: finding.context.file_names.iter().chain(&finding.file).collect(),
            versions: finding.context.versions.iter().map(String::as_str).collect(),
        }
    }

    fn gap(gap: &'a Gap, exports: &'a [String]) -> Self {
        Self {
            id: None,
            files: gap.file_names.iter().chain(&gap.file).collect(),
            versions: exports.iter().map(|key| split_version(key).1.unwrap_or_default()).collect(),
        }
    }
}

fn unused_allowance(allowance: &Allowance) -> Finding {
    let id = allowance.id.as_ref().map_or("any id", |pattern| &pattern.text);
    let mut subject = format!("{id} for {}", allowance.subject.as_deref().unwrap_or("*"));
    subject.extend(allowance.file.iter().chain(&allowance.version).map(|place| format!(" in {place}")));
    Finding::new(FindingId::AllowUnused, Severity::Compatible, subject, Change::AllowanceUnused)
        .at(allowance.source.as_ref())
}

struct AllowanceGlobs<'a> {
    allowance: &'a Allowance,
    subject: WildMatch,
    file: Option<WildMatch>,
    version: Option<WildMatch>,
}

/// Finds allowances by the text before the first wildcard of their subject, so that no finding meets them all.
struct AllowanceIndex<'a> {
    globs: Vec<AllowanceGlobs<'a>>,
    by_prefix: FxHashMap<String, Vec<usize>>,
    prefix_lengths: BTreeSet<usize>,
}

impl<'a> AllowanceIndex<'a> {
    fn of(allowances: &'a [Allowance]) -> Self {
        let mut index = Self { globs: Vec::new(), by_prefix: FxHashMap::default(), prefix_lengths: BTreeSet::new() };
        for (number, allowance) in allowances.iter().enumerate() {
            let subject = comparable(allowance.subject.as_deref().unwrap_or("*"));
            let prefix = subject.split(['*', '?']).next().unwrap_or_default();
            index.prefix_lengths.insert(prefix.len());
            index.by_prefix.entry(prefix.to_owned()).or_default().push(number);

            let [file, version] = [&allowance.file, &allowance.version].map(|glob| glob.as_deref().map(WildMatch::new));
            index.globs.push(AllowanceGlobs { allowance, subject: WildMatch::new(&subject), file, version });
        }
        index
    }

    /// Their numbers, in order.
    fn covering(&self, target: &Allowable, names: impl IntoIterator<Item = String>) -> BTreeSet<usize> {
        let mut covering = BTreeSet::new();
        for name in names {
            let prefixes = self.prefix_lengths.iter().filter_map(|length| name.get(..*length));
            let likely = prefixes.filter_map(|prefix| self.by_prefix.get(prefix)).flatten();
            covering.extend(likely.filter(|number| self.globs[**number].covers(target, &name)));
        }
        covering
    }
}

impl AllowanceGlobs<'_> {
    fn covers(&self, Allowable { id, files, versions }: &Allowable, name: &str) -> bool {
        let mut files = files.iter().flat_map(|path| [path.as_str(), path.rsplit('/').next().unwrap_or(path)]);
        id.map_or_else(|| self.allowance.may_cover_gaps(), |own| self.allowance.may_cover(|id| id == own))
            && self.subject.matches(name)
            && self.file.as_ref().is_none_or(|glob| files.any(|file| glob.matches(file)))
            && self.version.as_ref().is_none_or(|glob| {
                !versions.is_empty() && versions.iter().all(|version| !version.is_empty() && glob.matches(version))
            })
    }
}

/// All that an allowance's subject may call a finding.
fn names_of(finding: &Finding) -> BTreeSet<String> {
    let cause = finding.context.cause.as_ref().map(|cause| &cause.subject);
    let own = [&finding.subject].into_iter().chain(&finding.type_name).chain(cause);
    own.map(|name| comparable(name)).chain(finding.symbols.iter().flat_map(|key| names_of_symbol(key))).collect()
}

fn names_of_symbol(key: &str) -> Vec<String> {
    let symbol = split_version(key).0;
    [key.to_owned(), readable(symbol)].into_iter().chain(owner(symbol)).map(|name| comparable(&name)).collect()
}

fn comparable(name: &str) -> String {
    canonical(name).replace(' ', "")
}
