//! The tables of an image by their class. Each vfptr and each vbptr has a table of its own.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::rtti::{ClassHierarchy, Locator};
use crate::abi::seam::NamelessTable;
use crate::base::limits;
use crate::loader::{Address, FunctionRanges, Image, Pointee, SymbolId, Word};
use crate::symbols::msvc::{PointerKind, TableSymbol};

#[derive(Clone, Copy)]
pub struct Vftable {
    /// That of slot 0.
    pub address: Address,
    pub symbol: Option<SymbolId>,
    /// Its locator, and where that says its vfptr lies. `/GR-` leaves it out.
    pub locator: Option<(Address, u64)>,
}

#[derive(Default)]
pub struct ClassTableSet {
    pub vftables: Vec<Vftable>,
    /// Only a symbol shows one.
    pub vbtables: Vec<SymbolId>,
    pub hierarchy: Option<Address>,
    /// It is one run of functions that code refers to, with neither RTTI nor a symbol.
    pub is_nameless: bool,
}

#[derive(Default)]
pub struct TableDirectory {
    /// By the decorated name of the class, in order.
    classes: Vec<(String, ClassTableSet)>,
    functions: FunctionRanges,
    /// Where code shows that some other data starts.
    taken: OnceLock<FxHashSet<Address>>,
    /// The symbols in code, by address and then by name.
    names: OnceLock<Vec<(Address, SymbolId)>>,
}

impl TableDirectory {
    pub fn new(image: &Image, functions: FunctionRanges) -> Self {
        let mut classes = BTreeMap::<String, ClassTableSet>::new();
        let pointers = image.pointers();
        for &(at, target) in &pointers {
            let start = at.plus(image.machine.word as i64);
            let located = target.address.and_then(|address| Some((address, Locator::read(image, address)?)));
            if let Some((address, locator)) = located.filter(|_| is_slot(image, image.word(start))) {
                let set = classes.entry(locator.class).or_default();
                set.vftables.push(Vftable { address: start, symbol: None, locator: Some((address, locator.offset)) });
                set.hierarchy = Some(locator.hierarchy);
            }
        }
        for (id, symbol) in image.symbols().filter(|(_, symbol)| symbol.defined) {
            if let Some((table, address)) = TableSymbol::parse(&symbol.name).zip(symbol.address) {
                classes.entry(table.class.to_owned()).or_default().add(image, table.kind, id, address);
            }
        }
        add_bases(image, &mut classes);
        let directory = Self { functions, ..Self::default() };
        if !image.has_symtab {
            directory.add_nameless(image, pointers.iter().map(|(at, _)| *at), &mut classes);
        }
        Self { classes: classes.into_iter().collect(), ..directory }
    }

    /// `/GR-` leaves nothing before a table.
    fn add_nameless(
        &self,
        image: &Image,
        pointers: impl Iterator<Item = Address>,
        classes: &mut BTreeMap<String, ClassTableSet>,
    ) {
        let known: FxHashSet<_> = classes.values().flat_map(|set| &set.vftables).map(|table| table.address).collect();
        let starts =
            pointers.filter(|at| self.taken(image).contains(at) && !known.contains(at) && image.may_hold_table(*at));
        for address in starts.filter(|at| {
            image.word(*at).address().is_some_and(|to| image.is_only_code(to) && !self.functions.is_inside(to))
        }) {
            let vftables = vec![Vftable { address, symbol: None, locator: None }];
            let set = ClassTableSet { vftables, is_nameless: true, ..ClassTableSet::default() };
            classes.entry(format!("{}@@", NamelessTable::class_name(address))).or_insert(set);
        }
    }

    fn taken(&self, image: &Image) -> &FxHashSet<Address> {
        self.taken.get_or_init(|| {
            let in_data = image.relocation_targets().filter_map(|target| target.address);
            in_data.chain(image.addresses_taken_by_code()).filter(|at| !image.is_only_code(*at)).collect()
        })
    }

    pub fn classes(&self) -> &[(String, ClassTableSet)] {
        &self.classes
    }

    pub fn position(&self, decorated: &str) -> Option<usize> {
        self.classes.binary_search_by(|(name, _)| name.as_str().cmp(decorated)).ok()
    }

