//! Tells a lambda's closure from other unnamed classes. DWARF has no mark for it.

use crate::base::error::Parsed;
use crate::debug::dwarf::Die;

impl Die<'_> {
    pub fn is_lambda(self) -> Parsed<bool> {
        if let Some(name) = self.name()? {
            return Ok(name.starts_with("<lambda"));
        }
        let children = self.children()?;
        if self.compiler().is_clang() {
            return self.is_closure_of_clang(&children);
        }
        // g++ marks the call operator as artificial, and names the constructors `<lambda>`.
        for function in children.into_iter().filter(|child| child.flag(gimli::DW_AT_artificial)) {
            if function.name()?.is_some_and(|name| name.contains("<lambda>") || name.starts_with("operator()")) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// An unnamed `class` with nothing public but operators. A generic lambda may list not even those.
    fn is_closure_of_clang(self, children: &[Self]) -> Parsed<bool> {
        if self.tag() != gimli::DW_TAG_class_type {
            return Ok(false);
        }
        for child in children {
            let fits = match child.tag() {
                gimli::DW_TAG_inheritance => false,
                gimli::DW_TAG_member => child.access_in(self) == gimli::DW_ACCESS_private,
                gimli::DW_TAG_subprogram if !child.flag(gimli::DW_AT_artificial) => {
                    child.name()?.is_some_and(|name| name.starts_with("operator") || name.starts_with("__invoke"))
                }
                _ => true,
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
