//! Compiles one source file or header, to be inspected in place of a binary.

use std::path::Path;

use super::compiler::{Driver, Language, UnitSource, Workshop};
use super::installed::Installed;
use super::pkg_config::PackageFlags;
use super::probes::is_plain_code;
use super::recipes::Ingredients;
use super::units::{reason, with_other_standard};
use super::{Allowed, HeaderSource};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::loader::{Input, map_file};

/// The languages to try, by a file's extension.
fn languages(path: &Path) -> &'static [Language] {
    match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "c" => &[Language::C],
        "h" => &[Language::Cxx, Language::C],
        "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hp" | "hpp" | "hxx" | "h++" | "H" => &[Language::Cxx],
        _ => &[],
    }
}

pub fn is_source_or_header(path: &Path) -> bool {
    !languages(path).is_empty() && path.is_file() && Input::open_single(path).is_err()
}

/// Gives the object under the file's own name. `headers` are further folders that it may include from.
/// Those of `classes` that are instances of templates are laid out, even if the file does not use them.
pub fn compile_source(
    path: &Path,
    headers: HeaderSource,
    classes: &[String],
    diagnostics: &Diagnostics,
) -> Result<Input> {
    let named = [&[path.to_owned()], headers.folders].concat();
    let installed = Installed::find(&named, &Allowed::default().with(&headers.cflags.named_paths()))?;
    let package = PackageFlags::read(headers.roots);
    let ingredients =
        Ingredients { installed: &installed, roots: headers.roots, package: &package, user_flags: headers.cflags };
    let scratch = Scratch::folder().map_err(|cause| Error::file(path, format!("cannot be compiled: {cause}")))?;

    let mut first_failure = None;
    for language in languages(path) {
        match object_of(&ingredients, *language, classes, scratch.path()) {
            Ok(object) => return Input::parse(path, map_file(&object)?, diagnostics),
            Err(failure) => _ = first_failure.get_or_insert(failure),
        }
    }
    Err(Error::file(path, first_failure.unwrap_or_default()))
}

fn object_of(
    ingredients: &Ingredients,
    language: Language,
    classes: &[String],
    folder: &Path,
) -> std::result::Result<std::path::PathBuf, String> {
    let driver = Driver::find(language, None, &ingredients.driver_flags(language, &[]), folder)
        .map_err(|lack| format!("{lack}; name one in CC or CXX"))?;
    let graph = ingredients.graph(&driver);
    let recipe = ingredients.recipe(driver, &graph, &[]);
    let entries = &[ingredients.installed.files[0].path.as_path()];
    let instances = classes.iter().filter(|class| class.ends_with('>') && is_plain_code(class));
    let probes: Vec<_> = instances.map(|class| format!("static_assert(sizeof({class}) > 0, \"\");")).collect();
    let [unit, fuller] = [&[], &probes[..]].map(|probes| UnitSource { entries, probes });

    let mut workshop = Workshop::new(folder);
    let mut build = |recipe: &_| {
        workshop.preprocess(recipe, &unit)?;
        let object = (!probes.is_empty()).then(|| workshop.compile(recipe, &fuller).ok()).flatten();
        object.map_or_else(|| workshop.compile(recipe, &unit), Ok)
    };
    let object = build(&recipe).or_else(|complaints| match language == Language::Cxx && !recipe.names_standard() {
        true => build(&with_other_standard(&recipe, &complaints)).map_err(|_| complaints),
        false => Err(complaints),
    });
    object.map_err(|complaints| {
        let reason = reason(ingredients.installed, &complaints[0]);
        format!("does not compile ({reason}); give its flags and include folders with --cflags")
    })
}
