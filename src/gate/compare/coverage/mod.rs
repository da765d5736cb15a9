//! Accounts for every export: it is compared with all the types that it reaches, or a gap names it.

mod accounts;
mod elements;

use std::collections::BTreeSet;

use accounts::{Setbacks, account};
use elements::hides_an_element;

use super::enums::counterpart;
use super::exposure::Users;
use super::headers;
use super::machine::is_microsofts;
use super::passing::{ByValue, are_conventions_known};
use super::passing_doubts::{PassingDoubt, passing_doubt};
use super::types::Sides;
use crate::base::prose::counted;
use crate::gate::linker::binding::{bind, has_other_variant, is_binding_unknown};
use crate::model::surface::{ClassShape, Export, ExportKind, Role, Surface, SurfaceFact, Type, split_version};
use crate::model::{ComparedCounts, Coverage, ExportAccount, Findings, Gap};
use crate::names::is_standard_library;
use crate::symbols::{is_declared_in_source, is_destructor, is_mangled, readable};

const RENEW: &str = "write the snapshot again from the old binary";
const DEFINE_ALL: &str = "build with -fstandalone-debug (clang) or -femit-class-debug-always (g++)";

/// A report with no findings yet, that says what can be compared and what cannot.
pub fn coverage<'a>(sides: Sides<'a>, by_value: &ByValue<'a>) -> Findings {
    let mut ledger = Ledger { sides, users: Users::of(sides.old), gaps: Vec::new(), loose_ends: 0 };
    if sides.old.evidence.dwarf && sides.new.evidence.dwarf {
        ledger.undescribed_symbols();
        ledger.undefined_types();
        ledger.undescribed_elements();
        ledger.unknown_passing(by_value);
    } else {
        ledger.missing_debug_information();
    }
    ledger.shortfalls_of_headers();
    ledger.unclear_slots();
    ledger.unclear_symbols();
    ledger.unknown_facts();
    ledger.close()
}

struct Ledger<'a> {
    sides: Sides<'a>,
    users: Users<'a>,
    gaps: Vec<Gap>,
    /// The subjects of the gaps that no export leads to.
    loose_ends: usize,
}

impl<'a> Ledger<'a> {
    fn close(self) -> Findings {
        let Sides { old, new } = self.sides;
        let unchecked: BTreeSet<_> = self.gaps.iter().flat_map(|gap| &gap.exports).collect();
        let unread = || old.build.damaged.iter().chain(&new.build.damaged);
        let mut damaged: BTreeSet<_> = unread().filter(|key| old.symbols.contains_key(*key)).collect();
        damaged.extend(self.users.exports_reaching(&Vec::from_iter(unread().map(String::as_str))));
        let promised = old.promised_symbols().count();
        let is_whole = |(key, export): &(&String, &Export)| {
            !unchecked.contains(key) && !damaged.contains(key) && (!export.undeclared || export.is_described())
        };
        let symbols = old.promised_symbols().filter(is_whole).count();
        let classes = old.classes.keys().filter(|name| new.classes.contains_key(*name)).count();
        let enums = old.enums.keys().filter(|name| counterpart(self.sides, name).is_some()).count();

        let counts = ComparedCounts { symbols, names: promised - symbols, classes, enums };
        let exports =
            ExportAccount { counts, ..account(self.sides, &Setbacks { in_gaps: &unchecked, damaged: &damaged }) };
        let private = old.types.iter().filter(|(_, ty)| **ty == Type::Private);
        Findings {
            checked: counts.phrases(),
            coverage: Coverage {
                checked: if promised > 0 { symbols } else { classes + enums },
                not_checked: unchecked.len() + self.loose_ends,
            },
            private_types: private.map(|(name, _)| name.clone()).collect(),
            exports: vec![exports],
            gaps: self.gaps,
            ..Findings::default()
        }
    }

    fn note(&mut self, gap: Gap) {
        self.loose_ends += if gap.exports.is_empty() { gap.subjects.len().max(1) } else { 0 };
        self.gaps.push(gap);
    }

    /// Notes the gap for some types, if there are any.
    fn note_types(&mut self, types: Vec<&'a str>, gap: Gap) {
        if !types.is_empty() {
            let exports = self.users.exports_reaching(&types).into_iter().cloned().collect();
            let what = format!("{} of {}", gap.what, counted(types.len(), "type"));
            self.note(Gap { what, exports, ..gap.about(types) });
        }
    }

