//! The symbols that a C++ runtime defines outside its namespaces.

use super::{MangledName, NameKind, ScopeName};

/// Only a C++ runtime defines these: its personality routine, and the vtable of its typeinfo objects.
const MARKS: [&str; 2] = ["__gxx_personality_v0", "_ZTVN10__cxxabiv117__class_type_infoE"];

/// Those of libstdc++, libc++ and libc++abi that are not mangled and lack the ABI's prefix.
const PLAIN: [&str; 4] = ["__gxx_personality_v0", "__dynamic_cast", "__once_proxy", "__gcclibcxx_demangle_callback"];

pub fn is_runtimes_mark(symbol: &str) -> bool {
    MARKS.contains(&symbol)
}

impl MangledName<'_> {
    /// Whether a C++ runtime has such a symbol. A library may still define its own `operator new` or `__cxa_throw`.
    pub fn may_support_runtime(&self) -> bool {
        let outermost = self.scopes.first().map(|scope| scope.name);
        match (self.kind, outermost) {
            _ if self.names_users_type => false,
            (NameKind::NotMangled, _) => self.symbol.starts_with("__cxa_") || PLAIN.contains(&self.symbol),
            // That of a built-in type, or of a pointer to one.
            (NameKind::Typeinfo | NameKind::TypeName, None) => true,
            (_, Some(ScopeName::Operator(code))) => ["nw", "na", "dl", "da"].contains(&code),
            (_, Some(ScopeName::Identifier(name))) => name.starts_with("__gnu_") || name.starts_with("_txnal_"),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first list is from `nm libstdc++.a`.
    #[test]
    fn the_runtime_has_more_than_its_namespaces() {
        let may = |symbol: &&str| MangledName::parse(symbol).may_support_runtime();
        assert!(
            ["__cxa_throw", "_Znwm", "_ZdlPvSt11align_val_t", "_ZTIPKc", "_Z20_txnal_cow_string_D1Pv"].iter().all(may)
        );
        assert!(!["cxa_open", "_ZnwmR5Arena", "_ZN5ArenanwEm", "_ZTIP3Key", "_ZTI3Key", "_Zpl3KeyS_"].iter().any(may));
    }
}
