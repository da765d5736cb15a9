//! Runs the demangler's parser in bounded time.
//!
//! That parser backtracks: in a malformed name, each level of nesting can double its work. It has no budget and cannot
//! be interrupted, so the few names that nest deeply are parsed on a thread that can be left behind.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use cpp_demangle::error::Error;
use cpp_demangle::{ParseOptions, Symbol};

use crate::limits;

/// `new` and `delete` double the work with every frame. Identifiers hold these letters too.
const COSTLY_CODES: [&[u8]; 4] = [b"nw", b"na", b"dl", b"da"];

pub fn parse(symbol: &str) -> Option<Symbol<Vec<u8>>> {
    let costly_codes = symbol.as_bytes().windows(2).filter(|code| COSTLY_CODES.contains(code)).count();
    match (costly_codes <= limits::QUICK_COSTLY_CODES)
        .then(|| parse_within(symbol.into(), limits::QUICK_DEMANGLER_FRAMES))
    {
        None | Some(Err(Error::TooMuchRecursion)) => parse_with_deadline(symbol.into()),
        Some(parsed) => parsed.ok(),
    }
}

fn parse_within(symbol: Vec<u8>, frames: u32) -> Result<Symbol<Vec<u8>>, Error> {
    Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(frames))
}

fn parse_with_deadline(symbol: Vec<u8>) -> Option<Symbol<Vec<u8>>> {
    /// While a parse is overdue no other starts, so that a file of such names costs one deadline.
    static OVERDUE: AtomicUsize = AtomicUsize::new(0);
    // A fuzzer runs all its inputs in one process, which a thread that is left behind would fill.
    if cfg!(fuzzing) || OVERDUE.load(Relaxed) > 0 {
        return None;
    }
    // Without a buffer, sending fails exactly if the receiver gave up.
    let (sender, receiver) = mpsc::sync_channel(0);
    let work = move || {
        if sender.send(parse_within(symbol, limits::DEMANGLER_FRAMES).ok()).is_err() {
            OVERDUE.fetch_sub(1, Relaxed);
        }
    };
    thread::Builder::new().stack_size(limits::STACK_BYTES / 4).spawn(work).ok()?;
    receiver.recv_timeout(limits::DEMANGLING).inspect_err(|_| _ = OVERDUE.fetch_add(1, Relaxed)).ok()?
}
