//! Opens the installed headers that a command was given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::headers::{HeaderSource, Headers};
use crate::loader::packages::{Unpacked, is_package};
use crate::model::flags::CompilerFlags;
use crate::program::read_linkage;

/// The headers as the user named them.
#[derive(Clone, Copy)]
pub struct NamedHeaders<'a> {
    /// Folders, single headers or packages.
    pub paths: &'a [PathBuf],
    pub cflags: &'a CompilerFlags,
}

impl NamedHeaders<'_> {
    /// `trees` are those of the side itself. A package is needed for as long as binaries are opened with its headers.
    pub fn open(
        self,
        trees: &[PathBuf],
        unpacked: &mut Unpacked,
        diagnostics: &Diagnostics,
    ) -> Result<Option<Arc<Headers>>> {
        let (mut folders, mut roots) = (Vec::new(), trees.to_vec());
        for path in self.paths {
            if is_package(path) {
                let root = unpacked.add(path, diagnostics)?;
                let inside =
                    ["usr/include", "include"].iter().map(|name| root.join(name)).find(|folder| folder.is_dir());
                folders.push(inside.unwrap_or_else(|| root.clone()));
                roots.push(root);
            } else {
                folders.push(path.clone());
            }
        }
        Headers::open(HeaderSource { folders: &folders, roots: &roots, cflags: self.cflags })
    }
}

/// Has one reading of the headers serve all these libraries. One that cannot be read is reported when it is opened.
pub fn share_among<'a>(headers: &Headers, libraries: impl IntoIterator<Item = &'a Path>) {
    for linkage in libraries.into_iter().filter_map(|path| read_linkage(path).ok()) {
        headers.expect(linkage.exports.keys().map(|name| &**name));
    }
}
