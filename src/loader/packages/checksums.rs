//! Holds the unpacked files to the checksums that their package lists.

use std::fs;
use std::io;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use md5::Md5;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::unpacker::confined;
use crate::base::limits;
use crate::base::prose::hex;
use crate::loader::map_file;

/// A package's list of its files.
pub struct Manifest {
    pub kind: ManifestKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy)]
pub enum ManifestKind {
    /// `md5sums`, as in deb-md5sums(5).
    Debian,
    /// `info/paths.json`.
    Conda,
    /// `RECORD`, with lines such as `geo/libgeo.so,sha256=BASE64,15000`.
    Wheel,
}

struct ListedSum {
    path: String,
    /// In hexadecimal.
    sum: String,
}

#[derive(Deserialize)]
struct CondaPaths {
    paths: Vec<CondaPath>,
}

#[derive(Deserialize)]
struct CondaPath {
    #[serde(rename = "_path")]
    path: String,
    path_type: String,
    sha256: Option<String>,
}

impl Manifest {
    /// The one that a wheel or a conda package has among its files.
    pub fn among_files(package: &Path, root: &Path) -> Option<Self> {
        let (kind, path) = match package.extension()?.to_str()? {
            "conda" | "bz2" => (ManifestKind::Conda, root.join("info/paths.json")),
            "whl" => {
                let folders = fs::read_dir(root).ok()?.flatten().map(|entry| entry.path());
                let own = folders.filter(|folder| folder.extension().is_some_and(|end| end == "dist-info")).min()?;
                (ManifestKind::Wheel, own.join("RECORD"))
            }
            _ => return None,
        };
        let bytes = map_file(&path).ok().filter(|bytes| bytes.len() as u64 <= limits::MANIFEST_BYTES)?;
        Some(Self { kind, text: String::from_utf8_lossy(&bytes).into_owned() })
    }

    pub fn verify(&self, root: &Path) -> io::Result<()> {
        // A name that is not UTF-8 was mangled when the list was read.
        let sums = self.sums()?.into_iter().filter(|listed| !listed.path.contains(char::REPLACEMENT_CHARACTER));
        for ListedSum { path, sum } in sums {
            let contents = map_file(&root.join(confined(Path::new(&path))))
                .map_err(|_| io::Error::other(format!("it lists {path}, but does not hold it")))?;
            let actual = match self.kind {
                ManifestKind::Debian => hex(&Md5::digest(&contents)),
                ManifestKind::Conda | ManifestKind::Wheel => hex(&Sha256::digest(&contents)),
            };
            if !actual.eq_ignore_ascii_case(&sum) {
                return Err(io::Error::other(format!("{path} does not have the checksum that the package lists")));
            }
        }
        Ok(())
    }

    fn sums(&self) -> io::Result<Vec<ListedSum>> {
        Ok(match self.kind {
            ManifestKind::Debian => self.text.lines().filter_map(debian_sum).collect(),
            ManifestKind::Wheel => self.text.lines().filter_map(wheel_sum).collect(),
            ManifestKind::Conda => {
                let listed: CondaPaths = serde_json::from_str(&self.text)?;
                let files = listed.paths.into_iter().filter(|file| file.path_type == "hardlink");
                files.filter_map(|file| Some(ListedSum { path: file.path, sum: file.sha256? })).collect()
            }
        })
    }
}

/// `md5sum` starts a line with a backslash if it has escaped the name. No library has such a name.
fn debian_sum(line: &str) -> Option<ListedSum> {
    let (sum, path) = line.split_once("  ").filter(|_| !line.starts_with('\\'))?;
    Some(ListedSum { path: path.to_owned(), sum: sum.to_owned() })
}

fn wheel_sum(line: &str) -> Option<ListedSum> {
    let (path, rest) = line.rsplit_once(",sha256=")?;
    let sum = BASE64_URL_SAFE_NO_PAD.decode(rest.split([',', '=']).next()?).ok()?;
    let unquoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
    Some(ListedSum {
        path: unquoted.map_or_else(|| path.to_owned(), |path| path.replace("\"\"", "\"")),
        sum: hex(&sum),
    })
}
