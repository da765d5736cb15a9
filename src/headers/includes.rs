//! Guesses from `#include` lines which folders the headers need, and which of them to start from.
//!
//! This only saves the compiler runs. What a header declares, and whether it was read, is the compiler's word.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::installed::{FileId, Installed};
use super::vocabulary::words;

const MACROS_SUGGESTED: usize = 3;

pub struct IncludeLine {
    pub name: String,
    is_quoted: bool,
    /// It stands under an `#if` other than the include guard.
    is_conditional: bool,
}

/// Each directive's keyword, and what follows it.
fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()));
    lines.map(|line| line.split_at(line.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(line.len())))
}

pub fn has_directive(text: &str) -> bool {
    let starts_a_name = |rest: &str| rest.trim_start().starts_with(['"', '<']);
    directives(text)
        .any(|(keyword, rest)| ["ifndef", "pragma"].contains(&keyword) || keyword == "include" && starts_a_name(rest))
}

/// Whether that line, counted from 1, is an `#error`. clang's message does not say.
pub fn is_error_line(text: &str, line: usize) -> bool {
    let line = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    directives(line).any(|(keyword, _)| keyword == "error")
}

/// The macros in the first conditions from a line on, or else in the last ones before it. A guard is left out.
pub fn macros_tested_near(text: &str, line: usize) -> Vec<String> {
    let defined: FxHashSet<_> = directives(text)
        .filter(|(keyword, _)| *keyword == "define")
        .filter_map(|(_, rest)| words(rest).next())
        .collect();
    let lines: Vec<_> = text.lines().collect();
    let (before, after) = lines.split_at(line.min(lines.len()));
    let conditions = after.iter().chain(before.iter().rev()).flat_map(|line| directives(line));
    let conditions = conditions.filter(|(keyword, _)| keyword.starts_with("if") || keyword.starts_with("elif"));
    let is_settable = |word: &&str| {
        *word != "defined" && !word.starts_with(|c: char| c == '_' || c.is_ascii_digit()) && !defined.contains(word)
    };
    let mut seen = FxHashSet::default();
    let tested = conditions.flat_map(|(_, rest)| words(rest.split('/').next().unwrap_or(rest)));
    tested.filter(is_settable).filter(|word| seen.insert(*word)).take(MACROS_SUGGESTED).map(str::to_owned).collect()
}

pub fn lines_of(text: &str) -> Vec<IncludeLine> {
    let guards = usize::from(directives(text).next().is_some_and(|(keyword, _)| keyword == "ifndef"));
    let (mut lines, mut depth) = (Vec::new(), 0usize);
    for (keyword, rest) in directives(text) {
        match (keyword, rest.trim_start().split_at_checked(1)) {
            ("if" | "ifdef" | "ifndef", _) => depth += 1,
            ("endif", _) => depth = depth.saturating_sub(1),
            ("include", Some((open @ ("\"" | "<"), rest))) => {
                let name = rest.split(['"', '>']).next().unwrap_or_default().to_owned();
                lines.push(IncludeLine { name, is_quoted: open == "\"", is_conditional: depth > guards });
            }
            _ => {}
        }
    }
    lines
}

/// Where the compiler is to look for the headers' own includes.
#[derive(Default)]
pub struct SearchFolders {
    /// Before its own folders, so that an installed copy of the library does not stand in.
    pub first: Vec<PathBuf>,
    /// After them, so that a `geo/time.h` does not stand in for the system's.
    pub last: Vec<PathBuf>,
}

/// Which header includes which.
pub struct IncludeGraph {
    pub folders: SearchFolders,
    includers: Vec<Vec<Includer>>,
    /// The files that seem to need one that is nowhere.
    doomed: FxHashSet<FileId>,
}

struct Includer {
    file: FileId,
    is_conditional: bool,
}

impl IncludeGraph {
    /// `foreign` are the folders that the compiler searches anyway.
    pub fn new(installed: &Installed, foreign: &[PathBuf]) -> Self {
        let mut finder = Finder { installed, foreign, by_file_name: FxHashMap::default(), guessed: Vec::new() };
        for (id, file) in installed.files.iter().enumerate() {
            finder.by_file_name.entry(file.file_name()).or_default().push(id);
        }
        let mut includers: Vec<_> = installed.files.iter().map(|_| Vec::new()).collect();
        let (mut lacking, mut is_foreign) = (Vec::new(), FxHashMap::default());
        for (file, header) in installed.files.iter().enumerate() {
            for line in &header.includes {
                let is_there = || foreign.iter().any(|folder| folder.join(&line.name).is_file());
                match finder.target(&header.path, line) {
                    Some(target) if target != file => {
                        includers[target].push(Includer { file, is_conditional: line.is_conditional })
                    }
                    None if !line.is_conditional && !*is_foreign.entry(&line.name).or_insert_with(is_there) => {
                        lacking.push(file)
                    }
                    _ => {}
                }
            }
        }
        let graph = Self { folders: finder.search_folders(), includers, doomed: FxHashSet::default() };
        Self { doomed: graph.dependants_of_all(lacking), ..graph }
    }

