//! A PDB as a file: which build it is of, and where that of a binary lies.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use bytes::Bytes;
use object::pe;
use pdb2::{PDB, Source, SourceSlice, SourceView};

use super::file::{PdbLink, Pe, machine};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Damage, Error, Parsed};
use crate::base::limits;
use crate::loader::companion::{CompanionRefusal, OpenedCompanion, first_fitting};
use crate::loader::machine::{Machine, Platform};
use crate::loader::map::{describe_other_pdb, is_lfs_pointer, map_file};
use crate::loader::search::{SearchPaths, real_dir};

const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0";

const INFORMATION_STREAM: pdb2::StreamIndex = pdb2::StreamIndex(1);
/// The stream of modules, whose header has the machine.
const DBI_STREAM: pdb2::StreamIndex = pdb2::StreamIndex(3);
const DBI_MACHINE_OFFSET: usize = 58;

pub fn has_pdb_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// What pairs a PDB with its binary.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PdbIdentity {
    /// As the debug directory stores it, with its first three fields little-endian.
    pub guid: [u8; 16],
    /// How often the binary was linked anew with this GUID.
    pub age: u32,
}

/// As a symbol store names its folder.
impl fmt::Display for PdbIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for index in [3, 2, 1, 0, 5, 4, 7, 6].into_iter().chain(8..16) {
            write!(f, "{:02X}", self.guid[index])?;
        }
        write!(f, "{:X}", self.age)
    }
}

#[derive(Clone)]
pub struct PdbFile {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub machine: Machine,
    identity: PdbIdentity,
}

impl PdbFile {
    pub(in crate::loader) fn parse(path: &Path, bytes: Bytes) -> OpenedCompanion<Self> {
        let unfit = |cause| Err(CompanionRefusal::Unfit(Error::file(path, cause)));
        let damaged = |cause: &str| Err(CompanionRefusal::Damaged(Error::file(path, cause)));
        if let Some(other_kind) = describe_other_pdb(&bytes) {
            return unfit(other_kind);
        }
        if is_lfs_pointer(&bytes) {
            return damaged("is a Git LFS pointer, not a PDB; run `git lfs pull`");
        }
        if !has_pdb_magic(&bytes) {
            return damaged("is not a PDB; name the one that the linker wrote");
        }
        match read_headers(&bytes) {
            Ok(Some(_)) if is_fastlink(&bytes) => {
                unfit("was linked with /DEBUG:FASTLINK, which leaves the types in the objects; link with /DEBUG:FULL")
            }
            Ok(Some((identity, machine))) => Ok(Self { path: path.to_owned(), bytes, machine, identity }),
            Ok(None) => unfit("is the compiler's PDB of some objects; name the one that the linker wrote"),
            Err(cause) => damaged(&format!("the PDB is truncated or damaged ({cause}); copy or build it again")),
        }
    }

    /// A reader of its streams.
    pub fn open(&self) -> Parsed<PDB<'static, PdbSource>> {
        PDB::open(PdbSource(self.bytes.clone())).map_err(|error| Damage(error.to_string()))
    }
}

/// The first stream ends in a list of features, each of four bytes.
fn is_fastlink(bytes: &Bytes) -> bool {
    let stream = PDB::open(PdbSource(bytes.clone())).and_then(|mut pdb| pdb.raw_stream(INFORMATION_STREAM));
    stream.ok().flatten().is_some_and(|stream| stream.rchunks_exact(4).take(3).any(|feature| feature == b"MINI"))
}

/// `None` for a PDB that only serves types, such as `vc140.pdb`.
fn read_headers(bytes: &Bytes) -> pdb2::Result<Option<(PdbIdentity, Machine)>> {
    let mut pdb = PDB::open(PdbSource(bytes.clone()))?;
    let information = pdb.pdb_information()?;
    let modules = pdb.raw_stream(DBI_STREAM)?;
    let number = modules.and_then(|stream| stream.get(DBI_MACHINE_OFFSET..)?.first_chunk().copied());
    let Some(number) = number.map(u16::from_le_bytes) else { return Ok(None) };

    // Tools that add to a PDB raise its own age, but not the one that the linker wrote.
    let age = pdb.debug_information()?.age().unwrap_or(information.age);
    let identity = PdbIdentity { guid: information.guid.to_bytes_le(), age };
    Ok(Some((identity, machine(pe::Machine(number), None, Platform::Msvc))))
}

/// Gives `pdb2` the pages of a stream. Its own source allocates whatever length a damaged file claims.
#[derive(Debug)]
pub struct PdbSource(Bytes);

#[derive(Debug)]
struct PdbPages(Bytes);

impl SourceView<'_> for PdbPages {
    fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

impl PdbSource {
    fn run(&self, slice: &SourceSlice) -> Option<&[u8]> {
        self.0.get(usize::try_from(slice.offset).ok()?..)?.get(..slice.size)
    }
}

