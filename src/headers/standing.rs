//! What each header is to the clients of one binary: compiled, not for them, or not checked.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::declared::ClientAccess;
use super::installed::Installed;
use super::reading::Reading;
use super::units::Fate;
use super::vocabulary::words;
use crate::symbols::itanium::{MangledName, ScopeName};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Compiled,
    NotForClients,
    /// With the compiler's reason.
    NotChecked(String),
}

/// In the order of the installed files.
pub fn of_each(installed: &Installed, reading: &Reading, exports: &BTreeSet<String>) -> Vec<Standing> {
    let is_declared =
        |symbol: &&String| reading.declared.get(*symbol).is_some_and(|it| it.access != ClientAccess::Undeclared);
    let (declared, left): (Vec<_>, Vec<_>) = exports.iter().partition(is_declared);
    let left_named_in = |is_such: &dyn Fn(usize, &Fate) -> bool| {
        let files = reading.fates.iter().enumerate().filter(|(file, fate)| is_such(*file, fate));
        let words = words_of(installed, files.map(|(file, _)| file));
        if words.is_empty() { 0 } else { left.iter().filter(|symbol| is_named_by(symbol, &words)).count() }
    };

    // `#error "define GEO_PLATFORM first"` in the main header asks for a flag, and hides nothing from clients.
    let refusals_hide_the_interface = left_named_in(&|_, fate| matches!(fate, Fate::Refuses(_))) > declared.len()
        || !reading.fates.contains(&Fate::Compiled);
    let standing = |(file, fate): (usize, &Fate)| match fate {
        Fate::Compiled => Standing::Compiled,
        Fate::Unused => Standing::NotForClients,
        Fate::Refuses(_) if !refusals_hide_the_interface => Standing::NotForClients,
        Fate::Variant(_) if left_named_in(&|other, _| other == file) == 0 => Standing::NotForClients,
        Fate::Refuses(reason) | Fate::Variant(reason) | Fate::Failed(reason) => Standing::NotChecked(reason.clone()),
    };
    reading.fates.iter().enumerate().map(standing).collect()
}

/// The words of some headers as they are on disk, comments and all.
pub fn words_of(installed: &Installed, files: impl Iterator<Item = usize>) -> FxHashSet<String> {
    let mut all = FxHashSet::default();
    files.for_each(|file| all.extend(words(&installed.files[file].text()).map(str::to_owned)));
    all
}

/// Whether the words hold a symbol's last identifier. A macro from elsewhere often opens its namespace.
pub fn is_named_by(symbol: &str, words: &FxHashSet<String>) -> bool {
    let name = MangledName::parse(symbol);
    if !name.kind.is_mangled() {
        return words.contains(symbol);
    }
    let identifier = |name| if let ScopeName::Identifier(word) = name { Some(word) } else { None };
    let last = name.scopes.iter().rev().find_map(|scope| identifier(scope.name));
    last.or(name.identifiers.first().copied()).is_some_and(|word| words.contains(word))
}
