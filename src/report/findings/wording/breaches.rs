//! The words for a rule of `check` that does not hold.

use crate::model::{Breach, RuleMeasure};

pub fn breach(fact: &Breach) -> String {
    match fact {
        Breach::Differs { measure, found, wanted } => {
            format!("{} is {found}, but the rule says {wanted}", measured(*measure))
        }
        Breach::Exceeds { measure, found, most } => {
            format!("{} is {found}, but the rule allows at most {most}", measured(*measure))
        }
        Breach::HasVptr => "has a vptr, but the rule allows none".into(),
        Breach::LacksVptr => "has no vptr, but the rule demands one".into(),
        Breach::Open(measure) => format!(
            "the file does not tell {}: part of the class is only declared, or several values fit; \
             try -fstandalone-debug (clang) or -femit-class-debug-always (g++)",
            measured(*measure)
        ),
        Breach::Undefined(measure) => format!(
            "the file does not tell {}: no debug information defines the class; build with -g, or give --debug-file",
            measured(*measure)
        ),
        Breach::Ambiguous { measure, names } => {
            format!("fits more than one {}: {}; qualify it", named_part(*measure), names.join(", "))
        }
        Breach::Absent { measure, nearest: None } => format!("the class has no such {}", named_part(*measure)),
        Breach::Absent { measure, nearest: Some(nearest) } => {
            format!("the class has no such {}; did you mean {nearest}?", named_part(*measure))
        }
    }
}

fn measured(measure: RuleMeasure) -> String {
    match measure {
        RuleMeasure::Size => "its size".into(),
        RuleMeasure::Alignment => "its alignment".into(),
        RuleMeasure::Padding => "its padding".into(),
        RuleMeasure::CacheLines { line_size } => format!("its count of {line_size}-byte cache lines"),
        RuleMeasure::Vptr => "whether it has a vptr".into(),
        RuleMeasure::Offset => "its offset".into(),
        RuleMeasure::Slot => "its slot".into(),
    }
}

fn named_part(measure: RuleMeasure) -> &'static str {
    if measure == RuleMeasure::Slot { "virtual function" } else { "member or base" }
}
