//! Whether clients depend on an export. Others gather the signs, and only [`RoleSigns::role`] judges them.

use crate::model::surface::Role;

/// All that is known of one export. What is not known yet has its default.
#[derive(Debug, Clone, Copy, Default)]
pub struct RoleSigns {
    pub provider: SymbolProvider,
    pub strength: Strength,
    pub is_function: bool,
    /// By the Itanium ABI. Under that, inline functions, templates and vtables are all weak.
    pub is_mangled: bool,
    /// Whether it has template arguments of its own, and not only its class.
    pub is_template: bool,
    /// For a table or a typeinfo: the binary defines a virtual function of the class out of line.
    pub has_key_function: bool,
    pub instantiation: Instantiation,
    pub defined_in: DefinedIn,
    pub owner: OwnerSight,
}

/// Why the binary has the symbol.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SymbolProvider {
    /// It comes from the library's own source.
    #[default]
    Library,
    /// It lies in `std`, and is for one of the library's own types, as `std::hash<Key>` is.
    Specialisation,
    /// The binary is the C++ runtime, and its version script lists the symbol.
    RuntimesScript,
    /// The compiler or a linked-in runtime brought it along, and no client refers to it.
    ByProduct,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Strength {
    #[default]
    Strong,
    Weak,
    /// It is in a DLL of MinGW, which does not mark a copy of inline code as weak.
    Unmarked,
}

/// What shows that a weak symbol belongs to an explicit instantiation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Instantiation {
    #[default]
    NoSign,
    /// The library does not use several members of the class, but some inline code is unused too.
    Suggested,
    /// The library does not use it, and uses all that nobody asked for.
    Shown,
    /// An installed header has `extern template` for it, so clients make no copy.
    Declared,
}

/// The file of its definition, by the debug information.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DefinedIn {
    #[default]
    Unknown,
    SourceFile,
    Header,
}

/// Whether clients can see the class that it belongs to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OwnerSight {
    /// They can, or it belongs to none.
    #[default]
    Seen,
    /// An instance of a template over a private class. It may hold that one's bytes, and clients could not compile that.
    OverPrivateClass,
    /// No header that we know of defines the class, but nothing shows that it is a pimpl.
    Unseen,
    Private,
}

impl RoleSigns {
    pub fn role(&self) -> Role {
        match (self.by_definition(), self.owner) {
            (role @ Role::Incidental, _) | (role, OwnerSight::Seen) => role,
            (_, OwnerSight::OverPrivateClass) => Role::Likely,
            (_, OwnerSight::Unseen) => Role::Unseen,
            (_, OwnerSight::Private) => Role::Private,
        }
    }

    /// Whether the place of its definition could still show that clients depend on it.
    pub fn awaits_definition(&self) -> bool {
        Self { defined_in: DefinedIn::SourceFile, ..*self }.role() != Role::Incidental
    }

    /// Clients have their own copy of what a header defines.
    fn by_definition(&self) -> Role {
        let is_in_std = self.provider == SymbolProvider::Specialisation;
        match (self.by_linkage(), self.strength, self.defined_in) {
            (_, Strength::Weak, DefinedIn::Header) if !self.is_mangled => Role::Incidental,
            // Without that sign, it is one of the many instances of the standard library's own templates.
            (_, Strength::Unmarked, place) if is_in_std && place != DefinedIn::SourceFile => Role::Incidental,
            // Link-time optimisation can make such an instance strong.
            (_, Strength::Strong, DefinedIn::Header) if is_in_std => Role::Likely,
            (Role::Required, Strength::Unmarked, DefinedIn::Header) if self.is_function => Role::Likely,
            (role, ..) => role,
        }
    }

