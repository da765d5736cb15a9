//! Templates over a type of the library's own, whose name looks like a piece of a mangled name: a specialisation in
//! `std`, and an explicit instantiation.

use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, require};
use crate::verdicts::sources::SourceText;

#[derive(Clone)]
pub struct Specialisations {
    key: String,
    /// The result type of `std::hash<Key>::operator()`, if the library defines that.
    hash_result: Option<&'static str>,
    has_instance: bool,
    has_further_specialisation: bool,
    /// Whether the library happens to use an inline template of `std` on the key.
    has_incidental_instance: bool,
}

/// With the `E` that follows a template argument, the first four read as a constructor or a destructor.
const KEY_ENDINGS: &[&str] = &["ADC1", "I2C2", "LED0", "SD1", "St", "Größe"];

pub const MUTATORS: &[Mutator<Specialisations>] = &[
    ("specialisation: removed from std", |it, _| {
        it.hash_result = None;
        Some(Open)
    }),
    ("specialisation: result changed in std", |it, _| {
        it.hash_result = Some("double");
        Some(Open)
    }),
    ("specialisation: awkward instance removed", |it, _| {
        it.has_instance = false;
        Some(Open)
    }),
    ("specialisation: added to std", |it, _| {
        it.has_further_specialisation = true;
        Some(Harmless)
    }),
    ("specialisation: incidental std instance gone", |it, _| {
        require(it.has_incidental_instance)?;
        it.has_incidental_instance = false;
        Some(Harmless)
    }),
];

impl Specialisations {
    pub fn random(dice: &mut Dice) -> Self {
        Self {
            key: dice.name("Key") + dice.pick(KEY_ENDINGS),
            hash_result: Some("long"),
            has_instance: true,
            has_further_specialisation: false,
            has_incidental_instance: true,
        }
    }

    pub fn write(&self, sources: &mut SourceText) {
        let key = &self.key;
        sources.header(format!("struct {key} {{ int id; }};"));
        // Declared here, since no system header is included.
        sources.header("namespace std { template <class> struct hash; template <class> struct less; }");
        if let Some(result) = self.hash_result {
            specialise(sources, "hash", key, result);
            sources.step(format!("EXPECT(std::hash<{key}>()({key}{{2}}) == 62);"));
        }
        if self.has_further_specialisation {
            specialise(sources, "less", key, "long");
        }

        sources
            .header(format!("namespace std {{ template <class T> inline int idOf{key}(T key) {{ return key.id; }} }}"));
        let id = if self.has_incidental_instance { format!("std::idOf{key}(key)") } else { "key.id".to_owned() };
        sources.export(format!("int get{key}({key} key)"), format!("return {id};"));
        sources.step(format!("EXPECT(get{key}({key}{{5}}) == std::idOf{key}({key}{{5}}));"));

        sources.header(format!("template <class T> struct Port{key} {{ int read(T); }};"));
        sources.library(format!("template <class T> int Port{key}<T>::read(T key) {{ return key.id; }}"));
        if self.has_instance {
            sources.header(format!("extern template struct API Port{key}<{key}>;"));
            sources.library(format!("template struct API Port{key}<{key}>;"));
            sources.step(format!("EXPECT(Port{key}<{key}>().read({key}{{7}}) == 7);"));
        }
    }
}

fn specialise(sources: &mut SourceText, template: &str, key: &str, result: &str) {
    let call = format!("operator()(const {key}& key) const");
    sources.header(format!("template <> struct std::{template}<{key}> {{ API {result} {call}; }};"));
    sources.library(format!("{result} std::{template}<{key}>::{call} {{ return key.id * 31; }}"));
}