    /// Notes the gap for the old exports that fit, if there are any.
    fn note_symbols(&mut self, fits: impl Fn(&str, &Export) -> bool, gap: Gap) {
        let symbols = self.sides.old.symbols.iter().filter(|(key, export)| fits(key, export));
        let exports: Vec<_> = symbols.map(|(key, _)| key.clone()).collect();
        if !exports.is_empty() {
            let mut names: Vec<_> = exports.iter().map(|key| readable(split_version(key).0)).collect();
            names.dedup();
            let what = format!("{} of {}", gap.what, counted(exports.len(), "symbol"));
            self.note(Gap { what, exports, ..gap.about(names) });
        }
    }

    /// As [`Self::note_symbols`], for the promised exports that both sides have.
    fn note_pairs(&mut self, fits: impl Fn(&str, [&Export; 2]) -> bool, gap: Gap) {
        let new = self.sides.new;
        let is_such = |key: &str, old: &Export| {
            old.is_promised() && !old.undeclared && bind(new, key).is_some_and(|(_, new)| fits(key, [old, new]))
        };
        self.note_symbols(is_such, gap);
    }

    fn missing_debug_information(&mut self) {
        let Sides { old, new } = self.sides;
        let lacking = match (old.evidence.dwarf, new.evidence.dwarf) {
            (true, _) => "the new side has no debug information",
            (_, true) => "the old side has no debug information",
            _ => "neither side has debug information",
        };
        // A library in Rust or Fortran has debug information, but none that describes types of C.
        self.foreign_symbols();
        let is_left = |(key, export): &(&String, &Export)| {
            !export.is_foreign() && bind(new, key).is_some_and(|(_, new)| !new.is_foreign())
        };
        let exports: Vec<_> = old.promised_symbols().filter(is_left).map(|(key, _)| key.clone()).collect();
        if !exports.is_empty() || self.gaps.is_empty() {
            let cure = match is_microsofts(&old.machine) {
                true => "link with /DEBUG, and keep each PDB beside its file or give its folder with --debug-dir",
                false => {
                    "give each side's headers, or its debug files with --debug-dir, or build with -g and do not strip"
                }
            };
            self.note(Gap {
                exports,
                ..Gap::new("sizes, members, enums, and parameter and result types", lacking, cure).following_from_loss()
            });
        }
    }

    fn foreign_symbols(&mut self) {
        let gap = Gap::new("the types", "another library provides them", "compare that library too");
        self.note_pairs(|_, pair| pair.iter().any(|export| export.forwarded), gap.beyond_cure());

        let Sides { old, new } = self.sides;
        let exports = old.symbols.values().chain(new.symbols.values());
        for language in exports.filter_map(|export| export.language.as_ref()).collect::<BTreeSet<_>>() {
            let is_in_it =
                |_: &str, pair: [&Export; 2]| pair.iter().any(|export| export.language.as_ref() == Some(language));
            let cause = format!("a side defines them in {language}");
            self.note_pairs(
                is_in_it,
                Gap::new("the types", &cause, "compare their declarations in the C header by eye").beyond_cure(),
            );
        }
    }

    fn undescribed_symbols(&mut self) {
        self.foreign_symbols();
        let is_bare_ifunc = |export: &Export| export.indirect && !export.is_described();
        let (cause, cure) =
            ("an ifunc's resolver returns an untyped pointer", "have it return a pointer to the function's type");
        self.note_pairs(|_, pair| pair.into_iter().any(is_bare_ifunc), Gap::new("the types", cause, cure));

        // A destructor may be an alias without a definition, and its name tells all its types.
        let needs_types = |key: &str| is_declared_in_source(key) && !is_destructor(split_version(key).0);
        let is_bare = |export: &Export| {
            export.is_promised() && !export.is_described() && !export.indirect && !export.is_foreign()
        };
        // Where every source file has its types, a function with a C name and none was written in assembly.
        let is_assembly = |surface: &Surface, key: &str, export: &Export| {
            surface.bare_units.as_ref().is_some_and(Vec::is_empty)
                && export.kind == ExportKind::Function
                && !is_mangled(key)
        };
        let is_such = |key: &str, pair: [&Export; 2]| pair.into_iter().any(is_bare) && needs_types(key);
        let Sides { old, new } = self.sides;
        let is_in_assembly = |key: &str, [was, is]: [&Export; 2]| {
            is_bare(was) && is_assembly(old, key, was) || is_bare(is) && is_assembly(new, key, is)
        };
        let gap =
            Gap::new("the types", "a side has them in assembly", "compare their declarations in the header by eye");
        self.note_pairs(|key, pair| is_such(key, pair) && is_in_assembly(key, pair), gap.beyond_cure());

        let has_only_headers = old.evidence.only_headers || new.evidence.only_headers;
        let is_kept_version = |pair: [&Export; 2]| has_only_headers && pair.iter().any(|export| export.superseded);
        let is_in_c = |key: &str, pair: [&Export; 2]| is_such(key, pair) && !is_in_assembly(key, pair);
        let gap = Gap::new("the types", "they are older versions, which no header declares", "give the debug files");
        self.note_pairs(|key, pair| is_in_c(key, pair) && is_kept_version(pair), gap.beyond_cure());

        let cure = match has_only_headers {
            true => "give the macros of the library's build with --cflags, or its debug files with --debug-dir",
            false => "build every unit with -g",
        };
        let is_left = |key: &str, pair: [&Export; 2]| is_in_c(key, pair) && !is_kept_version(pair);
        let gap = Gap::new("the types", "a side does not describe them", cure).following_from_loss();
        self.note_pairs(|key, pair| is_left(key, pair) && pair[0].role == Role::Required, gap);
        let cause = "they are weak, and over a private class or not described";
        let gap = Gap::new("the types", cause, "name their class to compare it, or hide them").following_from_loss();
        self.note_pairs(|key, pair| is_left(key, pair) && pair[0].role == Role::Likely, gap.at_most_risky());

        let is_made_inline =
            |_: &str, [old, new]: [&Export; 2]| old.is_described() && !new.is_described() && !new.is_promised();
        let cause = "the new side has them only as inline code or in a private class";
        self.note_pairs(
            is_made_inline,
            Gap::new("the types", cause, "write a new baseline once that is intended").at_most_risky(),
        );
    }

