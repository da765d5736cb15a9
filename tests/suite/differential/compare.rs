//! Judges one class of vtinspect's JSON against the oracle.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde_json::{Value, json};

use super::code::compare_code;
use super::contents::{Contents, plain_name};
use super::form::Goal;
use super::tally::Verdict;
use crate::generator::Oddities;
use crate::generator::model::{ClassId, Hierarchy};
use crate::oracle::{Entry, Layout, Oracle, Place, assembly::Word, mangle, vtable_symbol};
use crate::support::json::{Classes, list, text};

pub struct Comparison<'a> {
    pub hierarchy: &'a Hierarchy,
    pub oracle: &'a Oracle,
    pub contents: &'a Contents,
    pub goal: Goal,
    pub oddities: Oddities,
}

#[derive(Default)]
pub struct Differences {
    pub wrong: Vec<String>,
    /// A value is wrong, but does not count since it is marked as inferred. The tally limits such classes.
    pub is_excused: bool,
}

impl Differences {
    fn note(&mut self, what: &str, expected: impl Debug, got: &Value) {
        self.wrong.push(format!("{what}: expected {expected:?}, got {got}"));
    }

    pub fn value(&mut self, what: &str, expected: impl Into<Value>, got: &Value) {
        let expected = expected.into();
        if expected != *got {
            self.note(what, format_args!("{expected}"), got);
        }
    }

    pub fn value_unless_inferred(&mut self, what: &str, expected: impl Into<Value>, got: &Value, source: &Value) {
        match source == "inferred" {
            true => self.is_excused |= expected.into() != *got,
            false => self.value(what, expected, got),
        }
    }

    /// For a class whose offsets all hang on one that is unknown or inferred.
    pub fn excuse_all(&mut self) {
        self.is_excused |= !self.wrong.is_empty();
        self.wrong.clear();
    }

    /// Compares two lists in any order.
    pub fn items(&mut self, what: &str, mut expected: Vec<String>, got: impl Iterator<Item = String>) {
        let mut extra = Vec::new();
        for item in got {
            match expected.iter().position(|wanted| *wanted == item) {
                Some(index) => drop(expected.remove(index)),
                None => extra.push(item),
            }
        }
        if !expected.is_empty() || !extra.is_empty() {
            self.wrong.push(format!("{what}: expected {expected:?}, got {extra:?}"));
        }
    }
}