    fn by_linkage(&self) -> Role {
        let is_weak = self.strength == Strength::Weak;
        match (self.provider, self.instantiation) {
            (_, Instantiation::Declared) => Role::Required,
            // The script's patterns also catch instances of member templates, which clients make themselves.
            (SymbolProvider::RuntimesScript, _) if is_weak && self.is_template => Role::Likely,
            (SymbolProvider::RuntimesScript, _) => Role::Required,
            (SymbolProvider::ByProduct, _) => Role::Incidental,
            // A weak symbol of C is meant to be used. Clients make no vtable for a class with a key function.
            _ if !is_weak || !self.is_mangled || self.has_key_function => Role::Required,
            (_, Instantiation::Shown) => Role::Required,
            (_, Instantiation::Suggested) => Role::Likely,
            (_, Instantiation::NoSign) => Role::Incidental,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strong() -> RoleSigns {
        RoleSigns { is_function: true, is_mangled: true, ..RoleSigns::default() }
    }

    fn weak() -> RoleSigns {
        RoleSigns { strength: Strength::Weak, ..strong() }
    }

    #[test]
    fn a_weak_symbol_is_incidental_unless_something_shows_a_purpose() {
        assert_eq!([strong().role(), weak().role()], [Role::Required, Role::Incidental]);
        assert_eq!(RoleSigns { has_key_function: true, ..weak() }.role(), Role::Required);
        let instance = |instantiation| RoleSigns { instantiation, ..weak() }.role();
        assert_eq!([Instantiation::Shown, Instantiation::Suggested].map(instance), [Role::Required, Role::Likely]);
    }

    #[test]
    fn a_weak_symbol_of_c_is_required_unless_a_header_defines_it() {
        let role = |defined_in| RoleSigns { is_mangled: false, defined_in, ..weak() }.role();
        assert_eq!([DefinedIn::Unknown, DefinedIn::SourceFile].map(role), [Role::Required; 2]);
        assert_eq!(role(DefinedIn::Header), Role::Incidental);
    }

    #[test]
    fn only_its_place_tells_that_a_function_of_mingw_is_inline() {
        let role = |defined_in| RoleSigns { strength: Strength::Unmarked, defined_in, ..strong() }.role();
        assert_eq!([DefinedIn::SourceFile, DefinedIn::Header].map(role), [Role::Required, Role::Likely]);
    }

    #[test]
    fn a_specialisation_in_std_is_the_librarys_if_it_is_defined_out_of_line() {
        let role = |strength, defined_in| {
            RoleSigns { provider: SymbolProvider::Specialisation, strength, defined_in, ..strong() }.role()
        };
        let places = [DefinedIn::SourceFile, DefinedIn::Unknown, DefinedIn::Header];
        assert_eq!(places.map(|at| role(Strength::Strong, at)), [Role::Required, Role::Required, Role::Likely]);
        assert_eq!(places.map(|at| role(Strength::Unmarked, at)), [Role::Required, Role::Incidental, Role::Incidental]);
        assert_eq!(places.map(|at| role(Strength::Weak, at)), [Role::Incidental; 3]);
    }

    #[test]
    fn a_by_product_is_required_only_if_a_header_declares_the_instance() {
        let by_product = RoleSigns { provider: SymbolProvider::ByProduct, ..strong() };
        assert_eq!(by_product.role(), Role::Incidental);
        assert_eq!(RoleSigns { instantiation: Instantiation::Declared, ..by_product }.role(), Role::Required);
    }

    #[test]
    fn the_runtime_promises_what_it_lists_but_for_member_templates() {
        let listed = RoleSigns { provider: SymbolProvider::RuntimesScript, ..weak() };
        assert_eq!([listed.role(), RoleSigns { is_template: true, ..listed }.role()], [Role::Required, Role::Likely]);
    }

    #[test]
    fn a_hidden_class_takes_back_a_promise_and_makes_none() {
        let owners = [OwnerSight::OverPrivateClass, OwnerSight::Unseen, OwnerSight::Private];
        let roles = |signs: RoleSigns| owners.map(|owner| RoleSigns { owner, ..signs }.role());
        assert_eq!(roles(strong()), [Role::Likely, Role::Unseen, Role::Private]);
        assert_eq!(roles(weak()), [Role::Incidental; 3]);
    }
}
