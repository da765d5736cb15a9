//! The types that a client's imports from one library lead to, as each of the two sees them.

use std::collections::BTreeSet;

use super::process::Provider;
use crate::classes::Catalog;
use crate::compare::Exposure;
use crate::compare::conflicts::{View, conflicts, subclass_conflicts};
use crate::model::surface::{Surface, split_version};
use crate::model::{FindingId, Findings, Gap, Knowledge};
use crate::prose::counted;

pub struct SharedTypes<'a> {
    names: BTreeSet<&'a str>,
    exposure: Exposure<'a>,
    client: &'a Catalog,
    client_name: String,
    in_client: Surface,
    library_name: String,
    in_library: &'a Surface,
}

impl<'a> SharedTypes<'a> {
    /// `None` where they share no type.
    pub fn between(client: &'a Catalog, library: &Provider, in_library: &'a Surface) -> Option<Self> {
        let imported = in_library.symbols.iter().filter(|(key, _)| library.symbols.contains(split_version(key).0));
        let exposure = Exposure::from_symbols(in_library, imported);
        let all_names = in_library.classes.keys().chain(in_library.enums.keys());
        let names: BTreeSet<_> = all_names.map(String::as_str).filter(|name| exposure.reaches(name)).collect();
        if names.is_empty() {
            return None;
        }
        Some(Self {
            in_client: crate::surface::view_of(client, &names),
            names,
            exposure,
            client,
            client_name: client.program.path().display().to_string(),
            library_name: library.path.display().to_string(),
            in_library,
        })
    }

    /// How many of them the client knows too.
    pub fn compared(&self) -> usize {
        let is_known =
            |name: &str| self.in_client.classes.contains_key(name) || self.in_client.enums.contains_key(name);
        self.names.iter().filter(|name| is_known(name)).count()
    }

    pub fn findings(&self) -> Findings {
        let (client_name, library_name) = (|_: &str| self.client_name.clone(), |_: &str| self.library_name.clone());
        let client = View { surface: &self.in_client, holder: &client_name };
        let library = View { surface: self.in_library, holder: &library_name };

        let mut found = conflicts(FindingId::LayoutMismatch, client, library);
        let reported: BTreeSet<_> = found.findings.iter().map(|finding| finding.subject.clone()).collect();
        let by_subclasses = subclass_conflicts(client, library).into_iter();
        found.findings.extend(by_subclasses.filter(|finding| !reported.contains(&finding.subject)));

        found.findings.retain(|finding| self.names.contains(finding.subject.as_str()));
        for finding in &mut found.findings {
            finding.exposed_by = self.exposure.path(&finding.subject);
        }
        self.not_checked().into_iter().for_each(|gap| found.skip(gap));
        found
    }

    fn not_checked(&self) -> Option<Gap> {
        let declared: Vec<_> = self.names.iter().copied().filter(|name| self.is_only_declared(name)).collect();
        if self.client.program.debug_info().is_none() || declared.is_empty() {
            return None;
        }
        let Self { client_name, library_name, .. } = self;
        let what = format!("{} of {library_name}, except by their subclasses", counted(declared.len(), "class"));
        let cure = "-femit-class-debug-always (g++) or -fstandalone-debug (clang) adds those that it uses";
        Some(Gap::new(what, format!("{client_name} does not define them"), cure).about(declared))
    }

    /// g++ only declares a class whose vtable is in a library.
    fn is_only_declared(&self, name: &str) -> bool {
        self.in_library.classes.get(name).is_some_and(|class| class.dynamic)
            && self.in_client.classes.get(name).is_none_or(|class| class.evidence < Knowledge::Dwarf)
    }
}