impl<'s> Source<'s> for PdbSource {
    fn view(&mut self, slices: &[SourceSlice]) -> io::Result<Box<dyn SourceView<'s> + Send + Sync>> {
        let runs: Option<Vec<_>> = slices.iter().map(|slice| self.run(slice)).collect();
        let runs = runs.ok_or_else(|| io::Error::other("a page is past the end of the file"))?;
        if runs.iter().map(|run| run.len() as u64).sum::<u64>() > self.0.len() as u64 {
            return Err(io::Error::other("a stream is longer than the file"));
        }
        Ok(Box::new(PdbPages(match runs[..] {
            [only] => self.0.slice_ref(only),
            _ => runs.concat().into(),
        })))
    }
}

/// Opens a PDB, and refuses that of another build, whose addresses and layouts would be wrong.
pub fn open_pdb_of(binary: &Pe, path: &Path) -> OpenedCompanion<PdbFile> {
    let pdb = PdbFile::parse(path, map_file(path)?)?;
    let mismatch = match &binary.pdb {
        Some(link) if link.identity == pdb.identity => return Ok(pdb),
        Some(link) => format!("its GUID and age are {}, not {}", pdb.identity, link.identity),
        None => "that was linked without /DEBUG".to_owned(),
    };
    let binary = binary.path.display();
    let cause = format!("is the PDB of another build than {binary}: {mismatch}; get the matching one");
    Err(CompanionRefusal::Unfit(Error::file(path, cause)))
}

pub fn find_pdb(binary: &Pe, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<PdbFile> {
    let mut candidates = candidates(binary, binary.pdb.as_ref()?, paths);
    // A store has a folder of the PDB's name.
    candidates.retain(|path| !path.is_dir());
    first_fitting(&candidates, |path| open_pdb_of(binary, path), diagnostics)
}

fn candidates(binary: &Pe, link: &PdbLink, paths: &SearchPaths) -> Vec<PathBuf> {
    let Some(name) = link.file_name() else { return Vec::new() };
    let beside = real_dir(&binary.path);
    let mut candidates = vec![beside.join(name), binary.path.with_extension("pdb")];
    if is_local(&link.path) && Path::new(&link.path).is_absolute() {
        candidates.push(paths.rooted(Path::new(&link.path)));
    }
    for dir in &paths.debug_dirs {
        // Windows ignores case, and some stores are written in lower case.
        for name in [name.to_owned(), name.to_lowercase()] {
            for folder in folders_in_store(dir, &name, link.identity) {
                candidates.push(folder.join(&name));
                candidates.extend(pointed_to_from(&folder));
            }
            candidates.push(dir.join(name));
        }
    }
    candidates
}

/// `geo.pdb/GUID+AGE`. A store of two tiers has that below a folder of the name's first two letters.
fn folders_in_store(store: &Path, name: &str, identity: PdbIdentity) -> Vec<PathBuf> {
    let (key, first_letters) = (identity.to_string(), name.chars().take(2).collect::<String>());
    let tiers = [store.join(name), store.join(first_letters).join(name)];
    tiers.iter().flat_map(|tier| [tier.join(&key), tier.join(key.to_lowercase())]).collect()
}

/// `symstore /p` stores no copy, but a `file.ptr` with `PATH:` and the PDB's place. `MSG:` says why there is none.
fn pointed_to_from(folder: &Path) -> Option<PathBuf> {
    let pointer = map_file(&folder.join("file.ptr")).ok().filter(|text| text.len() <= limits::PATH_BYTES)?;
    let text = str::from_utf8(&pointer).ok()?.trim();
    let place = text.strip_prefix("PATH:").unwrap_or(text);
    (is_local(place) && !text.starts_with("MSG:")).then(|| folder.join(place.replace('\\', "/")))
}

/// On Windows a path that starts with two slashes would reach out to the server that the file names.
fn is_local(path: &str) -> bool {
    !path.replace('\\', "/").starts_with("//")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_names_a_build_by_the_fields_of_its_guid_and_its_age() {
        let identity = PdbIdentity { guid: std::array::from_fn(|index| index as u8), age: 26 };
        assert_eq!(identity.to_string(), "030201000504070608090A0B0C0D0E0F1A");
    }

    #[test]
    fn a_stream_cannot_repeat_pages_past_the_length_of_the_file() {
        let mut source = PdbSource(Bytes::from_static(b"abcd"));
        let run = |offset, size| SourceSlice { offset, size };
        assert_eq!(source.view(&[run(2, 2), run(0, 1)]).unwrap().as_slice(), b"cda");
        assert!(source.view(&[run(0, 4), run(0, 4)]).is_err());
        assert!(source.view(&[run(3, 2)]).is_err());
    }
}
