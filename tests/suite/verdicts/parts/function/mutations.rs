//! Changes to a function's signature and to its symbol.

use super::{Argument, Caller, Provision, Routine};
use crate::support::Compiler;
use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, Promise, require};
use crate::verdicts::platform::Target;
use crate::verdicts::scalar::{self, Datum};

const NEW_EXPORTS: &[&str] = &[
    "API int @_more(int x) { return x + 1; }",
    "API int @_count = 3;",
    "struct @_options { long a; }; API long @_with(struct @_options* o) { return o->a; }",
];

pub const MUTATORS: &[Mutator<Routine>] = &[
    ("function: parameter added", add_parameter),
    ("function: parameter removed", |function, dice| dice.remove(&mut function.prototype.parameters).map(|_| Open)),
    ("function: parameter retyped", retype_parameter),
    ("function: parameter retyped", retype_parameter),
    ("function: parameters swapped", swap_parameters),
    ("function: result retyped", retype_result),
    ("function: result retyped", retype_result),
    ("function: result dropped", |function, _| function.prototype.result.take().map(|_| Open)),
    ("function: calling convention", change_convention),
    ("function: linkage changed", change_linkage),
    ("function: removed", |function, dice| provide(function, Provision::Missing, Open, dice)),
    ("function: hidden", |function, dice| {
        provide(function, Provision::Attributed("visibility(\"hidden\")"), Open, dice)
    }),
    ("function: becomes data", |function, dice| provide_c_symbol(function, Provision::Data, Open, dice)),
    ("function: moved to a later version", |function, dice| {
        provide_c_symbol(function, Provision::SecondVersion, Open, dice)
    }),
    ("function: only a hidden version", |function, dice| {
        provide_c_symbol(function, Provision::HiddenVersion, Open, dice)
    }),
    ("function: old signature kept as a version", keep_old_version),
    ("function: becomes an ifunc", |function, dice| provide(function, Provision::Ifunc, Harmless, dice)),
    ("function: becomes an alias", |function, dice| provide(function, Provision::Alias, Harmless, dice)),
    ("function: moved to assembly", |function, dice| provide_c_symbol(function, Provision::Assembly, Harmless, dice)),
    ("function: made weak", |function, dice| provide(function, Provision::Attributed("weak"), Harmless, dice)),
    ("function: parameter renamed", |function, dice| {
        dice.one_of(&mut function.prototype.parameters)?.name = dice.name("renamed");
        Some(Harmless)
    }),
    ("function: parameter gets a typedef", |function, dice| {
        dice.one_of(&mut function.prototype.parameters)?.has_typedef = true;
        Some(Harmless)
    }),
    ("function: body changed", |function, _| {
        function.preamble = "static volatile int calls; calls = calls + 1; ";
        Some(Harmless)
    }),
    ("function: another export added", |function, dice| {
        function.extra = Some(dice.pick(NEW_EXPORTS));
        Some(Harmless)
    }),
];

fn provide(function: &mut Routine, definition: Provision, promise: Promise, dice: &Dice) -> Option<Promise> {
    require(function.caller == Caller::Client)?;
    require(dice.platform.is_elf() || matches!(definition, Provision::Missing | Provision::Data))?;
    function.definition = definition;
    Some(promise)
}

/// For definitions that spell out the symbol.
fn provide_c_symbol(function: &mut Routine, definition: Provision, promise: Promise, dice: &Dice) -> Option<Promise> {
    require(function.has_c_linkage)?;
    provide(function, definition, promise, dice)
}

fn keep_old_version(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    let earlier = function.prototype.clone();
    add_parameter(function, dice)?;
    provide_c_symbol(function, Provision::BothVersions(earlier), Harmless, dice)
}

fn add_parameter(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    let parameter = Argument::random(dice);
    dice.insert(&mut function.prototype.parameters, parameter);
    Some(Open)
}

fn retype_parameter(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    let datum = &mut dice.one_of(&mut function.prototype.parameters)?.datum;
    datum.builtin = dice.pick_other(scalar::PLAIN, datum.builtin);
    Some(Open)
}

/// Swapping two of one size and kind would change only their meaning.
fn swap_parameters(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    let parameters = &mut function.prototype.parameters;
    let second = dice.one_of(1..parameters.len())?;
    let [a, b] = [second - 1, second].map(|index| parameters[index].datum.builtin);
    let target = dice.platform.target;
    require(a != b && a.integer_size(target).is_none_or(|size| Some(size) != b.integer_size(target)))?;
    parameters.swap(second - 1, second);
    Some(Open)
}

fn retype_result(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    match &mut function.prototype.result {
        Some(datum) => datum.builtin = dice.pick_other(scalar::PLAIN, datum.builtin),
        absent => *absent = Some(Datum::among(scalar::PLAIN, dice)),
    }
    Some(Open)
}

/// g++ does not state conventions in DWARF.
fn change_convention(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    require(dice.platform.compiler == Compiler::Clang)?;
    function.prototype.convention = Some(match dice.platform.target {
        Target::I386 => dice.pick(&["stdcall", "fastcall"]),
        Target::X86_64 => "ms_abi",
        Target::WindowsX64 => "vectorcall",
        Target::Aarch64 => return None,
    });
    Some(Open)
}

fn change_linkage(function: &mut Routine, dice: &mut Dice) -> Option<Promise> {
    require(dice.platform.is_cxx())?;
    function.has_c_linkage = !function.has_c_linkage;
    Some(Open)
}
