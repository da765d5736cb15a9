//! Static data members, and where they are stored.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Catalog;
use crate::abi::graph::{ClassDef, Object};
use crate::base::error::Parsed;
use crate::loader::{SymbolId, SymbolKind};
use crate::model::StaticMember;
use crate::symbols::itanium;
use crate::{names, symbols};

/// The symbols of variables in classes and namespaces, by their own identifier.
#[derive(Default)]
pub struct Statics(OnceLock<FxHashMap<String, Vec<SymbolId>>>);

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
        let by_identifier = self.statics.0.get_or_init(|| {
            let mut by_identifier = FxHashMap::<_, Vec<_>>::default();
            for (id, symbol) in image.symbols().filter(|(_, symbol)| symbol.defined && symbol.kind == SymbolKind::Data)
            {
                if let Some(identifier) = symbols::member_identifier(symbol.plain_name()) {
                    by_identifier.entry(identifier.to_owned()).or_default().push(id);
                }
            }
            by_identifier
        });
        let (wanted, may_mention) = (format!("{class}::{member}"), symbols::may_mention(names::stem(class)));
        let namesakes = by_identifier.get(member)?.iter().map(|id| image.symbol(*id));
        let likely = namesakes.filter(|symbol| may_mention(&symbol.name));
        let mut named = likely.filter(|symbol| {
            symbols::demangle(symbol.plain_name()).is_some_and(|name| itanium::spelled_out(&name) == wanted)
        });
        let address = named.next()?.address?;
        // Classes in two anonymous namespaces have the same symbols.
        let is_only = !names::is_internal(class) || named.all(|other| other.address == Some(address));
        image.shown_address(address).filter(|_| is_only)
    }
}
