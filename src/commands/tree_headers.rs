//! Finds the installed headers of a folder or a package: in its own tree, and in the packages beside it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::trees::{Tree, unpack_companions};
use crate::base::diagnostics::Diagnostics;
use crate::headers::{HeaderSource, Headers, is_source_or_header};
use crate::loader::has_name_of_library;
use crate::loader::packages::{SiblingPackages, Unpacked};
use crate::model::flags::CompilerFlags;

/// Where distributions put headers. conda has `Library` on Windows.
const USUAL_FOLDERS: [&str; 4] = ["include", "usr/include", "usr/local/include", "Library/include"];

pub struct TreeHeaders {
    /// The side's own.
    folders: Vec<PathBuf>,
    /// The trees that those lie in.
    roots: Vec<PathBuf>,
    /// The trees of the packages that they build on.
    dependencies: Vec<PathBuf>,
}

impl TreeHeaders {
    /// `path` is the folder or the package that was named.
    pub fn find(path: &Path, tree: &Tree, unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Self {
        let siblings = (!path.is_dir()).then(|| SiblingPackages::of(path));
        let development = siblings.as_ref().map(SiblingPackages::with_headers).unwrap_or_default();
        let roots = [vec![tree.root.clone()], unpack_companions(&development, unpacked, diagnostics)].concat();

        let usual = roots.iter().flat_map(|root| USUAL_FOLDERS.map(|folder| root.join(folder)));
        let folders: BTreeSet<_> =
            usual.chain(beside_libraries(&tree.root)).filter(|folder| has_headers(folder)).collect();
        let needed = siblings.filter(|_| !folders.is_empty()).map(|siblings| siblings.of_dependencies(&tree.root));
        let dependencies = unpack_companions(&needed.unwrap_or_default(), unpacked, diagnostics);
        Self { folders: Vec::from_iter(folders), roots, dependencies }
    }

    /// Nobody asked for them, so a folder that cannot be used is no error. What it would have told is then not checked.
    pub fn open(self, cflags: &CompilerFlags, diagnostics: &Diagnostics) -> Option<Arc<Headers>> {
        let includes = self.dependencies.iter().map(|root| format!("-I{}", root.join("include").display()));
        let cflags = &CompilerFlags(cflags.0.iter().cloned().chain(includes).collect());
        let source = HeaderSource { folders: &self.folders, roots: &[self.roots, self.dependencies].concat(), cflags };
        Headers::open(source).map_err(|refusal| diagnostics.hint(format!("ignored {refusal}"))).ok()?
    }
}

/// For each library, the headers of its prefix: `opt/geo/include` for `opt/geo/lib/libgeo.so`, or those of its framework.
fn beside_libraries(root: &Path) -> BTreeSet<PathBuf> {
    let files = WalkDir::new(root).into_iter().flatten();
    let libraries = files.filter(|file| file.file_type().is_file() && has_name_of_library(file.path()));
    let nearest = |library: walkdir::DirEntry| {
        let above = library.path().ancestors().skip(1).take(library.depth());
        above
            .flat_map(|prefix| ["include", "Headers"].map(|name| prefix.join(name)))
            .find(|folder| is_own_folder(folder))
    };
    libraries.filter_map(nearest).collect()
}

fn has_headers(folder: &Path) -> bool {
    is_own_folder(folder) && WalkDir::new(folder).into_iter().flatten().any(|file| is_source_or_header(file.path()))
}

/// A link is another name of a folder that is found anyway, or it leads out of the tree.
fn is_own_folder(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|folder| folder.is_dir())
}