impl Comparison<'_> {
    pub fn judge(&self, id: ClassId, classes: &Classes) -> Verdict {
        let name = &self.hierarchy.classes[id].name;
        let layout = &self.oracle.dump.layouts[name];
        let vtable = vtable_symbol(name);
        let has_vtable = self.contents.symbols.contains_key(&vtable);
        if let Some(reason) = self.reason_to_set_apart(id, layout, has_vtable) {
            return Verdict::Apart(reason);
        }
        let mut differences = Differences::default();
        match classes.all_named(name)[..] {
            [got] => {
                compare_bases(layout, got, &mut differences);
                if self.goal.has_dwarf() {
                    self.compare_layout(name, layout, got, &mut differences);
                    compare_vptrs(layout, has_vtable, got, &mut differences);
                } else {
                    compare_code(layout, self.hierarchy.is_abstract(id), got, &mut differences);
                }
                if self.goal != Goal::Layouts && has_vtable {
                    self.compare_table(&vtable, &got["vtable"], &mut differences);
                } else if !has_vtable {
                    differences.value("vtable", Value::Null, &got["vtable"]["symbol"]);
                    self.compare_computed(&vtable, &got["computed_vtable"], &mut differences);
                }
                if self.goal == Goal::Exact {
                    self.compare_construction(name, got, &mut differences);
                }
                if self.oddities == Oddities::Some && has_unsure_base(got) {
                    differences.excuse_all();
                }
            }
            ref found => differences.value("classes of this name", 1, &found.len().into()),
        }
        Verdict::Compared { differences, lacks_vtable: self.hierarchy.is_dynamic(id) && !has_vtable }
    }

    fn reason_to_set_apart(&self, id: ClassId, layout: &Layout, has_vtable: bool) -> Option<&'static str> {
        let is_defined = |name: &String| self.contents.defined_classes.contains(name);
        if !self.goal.has_dwarf() {
            let reason = if self.hierarchy.is_dynamic(id) { "with no vtable in the file" } else { "not dynamic" };
            (!has_vtable).then_some(reason)
        } else if !is_defined(&self.hierarchy.classes[id].name) {
            Some("not in the DWARF")
        } else {
            (!layout.bases.iter().all(|base| is_defined(&base.name))).then_some("with a base not in the DWARF")
        }
    }

    fn compare_layout(&self, name: &str, layout: &Layout, got: &Value, differences: &mut Differences) {
        differences.value("size", layout.size, &got["size"]);
        match self.oddities {
            Oddities::None => differences.value("align", layout.align, &got["align"]),
            Oddities::Some => {
                differences.value_unless_inferred("align", layout.align, &got["align"], &got["align_source"])
            }
        }
        // The compilers disagree on the figure for an empty class.
        if got["data_size_source"] == "computed" && got["base_size"] != 0 {
            differences.value("size as a base", layout.base_size, &got["base_size"]);
        }
        compare_members(&self.oracle.dump.layouts, name, got, differences);
    }

    fn compare_construction(&self, name: &str, got: &Value, differences: &mut Differences) {
        let prefix = format!("_ZTC{}", mangle(name));
        let expected: Vec<_> =
            self.contents.symbols.keys().filter(|symbol| symbol.starts_with(&prefix)).cloned().collect();
        let tables = list(&got["construction_vtables"]);
        let symbol_of = |item: &Value| plain_name(text(&item["symbol"])).to_owned();
        for table in tables.iter().filter(|table| expected.contains(&symbol_of(table))) {
            self.compare_table(&symbol_of(table), table, differences);
        }
        differences.items("construction vtables", expected, tables.iter().map(symbol_of));

        let vtt = format!("_ZTT{}", mangle(name));
        let words = if self.contents.symbols.contains_key(&vtt) { &self.oracle.assembly[&vtt].words[..] } else { &[] };
        let expected = words.iter().map(|word| match word {
            Word::Symbol(symbol, address_point) => json!([symbol, address_point]),
            Word::Number(number) => panic!("{vtt} holds {number}"),
        });
        let entries = list(&got["vtt"]).iter().map(|entry| json!([symbol_of(entry), entry["address_point"]]));
        differences.value("VTT", expected.collect::<Value>(), &entries.collect());
    }

    fn compare_table(&self, symbol: &str, got: &Value, differences: &mut Differences) {
        if got.is_null() {
            return differences.note("vtable", symbol, got);
        }
        let address = self.contents.is_linked.then(|| self.contents.symbols[symbol]);
        differences.value(&format!("address of {symbol}"), address, &got["address"]);
        if self.goal != Goal::Stripped {
            differences.value("vtable symbol", symbol, &plain_name(text(&got["symbol"])).into());
        }
        let (table, entries) = (&self.oracle.assembly[symbol], list(&got["entries"]));
        differences.value(&format!("entries in {symbol}"), table.words.len(), &entries.len().into());
        let mut next_slot = 0;
        let expected = self.oracle.dump.tables[symbol].iter().zip(&table.words);
        for (index, ((entry, word), got)) in expected.zip(entries).enumerate() {
            let offset = index as i64 * table.word_size;
            let details_match = match entry {
                Entry::Function => {
                    got["slot"] == next_slot
                        && self.target_matches(word, got)
                        && (self.goal != Goal::Exact || description_matches(word, got))
                }
                Entry::Typeinfo => self.target_matches(word, got),
                Entry::VbaseOffset(value, Some(base)) if self.goal == Goal::Exact => {
                    got["value"] == *value && got["base"] == *base
                }
                _ => got["value"].as_i64() == entry.value(),
            };
            if !details_match || got["kind"] != entry.kind() || got["offset"] != offset {
                differences.note(&format!("{symbol} + {offset}"), (entry, word), got);
            }
            next_slot = if *entry == Entry::Function { next_slot + 1 } else { 0 };
        }
    }

    /// Holds a table that the linker dropped to the one that the compiler made.
    fn compare_computed(&self, symbol: &str, got: &Value, differences: &mut Differences) {
        let Some(table) = self.oracle.assembly.get(symbol).filter(|_| self.goal.has_dwarf()) else { return };
        if got.is_null() {
            return differences.note("computed vtable", symbol, got);
        }
        let entries = list(&got["entries"]);
        let has_deleted =
            table.words.iter().any(|word| matches!(word, Word::Symbol(name, _) if name == "__cxa_deleted_virtual"));
        differences.value("computed entries", table.words.len(), &entries.len().into());
        for ((entry, word), got) in self.oracle.dump.tables[symbol].iter().zip(&table.words).zip(entries) {
            let is_right = match word {
                // clang 19 loses the thunks that follow a deleted function, against its own dump.
                Word::Symbol(name, _) if has_deleted && name.starts_with("_ZN") => true,
                Word::Symbol(name, _) if name.starts_with("_Z") => got["thunk"]["result"] == result_adjustment(name),
                _ => got["value"].as_i64() == entry.value(),
            };
            differences.is_excused |= !is_right && got["inferred"] == true;
            if got["kind"] != entry.kind() || !is_right && got["inferred"] == false {
                differences.note(&format!("computed {symbol}"), (entry, word), got);
            }
        }
    }

    fn target_matches(&self, word: &Word, got: &Value) -> bool {
        let got_symbol = got["symbol"].as_str().map(plain_name);
        let got_address = got["address"].as_u64().map(|address| address & self.contents.address_mask);
        let is_null = got_symbol.is_none() && got_address.is_none();
        let Word::Symbol(symbol, _) = word else {
            return is_null;
        };
        let is_named_rightly = got_symbol == Some(symbol);
        let address_of =
            |name: &str| self.contents.symbols.get(name).map(|address| address & self.contents.address_mask);
        let Some(address) = address_of(symbol) else {
            return if symbol.starts_with("__cxa_") {
                // g++ refers to __cxa_pure_virtual weakly, so a static link may leave the slot null.
                if self.contents.is_static { is_null } else { is_named_rightly }
            } else {
                // The linker folded the function and dropped its name; any name left there will do.
                is_named_rightly
                    || got_address.is_some() && got_symbol.is_none_or(|name| address_of(name) == got_address)
            };
        };
        let is_twin_destructor = got_symbol.is_some_and(|name| {
            name.replace("D2Ev", "D1Ev") == symbol.replace("D2Ev", "D1Ev") && address_of(name) == Some(address)
        });
        let may_be_nameless = self.goal == Goal::Stripped && got_symbol.is_none();
        got_address == self.contents.is_linked.then_some(address)
            && (is_named_rightly || is_twin_destructor || may_be_nameless)
    }
}

