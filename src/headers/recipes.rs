//! The flags that headers are compiled with: those that are worked out, the package's, and the user's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compiler::{Allowed, Driver, Language, Recipe};
use super::includes::IncludeGraph;
use super::installed::Installed;
use super::pkg_config::PackageFlags;
use crate::loader::Image;
use crate::model::flags::CompilerFlags;
use crate::model::machine::Machine;
use crate::symbols::StringAbi;
use crate::symbols::itanium::{MangledName, NameKind, ScopeName};

/// What a binary tells of how its clients are compiled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Build {
    pub machine: Machine,
    pub language: Language,
    /// Those that choose its C++ library.
    cxx_flags: Vec<String>,
}

impl Build {
    /// `has_cxx_types` is what its own debug information says.
    pub fn of(image: &Image, has_cxx_types: bool) -> Self {
        let mangled =
            || image.symbols().map(|(_, symbol)| &*symbol.name).filter(|name| NameKind::of(name).is_mangled());
        let language = if has_cxx_types || mangled().next().is_some() { Language::Cxx } else { Language::C };

        let imports = || image.symbols().filter(|(_, symbol)| !symbol.defined).map(|(_, symbol)| &*symbol.name);
        let strings: Vec<_> = imports().filter_map(StringAbi::of_member).collect();
        let mut cxx_flags = Vec::new();
        if strings.contains(&StringAbi::Old) && !strings.contains(&StringAbi::Cxx11) {
            cxx_flags.push(format!("-D{}", StringAbi::Old.flag()));
        }
        if imports().any(is_of_libcxx) {
            cxx_flags.push("-stdlib=libc++".to_owned());
        }
        Self { machine: image.machine, language, cxx_flags }
    }

    pub fn flags_for(&self, language: Language) -> &[String] {
        if language == Language::Cxx { &self.cxx_flags } else { &[] }
    }
}

fn is_of_libcxx(symbol: &str) -> bool {
    let scopes = MangledName::parse(symbol).scopes;
    matches!(&scopes[..], [outer, inner, ..] if outer.name == ScopeName::Std && inner.name == ScopeName::Identifier("__1"))
}

/// All that one side gives the compiler.
pub struct Ingredients<'a> {
    pub installed: &'a Installed,
    /// The side's own trees.
    pub roots: &'a [PathBuf],
    pub package: &'a PackageFlags,
    pub user_flags: &'a CompilerFlags,
}

impl Ingredients<'_> {
    /// The flags that move the compiler's own include folders. `derived` are those that the binary calls for.
    pub fn driver_flags(&self, language: Language, derived: &[String]) -> Vec<String> {
        let moves_folders =
            |flag: &&String| ["-stdlib=", "--sysroot=", "--gcc-toolchain="].iter().any(|start| flag.starts_with(start));
        let given = self.user_flags.0.iter().filter(moves_folders).filter(|flag| is_for(flag, language));
        derived.iter().chain(given).cloned().collect()
    }

    pub fn graph(&self, driver: &Driver) -> IncludeGraph {
        IncludeGraph::new(self.installed, &driver.system_folders)
    }

    /// The user's flags come last, and so win. `derived` are those that the binary calls for.
    pub fn recipe(&self, driver: Driver, graph: &IncludeGraph, derived: &[String]) -> Recipe {
        let of_package = self.package.folders(self.roots, &driver.system_folders);
        let mut flags = Vec::new();
        for folder in graph.folders.first.iter() {
            flags.extend(["-I".into(), folder.into()]);
        }
        for folder in of_package.iter().chain(&graph.folders.last) {
            flags.extend(["-idirafter".into(), folder.into()]);
        }
        let moved = self.installed.folders.iter().filter_map(|folder| shown_as(&folder.real, &folder.named));
        let words = derived.iter().chain(&self.package.settings).chain(&self.user_flags.0);
        flags.extend(moved.chain(words.filter(|flag| is_for(flag, driver.language)).map(OsString::from)));

        let own = self.installed.folders.iter().map(|folder| &folder.real);
        let allowed = Allowed::default().with(own.chain(self.roots).chain(&driver.system_folders));
        Recipe { allowed: allowed.with(&self.user_flags.named_paths()), driver, flags }
    }
}

/// A standard of C++ means nothing to a compiler of C, and the other way round.
fn is_for(flag: &str, language: Language) -> bool {
    !flag.starts_with("-std") || flag.contains("++") == (language == Language::Cxx)
}

/// Has the debug information name a folder as the user did.
fn shown_as(real: &Path, named: &Path) -> Option<OsString> {
    let (real, named) = (real.to_str()?, named.to_str()?.trim_end_matches('/'));
    let named = if named.is_empty() { "." } else { named };
    (real != named && ![real, named].iter().any(|path| path.contains('=')))
        .then(|| format!("-fdebug-prefix-map={real}/={named}/").into())
}
