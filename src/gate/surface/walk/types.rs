//! Enters a type, and those that it is made of, under its key.

use rustc_hash::FxHashSet;

use super::Walk;
use super::slots::KeyedPrototype;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{EnumDefinition, Prototype, TypeForm, TypeId};
use crate::gate::surface::sight::{Sight, StandardLibrary};
use crate::headers::Publicity;
use crate::model::surface::{EnumShape, Type};
use crate::names::{self, ANONYMOUS_NAMESPACE};

const UNNAMED: &str = "{unnamed}";

impl Walk<'_> {
    /// The name of a type in the surface. An unnamed one goes by its `user`, the member or variable of that type.
    pub(super) fn key(&mut self, ty: Option<TypeId>, user: &str, depth: usize) -> Parsed<String> {
        let Some(ty) = ty else {
            self.surface.types.insert("void".to_owned(), Type::Void);
            return Ok("void".to_owned());
        };
        if let Some(key) = self.keys.by_type.get(&ty) {
            return Ok(key.clone());
        }
        if depth > limits::TYPE_DEPTH {
            return Err(Damage::nested_past("a type is nested", limits::TYPE_DEPTH));
        }

        let name = self.distinct_name(ty)?;
        // The user's name has the unnamed classes around it already.
        let key =
            name.replace(&format!("{UNNAMED}::{UNNAMED}"), UNNAMED).replace(UNNAMED, &format!("{{type of {user}}}"));
        self.keys.by_type.insert(ty, key.clone());
        if self.frontier.reached.contains(&key) || self.surface.types.get(&key).is_some_and(|known| !known.is_opaque())
        {
            return Ok(key);
        }

        let form = match self.debug()?.form(ty)? {
            TypeForm::Class { .. } => {
                let scope = if name.ends_with(UNNAMED) { user } else { names::stem(&key) };
                self.enter_class(&key, scope, ty, depth + 1)?
            }
            TypeForm::Enum => self.enter_enum(&key, ty)?,
            form => Some(self.keyed_form(form, user, depth + 1)?),
        };
        self.surface.types.extend(form.map(|form| (key.clone(), form)));
        Ok(key)
    }

    /// A type's spelling, with the ABI tag that tells it from a class of the same name.
    fn distinct_name(&self, ty: TypeId) -> Parsed<String> {
        let (debug, name) = (self.debug()?, self.debug()?.spelling(ty)?);
        if self.keys.twins.contains(&name)
            && let Some(class) = debug.definition_of(ty)?
        {
            return Ok(self.key_of(&self.catalog.found(class)?));
        }
        Ok(name)
    }

    pub(super) fn prototype_keys(&mut self, prototype: &Prototype, user: &str, depth: usize) -> Parsed<KeyedPrototype> {
        let result = self.key(prototype.result, user, depth)?;
        let parameters = prototype.parameters.iter().map(|ty| self.key(*ty, user, depth)).collect::<Parsed<_>>()?;
        Ok(KeyedPrototype { result, parameters, convention: prototype.convention.clone() })
    }

    /// As [`Self::prototype_keys`], for a function that clients call or implement.
    pub(super) fn public_prototype(
        &mut self,
        prototype: &Prototype,
        user: &str,
        depth: usize,
    ) -> Parsed<KeyedPrototype> {
        let keyed = self.prototype_keys(prototype, user, depth)?;
        prototype.parameters.iter().chain([&prototype.result]).try_for_each(|ty| self.hold(*ty))?;
        Ok(keyed)
    }

    fn keyed_form(&mut self, form: TypeForm, user: &str, depth: usize) -> Parsed<Type> {
        Ok(match form {
            TypeForm::Bool => Type::Bool,
            TypeForm::Integer { size, signed } => Type::Integer { size, signed },
            TypeForm::Float { size, extended, complex } => Type::Float { size, extended, complex },
            TypeForm::Pointer { to } => Type::Pointer { to: self.key(to, user, depth)? },
            TypeForm::MemberPointer { to } => Type::MemberPointer { to: self.key(to, user, depth)? },
            TypeForm::Array { of, count, rows } => Type::Array { of: self.key(of, user, depth)?, count, rows },
            TypeForm::Vector { of, count } => Type::Vector { of: self.key(of, user, depth)?, count },
            TypeForm::Function(prototype) => {
                let KeyedPrototype { result, parameters, convention } = self.prototype_keys(&prototype, user, depth)?;
                Type::Function { result, parameters, convention }
            }
            TypeForm::Class { .. } | TypeForm::Enum | TypeForm::Unknown => Type::Undefined,
        })
    }

    /// Gives the type that stands for the enum, unless its enumerators are kept.
    pub(super) fn enter_enum(&mut self, key: &str, ty: TypeId) -> Parsed<Option<Type>> {
        let EnumDefinition { size, enumerators, source, .. } = self.debug()?.read_enum(ty)?;
        let publicity = self.privacy.publicity(key, source.as_ref());
        if self.sight == Sight::Headers && (publicity == Publicity::Elsewhere || key.contains(ANONYMOUS_NAMESPACE)) {
            return Ok(Some(Type::Private));
        }
        let Some(size) = size else { return Ok(Some(Type::Undefined)) };
        let is_foreign = self.is_foreign(key, source.as_ref());
        let Some(enumerators) = enumerators.filter(|_| !is_foreign) else {
            return Ok(Some(Type::Integer { size, signed: true }));
        };

        let maybe_private = publicity < Publicity::Installed && self.sight != Sight::Everything;
        self.frontier.reached.insert(key.to_owned());
        self.surface
            .enums
            .insert(key.to_owned(), EnumShape { size, maybe_private, unnamed: false, enumerators, source });
        Ok(None)
    }

    /// The binary's own classes and enums among a template's arguments, however deep in pointers and in `std::` templates.
    pub(super) fn own_arguments(&mut self, class: TypeId, depth: usize) -> Parsed<Vec<String>> {
        let debug = self.debug()?;
        let (mut own, mut open, mut seen) = (Vec::new(), debug.template_arguments(class)?, FxHashSet::default());
        while let Some(ty) = open.pop() {
            if !seen.insert(ty) {
                continue;
            }
            let is_own = || self.standard_library == StandardLibrary::Own || !debug.is_in_standard_namespace(ty);
            match debug.form(ty)? {
                TypeForm::Class { .. } | TypeForm::Enum if is_own() => {
                    own.push(self.key(Some(ty), "an argument", depth)?)
                }
                TypeForm::Class { .. } => open.extend(debug.template_arguments(ty)?),
                form => open.extend(form.inner_types()),
            }
        }
        own.sort();
        own.dedup();
        Ok(own)
    }
}
