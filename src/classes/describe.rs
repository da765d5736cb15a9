//! Turns a class and its tables into the plain model.

use rustc_hash::FxHashMap;

use super::Catalog;
use super::catalog::Found;
use super::gaps::{self, Leaf};
use crate::error::{Error, Parsed, Result};
use crate::itanium::layout::Object;
use crate::itanium::vtable::{Split, computed_vtable};
use crate::model::{Base, Class, ClassSummary, Knowledge, Member, Provenance, Vptr, Vtable, VttEntry};

/// A class with its virtual bases placed: as its vtable says, or else by the ABI's rules.
pub enum PlacedObject {
    Read(Split),
    Computed(Object),
}

struct VptrPlace {
    offset: u64,
    /// The innermost subobject that is known to hold it.
    holder: usize,
}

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

impl PlacedObject {
    pub fn object(&self) -> &Object {
        match self {
            Self::Read(split) => &split.object,
            Self::Computed(object) => object,
        }
    }

    /// By offset.
    fn vptrs(&self) -> Vec<VptrPlace> {
        let object = self.object();
        let mut owners: Vec<_> = match self {
            Self::Read(split) => split.vptrs().map(|(offset, owner)| (Some(offset), owner)).collect(),
            Self::Computed(_) => Vec::new(),
        };
        owners.extend(object.table_owners().into_iter().map(|owner| (object.subobjects[owner].offset, Some(owner))));

        let innermost = |offset, owner| {
            object.primary_chain(owner).take_while(|link| object.subobjects[*link].offset == Some(offset)).last()
        };
        let locate = |(offset, owner): (Option<i64>, Option<usize>)| {
            let holder = owner.and_then(|owner| innermost(offset?, owner)).unwrap_or(0);
            Some(VptrPlace { offset: u64::try_from(offset?).ok()?, holder })
        };
        let mut vptrs: Vec<_> = owners.into_iter().filter_map(locate).collect();
        vptrs.sort_by_key(|place| place.offset);
        vptrs.dedup_by_key(|place| place.offset);
        vptrs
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

    pub fn place(&self, found: &Found) -> Parsed<PlacedObject> {
        let Some(table) = found.table.map(|id| self.program.directory().table(id)) else {
            let mut object = Object::new(&found.class)?;
            object.compute_offsets();
            return Ok(PlacedObject::Computed(object));
        };
        self.program.tables().split_complete(table, &found.class).map(PlacedObject::Read)
    }

    fn summary(&self, found: &Found) -> Parsed<ClassSummary> {
        let (class, image, placed) = (&found.class, &self.program.own().image, self.place(found)?);
        let (object, vptrs) = (placed.object(), placed.vptrs());
        let gaps = gaps::gaps(object, &gaps::leaves(object)?, vptrs.iter().map(|place| place.offset));
        let group = found.table.map(|id| self.program.directory().table(id).group);
        let (vptr_count, slot_count) = match &placed {
            PlacedObject::Read(split) if split.vptrs().next().is_some() => {
                (Some(vptrs.len()), Some(self.program.tables().primary_slot_count(split)))
            }
            _ => (class.is_defined.then(|| object.table_owners().len()), class.slot_count()),
        };
        Ok(ClassSummary {
            name: class.name.to_string(),
            kind: class.kind,
            evidence: class.knowledge,
            size: class.size,
            align: class.alignment.map(|alignment| alignment.whole),
            padding_bytes: (class.size.is_some() && gaps.opaque.is_empty())
                .then(|| gaps.padding.iter().map(|run| run.size).sum()),
            vptr_count,
            slot_count,
            vtable_symbol: group.and_then(|group| group.symbol).map(|id| image.symbol(id).plain_name().to_owned()),
            vtable_address: group.and_then(|group| image.shown_address(group.start)),
            saving: None,
        })
    }

    fn build(&self, found: &Found) -> Parsed<Class> {
        let (class, placed) = (&found.class, self.place(found)?);
        let (object, vptrs) = (placed.object(), placed.vptrs());
        let ((leaves, anonymous), sizes) = (gaps::leaves_and_groups(object)?, object.data_sizes());
        let gaps = gaps::gaps(object, &leaves, vptrs.iter().map(|place| place.offset));
        let tables = self.class_tables(found, &placed)?;
        if self.program.resolver.follows_libraries() {
            self.hint_at_undefined_parts(object, &leaves);
        }

        let is_sized = sizes.as_base[0].is_some();
        Ok(Class {
            name: class.name.to_string(),
            kind: class.kind,
            evidence: class.knowledge,
            source: class.source().cloned(),
            size: class.size,
            align: class.alignment.map(|alignment| alignment.whole),
            align_source: align_source(object),
            data_size: sizes.whole,
            base_size: sizes.as_base[0],
            data_size_source: is_sized.then_some(sizes.source),
            pod: (class.knowledge == Knowledge::Dwarf).then(|| class.pod.is_likely()),
            packed: class.alignment.is_some_and(|alignment| alignment.is_packed),
            bases: (1..object.subobjects.len()).map(|index| base(object, index, sizes.as_base[index])).collect(),
            members: leaves.iter().map(|leaf| member(object, leaf)).collect::<Parsed<_>>()?,
            anonymous,
            static_members: self.static_members(object)?,
            vptrs: tables.vptrs(&vptrs, class.word),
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
            let advice = if class.knowledge == Knowledge::Symbols {
                "the file was built with -fno-rtti"
            } else {
                "give the folder that holds its libraries with --sysroot"
            };
            self.program.diagnostics().hint(format!("some bases are unknown: {advice}"));
        }
    }
}

fn align_source(object: &Object) -> Option<Provenance> {
    Some(match object.class().alignment?.source {
        Provenance::Computed if !object.has_regular_virtual_bases() => Provenance::Inferred,
        source => source,
    })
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
        evidence: part.class.knowledge,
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
