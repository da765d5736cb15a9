//! What the clients of one binary get from its headers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::ClientAccess;
use super::filled::Filled;
use super::inlined::{self, OwnHeader};
use super::reading::Reading;
use super::recipes::Build;
use super::standing::{self, Standing};
use super::{Headers, includes};
use crate::base::limits;
use crate::base::prose::{counted, some_of};
use crate::debug::definitions::{ClassId, DebugInfo};
use crate::model::Source;
use crate::model::surface::{HeaderRecord, Inlined, UncheckedHeader};
use crate::names::{canonical, scopes, stem, without_arguments};

#[derive(Clone)]
pub struct ClientView {
    /// The first folder that was named, or the snapshot that remembers the headers.
    origin: PathBuf,
    record: HeaderRecord,
    pub(super) by_file_name: FxHashMap<String, Vec<ListedHeader>>,
    /// `None` where only the names of the headers are known.
    pub(super) compiled: Option<Compiled>,
    /// The instances that `extern template` declares, by their last identifier.
    instances: FxHashMap<String, Vec<String>>,
    /// They are those of the other side of a comparison.
    pub(super) is_lent: bool,
    stands_alone: bool,
}

#[derive(Clone)]
pub(super) struct ListedHeader {
    /// The name of the folder that holds it.
    pub folder: Option<String>,
    /// Among the installed files.
    pub position: usize,
}

#[derive(Clone)]
pub(super) struct Compiled {
    pub headers: Arc<Headers>,
    pub reading: Arc<Reading>,
    pub standings: Vec<Standing>,
    /// Those of the headers that are not checked, which may declare anything that they name.
    pub unchecked_words: FxHashSet<String>,
}

/// The classes of the headers that the binary contradicts.
#[derive(Default)]
pub struct Misfits {
    /// With all that hold one in place.
    pub classes: FxHashSet<ClassId>,
    /// The names of those among them that the binary has no definition of.
    pub undescribed: BTreeSet<String>,
    /// Each contradiction that costs such a class, in words.
    pub reasons: BTreeSet<String>,
}

impl ClientView {
    /// Compiles the headers, unless that has been done for a binary like this one.
    pub fn of(headers: &Arc<Headers>, build: &Build, exports: &BTreeSet<String>) -> Self {
        let installed = &headers.installed;
        let files = || installed.files.iter().map(|file| file.name.clone());
        let mut record = HeaderRecord { files: files().collect(), ..HeaderRecord::default() };
        let compiled = headers.reading(build, exports).map_err(|lack| record.lacked = Some(lack)).ok().map(|reading| {
            let standings = standing::of_each(installed, &reading, exports);
            for (file, standing) in files().zip(&standings) {
                match standing {
                    Standing::Compiled => {}
                    Standing::NotForClients => record.not_for_clients.push(file),
                    Standing::NotChecked(reason) => {
                        record.not_checked.push(UncheckedHeader { file, reason: reason.clone() })
                    }
                }
            }
            (record.compiled, record.instances) = (true, reading.vocabulary.instances.iter().cloned().collect());
            let unchecked = (0..standings.len()).filter(|file| matches!(standings[*file], Standing::NotChecked(_)));
            let unchecked_words = standing::words_of(installed, unchecked);
            Compiled { headers: headers.clone(), reading, standings, unchecked_words }
        });

        let folder_of = |position: usize| {
            Some(installed.files[position].path.parent()?.file_name()?.to_string_lossy().into_owned())
        };
        Self { compiled, ..Self::listing(headers.origin(), record, folder_of) }
    }

    /// As far as a snapshot remembers them: by their names.
    pub fn remembered(origin: &Path, record: &HeaderRecord) -> Self {
        let names =
            HeaderRecord { files: record.files.clone(), instances: record.instances.clone(), ..Default::default() };
        Self::listing(origin, names, |_| None)
    }

    fn listing(origin: &Path, record: HeaderRecord, folder_of: impl Fn(usize) -> Option<String>) -> Self {
        let (mut by_file_name, mut instances) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (position, path) in record.files.iter().enumerate() {
            let file_name = path.rsplit('/').next().unwrap_or_default().to_owned();
            by_file_name.entry(file_name).or_default().push(ListedHeader { folder: folder_of(position), position });
        }
        for instance in &record.instances {
            instances.entry(stem(instance).to_owned()).or_default().push(instance.clone());
        }
        Self {
            origin: origin.to_owned(),
            record,
            by_file_name,
            compiled: None,
            instances,
            is_lent: false,
            stands_alone: false,
        }
    }

    /// For the other side of a comparison, which has no headers of its own. They only tell which types are public.
    pub fn lent(&self) -> Self {
        Self { is_lent: true, ..self.clone() }
    }

    /// Whether they are only a snapshot's memory.
    pub fn is_remembered(&self) -> bool {
        self.compiled.is_none() && self.record.lacked.is_none()
    }

