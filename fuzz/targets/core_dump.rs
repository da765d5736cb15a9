#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vtinspect::fuzzing::core_dump(bytes));
