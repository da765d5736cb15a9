//! Loads the libraries of one binary, breadth first.

use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::folders::{Dir, PathTokens, has_token, lib_token};
use super::processors::Processor;
use super::{Disk, LibrarySearch, LoadedFile, Located};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::loader::container::Substitute;
use crate::loader::elf::file::Elf;
use crate::loader::elf::system_folders::SystemFiles;
use crate::loader::search::{LibraryPlace, Needed, NeededAs, real_dir};
use crate::names::printable;

/// What `$LIB` may stand for where the C library is not there to tell.
const LIB_VALUES: [&str; 4] = ["lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib"];

/// musl is all of these, whatever follows the name.
const PARTS_OF_MUSL: [&str; 7] = ["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

/// Whose rules apply.
enum CLibrary {
    Glibc,
    Musl { system: Vec<Dir> },
}

pub struct Startup<'a> {
    disk: &'a Disk,
    is_lenient: bool,
    processor: &'static Processor,
    first: Arc<LoadedFile>,
    c_library: CLibrary,
    /// The path of the dynamic linker, and what lies there.
    interpreter: Option<(PathBuf, Located)>,
    lib_values: OnceCell<Vec<String>>,
    /// Whether the search has met a token or a subfolder that differs between processors.
    depends_on_processor: Cell<bool>,
}

/// A loaded file whose own needs are yet to be met.
struct Requester {
    file: Arc<LoadedFile>,
    /// The name by which it was needed.
    name: String,
    inherited: Vec<Dir>,
}

/// The tag that names a library.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NeedTag {
    Needed,
    Filter,
    Auxiliary,
}

impl<'a> Startup<'a> {
    pub fn of(search: &'a LibrarySearch, binary: &Elf) -> Self {
        let (disk, machine) = (&*search.disk, binary.machine);
        // The kernel resolves the links to a program. Nothing resolves those to a library.
        let first = Arc::new(LoadedFile::new(binary, disk.dir_here(real_dir(&binary.path))));
        let system = SystemFiles::of(&disk.paths);
        let locate = |path: PathBuf| (path.clone(), disk.system_file(&path, machine));
        let installed_musl = || system.musl_interpreters().into_iter().map(locate).find(|(_, at)| at.file.is_some());

        let interpreter = interpreter_of(binary).map(locate);
        let interpreter = interpreter.or_else(|| is_linked_with_musl(binary, &first).then(installed_musl)?);
        let musl_folders = interpreter.as_ref().and_then(|(path, _)| system.musl_folders(path));
        let c_library = match musl_folders {
            Some(folders) => CLibrary::Musl { system: folders.into_iter().map(Dir::OfSystem).collect() },
            None => CLibrary::Glibc,
        };
        Self {
            disk,
            is_lenient: search.is_lenient,
            processor: &Processor::all_for(machine)[search.processor],
            first,
            c_library,
            interpreter,
            lib_values: OnceCell::new(),
            depends_on_processor: Cell::new(false),
        }
    }

    fn is_musl(&self) -> bool {
        matches!(self.c_library, CLibrary::Musl { .. })
    }

    pub fn load(&self, substitute: Substitute) -> Result<Vec<Needed>> {
        let mut libraries = Vec::new();
        let mut seen = FxHashSet::from_iter(self.first.dynamic.soname.clone());
        let first = Requester { file: self.first.clone(), name: String::new(), inherited: Vec::new() };
        let mut queue = VecDeque::from([first]);
        while let Some(user) = queue.pop_front() {
            let (own, handed_down) = self.search_paths(&user);
            for (name, tag) in self.needs(&user.file).filter(|(name, _)| !seen.contains(*name)).collect::<Vec<_>>() {
                if libraries.len() == limits::LIBRARIES {
                    let cause = format!("needs more than {} libraries, which is the limit", limits::LIBRARIES);
                    return Err(Error::file(&self.first.path, cause));
                }
                let (mut located, role) = self.find(name, &user.file, &own);
                if tag == NeedTag::Auxiliary && located.file.is_none() || !seen.insert(name.clone()) {
                    continue;
                }
                let mut needed = Needed {
                    has_own_folders: !own.is_empty() || search_list(&user.file).is_some(),
                    misses_relative_folder: has_relative_folder(&user.file)
                        && self.is_only_in_overlay(&located, name, &own),
                    ..self.needed(name, role, located.place)
                };
                if let Some(path) = substitute(&needed) {
                    located = self.disk.file_at(&path, self.first.machine);
                    needed.place = located.place;
                }

                // A filtee is searched just before its filter.
                let filter = || libraries.iter().position(|library: &Needed| library.name == user.name).unwrap_or(0);
                libraries.insert(if tag == NeedTag::Needed { libraries.len() } else { filter() }, needed);
                let Some(file) = located.file else { continue };
                // musl knows a loaded library only by the name that it was asked for.
                seen.extend(file.dynamic.soname.clone().filter(|_| !self.is_musl()));
                queue.push_back(Requester { file, name: name.clone(), inherited: handed_down.clone() });
            }
        }
        libraries.extend(self.faulty_interpreter());
        Ok(libraries)
    }

