//! Which functions use an address or call a function. Each index is made when it is first needed.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::decode::search::{self, Lead};
use super::reader::{Callee, Code};
use crate::base::limits;
use crate::loader::{Address, ImageKind};

#[derive(Default)]
pub struct Leads {
    data_uses: OnceLock<Vec<Lead>>,
    calls: OnceLock<Vec<Lead>>,
    /// Each stub that is called, by what it leads to.
    stubs: OnceLock<Vec<(Callee, Address)>>,
    /// Each word that holds a pointer, by its target.
    cells: OnceLock<Vec<(Callee, Address)>>,
    /// Where the functions start that the unwind tables leave out.
    entries: OnceLock<Vec<Address>>,
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The part of a sorted list whose keys are in a range.
fn within<T, K: Ord>(items: &[T], keys: RangeInclusive<K>, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < *keys.start())..];
    &rest[..rest.partition_point(|item| key(item) <= *keys.end())]
}

fn sites(leads: &[Lead], targets: RangeInclusive<Address>) -> impl Iterator<Item = Address> {
    within(leads, targets, |lead| Address(lead.target)).iter().map(|lead| Address(lead.site))
}

impl<'a> Code<'a> {
    /// The functions that may use one of these addresses, directly or through a cell, in order.
    pub(super) fn users_of(&self, targets: RangeInclusive<Address>) -> Vec<Address> {
        let cells = self.cells_to(Callee::Here(*targets.start())..=Callee::Here(*targets.end()));
        self.functions_around(sites(self.data_uses(), targets).chain(cells.flat_map(|cell| self.loads_of(cell))))
    }

    /// The functions that may call one, in order.
    pub(super) fn callers_of(&self, callee: Callee) -> Vec<Address> {
        let stubs = within(self.stubs(), callee..=callee, |(target, _)| *target).iter().map(|(_, stub)| *stub);
        let direct = stubs.chain(callee.address()).flat_map(|entry| sites(self.calls(), entry..=entry));
        self.functions_around(direct.chain(self.cells_to(callee..=callee).flat_map(|cell| self.loads_of(cell))))
    }

    /// The words of the program's own data that point to an address: slots, or the vptrs of static objects.
    pub(super) fn pointers_to(&self, target: Address) -> impl Iterator<Item = Address> {
        self.cells_to(Callee::Here(target)..=Callee::Here(target)).filter(|cell| self.image.is_data(*cell))
    }

    fn cells_to(&self, targets: RangeInclusive<Callee>) -> impl Iterator<Item = Address> + use<'a> {
        within(self.cells(), targets, |(target, _)| *target).iter().map(|(_, cell)| *cell)
    }

    fn loads_of(&self, cell: Address) -> impl Iterator<Item = Address> + use<'a> {
        sites(self.data_uses(), cell..=cell)
    }

    fn functions_around(&self, sites: impl Iterator<Item = Address>) -> Vec<Address> {
        sorted(sites.take(limits::USES_FOLLOWED).filter_map(|site| self.function_around(site)).collect())
    }

    fn function_around(&self, site: Address) -> Option<Address> {
        if let Some(range) = self.caches.functions.around(site) {
            return Some(Address(range.start));
        }
        let entries = self.entries();
        entries[..entries.partition_point(|entry| *entry <= site)].last().copied()
    }

    fn cells(&self) -> &'a [(Callee, Address)] {
        let by_target = |(cell, target)| Some((Callee::of(target)?, cell));
        self.caches.leads.cells.get_or_init(|| sorted(self.image.cells().filter_map(by_target).collect()))
    }

    fn data_uses(&self) -> &'a [Lead] {
        self.caches.leads.data_uses.get_or_init(|| {
            let (image, mut leads) = (self.image, Vec::new());
            let is_absolute = image.kind == ImageKind::Fixed || image.machine.platform.is_windows() && self.word() == 4;
            let table = image.offset_table.filter(|_| self.word() == 4);
            let base = if is_absolute { Some(0) } else { table.map(|table| table.0) };
            let (span, misaligned) = (image.span_of_pointers(), self.word() - 1);
            for text in image.texts() {
                search::data_uses(text, base, |lead| {
                    if lead.target & misaligned == 0 && span.contains(&Address(lead.target)) {
                        leads.push(lead);
                    }
                });
            }
            sorted(leads)
        })
    }

    fn calls(&self) -> &'a [Lead] {
        self.caches.leads.calls.get_or_init(|| {
            let mut leads = Vec::new();
            for text in self.image.texts() {
                search::calls(text, |lead| leads.extend(self.image.is_code(Address(lead.target)).then_some(lead)));
            }
            sorted(leads)
        })
    }

    /// The targets of calls and jumps that lie in no known function, or in another one than their site.
    fn far_targets(&self) -> impl Iterator<Item = Address> {
        let is_far = |lead: &Lead| {
            let range = self.caches.functions.around(Address(lead.target));
            range.is_none_or(|range| !range.contains(&lead.site))
        };
        let by_target = self.calls().chunk_by(|a, b| a.target == b.target);
        by_target.filter(move |same| is_far(&same[0])).map(|same| Address(same[0].target))
    }

    fn stubs(&self) -> &'a [(Callee, Address)] {
        self.caches.leads.stubs.get_or_init(|| {
            let resolved = self.far_targets().map(|entry| (self.callee(entry).0, entry));
            sorted(resolved.filter(|(callee, entry)| *callee != Callee::Here(*entry)).collect())
        })
    }

    fn entries(&self) -> &'a [Address] {
        self.caches.leads.entries.get_or_init(|| {
            let is_unlisted = |lead: &&Lead| self.caches.functions.around(Address(lead.target)).is_none();
            // A jump out of a function that the tables know is a tail call.
            let is_call = |lead: &&Lead| {
                let site = Address(lead.site);
                self.image.text_at(site).is_some_and(search::is_call) || self.caches.functions.around(site).is_some()
            };
            let called =
                self.calls().iter().filter(is_unlisted).filter(is_call).map(|lead| self.callee(Address(lead.target)).0);
            let in_data = self.cells().iter().filter(|(_, cell)| self.image.is_data(*cell)).map(|(target, _)| *target);
            let named = self.image.symbols().filter_map(|(_, symbol)| symbol.address);
            let all = called.chain(in_data).filter_map(Callee::address).chain(named);
            let mut entries = sorted(all.filter(|entry| self.image.is_code(*entry)).collect());

            // So is a jump past the start of another function.
            let function_of = |address: u64| entries.partition_point(|entry| entry.0 <= address);
            let is_tail_call = |lead: &&Lead| function_of(lead.site) != function_of(lead.target);
            let jumped_to: Vec<_> = self.calls().iter().filter(is_unlisted).filter(is_tail_call).collect();
            entries.extend(jumped_to.into_iter().filter_map(|lead| self.callee(Address(lead.target)).0.address()));
            sorted(entries)
        })
    }
}