    fn undefined_types(&mut self) {
        let Sides { old, new } = self.sides;
        let is_declared = |surface: &Surface, name: &str| match surface.classes.get(name) {
            Some(class) => !class.evidence.has_members(),
            None => surface.types.get(name) == Some(&Type::Undefined),
        };
        let names = old.classes.keys().chain(old.enums.keys()).chain(old.types.keys()).map(String::as_str);
        let is_open = |name: &&str| {
            let is_handle_of_libc = is_standard_library(name) && !name.contains("::");
            let is_lost = is_declared(new, name) && old.types.get(*name) != Some(&Type::Private);
            !is_handle_of_libc && (is_declared(old, name) || is_lost)
        };
        self.note_types(
            names.filter(is_open).collect(),
            Gap::new("the layout", "a side has only a declaration", DEFINE_ALL).following_from_loss(),
        );
    }

    fn undescribed_elements(&mut self) {
        let Sides { old, new } = self.sides;
        let holders = old.types.keys().filter(|name| hides_an_element(old, name) || hides_an_element(new, name));
        let gap = Gap::new("the elements", "a side does not describe what they hold", DEFINE_ALL);
        self.note_types(holders.map(String::as_str).collect(), gap);
    }

    fn shortfalls_of_headers(&mut self) {
        headers::unchecked_headers(self.sides).into_iter().for_each(|gap| self.note(gap));
        let (classes, gap) = headers::misfits(self.sides);
        self.note_types(classes, gap);
        if self.sides.new.evidence.dwarf && !headers::are_complete(self.sides.new) {
            let cause = "they are gone from the headers, or the new side does not use them";
            let cure = "give the new side's headers, or build with -fno-eliminate-unused-debug-types";
            self.note_types(headers::lost_types(self.sides), Gap::new("the layout", cause, cure));
        }
    }

    fn unknown_passing(&mut self, by_value: &ByValue<'a>) {
        let Sides { old, .. } = self.sides;
        let doubts: Vec<_> =
            by_value.iter().filter_map(|(&name, uses)| Some((name, passing_doubt(self.sides, name, uses)?))).collect();
        let such = |wanted| doubts.iter().filter(|(_, doubt)| *doubt == wanted).map(|(name, _)| *name).collect();

        let what = "the way of passing";
        let cause = format!(
            "{} changed, and the rules of {} are not known",
            if is_microsofts(&old.machine) { "their declarations" } else { "their members" },
            old.machine
        );
        self.note_types(
            such(PassingDoubt::Rules),
            Gap::new(what, &cause, "compare the code that the compiler makes for a call"),
        );
        let cause = "g++ does not tell which constructor copies them, or a part is only declared";
        self.note_types(
            such(PassingDoubt::Triviality),
            Gap::new(what, cause, "build with clang, which states it, or with -femit-class-debug-always"),
        );
        self.note_types(
            such(PassingDoubt::Contents),
            Gap::new(what, "a side does not record all that they hold", RENEW),
        );
    }

