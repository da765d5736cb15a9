//! Judges one class of vtinspect's JSON against clang's word on Microsoft's ABI.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Evidence;
use super::oracle::MicrosoftOracle;
use crate::differential::compare::{Differences, compare_bases, compare_members, has_unsure_base};
use crate::differential::tally::Verdict;
use crate::support::json::{Classes, list, text};

pub struct MicrosoftComparison<'a> {
    pub oracle: &'a MicrosoftOracle,
    /// From the linker's map.
    pub addresses: &'a BTreeMap<String, u64>,
    pub evidence: Evidence,
}

impl MicrosoftComparison<'_> {
    pub fn judge(&self, name: &str, classes: &Classes) -> Verdict {
        let is_emitted =
            |kind: &str| self.addresses.keys().any(|symbol| symbol.starts_with(&format!("{kind}{name}@@")));
        let mut differences = Differences::default();
        if self.evidence == Evidence::Rtti {
            if !is_emitted("??_7") {
                return Verdict::Apart("with no vftable in the file");
            }
            self.compare_without_pdb(name, classes.get(name), &mut differences);
            return Verdict::Compared { differences, lacks_vtable: false };
        }

        let (got, has_tables) = (classes.get(name), self.evidence == Evidence::Both);
        self.compare_layout(name, got, &mut differences);
        self.compare_vftables(name, got, &mut differences);
        if has_tables {
            self.compare_emitted(name, got, &mut differences);
        }
        let has_unsure_vtordisp = list(&got["vtordisps"]).iter().any(|vtordisp| vtordisp["source"] == "inferred");
        if (has_unsure_base(got) || has_unsure_vtordisp) && !(has_tables && is_emitted("??_8")) {
            differences.excuse_all();
        }
        Verdict::Compared {
            differences,
            lacks_vtable: self.oracle.vftables.contains_key(name) && got["vtable"].is_null(),
        }
    }

    fn compare_layout(&self, name: &str, got: &Value, differences: &mut Differences) {
        let layout = &self.oracle.layouts[name];
        differences.value("abi", "msvc", &got["abi"]);
        differences.value("size", layout.size, &got["size"]);
        differences.value_unless_inferred("align", layout.align, &got["align"], &got["align_source"]);
        differences.value_unless_inferred(
            "size as a base",
            layout.base_size,
            &got["base_size"],
            &got["data_size_source"],
        );
        compare_bases(layout, got, differences);
        compare_members(&self.oracle.layouts, name, got, differences);

        let pointers = |key: &str, word: &'static str| {
            list(&got[key]).iter().map(move |field| format!("{word} at {}", field["offset"]))
        };
        let vtordisps = list(&got["vtordisps"])
            .iter()
            .map(|field| format!("vtordisp for {} at {}", text(&field["base"]), field["offset"]));
        let fields = pointers("vptrs", "vfptr").chain(pointers("vbptrs", "vbptr")).chain(vtordisps);
        differences.items("hidden fields", self.oracle.hidden[name].clone(), fields);
    }

    fn compare_vftables(&self, name: &str, got: &Value, differences: &mut Differences) {
        // clang dumps the tables of a class only if it needs them.
        let Some(expected) = self.oracle.vftables.get(name) else { return };
        let slot = |entry: &Value| match text(&entry["signature"]).starts_with("gone") {
            true => json!([entry["overrider"], entry["signature"]]),
            false => json!([entry["overrider"], entry["signature"], entry["state"] == "pure", entry["thunk"]]),
        };
        let group = if got["vtable"].is_null() { &got["computed_vtable"] } else { &got["vtable"] };
        let tables = tables_of(group).into_iter();
        let tables = tables.map(|(table, entries)| {
            json!([list(&table["classes"]).last(), entries.into_iter().map(slot).collect::<Value>()])
        });
        differences.items(
            "vftables",
            expected.iter().map(Value::to_string).collect(),
            tables.map(|table| table.to_string()),
        );
    }

    /// The linker makes the vector deleting destructor another name of the scalar one.
    fn address_of(&self, symbol: &str) -> Option<u64> {
        let twins = [symbol.to_owned(), symbol.replacen("??_E", "??_G", 1), format!("_{symbol}")];
        twins.iter().find_map(|name| self.addresses.get(name)).copied()
    }

    fn emitted(&self, start: &str) -> impl Iterator<Item = (&String, &Vec<String>)> {
        self.oracle
            .emitted
            .iter()
            .filter(move |(symbol, _)| symbol.starts_with(start) && self.addresses.contains_key(*symbol))
    }

    fn compare_emitted(&self, name: &str, got: &Value, differences: &mut Differences) {
        let plain = |symbol: &str| symbol.replacen("??_E", "??_G", 1);
        let expected = self
            .emitted(&format!("??_7{name}@@"))
            .map(|(symbol, words)| {
                let slots: Value = words.iter().map(|word| json!([plain(word), self.address_of(word)])).collect();
                json!([symbol, self.addresses[symbol], slots]).to_string()
            })
            .collect();
        let tables = tables_of(&got["vtable"]).into_iter().filter(|(table, _)| table["address"].is_u64()).map(
            |(table, entries)| {
                let slots: Value =
                    entries.iter().map(|entry| json!([plain(text(&entry["symbol"])), entry["address"]])).collect();
                json!([table["symbol"], table["address"], slots]).to_string()
            },
        );
        differences.items("emitted vftables", expected, tables);

        let expected = self
            .emitted(&format!("??_8{name}@@"))
            .map(|(symbol, words)| format!("{symbol}: {}", words.join(" ")))
            .collect();
        let mut tables = Vec::new();
        for vbptr in list(&got["vbptrs"]).iter().filter(|vbptr| vbptr["symbol"].is_string()) {
            let values: Vec<_> = list(&vbptr["entries"]).iter().map(|entry| entry["value"].to_string()).collect();
            tables.push(format!("{}: {}", text(&vbptr["symbol"]), values.join(" ")));
            // A table that is paired with another's vbptr leads astray.
            for entry in &list(&vbptr["entries"])[1..] {
                let base =
                    self.oracle.layouts[name].bases.iter().find(|base| base.is_virtual && entry["base"] == base.name);
                differences.value(
                    "a vbtable's entry",
                    base.map(|base| base.offset - vbptr["offset"].as_i64().unwrap()),
                    &entry["value"],
                );
            }
        }
        differences.items("emitted vbtables", expected, tables.into_iter());
    }

    fn compare_without_pdb(&self, name: &str, got: &Value, differences: &mut Differences) {
        let mut expected = self.oracle.layouts[name].bases.clone();
        let mut bases: Vec<_> = list(&got["bases"]).iter().collect();
        // Those without a sure offset match whichever is left.
        bases.sort_by_key(|base| base["offset_source"] != "read");
        for base in bases {
            let is_it = |wanted: &crate::oracle::BaseAt| {
                base["name"] == wanted.name
                    && base["virtual"] == wanted.is_virtual
                    && (base["offset_source"] != "read" || base["offset"] == wanted.offset)
            };
            match expected.iter().position(is_it) {
                Some(index) => drop(expected.remove(index)),
                None => differences.value("a base", Value::Null, base),
            }
        }
        differences.value("missing bases", 0, &expected.len().into());

        let vfptrs = self.oracle.hidden[name].iter().filter(|field| field.starts_with("vfptr")).cloned().collect();
        differences.items(
            "vfptrs",
            vfptrs,
            list(&got["vptrs"]).iter().map(|vptr| format!("vfptr at {}", vptr["offset"])),
        );
        let expected = self
            .emitted(&format!("??_7{name}@@"))
            .map(|(symbol, words)| {
                json!([self.addresses[symbol], words.iter().map(|word| self.address_of(word)).collect::<Vec<_>>()])
                    .to_string()
            })
            .collect();
        let tables = tables_of(&got["vtable"]).into_iter().map(|(table, entries)| {
            json!([table["address"], entries.iter().map(|entry| &entry["address"]).collect::<Vec<_>>()]).to_string()
        });
        differences.items("vftables", expected, tables);
    }
}

/// Each table of a group with its entries.
fn tables_of(group: &Value) -> Vec<(&Value, Vec<&Value>)> {
    let tables = if group.is_null() { &[][..] } else { list(&group["tables"]) };
    let with_entries = |(index, table): (usize, _)| {
        let start = |index: usize| tables.get(index).map_or(u64::MAX, |table| table["offset"].as_u64().unwrap());
        let is_within = |entry: &&Value| (start(index)..start(index + 1)).contains(&entry["offset"].as_u64().unwrap());
        (table, list(&group["entries"]).iter().filter(is_within).collect())
    };
    tables.iter().enumerate().map(with_entries).collect()
}