    /// Whether the binary has no types but theirs.
    pub fn stands_alone(&self) -> bool {
        self.stands_alone
    }

    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// `None` where they are not compiled, or are those of the other side.
    pub fn reading(&self) -> Option<&Arc<Reading>> {
        self.compiled.as_ref().filter(|_| !self.is_lent).map(|compiled| &compiled.reading)
    }

    /// The values and the code that clients take from them. It is empty where [`Self::reading`] gives nothing.
    pub fn inlined(&self) -> Inlined {
        let (Some(reading), Some(Compiled { headers, .. })) = (self.reading(), &self.compiled) else {
            return Inlined::default();
        };
        let installed = &headers.installed;
        let own_header = |path: &Path| {
            let text = || installed.at(path).map(|file| installed.files[file].text()).unwrap_or_default();
            Some(OwnHeader { name: installed.name_of(path)?, text: text() })
        };
        let read = || {
            let callbacks = reading.object.as_ref().map(|object| object.own_callbacks(installed)).unwrap_or_default();
            Inlined { callbacks, ..inlined::read(&reading.preprocessed, &own_header) }
        };
        reading.inlined.get_or_init(read).clone()
    }

    /// What a snapshot keeps of them. What went wrong with lent headers is told on their own side.
    pub fn record(&self) -> HeaderRecord {
        let mut record =
            if self.is_lent { Self::remembered(&self.origin, &self.record).record } else { self.record.clone() };
        record.files.sort();
        record.files.dedup();
        record
    }

    /// What keeps some of their types from being used, each with what to do.
    pub fn shortfalls(&self) -> Vec<String> {
        let misfits = self.record.misfits.iter().map(|misfit| {
            format!(
                "{misfit}, so the headers' definition is not used; give the macros of the library's build with --cflags"
            )
        });
        let unchecked = self.record.not_checked.first().map(|first| {
            let files: Vec<_> = self.record.not_checked.iter().map(|header| &header.file).collect();
            let (count, reason) = (counted(files.len(), "header"), &first.reason);
            format!("{count} did not compile ({}): {reason}; give what they need with --cflags", some_of(&files))
        });
        misfits.take(limits::NAMES_LISTED).chain(unchecked).collect()
    }

    /// The binary's own debug information, with the types of the headers where it has none.
    pub fn fill(&mut self, own: Option<Arc<dyn DebugInfo>>, misfits: Misfits) -> Option<Arc<dyn DebugInfo>> {
        let Misfits { classes, undescribed, reasons } = misfits;
        (self.record.undescribed, self.record.misfits) = (Vec::from_iter(undescribed), Vec::from_iter(reasons));
        let filled = self.reading().and_then(|reading| Filled::new(own.clone(), reading, classes, &self.origin));
        self.stands_alone = filled.is_some() && !own.as_ref().is_some_and(|own| own.describes_types());
        filled.map(|filled| Arc::new(filled) as _).or(own)
    }

    /// The macros that the header tests from a class's line on, or else before it. The build may have set one.
    pub fn macros_near(&self, source: &Source) -> Vec<String> {
        let Some(installed) = self.compiled.as_ref().map(|compiled| &compiled.headers.installed) else { return vec![] };
        let text = installed.at(Path::new(&source.file)).map(|file| installed.files[file].text()).unwrap_or_default();
        includes::macros_tested_near(&text, source.line as usize)
    }

    /// Whether a client can name a symbol. Without a compiler, every one counts as declared.
    pub fn access(&self, symbol: &str) -> ClientAccess {
        let Some(Compiled { reading, unchecked_words, .. }) = &self.compiled else { return ClientAccess::Public };
        let access = reading.declared.get(symbol).map_or(ClientAccess::Public, |declared| declared.access);
        let may_be_unchecked = access != ClientAccess::Public && standing::is_named_by(symbol, unchecked_words);
        if may_be_unchecked { ClientAccess::Public } else { access }
    }

    /// The class that a variable is of, by its declaration.
    pub fn class_of_variable(&self, symbol: &str) -> Option<ClassId> {
        self.reading()?.class_of_variable(symbol)
    }

    /// Whether `extern template` declares this instance of a class or function template.
    pub fn declares_instance(&self, name: &str) -> bool {
        let name = canonical(name);
        let Some(declared) = self.instances.get(stem(&name)) else { return false };
        let own = scopes(&name);
        declared.iter().any(|declared| {
            let declared = scopes(declared);
            declared.len() <= own.len()
                && declared.iter().rev().zip(own.iter().rev()).all(|(a, b)| names_instance(a, b))
        })
    }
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

    #[test]
    fn an_extern_template_declares_only_its_own_arguments() {
        let record = HeaderRecord { instances: vec!["Box<long>".to_owned()], ..HeaderRecord::default() };
        let view = ClientView::remembered(Path::new("abi.json"), &record);
        assert!(["geo::Box<long>", "Box<long, Heap>"].iter().all(|name| view.declares_instance(name)));
        assert!(!["Box<long long>", "Box<int>", "Bag<long>"].iter().any(|name| view.declares_instance(name)));
    }
}
