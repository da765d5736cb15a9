//! Where the DWARF of a linked file is: in a dSYM bundle, or still in the objects that its debug map names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use object::read::archive::ArchiveFile;
use object::read::macho::Nlist;
use object::{LittleEndian as LE, macho};

use super::file::{MachO, slices};
use super::symbols::table;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Parsed, Result};
use crate::loader::container::FileRole;
use crate::loader::search::{SearchPaths, real_dir, real_path};
use crate::loader::{DebugSections, map_file};
use crate::names::printable;

const INSIDE_BUNDLE: &str = "Contents/Resources/DWARF";

/// `None` unless the path is a dSYM bundle.
pub fn file_in_bundle(bundle: &Path) -> Option<PathBuf> {
    let files = fs::read_dir(bundle.join(INSIDE_BUNDLE)).ok()?.flatten();
    // The Finder leaves its own hidden files in a folder.
    files.filter(|file| !file.file_name().as_encoded_bytes().starts_with(b".")).map(|file| file.path()).min()
}

/// Opens a dSYM, and refuses that of another build, whose addresses and layouts would be wrong.
pub fn open_dsym_of(binary: &MachO, path: &Path) -> Result<MachO> {
    let matching = MachO::open_all(path)?.into_iter().find(|slice| slice.uuid.is_some() && slice.uuid == binary.uuid);
    let binary = binary.path.display();
    matching.ok_or_else(|| {
        Error::file(
            path,
            format!("is the dSYM of another build than {binary}: their UUIDs differ; get the matching one"),
        )
    })
}

/// It is named after the file, or after the framework or application that the file lies in.
pub fn find_dsym(binary: &MachO, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<MachO> {
    if binary.role == FileRole::Object || binary.has_dwarf() {
        return None;
    }
    let real = real_path(&binary.path);
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|kind| kind == "framework" || kind == "app");
    let owners = [&*binary.path, &real].into_iter().chain(real.ancestors().filter(is_bundle));

    let mut candidates = Vec::new();
    for owner in owners {
        let mut name = owner.file_name()?.to_owned();
        name.push(".dSYM");
        candidates.push(owner.with_file_name(&name));
        candidates.extend(paths.debug_dirs.iter().map(|dir| dir.join(&name)));
    }
    candidates.iter().filter(|path| path.exists()).find_map(|path| {
        open_dsym_of(binary, path).map_err(|refusal| diagnostics.hint(format!("ignored {refusal}"))).ok()
    })
}

/// The DWARF of each object that the linker listed. One that is gone or has changed costs a warning.
pub fn debug_map(binary: &MachO, paths: &SearchPaths, diagnostics: &Diagnostics) -> Vec<DebugSections> {
    let (mut found, mut refusals) = (Vec::new(), Vec::new());
    for (name, modified) in listed_objects(binary).unwrap_or_default() {
        match open_object(binary, &name, modified, paths) {
            Ok(object) => {
                found.push(DebugSections { has_linked_addresses: false, ..object.debug_sections(diagnostics) })
            }
            Err(refusal) => refusals.push(refusal),
        }
    }
    // A file that was shipped without any of them simply has no debug information.
    match refusals.first() {
        Some(refusal) if found.is_empty() => diagnostics.hint(format!("the debug map is of no use: {refusal}")),
        _ => refusals.iter().for_each(|refusal| diagnostics.warn_of(refusal)),
    }
    found
}

/// Each with the second in which it was last changed, or 0.
fn listed_objects(binary: &MachO) -> Parsed<BTreeSet<(String, u64)>> {
    let table = table(binary)?;
    let entries = table.iter().filter(|entry| entry.stab() == Some(macho::N_OSO));
    entries.map(|entry| Ok((printable(entry.name(LE, table.strings())?).into_owned(), entry.n_value(LE)))).collect()
}

/// `name` is a path, or `libgeo.a(shape.o)`.
fn open_object(binary: &MachO, name: &str, modified: u64, paths: &SearchPaths) -> Result<MachO> {
    let (file, member) = name
        .strip_suffix(')')
        .and_then(|name| name.rsplit_once('('))
        .map_or((name, None), |(file, member)| (file, Some(member)));
    let (built, beside) = (Path::new(file), real_dir(&binary.path));
    let moved = [beside.join(built), beside.join(built.file_name().unwrap_or_default())];
    let path = [paths.rooted(built)].into_iter().chain(moved).find(|path| path.is_file()).unwrap_or(built.to_owned());
    let mut bytes = map_file(&path)?;

    let mut actual = fs::metadata(&path)
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .map(|age| age.as_secs());
    if let Some(member) = member {
        let members = ArchiveFile::parse(&bytes[..])
            .into_iter()
            .flat_map(|archive| archive.members())
            .map_while(|entry| entry.ok());
        let wanted = members
            .filter(|entry| entry.name() == member.as_bytes())
            .min_by_key(|entry| entry.date() != Some(modified));
        let (data, date) = wanted.and_then(|entry| Some((entry.data(&bytes[..]).ok()?, entry.date()))).unzip();
        (bytes, actual) = (
            bytes.slice_ref(data.ok_or_else(|| Error::file(&path, format!("no longer holds {member}; link again")))?),
            date.flatten(),
        );
    }
    if modified != 0 && actual != Some(modified) {
        return Err(Error::file(
            &path,
            format!("has changed since {} was linked; link again, or run dsymutil right after", binary.path.display()),
        ));
    }

    let (first, others) = slices(Path::new(name), &bytes)?;
    let fitting = [first].into_iter().chain(others).find(|object| object.machine == binary.machine);
    fitting.ok_or_else(|| Error::file(&path, format!("is not for {}; link again", binary.machine.name())))
}
