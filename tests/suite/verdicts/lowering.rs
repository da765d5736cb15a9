//! The oracle for code that cannot be run here: how clang lowers a call by value.
//! When a struct travels in other registers or other memory than before, that is a break.

use super::dice::Dice;
use super::library::Release;
use super::mutation::Promise;
use super::parts::{Feature, SharedRecord};
use super::platform::Target;
use super::score::{Effect, Scoreboard};
use super::settings;
use crate::support::{Compiler, Workdir};

const MUTATIONS_PER_LIBRARY: usize = 4;
/// Many edits leave a value where it travelled, and this oracle sees nothing else.
const LEAST_DECIDED_PERCENT: usize = 25;

pub fn check(target: Target) {
    let mut scoreboard = Scoreboard::new(format!("lowered signatures, {target:?}"), target);
    let total = settings::mutations_per_lowering_test();
    for library in 0..total.div_ceil(MUTATIONS_PER_LIBRARY) {
        let count = MUTATIONS_PER_LIBRARY.min(total - library * MUTATIONS_PER_LIBRARY);
        check_library(&mut Dice::for_library(Compiler::Clang, target, library), count, &mut scoreboard);
    }
    scoreboard.conclude(LEAST_DECIDED_PERCENT);
}

fn check_library(dice: &mut Dice, mutations: usize, scoreboard: &mut Scoreboard) {
    let workdir = Workdir::new();
    let target = dice.platform.target;
    let record = SharedRecord::passed_by_value(dice);
    let probe = format!("C_LINKAGE {0} probe({0} value) {{ exit(0); }}\nint size = sizeof({0});", record.spelling());
    let journey_in = |release: &Release, side: &str| {
        let mut sources = release.sources();
        sources.library(&probe);
        sources.write_library(&workdir, side);
        Journey::read(&release.recipe.lower(&workdir, side), target)
    };

    let old = Release::of(vec![Feature::Record(record)], dice);
    let before = journey_in(&old, "old");
    old.build(&workdir, "old");

    for index in 0..mutations {
        let side = format!("new{index}");
        let (new, mutation) = old.edited(dice);
        let after = journey_in(&new, &side);
        workdir.write(&format!("{side}/journey.txt"), format!("old {before:?}\nnew {after:?}\n"));

        let effect = if after == before { Effect::Same } else { Effect::Broken };
        if effect == Effect::Broken || mutation.promise == Promise::Harmless {
            new.build(&workdir, &side);
        }
        scoreboard.judge(&workdir, &side, mutation, effect);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Carrier {
    IntegerRegister,
    VectorRegister,
    X87Register,
    Stack {
        words: u32,
    },
    /// The address of a copy that the caller owns.
    Address,
}

/// Where a value is on its way into a function and out of it.
#[derive(Debug, PartialEq, Eq)]
struct Journey {
    argument: Vec<Carrier>,
    result: Vec<Carrier>,
}

impl Journey {
    /// Reads a line such as `define { i64, double } @probe(i64 %value.coerce0, double %value.coerce1)`.
    fn read(ir: &str, target: Target) -> Self {
        let (result, rest) = ir.lines().find_map(|line| line.split_once(" @probe(")).unwrap();
        let parameters = rest.rsplit_once(')').unwrap().0;
        let size = ir.lines().find_map(|line| line.strip_prefix("@size = ")?.split_once("i32 ")).unwrap().1;
        let size: u32 = size.split(',').next().unwrap().parse().unwrap();

        let is_in_memory = parameters.contains("byval(");
        // Only a parameter that clang does not convert keeps its plain name.
        let is_address = !is_in_memory && parameters.ends_with("%value");
        let argument = if is_address {
            vec![Carrier::Address]
        } else if is_in_memory || target == Target::I386 {
            vec![Carrier::Stack { words: size.div_ceil(target.word_size()) }]
        } else {
            parameters.split(", ").filter(|parameter| parameter.contains("%value")).flat_map(registers).collect()
        };

        let result = if parameters.contains("sret(") {
            vec![Carrier::Address]
        } else if target == Target::Aarch64 {
            // AAPCS64 returns a value in the registers that would pass it.
            argument.clone()
        } else {
            result.split(", ").flat_map(registers).collect()
        };
        Self { argument, result }
    }
}

/// The registers for the one LLVM type in this text, which may have attributes round it.
fn registers(text: &str) -> Vec<Carrier> {
    if let Some((_, array)) = text.split_once('[') {
        let (count, element) = array.split_once(" x ").unwrap();
        return registers(element).repeat(count.parse().unwrap());
    }
    if text.contains('<') {
        return vec![Carrier::VectorRegister];
    }
    let of_word = |word: &str| match word {
        "float" | "double" | "fp128" => Some(vec![Carrier::VectorRegister]),
        "x86_fp80" => Some(vec![Carrier::X87Register]),
        "ptr" => Some(vec![Carrier::IntegerRegister]),
        _ => Some(vec![Carrier::IntegerRegister; word.strip_prefix('i')?.parse::<usize>().ok()?.div_ceil(64)]),
    };
    text.split([' ', ']']).find_map(of_word).unwrap_or_else(|| panic!("no known type in: {text}"))
}
