//! Which library of the new side takes the place of each of the old.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use crate::loader::Machine;

#[derive(Default)]
pub struct TreeLibrary {
    pub path: PathBuf,
    /// Its path within its side.
    pub inside: String,
    pub soname: Option<String>,
    pub machine: Machine,
    /// Its architecture, if it is Mach-O.
    pub slice: Option<String>,
    /// Whether its file has other slices too.
    pub is_universal: bool,
}

impl TreeLibrary {
    /// What a report calls it.
    pub fn label(&self) -> String {
        match &self.slice {
            Some(slice) if self.is_universal => format!("{} ({slice})", self.inside),
            _ => self.inside.clone(),
        }
    }

    fn folder(&self) -> &str {
        self.inside.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// `libgeo` for `libgeo.so.1.2`, `libgeo-1.2.so`, and the `libgeo-3fa9c01b.so.1` of a wheel.
    fn stem(&self) -> &str {
        let name = self.inside.rsplit('/').next().unwrap_or_default();
        let name = name.split('.').next().unwrap_or(name);
        let is_version = |end: &str| {
            end.bytes().all(|byte| byte.is_ascii_digit())
                || end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let mut stem = name;
        while let Some((start, _)) = stem.rsplit_once('-').filter(|(_, end)| is_version(end)) {
            stem = start;
        }
        stem
    }
}

/// What two libraries must share to be paired, beside their machine.
type PairingKey = for<'a> fn(&'a TreeLibrary) -> Option<[&'a str; 2]>;

/// The surest first.
const KEYS: [PairingKey; 6] = [
    |library| Some([library.soname.as_deref()?, &library.inside]),
    |library| Some([library.soname.as_deref()?, library.folder()]),
    |library| Some([library.soname.as_deref()?, ""]),
    |library| Some([&library.inside, ""]),
    |library| Some([library.stem(), library.folder()]),
    |library| Some([library.stem(), ""]),
];

/// For each old library, the index of the new one.
pub fn pair_libraries(old: &[TreeLibrary], new: &[TreeLibrary]) -> Vec<Option<usize>> {
    let (mut places, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for names in KEYS {
        // Windows finds a DLL in any case.
        let key = |library: &TreeLibrary| {
            let is_windows = library.machine.platform.is_windows();
            let names = names(library)?.map(|name| if is_windows { name.to_lowercase() } else { name.to_owned() });
            Some((names, library.machine))
        };
        let mut free = BTreeMap::<_, VecDeque<_>>::new();
        for (index, library) in new.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            key(library).into_iter().for_each(|key| free.entry(key).or_default().push_back(index));
        }
        for (library, place) in old.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = key(library).and_then(|key| free.get_mut(&key)?.pop_front());
            place.inspect(|index| is_taken[*index] = true);
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    fn libraries(files: &[[&str; 2]]) -> Vec<TreeLibrary> {
        let library = |[inside, soname]: &[&str; 2]| TreeLibrary {
            inside: inside.to_string(),
            soname: Some(soname.to_string()).filter(|soname| !soname.is_empty()),
            ..TreeLibrary::default()
        };
        files.iter().map(library).collect()
    }

    #[test]
    fn only_windows_ignores_case() {
        let [mut old, mut new] = ["Geo.dll", "geo.DLL"].map(|name| libraries(&[[name, name]]));
        assert_eq!(pair_libraries(&old, &new), [None]);
        old.iter_mut().chain(&mut new).for_each(|library| library.machine.platform = crate::loader::Platform::Msvc);
        assert_eq!(pair_libraries(&old, &new), [Some(0)]);
    }

    #[test]
    fn the_soname_decides_before_the_name() {
        let old = libraries(&[
            ["lib/libz.so.1.2", "libz.so.1"],
            ["lib/libgeo-1.2.so", "libgeo-1.2.so"],
            ["a/m-3fa9c01b.so", ""],
            ["libgone.so", ""],
        ]);
        let new = libraries(&[
            ["lib/libz.so.2.0", "libz.so.2"],
            ["compat/libz1.so", "libz.so.1"],
            ["b/m-00c0ffee.so", ""],
            ["lib/libgeo-2.so", "libgeo-2.so"],
        ]);
        assert_eq!(pair_libraries(&old, &new), [Some(1), Some(3), Some(2), None]);
    }
}
