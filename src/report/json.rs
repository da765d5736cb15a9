//! Classes as JSON, written as they come, so that a whole binary need not be in memory.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::model::Evidence;

/// Raised only if a field has to change its meaning. Fields may be added at any time.
const SCHEMA_VERSION: u32 = 1;

struct Streamed<I>(RefCell<I>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

/// `afterwards` gives the evidence and the warnings, which reading the classes adds to.
pub fn classes(
    out: &mut dyn Write,
    classes: impl Iterator<Item: Serialize>,
    afterwards: impl FnOnce() -> (Evidence, Vec<String>),
) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::pretty(io::BufWriter::with_capacity(1 << 16, &mut *out));
    let mut report = serializer.serialize_map(None)?;
    report.serialize_entry("schema_version", &SCHEMA_VERSION)?;
    report.serialize_entry("classes", &Streamed(RefCell::new(classes)))?;
    let (evidence, warnings) = afterwards();
    report.serialize_entry("evidence", &evidence)?;
    report.serialize_entry("warnings", &warnings)?;
    report.end()?;
    let mut buffer = serializer.into_inner();
    writeln!(buffer)?;
    buffer.flush()
}
