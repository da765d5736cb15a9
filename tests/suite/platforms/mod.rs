//! Binaries of Windows and macOS. The forms that follow the Itanium ABI are in `differential/matrix.rs` too.

mod apple;
mod calls;
mod companions;
mod gate;
mod loading;
mod msvc;
mod views;
mod windows;
