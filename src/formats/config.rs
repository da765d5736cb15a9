//! Reads and writes `vtinspect.toml`.

use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{check_version, explained, text};
use crate::error::{Error, Result};
use crate::model::rules::{Config, Rule};
use crate::model::{FindingId, Source};

/// What is read first: the version, since a later format may have other keys, and where each entry is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Outline {
    schema_version: Option<u64>,
    class: Vec<Spanned<toml::Table>>,
    allow: Vec<Spanned<toml::Table>>,
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Config> {
    let text = text(path, bytes)?;
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset: usize| line_ends.partition_point(|end| *end < offset) + 1;
    let refused = |offset: usize, cause: &str| Error::file(path, format!("line {}: {cause}", line(offset)));
    let invalid = |error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let advice = advice(text.lines().nth(line(start) - 1).unwrap_or_default());
        refused(start, &(explained(error.message()) + advice))
    };
    let outline: Outline = toml::from_str(text).map_err(invalid)?;
    check_version(path, outline.schema_version.unwrap_or(1), Config::FORMAT)?;
    let mut config: Config = toml::from_str(text).map_err(invalid)?;
    let source = |offset| Some(Source { file: path.display().to_string(), line: line(offset) as u64 });
    for (rule, entry) in config.rules.iter_mut().zip(&outline.class) {
        rule.source = source(entry.span().start);
        if rule.demands() == 0 {
            return Err(refused(entry.span().start, "this rule demands nothing; add a key such as `size`"));
        }
    }
    for (allowance, entry) in config.allowances.iter_mut().zip(&outline.allow) {
        allowance.source = source(entry.span().start);
        if allowance.reason.trim().is_empty() {
            return Err(refused(entry.span().start, "the reason is empty; say why the finding is acceptable"));
        }
        if allowance.id == FindingId::FileDamaged {
            return Err(refused(entry.span().start, "damage cannot be allowed; build the file again"));
        }
    }
    config.baseline = config.baseline.map(|baseline| path.parent().unwrap_or(path).join(baseline));
    Ok(config)
}

/// What to do about a line that TOML refuses for a reason that is hard to see.
fn advice(line: &str) -> &'static str {
    match line.trim() {
        "[class]" | "[allow]" => "; use double brackets",
        line if line.contains(['“', '”', '‘', '’']) => "; replace the typographic quotes with plain ones",
        line if line.contains('\u{a0}') => "; replace the non-breaking space with a plain one",
        line if line.contains('\r') => "; end the lines with LF or CRLF",
        _ => "",
    }
}

pub fn rules_to_text(rules: &[Rule]) -> String {
    #[derive(Serialize)]
    struct Rules<'a> {
        class: &'a [Rule],
    }
    toml::to_string(&Rules { class: rules }).expect("sizes and offsets are far below TOML's largest integer")
}
