//! A client that names every public item of release 0.1.0, with its type.
//!
//! The figures are those of the Itanium ABI, in pointers, so they hold on any machine.

use std::fmt::Debug;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use vtinspect::{Base, Binary, Class, Entry, EntryKind, Error, ErrorKind, Member, Options, Result, Span, Vptr, Vtable};

use crate::support::{Compiler, Workdir};

const POINTER: u64 = size_of::<usize>() as u64;

const SOURCE: &str = "
    struct Counted { long references; };
    struct Shape : virtual Counted { virtual int area() const { return 0; } char tag; unsigned visible : 1; } shape;
    namespace a { struct Twin { int i; } twin; }
    namespace b { struct Twin { int i; } twin; }
    int main() {}";

fn program(work: &Workdir) -> PathBuf {
    work.build_source(Compiler::Gcc, SOURCE, &["-g"], "program")
}

/// It holds if it compiles.
const _TRAITS: () = {
    const fn shared<T: Send + Sync + 'static>() {}
    const fn data<T: Debug + Clone + Serialize + JsonSchema + Send + Sync + 'static>() {}
    const fn word<T: Debug + Copy + Eq + Send + Sync>() {}
    const fn ordered<T: Ord>() {}
    const fn readable<T: DeserializeOwned>() {}
    const fn settings<T: Debug + Clone + Default + Send + Sync>() {}
    const fn error<T: std::error::Error + Clone + Send + Sync + 'static>() {}

    shared::<Binary>();
    settings::<Options>();
    error::<Error>();
    word::<ErrorKind>();
    data::<Class>();
    data::<Base>();
    data::<Member>();
    data::<Vptr>();
    data::<Vtable>();
    data::<Entry>();
    data::<Span>();
    word::<Span>();
    ordered::<Span>();
    data::<EntryKind>();
    word::<EntryKind>();
    readable::<EntryKind>();
};

#[test]
fn a_layout_is_read() -> Result<()> {
    let work = Workdir::new();
    let binary: Binary = Binary::open(program(&work))?;
    let class: Class = binary.class("Shape")?;
    assert_eq!(binary.warnings(), Vec::<String>::new());

    let facts: (&String, Option<u64>, Option<u64>) = (&class.name, class.size, class.align);
    assert_eq!(facts, (&"Shape".to_owned(), Some(3 * POINTER), Some(POINTER)));
    let parts: (&Vec<Base>, &Vec<Member>, &Vec<Vptr>, &Vec<Span>) =
        (&class.bases, &class.members, &class.vptrs, &class.padding);
    assert_eq!((parts.0.len(), parts.1.len(), parts.2.len(), parts.3.len()), (1, 3, 1, 1));

    let Base { name, offset, is_virtual, .. } = class.base("Counted").unwrap().clone();
    assert_eq!((name, offset, is_virtual), ("Counted".to_owned(), Some(2 * POINTER), true));

    let Member { name, owner, type_name, offset, size, .. } = class.member("tag").unwrap().clone();
    let names: [String; 3] = [name, owner, type_name];
    assert_eq!(names, ["tag", "Shape", "char"]);
    assert_eq!((offset, size), (Some(POINTER), Some(1_u64)));

    let Member { bit_offset, bit_size, .. } = *class.member("visible").unwrap();
    assert_eq!((bit_offset, bit_size), (Some(8 * (POINTER + 1)), Some(1_u64)));

    let Vptr { offset, address_point, .. } = class.vptrs[0];
    assert_eq!((offset, address_point), (0_u64, Some(3 * POINTER)));

    let Span { offset, size, .. } = class.padding[0];
    assert_eq!((offset, size, class.padding_bytes()), (POINTER + 2, POINTER - 2, Some(POINTER - 2)));
    Ok(())
}

#[test]
fn a_vtable_is_read() -> Result<()> {
    let work = Workdir::new();
    let vtable: Option<Vtable> = Binary::open(program(&work))?.class("Shape")?.vtable;
    let vtable = vtable.unwrap();
    let symbols = work.run("nm", ["program"]);
    let address_of = |symbol: &str| {
        let line = symbols.lines().find(|line| line.ends_with(symbol))?;
        u64::from_str_radix(line.split(' ').next()?, 16).ok()
    };
    assert_eq!(vtable.slot_of("area() const"), Some(0_usize));

    let Vtable { symbol, address, entries, .. } = vtable;
    assert_eq!((symbol, address), (Some("_ZTV5Shape".to_owned()), address_of("_ZTV5Shape")));
    let entries: Vec<Entry> = entries;
    let kinds: Vec<EntryKind> = entries.iter().map(|entry| entry.kind).collect();
    assert_eq!(kinds, [EntryKind::VbaseOffset, EntryKind::TopOffset, EntryKind::Typeinfo, EntryKind::Function]);
    assert!(!kinds.contains(&EntryKind::VcallOffset) && !kinds.contains(&EntryKind::Unknown));
    assert_eq!(entries[0].value, Some(2 * POINTER as i64));

    let Entry { offset, symbol, address, name, .. } = entries[3].clone();
    assert_eq!((offset, address), (3 * POINTER, address_of("_ZNK5Shape4areaEv")));
    assert_eq!((symbol, name), (Some("_ZNK5Shape4areaEv".to_owned()), Some("Shape::area() const".to_owned())));
    Ok(())
}

#[test]
fn options_lead_to_a_debug_file() -> Result<()> {
    let work = Workdir::new();
    let program = program(&work);
    work.run("objcopy", ["--only-keep-debug", "program", "symbols"]);
    work.run("strip", ["program"]);
    assert_eq!(Binary::open(&program)?.class("Shape")?.size, None);

    let mut options = Options::default();
    options.sysroot = Some(PathBuf::from("/"));
    options.debug_files = vec![work.path("symbols")];
    options.debug_dirs = vec![work.root().to_owned()];
    options.debuginfod = false;
    assert_eq!(Binary::open_with(&program, &options)?.class("Shape")?.size, Some(3 * POINTER));
    Ok(())
}

#[test]
fn errors_keep_their_kinds() -> Result<()> {
    let work = Workdir::new();
    let binary = Binary::open(program(&work))?;
    let twins: Vec<Class> = binary.classes("*::Twin")?;
    assert_eq!(twins.len(), 2);

    let errors = [Binary::open("absent").err(), binary.class("Absent").err(), binary.class("Twin").err()];
    let errors: [Error; 3] = errors.map(Option::unwrap);
    let kinds = errors.each_ref().map(Error::kind);
    assert_eq!(kinds, [ErrorKind::Unreadable, ErrorKind::NoSuchClass, ErrorKind::Ambiguous]);
    assert!(!kinds.contains(&ErrorKind::Usage));
    assert!(errors[0].to_string().starts_with("absent: "));
    Ok(())
}
