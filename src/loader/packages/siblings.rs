//! The packages that hold another's debug files and headers, by the names that distributions give them.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::rpm;
use crate::loader::map_file;

const DEBUG_MARKS: [&str; 4] = ["-dbgsym", "-debuginfo", "-debug", "-dbg"];
const DEVELOPMENT_MARKS: [&str; 3] = ["-devel", "-dev", "-headers"];
/// They are large, and the compiler brings their headers.
const CONDA_RUNTIMES: [&str; 4] = ["libgcc", "libstdcxx", "libcxx", "libgfortran"];

/// The files in a package's folder. Only their names count, so that a damaged one is found and reported.
pub struct SiblingPackages<'a> {
    package: &'a Path,
    own_name: String,
    others: Vec<PathBuf>,
}

impl<'a> SiblingPackages<'a> {
    pub fn of(package: &'a Path) -> Self {
        let folder = package.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut others: Vec<_> = entries.map(|entry| package.with_file_name(entry.file_name())).collect();
        others.retain(|path| path != package && !path.is_dir());
        others.sort();
        Self { package, own_name: name_of(package), others }
    }

    /// One that has this package's name with a mark, or else those of its version, which serve a whole source package.
    pub fn with_debug_files(&self) -> Vec<PathBuf> {
        let own = self.named(|other| is_named_after(&self.own_name, other, &DEBUG_MARKS));
        if own.is_empty() {
            return self.named(|other| has_version_of(&self.own_name, other, &DEBUG_MARKS));
        }
        // rpmbuild puts the dwz file that all subpackages share in the debug package of the source package.
        let shared = self.rpm_named_after_source("-debuginfo").into_iter().filter(|path| !own.contains(path));
        own.iter().cloned().chain(shared).collect()
    }

    /// One that is named after this package or its source package, or else those of its version with a related name.
    pub fn with_headers(&self) -> Vec<PathBuf> {
        let is_related = |other: &str| {
            has_version_of(&self.own_name, other, &DEVELOPMENT_MARKS) && have_one_stem(&self.own_name, other)
        };
        let choices = [
            self.named(|other| is_named_after(&self.own_name, other, &DEVELOPMENT_MARKS)),
            self.rpm_named_after_source("-devel"),
            self.named(is_related),
        ];
        choices.into_iter().find(|packages| !packages.is_empty()).unwrap_or_default()
    }

    /// The conda packages that this one depends on directly, whose headers its own may include. `root` holds its files.
    ///
    /// One that is there in several versions is left out, since the wrong one would give wrong layouts.
    pub fn of_dependencies(&self, root: &Path) -> Vec<PathBuf> {
        let index = map_file(&root.join("info/index.json")).ok();
        let index: CondaIndex = index.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default();
        let names = index.depends.iter().filter_map(|spec| spec.split(' ').next());
        let only_package = |name| {
            let [only] = self.named(|other| conda_name(other) == Some(name)).try_into().ok()?;
            Some(only)
        };
        names
            .filter(|name| !CONDA_RUNTIMES.iter().any(|runtime| name.starts_with(runtime)))
            .filter_map(only_package)
            .collect()
    }

    fn named(&self, fits: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        self.others.iter().filter(|path| fits(&name_of(path))).cloned().collect()
    }

    /// `geo-devel-1.0-1.x86_64.rpm` for any package for x86_64 that was built from `geo-1.0-1.src.rpm`.
    fn rpm_named_after_source(&self, mark: &str) -> Vec<PathBuf> {
        let source = map_file(self.package).ok().and_then(|bytes| rpm::source_package(&bytes));
        let source_name = source.as_deref().and_then(|source| source.rsplitn(3, '-').nth(2));
        let Some(start) = source_name.map(|name| [name, mark].concat()) else { return Vec::new() };
        self.named(|other| other.strip_prefix(&start).is_some_and(|rest| is_version_of(&self.own_name, rest)))
    }
}

#[derive(Default, Deserialize)]
struct CondaIndex {
    /// Each is a name, and after a space the versions that will do.
    depends: Vec<String>,
}

/// `imath` for `imath-3.2.2-hde8ca8f_0.conda`.
fn conda_name(file_name: &str) -> Option<&str> {
    file_name.strip_suffix(".conda").or(file_name.strip_suffix(".tar.bz2"))?.rsplitn(3, '-').nth(2)
}

fn name_of(package: &Path) -> String {
    package.file_name().unwrap_or_default().to_string_lossy().replace(".ddeb", ".deb")
}

/// `libgeo1-dbgsym_1.0_amd64.deb` for `libgeo1_1.0_amd64.deb`.
fn is_named_after(package: &str, other: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| other.rsplit_once(mark).is_some_and(|(name, rest)| package == [name, rest].concat()))
}

/// `geo-debuginfo-1.0-1.x86_64.rpm` for `geo-libs-1.0-1.x86_64.rpm`.
fn has_version_of(package: &str, other: &str, marks: &[&str]) -> bool {
    marks.iter().filter_map(|mark| other.rsplit_once(mark)).any(|(_, rest)| is_version_of(package, rest))
}

/// `rest` is what follows another package's name. One that has only headers may be for all machines.
fn is_version_of(package: &str, rest: &str) -> bool {
    let is_version = rest.starts_with(['_', '-']) && rest[1..].starts_with(|c: char| c.is_ascii_digit());
    let for_all_machines = rest.strip_suffix("all.deb").or(rest.strip_suffix("noarch.rpm"));
    is_version && for_all_machines.map_or_else(|| package.ends_with(rest), |version| package.contains(version))
}

/// `libgeo-dev` and `libgeo1`, or `geo-devel` and `libgeo-tools2`: the letters before any digit or dash agree.
fn have_one_stem(package: &str, other: &str) -> bool {
    let [ours, theirs] = [package, other].map(|name| {
        let name = name.strip_prefix("lib").unwrap_or(name);
        name.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
    });
    ours.starts_with(theirs) || theirs.starts_with(ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debug_package_has_the_version_of_its_package() {
        let marks = &DEBUG_MARKS;
        assert!(is_named_after("libgeo1_1.0_amd64.deb", "libgeo1-dbgsym_1.0_amd64.deb", marks));
        assert!(!is_named_after("libgeo1_1.1_amd64.deb", "libgeo1-dbgsym_1.0_amd64.deb", marks));
        assert!(has_version_of("geo-libs-1.0-1.x86_64.rpm", "geo-debuginfo-1.0-1.x86_64.rpm", marks));
        assert!(!has_version_of("geo-libs-11.0-1.x86_64.rpm", "geo-debuginfo-1.0-1.x86_64.rpm", marks));
        assert!(!has_version_of("old.tar.gz", "new-dbg.tar.gz", marks));
    }

    #[test]
    fn a_development_package_has_the_version_and_the_stem_of_its_package() {
        let others = [
            "libgeo-dev_1.0_amd64.deb",
            "libgeo-dev_1.0_i386.deb",
            "libgeo-dev_1.1_amd64.deb",
            "libgeo-headers_1.0_all.deb",
            "libmap-dev_1.0_amd64.deb",
        ];
        let package = Path::new("libgeo1t64_1.0_amd64.deb");
        let siblings =
            SiblingPackages { package, own_name: name_of(package), others: others.map(PathBuf::from).into() };
        assert_eq!(siblings.with_headers(), [others[0], others[3]].map(PathBuf::from));
    }
}
