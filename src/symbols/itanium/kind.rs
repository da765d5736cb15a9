//! What kind of thing a mangled name is for, which its first letters tell (ABI 5.1.4).

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NameKind {
    /// A name of C, or of another ABI.
    #[default]
    NotMangled,
    /// A function or a variable that the source declares.
    Entity,
    Vtable,
    ConstructionVtable,
    Vtt,
    Typeinfo,
    /// The string that a typeinfo points to.
    TypeName,
    Thunk,
    /// A thunk that adjusts the result as well.
    CovariantThunk,
    /// Any other `_ZT`, such as the function that initialises a thread's variable.
    Helper,
    /// Any `_ZG`: the flag of a static variable, a temporary that one is bound to, or a clone for transactions.
    Guard,
}

impl NameKind {
    pub fn of(symbol: &str) -> Self {
        let [b'_', b'Z', code @ ..] = symbol.as_bytes() else { return Self::NotMangled };
        match code {
            [b'T', b'V', ..] => Self::Vtable,
            [b'T', b'C', ..] => Self::ConstructionVtable,
            [b'T', b'T', ..] => Self::Vtt,
            [b'T', b'I', ..] => Self::Typeinfo,
            [b'T', b'S', ..] => Self::TypeName,
            [b'T', b'h' | b'v', ..] => Self::Thunk,
            [b'T', b'c', ..] => Self::CovariantThunk,
            [b'T', ..] => Self::Helper,
            [b'G', ..] => Self::Guard,
            _ => Self::Entity,
        }
    }

    /// The letters before the mangled type, in a symbol that belongs to one.
    pub fn prefix(self) -> Option<&'static str> {
        match self {
            Self::Vtable => Some("_ZTV"),
            Self::ConstructionVtable => Some("_ZTC"),
            Self::Vtt => Some("_ZTT"),
            Self::Typeinfo => Some("_ZTI"),
            Self::TypeName => Some("_ZTS"),
            _ => None,
        }
    }

    /// The symbol of this kind for a mangled type. That of a construction vtable goes on from there.
    pub fn symbol_for(self, mangled_type: &str) -> String {
        [self.prefix().unwrap_or("_Z"), mangled_type].concat()
    }

    /// The mangled type in a symbol, if that is of this kind.
    pub fn type_in(self, symbol: &str) -> Option<&str> {
        symbol.strip_prefix(self.prefix()?)
    }

    pub fn is_mangled(self) -> bool {
        self != Self::NotMangled
    }

    pub fn is_declared_in_source(self) -> bool {
        matches!(self, Self::NotMangled | Self::Entity)
    }

    /// A table, type information, a thunk or a helper.
    pub fn is_made_by_compiler(self) -> bool {
        !self.is_declared_in_source() && self != Self::Guard
    }

    pub fn is_thunk(self) -> bool {
        matches!(self, Self::Thunk | Self::CovariantThunk)
    }

    /// The vtable group of a complete object, or of a base under construction.
    pub fn is_vtable_group(self) -> bool {
        matches!(self, Self::Vtable | Self::ConstructionVtable)
    }
}

/// Whether a symbol is a thunk, or has a nested or a local name as each member has.
pub fn may_be_member_or_thunk(symbol: &str) -> bool {
    matches!(symbol.as_bytes(), [b'_', b'Z', b'N' | b'Z', ..]) || NameKind::of(symbol).is_thunk()
}

/// The mangled class of a vtable, VTT, typeinfo or type name.
pub fn table_type(symbol: &str) -> Option<&str> {
    Some(NameKind::of(symbol)).filter(|kind| *kind != NameKind::ConstructionVtable)?.type_in(symbol)
}
