//! Counts verdicts and decides whether a form passes.

use std::collections::BTreeMap;

use super::compare::Differences;

const CLASSES_SHOWN: usize = 8;
const DIFFERENCES_SHOWN: usize = 4;

pub struct Expectation {
    /// The share of the compared classes that must be exact.
    pub required_percent: usize,
    /// The rest are set apart: without DWARF, for one, a class that has no vtable leaves no trace.
    pub least_compared_percent: usize,
    /// Whether most vtables are in the file.
    pub has_vtables: bool,
    /// The share of all classes in which a value may be wrong because it is marked as inferred.
    pub most_excused_percent: usize,
}

pub enum Verdict {
    Compared {
        differences: Differences,
        lacks_vtable: bool,
    },
    /// The file does not hold what the comparison needs.
    Apart(&'static str),
}

#[derive(Default)]
pub struct Tally {
    compared: usize,
    without_vtable: usize,
    excused: usize,
    apart: BTreeMap<&'static str, usize>,
    failures: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, label: &str, verdict: Verdict) {
        match verdict {
            Verdict::Apart(reason) => *self.apart.entry(reason).or_default() += 1,
            Verdict::Compared { differences: Differences { wrong: mut differences, is_excused }, lacks_vtable } => {
                self.compared += 1;
                self.excused += usize::from(is_excused);
                self.without_vtable += usize::from(lacks_vtable);
                if !differences.is_empty() {
                    differences.truncate(DIFFERENCES_SHOWN);
                    self.failures.push(format!("{label}\n    {}", differences.join("\n    ")));
                }
            }
        }
    }

    pub fn wrong(&self) -> usize {
        self.failures.len()
    }

    pub fn conclude(&self, name: &str, expected: Expectation) {
        let Self { compared, without_vtable, excused, .. } = *self;
        let exact = compared - self.wrong();
        let total = compared + self.apart.values().sum::<usize>();
        let apart: String = self.apart.iter().map(|(reason, count)| format!("; {count} {reason}")).collect();
        println!("{name}: {exact} of {compared} exact, {excused} of them but for inferred values");
        println!("  {without_vtable} lack their vtable{apart}");
        for failure in self.failures.iter().take(CLASSES_SHOWN) {
            println!("  {failure}");
        }
        assert!(
            compared > 0 && compared * 100 >= total * expected.least_compared_percent,
            "{name}: compared only {compared} of {total} classes"
        );
        match expected.has_vtables {
            false => assert!(without_vtable * 5 >= compared, "{name}: too few vtables were dropped"),
            true => assert!(without_vtable * 3 <= compared, "{name}: too many vtables are missing"),
        }
        assert!(
            excused * 100 <= total * expected.most_excused_percent,
            "{name}: {excused} of {total} classes have a wrong value that is marked as inferred"
        );
        let required = expected.required_percent;
        assert!(
            exact * 100 >= compared * required,
            "{name}: {exact} of {compared} classes are exact, {required}% must be"
        );
    }
}
