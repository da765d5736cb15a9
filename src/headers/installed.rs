//! Finds the headers in the folders that were named.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::compiler::Allowed;
use super::includes::{self, IncludeLine};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::loader::map_file;
use crate::names::conventions::{is_private_header, is_whole_version};
use crate::names::printable;

const FOR_BOTH_LANGUAGES: &str = "h";
const FOR_CXX: [&str; 5] = ["hh", "hp", "hpp", "hxx", "h++"];

/// A position in [`Installed::files`].
pub type FileId = usize;

/// All the headers of one side.
pub struct Installed {
    pub folders: Vec<HeaderFolder>,
    pub files: Vec<HeaderFile>,
    by_real_path: FxHashMap<PathBuf, FileId>,
}

pub struct HeaderFolder {
    /// As the user wrote it. For a single header, the folder that holds it.
    pub named: PathBuf,
    pub real: PathBuf,
}

pub struct HeaderFile {
    /// From the folder that was named, with `/` between its parts.
    pub name: String,
    pub path: PathBuf,
    pub kind: FileKind,
    pub includes: Vec<IncludeLine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A `.h` file, which may be in either language.
    Header,
    CxxHeader,
    /// Only another header includes it, as with `.inl` or `.def`.
    Part,
    /// It is named as one that only the library's own project includes, like Qt's `widget_p.h`.
    Private,
    /// A link that leads out of the folders, or a name that `#include` cannot spell. It is never opened.
    OutOfReach,
}

impl Installed {
    /// A single header may stand for its folder. Links may lead to whatever is `allowed`.
    pub fn find(named: &[PathBuf], allowed: &Allowed) -> Result<Self> {
        let mut all = Self { folders: Vec::new(), files: Vec::new(), by_real_path: FxHashMap::default() };
        let mut starts = Vec::new();
        for path in named {
            let real = path.canonicalize().map_err(|cause| {
                Error::file(path, format!("cannot be read: {cause}; name the folder of the installed headers"))
            })?;
            let folder_of = |path: &Path| path.parent().filter(|_| !real.is_dir()).unwrap_or(path).to_owned();
            all.folders.push(HeaderFolder { named: folder_of(path), real: folder_of(&real) });
            starts.push(real);
        }

        let allowed = allowed.clone().with(all.folders.iter().map(|folder| &folder.real));
        for (index, (path, start)) in named.iter().zip(starts).enumerate() {
            let files = files_in(&start, &all.folders[index].real, &allowed).map_err(|why| Error::file(path, why))?;
            if files.iter().all(|file| file.kind == FileKind::Part) {
                return Err(Error::file(path, "holds no header; name the folder of the installed headers"));
            }
            files.into_iter().for_each(|file| all.add(file));
        }
        Ok(all)
    }

    /// A file that is reached in two ways counts once.
    fn add(&mut self, file: HeaderFile) {
        let real = file.path.canonicalize().unwrap_or_else(|_| file.path.clone());
        if *self.by_real_path.entry(real).or_insert(self.files.len()) == self.files.len() {
            self.files.push(file);
        }
    }

    /// The header at a path, however that is spelled.
    pub fn at(&self, path: &Path) -> Option<FileId> {
        self.at_real(path).or_else(|| self.at_real(&path.canonicalize().ok()?))
    }

    pub fn at_real(&self, path_without_links: &Path) -> Option<FileId> {
        self.by_real_path.get(path_without_links).copied()
    }

    /// The name of a header, or of any other file in their folders.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok()?;
        let in_folder = || self.folders.iter().find_map(|folder| Some(slashed(real.strip_prefix(&folder.real).ok()?)));
        self.by_real_path.get(&real).map(|id| self.files[*id].name.clone()).or_else(in_folder)
    }
}

