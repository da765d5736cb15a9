//! Keeps a header from bringing any other file of this machine into the output.

use std::path::{Path, PathBuf};

use crate::names::is_word_byte;

/// The assembler's ways to read a file, and to spell such a directive from parts.
const READING_DIRECTIVES: [&str; 8] = ["incbin", "include", "macro", "irp", "irpc", "irep", "irepc", "mri"];

/// The folders whose files a header may read.
#[derive(Clone, Default)]
pub struct Allowed(Vec<PathBuf>);

impl Allowed {
    pub fn with<'a>(mut self, folders: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        self.0.extend(folders.into_iter().filter_map(|folder| folder.canonicalize().ok()));
        self
    }

    /// The file behind all links, unless that lies elsewhere.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| self.0.iter().any(|folder| real.starts_with(folder)))
    }
}

/// The compiler does not list what the assembler reads, so assembly that could read a file is never assembled.
pub fn may_read_files(assembly: &[u8]) -> bool {
    let is_directive = |dot: usize| {
        let after = &assembly[dot + 1..];
        let word = &after[..after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        let starts_a_word = dot == 0 || !is_word_byte(assembly[dot - 1]);
        starts_a_word && READING_DIRECTIVES.iter().any(|directive| word.eq_ignore_ascii_case(directive.as_bytes()))
    };
    memchr::memchr_iter(b'.', assembly).any(is_directive)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_found_wherever_a_statement_can_start() {
        let reading = [".incbin \"x\"", "a:.INCBIN\"x\"", "nop; .include \"x\"", "\t.irp n,bin\n.inc\\n \"x\"\n.endr"];
        assert!(reading.iter().all(|text| may_read_files(text.as_bytes())));
        assert!(!may_read_files(b"\t.section .debug_macro\n\t.string \"geo.include\"\n\t.file \"a.irp.h\""));
    }
}
