//! A library's installed headers, and which of its types and symbols they make public.
//!
//! An install moves headers, so a file in the debug information is matched by its name. What the header
//! says, and the name of its folder, tell it from a private header of the same name.

mod folder;
mod outline;
mod parts;
mod tokens;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use outline::HeaderOutline;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::error::Result;
use crate::model::Source;
use crate::model::surface::HeaderRecord;
use crate::names::{canonical, entity_name, scopes, stem, without_arguments};
use crate::symbols::readable;

pub struct Headers {
    /// The first folder that was named, or the snapshot that remembers them.
    origin: PathBuf,
    by_file_name: FxHashMap<String, Vec<Header>>,
    /// `None` where only the names of the headers are known.
    vocabulary: Option<Vocabulary>,
    /// The instances that `extern template` declares, by their last identifier.
    instances: FxHashMap<String, BTreeSet<String>>,
}

struct Header {
    /// From the folder that was named.
    path: String,
    /// The name of the folder that holds it.
    folder: Option<String>,
    outline: Option<HeaderOutline>,
}

/// The identifiers of all the headers.
struct Vocabulary {
    words: FxHashSet<String>,
    pastes: bool,
}

/// Whether an installed header holds a definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Publicity {
    Elsewhere,
    /// A header has the name of its file, but nothing shows that they are one.
    Perhaps,
    Installed,
}

impl Headers {
    /// `None` without folders.
    pub fn read(folders: &[PathBuf]) -> Result<Option<Self>> {
        let Some(origin) = folders.first() else { return Ok(None) };
        let headers: Vec<_> = folders.iter().map(|path| folder::read(path)).collect::<Result<_>>()?;
        let outlines = || headers.iter().flatten().filter_map(|header| header.outline.as_ref());
        let vocabulary = Vocabulary {
            words: outlines().flat_map(|outline| &outline.words).cloned().collect(),
            pastes: outlines().any(|outline| outline.pastes),
        };
        let instances = outlines().flat_map(|outline| &outline.instances).cloned().collect();
        Ok(Some(Self::new(origin, headers.into_iter().flatten(), Some(vocabulary), instances)))
    }

    /// As far as a snapshot remembers them.
    pub fn remembered(origin: &Path, record: &HeaderRecord) -> Self {
        let headers = record.files.iter().map(|path| Header { path: path.clone(), folder: None, outline: None });
        Self::new(origin, headers, None, record.instances.clone())
    }

    fn new(
        origin: &Path,
        headers: impl Iterator<Item = Header>,
        vocabulary: Option<Vocabulary>,
        instances: Vec<String>,
    ) -> Self {
        let mut all = Self {
            origin: origin.to_owned(),
            by_file_name: Default::default(),
            vocabulary,
            instances: Default::default(),
        };
        for header in headers {
            all.by_file_name.entry(file_and_folder(&header.path).0.to_owned()).or_default().push(header);
        }
        for instance in instances {
            all.instances.entry(stem(&instance).to_owned()).or_default().insert(instance);
        }
        all
    }

    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// Whether their text is at hand, and not only their names.
    pub fn are_read(&self) -> bool {
        self.vocabulary.is_some()
    }

    /// What a snapshot keeps of them.
    pub fn record(&self, undescribed: Vec<String>) -> HeaderRecord {
        let files: BTreeSet<_> = self.by_file_name.values().flatten().map(|header| header.path.clone()).collect();
        let instances: BTreeSet<_> = self.instances.values().flatten().cloned().collect();
        HeaderRecord { files: Vec::from_iter(files), instances: Vec::from_iter(instances), undescribed }
    }

    /// Of the type with this bare identifier that the compiler met at `source`.
    pub fn publicity(&self, identifier: &str, source: &Source) -> Publicity {
        let (file, folder) = file_and_folder(&source.file);
        let namesakes = self.by_file_name.get(file).into_iter().flatten();
        namesakes.map(|header| header.publicity(identifier, folder)).max().unwrap_or(Publicity::Elsewhere)
    }

    /// Whether they may declare a symbol: they have each identifier of its qualified name.
    pub fn may_declare(&self, symbol: &str) -> bool {
        let Some(vocabulary) = &self.vocabulary else { return true };
        let name = readable(symbol);
        let mut identifiers: Vec<_> = scopes(entity_name(&name)).into_iter().map(bare_identifier).collect();
        let own = identifiers.pop().unwrap_or_default();
        // The build may supply a namespace that holds the version.
        identifiers.retain(|scope| !scope.contains(|c: char| c.is_ascii_digit()));
        identifiers.into_iter().chain([own]).all(|identifier| identifier.is_empty() || vocabulary.has(identifier))
    }

    /// Whether `extern template` declares this instance of a class or function template.
    pub fn declare_instance(&self, name: &str) -> bool {
        let name = canonical(name);
        let Some(declared) = self.instances.get(stem(&name)) else { return false };
        let own = scopes(&name);
        declared.iter().any(|declared| {
            let declared = scopes(declared);
            declared.len() <= own.len()
                && declared.iter().rev().zip(own.iter().rev()).all(|(a, b)| names_instance(a, b))
        })
    }

