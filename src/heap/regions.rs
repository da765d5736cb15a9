//! The memory of a process that is no heap: its variables and its stacks.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::binaries::BinaryIndex;
use super::types::{TypeMention, TypeRef, TypeTable, WORD};
use crate::debug::definitions::{StoredVariable, VariablePlace};
use crate::loader::{Address, Architecture, ProcessImage, thread_local_symbols};
use crate::names;
use crate::symbols::readable;

/// A global or static variable, or one thread's copy of a thread-local one.
pub struct LiveVariable {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub ty: TypeRef,
    pub thread: Option<u32>,
}

struct ThreadStack {
    thread: u32,
    /// From the start of its mapping: what calls that have returned have left.
    dead_from: u64,
    live: Range<u64>,
}

pub struct Regions {
    /// By address.
    variables: Vec<LiveVariable>,
    /// By address.
    stacks: Vec<ThreadStack>,
}

impl Regions {
    pub fn read(types: &mut TypeTable) -> Self {
        let (binaries, process) = (types.binaries, types.binaries.process);
        let copies = binaries.copied_objects();
        let mut variables = Vec::new();
        for (binary, _) in binaries.all() {
            for stated in stored_variables(binary, types) {
                variables.extend(live_copies(&stated, binary, &copies, types));
            }
        }
        // Each unit that uses an inline variable describes it.
        variables.sort_by_key(|variable| variable.address);
        variables.dedup_by_key(|variable| variable.address);

        let stack = |thread| {
            let live = process.live_stack(thread)?;
            Some(ThreadStack { thread: thread.id, dead_from: process.memory.mapping_at(live.start)?.start, live })
        };
        let mut stacks: Vec<_> = process.threads.iter().filter_map(stack).collect();
        stacks.sort_by_key(|stack| stack.live.start);
        // Stacks that a program has placed itself can share a mapping.
        for index in 1..stacks.len() {
            let next = stacks[index].live.start;
            stacks[index - 1].live.end = stacks[index - 1].live.end.min(next);
            stacks[index].dead_from = stacks[index].dead_from.max(stacks[index - 1].live.end);
        }
        Self { variables, stacks }
    }

    pub fn variables(&self) -> &[LiveVariable] {
        &self.variables
    }

    pub fn variable_at(&self, address: u64) -> Option<&LiveVariable> {
        let before = self.variables[..self.variables.partition_point(|variable| variable.address <= address)].last();
        before.filter(|variable| address - variable.address < variable.size)
    }

    pub fn live_stacks(&self) -> impl Iterator<Item = Range<u64>> {
        self.stacks.iter().map(|stack| stack.live.clone())
    }

    fn stack_at(&self, address: u64) -> Option<&ThreadStack> {
        let stack = self.stacks.get(self.stacks.partition_point(|stack| stack.live.end <= address))?;
        (stack.dead_from <= address).then_some(stack)
    }

    pub fn thread_with_stack_at(&self, address: u64) -> Option<u32> {
        self.stack_at(address).map(|stack| stack.thread)
    }

    pub fn is_dead_stack(&self, address: u64) -> bool {
        self.stack_at(address).is_some_and(|stack| address < stack.live.start)
    }

    /// The writable data of the binaries, and each thread's variables.
    pub fn static_data<'a>(&'a self, process: &'a ProcessImage) -> impl Iterator<Item = Range<u64>> + 'a {
        let of_binaries =
            process.binaries.iter().filter(|binary| !binary.is_c_runtime()).flat_map(|binary| &binary.writable);
        let is_apart =
            |variable: &&LiveVariable| variable.thread.is_some() && self.stack_at(variable.address).is_none();
        let of_threads =
            self.variables.iter().filter(is_apart).map(|variable| variable.address..variable.address + variable.size);
        let aligned = of_binaries.cloned().chain(of_threads).map(|range| range.start.next_multiple_of(WORD)..range.end);
        aligned.flat_map(|range| process.memory.saved_parts(range))
    }

