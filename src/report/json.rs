//! Classes as JSON, written as they come, so that a whole binary need not be in memory.

use std::cell::RefCell;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::model::heap::{AddressAnswer, Census, HeapObject};
use crate::model::{Enumeration, Evidence};

/// Raised only if a field has to change its meaning. Fields may be added at any time.
const SCHEMA_VERSION: u32 = 1;

/// What `vtinspect FILE [CLASS...]` prints. Numbers are bytes, unless their name says bits.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Classes")]
pub struct Report<Classes, Rest = Basis> {
    schema_version: u32,
    classes: Classes,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Serialize, JsonSchema)]
pub struct Basis {
    /// The enums that were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enums: Vec<Enumeration>,
    pub evidence: Evidence,
    /// What could not be read.
    pub warnings: Vec<String>,
}

struct Streamed<I>(RefCell<I>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

struct LateBasis<F>(F);

impl<F: Fn() -> Basis> Serialize for LateBasis<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0().serialize(serializer)
    }
}

/// `basis` is asked for last, since reading the classes adds to it.
pub fn classes(
    out: &mut dyn Write,
    classes: impl Iterator<Item: Serialize>,
    basis: impl Fn() -> Basis,
) -> io::Result<()> {
    let classes = Streamed(RefCell::new(classes));
    pretty(out, &Report { schema_version: SCHEMA_VERSION, classes, rest: LateBasis(basis) })
}

/// What `vtinspect heap` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Heap")]
pub struct HeapReport<'a, Objects> {
    schema_version: u32,
    #[serde(flatten)]
    census: &'a Census,
    /// One for each address that was asked for.
    addresses: &'a [AddressAnswer],
    /// Those at the addresses, and then those of the classes that were named.
    objects: Objects,
    /// What could not be read.
    warnings: Vec<String>,
}

pub fn heap(
    out: &mut dyn Write,
    census: &Census,
    addresses: &[AddressAnswer],
    objects: impl Iterator<Item = HeapObject>,
    warnings: Vec<String>,
) -> io::Result<()> {
    let objects = Streamed(RefCell::new(objects));
    pretty(out, &HeapReport { schema_version: SCHEMA_VERSION, census, addresses, objects, warnings })
}

pub fn pretty(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // Buffered here, so that each small write is no virtual call.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
