//! Turns a class and its tables into the plain model.

use rustc_hash::FxHashMap;

use super::Catalog;
use super::catalog::Found;
use super::gaps::{self, Leaf};
use super::placed::{PlacedObject, VptrPlace};
use crate::abi::graph::Object;
use crate::abi::itanium::vtable::{ClassSource, computed_vtable};
use crate::base::error::{Error, Parsed, Result};
use crate::model::{Abi, Base, Class, ClassSummary, Knowledge, Member, Vptr, Vtable, VttEntry};

/// The tables of a class: those in the file, or else the vtable that the ABI prescribes.
#[derive(Default)]
struct ClassTables {
    read: Option<Vtable>,
    computed: Option<Vtable>,
    construction: Vec<Vtable>,
    vtt: Vec<VttEntry>,
}

impl ClassTables {
    /// Gives each vptr the address point that it holds.
    fn vptrs(&self, places: &[VptrPlace], word: u64) -> Vec<Vptr> {
        let tables = self.read.as_ref().or(self.computed.as_ref()).into_iter().flat_map(|vtable| &vtable.tables);
        let points: FxHashMap<_, _> = tables.map(|table| (table.vptr_offset as u64, table.address_point)).collect();
        let vptr = |place: &VptrPlace| Vptr {
            size: word,
            offset: place.offset,
            address_point: points.get(&place.offset).copied(),
            base: base_index(place.holder),
        };
        places.iter().map(vptr).collect()
    }
}

/// The model leaves the object itself out of its list of bases.
fn base_index(subobject: usize) -> Option<usize> {
    subobject.checked_sub(1)
}

impl Catalog {
    pub fn describe(&self, found: &Found) -> Result<Class> {
        self.build(found).map_err(|damage| {
            Error::file(self.program.path(), format!("class {} cannot be read: {damage}", found.class.name))
        })
    }

    /// As [`Self::describe`], for one of many: a class that cannot be read costs a warning.
    pub fn describe_or_warn(&self, found: &Found) -> Option<Class> {
        self.build(found).map_err(|damage| self.warn_of(&found.class.name, &damage)).ok()
    }

    /// One line of a listing. It spells no member's type and no function's name.
    pub fn summarise(&self, found: &Found) -> Option<ClassSummary> {
        self.summary(found).map_err(|damage| self.warn_of(&found.class.name, &damage)).ok()
    }

    fn summary(&self, found: &Found) -> Parsed<ClassSummary> {
        let (class, image, placed) = (&found.class, &self.program.own().image, self.place(found)?);
        let (object, vptrs) = (placed.object(), placed.vptrs());
        let gaps = gaps::gaps(object, &gaps::leaves(object)?, &placed.hidden_fields(&vptrs));
        let group = found.table.map(|id| self.program.directory().table(id).group);
        let vftable = placed.microsoft().and_then(|placed| placed.vfptrs.iter().find_map(|vfptr| vfptr.table));
        let (symbol, address) = match vftable {
            Some(table) => (table.symbol, Some(table.address)),
            None => (group.and_then(|group| group.symbol), group.map(|group| group.start)),
        };
        let (vptr_count, slot_count) = match (&placed, self.program.own().microsoft()) {
            (PlacedObject::Microsoft(placed), Some(tables)) => {
                let slots = tables.slot_count(placed, &|name| self.program.resolver.named(name))?;
                (slots.map(|_| vptrs.len()), slots)
            }
            (PlacedObject::Read(split), _) if split.vptrs().next().is_some() => {
                (Some(vptrs.len()), Some(self.program.tables().primary_slot_count(split)))
            }
            _ => (class.is_defined.then(|| object.table_owners().len()), class.slot_count()),
        };
        Ok(ClassSummary {
            name: class.name.to_string(),
            kind: class.kind,
            evidence: class.sources,
            size: class.size,
            align: placed.align(),
            padding_bytes: (class.size.is_some() && gaps.opaque.is_empty())
                .then(|| gaps.padding.iter().map(|run| run.size).sum()),
            vptr_count,
            slot_count,
            vtable_symbol: symbol.map(|id| image.symbol(id).plain_name().to_owned()),
            vtable_address: address.and_then(|address| image.shown_address(address)),
            saving: None,
        })
    }

