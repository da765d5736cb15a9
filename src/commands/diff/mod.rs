//! `diff`: what the change from one binary, snapshot, folder or package to another does to old clients.

mod libraries;
mod mirrors;
mod moved;
mod pairing;
mod programs;
mod sides;

use std::path::{Path, PathBuf};

use programs::{Programs, UsedBy};
pub(super) use sides::{Comparison, compare_sides};

use super::headers::NamedHeaders;
use super::side::Side;
use super::tree_headers::TreeHeaders;
use super::trees::{Tree, with_debug_packages};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::classes::Catalog;
use crate::loader::packages::Unpacked;
use crate::model::Findings;
use crate::model::rules::OpaqueType;
use crate::program::Options;

pub struct DiffRequest<'a> {
    pub old: DiffSide<'a>,
    pub new: DiffSide<'a>,
    /// Queries for the classes to compare in place of the exports.
    pub classes: &'a [String],
    pub opaque: &'a [OpaqueType],
    /// The programs, folders and packages to judge for. Without any, every possible client counts.
    pub used_by: &'a [PathBuf],
    /// With the debug files of both sides.
    pub options: &'a Options,
    /// Takes each binary once it has been compared.
    pub discard: fn(Catalog),
}

pub struct DiffSide<'a> {
    pub path: &'a Path,
    pub headers: NamedHeaders<'a>,
    /// Whether a folder or a package is searched for headers, if none are named.
    pub finds_headers: bool,
    /// In place of that of the options, and of the side itself if it is a folder or a package.
    pub sysroot: Option<&'a Path>,
}

/// A side that is ready to be read.
struct Prepared<'a> {
    path: &'a Path,
    tree: Option<Tree>,
    options: Options,
    has_named_headers: bool,
}

pub fn diff(request: &DiffRequest, diagnostics: &Diagnostics) -> Result<Findings> {
    // No import could be followed to a class that is compared alone.
    if let (Some(class), Some(program)) = (request.classes.first(), request.used_by.first()) {
        let cause = format!(
            "cannot be judged for the CLASS {class} alone; leave that out, or if it is a program, give it its own --used-by"
        );
        return Err(Error::new(ErrorKind::Usage, program, cause));
    }
    let mut unpacked = Unpacked::default();
    let options = with_debug_packages(request.options, &mut unpacked, diagnostics)?;
    let old = prepare(&request.old, &options, &mut unpacked, diagnostics)?;
    let new = prepare(&request.new, &options, &mut unpacked, diagnostics)?;
    let programs = Programs::load(request.used_by, &options, &mut unpacked, diagnostics)?;
    let used_by = programs.as_ref().map(|programs| UsedBy { programs, replaced: &[] });
    let comparison = Comparison { classes: request.classes, opaque: request.opaque, used_by, diagnostics };

    let mut report = compare_prepared(&old, &new, &options, comparison, request.discard)?;
    programs.inspect(|programs| programs.list_in(&mut report, diagnostics));
    Ok(report)
}

fn compare_prepared(
    old: &Prepared,
    new: &Prepared,
    options: &Options,
    comparison: Comparison,
    discard: fn(Catalog),
) -> Result<Findings> {
    if old.tree.is_some() || new.tree.is_some() {
        return libraries::compare_trees(old, new, comparison);
    }
    let [for_old, for_new] = [old, new].map(|side| side.options.only_for(side.path));
    let serves_a_side = |file| for_old.debug_files.contains(file) || for_new.debug_files.contains(file);
    if let Some(stray) = options.debug_files.iter().find(|file| !serves_a_side(file)) {
        return Err(Error::file(stray, "is the debug file of neither side; give the one from the same build"));
    }

    let sides = open_both([(old.path, &for_old), (new.path, &for_new)], comparison)?;
    let report = compare_sides(&sides, comparison);
    sides.into_iter().filter_map(Side::into_binary).for_each(discard);
    report
}

fn prepare<'a>(
    side: &DiffSide<'a>,
    options: &Options,
    unpacked: &mut Unpacked,
    diagnostics: &Diagnostics,
) -> Result<Prepared<'a>> {
    let tree = Tree::open(side.path, unpacked, diagnostics)?;
    let mut options = tree.as_ref().map_or_else(|| options.clone(), |tree| tree.with_debug_files(options));
    let own_root = tree.as_ref().map(|tree| tree.root.as_path());
    options.sysroot = side.sysroot.or(options.sysroot.as_deref()).or(own_root).map(Path::to_owned);
    options.check_folders()?;

    let has_named_headers = !side.headers.paths.is_empty();
    options.headers = match &tree {
        Some(tree) if side.finds_headers && !has_named_headers => {
            TreeHeaders::find(side.path, tree, unpacked, diagnostics).open(side.headers.cflags, diagnostics)
        }
        _ => side.headers.open(&Vec::from_iter(own_root.map(Path::to_owned)), unpacked, diagnostics)?,
    };
    Ok(Prepared { path: side.path, tree, options, has_named_headers })
}

fn open_both([old, new]: [(&Path, &Options); 2], comparison: Comparison) -> Result<[Side; 2]> {
    let open = |(path, options)| Side::open(path, options, comparison.diagnostics);
    let (old, new) = rayon::join(|| open(old), || open(new));
    let (old, new) = (old?, new?);

    // Debug information is read on demand, so the new side stays small until the old one is gone.
    let is_by_exports = comparison.classes.is_empty() && old.headers().is_none() && new.headers().is_none();
    let is_one_at_a_time = is_by_exports && old.is_large() && new.is_large();
    Ok([if is_one_at_a_time { old.condensed()? } else { old }, new])
}
