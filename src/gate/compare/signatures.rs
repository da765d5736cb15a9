//! Holds a client's declaration of a function or a variable to the library's definition.
//!
//! C lets the two differ in many harmless ways, such as `void*` for a handle. Only what changes the bytes that cross counts.

use super::bytes::size_of;
use super::calls::{Direction, Passing, passing};
use super::conflicts::View;
use crate::model::Severity::{self, Breaking, Risky};
use crate::model::surface::{Export, Surface, Type};
use crate::model::{Conflict, Finding, FindingId, Harm};
use crate::symbols::{is_mangled, readable};

/// A type as one of the two files has it.
#[derive(Clone, Copy)]
struct Typed<'a> {
    surface: &'a Surface,
    name: &'a str,
}

/// A function or a variable as one of the two files has it.
#[derive(Clone, Copy)]
struct Signed<'a> {
    surface: &'a Surface,
    export: &'a Export,
}

pub fn signature_conflict(symbol: &str, client: View, library: View, defined: &Export) -> Option<Finding> {
    let declared = Signed { surface: client.surface, export: client.surface.symbols.get(symbol)? };
    let defined = Signed { surface: library.surface, export: defined };
    let harm = match function_misfit(symbol, declared, defined).or_else(|| variable_misfit(declared, defined))? {
        Breaking => Harm::breaking("one reads a value where the other did not put it; build both alike"),
        _ => Harm::risky("a large value is cut short; build both alike"),
    };
    let conflict = Conflict::Declaration {
        client: (client.holder)(symbol),
        library: (library.holder)(symbol),
        declared: declared.spelling(defined),
        defined: defined.spelling(declared),
    };
    let finding = Finding::judged(FindingId::SignatureMismatch, readable(symbol), conflict, harm);
    Some(Finding { symbols: vec![symbol.to_owned()], ..finding.at(defined.export.source.as_ref()) })
}

fn function_misfit(symbol: &str, declared: Signed, defined: Signed) -> Option<Severity> {
    let (expected, returned) = (declared.result()?, defined.result()?);
    let result = match (expected.name, returned.name) {
        ("void", "void") => None,
        ("void", _) => (returned.passing(Direction::Result) == Some(Passing::HiddenPointer)).then_some(Breaking),
        // Old C declares `int` where it means nothing, and never reads it.
        (_, "void") => is_mangled(symbol).then_some(Breaking),
        _ => misfit(returned, expected, Direction::Result),
    };

    let (given, taken) = (&declared.export.parameters, &defined.export.parameters);
    let shifts = declared.export.this != defined.export.this && (defined.export.this || !taken.is_empty());
    // A mangled name holds the parameters. Further arguments, as `...` takes them, are ignored.
    let parameters = match () {
        () if shifts => Some(Breaking),
        () if is_mangled(symbol) => None,
        () if given.len() < taken.len() => Some(Breaking),
        () => {
            let pairs = given.iter().zip(taken).map(|(given, taken)| (declared.typed(given), defined.typed(taken)));
            pairs.filter_map(|(given, taken)| misfit(given, taken, Direction::Parameter)).max()
        }
    };
    result.max(parameters)
}

/// A client may leave the bound of an array open, or give any.
fn variable_misfit(declared: Signed, defined: Signed) -> Option<Severity> {
    let (expected, held) = (declared.variable()?, defined.variable()?);
    let is_array = |typed: Typed| matches!(typed.form(), Some(Type::Array { .. }));
    if is_array(expected) || is_array(held) { None } else { misfit(held, expected, Direction::Result) }
}

/// A type that keeps its name is judged under that name.
fn misfit(written: Typed, read: Typed, direction: Direction) -> Option<Severity> {
    if written.name == read.name {
        return None;
    }
    if let (Some(written), Some(read)) = (written.pointee_width(), read.pointee_width()) {
        return (written != read).then_some(Breaking);
    }
    let (written_size, read_size) = (written.size()?, read.size()?);
    let travels_apart = written.passing(direction).zip(read.passing(direction)).is_some_and(|(a, b)| a != b);
    match () {
        () if travels_apart || read_size > written_size => Some(Breaking),
        () if read_size < written_size => Some(Risky),
        () => None,
    }
}

impl<'a> Typed<'a> {
    fn form(self) -> Option<&'a Type> {
        self.surface.types.get(self.name)
    }

    fn size(self) -> Option<u64> {
        size_of(self.surface, self.name)
    }

    fn passing(self, direction: Direction) -> Option<Passing> {
        passing(self.surface, self.name, direction)
    }

    /// The size of the number that it points to, as `off_t*` does. A `char*` may stand for anything.
    fn pointee_width(self) -> Option<u64> {
        let Some(Type::Pointer { to }) = self.form() else { return None };
        match self.surface.types.get(to)? {
            Type::Integer { size, .. } | Type::Float { size, .. } if *size > 1 => Some(*size),
            _ => None,
        }
    }
}

impl<'a> Signed<'a> {
    fn typed(self, name: &'a str) -> Typed<'a> {
        Typed { surface: self.surface, name }
    }

    fn result(self) -> Option<Typed<'a>> {
        Some(self.typed(self.export.result.as_ref()?))
    }

    fn variable(self) -> Option<Typed<'a>> {
        Some(self.typed(self.export.type_name.as_ref()?))
    }

    fn spelling(self, other: Self) -> String {
        let Some(result) = &self.export.result else { return self.export.type_name.clone().unwrap_or_default() };
        let storage = if other.export.this && !self.export.this { "static " } else { "" };
        format!("{storage}{result}({})", self.export.parameters.join(", "))
    }
}
