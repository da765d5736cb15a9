//! The objects in a static library.

use std::path::Path;

use bytes::Bytes;
use object::read::archive::ArchiveFile;

use super::file::Elf;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::loader::{ImageKind, map_file};
use crate::names::printable;

/// A member that cannot be read costs a warning, unless no member can be.
pub fn archive_members(path: &Path, bytes: &Bytes, diagnostics: &Diagnostics) -> Result<Vec<Elf>> {
    let damaged =
        |cause| Error::file(path, format!("the archive is cut short or damaged ({cause}); copy or build it again"));
    let (mut members, mut refusals) = (Vec::<Elf>::new(), Vec::new());
    for member in ArchiveFile::parse(&bytes[..]).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let name = printable(member.name());
        let elf = if member.is_thin() {
            let file = path.with_file_name(&*name);
            map_file(&file).and_then(|bytes| Elf::parse(&file, bytes))
        } else {
            let data = member.data(&bytes[..]).map_err(damaged)?;
            Elf::parse(Path::new(&format!("{}({name})", path.display())), bytes.slice_ref(data))
        };
        match elf {
            Ok(elf) if links_with(&elf, &members) => members.push(elf),
            Ok(elf) => refusals.push(Error::file(&elf.path, "not an object file for the archive's machine")),
            Err(error) => refusals.push(error),
        }
    }
    if members.is_empty() && !refusals.is_empty() {
        return Err(refusals.swap_remove(0));
    }
    for refusal in refusals {
        diagnostics.warn(path, format!("member skipped: {refusal}"));
    }
    Ok(members)
}

fn links_with(member: &Elf, others: &[Elf]) -> bool {
    member.kind == ImageKind::Object && others.first().is_none_or(|first| first.machine == member.machine)
}

/// Whether it is an archive of our objects, and not an empty one, a package, or one for another system.
pub fn holds_objects(bytes: &[u8]) -> bool {
    let Ok(archive) = ArchiveFile::parse(bytes) else { return false };
    archive.members().next().is_some_and(|first| match first {
        Ok(member) => member.is_thin() || member.data(bytes).is_ok_and(super::is_code) || member.data(bytes).is_err(),
        // It is to be reported.
        Err(_) => true,
    })
}
