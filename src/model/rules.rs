//! What a project asks of its binary: the contents of `vtinspect.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use wildmatch::WildMatch;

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
    /// The folders of the installed headers, relative to this file.
    #[serde(default)]
    pub headers: Vec<PathBuf>,
    /// More flags for compiling them. A folder in those is relative to this file.
    #[serde(default)]
    pub cflags: super::flags::CompilerFlags,
    /// Whether anything that was not checked fails the run.
    #[serde(default)]
    pub strict: bool,
    /// The bytes in a cache line; 64 if absent.
    pub cache_line: Option<NonZeroU64>,
    #[serde(default, rename = "class")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "allow")]
    pub allowances: Vec<Allowance>,
    #[serde(default)]
    pub opaque: Vec<OpaqueType>,
    #[serde(default)]
    pub extensible: Vec<ExtensibleType>,
    #[serde(default, rename = "library")]
    pub libraries: Vec<LibraryEntry>,
}

/// One of several libraries that a config checks.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LibraryEntry {
    /// The built library, relative to this file.
    pub file: PathBuf,
    /// The snapshot to compare it with, relative to this file.
    pub baseline: Option<PathBuf>,
    /// Its installed headers, in place of those at the top of this file.
    #[serde(default)]
    pub headers: Vec<PathBuf>,
    #[serde(default, rename = "class")]
    pub rules: Vec<Rule>,
}

/// Classes that clients hold only by pointer, although a header defines them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpaqueType {
    /// A class as the command line takes it, or a glob.
    pub name: String,
    #[expect(dead_code, reason = "it is for the config's readers")]
    pub reason: Option<String>,
    #[serde(skip)]
    pub source: Option<Source>,
}

/// Structs that may grow at their end, since the library can tell an old object from a new one.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtensibleType {
    /// A class as the command line takes it, or a glob.
    pub name: String,
    #[expect(dead_code, reason = "it is for the config's readers")]
    pub reason: Option<String>,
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

/// Findings that are accepted: those that fit each key that is given. Each is a glob.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    #[schemars(with = "Option<String>")]
    pub id: Option<IdPattern>,
    /// A finding's subject or its class.
    pub subject: Option<String>,
    /// The path, file name or SONAME of its library.
    pub file: Option<String>,
    /// The version of its symbols, or of all that lead to its type.
    pub version: Option<String>,
    pub reason: String,
    #[serde(skip)]
    pub source: Option<Source>,
}

/// A finding's id, `not-checked`, or a glob that fits some.
#[derive(Debug, Clone)]
pub struct IdPattern {
    pub text: String,
    pub ids: Vec<FindingId>,
    pub fits_gaps: bool,
}

impl IdPattern {
    /// The id by which an allowance accepts a gap.
    pub const NOT_CHECKED: &str = "not-checked";

    /// `None` if it fits no id.
    pub fn parse(text: &str) -> Option<Self> {
        let glob = WildMatch::new(text);
        let ids: Vec<_> = FindingId::ALL.iter().copied().filter(|id| glob.matches(id.as_str())).collect();
        let fits_gaps = glob.matches(Self::NOT_CHECKED);
        (fits_gaps || !ids.is_empty()).then(|| Self { text: text.to_owned(), ids, fits_gaps })
    }
}

impl<'de> Deserialize<'de> for IdPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| serde::de::Error::unknown_variant(&text, FindingId::NAMES))
    }
}

impl Allowance {
    /// Whether it can cover an id of this sort.
    pub fn may_cover(&self, is_such: impl Fn(FindingId) -> bool) -> bool {
        self.id.as_ref().is_none_or(|pattern| pattern.ids.iter().copied().any(is_such))
    }

    pub fn may_cover_gaps(&self) -> bool {
        self.id.as_ref().is_none_or(|pattern| pattern.fits_gaps)
    }

    pub fn is_for_damage(&self) -> bool {
        !self.may_cover_gaps() && !self.may_cover(|id| id != FindingId::FileDamaged)
    }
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
