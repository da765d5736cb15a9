//! Maps a file, and says what it is when it is no binary that we read.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use bytes::Bytes;

use crate::base::error::{Error, Result};
use crate::base::limits;

pub fn map_file(path: &Path) -> Result<Bytes> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => Error::file(path, "no such file; check the path"),
        _ => Error::file(path, format!("cannot be read: {error}")),
    };
    // Asked before opening, because opening a FIFO waits for a writer.
    let metadata = fs::metadata(path).map_err(failed)?;
    if metadata.is_dir() {
        return Err(Error::file(path, "is a directory; name a file in it"));
    }
    if !metadata.is_file() {
        return Err(Error::file(path, "is a pipe or device, not a regular file; save its contents to a file first"));
    }
    let file = File::open(path).map_err(failed)?;
    // SAFETY: the map is private and read-only. As for any reader that maps its input, another
    // process must not truncate the file meanwhile.
    #[allow(unsafe_code)]
    let map = unsafe { memmap2::Mmap::map(&file) }.map_err(failed)?;
    Ok(Bytes::from_owner(map))
}

/// What a file is that is called a PDB, but is not the kind that we read.
pub fn describe_other_pdb(bytes: &[u8]) -> Option<&'static str> {
    Some(match () {
        () if bytes.starts_with(b"BSJB") => "is a portable PDB of .NET, which has no C++ classes; name a native one",
        () if bytes.starts_with(b"Microsoft C/C++ program database 2") => {
            "is a PDB of Visual C++ 6 or older, which is not supported; build with a newer compiler"
        }
        () if bytes.starts_with(b"Microsoft MSFZ") => "is a compressed PDB; expand it with `pdbtool` first",
        () => return None,
    })
}

fn opening_has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(&bytes[..bytes.len().min(limits::OPENING_BYTES)], text.as_bytes()).is_some()
}

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs")
}

/// Of the kind that stands in for a library, as `libc.so` does.
pub fn is_linker_script(bytes: &[u8]) -> bool {
    let commands = ["GROUP (", "GROUP(", "INPUT (", "INPUT("];
    !opening_has(bytes, "\0") && commands.iter().any(|command| opening_has(bytes, command))
}

/// What a file without the magic of a container is, and what to do about it.
pub fn describe_foreign(bytes: &[u8]) -> &'static str {
    if let Some(description) = describe_other_pdb(bytes) {
        return description;
    }
    match bytes {
        [] => "is empty, not a binary; build it again",
        [b'#', b'!', ..] => "is a script, not a binary; name the binary that it runs",
        [b'M', b'Z', ..] => "is a DOS program or a truncated PE file; copy or build it again",
        [0xca, 0xfe, 0xba, 0xbe, ..] => "is a Java class, not a binary with C++ classes; name a native library",
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => {
            "is Mach-O in an archive, or of 32 bits, which is not supported; name a 64-bit object or linked file"
        }
        [0x64, 0x86 | 0xaa, ..] | [0x4c, 0x01, ..] | [0, 0, 0xff, 0xff, ..] => {
            "is a COFF object, which is not supported; link it, and name the .exe or .dll"
        }
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            "is LLVM bitcode for LTO, with no layouts yet; inspect the linked file, or compile without -flto"
        }
        [0, b'a', b's', b'm', ..] => "is a WebAssembly module; only ELF, PE and Mach-O files are supported",
        [0x1f, 0x8b, ..] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'P', b'K', 3, 4, ..] => {
            "is compressed, not a binary; unpack it first"
        }
        _ if is_linker_script(bytes) => "is a linker script, not a binary; name the library that it lists",
        _ if is_lfs_pointer(bytes) => "is a Git LFS pointer, not a binary; run `git lfs pull`",
        _ if !opening_has(bytes, "\0") => {
            "is text, not a binary; if it is source code, compile it with -g and name the result"
        }
        _ => "is not an ELF, PE or Mach-O file; name an executable, a library or an object file",
    }
}
