//! Notes the facts of a name while the rules read it.

use super::{Skimmer, Step};
use crate::symbols::itanium::facts::{NameScope, ScopeName};

impl<'a> Skimmer<'a> {
    /// Follows a rule for something that is not part of the symbol's own name, such as a parameter's type.
    pub(super) fn aside(&mut self, rule: fn(&mut Self) -> Step) -> Step {
        let outer = std::mem::replace(&mut self.is_aside, true);
        let step = rule(self);
        self.is_aside = outer;
        step
    }

    /// For a scope that was read since `start`.
    pub(super) fn note_scope(&mut self, start: usize, name: ScopeName<'a>, last_abi_tag: Option<&'a str>) {
        if !self.is_aside {
            self.facts.scopes.push(NameScope { name, last_abi_tag, arguments: None, span: start..self.position() });
        }
    }

    /// For the first scope of any name, the symbol's own or a type's.
    pub(super) fn note_outermost(&mut self, name: ScopeName) {
        self.facts.names_users_type |= self.is_aside && name.is_users();
    }

    /// Follows the rule for template arguments, which belong to the scope before them even if it breaks off.
    pub(super) fn noting_arguments(&mut self, rule: fn(&mut Self) -> Step) -> Step {
        let start = self.position();
        let step = self.aside(rule);
        let end = self.position();
        if let Some(scope) = self.facts.scopes.last_mut().filter(|_| !self.is_aside) {
            (scope.arguments, scope.span.end) = (self.facts.symbol.get(start..end), end);
        }
        step
    }

    /// Follows the rule for a qualified name. One that is local to a function is whole only after its second part.
    pub(super) fn noting_end_of_name(&mut self, rule: fn(&mut Self) -> Step) -> Step {
        let step = rule(self);
        if !self.is_aside {
            self.facts.has_whole_name = step.is_some();
        }
        step
    }

    /// The rule that is being followed is one that the demangler lacks.
    pub(super) fn note_beyond_demangler(&mut self) {
        self.is_beyond_demangler = true;
    }
}