impl HeaderFile {
    /// As it is on disk. Without its zero bytes, UTF-16 has the same words.
    pub fn text(&self) -> String {
        let bytes = Some(&self.path).filter(|_| self.kind != FileKind::OutOfReach).and_then(|at| map_file(at).ok());
        String::from_utf8_lossy(&bytes.unwrap_or_default()).replace('\0', "")
    }

    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

fn files_in(start: &Path, folder: &Path, allowed: &Allowed) -> std::result::Result<Vec<HeaderFile>, String> {
    let (mut headers, mut others, mut bytes_read) = (Vec::new(), Vec::new(), 0);
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut walk = WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    while let Some(entry) = walk.next() {
        let entry = match entry {
            // A link that leads back or nowhere holds no header.
            Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(|path| !path.exists()) => {
                continue;
            }
            entry => entry.map_err(|cause| format!("cannot be read: {cause}"))?,
        };
        let name = slashed(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let mut file = HeaderFile { name, path: entry.path().to_owned(), kind: kind_by_name(&entry), includes: vec![] };
        let is_folder = entry.file_type().is_dir();
        if !can_be_included(&entry, allowed) {
            if is_folder {
                walk.skip_current_dir();
            }
            headers.extend(
                (is_folder || file.kind != FileKind::Part).then_some(HeaderFile { kind: FileKind::OutOfReach, ..file }),
            );
        } else if entry.file_type().is_file() && file.kind == FileKind::Part {
            others.push(file);
        } else if entry.file_type().is_file() {
            let bytes = map_file(entry.path()).map_err(|error| error.to_string())?;
            // `QString` is a header, and `README` is none.
            if entry.path().extension().is_none() && (bytes.contains(&0) || !includes::has_directive(&file.text())) {
                continue;
            }
            bytes_read += bytes.len();
            if bytes_read > limits::HEADER_BYTES {
                let limit = limits::HEADER_BYTES >> 20;
                return Err(format!("holds more than {limit} MiB of headers; name only the library's own folder"));
            }
            file.includes = includes::lines_of(&file.text());
            headers.push(file);
        }
    }
    mark_tied_to_a_version(&mut headers);
    add_parts(&mut headers, others);
    Ok(headers)
}

/// Qt has `QtGui/6.8.3/` beside its public headers, for those that promise nothing to the next release.
fn mark_tied_to_a_version(headers: &mut [HeaderFile]) {
    let folder_of = |file: &HeaderFile| file.name.strip_suffix(file.file_name()).unwrap_or_default().to_owned();
    let with_headers: FxHashSet<_> = headers.iter().map(folder_of).collect();
    for file in headers.iter_mut().filter(|file| file.kind != FileKind::OutOfReach) {
        let mut starts = file.name.match_indices('/').map(|(at, _)| file.name.split_at(at + 1));
        let is_tied = |(outer, rest): (&str, &str)| {
            rest.split_once('/').is_some_and(|(folder, _)| is_whole_version(folder)) && with_headers.contains(outer)
        };
        if starts.any(is_tied) {
            file.kind = FileKind::Private;
        }
    }
}

/// Of the other files, those count that some `#include` may mean.
fn add_parts(headers: &mut Vec<HeaderFile>, mut others: Vec<HeaderFile>) {
    let mut scanned = 0;
    while scanned < headers.len() {
        let lines = headers[scanned..].iter().flat_map(|file| &file.includes);
        let named: FxHashSet<_> = lines.filter_map(|line| line.name.rsplit('/').next()).map(str::to_owned).collect();
        scanned = headers.len();
        for part in others.extract_if(.., |file| named.contains(file.file_name())) {
            headers.push(HeaderFile { includes: includes::lines_of(&part.text()), ..part });
        }
    }
}

fn can_be_included(entry: &DirEntry, allowed: &Allowed) -> bool {
    let can_be_spelled = entry.path().to_str().is_some_and(|path| !path.contains(['"', '\n', '\r']));
    can_be_spelled && (!entry.path_is_symlink() || allowed.resolve(entry.path()).is_some())
}

fn kind_by_name(entry: &DirEntry) -> FileKind {
    match entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        FOR_BOTH_LANGUAGES if entry.depth() > 0 && is_private_header(&entry.path().to_string_lossy()) => {
            FileKind::Private
        }
        FOR_BOTH_LANGUAGES => FileKind::Header,
        "" => FileKind::CxxHeader,
        extension if FOR_CXX.contains(&extension) => FileKind::CxxHeader,
        // The user named this very file.
        _ if entry.depth() == 0 => FileKind::Header,
        _ => FileKind::Part,
    }
}

fn slashed(path: &Path) -> String {
    path.iter().map(|part| printable(part.as_encoded_bytes())).collect::<Vec<_>>().join("/")
}
