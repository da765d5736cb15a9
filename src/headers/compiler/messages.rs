//! Reads what gcc and clang say: their errors, the files that they included, and where they look for those.

use std::path::{Path, PathBuf};

/// What `#line` calls the two parts of a unit.
pub const ENTRIES_FILE: &str = "vtinspect-headers";
pub const PROBES_FILE: &str = "vtinspect-probes";

/// One error, with the line of our own unit that led to it.
#[derive(Debug, Clone)]
pub struct Complaint {
    pub culprit: Culprit,
    pub kind: ComplaintKind,
    /// Where the error is.
    pub place: Option<MessagePlace>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MessagePlace {
    pub file: PathBuf,
    pub line: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    /// By its position among the unit's headers.
    Entry(usize),
    /// By its position among the unit's probes.
    Probe(usize),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComplaintKind {
    MissingFile,
    /// Something is defined twice, so the header may do in a unit of its own.
    Clash,
    /// It reads what it must not, or goes past a limit. No other way of compiling it will help.
    Forbidden,
    Other,
}

impl Complaint {
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self { culprit: Culprit::Unknown, kind: ComplaintKind::Forbidden, place: None, message: message.into() }
    }
}

/// A line of `-H`: `.. /usr/include/stdio.h`.
pub struct Inclusion<'a> {
    pub file: &'a Path,
    /// The file that the unit itself included on the way.
    pub outermost: &'a Path,
}

pub fn inclusions(said: &str) -> Vec<Inclusion<'_>> {
    let (mut all, mut outermost) = (Vec::new(), Path::new(""));
    for line in said.lines() {
        let after_dots = line.trim_start_matches('.');
        let depth = line.len() - after_dots.len();
        if let Some(file) = after_dots.strip_prefix(' ').filter(|_| depth > 0).map(Path::new) {
            outermost = if depth == 1 { file } else { outermost };
            all.push(Inclusion { file, outermost });
        }
    }
    all
}

