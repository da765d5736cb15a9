//! The plain model: all that comparison and the reporters see. Its fields are the JSON's.
//!
//! Numbers are bytes unless their name says bits. What the file does not tell is `None`.

mod answers;
mod class;
mod code;
mod coverage;
mod enumeration;
mod evidence;
mod finding;
mod finding_id;
pub mod flags;
mod graph;
pub mod heap;
pub mod linkage;
pub mod machine;
mod microsoft;
pub mod mirror;
pub mod programs;
pub mod rules;
pub mod surface;
mod views;
mod vtable;

pub use answers::{AtOffset, Dispatch, Location, LocationKind, Occupancy, OccupancyKind};
pub use class::{
    Anonymous, Base, Class, ClassKind, ClassSummary, Member, Provenance, Source, Span, StaticMember, Vptr,
};
pub use code::{
    Access, AccessKind, CodeFacts, CodeSize, Constructor, ImportAllocation, SizeSource, SlotCode, SlotRole,
};
pub use coverage::{Coverage, Gap};
pub use enumeration::Enumeration;
pub use evidence::{Evidence, FactSource, FactSources, Knowledge};
pub use finding::*;
pub use finding_id::FindingId;
pub use microsoft::{Abi, Vbptr, VbtableEntry, Vtordisp};
pub use views::{
    Call, Cast, ConstructionStep, Derived, Descendants, Expansion, Inheritance, Inspection, MemberPointer, Overrider,
    Overrides, Reorder, StepCall, TableKind, Target, VptrSetting, VtableRead,
};
pub use vtable::{
    Adjustment, Destructor, Entry, EntryKind, Slot, SlotState, SlotStatus, SubTable, Thunk, Vtable, VttEntry,
};
