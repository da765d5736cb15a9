//! Whether clients get the definition of a type.
//!
//! The compiler's word decides: a type is public if the headers define one of its name. Where it has not spoken, as
//! on an instance of a template or a header that failed, the file that the debug information gives for the type
//! decides. An install moves headers, so that file is matched by its name and the name of its folder.

use super::client_view::{ClientView, Compiled, ListedHeader};
use super::reading::Definer;
use super::standing::Standing;
use super::vocabulary::words;
use crate::model::Source;
use crate::names::{is_standard_library, stem};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Publicity {
    Elsewhere,
    /// Clients get it only with a macro, from a header that is not for them, or from one that may be a namesake.
    Perhaps,
    Installed,
}

impl ClientView {
    /// Whether the library's own headers define a type of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.definer(name) == Some(Definer::OwnHeader)
    }

    /// Whether they do, or a header that they include from elsewhere.
    pub fn shows(&self, name: &str) -> bool {
        self.definer(name).is_some()
    }

    fn definer(&self, name: &str) -> Option<Definer> {
        // Any unnamed struct of C has this name.
        self.compiled.as_ref()?.reading.defined.get(name).copied().filter(|_| !name.starts_with("{unnamed"))
    }

    /// Whether it is certain that no client gets a definition of this class.
    pub fn hides(&self, name: &str) -> bool {
        let is_named_in_unchecked = |compiled: &Compiled| compiled.unchecked_words.contains(stem(name));
        self.compiled.as_ref().is_some_and(|compiled| !is_named_in_unchecked(compiled))
            && !(self.shows(name) || name.contains(['<', '{']) || is_standard_library(name))
    }

    /// Of a type that they do not define by name, going by the file of its definition.
    pub fn publicity_by_file(&self, name: &str, source: &Source) -> Publicity {
        let (file, folder) = file_and_folder(&source.file);
        let namesakes = self.by_file_name.get(file).into_iter().flatten();
        let by_file = namesakes.map(|header| self.publicity_in(header, name, folder)).max();
        // The library may have been built from one file into which the template was pasted.
        let vocabulary = self.compiled.as_ref().map(|compiled| &compiled.reading.vocabulary);
        let may_be_pasted = name.contains('<') && vocabulary.is_some_and(|it| it.own_mentions(stem(name)) > 0);
        by_file.unwrap_or(if may_be_pasted { Publicity::Perhaps } else { Publicity::Elsewhere })
    }

    fn publicity_in(&self, header: &ListedHeader, name: &str, folder: Option<&str>) -> Publicity {
        let Some(Compiled { headers, reading, standings, .. }) = &self.compiled else { return Publicity::Installed };
        let is_same_folder = folder.is_none() || folder == header.folder.as_deref();
        let is_mentioned = reading.vocabulary.own_mentions(stem(name)) > 0;
        let is_locked =
            || !is_mentioned && words(&headers.installed.files[header.position].text()).any(|word| word == stem(name));
        match standings[header.position] {
            Standing::NotChecked(_) => Publicity::Installed,
            Standing::NotForClients => Publicity::Perhaps,
            // The compiler was not asked about these.
            Standing::Compiled if name.contains('{') || name.contains('<') && is_mentioned => Publicity::Installed,
            // The header only declares it, and a private one of the same name defines it.
            Standing::Compiled if is_mentioned && !is_same_folder => Publicity::Elsewhere,
            // This release of the header may have had it, though the other has not.
            Standing::Compiled if self.is_lent && !is_locked() => Publicity::Installed,
            Standing::Compiled => Publicity::Perhaps,
        }
    }
}

/// The last two parts of a path, as any system writes it.
fn file_and_folder(path: &str) -> (&str, Option<&str>) {
    let mut parts = path.rsplit(['/', '\\']).filter(|part| !["", "."].contains(part));
    (parts.next().unwrap_or_default(), parts.next().filter(|folder| *folder != ".."))
}
