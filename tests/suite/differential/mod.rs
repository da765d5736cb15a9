//! Compares vtinspect with the compiler on random hierarchies, in every form of file.
//!
//! `VTINSPECT_CLASSES` sets how many classes each form gets and `VTINSPECT_SEED`
//! which ones. `--nocapture` shows the tallies.

mod build;
mod code;
pub mod compare;
mod contents;
mod form;
mod matrix;
pub mod tally;

use crate::generator::{Oddities, batches_with};
use crate::support::{Workdir, json::Classes};
use compare::Comparison;
use form::{Form, Goal};
use tally::{Expectation, Tally};

/// A run with many batches keeps only the first few that differ.
const MAX_KEPT_DIRECTORIES: usize = 3;

fn check(name: &str, form: &Form) {
    let mut tally = Tally::default();
    let mut kept = Vec::new();
    for (seed, hierarchy) in batches_with(form.batches, form.oddities) {
        let work = Workdir::new();
        let oracle = build::oracle(seed, &hierarchy, form);
        let (file, contents) = build::file(&work, seed, &hierarchy, form);
        let got = Classes::of(&file);
        let comparison = Comparison {
            hierarchy: &hierarchy,
            oracle: &oracle,
            contents: &contents,
            goal: form.goal,
            oddities: form.oddities,
        };
        let wrong_before = tally.wrong();
        for (id, class) in hierarchy.classes.iter().enumerate() {
            let label = format!("{} of seed {seed}, in {}", class.name, file.display());
            tally.add(&label, comparison.judge(id, &got));
        }
        if tally.wrong() > wrong_before && kept.len() < MAX_KEPT_DIRECTORIES {
            kept.push(work);
        }
    }
    let has_vtables = form.goal != Goal::Layouts;
    let most_excused_percent = if form.oddities == Oddities::None { 2 } else { 15 };
    tally.conclude(
        name,
        Expectation {
            required_percent: form.required_percent,
            has_vtables,
            least_compared_percent: 75,
            most_excused_percent,
        },
    );
}
