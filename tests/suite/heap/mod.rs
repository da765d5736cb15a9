//! `vtinspect heap`, on the cores of programs that say themselves what they hold.

mod addresses;
mod census;
mod damage;
mod generated;
mod generator;
mod sources;

use serde_json::Value;

use crate::support::json::{list, text};
use crate::support::{Compiler, Workdir};

/// A program that has aborted, with its core in the file `core`.
struct Crash {
    dir: Workdir,
    /// The words that it printed.
    said: Vec<String>,
}

impl Crash {
    fn of(source: &str, flags: &[&str]) -> Self {
        Self::built_by(Compiler::Gcc, source, flags, &[])
    }

    /// `settings` are variables for the program, such as `LD_PRELOAD=...`.
    fn built_by(compiler: Compiler, source: &str, flags: &[&str], settings: &[&str]) -> Self {
        let dir = Workdir::new();
        build(&dir, compiler, source, flags);
        Self::run_in(dir, settings)
    }

    fn run_in(dir: Workdir, settings: &[&str]) -> Self {
        let settings = settings.iter().map(|setting| format!("set environment {setting}"));
        let commands = settings.chain(["run >said.txt", "gcore core"].map(String::from));
        let options = ["-q", "-nx", "-batch", "-readnever", "./a.out"].map(String::from);
        dir.run("gdb", options.into_iter().chain(commands.map(|command| format!("-ex={command}"))));
        Self { said: dir.read("said.txt").split_whitespace().map(String::from).collect(), dir }
    }

    /// The JSON for these further arguments, from a run with nothing to warn of.
    #[track_caller]
    fn report(&self, args: &[&str]) -> Value {
        let report = self.dir.vtinspect(&[&["heap", "core", "--format", "json"], args].concat()).json();
        assert!(list(&report["warnings"]).is_empty(), "{}", report["warnings"]);
        report
    }

    fn number(&self, index: usize) -> u64 {
        let word = &self.said[index];
        word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16)).unwrap()
    }
}

fn build(dir: &Workdir, compiler: Compiler, source: &str, flags: &[&str]) {
    dir.add_fixture("heap/holders.h");
    let source = format!("#include <cstdio>\n#include <cstdlib>\n{source}");
    dir.build_source(
        compiler,
        &source,
        &[&["-std=c++17", "-w", "-pthread", "-Wl,--build-id"], flags].concat(),
        "a.out",
    );
}

/// The row of the census with this name; null if it has none.
fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows: Vec<_> = list(&report["census"]).iter().filter(|row| text(&row["name"]) == name).collect();
    assert!(rows.len() <= 1, "{rows:?}");
    rows.first().copied().unwrap_or(&Value::Null)
}

fn counts<const N: usize>(report: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| row(report, name)["count"].as_u64().unwrap_or(0))
}

/// A heap with each thing that must not count: freed objects, spare capacity and an expired shared object.
const SMALL_HEAP: &str = "
#include <memory>
#include <vector>
struct Left { virtual ~Left() {} long l = 1; };
struct Right { virtual ~Right() {} long r = 2; };
struct Both : Left, Right { char c = 3; };
struct Dot { virtual void draw() {} float x = 1; };
struct Client { virtual ~Client() {} long id = 4; };
struct Plain { long a = 1, b = 2, c = 3; };
std::vector<Right*> boths; std::vector<Dot> dots; std::vector<Plain*> plains;
std::vector<std::shared_ptr<Client>> clients; std::weak_ptr<Client> expired;
void fill() {
  for (int i = 0; i < 300; i++) {
    boths.push_back(new Both); plains.push_back(new Plain); clients.push_back(std::make_shared<Client>());
  }
  dots.resize(500); dots.resize(400); expired = clients[0]; clients[0].reset();
  for (int i = 0; i < 100; i++) { delete boths[3 * i]; boths[3 * i] = nullptr; }
}
";
const SMALL_NAMES: [&str; 4] = ["Both", "Dot", "Client", "Plain"];
const SMALL_COUNTS: [u64; 4] = [200, 400, 299, 300];

/// [`SMALL_HEAP`] with a `main` that ends in these statements.
fn small_heap_and(end: &str) -> String {
    format!("#include <unistd.h>\n{SMALL_HEAP}int main() {{ fill(); {end} }}")
}
