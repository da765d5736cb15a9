//! A function of scalars: one that the library exports, or a callback that it calls.

mod mutations;
mod source;

use crate::verdicts::dice::Dice;
use crate::verdicts::scalar::{self, Datum};
pub use mutations::MUTATORS;

#[derive(Clone)]
pub struct Routine {
    name: String,
    prototype: FunctionShape,
    caller: Caller,
    has_c_linkage: bool,
    definition: Provision,
    /// More of the library's source, with `@` for the function's name.
    extra: Option<&'static str>,
    /// A statement that the body starts with, and that changes nothing.
    preamble: &'static str,
}

#[derive(Clone)]
struct FunctionShape {
    result: Option<Datum>,
    parameters: Vec<Argument>,
    convention: Option<&'static str>,
}

#[derive(Clone)]
struct Argument {
    name: String,
    datum: Datum,
    has_typedef: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    Client,
    /// Through a pointer that it is passed.
    Library,
    /// Through a pointer in a struct that it is passed.
    LibraryByTable,
}

/// How the library provides the function's symbol.
#[derive(Clone)]
enum Provision {
    Plain,
    Missing,
    Attributed(&'static str),
    Ifunc,
    Alias,
    Assembly,
    Data,
    SecondVersion,
    /// Only as `name@V2`, which is not the default version.
    HiddenVersion,
    /// As `name@@V2`, beside an earlier form as `name@V1`.
    BothVersions(FunctionShape),
}

impl Argument {
    fn random(dice: &mut Dice) -> Self {
        Self { name: dice.name("p"), datum: Datum::among(scalar::PLAIN, dice), has_typedef: false }
    }
}

impl Routine {
    pub fn random(dice: &mut Dice) -> Self {
        let most = dice.pick(&[3, 3, 9]);
        let prototype = FunctionShape {
            result: dice.percent(85).then(|| Datum::among(scalar::PLAIN, dice)),
            parameters: (0..dice.between(1..=most)).map(|_| Argument::random(dice)).collect(),
            convention: None,
        };
        Self {
            name: dice.name("function"),
            prototype,
            caller: dice.pick(&[
                Caller::Client,
                Caller::Client,
                Caller::Client,
                Caller::Library,
                Caller::LibraryByTable,
            ]),
            has_c_linkage: !dice.platform.is_cxx() || dice.percent(60),
            definition: Provision::Plain,
            extra: None,
            preamble: "",
        }
    }
}
