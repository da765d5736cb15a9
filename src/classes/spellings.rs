//! Finds a class by what a programmer writes in place of its name: a member of it, or typedefs as its arguments.

use rustc_hash::FxHashMap;

use super::Catalog;
use super::catalog::{Candidate, Found, Shown};
use crate::base::limits;
use crate::debug::definitions::TypedefScope;
use crate::loader::Platform;
use crate::model::machine::Machine;
use crate::names;
use crate::symbols::query::{Query, best_by, split_qualifiers};
use crate::symbols::readable;

impl Catalog {
    /// The classes that `Shape::area` or `Shape::area() const` is a member of.
    pub fn owners_of_member(&self, typed: &str, shown: Shown) -> Vec<Found> {
        let name = names::entity_name(typed.trim());
        let member = names::unqualified(name);
        let owner = name.strip_suffix(member).and_then(|rest| rest.strip_suffix("::"));
        let mut found = owner.and_then(|owner| self.select_with_code(owner, shown).ok()).unwrap_or_default();
        found.retain(|found| self.has_member(found, names::function_identifier(member)));
        for found in &found {
            self.program.diagnostics().hint(format!("{member} is a member of {}, which is shown", found.class.name));
        }
        found
    }

    /// A function that is not virtual shows only by its symbol.
    fn has_member(&self, found: &Found, wanted: &str) -> bool {
        let Some(class) = self.describe_or_warn(found) else { return false };
        let is_it = |signature: &str| names::function_identifier(signature) == wanted;
        let mut slots = class.any_vtable().into_iter().flat_map(|vtable| &vtable.entries).flat_map(|entry| &entry.slot);
        let function_of = |id| readable(self.program.own().image.symbol(id).plain_name());
        wanted.trim_start_matches('~') == names::stem(&class.name)
            || class.member(wanted).is_some()
            || class.static_members.iter().any(|member| member.name == wanted)
            || slots
                .any(|slot| slot.signature.as_deref().is_some_and(is_it) || wanted == format!("slot_{}", slot.number))
            || (self.methods_of(&class.name).into_iter().map(function_of))
                .any(|function| is_it(names::unqualified(names::entity_name(&function))))
    }

    /// The instances of a template whose arguments are those typed, once typedefs and defaults are filled in.
    pub(super) fn instances_spelled(&self, query: &Query) -> Vec<Candidate> {
        // The bound on the length is one on the depth of the comparison.
        if !query.text().contains('<') || query.text().len() > limits::SUGGESTED_NAME_BYTES {
            return Vec::new();
        }
        let mut matcher = TypeMatcher { catalog: self, meanings: FxHashMap::default() };
        let mut instances = self.candidates(Some(query.stem()), Shown::All);
        instances.retain(|instance| matcher.names_class(query.text(), &instance.name));
        instances
    }
}

/// Compares a type as it was typed with one as the file spells it.
struct TypeMatcher<'c> {
    catalog: &'c Catalog,
    /// What each name stands for as a typedef.
    meanings: FxHashMap<String, Vec<String>>,
}

impl TypeMatcher<'_> {
    /// Scopes may be left out, as in any `CLASS`.
    fn names_class(&mut self, typed: &str, actual: &str) -> bool {
        let (mut wanted, mut found) = (names::scopes(typed), names::scopes(actual));
        let is_last_same = wanted.pop().zip(found.pop()).is_some_and(|(typed, actual)| self.names_scope(typed, actual));
        let mut found = found.into_iter();
        is_last_same && wanted.into_iter().all(|typed| found.any(|actual| self.names_scope(typed, actual)))
    }

    /// Arguments at the end may be left out, as default ones are.
    fn names_scope(&mut self, typed: &str, actual: &str) -> bool {
        let (wanted, found) = (names::arguments(typed), names::arguments(actual));
        names::without_arguments(typed) == names::without_arguments(actual)
            && wanted.len() <= found.len()
            && wanted.into_iter().zip(found).all(|(typed, actual)| self.names_type(typed, actual))
    }

    fn names_type(&mut self, typed: &str, actual: &str) -> bool {
        let ((typed, typed_qualifiers), (actual, qualifiers)) = (split_qualifiers(typed), split_qualifiers(actual));
        let is_meant = |meaning: &String| Query::parse(meaning).fit(actual).is_some();
        typed_qualifiers == qualifiers && (self.names_class(typed, actual) || self.meanings(typed).iter().any(is_meant))
    }

    fn meanings(&mut self, name: &str) -> &[String] {
        let program = &self.catalog.program;
        let stated = || {
            let (debug, query) = (program.debug_info()?, Query::parse(name));
            let (_, typedefs) =
                best_by(debug.typedefs_named(query.stem(), TypedefScope::Any), |(own, _)| query.fit(own));
            Some(typedefs.into_iter().filter_map(|(_, ty)| Some(debug.type_name(ty).ok()?.to_string())).collect())
        };
        let standard = || names::standard_typedef(name).or(integer_typedef(name, program.own().image.machine));
        let look_up = || standard().map(|meaning| vec![meaning]).or_else(stated).unwrap_or_default();
        self.meanings.entry(name.to_owned()).or_insert_with(look_up)
    }
}

/// The typedefs of `<cstdint>` and `<cstddef>`, which the lookups of classes do not cover.
fn integer_typedef(name: &str, machine: Machine) -> Option<String> {
    let has_long_word = machine.word == 8 && !machine.platform.is_windows();
    let name = name.strip_prefix("std::").unwrap_or(name);
    let signed = match name.strip_prefix('u').unwrap_or(name) {
        "int8_t" if name == "int8_t" => "signed char",
        "int8_t" => "char",
        "int16_t" => "short",
        "int32_t" => "int",
        "int64_t" if has_long_word && machine.platform != Platform::Apple => "long",
        "int64_t" => "long long",
        "size_t" | "intptr_t" | "ptrdiff_t" if has_long_word => "long",
        "size_t" | "intptr_t" | "ptrdiff_t" if machine.word == 8 => "long long",
        "size_t" | "intptr_t" | "ptrdiff_t" => "int",
        _ => return None,
    };
    Some(if name.starts_with(['u', 's']) { format!("unsigned {signed}") } else { signed.to_owned() })
}
