//! The types that a client's imports from one library lead to, as each of the two sees them.

use std::collections::BTreeSet;

use crate::base::prose::counted;
use crate::classes::Catalog;
use crate::gate::compare::Exposure;
use crate::gate::compare::conflicts::{View, conflicts, subclass_conflicts};
use crate::gate::linker::binding::versions;
use crate::model::linkage::Linkage;
use crate::model::surface::Surface;
use crate::model::{FindingId, Findings, Gap, Knowledge};
use crate::symbols::is_made_by_compiler;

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
    pub fn between(
        client: &'a Catalog,
        [own, library]: [&Linkage; 2],
        imports: &BTreeSet<&str>,
        in_library: &'a Surface,
    ) -> Option<Self> {
        if in_library.classes.is_empty() && in_library.enums.is_empty() {
            return None;
        }
        // Both have the tables of a class whose functions are all inline, and the dynamic linker makes them one.
        let merged = own.exports.keys().filter(|name| is_made_by_compiler(name) && library.exports.contains_key(*name));
        let shared: BTreeSet<_> = imports.iter().copied().chain(merged.map(|name| &**name)).collect();
        let exposure =
            Exposure::from_symbols(in_library, shared.into_iter().flat_map(|name| versions(in_library, name)));
        let is_shaped = |name: &&str| in_library.classes.contains_key(*name) || in_library.enums.contains_key(*name);
        let names: BTreeSet<_> = exposure.types().filter(is_shaped).collect();
        if names.is_empty() {
            return None;
        }
        Some(Self {
            in_client: crate::gate::surface::view_of(client, &names),
            names,
            exposure,
            client,
            client_name: client.program.path().display().to_string(),
            library_name: library.file.clone(),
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