pub fn has_unsure_base(class: &Value) -> bool {
    list(&class["bases"]).iter().any(|base| base["offset"].is_null() || base["offset_source"] == "inferred")
}

/// The second call offset of a covariant thunk: `h16_` in `_ZTcv0_n24_h16_N1D1fEv`.
fn result_adjustment(symbol: &str) -> Value {
    let Some(offsets) = symbol.strip_prefix("_ZTc") else { return Value::Null };
    let number = |part: &str| part.trim_start_matches(['h', 'v']).replace('n', "-").parse::<i64>().unwrap();
    let parts: Vec<_> = offsets.split('_').skip(if offsets.starts_with('v') { 2 } else { 1 }).collect();
    json!({"fixed": number(parts[0]), "vtable_offset": parts[0].starts_with('v').then(|| number(parts[1]))})
}

/// Holds a slot's `state` and `overrider` to what the name of its target says.
fn description_matches(word: &Word, got: &Value) -> bool {
    // A null slot may still be known from the DWARF to be pure or deleted.
    let Word::Symbol(symbol, _) = word else {
        return got["state"] != "function";
    };
    match symbol.as_str() {
        "__cxa_pure_virtual" => got["state"] == "pure" || got["symbol"].is_null(),
        "__cxa_deleted_virtual" => got["state"] == "deleted",
        // clang may put a base's destructor in place of one that would only call it.
        _ if symbol.ends_with("D2Ev") => got["state"] == "function",
        _ => got["state"] == "function" && got["overrider"] == class_in(symbol),
    }
}

/// The generated class in the mangled name of a function or thunk: `C12` in `_ZThn8_N3C121fEv`.
fn class_in(symbol: &str) -> &str {
    let start = symbol.find('C').unwrap();
    let length: usize = symbol[start - 1..start].parse().unwrap();
    &symbol[start..start + length]
}

pub fn compare_bases(layout: &Layout, got: &Value, differences: &mut Differences) {
    let expected =
        layout.bases.iter().map(|base| format!("{} at {}, virtual: {}", base.name, base.offset, base.is_virtual));
    let bases = list(&got["bases"]).iter();
    let bases =
        bases.map(|base| format!("{} at {}, virtual: {}", text(&base["name"]), base["offset"], base["virtual"]));
    differences.items("bases", expected.collect(), bases);
}

fn compare_vptrs(layout: &Layout, has_vtable: bool, got: &Value, differences: &mut Differences) {
    let describe = |offset: &Value, address_point: &Value| match has_vtable {
        true => format!("{offset} -> vtable + {address_point}"),
        false => offset.to_string(),
    };
    let expected = layout.vptrs.iter().map(|(offset, address_point)| describe(&json!(offset), &json!(address_point)));
    let vptrs = list(&got["vptrs"]).iter().map(|vptr| describe(&vptr["offset"], &vptr["address_point"]));
    differences.items("vptrs", expected.collect(), vptrs);
}

pub fn compare_members(layouts: &BTreeMap<String, Layout>, name: &str, got: &Value, differences: &mut Differences) {
    let layout = &layouts[name];
    let mut expected = Vec::new();
    let bases = layout.bases.iter().map(|base| (base.name.as_str(), base.offset));
    for (owner, start) in bases.chain([(name, 0)]) {
        for (member, place) in &layouts[owner].members {
            expected.push(match place {
                Place::Bytes { offset, size } => {
                    format!("{owner}::{member}: {size} bytes at {}", start + offset)
                }
                Place::Bits { offset, size } => {
                    format!("{owner}::{member}: {size} bits at {}", 8 * start + offset)
                }
            });
        }
    }
    let members = list(&got["members"]).iter().map(|member| {
        let name = format!("{}::{}", text(&member["owner"]), text(&member["name"]));
        match &member["bit_size"] {
            Value::Null => format!("{name}: {} bytes at {}", member["size"], member["offset"]),
            bits => format!("{name}: {bits} bits at {}", member["bit_offset"]),
        }
    });
    differences.items("members", expected, members);
}
