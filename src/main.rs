//! The `vtinspect` command.

fn main() {}
