//! Heaps that their programs have corrupted, and cores with damage of their own.

use fastrand::Rng;
use object::{Object, ObjectSegment};

use super::{Crash, SMALL_COUNTS, SMALL_NAMES, counts, small_heap_and};
use crate::hostile::{PATIENCE, confined};
use crate::support::effort::{quick_or_long, setting};

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn corruption_costs_what_it_hides() {
    let end = "
  static std::forward_list<Link> chain(5); static std::list<Link> ring(6);
  static Plain *a = new Plain, *b = new Plain;
  ((long*)plains[150])[-1] = 0x4141414141414141;
  delete a; delete b; *(long*)a = (long)b ^ (long)a >> 12;
  *((void**)&*std::next(chain.begin(), 4) - 1) = (void**)&*std::next(chain.begin()) - 1;
  *((void**)&*std::next(ring.begin(), 3) - 2) = (void*)8;
  printf(\"%zu\", malloc_usable_size(plains[149]) + 8); fflush(stdout); abort();";
    let headers = "#include <malloc.h>\n#include <forward_list>\n#include <list>\nstruct Link { long x[9]; }; char buffer[99]; int early = setvbuf(stdout, buffer, _IOFBF, 99);\n";
    let crash = Crash::of(&(headers.to_owned() + &small_heap_and(end)), &["-g"]);
    let outcome = crash.dir.vtinspect(&["heap", "core", "--format", "json"]);
    outcome.says(0, &["corrupt block sizes hide", "circular", "2 containers"]);

    let report = outcome.json();
    assert_eq!(counts(&report, SMALL_NAMES), [200, 400, 299, 299]);
    assert_eq!(counts(&report, ["Link"]), [5 + 4]);
    assert_eq!([&report["damage"]["hidden_bytes"], &report["damage"]["broken_lists"]], [crash.number(0), 1]);
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn a_core_of_gcore_that_has_lost_its_notes_is_read_with_the_program_named() {
    let crash = Crash::of(&small_heap_and("abort();"), &["-g"]);
    let core = crash.dir.bytes("core");
    crash.dir.write("core", &core[..core.len() - 100_000]);
    let outcome = crash.dir.vtinspect(&["heap", "core", "--debug-file", "a.out", "--format", "json"]);
    outcome.says(0, &["notes are cut off"]);
    assert_eq!(counts(&outcome.json(), SMALL_NAMES), SMALL_COUNTS);
}

/// `VTINSPECT_MUTANTS` and `VTINSPECT_SEED` ask for more, or others.
#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn damaged_cores_get_an_answer_or_a_message() {
    let end = "static Map<Both, Both> a; static Deque<Dot, Dot> b; static HashMap<Plain, Plain> c; static List<Dot, Dot> d;
        churn(a, 99, 9); churn(b, 99, 9); churn(c, 99, 9); churn(d, 99, 9); printf(\"%p %p %p %p\", boths[1], &a, &b, &c);
        fflush(stdout); abort();";
    let crash = Crash::of(&format!("#include \"heap/holders.h\"\n{}", small_heap_and(end)), &["-g"]);
    let core = crash.dir.bytes("core");
    let file = object::File::parse(&core[..]).unwrap();
    let holding = |address| {
        file.segments().find(|segment| (segment.address()..segment.address() + segment.size()).contains(&address))
    };
    let [heap, variables] = [0, 1].map(|said| holding(crash.number(said)).unwrap().file_range());
    let targets = [heap, variables, heap, (0, 2048), heap, (core.len() as u64 - 16384, 16384), (0, core.len() as u64)];

    let seed = setting("VTINSPECT_SEED").unwrap_or(1);
    let (mut rng, mut warned) = (Rng::with_seed(seed), 0);
    for number in 0..setting("VTINSPECT_MUTANTS").unwrap_or(quick_or_long(7, 70)) {
        let mut mutant = core.clone();
        let (start, size) = targets[number % targets.len()];
        for _ in 0..1 + size / 512 {
            let [at, other] = [(); 2].map(|()| (start + rng.u64(..size / 8) * 8) as usize);
            let odd = [0, 1 << 40, u64::MAX, 0x21, crash.number(0), rng.u64(..)][rng.usize(..6)].to_le_bytes();
            let word = if rng.bool() { &core[other..][..8] } else { &odd };
            mutant[at..][..8].copy_from_slice(word);
        }
        mutant.truncate(if rng.u8(..5) == 0 { rng.usize(..core.len()) } else { core.len() });
        crash.dir.write("mutant", mutant);

        let addresses = crash.said.iter().map(String::as_str);
        let outcome =
            confined(&crash.dir, PATIENCE, &["heap", "mutant", "*"].into_iter().chain(addresses).collect::<Vec<_>>());
        let context = format!("mutant {number} of seed {seed}: {:?}\n{}", outcome.code, outcome.stderr);
        assert!(matches!(outcome.code, Some(0..=2)), "{context}");
        warned += usize::from(!outcome.stderr.is_empty());
        assert!(!(outcome.stdout + &outcome.stderr).contains(|c: char| c.is_control() && c != '\n'), "{context}");
    }
    assert!(warned > 0, "the damage must not always be harmless");
}