    /// Whether an address is in memory that some allocator may have given out.
    pub fn is_allocated(&self, process: &ProcessImage, address: u64) -> bool {
        process.binary_at(address).is_none()
            && process.file_at(address).is_none()
            && self.stack_at(address).is_none()
            && self.variable_at(address).is_none()
    }

    /// All such memory, for a process whose allocator is unknown.
    pub fn allocated(&self, process: &ProcessImage) -> Vec<Range<u64>> {
        let mut ranges = Vec::<Range<u64>>::new();
        for mapping in process.memory.mappings().iter().filter(|mapping| mapping.is_writable) {
            let (saved, first) = (mapping.saved_range(), ranges.len());
            for page in
                saved.clone().step_by(process.page_size as usize).filter(|page| self.is_allocated(process, *page))
            {
                let end = saved.end.min(page + process.page_size);
                match ranges[first..].last_mut().filter(|last| last.end == page) {
                    Some(last) => last.end = end,
                    None => ranges.push(page..end),
                }
            }
        }
        ranges
    }
}

fn stored_variables(binary: BinaryIndex, types: &mut TypeTable) -> Vec<StoredVariable> {
    let Some(debug) = types.binaries.debug_info(binary) else { return Vec::new() };
    let needs_symbols = types.binaries.process.architecture == Architecture::Aarch64;
    let symbols: Vec<_> =
        debug.paths().iter().filter(|_| needs_symbols).flat_map(|path| thread_local_symbols(path)).collect();
    let identifier =
        |symbol: &str| names::unqualified(&readable(symbol)).split('[').next().unwrap_or_default().to_owned();
    let identifiers: Vec<_> = symbols.iter().map(|symbol| identifier(&symbol.name)).collect();
    let all = debug.stored_variables(&identifiers.iter().map(String::as_str).collect());
    let (unplaced, mut placed): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|stated| stated.place == VariablePlace::Unstated);

    // A symbol belongs to the variables of its name and size, if those agree on the type.
    for (symbol, name) in symbols.iter().zip(identifiers) {
        let namesakes = unplaced.iter().filter(|stated| stated.name == name);
        let mut typed: Vec<_> =
            namesakes.map(|stated| (stated.ty, types.of(TypeMention { binary, id: stated.ty }))).collect();
        typed.retain(|(_, ty)| types[*ty].size == Some(symbol.size));
        typed.dedup_by_key(|(_, ty)| types[*ty].name.clone());
        if let [(ty, _)] = typed[..] {
            placed.push(StoredVariable { name, place: VariablePlace::ThreadLocal(symbol.offset), ty });
        }
    }
    placed
}

/// `copies` has the variables that the dynamic linker has moved into the program.
fn live_copies(
    stated: &StoredVariable,
    binary: BinaryIndex,
    copies: &FxHashMap<u64, u64>,
    types: &mut TypeTable,
) -> Vec<LiveVariable> {
    let (binaries, process) = (types.binaries, types.binaries.process);
    let loaded = &process.binaries[binary];
    let places: Vec<_> = match stated.place {
        VariablePlace::Static(address) => {
            // Constants cannot point into the heap, and a variable that the linker dropped has no real address.
            let is_constant =
                binaries.catalog(binary).is_some_and(|all| all.program.own().image.is_read_only(Address(address)));
            let address = binaries.run_time(binary, Address(address));
            let is_variable = !is_constant && loaded.writable.iter().any(|range| range.contains(&address));
            Vec::from_iter(is_variable.then(|| (copies.get(&address).copied().unwrap_or(address), None)))
        }
        VariablePlace::ThreadLocal(offset) => {
            let of_thread =
                |thread| Some((process.thread_locals(thread, loaded)?.checked_add(offset)?, Some(thread.id)));
            process.threads.iter().filter_map(of_thread).collect()
        }
        VariablePlace::Unstated => Vec::new(),
    };
    let saved = places.into_iter().filter(|(address, _)| process.memory.mapping_at(*address).is_some());
    let variable = |(address, thread)| {
        let ty = types.of(TypeMention { binary, id: stated.ty });
        LiveVariable { name: stated.name.clone(), address, size: types[ty].stride(), ty, thread }
    };
    saved.map(variable).collect()
}
