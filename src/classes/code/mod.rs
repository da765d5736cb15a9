//! Completes a class that has no definition from the machine code.

mod labels;
mod methods;
mod nameless;
mod outline;
mod owners;
mod recurring;
mod shared;

pub use methods::MethodIndex;
pub use nameless::NamelessTables;
pub use shared::ControlBlocks;

use super::catalog::Found;
use super::{Catalog, Inspector, Shown};
use crate::base::error::{ErrorKind, Result};
use crate::code::{ClassCode, Code, allocations_for_imports};
use crate::loader::Address;
use crate::model::{Class, CodeFacts, CodeSize, Constructor, FactSource, ImportAllocation, SizeSource};
use crate::symbols::MemberFunction;
use crate::symbols::query::Query;

impl Catalog {
    /// The binary's code, if that can tell something new of a class.
    fn code_for(&self, found: &Found) -> Option<Code<'_>> {
        let is_undefined = found.class.size.is_none() && !found.class.sources.has_members();
        let is_own = found.table.is_some() || self.program.debug_info().is_none();
        if is_undefined && is_own { self.program.own().code() } else { None }
    }

    /// The size that the code gives a class. `None` for one that has a definition.
    pub fn size_from_code(&self, found: &Found) -> Option<CodeSize> {
        let code = self.code_for(found)?;
        let outline = self.outline(&self.build(found).ok()?);
        let size = self.best_size(&ClassCode::new(code, &outline), found, code);
        self.warn_of_unread_code(code);
        size
    }

    /// Whether a verdict or a count can rest on a size from the code.
    ///
    /// An allocation may be for an object that only starts with the class. Without a vptr, it may be a subclass's too.
    pub fn can_rely_on(&self, size: CodeSize, found: &Found) -> bool {
        let is_filled = || {
            let outline = self.outline(&self.build(found).ok()?);
            Some(ClassCode::new(self.code_for(found)?, &outline).methods_fill(size.bytes))
        };
        size.source == SizeSource::Code || found.table.is_some() && is_filled() == Some(true)
    }

    fn best_size(&self, own: &ClassCode, found: &Found, code: Code) -> Option<CodeSize> {
        own.size().map(|size| self.doubted(size, found, code)).or_else(|| self.size_when_shared(found, code))
    }

    /// Adds the classes that a query fits and that only code shows: by their methods, or by a vtable without a name.
    pub fn with_classes_of_code(&self, mut known: Vec<Found>, typed: &str, shown: Shown) -> Vec<Found> {
        let query = Query::parse(typed);
        // The `*` of `Box<char*>` is no wildcard once a class has that very name.
        let is_glob = query.is_glob() && !known.iter().any(|found| *found.class.name == *query.text());
        let is_wanted = self.program.debug_info().is_none() && (known.is_empty() || is_glob);
        if let Some(code) = is_wanted.then(|| self.program.own().code()).flatten() {
            known.extend(self.classes_of_methods(typed, shown).into_iter().chain(self.nameless_classes(&query, code)));
            known.sort_by(|a, b| a.class.name.cmp(&b.class.name));
        }
        known
    }

    /// As [`Self::select`], with those classes too.
    pub fn select_with_code(&self, typed: &str, shown: Shown) -> Result<Vec<Found>> {
        match self.select(typed, shown) {
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass => {
                Some(self.with_classes_of_code(Vec::new(), typed, shown)).filter(|found| !found.is_empty()).ok_or(miss)
            }
            found => Ok(self.with_classes_of_code(found?, typed, shown)),
        }
    }

    /// Its `sizeof`, from its definition or else from the code.
    pub fn size_of(&self, found: &Found) -> Option<u64> {
        found.class.size.or_else(|| Some(self.size_from_code(found)?.bytes))
    }

    /// What the binary allocates for the classes that its libraries construct.
    pub fn allocations_for_imports(&self) -> Vec<ImportAllocation> {
        let Some(code) = self.program.own().code() else { return Vec::new() };
        let allocations = allocations_for_imports(&code);
        self.warn_of_unread_code(code);
        allocations
    }

    fn warn_of_unread_code(&self, code: Code) {
        if code.is_past_limit() {
            let cause = "its functions overlap past the limit, so some of its code is not read";
            self.program.diagnostics().warn(self.program.path(), cause);
        }
    }

    fn constructor_at(&self, address: Address, class: &str) -> Constructor {
        let image = &self.program.own().image;
        let mut names = self.methods_of(class).into_iter().map(|id| image.symbol(id));
        let named =
            names.find(|symbol| symbol.address == Some(address) && MemberFunction::is_constructor(&symbol.name));
        Constructor { address: address.0, symbol: named.map(|symbol| symbol.plain_name().to_owned()) }
    }
}

impl Inspector<'_> {
    /// The class with all that is known of it, and no further view.
    pub fn class(&self, found: &Found) -> Result<Class> {
        Ok(self.with_code(found, self.binary.describe(found)?))
    }

    /// A class that has a definition stays as it is.
    pub(super) fn with_code(&self, found: &Found, mut class: Class) -> Class {
        let Some(code) = self.binary.code_for(found) else { return class };
        let outline = self.binary.outline(&class);
        let own = ClassCode::new(code, &outline);
        let size = self.binary.best_size(&own, found, code);
        let (accessed, extent) = own.accessed(size.map(|size| size.bytes));

        let mut bases = self.bases_alone(found);
        if let inferred @ [_, ..] = &self.binary.inferred_bases(found, &outline, code)[..] {
            nameless::add_bases(&mut class, inferred);
            bases = inferred.iter().map(|base| self.described(base)).collect();
        }
        class.size = size.map(|size| size.bytes);
        class.evidence.size = size.map(|_| FactSource::Code);
        let accessed = owners::with_owners(&class, accessed, &bases);
        let base_ends = class.bases.iter().filter_map(|base| base.offset?.checked_add(base.size.unwrap_or(1)));
        let extent = accessed.iter().map(|access| access.span().end()).chain(base_ends).fold(extent, u64::max);
        class.code = Some(CodeFacts {
            size_source: size.map(|size| size.source),
            size_instruction: size.and_then(|size| size.instruction),
            min_size: Some(extent).filter(|extent| size.is_none() && *extent > 0),
            accessed,
            constructors: own.constructors().iter().map(|at| self.binary.constructor_at(*at, &class.name)).collect(),
        });
        class.opaque = owners::untouched(&class);
        labels::label_slots(&mut class, &own, &bases);
        self.binary.warn_of_unread_code(code);
        class
    }
}
