//! The parts that a library is made of. Each draws itself at random, writes its share of
//! header, library and client, and has a table of mutations.
//!
//! No mutation makes a break that a binary cannot show, such as a function that computes
//! something else. A new library writes the members that it adds, but never reads them.

mod enumeration;
mod family;
mod function;
mod record;
mod specialisation;
mod template;
mod variable;

use super::dice::Dice;
use super::mutation::{Mutation, apply_one};
use super::sources::SourceText;
use enumeration::SharedEnum;
use family::ClassFamily;
use function::Routine;
pub use record::SharedRecord;
use specialisation::Specialisations;
use template::Templates;
use variable::Global;

#[derive(Clone)]
pub enum Feature {
    Record(SharedRecord),
    Function(Routine),
    Variable(Global),
    Enum(SharedEnum),
    Classes(ClassFamily),
    Templates(Templates),
    Specialisations(Specialisations),
}

impl Feature {
    pub fn random(dice: &mut Dice) -> Self {
        let last = if dice.platform.is_cxx() { 149 } else { 89 };
        match dice.between(0..=last) {
            0..48 => Self::Record(SharedRecord::random(dice)),
            48..70 => Self::Function(Routine::random(dice)),
            70..81 => Self::Variable(Global::random(dice)),
            81..90 => Self::Enum(SharedEnum::random(dice)),
            90..128 => Self::Classes(ClassFamily::random(dice)),
            128..140 => Self::Templates(Templates::random(dice)),
            _ => Self::Specialisations(Specialisations::random(dice)),
        }
    }

    pub fn mutate(&mut self, dice: &mut Dice) -> Mutation {
        match self {
            Self::Record(record) => record.mutate(dice),
            Self::Function(function) => apply_one(function, function::MUTATORS, dice),
            Self::Variable(variable) => apply_one(variable, variable::MUTATORS, dice),
            Self::Enum(enumeration) => apply_one(enumeration, enumeration::MUTATORS, dice),
            Self::Classes(family) => apply_one(family, family::MUTATORS, dice),
            Self::Templates(templates) => apply_one(templates, template::MUTATORS, dice),
            Self::Specialisations(it) => apply_one(it, specialisation::MUTATORS, dice),
        }
    }

    pub fn write(&self, sources: &mut SourceText) {
        match self {
            Self::Record(record) => record.write(sources),
            Self::Function(function) => function.write(sources),
            Self::Variable(variable) => variable.write(sources),
            Self::Enum(enumeration) => enumeration.write(sources),
            Self::Classes(family) => family.write(sources),
            Self::Templates(templates) => templates.write(sources),
            Self::Specialisations(specialisations) => specialisations.write(sources),
        }
    }

    /// Plain `-g` leaves out an interface that only clients implement. Under clang it
    /// also leaves out a class with constructors, if the library calls none of them.
    pub fn is_undescribed_by_default(&self) -> bool {
        match self {
            Self::Classes(family) => family.is_interface,
            Self::Record(record) => record.has_special_members(),
            _ => false,
        }
    }
}
