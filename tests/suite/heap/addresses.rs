//! What is at an address, against what the program put there.

use serde_json::{Value, json};

use super::Crash;
use crate::support::Compiler;
use crate::support::json::{list, named, text};

const PROGRAM: &str = r#"
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
struct Named { virtual ~Named() {} std::string name = "a name that is too long to be inline"; };
struct Timer { virtual ~Timer() {} virtual void fire() {} int due = -4711; };
struct Job : Named, virtual Timer {
  enum State { Idle, Busy } state = Busy;
  int level : 5; bool urgent = true; float share = 0.1f;
  std::string nasty = "\x1b[2J\n"; const char* literal = "in the binary";
  std::map<int, std::string> notes{{2, "two"}, {1, "one"}}; std::vector<short> steps{4, 5, 6};
  std::optional<long> some = 9, none;
  Timer* next = nullptr; Timer* gone = nullptr;
};
Timer* first;
int main() {
  auto *job = new Job, *next = new Job, *gone = new Job;
  first = job; job->level = -3; job->next = next; job->gone = gone;
  void** vptr = *(void***)first;
  printf("%p %p %p %p %p %p %p", first, job, &job->share, job->gone, vptr, vptr[2], next);
  fflush(stdout); delete gone; abort();
}"#;

fn check_values(crash: &Crash) {
    let report = crash.report(&[&crash.said[0]]);
    let object = &report["objects"][0];
    assert_eq!((text(&object["class"]), &object["address"]), ("Job", &json!(crash.number(1))));
    let member = |name| named(&object["members"], name);
    let values = ["name", "due", "state", "level", "urgent", "share", "nasty", "some", "none"]
        .map(|name| &member(name)["value"]);
    let expected = json!([
        "a name that is too long to be inline",
        -4711,
        "Busy",
        -3,
        true,
        0.1,
        "\\u{1b}[2J\\u{a}",
        9,
        "no value"
    ]);
    assert_eq!(json!(values), expected);

    let elements = |name| list(&member(name)["members"]).iter();
    assert_eq!(elements("steps").map(|step| &step["value"]).collect::<Vec<_>>(), [4, 5, 6]);
    assert_eq!(elements("notes").map(|note| &note["members"][1]["value"]).collect::<Vec<_>>(), ["one", "two"]);
    let to_base = format!("Job + {}", crash.number(0) - crash.number(1));
    assert_eq!(
        ["next", "gone", "literal"].map(|name| text(&member(name)["points_to"])),
        [&to_base, "freed block", "\"in the binary\""]
    );
}

fn referrers(answer: &Value) -> Vec<&str> {
    fn name(place: &Value) -> &str {
        place["symbol"].as_str().unwrap_or(text(&place["holder"]["at"][0]["path"]))
    }
    // The root of a map points back at it.
    let is_node = |place: &Value| text(&place["block"]["holds"]).starts_with("std::pair<const int");
    list(&answer["referrers"]).iter().filter(|place| place["region"] != "stack" && !is_node(place)).map(name).collect()
}

#[test]
#[cfg_attr(not(has_gdb), ignore = "needs gdb")]
fn an_address_gives_its_block_object_member_and_referrers() {
    let crash = Crash::of(PROGRAM, &["-g"]);
    check_values(&crash);

    let report = crash.report(&crash.said[2..].iter().map(String::as_str).collect::<Vec<_>>());
    let [member, freed, vptr, function, next] = list(&report["addresses"]) else { panic!("{report}") };
    assert_eq!((text(&member["holder"]["at"][0]["path"]), &member["block"]["used"]), ("share", &json!(true)));
    assert_eq!((&freed["block"]["used"], &freed["holder"]), (&json!(false), &Value::Null));
    assert_eq!([referrers(member), referrers(freed), referrers(next)], [["first"], ["gone"], ["next"]]);

    let base_offset = crash.number(0) - crash.number(1);
    assert_eq!(
        (text(&vptr["vtables"][0]["class"]), &vptr["vtables"][0]["located"][0]["vptr_offset"]),
        ("Job", &json!(base_offset))
    );
    assert_eq!(
        (text(&function["symbol"]), &function["vtables"][0]["located"][0]["slot"]),
        ("Timer::fire()", &json!(2))
    );

    // Bad queries cost only themselves.
    let outcome = crash.dir.vtinspect(&["heap", "core", "0x10", "0xzz", "Jop", &crash.said[0]]);
    outcome.says(1, &["0xzz is no address", "did you mean Job?"]);
    assert!(
        outcome.stdout.contains("0x10 is in no mapping") && outcome.stdout.contains("state = Busy"),
        "{}",
        outcome.stdout
    );
    assert!(!outcome.stdout.contains('\x1b'));
}

#[test]
#[cfg_attr(not(all(has_gdb, has_clang, has_libcxx)), ignore = "needs gdb, clang and libc++")]
fn the_values_are_the_same_with_clang_and_either_library() {
    for library in ["-stdlib=libstdc++", "-stdlib=libc++"] {
        check_values(&Crash::built_by(Compiler::Clang, PROGRAM, &["-g", library], &[]));
    }
}