    /// Those of the files that none of the others includes. Of a cycle, one is taken once nothing else is left.
    pub fn roots(&self, files: &[FileId]) -> Vec<FileId> {
        let among: FxHashSet<_> = files.iter().collect();
        let is_root = |file: &FileId| !self.includers[*file].iter().any(|includer| among.contains(&includer.file));
        let mut roots: Vec<_> = files.iter().copied().filter(is_root).collect();
        // A missing file ends the compiler's run, which costs least at its start.
        roots.sort_by_key(|file| !self.doomed.contains(file));
        if roots.is_empty() { files.iter().copied().take(1).collect() } else { roots }
    }

    /// Those that include it under some condition.
    pub fn conditional_includers(&self, file: FileId) -> impl Iterator<Item = FileId> {
        self.includers[file].iter().filter(|includer| includer.is_conditional).map(|includer| includer.file)
    }

    /// The file, and all that cannot do without it.
    pub fn dependants(&self, file: FileId) -> FxHashSet<FileId> {
        self.dependants_of_all(vec![file])
    }

    fn dependants_of_all(&self, mut open: Vec<FileId>) -> FxHashSet<FileId> {
        let mut all = FxHashSet::from_iter(open.iter().copied());
        while let Some(file) = open.pop() {
            let includers = self.includers[file].iter().filter(|includer| !includer.is_conditional);
            open.extend(includers.map(|includer| includer.file).filter(|file| all.insert(*file)));
        }
        all
    }
}

struct Finder<'a> {
    installed: &'a Installed,
    foreign: &'a [PathBuf],
    by_file_name: FxHashMap<&'a str, Vec<FileId>>,
    /// The folders that some line needs, beyond those that were named.
    guessed: Vec<PathBuf>,
}

impl Finder<'_> {
    fn target(&mut self, includer: &Path, line: &IncludeLine) -> Option<FileId> {
        let namesakes = self.by_file_name.get(line.name.rsplit('/').next()?)?;
        let beside = includer.parent().filter(|_| line.is_quoted);
        let mut known = beside.into_iter().chain(self.installed.folders.iter().map(|folder| folder.real.as_path()));
        if let Some(found) = known.find_map(|folder| self.installed.at(&folder.join(&line.name))) {
            return Some(found);
        }

        let path = |id: FileId| self.installed.files[id].path.as_path();
        let nearness = |id: &FileId| path(*id).iter().zip(includer).take_while(|(a, b)| a == b).count();
        let found =
            namesakes.iter().copied().rev().filter(|id| path(*id).ends_with(&line.name)).max_by_key(nearness)?;
        let folder = path(found).ancestors().nth(Path::new(&line.name).iter().count())?;
        // `<geo/api.h>` is the library's own if the user named `include/geo`, whatever the system has.
        if !self.is_above_named(folder) && self.foreign.iter().any(|foreign| foreign.join(&line.name).is_file()) {
            return None;
        }
        if !self.guessed.iter().any(|known| known == folder) {
            self.guessed.push(folder.to_owned());
        }
        Some(found)
    }

    fn is_above_named(&self, folder: &Path) -> bool {
        self.installed.folders.iter().any(|named| named.real != folder && named.real.starts_with(folder))
    }

    /// A named folder that lies in one which the lines count from is no include folder of its clients.
    fn search_folders(&self) -> SearchFolders {
        let (above, below): (Vec<_>, Vec<_>) = self.guessed.iter().cloned().partition(|at| self.is_above_named(at));
        let named = self.installed.folders.iter().map(|folder| folder.real.clone());
        let (inner, outer): (Vec<_>, Vec<_>) = named.partition(|named| above.iter().any(|at| named.starts_with(at)));
        SearchFolders { first: [outer, above].concat(), last: [inner, below].concat() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guard_is_no_condition() {
        let lines = lines_of("#ifndef A\n # include <a/b.h>\n#if X\n#include\"c.h\"\n#endif\n#include NAME\n#endif");
        let facts: Vec<_> = lines.iter().map(|line| (&*line.name, line.is_quoted, line.is_conditional)).collect();
        assert_eq!(facts, [("a/b.h", false, false), ("c.h", true, true)]);
    }
}
