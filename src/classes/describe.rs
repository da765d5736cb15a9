//! Turns a class and its tables into the plain model.

use rustc_hash::FxHashMap;

use super::Catalog;
use super::catalog::Found;
use super::gaps::{self, Leaf};
use crate::abi::graph::Object;
use crate::abi::seam::{ClassTables, TableOutline, VptrPlace};
use crate::base::error::{Error, Parsed, Result};
use crate::model::{Base, Class, ClassSummary, Knowledge, Member, Vptr};

/// Gives each vptr the address point that it holds.
fn with_address_points(places: &[VptrPlace], tables: &ClassTables, word: u64) -> Vec<Vptr> {
    let tables = tables.read.as_ref().or(tables.computed.as_ref()).into_iter().flat_map(|vtable| &vtable.tables);
    let points: FxHashMap<_, _> = tables.map(|table| (table.vptr_offset as u64, table.address_point)).collect();
    let vptr = |place: &VptrPlace| Vptr {
        size: word,
        offset: place.offset,
        address_point: points.get(&place.offset).copied(),
        base: base_index(place.holder),
    };
    places.iter().map(vptr).collect()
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
        let TableOutline { symbol, address, vptr_count, slot_count } = placed.table_outline(&vptrs)?;
        let (from_code, (align, align_source)) = (self.size_from_code(found), self.alignment(found, &*placed));
        Ok(ClassSummary {
            name: class.name.to_string(),
            kind: class.kind,
            evidence: class.sources,
            size: class.size.or(from_code.map(|size| size.bytes)),
            size_source: from_code.map(|size| size.source),
            align,
            align_source,
            padding_bytes: (class.size.is_some() && gaps.opaque.is_empty())
                .then(|| gaps.padding.iter().map(|run| run.size).sum()),
            vptr_count,
            slot_count,
            vtable_symbol: symbol.map(|id| image.symbol(id).plain_name().to_owned()),
            vtable_address: address.and_then(|address| image.shown_address(address)),
            saving: None,
            saving_inferred: false,
        })
    }

    pub(super) fn build(&self, found: &Found) -> Parsed<Class> {
        let (class, placed) = (&found.class, self.place(found)?);
        let (object, vptrs) = (placed.object(), placed.vptrs());
        let ((leaves, anonymous), figures) = (gaps::leaves_and_groups(object)?, placed.figures());
        let gaps = gaps::gaps(object, &leaves, &placed.hidden_fields(&vptrs));
        let (tables, (align, align_source)) = (placed.tables()?, self.alignment(found, &*placed));
        if self.program.resolver.follows_libraries() {
            self.hint_at_undefined_parts(object, &leaves);
        }

        Ok(Class {
            name: class.name.to_string(),
            abi: self.program.abi().kind(),
            kind: class.kind,
            evidence: class.sources,
            source: class.source().cloned(),
            size: class.size,
            align,
            align_source,
            data_size: figures.data_size,
            base_size: figures.as_base[0],
            data_size_source: figures.size_source,
            pod: figures.is_pod,
            packed: figures.is_packed,
            bases: (1..object.subobjects.len()).map(|index| base(object, index, figures.as_base[index])).collect(),
            members: leaves.iter().map(|leaf| member(object, leaf)).collect::<Parsed<_>>()?,
            anonymous,
            static_members: self.static_members(object)?,
            vptrs: with_address_points(&vptrs, &tables, class.word),
            vbptrs: placed.vbptrs().map(<[_]>::to_vec),
            vtordisps: placed.vtordisps().map(<[_]>::to_vec),
            padding: gaps.padding,
            opaque: gaps.opaque,
            vtable: tables.read,
            computed_vtable: tables.computed,
            construction_vtables: tables.construction,
            vtt: tables.vtt,
            direct_bases: direct_bases(object, 0),
            code: None,
        })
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
            let advice = match class.sources.summary() {
                Knowledge::Symbols => {
                    format!("the file was built with {}", self.program.abi().kind().flag_for_no_rtti())
                }
                _ => "give the folder that holds its libraries with --sysroot".to_owned(),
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
        resolved_type: holder.details()?.resolved_field_types.get(index).cloned().unwrap_or_default(),
        declaration: ty.declaring(&field.name),
    })
}
