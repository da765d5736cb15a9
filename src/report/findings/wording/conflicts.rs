//! The words for what `audit` finds.

use super::changes::{change, kind};
use crate::base::prose::some_of;
use crate::model::{Conflict, ForeignLibrary, PartChange, SubclassClash};

/// So many differences show that two definitions are not one. The side-by-side table has the rest.
const DIFFERENCES_SHOWN: usize = 3;

pub fn conflict(fact: &Conflict) -> String {
    match fact {
        Conflict::Definitions { holders: [first, second], in_string_abi, differences } => {
            let cause = if *in_string_abi { ", which differ in _GLIBCXX_USE_CXX11_ABI" } else { "" };
            let shown: Vec<_> = differences.iter().take(DIFFERENCES_SHOWN).map(part_change).collect();
            format!("differs between {first} and {second}{cause} ({})", shown.join("; "))
        }
        Conflict::Subclass { client, library, subclass, clash } => {
            format!("{client} was built against another version than {library} has: {}", clashing(subclass, clash))
        }
        Conflict::Allocation { client, library, allocated, size } => {
            format!("{client} allocates {allocated} bytes for it, but {library} builds {size} there")
        }
        Conflict::Version { client, library, has_others } => {
            let lack = if *has_others { "does not define it" } else { "has no versions" };
            format!("{client} needs this version, but {library} {lack}")
        }
        Conflict::CopySize { client, library, reserved, size } => {
            format!("{client} reserves {reserved} bytes for it, but {library} defines {size}")
        }
        Conflict::Kind { client, library, used, defined } => {
            format!("{client} uses it as {}, but {library} defines {}", kind(*used), kind(*defined))
        }
        Conflict::TwoObjects { client, library } => {
            format!("{client} has a copy of it, but {library} binds to its own, as with -Bsymbolic")
        }
        Conflict::Declaration { client, library, declared, defined } => {
            format!("{client} declares it as {declared}, but {library} defines it as {defined}")
        }
        Conflict::TwoTypeinfos { client, library } => {
            format!("{client} and {library} each have their own typeinfo for it, which libc++ compares by address")
        }
        Conflict::Undefined { client, version, loader, processor } => {
            let processor = processor.map_or(String::new(), |processor| format!(" on {processor}"));
            let version = version.as_ref().map_or(String::new(), |version| format!(" in version {version}"));
            let loader = loader.as_ref().map_or(String::new(), |loader| format!(" when {loader} loads it"));
            format!("{client} needs it{version}, but no library defines it{loader}{processor}")
        }
        Conflict::Plugin => "is a plugin, or lacks a library".into(),
        Conflict::Library { users, rival: None, is_interpreter: true } => {
            format!("is the dynamic linker of {}, but there is no such file", some_of(users))
        }
        Conflict::Library { users, rival: None, .. } => {
            format!("is needed by {}, but the dynamic linker does not find it", some_of(users))
        }
        Conflict::Library { users, rival: Some(ForeignLibrary { path, machine, wanted }), .. } => {
            format!("is needed by {}, but {path} is for {machine} and not for {wanted}", some_of(users))
        }
        Conflict::ImportsStringAbi { client, library, flags: [own, other] } => {
            format!("{client} needs it with {own}, but {library} defines it with {other}; build both alike")
        }
        Conflict::LibrarysStringAbi { library, flags: [own, other] } => {
            format!("is built with {own}, but {library} with {other}")
        }
        Conflict::UnitsStringAbi => "its units differ in _GLIBCXX_USE_CXX11_ABI".into(),
    }
}

fn part_change(difference: &PartChange) -> String {
    match &difference.part {
        Some(part) => format!("{part} {}", change(&difference.change)),
        None => change(&difference.change),
    }
}

fn clashing(subclass: &str, clash: &SubclassClash) -> String {
    match clash {
        SubclassClash::OtherFunction { slot, wanted, held } => {
            format!("the library calls slot {slot} as {wanted}, but {subclass} has {held} there")
        }
        SubclassClash::TooFewSlots { wanted, held } => {
            format!("the library calls {wanted} slots, but the vtable of {subclass} ends after {held}")
        }
        SubclassClash::Overwritten { used, member, offset } => {
            format!("the library uses {used} bytes of it, and so overwrites {subclass}::{member} at offset {offset}")
        }
        SubclassClash::Overrun { used, size } => {
            format!("the library uses {used} bytes of it, and so overruns the {size} of {subclass}")
        }
    }
}
