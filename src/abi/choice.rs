//! Chooses the ABI of a binary or a class. Nothing else names both.

use std::ops::Deref;
use std::sync::Arc;

use super::graph::{ClassDef, ClassParts};
use super::itanium::binary::{ItaniumBinary, ItaniumState};
use super::msvc::binary::{MicrosoftBinary, MicrosoftState};
use super::seam::{AbiContext, CxxAbi};
use super::{itanium::layout as itanium, msvc::layout as msvc};
use crate::base::error::Parsed;
use crate::debug::definitions::Dialect;
use crate::loader::{Image, Input, Platform};

/// Adds what follows from a class's parts under the ABI that they were stated for.
pub fn lay_out(parts: ClassParts) -> Parsed<Arc<ClassDef>> {
    if parts.dialect == Dialect::Microsoft { msvc::class(parts) } else { itanium::class(parts) }
}

/// What an ABI has found in one binary so far.
pub enum AbiState {
    Itanium(Box<ItaniumState>),
    Microsoft(Box<MicrosoftState>),
}

impl AbiState {
    pub fn new(input: &Input, image: &Image) -> Self {
        match image.machine.platform {
            Platform::Msvc => Self::Microsoft(Box::default()),
            _ => Self::Itanium(Box::new(ItaniumState::new(input, image))),
        }
    }

    /// For a library, of which only the exported classes matter.
    pub fn of_exports(input: &Input, image: &Image) -> Self {
        match Self::new(input, image) {
            Self::Itanium(state) => Self::Itanium(Box::new(state.without_scan())),
            other => other,
        }
    }

    pub fn with<'a>(&'a self, context: AbiContext<'a>) -> ChosenAbi<'a> {
        match self {
            Self::Itanium(state) => ChosenAbi::Itanium(ItaniumBinary { state, context }),
            Self::Microsoft(state) => ChosenAbi::Microsoft(MicrosoftBinary { state, context }),
        }
    }
}

/// Stands for a [`CxxAbi`].
#[derive(Clone, Copy)]
pub enum ChosenAbi<'a> {
    Itanium(ItaniumBinary<'a>),
    Microsoft(MicrosoftBinary<'a>),
}

impl<'a> Deref for ChosenAbi<'a> {
    type Target = dyn CxxAbi<'a> + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Itanium(binary) => binary,
            Self::Microsoft(binary) => binary,
        }
    }
}
