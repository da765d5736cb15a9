//! Seeded choices and fresh names for one library and its mutations.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::platform::{Dialect, Platform, Target};
use super::settings;
use crate::support::Compiler;

pub struct Dice {
    pub platform: Platform,
    rng: Rng,
    names: u32,
}

impl Dice {
    /// Depends on nothing but the seed and its arguments, so a longer run repeats a shorter one.
    pub fn for_library(compiler: Compiler, target: Target, library: usize) -> Self {
        let mut rng = Rng::with_seed(settings::seed());
        for ingredient in [compiler as u64, target as u64, library as u64] {
            rng = Rng::with_seed(rng.u64(..) ^ ingredient);
        }
        let dialect = if rng.u32(..100) < 40 { Dialect::C } else { Dialect::Cxx };
        Self { platform: Platform { compiler, target, dialect }, rng, names: 0 }
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    pub fn between(&mut self, range: RangeInclusive<usize>) -> usize {
        self.rng.usize(range)
    }

    /// A number of exactly so many binary digits, with room to add a little without gaining one.
    pub fn digits(&mut self, count: u32) -> u64 {
        let least = 1 << (count - 1);
        least + self.rng.u64(..=least / 2) * u64::from(count > 1)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn pick_other<T: Copy + PartialEq>(&mut self, choices: &[T], current: T) -> T {
        let others: Vec<T> = choices.iter().copied().filter(|&choice| choice != current).collect();
        self.pick(&others)
    }

    pub fn one_of<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(items.into_iter().collect::<Vec<_>>())
    }

    pub fn index<T>(&mut self, items: &[T]) -> Option<usize> {
        self.one_of(0..items.len())
    }

    pub fn insert<T>(&mut self, items: &mut Vec<T>, item: T) {
        items.insert(self.between(0..=items.len()), item);
    }

    /// Removes any item but the only one.
    pub fn remove<T>(&mut self, items: &mut Vec<T>) -> Option<T> {
        (items.len() > 1).then(|| items.remove(self.between(0..=items.len() - 1)))
    }

    /// Swaps two neighbours.
    pub fn swap<T>(&mut self, items: &mut [T]) -> Option<()> {
        let second = self.one_of(1..items.len())?;
        items.swap(second - 1, second);
        Some(())
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Half of them end in letters that a rule on names could take for a word.
    pub fn awkward_name(&mut self, stem: &str) -> String {
        let ending = self.pick(&["_ACCOUNT", "_BLAST", "_CLIMAX", "_LEGEND", "Discount", "", "", "", "", ""]);
        self.name(stem) + ending
    }
}