    fn needed(&self, name: &str, role: NeededAs, place: LibraryPlace) -> Needed {
        let depends_on_processor = self.depends_on_processor.get();
        Needed {
            name: name.to_owned(),
            has_own_folders: false,
            misses_relative_folder: false,
            place,
            role,
            depends_on_processor,
        }
    }

    fn is_only_in_overlay(&self, located: &Located, name: &str, own: &[Dir]) -> bool {
        let Some(Dir::InTree(_, inside)) = located.file.as_ref().map(|file| &file.origin) else { return false };
        !self.disk.paths.rooted(&inside.join(name)).exists() && self.first_in(own.iter(), name).file.is_none()
    }

    fn faulty_interpreter(&self) -> Option<Needed> {
        let (path, located) = self.interpreter.as_ref().filter(|(_, located)| located.file.is_none())?;
        Some(self.needed(&path.to_string_lossy(), NeededAs::Interpreter, located.place.clone()))
    }

    /// musl knows no filters.
    fn needs<'f>(&self, file: &'f LoadedFile) -> impl Iterator<Item = (&'f String, NeedTag)> {
        let dynamic = &file.dynamic;
        let lists = [
            (&dynamic.needed, NeedTag::Needed),
            (&dynamic.filtees, NeedTag::Filter),
            (&dynamic.auxiliaries, NeedTag::Auxiliary),
        ];
        let lists = lists.into_iter().filter(|(_, tag)| *tag == NeedTag::Needed || !self.is_musl());
        lists.flat_map(|(names, tag)| names.iter().map(move |name| (name, tag)))
    }

    /// The folders that a file searches before the system's, and those that its libraries inherit.
    fn search_paths(&self, user: &Requester) -> (Vec<Dir>, Vec<Dir>) {
        let Requester { file, inherited, .. } = user;
        let with_inherited = |list: Option<&String>| {
            let own = list.map(|list| self.folders(file, list)).unwrap_or_default();
            let all: Vec<_> = own.into_iter().chain(inherited.iter().cloned()).take(limits::LIBRARIES).collect();
            (all.clone(), all)
        };
        match (&file.dynamic.runpath, &file.dynamic.rpath) {
            // Under glibc a RUNPATH turns every RPATH off for this file, and is not inherited.
            (Some(runpath), _) if !self.is_musl() => (self.folders(file, runpath), inherited.clone()),
            (runpath, rpath) => with_inherited(runpath.as_ref().or(rpath.as_ref())),
        }
    }

    fn folders(&self, file: &LoadedFile, list: &str) -> Vec<Dir> {
        // musl ignores the whole list if it has any other token.
        if self.is_musl() && list.replace("$ORIGIN", "").replace("${ORIGIN}", "").contains('$') {
            return Vec::new();
        }
        self.depends_on_processor.set(self.depends_on_processor.get() || has_token(list, "PLATFORM"));
        let tokens = PathTokens {
            origin: &file.origin,
            lib: if has_token(list, "LIB") { self.lib_values() } else { &[] },
            platform: self.processor.platform,
            has_current_folder: self.disk.paths.sysroot.is_none(),
        };
        tokens.folders(list)
    }

    fn lib_values(&self) -> &[String] {
        self.lib_values.get_or_init(|| {
            let libc = self.first_in(self.disk.system.iter(), "libc.so.6").file;
            let value = libc.and_then(|libc| lib_token(&real_dir(&libc.path)));
            value.map_or_else(|| LIB_VALUES.map(str::to_owned).into(), |value| vec![value])
        })
    }

    fn find(&self, name: &str, user: &LoadedFile, own: &[Dir]) -> (Located, NeededAs) {
        if let Some((_, interpreter)) = &self.interpreter {
            if self.is_musl() && PARTS_OF_MUSL.iter().any(|part| name.starts_with(part)) {
                return (interpreter.clone(), NeededAs::Musl);
            }
            if interpreter.file.as_ref().is_some_and(|file| file.dynamic.soname.as_deref() == Some(name)) {
                return (interpreter.clone(), NeededAs::Library);
            }
        }
        let system = match &self.c_library {
            CLibrary::Musl { system } => system,
            CLibrary::Glibc if user.dynamic.shuns_system_folders() => &[][..],
            CLibrary::Glibc => &self.disk.system,
        };
        let located = match name.rsplit_once('/') {
            Some((folder, name)) => self.at_path(folder, name, user),
            None => self.first_in(own.iter().chain(system), name),
        };
        (located, NeededAs::Library)
    }

    /// A name with a slash is a path, and is not searched for.
    fn at_path(&self, folder: &str, name: &str, user: &LoadedFile) -> Located {
        let mut folders = self.folders(user, &format!("{folder}/"));
        folders.extend((self.is_lenient && !folder.starts_with(['/', '$'])).then(|| user.origin.join(folder)));
        let mut tried = folders.iter().map(|folder| self.disk.file_in(folder, name, self.first.machine));
        tried.find(|located| !matches!(located.place, LibraryPlace::Nowhere)).unwrap_or(Located::NOWHERE)
    }

    /// glibc passes over a library of another machine, but a file that is no library ends the search.
    fn first_in<'d>(&self, folders: impl Iterator<Item = &'d Dir>, name: &str) -> Located {
        let mut passed_over = Located::NOWHERE;
        for folder in folders {
            let in_subfolder = self.for_this_processor(folder, name);
            let located = in_subfolder.unwrap_or_else(|| self.disk.file_in(folder, name, self.first.machine));
            match located.place {
                LibraryPlace::Nowhere => {}
                // A system may well have it only for its other machine.
                LibraryPlace::ForOtherMachine(..) if !self.is_musl() && self.disk.system.contains(folder) => {}
                LibraryPlace::ForOtherMachine(..) if !self.is_musl() => passed_over = located,
                _ => return located,
            }
        }
        passed_over
    }

    /// The copy of a library that a subfolder such as `glibc-hwcaps/x86-64-v3` holds.
    fn for_this_processor(&self, folder: &Dir, name: &str) -> Option<Located> {
        if self.is_musl() {
            return None;
        }
        let copy_in = |subfolder| (subfolder, self.disk.file_in(&folder.join(subfolder), name, self.first.machine));
        let mut copies: Vec<_> = self.disk.processor_subfolders(folder).into_iter().map(copy_in).collect();
        copies.retain(|(_, copy)| matches!(copy.place, LibraryPlace::At(_) | LibraryPlace::Damaged(_)));
        self.depends_on_processor.set(self.depends_on_processor.get() || !copies.is_empty());
        let mut wanted = self.processor.subfolders.iter();
        wanted.find_map(|wanted| Some(copies.iter().find(|(subfolder, _)| subfolder == wanted)?.1.clone()))
    }
}

fn search_list(file: &LoadedFile) -> Option<&String> {
    file.dynamic.runpath.as_ref().or(file.dynamic.rpath.as_ref()).filter(|list| !list.is_empty())
}

fn has_relative_folder(file: &LoadedFile) -> bool {
    search_list(file)
        .is_some_and(|list| list.split(':').any(|entry| !entry.is_empty() && !entry.starts_with(['/', '$'])))
}

fn interpreter_of(binary: &Elf) -> Option<PathBuf> {
    let stored = &binary.segment(object::elf::PT_INTERP)?.stored;
    let path = stored.split(|byte| *byte == 0).next().filter(|path| !path.is_empty())?;
    Some(Path::new(&*printable(path)).to_owned())
}

/// A library names no interpreter. Android's C library is `libc.so` too, but has versions.
fn is_linked_with_musl(binary: &Elf, file: &LoadedFile) -> bool {
    let versions = || file.dynamic.needed_versions(binary).unwrap_or_default();
    let is_musl = |name: &String| {
        name.starts_with("libc.musl-") || name == "libc.so" && versions().iter().all(|needed| needed.library != *name)
    };
    file.dynamic.needed.iter().any(is_musl)
}