    /// The types that the headers in use define for every client, less those whose identifier is `described`.
    /// A header is in use if it has one of those, or declares one of the exports.
    pub fn undescribed(&self, described: &FxHashSet<&str>, exports: &FxHashSet<&str>) -> Vec<String> {
        let outlines = self.by_file_name.values().flatten().filter_map(|header| header.outline.as_ref());
        let is_in_use = |outline: &&HeaderOutline| {
            outline.defined.iter().any(|word| described.contains(word.as_str()))
                || outline.words.iter().any(|word| exports.contains(word.as_str()))
        };
        let definitions = outlines.filter(is_in_use).flat_map(|outline| &outline.plain_definitions);
        let missing = definitions.filter(|words| !words.iter().any(|word| described.contains(word.as_str())));
        Vec::from_iter(missing.filter_map(|words| words.last().cloned()).collect::<BTreeSet<_>>())
    }
}

impl Header {
    fn publicity(&self, identifier: &str, folder: Option<&str>) -> Publicity {
        let Some(outline) = &self.outline else { return Publicity::Installed };
        let is_only_declared = outline.tagged.contains(identifier) && !outline.defined.contains(identifier);
        match folder {
            _ if outline.words.contains(identifier) && !is_only_declared => Publicity::Installed,
            _ if outline.locked_words.contains(identifier) => Publicity::Perhaps,
            // A macro may define it.
            Some(_) if folder == self.folder.as_deref() => Publicity::Installed,
            Some(_) if is_only_declared => Publicity::Elsewhere,
            None if !is_only_declared => Publicity::Installed,
            _ => Publicity::Perhaps,
        }
    }
}

impl Vocabulary {
    fn has(&self, identifier: &str) -> bool {
        let has_both = |at: usize| self.words.contains(&identifier[..at]) && self.words.contains(&identifier[at..]);
        let mut seams = identifier.match_indices('_').flat_map(|(at, _)| [at, at + 1]);
        self.words.contains(identifier) || self.pastes && seams.any(has_both)
    }
}

/// The last two parts of a path, as any system writes it.
fn file_and_folder(path: &str) -> (&str, Option<&str>) {
    let mut parts = path.rsplit(['/', '\\']).filter(|part| !["", "."].contains(part));
    (parts.next().unwrap_or_default(), parts.next().filter(|folder| *folder != ".."))
}

/// `Box` for `Box<int>` and `~Box`, and nothing for an operator.
fn bare_identifier(scope: &str) -> &str {
    let identifier = without_arguments(scope).trim_start_matches('~');
    let identifier = identifier.split('[').next().unwrap_or(identifier);
    if identifier.starts_with("operator") { "" } else { identifier }
}

/// A declaration may leave out the arguments that are deduced or have defaults.
fn names_instance(declared: &str, scope: &str) -> bool {
    let first_arguments = declared.strip_suffix('>').and_then(|start| scope.strip_prefix(start));
    declared == scope
        || declared == without_arguments(scope)
        || first_arguments.is_some_and(|rest| rest.starts_with(','))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn installed(text: &str) -> Headers {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("geo")).unwrap();
        std::fs::write(folder.path().join("geo/api.h"), text).unwrap();
        Headers::read(&[folder.path().to_owned()]).unwrap().unwrap()
    }

    #[test]
    fn a_private_header_of_the_same_name_is_told_apart() {
        let headers = installed("struct open { int n; }; struct handle;");
        let publicity = |identifier, file: &str| headers.publicity(identifier, &Source { file: file.into(), line: 1 });
        assert_eq!(publicity("open", "../src/api.h"), Publicity::Installed);
        assert_eq!(publicity("open", "geo/other.h"), Publicity::Elsewhere);
        assert_eq!(publicity("handle", "src/api.h"), Publicity::Elsewhere);
        assert_eq!(publicity("made_by_macro", r"C:\x\geo\api.h"), Publicity::Installed);
        assert_eq!(publicity("unheard_of", "src/api.h"), Publicity::Perhaps);
    }

    #[test]
    fn a_symbol_needs_all_its_identifiers() {
        let headers = installed("namespace geo { int area(); }\n#define API(n) geo_##n\nint API(open)(); // helper");
        assert!(["_ZN3geo4areaEv", "_ZN3geo2v14areaEv", "geo_open"].iter().all(|symbol| headers.may_declare(symbol)));
        assert!(!["_ZN3geo4Impl4areaEv", "helper", "geo_close"].iter().any(|symbol| headers.may_declare(symbol)));
    }

    #[test]
    fn an_extern_template_declares_only_its_own_arguments() {
        let headers = installed("extern template class Box<long>;");
        assert!(["geo::Box<long>", "Box<long, Heap>"].iter().all(|name| headers.declare_instance(name)));
        assert!(!["Box<long long>", "Box<int>", "Bag<long>"].iter().any(|name| headers.declare_instance(name)));
    }
}
