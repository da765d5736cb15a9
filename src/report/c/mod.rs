//! A C header of classes and their vtables, for a disassembler or a foreign function interface.
//!
//! Every struct is packed and spells out its padding, so that its offsets hold under any compiler's rules.

mod enums;
mod identifiers;
mod structs;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use enums::DeclaredEnum;
use identifiers::Identifiers;

use crate::model::Enumeration;
use crate::model::mirror::{Mirror, Primitive};

pub struct CHeader<'a> {
    /// The name of the binary.
    pub file: &'a str,
    pub machine: &'a str,
    /// The size of a pointer.
    pub word: u64,
    /// A bitfield takes up its whole type there, as on Windows.
    pub has_whole_units: bool,
    pub mirrors: &'a [Mirror],
    pub enums: &'a [Enumeration],
}

const PRELUDE: &str = "\
#pragma once

#ifdef __GNUC__
#define VT_ALIGNED(n) __attribute__((aligned(n)))
#else
#define VT_ALIGNED(n)
#endif

/* A slot whose prototype is unknown, or has no like in C. */
typedef void (*vt_function)(void);
";

/// The text of a header, in the order that C needs, with the tags given out so far.
#[derive(Default)]
struct Draft {
    has_whole_units: bool,
    tags: Identifiers,
    /// The tag of each mirror.
    defined: Vec<String>,
    /// By their names in C++.
    enums: BTreeMap<String, Vec<DeclaredEnum>>,
    definitions: String,
    checks: Vec<String>,
}

pub fn header(out: &mut dyn Write, header: &CHeader) -> io::Result<()> {
    let mut draft = Draft { has_whole_units: header.has_whole_units, ..Draft::default() };
    draft.defined = header.mirrors.iter().map(|mirror| draft.tags.define(&mirror.class.name)).collect();
    draft.checks.push(format!("sizeof(void *) == {}", header.word));
    header.enums.iter().for_each(|enumeration| _ = draft.enum_type(enumeration));
    for (index, mirror) in header.mirrors.iter().enumerate() {
        let tables = draft.add_tables(mirror, index, header.word);
        draft.add_struct(mirror, index, &tables);
    }

    writeln!(
        out,
        "{}\n{PRELUDE}",
        comment(&format!("The classes of {}, for {}. Written by vtinspect.", header.file, header.machine))
    )?;
    let tags: BTreeSet<_> = draft.tags.classes().chain(&draft.defined).collect();
    tags.iter().try_for_each(|tag| writeln!(out, "struct {tag};"))?;
    writeln!(out, "\n#pragma pack(push, 1)\n{}\n#pragma pack(pop)\n", draft.definitions)?;
    writeln!(out, "#if defined __GNUC__ && !defined __cplusplus && !defined VT_NO_CHECKS")?;
    draft.checks.iter().try_for_each(|check| writeln!(out, "_Static_assert({check}, \"layout\");"))?;
    writeln!(out, "#endif")
}

/// Whatever a name holds, it cannot end the comment or start another.
fn comment(text: &str) -> String {
    format!("/* {} */", text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?"))
}

pub(super) fn integer(size: u64, is_signed: bool) -> &'static str {
    match (size, is_signed) {
        (1, true) => "signed char",
        (1, false) => "unsigned char",
        (2, true) => "short",
        (2, false) => "unsigned short",
        (4, true) => "int",
        (4, false) => "unsigned int",
        (_, true) => "long long",
        (_, false) => "unsigned long long",
    }
}

impl Draft {
    /// A declaration: `declarator` is a name, perhaps with bounds, or empty.
    fn declare(&mut self, ty: &Primitive, declarator: &str) -> String {
        let specifier = match ty {
            Primitive::Pointer(pointee) => return self.declare(pointee, &format!("*{declarator}")),
            Primitive::PointerToClass(class) => return format!("struct {} *{declarator}", self.tags.mention(class)),
            Primitive::Function(prototype) => {
                let parameters: Vec<_> = prototype.parameters.iter().map(|ty| self.declare(ty, "")).collect();
                let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
                return self.declare(&prototype.result, &format!("({declarator})({parameters})"));
            }
            Primitive::Enum(enumeration, integer) => match self.enum_type(enumeration) {
                Some(specifier) => return format!("{specifier} {declarator}").trim_end().to_owned(),
                None => return self.declare(integer, declarator),
            },
            Primitive::Void => "void",
            // `_Bool` is not C++, and `bool` needs a header in C.
            Primitive::Bool => "unsigned char",
            Primitive::Char => "char",
            Primitive::Integer { size, signed } => integer(*size, *signed),
            Primitive::Float => "float",
            Primitive::Double => "double",
            Primitive::LongDouble { .. } => "long double",
        };
        format!("{specifier} {declarator}").trim_end().to_owned()
    }
}
