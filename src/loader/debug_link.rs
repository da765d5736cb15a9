//! The section `.gnu_debuglink`, by which GNU's tools name a binary's separate debug file.

use std::path::{Path, PathBuf};

use super::Machine;
use super::search::{SearchPaths, real_dir};
use crate::names::printable;

pub struct GnuDebugLink {
    pub name: PathBuf,
    checksum: u32,
}

impl GnuDebugLink {
    pub fn parse(section: &[u8], machine: Machine) -> Option<Self> {
        let name = printable(&section[..memchr::memchr(0, section)?]);
        let checksum = machine.read(section.last_chunk::<4>()?) as u32;
        Some(Self { name: Path::new(&*name).file_name()?.into(), checksum })
    }

    pub fn is_to(&self, file: &[u8]) -> bool {
        crc32fast::hash(file) == self.checksum
    }

    /// Where the debug file may be, in gdb's order.
    pub fn candidates(&self, binary: &Path, paths: &SearchPaths) -> Vec<PathBuf> {
        let dir = real_dir(binary);
        let mut candidates = vec![dir.join(&self.name), dir.join(".debug").join(&self.name)];
        candidates.extend(paths.in_debug_dirs(&paths.unrooted(&dir).join(&self.name)));
        candidates.extend(paths.in_debug_dirs(&self.name));
        candidates
    }
}
