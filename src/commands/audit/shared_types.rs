//! The symbols that a client takes from one library and the types that they lead to, as each of the two sees them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::prose::counted;
use crate::gate::compare::conflicts::{View, conflicts, subclass_conflicts};
use crate::gate::compare::{Exposure, signature_conflict};
use crate::gate::linker::binding::{bind, versions};
use crate::gate::surface::client::{SharedNames, view_of};
use crate::model::linkage::{Import, Linkage};
use crate::model::surface::{Surface, Type, join_version};
use crate::model::{Finding, FindingId, Findings, Gap};
use crate::symbols::is_made_by_compiler;

use super::interfaces::Client;

pub struct SharedTypes<'a> {
    names: SharedNames<'a>,
    exposure: Exposure<'a>,
    client: &'a Linkage,
    has_debug_info: bool,
    in_client: Surface,
    library: &'a Linkage,
    in_library: &'a Surface,
}

impl<'a> SharedTypes<'a> {
    pub fn between<'c: 'a>(
        client: &Client<'c>,
        library: &'a Linkage,
        in_library: &'a Surface,
        symbols: &'a BTreeSet<&'a str>,
    ) -> Self {
        // Both have the tables of a class whose functions are all inline, and the dynamic linker makes them one.
        let own = client.file.linkage.exports.keys();
        let merged = own.filter(|name| is_made_by_compiler(name) && library.exports.contains_key(*name));
        let shared: BTreeSet<_> = symbols.iter().copied().chain(merged.map(|name| &**name)).collect();
        let exposure =
            Exposure::from_symbols(in_library, shared.into_iter().flat_map(|name| versions(in_library, name)));

        let is_of_runtime = |name: &&str| matches!(in_library.types.get(*name), Some(Type::Standard { .. }));
        let names = SharedNames {
            symbols,
            shaped: exposure.types().filter(|name| is_shaped(in_library, name)).collect(),
            of_runtime: exposure.types().filter(is_of_runtime).collect(),
        };
        let in_client = match in_library.evidence.dwarf || !names.shaped.is_empty() {
            true => view_of(client.binary, client.declared(), &names),
            false => Surface::default(),
        };
        let has_debug_info = client.binary.program.debug_info().is_some();
        Self { names, exposure, client: &client.file.linkage, has_debug_info, in_client, library, in_library }
    }

    pub fn reaches(&self, class: &str) -> bool {
        self.exposure.reaches(class)
    }

    /// How many of the library's types the client knows too.
    pub fn compared(&self) -> usize {
        self.names.shaped.iter().filter(|name| is_shaped(&self.in_client, name)).count()
    }

    /// Whether the two have a type from files of different names, and so may only share its name.
    pub fn may_be_namesakes(&self, name: &str) -> bool {
        let file = |surface: &Surface| {
            let of_class = surface.classes.get(name).map(|class| &class.source);
            let source = of_class.or(surface.enums.get(name).map(|shape| &shape.source))?.as_ref()?;
            Some(Path::new(&source.file).file_name()?.to_owned())
        };
        file(&self.in_client) != file(self.in_library)
    }

    pub fn findings(&self) -> Findings {
        let client_name = |_: &str| self.client.file.clone();
        let library_name = |_: &str| self.library.file.clone();
        let client = View { surface: &self.in_client, holder: &client_name };
        let library = View { surface: self.in_library, holder: &library_name };

        let mut found = conflicts(FindingId::LayoutMismatch, client, library);
        let reported: BTreeSet<_> = found.findings.iter().map(|finding| finding.subject.clone()).collect();
        let by_subclasses = subclass_conflicts(client, library).into_iter();
        found.findings.extend(by_subclasses.filter(|finding| !reported.contains(&finding.subject)));

        found.findings.retain(|finding| self.crosses(&finding.subject));
        found.classes.retain(|sides| self.crosses(&sides.class));
        for finding in &mut found.findings {
            finding.exposed_by = self.exposure.path(&finding.subject);
        }
        found.findings.extend(self.signature_conflicts(client, library));
        found
    }

    /// A `timespec` behind a handle that the client cannot see into is the library's own matter.
    fn crosses(&self, name: &str) -> bool {
        let in_sight = || {
            let exports = self.names.symbols.iter().flat_map(|symbol| versions(self.in_library, symbol));
            let is_open = |name: &str| is_shaped(&self.in_client, name) || !is_shaped(self.in_library, name);
            Exposure::through(self.in_library, exports, is_open).reaches(name)
        };
        self.names.shaped.contains(name) || self.names.of_runtime.contains(name) && in_sight()
    }

    fn signature_conflicts(&self, client: View, library: View) -> Vec<Finding> {
        let judge = |import: &Import| {
            let (_, defined) = bind(self.in_library, &join_version(&import.name, import.version.as_deref()))?;
            // A copy of another size is a finding already.
            let is_reported = import.copy_size.is_some() && import.copy_size != defined.size;
            signature_conflict(&import.name, client, library, defined).filter(|_| !is_reported)
        };
        let imports = self.client.imports.iter();
        imports.filter(|import| self.in_client.symbols.contains_key(&*import.name)).filter_map(judge).collect()
    }

    pub fn not_checked(&self) -> Option<Gap> {
        let declared: Vec<_> = self.names.shaped.iter().copied().filter(|name| self.is_only_declared(name)).collect();
        if !self.has_debug_info || declared.is_empty() {
            return None;
        }
        let what = format!("{} of {}, except by their subclasses", counted(declared.len(), "class"), self.library.file);
        let cure = "-femit-class-debug-always (g++) or -fstandalone-debug (clang) adds those that it uses";
        Some(Gap::new(what, format!("{} does not define them", self.client.file), cure).about(declared))
    }

    /// g++ only declares a class whose vtable is in a library.
    fn is_only_declared(&self, name: &str) -> bool {
        self.in_library.classes.get(name).is_some_and(|class| class.dynamic)
            && self.in_client.classes.get(name).is_none_or(|class| !class.evidence.has_members())
    }
}

fn is_shaped(surface: &Surface, name: &str) -> bool {
    surface.classes.contains_key(name) || surface.enums.contains_key(name)
}
