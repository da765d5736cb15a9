//! `vtinspect schema DOCUMENT`.

use clap::ValueEnum;
use schemars::generate::SchemaSettings;

use super::Answer;
use super::args::Common;
use crate::base::error::Result;
use crate::model::heap::HeapObject;
use crate::model::rules::Config;
use crate::model::surface::Surface;
use crate::model::{ClassSummary, Findings, Inspection};
use crate::report::json::{self, Report};

pub const EXAMPLES: &str = "\
Examples:
  vtinspect schema findings -o findings.schema.json";

#[derive(Clone, Copy, ValueEnum)]
pub enum Document {
    /// The JSON of FILE CLASS...
    Classes,
    /// The JSON of FILE alone
    Listing,
    /// The JSON of diff, check and audit
    Findings,
    /// The JSON of heap
    Heap,
    /// A snapshot
    Snapshot,
    /// vtinspect.toml
    Config,
}

pub fn run(document: Document, common: &Common) -> Result<Answer> {
    let written = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let read = SchemaSettings::draft2020_12().for_deserialize().into_generator();
    let schema = match document {
        Document::Classes => written.into_root_schema_for::<Report<Vec<Inspection>>>(),
        Document::Listing => written.into_root_schema_for::<Report<Vec<ClassSummary>>>(),
        Document::Findings => written.into_root_schema_for::<Findings>(),
        Document::Heap => written.into_root_schema_for::<json::HeapReport<Vec<HeapObject>>>(),
        Document::Snapshot => read.into_root_schema_for::<Surface>(),
        Document::Config => read.into_root_schema_for::<Config>(),
    };
    common.write(|out| json::pretty(out, &schema)).map(|()| Answer::Yes)
}
