//! The facts of a finding of `check`.

use super::Change;

/// How a class fails a rule.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Differs {
        measure: RuleMeasure,
        found: u64,
        wanted: u64,
    },
    Exceeds {
        measure: RuleMeasure,
        found: u64,
        most: u64,
    },
    HasVptr,
    LacksVptr,
    /// Debug information defines the class, but leaves this open.
    Open(RuleMeasure),
    /// No debug information defines the class.
    Undefined(RuleMeasure),
    /// The name that the rule gives to an offset or a slot fits all of these.
    Ambiguous {
        measure: RuleMeasure,
        names: Vec<String>,
    },
    Absent {
        measure: RuleMeasure,
        nearest: Option<String>,
    },
}

/// What a rule can ask about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleMeasure {
    Size,
    Alignment,
    Padding,
    CacheLines { line_size: u64 },
    Vptr,
    Offset,
    Slot,
}

impl From<Breach> for Change {
    fn from(breach: Breach) -> Self {
        Self::Breach(breach)
    }
}
