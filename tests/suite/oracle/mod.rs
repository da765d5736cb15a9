//! What a compiler says about a generated hierarchy: its dumps, its assembly
//! and a probe program. Nothing here lays out a class or a vtable itself.

mod agreement;
pub mod assembly;
pub mod clang;
mod gcc;
mod probe;

use std::collections::BTreeMap;

use crate::generator::{model::Hierarchy, source};
use crate::support::{Compiler, Workdir};
use assembly::Word;

/// Flags for all generated code, which is full of things to warn about.
pub const DIALECT: &[&str] = &["-std=c++17", "-w"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub size: i64,
    pub align: i64,
    /// Without virtual bases and reusable tail padding.
    pub base_size: i64,
    /// Every base subobject, depth first.
    pub bases: Vec<BaseAt>,
    /// The class's own members; inherited ones are in their owners' layouts.
    pub members: BTreeMap<String, Place>,
    /// From a vptr's offset to its address point, if the compiler told it.
    pub vptrs: BTreeMap<i64, Option<i64>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BaseAt {
    pub name: String,
    pub offset: i64,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Bytes { offset: i64, size: i64 },
    Bits { offset: i64, size: i64 },
}

/// One vtable entry as a dump describes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    VcallOffset(i64),
    /// Only g++'s dump names the base.
    VbaseOffset(i64, Option<String>),
    TopOffset(i64),
    Typeinfo,
    Function,
}

impl Entry {
    /// The name that vtinspect's JSON has for this kind of entry.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::VcallOffset(_) => "vcall_offset",
            Self::VbaseOffset(..) => "vbase_offset",
            Self::TopOffset(_) => "top_offset",
            Self::Typeinfo => "typeinfo",
            Self::Function => "function",
        }
    }

    pub fn value(&self) -> Option<i64> {
        match *self {
            Self::VcallOffset(value) | Self::VbaseOffset(value, _) | Self::TopOffset(value) => Some(value),
            Self::Typeinfo | Self::Function => None,
        }
    }
}

/// What the dumps and the probe say.
#[derive(Clone, Debug, Default)]
pub struct Dump {
    pub layouts: BTreeMap<String, Layout>,
    /// By `_ZTV` or `_ZTC` symbol.
    pub tables: BTreeMap<String, Vec<Entry>>,
}

pub struct Oracle {
    pub dump: Dump,
    /// Each `_ZTV`, `_ZTC` and `_ZTT` that the compiler emitted.
    pub assembly: BTreeMap<String, assembly::Table>,
}

impl Oracle {
    /// Asks about `source::program(hierarchy)` as compiled with `flags`.
    pub fn ask(hierarchy: &Hierarchy, compiler: Compiler, flags: &[&str]) -> Self {
        let work = Workdir::new();
        work.write("program.cpp", source::program(hierarchy));
        let mut args = [DIALECT, flags, &["-S", "program.cpp"]].concat();
        if compiler == Compiler::Clang {
            args.extend(["-Xclang", "-fdump-vtable-layouts"]);
        }
        let printed = work.run(compiler.program(), args);
        let assembly = assembly::parse(&work.read("program.s"));
        let dump = match compiler {
            Compiler::Gcc => gcc::ask(&work, hierarchy, flags.contains(&"-m32")),
            Compiler::Clang => {
                let (_, vtable) = assembly.iter().find(|(symbol, _)| symbol.starts_with("_ZTV")).unwrap();
                clang::ask(&work, hierarchy, flags, &printed, vtable.word_size)
            }
        };
        let oracle = Self { dump, assembly };
        oracle.assert_dump_matches_assembly();
        oracle
    }

    /// A misread dump must fail here, and not be blamed on vtinspect.
    fn assert_dump_matches_assembly(&self) {
        for (symbol, table) in self.assembly.iter().filter(|(symbol, _)| !symbol.starts_with("_ZTT")) {
            let entries = &self.dump.tables[symbol];
            assert_eq!(entries.len(), table.words.len(), "length of {symbol}");
            for (entry, word) in entries.iter().zip(&table.words) {
                let agrees = match word {
                    Word::Number(number) => entry.value().unwrap_or(0) == *number,
                    Word::Symbol(name, _) if name.starts_with("_ZTI") => *entry == Entry::Typeinfo,
                    Word::Symbol(..) => *entry == Entry::Function,
                };
                assert!(agrees, "{symbol}: the dump has {entry:?}, the assembly {word:?}");
            }
        }
    }
}

/// The mangled name of a class in the global namespace.
pub fn mangle(class: &str) -> String {
    format!("{}{class}", class.len())
}

pub fn vtable_symbol(class: &str) -> String {
    format!("_ZTV{}", mangle(class))
}

/// The text between the first `before` and the next `after`, or the end.
pub fn between<'a>(text: &'a str, before: &str, after: char) -> Option<&'a str> {
    text.split_once(before)?.1.split(after).next()
}

#[track_caller]
pub fn number(text: &str) -> i64 {
    text.trim().parse().unwrap_or_else(|_| panic!("{text:?} is not a number"))
}