    fn build(&self, found: &Found) -> Parsed<Class> {
        let (class, placed) = (&found.class, self.place(found)?);
        let (object, vptrs) = (placed.object(), placed.vptrs());
        let ((leaves, anonymous), figures) = (gaps::leaves_and_groups(object)?, self.figures(&placed));
        let gaps = gaps::gaps(object, &leaves, &placed.hidden_fields(&vptrs));
        let tables = self.class_tables(found, &placed)?;
        if self.program.resolver.follows_libraries() {
            self.hint_at_undefined_parts(object, &leaves);
        }

        let microsoft = placed.microsoft();
        Ok(Class {
            name: class.name.to_string(),
            abi: if microsoft.is_some() { Abi::Msvc } else { Abi::Itanium },
            kind: class.kind,
            evidence: class.sources,
            source: class.source().cloned(),
            size: class.size,
            align: placed.align(),
            align_source: figures.align_source,
            data_size: figures.data_size,
            base_size: figures.as_base[0],
            data_size_source: figures.size_source,
            pod: (class.sources.has_members() && microsoft.is_none()).then(|| class.pod.is_likely()),
            packed: figures.is_packed,
            bases: (1..object.subobjects.len()).map(|index| base(object, index, figures.as_base[index])).collect(),
            members: leaves.iter().map(|leaf| member(object, leaf)).collect::<Parsed<_>>()?,
            anonymous,
            static_members: self.static_members(object)?,
            vptrs: tables.vptrs(&vptrs, class.word),
            vbptrs: microsoft.map(|placed| placed.vbptrs.clone()),
            vtordisps: microsoft.map(|placed| placed.vtordisps.clone()),
            padding: gaps.padding,
            opaque: gaps.opaque,
            vtable: tables.read,
            computed_vtable: tables.computed,
            construction_vtables: tables.construction,
            vtt: tables.vtt,
            direct_bases: direct_bases(object, 0),
        })
    }

    fn class_tables(&self, found: &Found, placed: &PlacedObject) -> Parsed<ClassTables> {
        if let Some((tables, placed)) = self.program.own().microsoft().zip(placed.microsoft()) {
            return Ok(match tables.vtable(placed, &|name| self.program.resolver.named(name))? {
                Some(read) if read.address.is_some() => ClassTables { read: Some(read), ..ClassTables::default() },
                computed => ClassTables { computed, ..ClassTables::default() },
            });
        }
        let (PlacedObject::Read(split), Some(id)) = (placed, found.table) else {
            return Ok(ClassTables {
                computed: computed_vtable(placed.object(), &self.program.resolver)?,
                ..ClassTables::default()
            });
        };
        let (tables, table) = (self.program.tables(), self.program.directory().table(id));
        let read = tables.label_complete(table, split)?;
        let (construction, vtt) = tables.construction(table, &split.object)?;
        Ok(ClassTables { read: Some(read), computed: None, construction, vtt })
    }

    fn hint_at_undefined_parts(&self, object: &Object, leaves: &[Leaf]) {
        let class = object.class();
        let has_undefined_part = !class.is_defined || leaves.iter().any(|leaf| leaf.field().size.is_none());
        if has_undefined_part && self.program.debug_info().is_some() {
            let flag = class.compiler.flag_for_whole_classes();
            self.program.diagnostics().hint(format!(
                "the debug information only declares some of these classes: install the debug package of the library that defines them, name it with --debug-file, or rebuild with {flag}"
            ));
        } else if !class.has_known_bases {
            let advice = if class.sources.summary() == Knowledge::Symbols {
                if class.microsoft.is_some() {
                    "the file was built with /GR-"
                } else {
                    "the file was built with -fno-rtti"
                }
            } else {
                "give the folder that holds its libraries with --sysroot"
            };
            self.program.diagnostics().hint(format!("some bases are unknown: {advice}"));
        }
    }
}

fn direct_bases(object: &Object, index: usize) -> Vec<usize> {
    object.subobjects[index].direct_bases.iter().copied().filter_map(base_index).collect()
}

fn base(object: &Object, index: usize, size: Option<u64>) -> Base {
    let part = &object.subobjects[index];
    let offset = part.offset.and_then(|offset| u64::try_from(offset).ok());
    Base {
        name: part.class.name.to_string(),
        offset,
        is_virtual: part.is_virtual,
        offset_source: offset.map(|_| part.source),
        size,
        primary: object.is_primary(index),
        evidence: part.class.sources,
        parent: part.parent.and_then(base_index),
        direct_bases: direct_bases(object, index),
    }
}

fn member(object: &Object, leaf: &Leaf) -> Parsed<Member> {
    let (field, (holder, index)) = (leaf.field(), leaf.holder);
    let ty = holder.details()?.field_types.get(index).ok_or("a member has no type")?;
    Ok(Member {
        name: field.name.clone(),
        owner: object.subobjects[leaf.subobject].class.name.to_string(),
        type_name: ty.type_name(),
        offset: leaf.start.map(|start| start + field.offset()),
        size: field.end().map(|end| end - field.offset()),
        bit_offset: field.width.and(leaf.first_bit()).map(|bit| bit.0),
        bit_size: field.width.map(|width| width.0),
        base: base_index(leaf.subobject),
        anonymous: leaf.anonymous,
        is_atomic: field.is_any_atomic(),
        count: field.count,
        position: leaf.position,
        declaration: ty.declaring(&field.name),
    })
}
