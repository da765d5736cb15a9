//! Pairs a host with the plugins that it loads by `dlopen`, of which the dynamic linker knows nothing.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::classes::Catalog;
use crate::gate::linker::{FileIndex, Loaded, Processes};
use crate::gate::surface::client::identifiers_in_data;
use crate::loader::Machine;

/// The audited libraries that no program is linked with.
pub struct Plugins<'a> {
    all: &'a Processes,
    /// With the machine of each.
    machines: BTreeMap<FileIndex, Machine>,
    by_export: FxHashMap<&'a str, Vec<FileIndex>>,
}

impl<'a> Plugins<'a> {
    pub fn among(all: &'a Processes) -> Self {
        let alone = all.processes.iter().filter(|process| !process.is_program);
        let machines: BTreeMap<_, _> = alone.map(|process| (process.files[0], process.machine)).collect();
        let mut by_export = FxHashMap::<_, Vec<_>>::default();
        for &plugin in machines.keys() {
            all.files[plugin]
                .linkage
                .exports
                .keys()
                .for_each(|name| by_export.entry(&**name).or_default().push(plugin));
        }
        Self { all, machines, by_export }
    }

    /// The plugins that a file may load, each with the symbols that it may look up there.
    ///
    /// Those are the ones that it has as strings. A host may put the name together, as with `"%s_init"`, so
    /// a plugin that the user named beside it counts with all its exports.
    pub fn loaded_by(&self, host: FileIndex, binary: &Catalog) -> BTreeMap<FileIndex, BTreeSet<&'a str>> {
        let mut entries = BTreeMap::<_, BTreeSet<_>>::new();
        if self.machines.is_empty() {
            return entries;
        }
        let Some(machine) = self.machine_if_able_to_load(host) else { return entries };
        let own = &self.all.files[host];
        for (name, plugins) in
            identifiers_in_data(&binary.program.own().image).filter_map(|name| self.by_export.get_key_value(name))
        {
            if !own.linkage.exports.contains_key(*name) && !own.linkage.imports_symbol(name) {
                plugins.iter().for_each(|plugin| _ = entries.entry(*plugin).or_default().insert(*name));
            }
        }
        if own.is_named && looks_up_symbols(own) {
            for &plugin in self.machines.keys().filter(|plugin| self.all.files[**plugin].is_named) {
                let exports = self.all.files[plugin].linkage.exports.keys().map(|name| &**name);
                entries.entry(plugin).or_insert_with(|| exports.collect());
            }
        }
        entries.retain(|plugin, _| *plugin != host && self.machines[plugin] == machine);
        entries
    }

    /// The host may leave the lookup to one of its libraries, such as GModule.
    fn machine_if_able_to_load(&self, host: FileIndex) -> Option<Machine> {
        let mut processes = self.all.processes.iter().filter(|process| process.files.contains(&host));
        let able = processes.find(|process| process.files.iter().any(|file| looks_up_symbols(&self.all.files[*file])));
        able.map(|process| process.machine)
    }
}

fn looks_up_symbols(file: &Loaded) -> bool {
    ["dlsym", "dlvsym", "__dlsym_time64"].iter().any(|name| file.linkage.imports_symbol(name))
}
