//! The package that holds another's debug files, by the names that distributions give it.

use std::path::{Path, PathBuf};

const MARKS: [&str; 4] = ["-dbgsym", "-debuginfo", "-debug", "-dbg"];

/// One that has this package's name with a mark, or else those of its version, which serve a whole source package.
pub fn debug_packages_beside(package: &Path) -> Vec<PathBuf> {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().replace(".ddeb", ".deb");
    let folder = package.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut siblings: Vec<_> = entries.map(|entry| package.with_file_name(entry.file_name())).collect();
    siblings.sort();

    let own = name_of(package);
    let those = |fits: fn(&str, &str) -> bool| -> Vec<_> {
        siblings
            .iter()
            .filter(|path| *path != package && fits(&own, &name_of(path)) && super::is_package(path))
            .cloned()
            .collect()
    };
    Some(those(is_named_after)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| those(has_version_of))
}

/// `libgeo1-dbgsym_1.0_amd64.deb` for `libgeo1_1.0_amd64.deb`.
fn is_named_after(package: &str, other: &str) -> bool {
    MARKS.iter().any(|mark| other.rsplit_once(mark).is_some_and(|(name, rest)| package == [name, rest].concat()))
}

/// `geo-debuginfo-1.0-1.x86_64.rpm` for `geo-libs-1.0-1.x86_64.rpm`.
fn has_version_of(package: &str, other: &str) -> bool {
    let is_version = |rest: &str| rest.starts_with(['_', '-']) && rest[1..].starts_with(|c: char| c.is_ascii_digit());
    MARKS.iter().filter_map(|mark| other.rsplit_once(mark)).any(|(_, rest)| is_version(rest) && package.ends_with(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debug_package_has_the_version_of_its_package() {
        assert!(is_named_after("libgeo1_1.0_amd64.deb", "libgeo1-dbgsym_1.0_amd64.deb"));
        assert!(!is_named_after("libgeo1_1.1_amd64.deb", "libgeo1-dbgsym_1.0_amd64.deb"));
        assert!(has_version_of("geo-libs-1.0-1.x86_64.rpm", "geo-debuginfo-1.0-1.x86_64.rpm"));
        assert!(!has_version_of("geo-libs-11.0-1.x86_64.rpm", "geo-debuginfo-1.0-1.x86_64.rpm"));
        assert!(!has_version_of("old.tar.gz", "new-dbg.tar.gz"));
    }
}
