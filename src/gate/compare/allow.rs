//! Sets aside the findings that a project accepts.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use crate::model::rules::Allowance;
use crate::model::surface::split_version;
use crate::model::{Change, Finding, FindingId, Findings, Severity};
use crate::names::canonical;
use crate::symbols::{owner, readable};

pub fn allow(report: &mut Findings, allowances: &[Allowance]) {
    if allowances.is_empty() {
        return;
    }
    let (index, mut is_used) = (AllowanceIndex::of(allowances), vec![false; allowances.len()]);
    for finding in std::mem::take(&mut report.findings) {
        // One that an earlier allowance has made needless still has its use when that one goes.
        let covering = index.covering(&finding);
        covering.iter().for_each(|number| is_used[*number] = true);
        match covering.first() {
            Some(first) => report.allowed.push(Finding { reason: Some(allowances[*first].reason.clone()), ..finding }),
            None => report.findings.push(finding),
        }
    }
    let unused = allowances.iter().zip(is_used).filter(|(_, is_used)| !is_used);
    report.findings.extend(unused.map(|(allowance, _)| unused_allowance(allowance)));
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
    fn covering(&self, finding: &Finding) -> BTreeSet<usize> {
        let mut covering = BTreeSet::new();
        for name in names_of(finding) {
            let prefixes = self.prefix_lengths.iter().filter_map(|length| name.get(..*length));
            let likely = prefixes.filter_map(|prefix| self.by_prefix.get(prefix)).flatten();
            covering.extend(likely.filter(|number| self.globs[**number].covers(finding, &name)));
        }
        covering
    }
}

impl AllowanceGlobs<'_> {
    fn covers(&self, finding: &Finding, name: &str) -> bool {
        let (versions, files) = (&finding.context.versions, finding.context.file_names.iter().chain(&finding.file));
        let mut files = files.flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)]);
        self.allowance.may_cover(|id| id == finding.id)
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
    let own = [&finding.subject].into_iter().chain(&finding.type_name).chain(&finding.symbols).chain(cause).cloned();
    let symbols = finding.symbols.iter().map(|key| split_version(key).0);
    let of_symbols = symbols.flat_map(|symbol| [Some(readable(symbol)), owner(symbol)]).flatten();
    own.chain(of_symbols).map(|name| comparable(&name)).collect()
}

fn comparable(name: &str) -> String {
    canonical(name).replace(' ', "")
}