    pub fn of(&self, decorated: &str) -> Option<&ClassTableSet> {
        Some(&self.classes[self.position(decorated)?].1)
    }

    pub fn has_rtti(&self) -> bool {
        self.classes.iter().any(|(_, set)| set.hierarchy.is_some())
    }

    /// What the slots of a table hold, where no definition tells their number. Nothing marks the end of a table, so it
    /// goes on while its words point to the start of a function, and nothing else is known to start.
    pub fn scan_slots(&self, image: &Image, table: Address) -> Vec<Pointee> {
        let taken = self.taken(image);
        let slot = |number: usize| {
            let at = table.plus(number as i64 * image.machine.word as i64);
            let starts_other = number > 0 && (taken.contains(&at) || image.symbols_at(at).next().is_some());
            let word = Some(image.word(at)).filter(|word| !starts_other && is_slot(image, *word))?;
            word.target().filter(|target| !target.address.is_some_and(|address| self.functions.is_inside(address)))
        };
        (0..limits::TABLE_ENTRIES).map_while(slot).collect()
    }

    /// The names at an address that start so, in order. `/OPT:ICF` can give one function thousands.
    pub fn names_at<'a>(&'a self, image: &'a Image, address: Address, start: &'a str) -> impl Iterator<Item = &'a str> {
        let key = |(at, id): &(Address, SymbolId)| (*at, &*image.symbol(*id).name);
        let all = self.names.get_or_init(|| {
            let placed = image.symbols().filter_map(|(id, symbol)| Some((symbol.address?, id)));
            let mut all: Vec<_> = placed.filter(|(at, _)| image.is_code(*at)).collect();
            all.sort_unstable_by_key(key);
            all.dedup_by_key(|named| key(named));
            all
        });
        let from = all[all.partition_point(|named| key(named) < (address, start))..].iter().map(key);
        from.take_while(move |(at, name)| *at == address && name.starts_with(start)).map(|(_, name)| name)
    }
}

/// Where constants are merged into the code, the next table's locator lies there too.
fn is_slot(image: &Image, word: Word) -> bool {
    word.target().is_some_and(|target| {
        target
            .address
            .is_none_or(|at| image.is_only_code(at) || image.is_code(at) && Locator::read(image, at).is_none())
    })
}

/// A base may have RTTI and no table: it has no virtual function, or no constructor sets its vfptr.
fn add_bases(image: &Image, classes: &mut BTreeMap<String, ClassTableSet>) {
    let mut pending: Vec<_> = classes.values().filter_map(|set| set.hierarchy).collect();
    while let Some(hierarchy) = pending.pop() {
        // Damage costs a warning once the class is asked for.
        for base in ClassHierarchy::read(image, hierarchy).map(|read| read.bases).unwrap_or_default() {
            let Some(own) = base.hierarchy else { continue };
            let set = classes.entry(base.decorated).or_default();
            if set.hierarchy.is_none() {
                set.hierarchy = Some(own);
                pending.push(own);
            }
        }
    }
}

impl ClassTableSet {
    /// Without RTTI, a class's only table is that of its first vfptr, unless it has virtual bases.
    pub fn starts_with_vfptr(&self) -> bool {
        match self.vftables[..] {
            [Vftable { locator: None, .. }] => self.vbtables.is_empty(),
            _ => self.vftables.iter().any(|table| matches!(table.locator, Some((_, 0)))),
        }
    }

    /// An exported table has its symbol twice.
    fn add(&mut self, image: &Image, kind: PointerKind, id: SymbolId, address: Address) {
        let is_namesake = |other: &SymbolId| image.symbol(*other).name == image.symbol(id).name;
        if self.vftables.len() + self.vbtables.len() > limits::SUBOBJECTS {
            return;
        }
        match kind {
            PointerKind::Vbptr => self.vbtables.extend((!self.vbtables.iter().any(is_namesake)).then_some(id)),
            PointerKind::Vfptr if self.vftables.iter().filter_map(|table| table.symbol.as_ref()).any(is_namesake) => {}
            PointerKind::Vfptr => {
                match self.vftables.iter_mut().find(|table| table.address == address && table.symbol.is_none()) {
                    Some(table) => table.symbol = Some(id),
                    None => self.vftables.push(Vftable { address, symbol: Some(id), locator: None }),
                }
            }
        }
    }
}
