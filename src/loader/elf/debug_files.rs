//! Finds a binary's separate debug information, in gdb's order.

use std::io::Write;
use std::path::{Path, PathBuf};

use gimli::{EndianSlice, Reader};

use super::debuginfod;
use super::file::Elf;
use super::outline::is_own_debug_file;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::prose::hex;
use crate::loader::companion::{CompanionRefusal, first_fitting, note_use};
use crate::loader::debug_link::GnuDebugLink;
use crate::loader::map::map_file;
use crate::loader::search::{SearchPaths, real_dir};
use crate::names::printable;

fn by_build_id(id: &[u8], paths: &SearchPaths) -> Vec<PathBuf> {
    let Some((first, rest)) = id.split_first() else { return Vec::new() };
    paths.in_debug_dirs(Path::new(&format!(".build-id/{first:02x}/{}.debug", hex(rest))))
}

/// The separate debug file of a binary without DWARF, if one is installed or served.
pub fn separate_debug_file(binary: &Elf, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<Elf> {
    if binary.has_dwarf() {
        return None;
    }

    let mut candidates = binary.build_id.as_deref().map(|id| by_build_id(id, paths)).unwrap_or_default();
    candidates.extend(debug_link(binary).iter().flat_map(|link| link.candidates(&binary.path, paths)));
    let itself = binary.path.canonicalize().ok();
    candidates.retain(|path| path.canonicalize().ok() != itself);
    // Our own file repeats what the code gave. Read back as DWARF, its inferred sizes would pass for stated ones.
    candidates.retain(|path| !map_file(path).is_ok_and(|bytes| is_own_debug_file(&bytes)));

    let verify = |debug: &Elf| verify_pair(binary, debug);
    first_match(candidates, verify, diagnostics)
        .or_else(|| download(binary, binary.build_id.as_deref()?, paths, verify, diagnostics))
}

/// The file into which dwz moved what several debug files share.
pub fn supplement(debug: &Elf, given: &[PathBuf], paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<Elf> {
    let (name, id) = supplement_link(debug).filter(|(name, _)| !name.as_os_str().is_empty())?;
    let mut candidates = given.to_vec();
    candidates.retain(|path| Elf::open(path).is_ok_and(|file| supplement_id(&file).as_ref() == Some(&id)));
    candidates.push(if name.is_absolute() { paths.rooted(&name) } else { real_dir(&debug.path).join(&name) });
    candidates.extend(by_build_id(&id, paths));
    // In an unpacked package, the absolute path holds below some folder above the debug file.
    let tail = name.strip_prefix("/usr/lib/debug").ok().or(name.file_name().map(Path::new)).unwrap_or(&name);
    candidates.extend(paths.in_debug_dirs(tail));
    // RPM names it by a relative path, but puts it in another package than the debug file.
    candidates.extend(paths.in_debug_dirs(&Path::new(".dwz").join(tail)));
    candidates.extend(real_dir(&debug.path).ancestors().map(|dir| dir.join(tail)));

    let verify = |file: &Elf| match supplement_id(file) {
        Some(found) if found == id => Ok(()),
        _ => Err(Error::file(&file.path, "is the dwz file of another build")),
    };
    let found =
        first_match(candidates, verify, diagnostics).or_else(|| download(debug, &id, paths, verify, diagnostics));
    if found.is_none() {
        let cause = format!(
            "shares its types with {}, which is missing; give it with --debug-file or --sysroot",
            name.display()
        );
        diagnostics.warn(&debug.path, cause);
    }
    found
}

fn download(
    user: &Elf,
    id: &[u8],
    paths: &SearchPaths,
    verify: impl Fn(&Elf) -> Result<()>,
    diagnostics: &Diagnostics,
) -> Option<Elf> {
    let fetched = paths.debuginfod.then(|| debuginfod::fetch(&hex(id), verify, diagnostics))?;
    let warn = |cause| diagnostics.warn(&user.path, format!("its debug file cannot be fetched: {cause}"));
    fetched.inspect(|file| note_use(&file.path, diagnostics)).map_err(warn).ok()
}

fn first_match(
    candidates: Vec<PathBuf>,
    verify: impl Fn(&Elf) -> Result<()>,
    diagnostics: &Diagnostics,
) -> Option<Elf> {
    let open = |path: &Path| {
        let file = Elf::open(path)?;
        verify(&file).map(|()| file).map_err(CompanionRefusal::Unfit)
    };
    first_fitting(&candidates, open, diagnostics)
}

/// Refuses the debug file of another build, whose addresses and layouts would be wrong.
pub fn verify_pair(binary: &Elf, debug: &Elf) -> Result<()> {
    let mismatch = match (&binary.build_id, &debug.build_id, debug_link(binary)) {
        _ if binary.machine != debug.machine => format!("it is for {}", debug.machine.name()),
        (Some(ours), Some(theirs), _) if ours == theirs => return Ok(()),
        (Some(ours), Some(theirs), _) => format!("its build ID is {}, not {}", hex(theirs), hex(ours)),
        (_, _, Some(link)) if link.is_to(&debug.bytes) => return Ok(()),
        (_, _, Some(_)) => "its checksum is not the one in .gnu_debuglink".to_owned(),
        (None, None, None) if loaded_sections(binary).eq(loaded_sections(debug)) => return Ok(()),
        _ => "their build IDs or sections differ".to_owned(),
    };
    let binary = binary.path.display();
    Err(Error::file(
        &debug.path,
        format!("is the debug file of another build than {binary}: {mismatch}; get the matching one"),
    ))
}

fn loaded_sections(elf: &Elf) -> impl Iterator<Item = (u64, u64)> {
    elf.sections.iter().filter(|section| section.is_loaded()).map(|section| (section.address, section.size))
}

/// Whether a file is a dwz file or holds split units, and so is paired by its own identifiers.
pub fn is_companion(file: &Elf) -> bool {
    let loads_nothing = loaded_sections(file).all(|(address, size)| address == 0 || size == 0);
    let is_dwz = file.has_dwarf() && loads_nothing && file.section(".symtab").is_none();
    is_dwz || file.section(".debug_info.dwo").is_some()
}

/// The symbols that MiniDebugInfo keeps, compressed, in a stripped binary.
pub fn mini_debug_info(binary: &Elf, diagnostics: &Diagnostics) -> Option<Elf> {
    let packed = &binary.section(".gnu_debugdata")?.stored;
    let mut unpacked = Vec::new();
    let mut reader = std::io::Read::take(lzma_rust2::XzReader::new(&packed[..], false), limits::MINI_DEBUG_BYTES);
    let file = match std::io::copy(&mut reader, unpacked.by_ref()) {
        Ok(_) => Elf::parse(&binary.path, unpacked.into()),
        Err(error) => Err(Error::file(&binary.path, error)),
    };
    file.map_err(|error| diagnostics.warn(&binary.path, format!("MiniDebugInfo skipped: {error}"))).ok()
}

pub fn debug_link(binary: &Elf) -> Option<GnuDebugLink> {
    GnuDebugLink::parse(&binary.section(".gnu_debuglink")?.stored, binary.machine)
}

/// The name and identifier of the supplement. In the supplement itself the name is empty.
fn supplement_link(debug: &Elf) -> Option<(PathBuf, Vec<u8>)> {
    if let Some(section) = debug.section(".gnu_debugaltlink") {
        return split_path(&section.stored).map(|(name, id)| (name, id.to_vec()));
    }
    // A version and a flag come before the name, and a length before the identifier.
    let (name, rest) = split_path(debug.section(".debug_sup")?.stored.get(3..)?)?;
    let mut rest = EndianSlice::new(rest, gimli::LittleEndian);
    let len = rest.read_uleb128().ok()?;
    Some((name, rest.get(..len as usize)?.to_vec()))
}

fn supplement_id(file: &Elf) -> Option<Vec<u8>> {
    let own = supplement_link(file).filter(|(name, _)| name.as_os_str().is_empty());
    own.map(|(_, id)| id).or_else(|| file.build_id.clone())
}

fn split_path(bytes: &[u8]) -> Option<(PathBuf, &[u8])> {
    let end = memchr::memchr(0, bytes)?;
    Some((PathBuf::from(&*printable(&bytes[..end])), &bytes[end + 1..]))
}
