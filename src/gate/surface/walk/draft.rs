//! An export while the walk learns more of it.

use crate::gate::surface::role::{OwnerSight, RoleSigns};
use crate::loader::{Image, Platform, Symbol, SymbolKind};
use crate::model::surface::{Export, ExportKind, Role};
use crate::symbols::itanium::{MangledName, NameKind};

pub struct ExportDraft<'e> {
    pub symbol: &'e Symbol,
    pub signs: RoleSigns,
    /// All but its role, which [`Self::finished`] takes from the signs.
    pub export: Export,
    /// The class that it is a member of, if that is [`OwnerSight::Unseen`].
    pub unseen_class: Option<String>,
    /// Whether its types are no concern of the library's, should it be incidental.
    is_local_matter: bool,
}

impl<'e> ExportDraft<'e> {
    /// As the symbol table alone has it.
    pub fn new(image: &Image, symbol: &'e Symbol, signs: RoleSigns) -> Self {
        let kind = match symbol.kind {
            SymbolKind::Function | SymbolKind::Other => ExportKind::Function,
            SymbolKind::Data => ExportKind::Data,
            SymbolKind::ThreadLocal => ExportKind::ThreadLocal,
        };
        let name = MangledName::parse(&symbol.name);
        let (is_incidental, is_standard) = (signs.role() == Role::Incidental, name.is_in_standard_namespace());

        // Guards and the standard library's own statics are not this binary's to keep.
        let is_implementations = is_incidental && (name.kind == NameKind::Guard || is_standard);
        // A table's size follows from its class, which is compared in detail.
        let has_size = kind != ExportKind::Function && !name.kind.is_made_by_compiler() && !is_implementations;
        let is_variable = has_size && kind == ExportKind::Data;
        let export = Export {
            kind,
            superseded: symbol.is_superseded(),
            instance: is_incidental && !is_standard && name.is_shared_instance(),
            indirect: symbol.indirect,
            forwarded: symbol.address.is_none() && image.machine.platform != Platform::SystemV,
            read_only: is_variable && symbol.address.is_some_and(|address| image.is_read_only(address)),
            protected: is_variable && symbol.protected,
            size: (has_size && image.has_sizes()).then_some(symbol.size),
            ..Export::default()
        };

        // An inline variable is one object for all its users.
        let is_local_matter = kind == ExportKind::Function || is_standard || name.is_local_to_function;
        Self { symbol, signs, export, unseen_class: None, is_local_matter }
    }

    pub fn is_promised(&self) -> bool {
        self.signs.role().is_promised()
    }

    /// Whether each client has a copy whose types are its own matter.
    pub fn is_clients_own(&self) -> bool {
        self.is_local_matter && self.signs.role() == Role::Incidental
    }

    pub fn has_hidden_owner(&self) -> bool {
        self.signs.owner != OwnerSight::Seen
    }

    pub fn finished(self) -> Export {
        Export { role: self.signs.role(), ..self.export }
    }
}
