//! Temporary files and folders, which go when they are dropped or the process is interrupted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::diagnostics::lock;

const PREFIX: &str = ".vtinspect-";
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Whoever makes, keeps or removes a scratch path holds this lock, so an interrupt sees each step whole.
static LIVE: Mutex<LivePaths> = Mutex::new(LivePaths { paths: BTreeSet::new(), wants_handler: false });

struct LivePaths {
    paths: BTreeSet<PathBuf>,
    /// The handler waits for the first scratch path: a run without one is better ended by the signal itself.
    wants_handler: bool,
}

/// Makes an interrupt remove every scratch path and end the process. A library must leave signals to its program.
pub fn remove_on_interrupt() {
    lock(&LIVE).wants_handler = true;
}

/// Whether a path, with its links resolved, will go with a temporary folder.
pub fn holds(path: &Path) -> bool {
    lock(&LIVE).paths.iter().any(|scratch| scratch.canonicalize().is_ok_and(|folder| path.starts_with(folder)))
}

/// Whether a path is named like our temporary files, of this process or another.
pub fn has_our_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

/// A temporary file, or a folder with all that it holds.
pub struct Scratch {
    path: PathBuf,
}

impl Scratch {
    /// An empty folder under `$TMPDIR`, which only its owner may enter.
    pub fn folder() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Self::register(|| Ok(((), builder.prefix(PREFIX).tempdir()?.keep()))).map(|((), scratch)| scratch)
    }

    /// An empty file in `folder`, with the permissions of any new file.
    pub fn file_in(folder: &Path) -> io::Result<(File, Self)> {
        Self::register(|| {
            Ok(tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| File::create_new(path))?.keep()?)
        })
    }

    fn register<T>(create: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut live = lock(&LIVE);
        if std::mem::take(&mut live.wants_handler) {
            // It declines where a signal is ignored, as under nohup, and that wish stands.
            let _ = ctrlc::try_set_handler(|| remove_all_and_exit());
        }
        let (created, path) = create()?;
        live.paths.insert(path.clone());
        Ok((created, Self { path }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Renames it, in one step, over whatever has that name.
    pub fn keep_as(self, name: &Path) -> io::Result<()> {
        let mut live = lock(&LIVE);
        fs::rename(self.path(), name)?;
        live.paths.remove(&self.path);
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = lock(&LIVE);
        if live.paths.remove(&self.path) {
            remove(&self.path);
        }
    }
}

/// The lock is never given back, so a thread that fails for want of its files waits in `drop`, and reports nothing.
fn remove_all_and_exit() -> ! {
    let live = lock(&LIVE);
    live.paths.iter().filter(|path| path.is_dir()).for_each(|folder| replace_by_file(folder));
    live.paths.iter().for_each(|path| remove(path));
    std::process::exit(INTERRUPTED)
}

/// Other threads still fill the folder, and would make it again. A file in its place stops them.
fn replace_by_file(folder: &Path) {
    const ATTEMPTS: usize = 100;
    let aside = folder.with_extension("gone");
    for _ in 0..ATTEMPTS {
        let is_replaced = fs::rename(folder, &aside).is_ok() && File::create_new(folder).is_ok();
        remove(&aside);
        if is_replaced {
            return remove(&aside);
        }
    }
}

/// Follows no link. A failure has nobody left to hear of it.
fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_goes_with_all_that_it_holds() {
        let scratch = Scratch::folder().unwrap();
        let path = scratch.path().to_owned();
        fs::create_dir(path.join("lib")).unwrap();
        fs::write(path.join("lib/a.so"), "").unwrap();
        drop(scratch);
        assert!(!path.exists());
    }

    #[test]
    fn a_file_goes_unless_it_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        drop(Scratch::file_in(folder.path()).unwrap());
        Scratch::file_in(folder.path()).unwrap().1.keep_as(&folder.path().join("kept")).unwrap();
        assert!(Scratch::file_in(folder.path()).unwrap().1.keep_as(&folder.path().join("no/such")).is_err());

        let names: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(names, ["kept"]);
    }
}
