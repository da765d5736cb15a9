//! Reads and writes `vtinspect.toml`.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::mismatch::Mismatch;
use super::{check_version, decode, error_at};
use crate::base::error::{Error, Result};
use crate::model::Source;
use crate::model::rules::{Allowance, Config, LibraryEntry, Rule};

/// The version of a file that states none.
const FIRST_FORMAT: u64 = 1;

/// Read first and alone, since a later format may give any other key another shape.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ConfigHeader {
    schema_version: Option<u64>,
}

/// Where each `[[class]]` and `[[allow]]` stands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct EntryPlaces {
    class: Vec<Spanned<toml::Table>>,
    allow: Vec<Spanned<toml::Table>>,
    opaque: Vec<Spanned<toml::Table>>,
}

/// Where each `[[library]]` and its rules stand.
#[derive(Default, Deserialize)]
#[serde(default)]
struct LibraryPlaces {
    library: Vec<Spanned<EntryPlaces>>,
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Config> {
    let file = ConfigText::new(path, decode(path, bytes)?);
    let header: ConfigHeader = file.read()?;
    check_version(path, header.schema_version.unwrap_or(FIRST_FORMAT), Config::FORMAT)?;

    let places: EntryPlaces = file.read()?;
    let mut config: Config = file.read()?;
    file.accept_rules(&mut config.rules, &places)?;
    for (allowance, entry) in config.allowances.iter_mut().zip(&places.allow) {
        allowance.source = Some(file.accept(entry, fault_of_allowance(allowance))?);
    }
    for (opaque, entry) in config.opaque.iter_mut().zip(&places.opaque) {
        opaque.source = Some(file.accept(entry, None)?);
    }
    for (library, entry) in config.libraries.iter_mut().zip(&file.read::<LibraryPlaces>()?.library) {
        file.accept(entry, fault_of_library(library))?;
        file.accept_rules(&mut library.rules, entry.get_ref())?;
    }

    anchor_paths(&mut config, path.parent().unwrap_or(path));
    Ok(config)
}

fn anchor_paths(config: &mut Config, folder: &Path) {
    config.cflags.anchor(folder);
    let libraries = config.libraries.iter_mut();
    let in_libraries =
        libraries.flat_map(|entry| entry.headers.iter_mut().chain(&mut entry.baseline).chain([&mut entry.file]));
    for path in in_libraries.chain(&mut config.baseline).chain(&mut config.headers) {
        *path = folder.join(&path);
    }
}

fn fault_of_library(library: &LibraryEntry) -> Option<&'static str> {
    (library.baseline.is_none() && library.rules.is_empty())
        .then_some("nothing is asked of this library; add a `baseline`, or a [[library.class]]")
}

pub fn rules_to_text(rules: &[Rule]) -> String {
    #[derive(Serialize)]
    struct RulesOnly<'a> {
        class: &'a [Rule],
    }
    toml::to_string(&RulesOnly { class: rules }).expect("sizes and offsets are far below TOML's largest integer")
}

fn fault_of_rule(rule: &Rule) -> Option<&'static str> {
    (rule.demands() == 0).then_some("this rule demands nothing; add a key such as `size`")
}

fn fault_of_allowance(allowance: &Allowance) -> Option<&'static str> {
    if allowance.reason.trim().is_empty() {
        Some("the reason is empty; say why the finding is acceptable")
    } else if allowance.is_for_damage() {
        Some("damage cannot be allowed; build the file again")
    } else if allowance.id.is_none() && [&allowance.subject, &allowance.file, &allowance.version] == [&None; 3] {
        Some("this would allow every finding; add `id`, `subject`, `file` or `version`")
    } else {
        None
    }
}