/// The files in the rule that `-MD` writes.
pub fn dependencies(rule: &str) -> Vec<PathBuf> {
    let files = rule.split_once(':').map_or("", |(_, files)| files);
    // Stands for a space within a name, since no name holds it.
    let files = files.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    files.split_ascii_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

/// The include folders that `-v` lists.
pub fn search_list(said: &str) -> impl Iterator<Item = &Path> {
    let list = said.lines().skip_while(|line| !line.ends_with("search starts here:"));
    let list = list.take_while(|line| *line != "End of search list.");
    list.filter_map(|line| line.strip_prefix(' '))
        .map(|line| Path::new(line.trim_end_matches(" (framework directory)")))
}

/// `entry_of` gives the header of the unit that first led to a file.
pub fn complaints(said: &str, entry_of: impl Fn(&Path) -> Culprit) -> Vec<Complaint> {
    let culprit_at = |place: &MessagePlace| match place.file.to_str() {
        Some(PROBES_FILE) => Culprit::Probe(place.line.saturating_sub(1)),
        Some(ENTRIES_FILE) => Culprit::Entry(place.line.saturating_sub(1)),
        _ => entry_of(&place.file),
    };
    let mut all: Vec<Complaint> = Vec::new();
    // The include chain is printed only where it changes, and the use of a template before (gcc) or after (clang).
    let (mut chain, mut user): (Option<Culprit>, Option<Culprit>) = (None, None);
    let mut last_chain: Option<(PathBuf, Culprit)> = None;
    for line in said.lines() {
        if let Some(includer) = chain_link(line) {
            // gcc ends a chain with the unit, and clang starts with it.
            let is_outermost_so_far = chain.is_none() || !line.starts_with("In file");
            chain = if is_outermost_so_far { Some(culprit_at(&includer)) } else { chain };
            continue;
        }
        let Some((place, text)) = located(line) else { continue };
        if let Some(culprit) = chain.take() {
            last_chain = Some((place.file.clone(), culprit));
        }
        let own_chain = last_chain.as_ref().filter(|(file, _)| *file == place.file).map(|(_, culprit)| *culprit);
        let here = own_chain.unwrap_or_else(|| culprit_at(&place));

        if let Some(message) = text.strip_prefix("error: ").or(text.strip_prefix("fatal error: ")) {
            let culprit = user.take().unwrap_or(here);
            all.push(Complaint { culprit, kind: kind_of(message), place: Some(place), message: message.to_owned() });
        } else if text.ends_with("required from here") {
            user = Some(here);
        } else if let Some(last) = all.last_mut().filter(|_| is_step_of_instantiation(text)) {
            last.culprit = here;
        }
    }
    all
}

fn is_step_of_instantiation(text: &str) -> bool {
    text.starts_with("note: in instantiation of") || text.starts_with("note: while substituting")
}

fn kind_of(message: &str) -> ComplaintKind {
    let has = |parts: &[&str]| parts.iter().any(|part| message.contains(part));
    if has(&["No such file or directory", "file not found"]) {
        ComplaintKind::MissingFile
    } else if has(&["redefinition", "redeclar", "conflict", "multiple definition"]) {
        ComplaintKind::Clash
    } else {
        ComplaintKind::Other
    }
}

/// `In file included from a.h:2,` and gcc's further lines, `   from unit:3:`.
fn chain_link(line: &str) -> Option<MessagePlace> {
    let rest = line.strip_prefix("In file included from ").or(line.trim_start().strip_prefix("from "));
    let (file, line) = rest?.strip_suffix([',', ':'])?.rsplit_once(':')?;
    Some(MessagePlace { file: file.into(), line: line.parse().ok()? })
}

/// Splits `a.h:4:10: text`. The column, or both numbers, may be missing.
fn located(line: &str) -> Option<(MessagePlace, &str)> {
    let (mut file, text) = line.split_once(": ")?;
    let mut first_number = 0;
    for _ in 0..2 {
        if let Some((before, Ok(number))) = file.rsplit_once(':').map(|(before, last)| (before, last.parse())) {
            (file, first_number) = (before, number);
        }
    }
    Some((MessagePlace { file: file.into(), line: first_number }, text.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn culprits(said: &str) -> Vec<Culprit> {
        complaints(said, |_| Culprit::Unknown).iter().map(|complaint| complaint.culprit).collect()
    }

    #[test]
    fn gcc_blames_the_end_of_the_chain_or_the_use_of_a_template() {
        let said = "In file included from /i/a.h:2,
                 from vtinspect-headers:3:
/i/b.h:1:8: error: redefinition of 'struct Q'
/i/b.h:2:8: error: redefinition of 'struct R'
In file included from vtinspect-headers:1:
/i/c.h: In instantiation of 'struct B<int>':
vtinspect-probes:1:89:   required by substitution of 'template<class T> char size()'
vtinspect-probes:6:62:   required from here
/i/c.h:4:44: error: 'int' is not a class, struct, or union type";
        assert_eq!(culprits(said), [Culprit::Entry(2), Culprit::Entry(2), Culprit::Probe(5)]);
    }

    #[test]
    fn clang_blames_the_start_of_the_chain_or_the_use_of_a_template() {
        let said = "In file included from vtinspect-headers:3:
In file included from /i/a.h:2:
/i/b.h:1:8: error: redefinition of 'Q'
vtinspect-headers:1:10: note: '/i/b.h' included multiple times, additional include site here
In file included from vtinspect-headers:1:
/i/c.h:4:39: error: type 'int' cannot be used prior to '::' because it has no members
vtinspect-probes:1:89: note: in instantiation of template class 'B<int>' requested here
vtinspect-probes:6:34: note: while substituting explicitly-specified template arguments into function template";
        assert_eq!(culprits(said), [Culprit::Entry(2), Culprit::Probe(5)]);
    }

    #[test]
    fn a_rule_keeps_the_spaces_in_its_names() {
        assert_eq!(dependencies("unit: a.h \\\n /my\\ dir/b\\#$$.h\n"), ["a.h", "/my dir/b#$.h"].map(PathBuf::from));
    }
}
