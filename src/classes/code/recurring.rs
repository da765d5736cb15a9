//! Doubts the size of a base that is a template over the class derived from it.
//!
//! `template <class D> struct State { void operator delete(void* p) { ::operator delete(p, sizeof(D)); } };`, as in
//! Boost.Statechart, makes the deleting destructor of `State<D>` state the size of `D`.

use crate::abi::graph::Object;
use crate::abi::seam::Trace;
use crate::classes::{Catalog, Found};
use crate::code::{ClassCode, Code};
use crate::model::{Abi, CodeSize, SizeSource};
use crate::names;

/// The template arguments that are tried, from the first on.
const ARGUMENTS_TRIED: usize = 2;

impl Catalog {
    /// A size that such a derived class has too is only inferred, and ends where that class has its next base.
    pub(super) fn doubted(&self, size: CodeSize, base: &Found, code: Code) -> CodeSize {
        let arguments = names::arguments(names::unqualified(&base.class.name));
        let tried = arguments.into_iter().take(ARGUMENTS_TRIED).filter(|_| size.source == SizeSource::Code);
        let doubt = |derived: Found| {
            let room = room_in(&Object::new(&derived.class).ok()?, &base.class.name)?;
            let outline = self.outline(&self.build(&derived).ok()?);
            ClassCode::new(code, &outline).size().filter(|theirs| theirs.bytes == size.bytes)?;
            let bytes = room.checked_next_multiple_of(base.class.word).unwrap_or(room).min(size.bytes);
            Some(CodeSize {
                bytes,
                source: SizeSource::Inferred,
                instruction: size.instruction.filter(|_| bytes == size.bytes),
            })
        };
        tried.filter_map(|name| self.with_table_named(name)).find_map(doubt).unwrap_or(size)
    }

    fn with_table_named(&self, name: &str) -> Option<Found> {
        let (abi, stem) = (self.program.abi(), names::stem(name));
        // This index is kept, but only Itanium's ABI has it.
        if abi.kind() == Abi::Itanium {
            return self.found_with_table(abi.tables_with_stem(stem).iter().find(|(own, _)| own == name)?.1);
        }
        let traced = abi.traced(Some(stem), None);
        let Trace::Table(table) = traced.into_iter().find(|traced| *traced.name == *name)?.trace else { return None };
        self.found_with_table(table)
    }
}

/// The bytes from a base up to the next base that is not its own. `None` if the object has no such base.
fn room_in(object: &Object, base: &str) -> Option<u64> {
    let parts = &object.subobjects;
    let index = (1..parts.len()).find(|index| *parts[*index].class.name == *base)?;
    let others =
        (1..parts.len()).filter(|other| !object.contains(index, *other) && parts[*other].root == parts[index].root);
    let distances = others.filter_map(|other| u64::try_from(parts[other].offset? - parts[index].offset?).ok());
    Some(distances.filter(|distance| *distance > 0).min().unwrap_or(u64::MAX))
}
