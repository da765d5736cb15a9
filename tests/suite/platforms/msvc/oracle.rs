//! What clang says about a hierarchy under Microsoft's ABI: its dumps of records and vftables, and the tables that it emits.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::generator::{FAMILY_SIZE, model::Hierarchy, source};
use crate::oracle::{DIALECT, Layout, between, clang, number};
use crate::support::platforms::WINDOWS_CODE;
use crate::support::{Outcome, Workdir, tool};

pub struct MicrosoftOracle {
    pub layouts: BTreeMap<String, Layout>,
    /// Each class's vfptrs, vbptrs and vtordisps, as `vfptr at 8`.
    pub hidden: BTreeMap<String, Vec<String>>,
    /// Each class's tables, each as the class that introduced its vfptr, and its slots.
    pub vftables: BTreeMap<String, Vec<Value>>,
    /// The symbols or the numbers in each emitted table, by its symbol.
    pub emitted: BTreeMap<String, Vec<String>>,
}

impl MicrosoftOracle {
    pub fn ask(work: &Workdir, hierarchy: &mut Hierarchy, flags: &[&str]) -> Self {
        let tables = dump_tables(work, hierarchy, flags);
        let records = clang::dump_records(work, hierarchy, flags);
        let mut vftables = BTreeMap::<_, Vec<_>>::new();
        for (class, table) in tables.split("\n\n").filter_map(read_vftable) {
            vftables.entry(class).or_default().push(table);
        }
        Self {
            layouts: clang::layouts(hierarchy, &records),
            hidden: records.split(clang::RECORD_START).skip(1).map(read_hidden_fields).collect(),
            vftables,
            emitted: work.read("program.ll").lines().filter_map(read_emitted).collect(),
        }
    }
}

/// This ABI cannot express covariant overriders on two ways to one virtual base, so such a family loses its covariance.
fn dump_tables(work: &Workdir, hierarchy: &mut Hierarchy, flags: &[&str]) -> String {
    loop {
        work.write("program.cpp", source::program(hierarchy));
        let dumping = ["-S", "-emit-llvm", "-ferror-limit=0", "-Xclang", "-fdump-vtable-layouts", "program.cpp"];
        let mut command = std::process::Command::new(tool("clang++"));
        let outcome =
            Outcome::of(command.args([DIALECT, WINDOWS_CODE, flags, &dumping].concat()).current_dir(work.root()));
        if outcome.code == Some(0) {
            return outcome.stdout;
        }
        let blamed: Vec<_> = outcome.stderr.split("ambiguous vftable component for 'C").skip(1).collect();
        assert!(!blamed.is_empty(), "{}", outcome.stderr);
        for id in blamed.iter().map(|rest| number(rest.split([':', '\'']).next().unwrap()) as usize) {
            let family = hierarchy.classes.iter_mut().skip(id - id % FAMILY_SIZE).take(FAMILY_SIZE);
            family.flat_map(|class| &mut class.methods).for_each(|method| method.is_covariant = false);
        }
    }
}

fn read_hidden_fields(record: &str) -> (String, Vec<String>) {
    let mut rows = record.lines().filter_map(|line| line.split_once(" | "));
    let name = rows.next().unwrap().1.split(' ').nth(1).unwrap();
    let (mut fields, mut member_depth) = (Vec::new(), usize::MAX);
    for (position, row) in rows.take_while(|(position, _)| !position.trim().is_empty()) {
        let depth = row.len() - row.trim_start().len();
        if depth > member_depth {
            continue;
        }
        let field = match row.trim().trim_end_matches(" (empty)") {
            row if row.ends_with("vftable pointer)") => Some("vfptr".to_owned()),
            row if row.ends_with("vbtable pointer)") => Some("vbptr".to_owned()),
            row => between(row, "(vtordisp for vbase ", ')').map(|base| format!("vtordisp for {base}")),
        };
        member_depth = if field.is_some() || row.contains("base)") { usize::MAX } else { depth };
        fields.extend(field.map(|field| format!("{field} at {}", number(position))));
    }
    (name.to_owned(), fields)
}

fn read_vftable(paragraph: &str) -> Option<(String, Value)> {
    let (title, rest) = paragraph.trim_start().strip_prefix("VFTable for ")?.split_once('\n')?;
    let classes: Vec<_> = title.split('\'').skip(1).step_by(2).collect();
    let cells = rest.split(" | ").skip(1).filter(|cell| !cell.contains(" RTTI"));
    Some((classes.last()?.to_string(), json!([classes[0], cells.map(read_slot).collect::<Value>()])))
}

/// As `[overrider, signature, is pure, thunk]`.
fn read_slot(cell: &str) -> Value {
    let head = cell.lines().next().unwrap();
    let (before, after) = head.split_once("::").unwrap();
    let (class, signature) =
        (before.rsplit([' ', '*']).next().unwrap(), after.split(" [").next().unwrap().replace(" *", "*"));
    if head.ends_with("[deleted]") {
        return json!([class, signature]);
    }

    let part = |start| between(cell, start, ']').map(|text| text.rsplit("'): ").next().unwrap());
    let (this, result) =
        (part("[this adjustment: ").map(read_adjustment), part("[return adjustment").map(read_adjustment));
    let none = read_adjustment("0 non-virtual");
    let (this, result) = (this.unwrap_or(none.clone()), result.filter(|result| *result != none));
    let is_pure = head.ends_with("[pure]");
    let thunk = (!is_pure && (this != none || result.is_some())).then(|| json!({"this": this, "result": result}));
    json!([class, signature, is_pure, thunk])
}

fn read_adjustment(text: &str) -> Value {
    let mut adjustment = json!({"vtable_offset": null});
    for step in text.split(',').map(str::trim) {
        let amount = step.split([' ', '#']).find_map(|word| word.parse::<i64>().ok()).unwrap();
        match step {
            _ if step.starts_with("vtordisp at") => adjustment["vtordisp"] = amount.into(),
            _ if step.ends_with("to the left") => adjustment["vbptr"] = (-amount).into(),
            _ if step.starts_with("vbptr at offset") => adjustment["vbptr"] = amount.into(),
            _ if step.starts_with("vboffset at") => adjustment["vbtable_offset"] = amount.into(),
            _ if step.starts_with("vbase #") => {
                adjustment["vbtable_offset"] = (4 * amount).into();
                // The dump leaves out a vbptr at 0.
                adjustment["vbptr"] = adjustment["vbptr"].as_i64().unwrap_or(0).into();
            }
            _ => adjustment["fixed"] = amount.into(),
        }
    }
    adjustment
}

/// A constant of LLVM's assembly. With RTTI a vftable is a nameless one, in the section group of its symbol.
fn read_emitted(line: &str) -> Option<(String, Vec<String>)> {
    let symbol = between(line, "comdat($\"", '"').or_else(|| line.strip_prefix("@\"")?.split('"').next())?;
    let is_table = (symbol.starts_with("??_7") || symbol.starts_with("??_8")) && line.contains(" constant ");
    if let Some((count, _)) = between(line, " constant [", ',').and_then(|ty| ty.split_once(" x i32] zeroinitializer"))
    {
        return is_table.then(|| (symbol.to_owned(), vec!["0".to_owned(); number(count) as usize]));
    }
    let words = between(line, "] [", ']').filter(|_| is_table)?.split(", ");
    let words = words.map(|word| word.split(' ').nth(1).unwrap().trim_matches(['@', '"']).to_owned());
    Some((symbol.to_owned(), words.filter(|word| !word.starts_with("??_R4")).collect()))
}
