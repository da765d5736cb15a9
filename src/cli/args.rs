//! The commands, and the flags that they share.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, ValueHint};

use super::inspect::InspectArgs;
use super::{audit, check, diff, heap, help, schema, snapshot};
use crate::base::error::Error;
use crate::program::Options;

const EXAMPLES: &str = "\
Examples:
  vtinspect ./a.out                     List the classes
  vtinspect ./a.out Vertex3d            Show a class's layout and vtables
  vtinspect ./a.out Vertex3d --at 0x18  Find the member at an offset
  vtinspect libgeo.so 'geo::*' --format json
  vtinspect diff old.so new.so          Find the ABI breaks
  vtinspect check libgeo.so             Hold it to vtinspect.toml";

/// Shows the class layouts and vtables that a C++ compiler built into a binary, and checks their ABI
#[derive(Parser)]
#[command(name = "vtinspect", version, before_help = EXAMPLES, max_term_width = 100)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub inspect: InspectArgs,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a binary's ABI as a baseline to commit
    #[command(before_help = snapshot::EXAMPLES)]
    Snapshot(snapshot::SnapshotArgs),
    /// Say what the change from one ABI to another does to old clients
    #[command(before_help = diff::EXAMPLES)]
    Diff(diff::DiffArgs),
    /// Hold a binary to layout rules and a baseline
    #[command(before_help = check::EXAMPLES)]
    Check(check::CheckArgs),
    /// Find where binaries disagree, within themselves or with their libraries
    #[command(before_help = audit::EXAMPLES)]
    Audit(audit::AuditArgs),
    /// Count the live objects in a core dump or a running process, and show what is at an address
    #[command(before_help = heap::EXAMPLES)]
    Heap(heap::HeapArgs),
    /// Print the JSON Schema of an output or a stored file
    #[command(before_help = schema::EXAMPLES)]
    Schema {
        /// What to describe
        document: schema::Document,
    },
    /// Print the completions for a shell
    #[command(
        before_help = "Examples:\n  vtinspect completions bash > ~/.local/share/bash-completion/completions/vtinspect"
    )]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the help of vtinspect or of one command
    #[command(before_help = "Examples:\n  vtinspect help diff")]
    Help {
        /// The command to explain
        command: Option<String>,
    },
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Common {
    /// How to write the result
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Write to FILE, atomically, in place of standard output
    #[arg(short, long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t)]
    pub color: Color,
    /// Do not send long text on a terminal to $PAGER
    #[arg(long, global = true)]
    pub no_pager: bool,
    /// Look for needed libraries and debug files under DIR in place of /
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = READING)]
    pub sysroot: Option<PathBuf>,
    /// The binary's debug file, PDB or dSYM, a dwz or .dwp file, or a library to take types from; repeats
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = READING)]
    pub debug_file: Vec<PathBuf>,
    /// Search DIR like /usr/lib/debug or a symbol store; repeats
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = READING)]
    pub debug_dir: Vec<PathBuf>,
    /// Ask the servers in DEBUGINFOD_URLS; without this nothing touches the network
    #[arg(long, global = true, help_heading = READING)]
    pub debuginfod: bool,
    /// The slice of a universal Mach-O file, such as arm64 or x86_64
    #[arg(long, global = true, value_name = "NAME", help_heading = READING)]
    pub arch: Option<String>,
    /// Neither read nor write the index that is kept of a large file
    #[arg(long, global = true, help_heading = READING)]
    pub no_cache: bool,
    /// Use N threads [default: one for each core, up to 8]
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), help_heading = READING)]
    pub jobs: Option<u8>,
}

const READING: &str = "Reading";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
    Dot,
    C,
    Dwarf,
    Markdown,
    Sarif,
}

impl Format {
    /// The error for a command that has no such format.
    pub fn refused(self, command: &str, offered: &str) -> Error {
        let name = format!("{self:?}").to_lowercase();
        Error::usage(format!("--format {name} is not for {command}; use {offered}"))
    }
}

#[derive(Debug, Clone, Copy, Default, ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

impl Color {
    pub fn write_global(self) {
        match self {
            Self::Auto => anstream::ColorChoice::Auto,
            Self::Always => anstream::ColorChoice::Always,
            Self::Never => anstream::ColorChoice::Never,
        }
        .write_global();
    }
}

impl Cli {
    /// Exits on bad usage. After a FILE, `check` or `diff` is the name of a class.
    pub fn from_arguments() -> Self {
        let glance = Self::command().ignore_errors(true).try_get_matches().ok();
        let file = glance.as_ref().and_then(|matches| matches.get_one::<PathBuf>("file"));
        file.inspect(|file| help::refuse_mistyped_command(file));
        let matches = help::local_definition().args_conflicts_with_subcommands(file.is_some()).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

impl Common {
    pub fn options(&self) -> Options {
        let options = Options {
            sysroot: self.sysroot.clone(),
            debug_files: self.debug_file.clone(),
            debug_dirs: self.debug_dir.clone(),
            debuginfod: self.debuginfod,
            arch: self.arch.clone(),
            ..Options::default()
        };
        options.keeping_indexes_in(index_folder().filter(|_| !self.no_cache))
    }
}

/// Where the indexes of large files are kept.
pub fn index_folder() -> Option<PathBuf> {
    // Only on Linux does the crate heed the variable.
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.has_root());
    Some(named.or_else(dirs::cache_dir)?.join("vtinspect"))
}
