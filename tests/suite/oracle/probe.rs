//! A program that measures members, with helper classes that make the dumps say more.

use std::collections::BTreeMap;

use super::{DIALECT, Place, number};
use crate::generator::model::{Class, Hierarchy, Member};
use crate::generator::source;
use crate::support::{Compiler, Workdir};

/// No object is constructed: a class's own bitfield can be set without its vptr.
const PRELUDE: &str = r#"
extern "C" int printf(const char*, ...);
void print_bits(const char* name, unsigned char* bytes, __SIZE_TYPE__ size) {
  long first = -1, count = 0;
  for (unsigned long bit = 0; bit < 8 * size; ++bit)
    if (bytes[bit / 8] >> bit % 8 & 1) { if (!count++) first = bit; }
  printf("%s bits %ld %ld\n", name, first, count);
}
#define BYTES(C, m) \
  printf(#C " " #m " bytes %ld %ld\n", (long)__builtin_offsetof(C, m), (long)sizeof(C::m));
#define BITS(C, m) { \
  alignas(C) static unsigned char bytes[sizeof(C)]; \
  ((C*)bytes)->m = -1; \
  print_bits(#C " " #m, bytes, sizeof bytes); }
"#;

/// Besides `main`, defines `SizeOf_<member>`, as large as that member, and
/// `After_<class>`, whose function `last` takes the first slot that the class leaves free.
pub fn source(hierarchy: &Hierarchy) -> String {
    let mut text = source::declarations(hierarchy) + PRELUDE;
    let mut statements = String::new();
    for Class { name: class, members, .. } in &hierarchy.classes {
        text += &format!("static_assert(sizeof({class}) > 0);\n");
        text += &format!("struct After_{class} : {class} {{ virtual void last(); }};\n");
        for Member { name, kind } in members {
            if kind.is_bitfield() {
                statements += &format!("  BITS({class}, {name})\n");
            } else {
                statements += &format!("  BYTES({class}, {name})\n");
                text += &format!("struct SizeOf_{name} {{ char bytes[sizeof({class}::{name})]; }};\n");
                text += &format!("static_assert(sizeof(SizeOf_{name}) > 0);\n");
            }
        }
    }
    text + &format!("int main() {{\n{statements}}}\n")
}

/// Builds and runs the probe. Gives each class's own members.
pub fn measure(
    work: &Workdir,
    hierarchy: &Hierarchy,
    compiler: Compiler,
    flags: &[&str],
) -> BTreeMap<String, BTreeMap<String, Place>> {
    let flags = [DIALECT, flags, &["-fno-access-control"]].concat();
    work.build_source(compiler, &source(hierarchy), &flags, "probe");
    let mut classes = BTreeMap::<_, BTreeMap<_, _>>::new();
    for line in work.run("./probe", [""; 0]).lines() {
        let [class, member, unit, offset, size] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("the probe printed {line:?}");
        };
        let (offset, size) = (number(offset), number(size));
        let place = if unit == "bits" { Place::Bits { offset, size } } else { Place::Bytes { offset, size } };
        classes.entry(class.to_owned()).or_default().insert(member.to_owned(), place);
    }
    classes
}
