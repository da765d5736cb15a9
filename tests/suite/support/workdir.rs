//! A temporary directory in which to build, kept if the test fails.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Compiler, Outcome, tool, vtinspect_command};

pub struct Workdir(TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("vtinspect-test-").unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        self.write(to, self.bytes(from));
        fs::remove_file(self.path(from)).unwrap();
    }

    /// Runs vtinspect in this directory.
    pub fn vtinspect(&self, args: &[&str]) -> Outcome {
        Outcome::of(vtinspect_command(args).current_dir(self.root()))
    }

    /// The one class that vtinspect shows for these arguments.
    #[track_caller]
    pub fn class(&self, args: &[&str]) -> serde_json::Value {
        let mut report = self.vtinspect(&[args, &["--format", "json"]].concat()).json();
        assert_eq!(super::json::list(&report["classes"]).len(), 1, "{report}");
        report["classes"][0].take()
    }

    /// Copies a file of `fixtures/` here, under the same name.
    pub fn add_fixture(&self, name: &str) {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
        self.write(name, fs::read(fixtures.join(name)).unwrap());
    }

    /// Runs a tool, or a program built here (`./name`), and returns what it
    /// printed. It must succeed.
    pub fn run(&self, program: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        let mut command = Command::new(match program.strip_prefix("./") {
            Some(name) => self.path(name),
            None => tool(program),
        });
        command.args(args).current_dir(self.root());
        command.env("LC_ALL", "C").env_remove("DEBUGINFOD_URLS");
        let output = command.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Runs the compiler on `args`, which name both flags and inputs.
    pub fn compile(&self, compiler: Compiler, args: &[&str], output: &str) -> PathBuf {
        self.run(compiler.program(), [args, &["-o", output]].concat());
        self.path(output)
    }

    /// Builds one file of `fixtures/` as `a.out`.
    pub fn build_fixture(&self, compiler: Compiler, name: &str, flags: &[&str]) -> PathBuf {
        self.add_fixture(name);
        self.compile(compiler, &[&[name], flags].concat(), "a.out")
    }

    /// Builds source text as `output`.
    pub fn build_source(&self, compiler: Compiler, text: &str, flags: &[&str], output: &str) -> PathBuf {
        let source = format!("{output}.cpp");
        self.write(&source, text);
        self.compile(compiler, &[&[source.as_str()], flags].concat(), output)
    }
}

impl Drop for Workdir {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("kept {}", self.root().display());
        }
    }
}
