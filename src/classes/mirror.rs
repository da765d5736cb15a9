//! Gathers classes with all that they hold, for a header in another language.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::catalog::Found;
use super::gaps::{self, Leaf};
use super::inspector::Inspector;
use crate::abi::graph::Object;
use crate::base::error::Parsed;
use crate::model::mirror::{Material, Mirror, PrimitivePrototype, Storage};

struct Gathering<'a> {
    inspector: &'a Inspector<'a>,
    mirrors: Vec<Mirror>,
    /// By the address of a description, which the inspector keeps alive.
    indices: FxHashMap<usize, usize>,
}

impl Inspector<'_> {
    /// Each class after those of its members. One that cannot be read costs a warning.
    pub fn mirrors(&self, classes: &[Found]) -> Vec<Mirror> {
        let mut gathering = Gathering { inspector: self, mirrors: Vec::new(), indices: FxHashMap::default() };
        for found in classes {
            gathering.add(found);
        }
        gathering.mirrors
    }
}

impl Gathering<'_> {
    /// The depth is bounded where classes are built.
    fn add(&mut self, found: &Found) -> Option<usize> {
        let described = self.inspector.described(found)?;
        let key = Arc::as_ptr(&described).addr();
        if let Some(known) = self.indices.get(&key) {
            return Some(*known);
        }
        let binary = self.inspector.binary;
        let mirror = binary.place(found).and_then(|placed| {
            let storage =
                gaps::leaves(placed.object())?.iter().map(|leaf| self.storage(leaf)).collect::<Parsed<_>>()?;
            let class = Arc::new(self.inspector.with_inherited_names(found, (*described).clone()));
            let mangled_type = found.table.map(|table| binary.program.abi().mangled_type(table).to_owned());
            Ok(Mirror { class, mangled_type, storage, prototypes: prototypes(placed.object())? })
        });
        self.mirrors.push(mirror.map_err(|damage| binary.warn_of(&found.class.name, &damage)).ok()?);
        Some(*self.indices.entry(key).or_insert(self.mirrors.len() - 1))
    }

    fn storage(&mut self, leaf: &Leaf) -> Parsed<Storage> {
        let (field, makeup) = (leaf.field(), leaf.makeup()?);
        // `_Atomic` can make a class larger than it is alone.
        let inner = field.class().filter(|inner| inner.size.is_some() && inner.size == field.element_size);
        let class = inner.and_then(|inner| self.add(&self.inspector.with_table(inner))).map(Material::Class);
        // Compilers differ on the sign of a bitfield that has an enum's type.
        let primitive = makeup.primitive.as_ref().map(|ty| if field.width.is_some() { ty.plain() } else { ty });
        let material = class.or(primitive.cloned().map(Material::Primitive)).unwrap_or(Material::Bytes);
        Ok(Storage { material, bounds: makeup.bounds.clone() })
    }
}

fn prototypes(object: &Object) -> Parsed<BTreeMap<(String, String), PrimitivePrototype>> {
    let mut all = BTreeMap::new();
    for class in object.subobjects.iter().map(|part| &part.class).filter(|class| !class.methods.is_empty()) {
        for (method, prototype) in class.method_details()?.iter().zip(&class.makeup()?.methods) {
            all.extend(
                prototype.clone().map(|prototype| ((class.name.to_string(), method.signature.clone()), prototype)),
            );
        }
    }
    Ok(all)
}
