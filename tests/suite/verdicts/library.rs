//! A library is a few independent parts and a recipe. A mutation changes one of them.

use super::dice::Dice;
use super::mutation::{Mutation, apply_one};
use super::parts::Feature;
use super::recipe::{REBUILDS, Recipe};
use super::sources::SourceText;
use crate::support::Workdir;

/// Every mutation compiles them all again.
const FEATURES: usize = 3;
const REBUILD_PERCENT: u32 = 10;

#[derive(Clone)]
pub struct Release {
    features: Vec<Feature>,
    pub recipe: Recipe,
}

impl Release {
    pub fn random(dice: &mut Dice) -> Self {
        let features = (0..FEATURES).map(|_| Feature::random(dice)).collect();
        Self::of(features, dice)
    }

    pub fn of(features: Vec<Feature>, dice: &mut Dice) -> Self {
        Self { features, recipe: Recipe::random(dice) }.with_needed_flags()
    }

    fn with_needed_flags(mut self) -> Self {
        self.recipe.describes_all_classes |= self.features.iter().any(Feature::is_undescribed_by_default);
        self.recipe.has_versions |= self.sources().has_second_version();
        self
    }

    pub fn mutated(&self, dice: &mut Dice) -> (Self, Mutation) {
        if !dice.percent(REBUILD_PERCENT) {
            return self.edited(dice);
        }
        let mut next = self.clone();
        let mutation = apply_one(&mut next.recipe, REBUILDS, dice);
        (next, mutation)
    }

    /// With a change to the source.
    pub fn edited(&self, dice: &mut Dice) -> (Self, Mutation) {
        let mut next = self.clone();
        let mutation = dice.one_of(&mut next.features).unwrap().mutate(dice);
        (next.with_needed_flags(), mutation)
    }

    pub fn sources(&self) -> SourceText {
        let mut sources = SourceText::default();
        for feature in &self.features {
            feature.write(&mut sources);
        }
        sources
    }

    /// Each part alone, for a client that uses nothing else.
    pub fn sources_by_part(&self) -> Vec<SourceText> {
        let alone = |feature: &Feature| {
            let mut sources = SourceText::default();
            feature.write(&mut sources);
            sources
        };
        self.features.iter().map(alone).collect()
    }

    pub fn build(&self, workdir: &Workdir, side: &str) {
        self.sources().write_library(workdir, side);
        self.recipe.build_library(workdir, side);
    }
}
