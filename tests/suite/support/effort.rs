//! How much the seeded tests do. `cargo test` is quick, and `VTINSPECT_LONG=1`, which `.ci/run` sets, is thorough.

use std::env;
use std::str::FromStr;

pub fn is_long_run() -> bool {
    env::var_os("VTINSPECT_LONG").is_some_and(|value| value == "1")
}

pub fn quick_or_long<T>(quick: T, long: T) -> T {
    if is_long_run() { long } else { quick }
}

/// The number in a variable such as `VTINSPECT_SEED`, if it is set.
pub fn setting<T: FromStr>(name: &str) -> Option<T> {
    let value = env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}
