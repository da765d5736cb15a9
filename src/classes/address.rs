//! Finds the classes that an address belongs to.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::Catalog;
use super::catalog::{Candidate, Found};
use crate::abi::seam::{TableId, TableReach};
use crate::base::error::{Error, ErrorKind, Result};
use crate::classes::views::address::locate;
use crate::loader::{Address, ImageKind, SymbolKind};
use crate::symbols::{query, readable};

/// Both lists are sorted.
pub struct TablesByAddress {
    extents: Vec<(RangeInclusive<u64>, TableId)>,
    longest: u64,
    targets: Vec<(u64, TableId)>,
}

impl TablesByAddress {
    fn new(tables: Vec<TableReach>) -> Self {
        let (mut extents, mut targets) = (Vec::new(), Vec::new());
        for reach in tables {
            extents.extend(reach.extents.into_iter().map(|extent| (extent, reach.table)));
            targets.extend(reach.targets.into_iter().map(|target| (target, reach.table)));
        }
        extents.sort_by_key(|(extent, _)| *extent.start());
        targets.par_sort_unstable();
        let longest = extents.iter().map(|(extent, _)| extent.end().saturating_sub(*extent.start())).max().unwrap_or(0);
        Self { extents, longest, targets }
    }

    /// The tables that hold an address or lead to it.
    fn near(&self, address: u64) -> Vec<TableId> {
        let earlier = self.extents[..self.extents.partition_point(|(extent, _)| *extent.start() <= address)].iter();
        let close = earlier.rev().take_while(|(extent, _)| address - extent.start() <= self.longest);
        let holding = close.filter(|(extent, _)| extent.contains(&address)).map(|(_, table)| *table);

        let later = self.targets[self.targets.partition_point(|(target, _)| *target < address)..].iter();
        let leading = later.take_while(|(target, _)| *target == address).map(|(_, table)| *table);
        let mut tables: Vec<_> = holding.chain(leading).collect();
        tables.sort_unstable();
        tables.dedup();
        tables
    }
}

impl Catalog {
    /// The link-time address that a number means, or a distance from the start of this file such as `app+0x3d20`.
    pub fn typed_address(&self, typed: &str) -> Result<u64> {
        let refusal = |advice: String| Error::usage(format!("{typed} is no address; {advice}"));
        let Some((module, offset)) = query::offset_in_module(typed) else {
            return query::number(typed).map_err(refusal);
        };

        // WinDbg leaves out the extension, and writes `_` for a dash or a dot.
        let plain = |name: &str| name.to_lowercase().replace(['-', '.'], "_");
        let path = self.program.path();
        let mut own_names = [path.file_name(), path.file_stem()].into_iter().flatten();
        if !own_names.any(|own| plain(&own.to_string_lossy()) == plain(module)) {
            return Err(refusal(format!("{module} is not the name of {}", path.display())));
        }
        Ok(self.program.own().image.base().0.saturating_add(query::number(offset).map_err(refusal)?))
    }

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
        let abi = self.program.abi();
        let tables = self.tables_by_address.get().unwrap_or_else(|| {
            let built = TablesByAddress::new(abi.table_reaches());
            self.tables_by_address.get_or_init(|| built)
        });
        let candidates =
            tables.near(address).into_iter().map(|table| Candidate::from(abi.traced_table(table))).collect();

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
                "it is outside the file; for an address in a process, give FILE+0xOFFSET, counted from where the file was loaded".to_owned()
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
