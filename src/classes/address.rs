//! Finds the classes that an address belongs to.

use rayon::prelude::*;

use super::Catalog;
use super::catalog::{Candidate, Found};
use crate::base::error::{Error, ErrorKind, Result};
use crate::classes::views::address::locate;
use crate::loader::{Address, ImageKind, SymbolKind};
use crate::symbols::readable;

impl Catalog {
    /// An address within a function, as from a backtrace, stands for that function.
    pub fn start_of_function_around(&self, address: u64) -> u64 {
        let image = &self.program.own().image;
        match image.symbol_around(Address(address)) {
            Some((symbol, distance @ 1..)) if symbol.kind == SymbolKind::Function => {
                let name = readable(symbol.plain_name());
                self.program.diagnostics().hint(format!("{address:#x} lies {distance} bytes into {name}"));
                address - distance as u64
            }
            _ => address,
        }
    }

    /// The class whose vtables hold a link-time address, or else those whose slots or typeinfo pointers lead to it.
    pub fn at_address(&self, address: u64) -> Result<Vec<Found>> {
        let candidates = self.program.abi().traced_near(Address(address)).into_iter().map(Candidate::from).collect();

        let with_role = |found: Found| {
            let role = locate(&self.describe_or_warn(&found)?, address).iter().map(|location| location.kind).min()?;
            Some((role, found))
        };
        let located: Vec<_> = self.decode(candidates).into_par_iter().filter_map(with_role).collect();
        // The address point of a table without slots is also the start of the next group.
        let best = located.iter().map(|(role, _)| *role).min().ok_or_else(|| self.nothing_at(address))?;
        Ok(located.into_iter().filter(|(role, _)| *role == best).map(|(_, found)| found).collect())
    }

    fn nothing_at(&self, address: u64) -> Error {
        let image = &self.program.own().image;
        let advice = match image.symbol_around(Address(address)) {
            _ if image.kind == ImageKind::Object => "an object file has no addresses; ask the linked file".to_owned(),
            Some((symbol, _)) => format!("it belongs to {}", readable(symbol.plain_name())),
            None if image.bytes_at(Address(address)).is_empty() => {
                "it is outside the file; from an address in a process, subtract where the file was loaded".to_owned()
            }
            None => "give the value of a vptr, or the start of a virtual function".to_owned(),
        };
        Error::new(
            ErrorKind::NoSuchClass,
            self.program.path(),
            format!("no vtable holds {address:#x} or leads to it: {advice}"),
        )
    }
}
