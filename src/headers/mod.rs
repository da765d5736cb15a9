//! A library's installed headers, as the user's own compiler reads them.
//!
//! `units.rs` has them compiled with `probes.rs` for the exports, and `reading.rs` takes stock of the object that
//! comes out. `client_view.rs` then tells what is public, and `filled.rs` adds the types to the binary's own.

mod alignments;
mod client_view;
mod compiler;
mod declared;
mod draft;
mod filled;
mod includes;
mod inlined;
mod installed;
mod instances;
mod object;
mod pkg_config;
mod probes;
mod publicity;
mod reading;
mod recipes;
mod source_file;
mod standing;
mod units;
mod vocabulary;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use client_view::{ClientView, Misfits};
use compiler::Allowed;
pub use declared::ClientAccess;
pub use filled::is_from_headers;
use installed::Installed;
use pkg_config::PackageFlags;
pub use publicity::Publicity;
pub use reading::{Reading, unnamed_enum_key};
pub use recipes::Build;
use recipes::Ingredients;
pub use source_file::{compile_source, is_source_or_header};

use crate::base::diagnostics::lock;
use crate::base::error::Result;
use crate::model::flags::CompilerFlags;

/// Where the headers of one side are.
#[derive(Clone, Copy)]
pub struct HeaderSource<'a> {
    /// Folders, or single headers.
    pub folders: &'a [PathBuf],
    /// The trees that they came in. Their `.pc` files give flags, and headers may read from them.
    pub roots: &'a [PathBuf],
    /// The user's own flags for the compiler.
    pub cflags: &'a CompilerFlags,
}

/// The headers of one side. They are compiled when a binary needs them, and once for all binaries that are alike.
pub struct Headers {
    origin: PathBuf,
    installed: Installed,
    roots: Vec<PathBuf>,
    package: PackageFlags,
    cflags: CompilerFlags,
    /// The exports of all the binaries that are still to ask.
    expected: Mutex<BTreeSet<String>>,
    readings: Mutex<Vec<Arc<Reading>>>,
}

impl Headers {
    /// `None` without folders.
    pub fn open(HeaderSource { folders, roots, cflags }: HeaderSource) -> Result<Option<Arc<Self>>> {
        let Some(origin) = folders.first() else { return Ok(None) };
        let allowed = Allowed::default().with(roots).with(&cflags.named_paths());
        Ok(Some(Arc::new(Self {
            origin: origin.clone(),
            installed: Installed::find(folders, &allowed)?,
            roots: roots.to_vec(),
            package: PackageFlags::read(roots),
            cflags: cflags.clone(),
            expected: Mutex::default(),
            readings: Mutex::default(),
        })))
    }

    /// The first folder that was named.
    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// Has the next reading answer for these exports too, so that their binary needs none of its own.
    pub fn expect<'a>(&self, exports: impl IntoIterator<Item = &'a str>) {
        lock(&self.expected).extend(exports.into_iter().map(str::to_owned));
    }

    /// The error says which compiler is lacking.
    fn reading(&self, build: &Build, exports: &BTreeSet<String>) -> std::result::Result<Arc<Reading>, String> {
        if let Some(known) = lock(&self.readings).iter().find(|reading| reading.serves(build, exports)) {
            return Ok(known.clone());
        }
        let symbols: Vec<_> = lock(&self.expected).union(exports).cloned().collect();
        let ingredients = Ingredients {
            installed: &self.installed,
            roots: &self.roots,
            package: &self.package,
            user_flags: &self.cflags,
        };
        let reading = Arc::new(Reading::new(&self.origin, &ingredients, build, &symbols)?);
        lock(&self.readings).push(reading.clone());
        Ok(reading)
    }
}

impl fmt::Debug for Headers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Headers").field("origin", &self.origin).finish_non_exhaustive()
    }
}
