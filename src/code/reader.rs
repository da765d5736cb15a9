//! The code of one binary: what a call leads to, and the summary of each function, which is made once.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::function::{Convention, FunctionBody, Summary, summarise};
use super::leads::Leads;
use crate::base::diagnostics::lock;
use crate::base::limits;
use crate::loader::{Address, FunctionRanges, Image, Pointee, SymbolId};
use crate::symbols::Runtime;

/// A function, with any stub before it seen through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Callee {
    Here(Address),
    Import(SymbolId),
}

impl Callee {
    pub fn of(target: Pointee) -> Option<Self> {
        target.address.map(Self::Here).or(target.symbol.map(|(id, _)| Self::Import(id)))
    }

    pub fn address(self) -> Option<Address> {
        if let Self::Here(address) = self { Some(address) } else { None }
    }
}

struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// Two threads may both make a value, which is then the same.
    fn get_or(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(known) = lock(&self.0).get(&key) {
            return known.clone();
        }
        let made = make();
        lock(&self.0).entry(key).or_insert(made).clone()
    }
}

/// What has been worked out about one binary's code.
pub struct CodeCaches {
    pub(super) functions: FunctionRanges,
    pub(super) leads: Leads,
    callees: Memo<Address, (Callee, Option<Runtime>)>,
    summaries: Memo<Address, Arc<Summary>>,
    popped: Memo<Address, Option<u16>>,
    /// Bytes that may still be decoded. Only functions that overlap can use them up.
    budget: AtomicUsize,
}

impl CodeCaches {
    pub fn new(image: &Image, functions: FunctionRanges) -> Self {
        let bytes: usize = image.texts().map(|text| text.bytes.len()).sum();
        Self {
            functions,
            leads: Leads::default(),
            callees: Memo::new(),
            summaries: Memo::new(),
            popped: Memo::new(),
            budget: AtomicUsize::new(bytes.saturating_mul(limits::CODE_OVERLAP).saturating_add(limits::FUNCTION_BYTES)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub(super) image: &'a Image,
    pub(super) caches: &'a CodeCaches,
    pub(super) convention: &'static Convention,
}

impl<'a> Code<'a> {
    /// `None` for an object file, whose calls lead nowhere yet, and for a machine without a decoder.
    pub fn new(image: &'a Image, caches: impl FnOnce() -> &'a CodeCaches) -> Option<Self> {
        let convention = Convention::of(image.texts().next()?.set, image.machine.platform);
        Some(Self { image, caches: caches(), convention })
    }

    /// Whether some functions were left unread.
    pub fn is_past_limit(&self) -> bool {
        self.caches.budget.load(Ordering::Relaxed) == 0
    }

    pub(super) fn word(&self) -> u64 {
        self.image.machine.word
    }

    /// A number as an address of the machine.
    pub(super) fn address(&self, number: i64) -> Address {
        Address(self.image.machine.wrap(number))
    }

    fn body(&self, entry: Address) -> FunctionBody {
        if self.is_past_limit() {
            return FunctionBody::default();
        }
        let body = FunctionBody::at(self, entry);
        let spend = |left: usize| Some(left.saturating_sub(body.bytes()));
        _ = self.caches.budget.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend);
        body
    }

    pub(super) fn summary(&self, entry: Address) -> Arc<Summary> {
        self.caches.summaries.get_or(entry, || Arc::new(summarise(self, &self.body(entry))))
    }

    pub(super) fn popped_bytes(&self, entry: Address) -> Option<u16> {
        self.caches.popped.get_or(entry, || self.body(entry).popped_bytes())
    }

    /// What a call of this address reaches, and what the runtime does there.
    pub(super) fn callee(&self, address: Address) -> (Callee, Option<Runtime>) {
        self.caches.callees.get_or(address, || {
            let target = match self.image.machine.platform.is_windows() {
                true => Some(self.image.behind_jump(address)),
                false => self.image.stub_cell(address).and_then(|cell| self.image.word(cell).target()),
            };
            let callee = target.and_then(Callee::of).unwrap_or(Callee::Here(address));
            (callee, self.runtime(callee))
        })
    }

    /// A linker folds functions with the same code, so all the names of one must agree.
    pub(super) fn runtime(&self, callee: Callee) -> Option<Runtime> {
        let mut meanings = self.names(callee).map(Runtime::of);
        let first = meanings.next()??;
        meanings.all(|other| other == Some(first)).then_some(first)
    }

    pub(super) fn names(&self, callee: Callee) -> impl Iterator<Item = &'a str> {
        let image = self.image;
        let (imported, here) = match callee {
            Callee::Import(id) => (Some(image.symbol(id)), None),
            Callee::Here(address) => (None, Some(image.symbols_at(address))),
        };
        imported.into_iter().chain(here.into_iter().flatten()).map(|symbol| symbol.plain_name())
    }
}
