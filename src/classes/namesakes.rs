//! The other classes that go by the name of one that was found: in other units, and in inline namespaces.

use super::catalog::{Candidate, Origin, is_repeat};
use super::{Catalog, Found};
use crate::names;
use crate::symbols::query::{Fit, Query};

impl Catalog {
    /// Those that [`Self::select`] left out of `known`. In a large file this takes the rest of the scan.
    pub fn namesakes(&self, typed: &str, known: &[Found]) -> Vec<Found> {
        let query = Query::parse(typed);
        let is_exact = |name: &str| query.fit(name) == Some(Fit::Exact);
        let is_named = query.may_be_name() && query.mangled_type().is_none();
        let first = known.iter().find(|found| is_named && found.definition.is_some() && is_exact(&found.class.name));
        let Some((first, debug)) = first.zip(self.program.debug_info()) else { return Vec::new() };

        let candidate = |class| {
            let name = debug.class_name(class).ok()?;
            let fits =
                is_exact(&name) || is_exact(&names::without_inline_namespaces(&name, &debug.inline_namespaces(class)));
            fits.then_some(Candidate { name, origin: Origin::Definition(class) })
        };
        let mut all =
            self.decode(debug.possible_namesakes(&first.class.name).into_iter().filter_map(candidate).collect());
        all.retain(|found| !known.iter().any(|known| is_repeat(found, known)));
        all
    }

    /// The bases of this name, which the binary may only mention.
    pub fn bases_named(&self, typed: &str) -> Vec<Found> {
        let mut pending: Vec<_> = self.all(super::Shown::All).into_iter().map(|found| found.class).collect();
        let mut bases = std::collections::BTreeMap::new();
        while let Some(class) = pending.pop() {
            let own = class.bases.iter().map(|base| base.class.clone());
            pending.extend(own.filter(|base| bases.insert(base.name.clone(), base.clone()).is_none()));
        }
        let best = Query::parse(typed).best(bases.into_values(), |class| &class.name);
        best.into_iter().map(|class| Found { class, table: None, definition: None }).collect()
    }
}
