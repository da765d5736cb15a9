//! `check --init`: rules that pin classes as they are.

use std::path::Path;

use super::open_for_rules;
use super::rules::classes_named;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::counted;
use crate::commands::store::write_file;
use crate::gate::compare::rules::rule_of;
use crate::gate::stored::config;
use crate::loader::map_file;
use crate::model::rules::Rule;
use crate::program::Options;

pub struct InitRequest<'a> {
    pub file: &'a Path,
    /// Queries for the classes to pin. Each must name one.
    pub classes: &'a [String],
    pub options: &'a Options,
}

/// In the order of their names.
pub fn rules_for(request: &InitRequest, diagnostics: &Diagnostics) -> Result<Vec<Rule>> {
    let binary = open_for_rules(request.file, request.options, diagnostics)?;
    let mut rules = Vec::new();
    for name in request.classes {
        let own: Vec<_> = classes_named(&binary, name)?.iter().map(rule_of).filter(|rule| rule.demands() > 0).collect();
        if own.is_empty() {
            let cause = format!("tells nothing about {name} that a rule could hold; build it with -g");
            return Err(Error::file(request.file, cause));
        }
        rules.extend(own);
    }
    if diagnostics.has_warnings() {
        return Err(Error::file(request.file, "cannot be read in full, so no rules are written; see the warnings"));
    }

    rules.sort_by(|a, b| a.name.cmp(&b.name));
    rules.dedup();
    Ok(rules)
}

/// Appends to the config, so that its comments and its other entries stay as they are.
pub fn add_to_config(path: &Path, rules: &[Rule], diagnostics: &Diagnostics) -> Result<()> {
    let mut contents = if path.exists() { map_file(path)?.to_vec() } else { Vec::new() };
    let present = config::parse(path, &contents)?.rules;
    if let Some(rule) = present.iter().find(|rule| rules.iter().any(|new| new.name == rule.name)) {
        let cause = format!("already has a rule for {}; remove it first, or print the new one with `-o -`", rule.name);
        return Err(Error::file(path, cause));
    }

    append(&mut contents, &config::rules_to_text(rules));
    // TOML cannot add `[[class]]` to an inline `class = [...]`.
    config::parse(path, &contents)?;

    write_file(path, |out| out.write_all(&contents))?;
    let count = counted(rules.len(), "rule");
    diagnostics.hint(format!("wrote {count} to {}; delete the keys that may change", path.display()));
    Ok(())
}

/// Keeps to the file's own line ends.
fn append(contents: &mut Vec<u8>, text: &str) {
    let line_end = if contents.contains(&b'\r') { "\r\n" } else { "\n" };
    let gap = if contents.is_empty() { "" } else { "\n" };
    contents.extend(format!("{gap}{text}").replace('\n', line_end).bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appended_text_starts_a_line_and_takes_the_files_line_ends() {
        for (before, after) in [("", "b\n"), ("a", "a\nb\n"), ("a\r\n", "a\r\n\r\nb\r\n")] {
            let mut contents = before.as_bytes().to_vec();
            append(&mut contents, "b\n");
            assert_eq!(contents, after.as_bytes());
        }
    }
}
