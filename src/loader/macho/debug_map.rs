//! The debug map of a linked file: the objects that still hold its DWARF.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use object::read::archive::ArchiveFile;
use object::read::macho::Nlist;
use object::{LittleEndian as LE, macho};

use super::file::{MachO, slices};
use super::linked_code::{LinkedFunction, holds_code_of};
use super::symbols::table;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Parsed};
use crate::base::ledger::FileOutcome;
use crate::loader::companion::{CompanionRefusal, OpenedCompanion, note_use};
use crate::loader::search::{SearchPaths, real_dir};
use crate::loader::{Address, DebugSections, map_file};
use crate::names::printable;

struct MappedObject<'a> {
    /// A path, or `libgeo.a(shape.o)`.
    name: String,
    /// The second in which it was last changed. lld, and any linker in a reproducible build, leaves it out.
    modified: Option<u64>,
    functions: Vec<LinkedFunction<'a>>,
}

/// The DWARF of each object that the linker listed. One that is gone or has changed costs a warning.
pub fn debug_map(binary: &MachO, paths: &SearchPaths, diagnostics: &Diagnostics) -> Vec<DebugSections> {
    let (mut found, mut unfit) = (Vec::new(), Vec::new());
    for listed in mapped_objects(binary).unwrap_or_default() {
        let path = listed.path(binary, paths);
        match listed.open(&path, binary) {
            Ok(object) => {
                note_use(&path, diagnostics);
                found.push(DebugSections { has_linked_addresses: false, ..object.debug_sections(diagnostics) })
            }
            Err(CompanionRefusal::Damaged(damage)) => diagnostics.warn_of(&damage),
            Err(CompanionRefusal::Unfit(cause)) => {
                diagnostics.account(&path, FileOutcome::NotChecked, cause.cause());
                unfit.push(cause);
            }
        }
    }
    // A file that was shipped without any of them simply has no debug information.
    match unfit.first() {
        Some(cause) if found.is_empty() => diagnostics.hint(format!("the debug map is of no use: {cause}")),
        _ => unfit.iter().for_each(|cause| diagnostics.warn_of(cause)),
    }
    found
}

/// An object's entry is followed by two for each of its functions: the name with the address, and then the size.
fn mapped_objects(binary: &MachO) -> Parsed<Vec<MappedObject<'_>>> {
    let (table, mut objects) = (table(binary)?, Vec::<MappedObject>::new());
    for entry in table.iter().filter(|entry| matches!(entry.stab(), Some(macho::N_OSO | macho::N_FUN))) {
        let (name, value) = (entry.name(LE, table.strings())?, entry.n_value(LE));
        if entry.stab() == Some(macho::N_OSO) {
            let modified = Some(value).filter(|second| *second != 0);
            objects.push(MappedObject { name: printable(name).into_owned(), modified, functions: Vec::new() });
        } else if let Some(MappedObject { functions, .. }) = objects.last_mut() {
            match functions.last_mut() {
                Some(function) if name.is_empty() => function.size = value,
                _ => functions.push(LinkedFunction { name, address: Address(value), size: 0 }),
            }
        }
    }
    // An object has an entry for each of its units.
    objects.sort_by(|one, other| (&one.name, one.modified).cmp(&(&other.name, other.modified)));
    objects.dedup_by(|later, first| (&later.name, later.modified) == (&first.name, first.modified));
    Ok(objects)
}

impl MappedObject<'_> {
    fn file_and_member(&self) -> (&Path, Option<&str>) {
        match self.name.strip_suffix(')').and_then(|name| name.rsplit_once('(')) {
            Some((archive, member)) => (Path::new(archive), Some(member)),
            None => (Path::new(&self.name), None),
        }
    }

    /// Where it was built, or beside the binary.
    fn path(&self, binary: &MachO, paths: &SearchPaths) -> PathBuf {
        let (built, beside) = (self.file_and_member().0, real_dir(&binary.path));
        let moved = [beside.join(built), beside.join(built.file_name().unwrap_or_default())];
        [paths.rooted(built)].into_iter().chain(moved).find(|path| path.is_file()).unwrap_or(built.to_owned())
    }

    fn open(&self, path: &Path, binary: &MachO) -> OpenedCompanion<MachO> {
        let unfit = |cause: String| CompanionRefusal::Unfit(Error::file(path, cause));
        let changed = || {
            let binary = binary.path.display();
            unfit(format!("has changed since {binary} was linked; link again, or run dsymutil right after"))
        };

        let file = map_file(path).map_err(CompanionRefusal::Unfit)?;
        let (bytes, second) = match self.file_and_member().1 {
            Some(member) => {
                self.member_of(&file, member).ok_or_else(|| unfit(format!("no longer holds {member}; link again")))?
            }
            None => (file, modified(path).and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs()))),
        };
        let is_of_later_build = match self.modified {
            Some(recorded) => second != Some(recorded),
            None => modified(path) > modified(&binary.path),
        };
        if is_of_later_build {
            return Err(changed());
        }

        let (first, others) = slices(path, &bytes)?;
        let fitting = [first].into_iter().chain(others).find(|object| object.machine == binary.machine);
        let mut object = fitting.ok_or_else(|| unfit(format!("is not for {}; link again", binary.machine.name())))?;
        object.path = PathBuf::from(&self.name);
        // A binary that was copied or downloaded is younger than any object, so there only the code tells.
        let is_same = self.modified.is_some()
            || holds_code_of(binary, &object, &self.functions).map_err(|damage| object.damaged(&damage))?;
        if is_same { Ok(object) } else { Err(changed()) }
    }

    /// Its contents and its date. Of several of one name, the one with the recorded date.
    fn member_of(&self, archive: &Bytes, member: &str) -> Option<(Bytes, Option<u64>)> {
        let members = ArchiveFile::parse(&archive[..]).ok()?.members().map_while(Result::ok);
        let named = members.filter(|entry| entry.name() == member.as_bytes());
        let wanted = named.min_by_key(|entry| entry.date() != self.modified)?;
        Some((archive.slice_ref(wanted.data(&archive[..]).ok()?), wanted.date()))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
