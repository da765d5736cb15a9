//! What a project asks of its binary: the contents of `vtinspect.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FindingId, Source};

/// The configuration of `vtinspect check`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The version of this format; 1 if absent.
    #[expect(dead_code, reason = "it is checked before the rest is parsed")]
    pub schema_version: Option<u32>,
    /// The snapshot to compare with, relative to this file.
    pub baseline: Option<PathBuf>,
    /// The bytes in a cache line; 64 if absent.
    pub cache_line: Option<NonZeroU64>,
    #[serde(default, rename = "class")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "allow")]
    pub allowances: Vec<Allowance>,
}

/// What must hold for each class that `name` selects.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rule {
    /// A class as the command line takes it, or a glob.
    pub name: String,
    pub size: Option<u64>,
    pub max_size: Option<u64>,
    pub align: Option<u64>,
    /// The most bytes that nothing uses.
    pub max_padding: Option<u64>,
    /// The most cache lines that an object fills if it starts on one.
    pub max_cache_lines: Option<u64>,
    /// Whether it must have no vptr; `false` demands one.
    pub no_vptr: Option<bool>,
    /// The offsets of members and bases, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offsets: BTreeMap<String, u64>,
    /// The slots of virtual functions, by signature.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slots: BTreeMap<String, u64>,
    #[serde(skip)]
    pub source: Option<Source>,
}

/// Findings that are accepted.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    pub id: FindingId,
    /// A finding's subject or its class, or a glob; any if absent.
    pub subject: Option<String>,
    pub reason: String,
    #[serde(skip)]
    pub source: Option<Source>,
}

impl Config {
    pub const FORMAT: u32 = 1;

    pub fn cache_line(&self) -> u64 {
        self.cache_line.map_or(64, NonZeroU64::get)
    }
}

impl Rule {
    pub fn demands(&self) -> usize {
        let numbers = [self.size, self.max_size, self.align, self.max_padding, self.max_cache_lines];
        numbers.iter().flatten().count() + usize::from(self.no_vptr.is_some()) + self.offsets.len() + self.slots.len()
    }
}
