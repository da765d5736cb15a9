//! The `vtinspect` command.

fn main() -> std::process::ExitCode {
    vtinspect::cli::run()
}
