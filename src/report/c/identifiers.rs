//! Turns C++ names into distinct C identifiers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

/// Longer names are cut, and stand whole in a comment.
const LONGEST: usize = 96;

/// What one of C, C++ and Rust lets a member be called and another does not, and the compilers' plain macros.
const RESERVED: &str = "alignas alignof and asm auto bool break case catch char class const constexpr continue default \
    delete do double else enum explicit export extern false float for friend goto i386 if inline int linux long mutable \
    namespace new not nullptr operator or private protected public register restrict return short signed sizeof static \
    static_assert struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual \
    union unix unsigned using virtual void volatile vt_function while xor _Alignas _Alignof _Atomic _Bool _Complex \
    _Generic _Noreturn _Static_assert _Thread_local VT_ALIGNED";

#[derive(Default)]
pub struct Identifiers {
    /// Each identifier, with the last number that was tried behind it.
    taken: FxHashMap<String, usize>,
    /// The tag of the first class of each name.
    classes: BTreeMap<String, String>,
}

impl Identifiers {
    /// An identifier that nothing else has.
    pub fn fresh(&mut self, name: &str) -> String {
        let stem = identifier(name);
        let mut candidate = stem.clone();
        while self.taken.contains_key(&candidate) {
            let last = self.taken.entry(stem.clone()).or_insert(1);
            *last += 1;
            candidate = format!("{stem}_{last}");
        }
        self.taken.insert(candidate.clone(), 1);
        candidate
    }

    /// The tag of a class that is defined. Two classes can have one name.
    pub fn define(&mut self, class: &str) -> String {
        let tag = self.fresh(class);
        self.classes.entry(class.to_owned()).or_insert(tag.clone());
        tag
    }

    pub fn mention(&mut self, class: &str) -> String {
        self.classes.get(class).cloned().unwrap_or_else(|| self.define(class))
    }

    pub fn classes(&self) -> impl Iterator<Item = &String> {
        self.classes.values()
    }
}

fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut text = words.collect::<Vec<_>>().join("_");
    text.truncate(LONGEST);
    if !text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        text.insert(0, '_');
    }
    if RESERVED.split_whitespace().any(|word| word == text) { text + "_" } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_read_alike_get_distinct_identifiers() {
        let mut scope = Identifiers::default();
        let names = ["a::B<int>", "a::B<int*>", "a_B_int_2", "restrict", "0", "é"].map(|name| scope.fresh(name));
        assert_eq!(names, ["a_B_int", "a_B_int_2", "a_B_int_2_2", "restrict_", "_0", "_"]);
    }
}
