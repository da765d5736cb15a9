//! One side of a comparison: a binary or a snapshot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::classes::Catalog;
use crate::gate::compare::{narrowed, select};
use crate::gate::stored::snapshot;
use crate::gate::surface::code_sizes::with_code_sizes;
use crate::gate::surface::{Interface, Selected};
use crate::headers::ClientView;
use crate::loader::{binary_at, map_file, real_path};
use crate::model::surface::{Surface, split_version};
use crate::program::Options;

/// What stands for the exports of a file that has none.
const EVERY_CLASS: &str = "*";

pub struct Side {
    path: PathBuf,
    contents: Contents,
    options: Options,
}

enum Contents {
    Binary(Box<Catalog>),
    Snapshot(Box<Surface>),
    /// A binary of which only the surface is left.
    Condensed(Box<Surface>),
}

impl Side {
    pub fn open(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        let bytes = map_file(&binary_at(path))?;
        let contents = match snapshot::is_snapshot(path, &bytes) {
            true => Contents::Snapshot(Box::new(snapshot::parse(path, &bytes)?)),
            false => Contents::Binary(Box::new(Catalog::load_alone(path, options, diagnostics)?)),
        };
        Ok(Self { path: path.to_owned(), contents, options: options.clone() })
    }

    pub fn into_binary(self) -> Option<Catalog> {
        if let Contents::Binary(binary) = self.contents { Some(*binary) } else { None }
    }

    /// Whether it holds so much in memory that it should not be open beside another.
    pub fn is_large(&self) -> bool {
        let debug = self.binary().and_then(|binary| binary.program.debug_info());
        debug.is_some_and(|debug| debug.size() > limits::LARGE_DEBUG_BYTES)
    }

    /// Reads its exports, and frees the rest. It can then be the old side where neither classes nor headers are named.
    pub fn condensed(self) -> Result<Self> {
        Ok(Self { contents: Contents::Condensed(Box::new(self.surface(&[], None)?)), ..self })
    }

    /// The `CLASS` arguments that a snapshot was written with.
    pub fn queries(&self) -> Vec<String> {
        match &self.contents {
            Contents::Snapshot(surface) if !surface.exports_nothing => {
                surface.selection.iter().map(|selected| selected.query.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether no client could tell the two apart. Two equal snapshots may be of builds that differ in what they lack.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        let bytes = |side: &Self| map_file(&binary_at(&side.path)).ok();
        let have_same_bytes = || bytes(self).zip(bytes(other)).is_some_and(|(own, others)| own[..] == others[..]);
        real_path(&self.path) == real_path(&other.path) || !self.is_snapshot() && have_same_bytes()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn binary(&self) -> Option<&Catalog> {
        if let Contents::Binary(binary) = &self.contents { Some(binary) } else { None }
    }

    pub fn is_snapshot(&self) -> bool {
        matches!(self.contents, Contents::Snapshot(_))
    }

    /// Of the template instances that `old` exports and `own` does not, those that this side has inlined.
    pub fn inlined(&self, old: &Surface, own: &Surface) -> BTreeSet<String> {
        let Contents::Binary(binary) = &self.contents else { return BTreeSet::new() };
        let gone = old.symbols.iter().filter(|(key, export)| export.instance && !own.symbols.contains_key(*key));
        crate::gate::surface::inlined_among(binary, &gone.map(|(key, _)| split_version(key).0).collect::<Vec<_>>())
    }

    pub fn selected(&self, queries: &[String]) -> Result<Selected> {
        let Selected { surface, selection, misses } = match &self.contents {
            Contents::Binary(binary) => {
                let selected = crate::gate::surface::with_classes(binary, queries)?;
                Selected { surface: with_code_sizes(binary, selected.surface), ..selected }
            }
            Contents::Snapshot(surface) | Contents::Condensed(surface) => self.selected_in_snapshot(surface, queries),
        };
        Ok(Selected { surface: narrowed(surface, selection.clone()), selection, misses })
    }

    fn selected_in_snapshot(&self, surface: &Surface, queries: &[String]) -> Selected {
        let selection = select(surface, queries);
        let mut misses = Vec::new();
        for unmatched in selection.iter().filter(|selected| selected.classes.is_empty()) {
            let cause = format!("the snapshot has no class {}; write one that names it", unmatched.query);
            misses.push((unmatched.query.clone(), Error::new(ErrorKind::NoSuchClass, &self.path, cause)));
        }
        Selected { surface: Surface { exports_nothing: false, ..surface.clone() }, selection, misses }
    }

    /// Those that a binary was opened with, or that a snapshot was written with.
    pub fn headers(&self) -> Option<ClientView> {
        match &self.contents {
            Contents::Binary(binary) => binary.program.headers.clone(),
            Contents::Snapshot(surface) => Some(ClientView::remembered(&self.path, surface.headers.as_ref()?)),
            Contents::Condensed(_) => None,
        }
    }

    /// What the installed headers make public. It is an error if they are not this binary's. A snapshot stays as it is.
    pub fn public(&self, headers: &ClientView, once_public: &BTreeSet<String>) -> Result<Surface> {
        let Contents::Binary(binary) = &self.contents else { return Ok(self.whole()) };
        crate::gate::surface::public(binary, Interface { headers, once_public }).ok_or_else(|| {
            let file = self.path.display();
            let cause = match headers.is_remembered() {
                true => format!("remembers headers that define none of the types of {file}; name its installed headers with --headers"),
                false => format!("declares none of the types of {file}, and next to none of its exports; name the folder of its installed headers"),
            };
            Error::new(ErrorKind::Usage, headers.origin(), cause)
        })
    }

    pub fn whole(&self) -> Surface {
        match &self.contents {
            Contents::Binary(binary) => with_code_sizes(binary, crate::gate::surface::whole(binary)),
            Contents::Snapshot(surface) | Contents::Condensed(surface) => *surface.clone(),
        }
    }

    pub fn every_class(&self) -> Result<Surface> {
        Ok(Surface { exports_nothing: true, ..self.selected(&[EVERY_CLASS.to_owned()])?.surface })
    }

    /// The exports, or the classes that the queries name. Each must name one.
    pub fn surface(&self, queries: &[String], headers: Option<&ClientView>) -> Result<Surface> {
        if !queries.is_empty() {
            let selected = self.selected(queries)?;
            return selected.misses.into_iter().next().map_or(Ok(selected.surface), |(_, miss)| Err(miss));
        }
        if let Some(headers) = headers {
            return self.public(headers, &BTreeSet::new());
        }
        let mut surface = self.whole();
        if !surface.exports_nothing && surface.promised_symbols().next().is_none() {
            surface = self.every_class()?;
        }
        if surface.classes.is_empty() && surface.symbols.is_empty() {
            return Err(Error::file(
                &self.path,
                "exports nothing and describes no class, so there is nothing to compare; build it with -g",
            ));
        }
        Ok(surface)
    }
}
