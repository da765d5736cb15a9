//! Finds the functions, variables and typedefs of a PDB. Only public symbols have mangled names, and only others have types.

use std::sync::Arc;

use pdb2::PdbInternalSectionOffset;
use rustc_hash::FxHashMap;

use super::Pdb;
use super::records::{Cursor, TypeIndex, TypeRecord};
use super::streams::{S_PUB32, read_place, visit_globals, visit_modules};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{Entity, EntityId, EntityKind, TypeId};
use crate::names;
use crate::symbols::msvc::{self, DecoratedMethod, respelled};

const S_UDT: u16 = 0x1108;
const S_GDATA32: u16 = 0x110d;
const S_GPROC32: u16 = 0x1110;
const S_GTHREAD32: u16 = 0x1113;

/// Links to other symbols, and the extents of its code, come before a function's type.
const FUNCTION_TYPE_OFFSET: usize = 24;

/// A function or a variable that other units can refer to.
struct DescribedSymbol {
    /// Qualified, and without parameters.
    name: String,
    ty: TypeIndex,
}

#[derive(Default)]
pub struct EntityIndex {
    places: FxHashMap<String, PdbInternalSectionOffset>,
    /// `/OPT:ICF` gives several functions one place.
    by_place: FxHashMap<PdbInternalSectionOffset, Vec<DescribedSymbol>>,
}

impl EntityIndex {
    fn add(&mut self, kind: u16, mut record: Cursor) -> Parsed<()> {
        let (ty, place) = match kind {
            S_PUB32 => {
                let place = read_place(record.skip(4)?)?;
                self.places.insert(record.name().text().into_owned(), place);
                return Ok(());
            }
            S_GDATA32 | S_GTHREAD32 => (record.index()?, read_place(&mut record)?),
            S_GPROC32 => {
                let found = (record.skip(FUNCTION_TYPE_OFFSET)?.index()?, read_place(&mut record)?);
                record.skip(1)?;
                found
            }
            _ => return Ok(()),
        };
        self.by_place.entry(place).or_default().push(DescribedSymbol { name: record.name().text().into_owned(), ty });
        Ok(())
    }
}

/// An id is the type, above that of the class if it is a static data member.
fn entity_id(ty: TypeIndex, class: Option<TypeIndex>) -> EntityId {
    EntityId(u64::from(ty.0) << 32 | u64::from(class.unwrap_or(TypeIndex::NONE).0))
}

/// A symbol tells `long double` from `double`, but a PDB has one type for both.
fn as_double(text: &str) -> String {
    text.replace("long double", "double")
}

/// A method's signature, without the class's template arguments that a constructor or a destructor may repeat.
fn comparable(signature: &str, class: &str) -> String {
    let (tilde, rest) = signature.split_at(usize::from(signature.starts_with('~')));
    match rest.strip_prefix(names::unqualified(class)) {
        Some(parameters) => as_double(&[tilde, names::stem(class), parameters].concat()),
        None => as_double(signature),
    }
}

impl Pdb {
    fn read_entities(&self) -> Parsed<EntityIndex> {
        let mut index = EntityIndex::default();
        visit_globals(&self.file, &mut |kind, record| index.add(kind, record))?;
        visit_modules(&self.file, &mut |kind, record| index.add(kind, record))?;
        // On x86 the linker sees `_f` or `_f@8` where a DLL exports `f`.
        let plain = index.places.iter().filter(|(name, _)| self.machine.word == 4 && !msvc::is_decorated(name));
        let plain: Vec<_> = plain.map(|(name, place)| (msvc::c_name(name).to_owned(), *place)).collect();
        plain.into_iter().for_each(|(name, place)| _ = index.places.entry(name).or_insert(place));
        Ok(index)
    }

    pub(super) fn entity_of(&self, symbol: &str) -> Option<EntityId> {
        self.by_declaration(symbol).or_else(|| self.by_place(symbol))
    }

    /// A member function is in the list of its class, even where the linker folded it with another.
    fn by_declaration(&self, symbol: &str) -> Option<EntityId> {
        let DecoratedMethod { class, signature, .. } = DecoratedMethod::parse(symbol)?;
        let list = self.types.fields(self.tagged(self.named(&class)?).ok()?.fields).ok()?;
        let alike = list
            .methods
            .iter()
            .filter(|method| signature.as_bytes().starts_with(&method.name.0[..method.name.0.len().min(1)]));
        let wanted = comparable(&signature, &class);
        let mut named =
            alike.filter(|method| self.signature(method).is_ok_and(|own| comparable(&own, &class) == wanted));
        named.next().map(|method| entity_id(method.ty, None))
    }

    fn by_place(&self, symbol: &str) -> Option<EntityId> {
        let index = self.entities.get_or_init(|| self.or_warn("symbols", self.read_entities()));
        let there = index.by_place.get(index.places.get(symbol)?)?;
        let readable = msvc::demangle(symbol).unwrap_or_else(|| msvc::c_name(symbol).to_owned());
        let name = names::entity_name(&readable);
        let identifier = names::stem(name);

        let likely = there.iter().filter(|other| other.name.contains(identifier)).take(limits::SLOT_ALIASES);
        let is_it = |other: &&DescribedSymbol| match self.types.record(other.ty) {
            _ if respelled(&other.name) != name => false,
            // lld keeps only one of the functions that it folds, which may be another overload.
            Ok(TypeRecord::Function(function)) if msvc::is_decorated(symbol) => self
                .spell_parameters(&function)
                .is_ok_and(|parameters| as_double(&readable).ends_with(&as_double(&parameters))),
            _ => true,
        };
        let found = likely.into_iter().find(is_it)?;
        let scope = name.strip_suffix(names::unqualified(name)).and_then(|scope| scope.strip_suffix("::"));
        Some(entity_id(found.ty, scope.and_then(|scope| self.named(scope))))
    }

    pub(super) fn entity(&self, id: EntityId) -> Parsed<Entity> {
        let (ty, holder) = (TypeIndex((id.0 >> 32) as u32), TypeIndex(id.0 as u32));
        let (kind, class) = match self.types.record(ty)? {
            _ if ty == TypeIndex::NONE => (EntityKind::Untyped, None),
            TypeRecord::Function(function) => {
                let prototype = self.prototype(&function)?;
                (EntityKind::Function { prototype, takes_this: function.this.is_some() }, function.class)
            }
            _ => {
                let variable = EntityKind::Variable { ty: self.type_id(ty)?, is_const: self.is_const(ty)? };
                (variable, Some(holder).filter(|holder| *holder != TypeIndex::NONE))
            }
        };
        Ok(Entity { kind, class: class.map(TypeId::from), source: None })
    }

    /// Those that lead to a class of another name. Every class has one of its own name too.
    pub(super) fn class_typedefs(&self) -> &[(Arc<str>, TypeId)] {
        self.typedefs.get_or_init(|| {
            let mut typedefs = Vec::new();
            let visited = visit_globals(&self.file, &mut |kind, mut record| {
                if kind == S_UDT
                    && let Ok((class, TypeRecord::Tagged(tagged))) = self.bare(record.index()?)
                    && let name = record.name()
                    && tagged.is_class()
                    && name != tagged.name
                {
                    typedefs.push((respelled(&name.text()).into(), class.into()));
                }
                Ok(())
            });
            self.or_warn("typedefs", visited);
            typedefs.sort();
            typedefs.dedup();
            typedefs
        })
    }
}
