//! How much a unit tells: its language, and whether it describes types.

use super::scan::pass::Scanner;
use super::{Dwarf, UnitId};

impl Dwarf {
    /// The units that each stand for a source file of C or C++.
    pub(super) fn source_units(&self) -> impl Iterator<Item = UnitId> {
        self.scan_all();
        let is_source = |id: &UnitId| !self.unit(*id).facts.is_shared && !self.unit(*id).facts.is_foreign;
        self.unit_ids().filter(is_source)
    }

    /// Whether a unit was compiled with `-g1` or `-gline-tables-only`, where each function looks like `void f()`.
    pub(super) fn is_terse(&self, id: UnitId) -> bool {
        let unit = self.unit(id);
        *unit.is_terse.get_or_init(|| match unit.facts.debug_level {
            // A skeleton has the flags of its split half, and none of its entries.
            _ if unit.facts.dwo_name.is_some() && !unit.file().is_split => true,
            Some(level) => level < 2,
            None => !unit.facts.is_shared && !unit.notes.has_classes && !self.shows_full_detail(id),
        })
    }

    fn shows_full_detail(&self, id: UnitId) -> bool {
        use gimli::*;
        let is_clang = self.unit(id).facts.compiler.is_some_and(|compiler| compiler.is_clang());
        let tags = [DW_TAG_subprogram, DW_TAG_variable, DW_TAG_formal_parameter, DW_TAG_base_type];
        let signs = self.search_unit(&mut Scanner::default(), id, &tags, |die| {
            let is_typed = die.tag() == DW_TAG_base_type || die.attribute(DW_AT_type).is_some();
            Ok((is_typed || die.flag(DW_AT_prototyped) || is_clang && die.flag(DW_AT_external)).then_some(()))
        });
        !signs.is_empty()
    }
}

/// From a producer such as `GNU C17 12.2.0 -g -g1`. A plain `-g` raises the level to 2.
pub fn debug_level(producer: &str) -> Option<u8> {
    let levels = producer.split(' ').filter_map(|flag| flag.strip_prefix("-ggdb").or(flag.strip_prefix("-g")));
    let mut level = None;
    for text in levels.filter(|_| producer.starts_with("GNU ")) {
        level = match text.parse() {
            Ok(given) => Some(given),
            Err(_) if text.is_empty() => level.max(Some(2)),
            Err(_) => level,
        };
    }
    level
}

/// A language other than C and C++, as people call it.
pub fn language_name(language: Option<u16>) -> &'static str {
    let name = language.and_then(|code| gimli::DwLang(code).static_string()).unwrap_or_default();
    let known = [
        ("Rust", "Rust"),
        ("Fortran", "Fortran"),
        ("Assembler", "assembly"),
        ("_Go", "Go"),
        ("_Ada", "Ada"),
        ("Swift", "Swift"),
        ("Zig", "Zig"),
    ];
    known.into_iter().find(|(part, _)| name.contains(part)).map_or("another language", |(_, common)| common)
}

#[cfg(test)]
mod tests {
    use super::debug_level;

    #[test]
    fn the_last_level_counts_and_a_plain_flag_raises_it() {
        let levels =
            ["GNU C17 12.2.0 -g -g1", "GNU C++17 12.2.0 -g1 -g -gdwarf-4", "GNU C17 12.2.0 -ggdb3", "clang -g"];
        assert_eq!(levels.map(debug_level), [Some(1), Some(2), Some(3), None]);
    }
}
