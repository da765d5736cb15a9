//! RPM packages of the formats 3, 4 and 6: two headers with checksums, and a compressed cpio archive.

mod header;
mod payload;

use std::io;

use header::{RpmParts, RpmTag};
use md5::Md5;
use sha2::{Digest, Sha256};

use super::compression::decompressed;
use super::unpacker::Unpacker;
use crate::base::prose::hex;

pub fn unpack(package: &[u8], into: &mut Unpacker) -> io::Result<()> {
    let parts = RpmParts::parse(package)?;
    verify(&parts)?;
    let stream = into.bounded(decompressed(parts.payload)?);
    payload::unpack(stream, &parts.header, into)
}

/// The file name of the source package that it was built from, as `geo-1.0-1.src.rpm`.
pub fn source_package(package: &[u8]) -> Option<String> {
    let name = RpmParts::parse(package).ok()?.header.strings(RpmTag::SourceRpm).next()?;
    Some(String::from_utf8_lossy(name).into_owned())
}

/// SHA-256 covers the header and the payload since rpm 4.14. Before that, MD5 did.
fn verify(RpmParts { signature, header, payload }: &RpmParts) -> io::Result<()> {
    let wrong =
        |part: &str| Err(io::Error::other(format!("its {part} does not have the checksum that the package lists")));
    let sha256 = |bytes: &[u8]| hex(&Sha256::digest(bytes)).into_bytes();

    let of_header = signature.strings(RpmTag::HeaderSha256).next();
    if of_header.is_some_and(|listed| listed != sha256(header.bytes)) {
        return wrong("header");
    }
    // A payload may have been stored anew without its compression.
    let tags = [RpmTag::PayloadSha256, RpmTag::UncompressedPayloadSha256];
    let of_payload: Vec<_> = tags.into_iter().flat_map(|tag| header.strings(tag).next()).collect();
    if !of_payload.is_empty() && !of_payload.contains(&&sha256(payload)[..]) {
        return wrong("payload");
    }

    let of_both =
        signature.binary(RpmTag::HeaderAndPayloadMd5).filter(|_| of_header.is_none() || of_payload.is_empty());
    match of_both {
        Some(listed) if *listed != Md5::new().chain_update(header.bytes).chain_update(payload).finalize()[..] => {
            wrong("header or payload")
        }
        _ => Ok(()),
    }
}
