//! Static data members, and where they are stored.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Catalog;
use crate::abi::graph::{ClassDef, Object};
use crate::base::error::Parsed;
use crate::loader::{SymbolId, SymbolKind};
use crate::model::StaticMember;
use crate::symbols::itanium as mangling;
use crate::{names, symbols};

/// The symbols of nested variables, by their last identifier and the one before.
#[derive(Default)]
pub struct Statics(OnceLock<FxHashMap<String, Vec<SymbolId>>>);

/// The text after the last digit, which a member's name and its symbol share.
fn ending(name: &str) -> &str {
    name.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or(name)
}

impl Catalog {
    /// The class's own, and then those of each base, once however often it is inherited.
    pub fn static_members(&self, object: &Object) -> Parsed<Vec<StaticMember>> {
        let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
        for part in object.subobjects.iter().filter(|part| seen.insert(&part.class.name)) {
            members.extend(self.own_static_members(&part.class)?);
        }
        Ok(members)
    }

    fn own_static_members(&self, class: &ClassDef) -> Parsed<Vec<StaticMember>> {
        let member = |field: &crate::debug::definitions::StaticField| StaticMember {
            name: field.name.clone(),
            owner: class.name.to_string(),
            type_name: field.ty.type_name(),
            address: self.address_of_static(&class.name, &field.name),
            declaration: field.ty.declaring(&field.name),
        };
        Ok(class.details()?.statics.iter().map(member).collect())
    }

    fn address_of_static(&self, class: &str, member: &str) -> Option<u64> {
        let image = &self.program.own().image;
        let by_ending = self.statics.0.get_or_init(|| {
            let mut by_ending = FxHashMap::<_, Vec<_>>::default();
            for (id, symbol) in image.symbols().filter(|(_, symbol)| symbol.defined && symbol.kind == SymbolKind::Data)
            {
                if let Some(nested) = symbol.plain_name().strip_prefix("_ZN").and_then(|rest| rest.strip_suffix('E')) {
                    by_ending.entry(ending(nested.trim_end_matches("B5cxx11")).to_owned()).or_default().push(id);
                } else if let Some((member, _)) = symbol.name.strip_prefix('?').and_then(|rest| rest.split_once('@')) {
                    by_ending.entry(ending(member).to_owned()).or_default().push(id);
                }
            }
            by_ending
        });
        let (wanted, mentions) = (format!("{class}::{member}"), symbols::mentions(names::stem(class)));
        let symbols = by_ending.get(ending(member))?.iter().map(|id| image.symbol(*id));
        let likely = symbols.filter(|symbol| {
            symbol.name.contains(member) && mentions.iter().any(|mention| symbol.name.contains(mention))
        });
        let mut named = likely.filter(|symbol| {
            symbols::demangle(symbol.plain_name()).is_some_and(|name| mangling::spelled_out(&name) == wanted)
        });
        let address = named.next()?.address?;
        // Classes in two anonymous namespaces have the same symbols.
        let is_only = !names::is_internal(class) || named.all(|other| other.address == Some(address));
        image.shown_address(address).filter(|_| is_only)
    }
}
