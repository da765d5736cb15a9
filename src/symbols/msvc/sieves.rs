//! Sieves that spare demangling each of the thousands of names at a folded address. What they let through is then
//! demangled.

use super::identifiers;
use crate::names;

/// How all decorated names start.
pub const ANY_NAME: &str = "?";

/// Narrows the symbols at an address to those that may be one virtual function's, or its thunks'.
pub struct MethodSieve {
    /// Each such symbol starts in one of these ways.
    pub starts: Vec<String>,
    class: String,
}

impl MethodSieve {
    pub fn for_destructor(class: &str) -> Self {
        let class = opening(class);
        Self { starts: vec![format!("??_G{class}"), format!("??_E{class}")], class }
    }

    pub fn for_function(class: &str, signature: &str) -> Self {
        let (class, identifier) = (opening(class), names::function_identifier(signature));
        let mut starts = vec![format!("?{identifier}@{class}")];
        starts.extend(identifier.starts_with("operator").then(|| "??".to_owned()));
        Self { starts, class }
    }

    pub fn lets_through(&self, symbol: &str) -> bool {
        symbol.contains(&self.class)
    }
}

/// How the decorated name of a class starts.
fn opening(class: &str) -> String {
    format!("{}{}@", if class.ends_with('>') { "?$" } else { "" }, names::stem(class))
}

/// Whether a symbol may be a member of a class whose identifier is wanted. That may follow a code such as `_G`.
pub fn may_be_member(symbol: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let is_wanted_after_code = |part: &str| part.get(2..).is_some_and(|rest| is_wanted(rest.trim_start_matches("?$")));
    identifiers(symbol).any(|part| is_wanted(part) || is_wanted_after_code(part))
}
