//! Counts verdicts and decides whether a form passes.

use std::collections::BTreeMap;

use super::form::Goal;

const CLASSES_SHOWN: usize = 8;
const DIFFERENCES_SHOWN: usize = 4;

pub enum Verdict {
    Compared {
        differences: Vec<String>,
        lacks_vtable: bool,
    },
    /// The file does not hold what the comparison needs.
    Apart(&'static str),
}

#[derive(Default)]
pub struct Tally {
    compared: usize,
    without_vtable: usize,
    apart: BTreeMap<&'static str, usize>,
    failures: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, label: &str, verdict: Verdict) {
        match verdict {
            Verdict::Apart(reason) => *self.apart.entry(reason).or_default() += 1,
            Verdict::Compared { mut differences, lacks_vtable } => {
                self.compared += 1;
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

    pub fn conclude(&self, form: &str, goal: Goal) {
        let Self { compared, without_vtable, .. } = *self;
        let exact = compared - self.wrong();
        let total = compared + self.apart.values().sum::<usize>();
        let apart: String = self.apart.iter().map(|(reason, count)| format!("; {count} {reason}")).collect();
        println!("{form}: {exact} of {compared} exact, {without_vtable} of those compared lacking their vtable{apart}");
        for failure in self.failures.iter().take(CLASSES_SHOWN) {
            println!("  {failure}");
        }
        let least_percent = if goal.has_dwarf() { 75 } else { 40 };
        assert!(
            compared > 0 && compared * 100 >= total * least_percent,
            "{form}: compared only {compared} of {total} classes"
        );
        match goal {
            Goal::Layouts => assert!(without_vtable * 5 >= compared, "{form}: too few vtables were dropped"),
            _ => assert!(without_vtable * 3 <= compared, "{form}: too many vtables are missing"),
        }
        let required = goal.required_percent();
        assert!(
            exact * 100 >= compared * required,
            "{form}: {exact} of {compared} classes are exact, {required}% must be"
        );
    }
}
