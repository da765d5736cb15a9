//! The classes that vtables and typeinfo objects name.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ItaniumBinary;
use crate::abi::itanium::scanner::{Table, Typeinfo, TypeinfoRef};
use crate::abi::seam::{AbiContext, CxxAbi, TableId, TableReach, Trace, Traced};
use crate::loader::Address;
use crate::names;
use crate::symbols::itanium::{self, NameKind};
use crate::symbols::may_mention;

pub(super) fn traced(mangled: &str, trace: Trace) -> Traced {
    Traced { name: itanium::type_name(mangled).into(), trace }
}

impl<'a> ItaniumBinary<'a> {
    pub(super) fn all_traced(&self) -> Vec<Traced> {
        let tables = self.directory().tables().map(|(id, table)| (&table.mangled, Trace::Table(id)));
        let typeinfos = self.typeinfos_without_table().iter().map(|(mangled, at)| (mangled, Trace::Rtti(*at)));
        let all: Vec<_> = tables.chain(typeinfos).collect();
        all.into_par_iter().map(|(mangled, trace)| traced(mangled, trace)).collect()
    }

    /// Only likely names are demangled.
    pub(super) fn traced_with_stem(&self, stem: &str) -> Vec<Traced> {
        let (tables, is_likely) = (self.tables_with_stem(stem), may_mention(stem));
        let tables = tables.iter().map(|(name, id)| Traced { name: name.as_str().into(), trace: Trace::Table(*id) });
        let likely = self.typeinfos_without_table().iter().filter(|(mangled, _)| is_likely(mangled));
        let typeinfos = likely.map(|(mangled, at)| traced(mangled, Trace::Rtti(*at)));
        tables.chain(typeinfos.filter(|traced| names::stem(&traced.name) == stem)).collect()
    }

    /// Each with its mangled type.
    fn typeinfos_without_table(&self) -> &'a [(String, Address)] {
        let (directory, AbiContext { input, image, diagnostics, .. }) = (self.directory(), self.context);
        let named = |at: &Address| {
            let mangled = TypeinfoRef::Here(*at).mangled(image);
            let mangled = mangled.map_err(|damage| diagnostics.warn(&input.path, damage)).ok()?;
            directory.of_type(&mangled).is_empty().then_some((mangled, *at))
        };
        self.state.lone_typeinfos.get_or_init(|| directory.typeinfos.iter().filter_map(named).collect())
    }

    pub(super) fn typeinfos_by_name(&self) -> FxHashMap<String, Address> {
        let image = self.context.image;
        let by_symbol = self.state.symbols.of_kind(image, NameKind::Typeinfo).filter_map(|id| image.symbol(id).address);
        let scanned = self.scan().into_iter().flat_map(|scan| scan.typeinfos.iter().copied());
        let named = |at| Some((itanium::type_name(&TypeinfoRef::Here(at).mangled(image).ok()?), at));
        by_symbol.chain(scanned).filter(|at| Typeinfo::is_at(image, *at)).filter_map(named).collect()
    }

    pub(super) fn all_reaches(&self) -> Vec<TableReach> {
        let tables: Vec<_> = self.directory().tables().chain(self.directory().nameless()).collect();
        tables.into_par_iter().map(|(id, table)| self.reach(id, table)).collect()
    }

    fn reach(&self, id: TableId, table: &Table) -> TableReach {
        let extents = table.construction.iter().chain([&table.group]).map(|group| group.start.0..=group.end().0);
        // On ARM a pointer to a function is not quite the address of its code.
        let both_forms = |to: Address| [to.0, self.context.image.machine.code_address(to.0)];
        let mut targets: Vec<_> = self.targets(id).into_iter().flat_map(both_forms).collect();
        targets.dedup();
        TableReach { table: id, extents: extents.collect(), targets }
    }
}
