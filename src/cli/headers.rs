//! The flags that name the installed headers.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::model::flags::CompilerFlags;

#[derive(Args)]
pub struct HeaderArgs {
    /// The installed headers, as a folder or a package. CXX or CC compiles them, for the types and for what is public; repeats
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub headers: Vec<PathBuf>,
    /// More flags for compiling the headers, such as '-DGEO_TRACE -I../deps'; repeats
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = CompilerFlags::split)]
    cflags: Vec<CompilerFlags>,
}

impl HeaderArgs {
    /// Those of the command line come after those of a config, and so win.
    pub fn cflags_after(&self, of_config: &CompilerFlags) -> CompilerFlags {
        CompilerFlags([of_config].into_iter().chain(&self.cflags).flat_map(|flags| flags.0.clone()).collect())
    }

    pub fn cflags(&self) -> CompilerFlags {
        self.cflags_after(&CompilerFlags::default())
    }
}