/// A config's text, which can name the line of anything in it.
struct ConfigText<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> ConfigText<'a> {
    fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    /// Counted from 1.
    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let line = self.line_at(error.span().map_or(0, |span| span.start));
        let mismatch = Mismatch::from_serde(error.message());
        let cause = match (&mismatch, self.text.lines().nth(line - 1).and_then(hidden_mistake)) {
            (Mismatch::Malformed(_), Some(advice)) => format!("{mismatch}; {advice}"),
            _ => mismatch.to_string(),
        };
        error_at(self.path, line, &cause)
    }

    fn accept_rules(&self, rules: &mut [Rule], places: &EntryPlaces) -> Result<()> {
        for (rule, entry) in rules.iter_mut().zip(&places.class) {
            rule.source = Some(self.accept(entry, fault_of_rule(rule))?);
        }
        Ok(())
    }

    /// Where an entry stands, or else its fault as an error there.
    fn accept<T>(&self, entry: &Spanned<T>, fault: Option<&str>) -> Result<Source> {
        let line = self.line_at(entry.span().start);
        match fault {
            Some(cause) => Err(error_at(self.path, line, cause)),
            None => Ok(Source { file: self.path.display().to_string(), line: line as u64 }),
        }
    }
}

/// What to do about a line that TOML refuses for a reason that is hard to see.
fn hidden_mistake(line: &str) -> Option<&'static str> {
    match line.trim_matches([' ', '\t']) {
        "[class]" | "[allow]" | "[opaque]" | "[library]" => Some("use double brackets"),
        line if line.contains(['“', '”', '‘', '’']) => Some("replace the typographic quotes with plain ones"),
        line if line.contains('\u{a0}') => Some("replace the non-breaking space with a plain one"),
        line if line.contains('\r') => Some("end the lines with LF or CRLF"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Config> {
        parse(Path::new("abi/vtinspect.toml"), text.as_bytes())
    }

    #[test]
    fn entries_know_their_lines_and_the_baseline_lies_beside_the_file() {
        let text =
            "baseline = 'geo.json'\n\n[[class]]\nname = 'A'\nsize = 1\n[[allow]]\nid = 'slot-added'\nreason = 'x'";
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let config = parsed(&text).unwrap();
            assert_eq!(config.baseline.unwrap(), Path::new("abi/geo.json"));
            assert_eq!(config.rules[0].source.as_ref().unwrap().line, 3);
            assert_eq!(config.allowances[0].source.as_ref().unwrap().line, 6);
        }
    }

    #[test]
    fn a_mistake_gets_its_line_and_advice() {
        for (text, line, advice) in [
            ("[class]\nname = 'A'", 1, "use double brackets"),
            ("[[class]]\nname = “A”", 2, "typographic quotes"),
            ("[[class]]\n\u{a0}name = 'A'", 2, "non-breaking space"),
            ("[[class]]\rname = 'A'\r", 1, "LF or CRLF"),
            ("\n[[class]]\nname = 'A'", 2, "demands nothing"),
            ("[[allow]]\nid = 'slot-added'\nreason = ' '", 1, "the reason is empty"),
            ("[[allow]]\nreason = 'x'", 1, "every finding"),
            ("[[allow]]\nid = 'slut-*'\nreason = 'x'", 2, "unknown value"),
            ("\n[[library]]\nfile = 'a.so'", 2, "nothing is asked"),
            ("[[library]]\nfile = 'a.so'\n[[library.class]]\nname = 'A'", 3, "demands nothing"),
            ("[[allow]]\nid = 'file-damaged'\nreason = 'x'", 1, "cannot be allowed"),
        ] {
            let message = parsed(text).unwrap_err().to_string();
            assert!(message.contains(&format!("line {line}: ")) && message.contains(advice), "{text:?}: {message}");
        }
    }

    #[test]
    fn the_version_is_judged_before_any_other_key() {
        let message = parsed("schema-version = 2\nclass = 'no longer a list'").unwrap_err().to_string();
        assert!(message.contains("format version 2"), "{message}");
    }

    #[test]
    fn written_rules_are_read_back() {
        let slots = [("operator\"\"_x(a.b) const".to_owned(), 2)].into();
        let rules = [Rule { name: "Box<'\\n'>".to_owned(), size: Some(8), slots, ..Rule::default() }];
        let read = parsed(&rules_to_text(&rules)).unwrap().rules.remove(0);
        assert_eq!([Rule { source: None, ..read }], rules);
    }
}
