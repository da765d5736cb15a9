//! The size of a class, from the best evidence that its code has.

use super::ClassCode;
use super::slots::{DeleteTrust, DeletedSize, is_object_size};
use crate::loader::SymbolKind;
use crate::model::{CodeSize, SizeSource};

impl ClassCode<'_> {
    pub fn size(&self) -> Option<CodeSize> {
        self.stated_by_destructor().or_else(|| self.of_objects()).or_else(|| self.of_doubtful_delete())
    }

    fn deleted_sizes(&self) -> impl Iterator<Item = DeletedSize> {
        let all = self.slots.iter().flatten().filter_map(|slot| slot.deleted);
        all.filter(|deleted| deleted.bytes >= self.hidden_end())
    }

    fn has_room_for_methods(&self, bytes: u64) -> bool {
        self.used_by_methods().extent() <= bytes
    }

    /// Whether its own methods use the last word of that size, which then is no larger object's.
    pub fn methods_fill(&self, bytes: u64) -> bool {
        self.used_by_methods().extent().max(self.hidden_end()).next_multiple_of(self.code.word()) == bytes
    }

    fn stated_by_destructor(&self) -> Option<CodeSize> {
        let best = self.deleted_sizes().min_by_key(|deleted| deleted.trust)?;
        let is_stated = best.trust == DeleteTrust::Sure
            || best.trust == DeleteTrust::Likely && self.has_room_for_methods(best.bytes);
        is_stated.then_some(CodeSize {
            bytes: best.bytes,
            source: SizeSource::Code,
            instruction: Some(best.instruction.0),
        })
    }

    fn of_doubtful_delete(&self) -> Option<CodeSize> {
        let best = self.deleted_sizes().find(|deleted| self.has_room_for_methods(deleted.bytes))?;
        Some(CodeSize { bytes: best.bytes, source: SizeSource::Inferred, instruction: Some(best.instruction.0) })
    }

    /// An object that starts with the class is at least as large as that, so the least one counts.
    /// An abstract class has no objects: what looks like one is of a derived class whose vptr was missed.
    fn of_objects(&self) -> Option<CodeSize> {
        if self.outline.is_abstract {
            return None;
        }
        let by_callers = self.allocations_by_callers();
        let allocated = self.construction().allocations.iter().chain(&by_callers).map(|allocation| CodeSize {
            bytes: allocation.bytes,
            source: SizeSource::Inferred,
            instruction: Some(allocation.instruction.0),
        });
        let fits = |size: &CodeSize| {
            self.outline.tables.is_empty() || size.bytes >= self.hidden_end() && is_object_size(&self.code, size.bytes)
        };
        allocated
            .chain(self.sizes_of_symbols())
            .filter(fits)
            .min_by_key(|size| (size.bytes, size.source, size.instruction))
    }

    /// A symbol may be for an array, or for a larger class. It states the size only if the methods use its last word.
    fn sizes_of_symbols(&self) -> impl Iterator<Item = CodeSize> {
        let image = self.code.image;
        let objects = self.construction().static_objects.iter().filter(|_| image.has_sizes());
        let symbols = objects.flat_map(|object| image.symbols_at(*object));
        let variables = symbols
            .filter(|symbol| symbol.kind == SymbolKind::Data && !crate::symbols::is_made_by_compiler(&symbol.name));
        variables.map(move |symbol| {
            let source = if self.methods_fill(symbol.size) { SizeSource::Code } else { SizeSource::Inferred };
            CodeSize { bytes: symbol.size, source, instruction: None }
        })
    }
}
