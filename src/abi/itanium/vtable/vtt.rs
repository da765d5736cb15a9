//! A class's VTT, and the construction vtables that it points into.

use std::sync::Arc;

use super::split::{Ends, Split};
use super::{BasesFrom, Purpose, Tables};
use crate::abi::graph::{ClassDef, Object};
use crate::abi::itanium::scanner::{Group, Table, Words};
use crate::base::error::Parsed;
use crate::loader::Address;
use crate::model::{FactSources, Vtable, VttEntry};
use crate::names;
use crate::symbols::itanium;

impl Tables<'_> {
    /// Splits the group of a complete object, and places the virtual bases that it does not tell of.
    pub fn split_complete(&self, table: &Table, class: &Arc<ClassDef>) -> Parsed<Split> {
        let read = table.group.read(self.image)?;
        let mut split = self.split(&table.group, read, class, &self.vtt_targets(table)?)?;
        split.object.compute_offsets();
        Ok(split)
    }

    pub fn label_complete(&self, table: &Table, split: &Split) -> Parsed<Vtable> {
        self.label(&table.group, split, Purpose::CompleteObject)
    }

    pub fn primary_slot_count(&self, split: &Split) -> usize {
        self.slot_count(split, 0, Purpose::CompleteObject).count
    }

    /// Where each pointer of the VTT leads.
    fn vtt_targets(&self, table: &Table) -> Parsed<Vec<Option<Address>>> {
        let words = table.vtt.map(|vtt| vtt.plain_words(self.image)).transpose()?.unwrap_or_default();
        Ok(words.into_iter().map(|word| word.address()).collect())
    }

    pub fn split(&self, group: &Group, read: Words, class: &Arc<ClassDef>, vtt: &[Option<Address>]) -> Parsed<Split> {
        let inside = vtt.iter().flatten().filter(|target| group.has_address_point(**target));
        let points: Vec<_> =
            inside.map(|target| (target.since(group.start) as u64 / read.entry_size) as usize).collect();
        Split::new(read, class, &points, Ends::of(group, self.image))
    }

    /// The construction vtables in the order of their use, and the VTT.
    pub fn construction(&self, table: &Table, object: &Object) -> Parsed<(Vec<Vtable>, Vec<VttEntry>)> {
        let (image, targets) = (self.image, self.vtt_targets(table)?);
        let mut groups = table.construction.clone();
        groups.sort_by_cached_key(|group| {
            targets
                .iter()
                .position(|target| target.is_some_and(|target| group.has_address_point(target)))
                .unwrap_or(usize::MAX)
        });
        let entry = |target: &Option<Address>| {
            let holds = |group: &Group| target.is_some_and(|target| group.has_address_point(target));
            let construction_vtable = groups.iter().position(holds);
            let group =
                construction_vtable.map(|index| &groups[index]).or(Some(&table.group).filter(|group| holds(group)));
            VttEntry {
                symbol: group.and_then(|group| group.symbol).map(|id| image.symbol(id).plain_name().to_owned()),
                address_point: group.zip(*target).map(|(group, target)| target.since(group.start) as u64),
                construction_vtable,
            }
        };
        let vtables = groups.iter().map(|group| self.construction_vtable(table, group, object, &targets));
        Ok((vtables.collect::<Parsed<_>>()?, targets.iter().map(entry).collect()))
    }

    fn construction_vtable(
        &self,
        table: &Table,
        group: &Group,
        object: &Object,
        vtt: &[Option<Address>],
    ) -> Parsed<Vtable> {
        let image = self.image;
        let (read, symbol) = (group.read(image)?, group.symbol.map(|id| image.symbol(id).plain_name()));
        let stated = symbol.and_then(|symbol| itanium::construction_offset(symbol, &table.mangled));
        let name = match &read.typeinfo {
            Some(typeinfo) => itanium::type_name(&typeinfo.mangled(image)?),
            None => symbol.and_then(itanium::base_under_construction).unwrap_or_default(),
        };
        let is_there = |offset: Option<i64>| stated.is_none() || offset == stated.map(|stated| stated as i64);
        let bases = || object.subobjects[1..].iter().filter(|base| is_there(base.offset));
        let base = bases()
            .find(|base| *base.class.name == *name)
            .or_else(|| bases().find(|base| names::stem(&base.class.name) == names::stem(&name)));
        let class = match (base, &read.typeinfo) {
            (Some(base), _) => base.class.clone(),
            (None, Some(typeinfo)) => self.classes.described(&typeinfo.into(), BasesFrom::Any)?,
            (None, None) => self.classes.opaque(&name, FactSources::ONLY_VTABLE)?,
        };
        let split = self.split(group, read, &class, vtt)?;
        // A base finds its virtual bases where the complete object has them.
        let by_virtual_base = || {
            let shared = &class.virtual_bases.first()?.name;
            let offset_in = |object: &Object| object.subobjects[object.virtual_base(shared)?].offset;
            u64::try_from(offset_in(object)? - offset_in(&split.object)?).ok()
        };
        Ok(Vtable { base_offset: stated.or_else(by_virtual_base), ..self.label(group, &split, Purpose::Construction)? })
    }
}
