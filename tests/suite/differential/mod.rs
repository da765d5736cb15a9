//! Compares vtinspect with the compiler on random hierarchies, in every form of file.
//!
//! `VTINSPECT_CLASSES` sets how many classes each form gets and `VTINSPECT_SEED`
//! which ones. `--nocapture` shows the tallies.

mod build;
mod compare;
mod contents;
mod form;
mod matrix;
mod tally;

use std::env;

use crate::generator::generate;
use crate::support::{Workdir, json::Classes};
use compare::Comparison;
use form::Form;
use tally::Tally;

/// Classes in one program. Batch `n` has the seed `VTINSPECT_SEED + n`.
const BATCH_SIZE: usize = 100;
const DEFAULT_SEED: u64 = 1;
/// A run with many batches keeps only the first few that differ.
const MAX_KEPT_DIRECTORIES: usize = 3;

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    let value = env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

fn check(name: &str, form: &Form) {
    let first_seed = setting("VTINSPECT_SEED").unwrap_or(DEFAULT_SEED);
    let classes = setting("VTINSPECT_CLASSES").unwrap_or(form.batches * BATCH_SIZE);
    let mut tally = Tally::default();
    let mut kept = Vec::new();
    for seed in (first_seed..).take(classes.div_ceil(BATCH_SIZE)) {
        let hierarchy = generate(seed, BATCH_SIZE);
        let work = Workdir::new();
        let oracle = build::oracle(seed, &hierarchy, form);
        let (file, contents) = build::file(&work, seed, &hierarchy, form);
        let got = Classes::of(&file);
        let comparison = Comparison { hierarchy: &hierarchy, oracle: &oracle, contents: &contents, goal: form.goal };
        let wrong_before = tally.wrong();
        for (id, class) in hierarchy.classes.iter().enumerate() {
            let label = format!("{} of seed {seed}, in {}", class.name, file.display());
            tally.add(&label, comparison.judge(id, &got));
        }
        if tally.wrong() > wrong_before && kept.len() < MAX_KEPT_DIRECTORIES {
            kept.push(work);
        }
    }
    tally.conclude(name, form.goal);
}
