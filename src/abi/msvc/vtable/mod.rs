//! Places a complete object's virtual bases and hidden fields, and labels its vftables and vbtables.

mod labels;
mod naming;
mod placed;
mod slots;
mod thunks;
mod vbtables;

use std::sync::Arc;

pub use placed::MicrosoftObject;

use super::layout::{Layouts, RecordLayout, facts};
use super::scanner::{ClassTableSet, TableDirectory};
use crate::abi::graph::ClassDef;
use crate::base::error::Parsed;
use crate::loader::Image;

/// Gives the class of a name, from the best evidence that there is.
pub type ClassByName<'a> = &'a (dyn Fn(&str) -> Parsed<Arc<ClassDef>> + Sync);

/// The tables of one binary, with all that it takes to read them.
#[derive(Clone, Copy)]
pub struct MicrosoftTables<'a> {
    pub image: &'a Image,
    pub directory: &'a TableDirectory,
    pub layouts: &'a Layouts,
}

impl<'a> MicrosoftTables<'a> {
    pub fn layout(&self, class: &Arc<ClassDef>) -> Option<Arc<RecordLayout>> {
        self.layouts.of(class, &|class| self.read_virtual_offsets(class))
    }

    fn tables_of(&self, class: &ClassDef) -> Option<&'a ClassTableSet> {
        self.directory.of(facts(class).decorated.as_ref()?)
    }
}
