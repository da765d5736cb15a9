//! Seeded programs that fill a heap in several threads, count their own objects, print the counts and abort.

use std::fmt::Write;

use fastrand::Rng;

/// Those of `fixtures/heap/holders.h`.
const HOLDERS: [&str; 15] = [
    "Raw",
    "RawPointers",
    "Unique",
    "Shared",
    "Arrays",
    "Vector",
    "Deque",
    "List",
    "ForwardList",
    "Map",
    "HashMap",
    "HashOfPointers",
    "Set",
    "Optional",
    "Variant",
];
const SCALARS: [&str; 6] = ["char", "short", "int", "long", "double", "long double"];
pub const CLASSES: usize = 8;
const THREADS: usize = 3;
/// Of holders within the objects of other holders.
const DEEPEST: usize = 2;

#[derive(Default)]
struct CountedClass {
    is_dynamic: bool,
    bases: Vec<usize>,
    /// It is one of them itself.
    ancestors: Vec<usize>,
    depth: usize,
}

struct CountingProgram {
    rng: Rng,
    classes: Vec<CountedClass>,
    text: String,
}

/// Its classes are `T0` and so on, and it prints their counts in that order.
pub fn counting_program(seed: u64) -> String {
    let mut program = CountingProgram { rng: Rng::with_seed(seed), classes: Vec::new(), text: PROLOGUE.into() };
    (0..CLASSES).for_each(|_| program.add_class());

    // Every kind of holder is used, in a global, a static local or a thread-local variable.
    let (mut once, mut per_thread) = (String::new(), String::new());
    for (index, kind) in HOLDERS.into_iter().chain(["Leaked"]).enumerate() {
        let Some(holder) = program.holder(kind, usize::MAX).map(|(holder, _)| holder) else { continue };
        let added = program.rng.usize(1..150);
        let churn = format!("churn(h{index}, {added}, {});\n", program.rng.usize(..added));
        match program.rng.u8(..3) {
            0 => (_, _) = (writeln!(program.text, "{holder} h{index};"), once.write_str(&churn)),
            1 => _ = write!(once, "static {holder} h{index}; {churn}"),
            _ => (_, _) = (writeln!(program.text, "thread_local {holder} h{index};"), per_thread.write_str(&churn)),
        }
    }
    program.text
        + &format!(
            "void work() {{ {per_thread} }}
std::atomic<int> done;
int main() {{
  for (int i = 0; i < {THREADS}; i++) std::thread([] {{ work(); done++; for (;;) pause(); }}).detach();
  work(); {once}
  while (done < {THREADS}) usleep(1000);
  for (int i = 0; i < {CLASSES}; i++) printf(\"%ld\\n\", live[i].load());
  fflush(stdout); abort();
}}"
        )
}

const PROLOGUE: &str = "#include <unistd.h>
#include <thread>
#include \"heap/holders.h\"
struct Virtual { virtual ~Virtual() {} int shared = 1; };
";

impl CountingProgram {
    fn add_class(&mut self) {
        let own = self.classes.len();
        // The first two make sure that both kinds occur.
        let is_dynamic = own == 0 || own > 1 && self.rng.bool();
        let mut class = CountedClass { is_dynamic, ancestors: vec![own], ..CountedClass::default() };
        for _ in 0..if is_dynamic && own > 0 { self.rng.usize(..3) } else { 0 } {
            let base = self.rng.usize(..own);
            let is_apart = self.classes[base].ancestors.iter().all(|ancestor| !class.ancestors.contains(ancestor));
            if self.classes[base].is_dynamic && is_apart {
                class.bases.push(base);
                class.ancestors.extend(&self.classes[base].ancestors);
                class.depth = class.depth.max(self.classes[base].depth);
            }
        }

        let mut bases: Vec<_> = class.bases.iter().map(|base| format!("T{base}")).collect();
        bases.extend((is_dynamic && bases.is_empty() && self.rng.u8(..3) == 0).then(|| "virtual Virtual".to_owned()));
        let (mut members, mut constructor) = (String::new(), String::new());
        for index in 0..self.rng.usize(1..5) {
            members += &self.member(&mut class, &format!("m{index}"), &mut constructor);
        }
        for base in &class.bases {
            members += &format!("Count<{base}, -1> base{base}; ");
        }
        let destructor = if is_dynamic { format!("virtual ~T{own}() {{}}") } else { String::new() };
        let bases = if bases.is_empty() { String::new() } else { format!(": {}", bases.join(", ")) };
        self.text += &format!(
            "struct T{own} {bases} {{ {members} Count<{own}, 1> own; T{own}() {{ {constructor} }} T{own}(T{own}&&) = default; {destructor} }};\n"
        );
        self.classes.push(class);
    }

    fn member(&mut self, class: &mut CountedClass, name: &str, constructor: &mut String) -> String {
        let kind = HOLDERS[self.rng.usize(..HOLDERS.len())];
        match (self.rng.u8(..6), self.holder(kind, DEEPEST)) {
            (0, _) => format!("std::string {name} = \"{}\"; ", "s".repeat(self.rng.usize(..60))),
            (1, Some((_, inner))) => {
                class.depth = class.depth.max(self.classes[inner].depth);
                format!("T{inner} {name}; Count<{inner}, -1> {name}_is_part; ")
            }
            (2 | 3, Some((holder, inner))) => {
                class.depth = class.depth.max(self.classes[inner].depth + 1);
                *constructor += &format!("churn({name}, 2, {}); ", self.rng.usize(..2));
                format!("{holder} {name}; ")
            }
            _ => format!("{} {name}[{}] = {{}}; ", SCALARS[self.rng.usize(..SCALARS.len())], self.rng.usize(1..4)),
        }
    }

    /// A holder of some class that nests less deeply than `depth`, with that class.
    fn holder(&mut self, kind: &str, depth: usize) -> Option<(String, usize)> {
        let suits = |class: &CountedClass| class.depth < depth && (class.is_dynamic || kind != "Leaked");
        let suitable: Vec<_> = (0..self.classes.len()).filter(|index| suits(&self.classes[*index])).collect();
        let dynamic = self.rng.choice(suitable)?;
        let declared = self.rng.choice(self.classes[dynamic].ancestors.clone())?;
        Some((format!("{kind}<T{declared}, T{dynamic}>"), dynamic))
    }
}