    fn unclear_slots(&mut self) {
        let Sides { old, new } = self.sides;
        let (mut without_vtable, mut unnamed, mut conventions) = (Vec::new(), Vec::new(), Vec::new());
        for (name, class) in &old.classes {
            let Some(other) = new.classes.get(name) else { continue };
            let tells_purity = |class: &ClassShape| class.slots().any(|slot| slot.pure.is_some());
            if tells_purity(class) && !tells_purity(other) {
                without_vtable.push(name.as_str());
            }
            if class.slots().chain(other.slots()).any(|slot| slot.function.is_none()) {
                unnamed.push(name.as_str());
            }
            if class.slots().zip(other.slots()).any(|(was, is)| self.may_differ(&was.convention, &is.convention)) {
                conventions.push(name.as_str());
            }
        }
        for (name, ty) in &old.types {
            if let (Type::Function { convention: was, .. }, Some(Type::Function { convention: is, .. })) =
                (ty, new.types.get(name))
                && self.may_differ(was, is)
            {
                conventions.push(name);
            }
        }
        // Such a class has only inline virtual functions, of which old clients have their own copies.
        let cure = "build both sides with the same optimisation";
        self.note_types(
            without_vtable,
            Gap::new("the purity of the virtual functions", "the new side emits no vtable", cure).at_most_risky(),
        );
        let cause = "they are pure, empty or hold functions without a symbol";
        self.note_types(
            unnamed,
            Gap::new("the order of some slots", cause, "build with -g and do not strip").following_from_loss(),
        );
        self.note_types(
            conventions,
            Gap::new("the calling convention", "only one side states it", "build both with clang"),
        );
    }

    fn may_differ(&self, old: &Option<String>, new: &Option<String>) -> bool {
        old != new && !are_conventions_known(self.sides, old, new)
    }

    fn unclear_symbols(&mut self) {
        let sides @ Sides { old, new } = self.sides;
        if !old.evidence.code {
            self.note(Gap::new("symbols", "the old side holds only debug information", "name the binary itself"));
        }
        let may_differ = |_: &str, [old, new]: [&Export; 2]| {
            old.convention != new.convention && !are_conventions_known(sides, &old.convention, &new.convention)
        };
        self.note_pairs(
            may_differ,
            Gap::new("the calling convention", "only one side states it", "build both with clang"),
        );

        let is_inlined = |key: &str, export: &Export| {
            export.instance && new.build.inlined.contains(split_version(key).0) && !has_other_variant(new, key)
        };
        let cause = "they are instances of templates that the new side only inlines, and may have been explicit";
        self.note_symbols(
            is_inlined,
            Gap::new("the removal", cause, "build both sides with the same optimisation").at_most_risky(),
        );

        let is_unseen =
            |key: &str, export: &Export| export.role == Role::Unseen && !export.undeclared && bind(new, key).is_some();
        let cause = "a source file defines their class, which clients may or may not see";
        self.note_symbols(
            is_unseen,
            Gap::new("the types", cause, "name the class to compare it, or hide its symbols").at_most_risky(),
        );
    }

    fn unknown_facts(&mut self) {
        let sides @ Sides { old, new } = self.sides;
        let cause = "an older snapshot does not record it";
        if !sides.both_know(SurfaceFact::VariableStorage) {
            // A plain, writable variable serves any old client.
            let is_plain = |now: &Export| {
                new.knows(SurfaceFact::VariableStorage) && !(now.read_only || now.constant || now.protected)
            };
            let may_have_changed = |_: &str, [_, now]: [&Export; 2]| now.size.is_some() && !is_plain(now);
            self.note_pairs(may_have_changed, Gap::new("the writability and binding", cause, RENEW));
        }
        if !new.knows(SurfaceFact::VersionList) {
            self.note_pairs(|key, _| is_binding_unknown(new, key), Gap::new("the version", cause, RENEW));
        }
        if !old.knows(SurfaceFact::Declarations) {
            let is_gone =
                |key: &str, export: &Export| export.undeclared && export.is_promised() && bind(new, key).is_none();
            let cause = "an older snapshot does not tell for certain if the headers declared them";
            self.note_symbols(is_gone, Gap::new("the removal", cause, RENEW));
        }
        if !old.knows(SurfaceFact::UnseenClasses) {
            let is_gone = |key: &str, export: &Export| export.role == Role::Private && bind(new, key).is_none();
            self.note_symbols(
                is_gone,
                Gap::new("the removal", "an older snapshot does not tell if clients see their class", RENEW)
                    .at_most_risky(),
            );
        }
    }
}
