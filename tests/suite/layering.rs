//! Holds the source to the table of folders in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// Crates that know a file format or the terminal, and the only folders that may name them.
const CONFINED_CRATES: [(&str, &[&str]); 4] = [
    ("gimli", &["debug/dwarf", "loader/elf", "report/dwarf"]),
    ("object", &["loader/elf", "loader/pe", "loader/macho", "loader/packages", "report/dwarf"]),
    ("pdb2", &["debug/pdb", "loader/pe"]),
    ("clap", &["cli"]),
];

/// One row of the table.
struct Layer {
    /// As a path of modules: `itanium/layout`.
    name: &'static str,
    /// Beside the ground, which is every row that lists none.
    uses: Vec<&'static str>,
}

struct SourceFile {
    module: String,
    /// Without comments.
    code: String,
}

fn quoted(cell: &'static str) -> Vec<&'static str> {
    cell.split('`').skip(1).step_by(2).map(|name| name.trim_end_matches('/').trim_end_matches(".rs")).collect()
}

fn layers() -> Vec<Layer> {
    let rows = ARCHITECTURE.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let mut layers = Vec::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').collect();
        layers.extend(quoted(cells[1]).into_iter().map(|name| Layer { name, uses: quoted(cells[3]) }));
    }
    layers
}

fn sources() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let relative = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        SourceFile {
            module: relative.trim_end_matches(".rs").trim_end_matches("/mod").to_owned(),
            code: code.join("\n"),
        }
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

fn is_within(module: &str, folder: &str) -> bool {
    module.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The text after each place where a path starts with this word.
fn after_root<'a>(code: &'a str, root: &str) -> Vec<&'a str> {
    let start = format!("{root}::");
    let is_root = |at: &usize| !code[..*at].ends_with(is_word) && !code[..*at].ends_with("::");
    code.match_indices(&start).map(|(at, _)| at).filter(is_root).map(|at| &code[at + start.len()..]).collect()
}

/// Adds the paths of the tree at the start of `text`, such as `a::{b, c::d}`, and gives the text after it.
fn read_tree<'a>(from: &str, text: &'a str, paths: &mut Vec<String>) -> &'a str {
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = read_tree(from, rest.trim_start(), paths);
            rest = rest.trim_start_matches(|c| c != ',' && c != '}').trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let rest = text.trim_start_matches(is_word);
    let path = match &text[..text.len() - rest.len()] {
        "super" => parent(from).to_owned(),
        word => format!("{from}/{word}").trim_start_matches('/').to_owned(),
    };
    match rest.strip_prefix("::") {
        Some(deeper) => read_tree(&path, deeper, paths),
        None => {
            paths.push(path);
            rest
        }
    }
}

fn parent(module: &str) -> &str {
    module.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The paths that a file names, in `use` lines or in place. In its unit tests, `super` is the file itself.
fn imports(file: &SourceFile) -> Vec<String> {
    let product = &file.code.split("#[cfg(test)]\nmod tests {").next().unwrap().replace("pub(in crate::", "");
    let mut paths = Vec::new();
    after_root(product, "crate").into_iter().for_each(|tree| _ = read_tree("", tree, &mut paths));
    after_root(product, "super").into_iter().for_each(|tree| _ = read_tree(parent(&file.module), tree, &mut paths));
    paths
}

fn violations(file: &SourceFile, layers: &[Layer]) -> Vec<String> {
    let layer_of = |module: &str| layers.iter().position(|layer| is_within(module, layer.name));
    let Some(own) = layer_of(&file.module) else {
        let only_gathers =
            ["lib", "main"].contains(&&*file.module) || layers.iter().any(|layer| is_within(layer.name, &file.module));
        return Vec::from_iter((!only_gathers).then(|| format!("{} is in no row of the table", file.module)));
    };
    let may_use = |other: usize| {
        let is_listed = layers[own].uses.iter().any(|used| is_within(layers[other].name, used));
        other == own || other < own && (layers[other].uses.is_empty() || is_listed)
    };
    let wrong = imports(file).into_iter().filter(|path| !layer_of(path).is_some_and(may_use));
    wrong.map(|path| format!("{} uses {path}", file.module)).collect()
}

#[test]
fn imports_follow_the_documented_order() {
    let (layers, sources) = (layers(), sources());
    let wrong: Vec<_> = sources.iter().flat_map(|file| violations(file, &layers)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    for layer in &layers {
        assert!(sources.iter().any(|file| is_within(&file.module, layer.name)), "{} is not in src/", layer.name);
    }
}

#[test]
fn an_import_against_the_order_is_seen_however_it_is_written() {
    let wrong =
        |module: &str, code: &str| violations(&SourceFile { module: module.into(), code: code.into() }, &layers());
    assert_eq!(wrong("base/error", "use crate::{names, model::Class};"), ["base/error uses model/Class"]);
    assert_eq!(wrong("report/dot", "let x = crate::loader::map_file(path);"), ["report/dot uses loader/map_file"]);
    assert_eq!(wrong("debug/dwarf", "use super::pdb;"), ["debug/dwarf uses debug/pdb"]);
}

#[test]
fn formats_are_known_only_in_their_folders() {
    for file in sources() {
        for (name, folders) in CONFINED_CRATES {
            // A module of our own may be called `object` too.
            let is_own_module = file.code.contains(&format!("mod {name};"));
            let is_named = !after_root(&file.code, name).is_empty() && !is_own_module;
            let is_at_home = folders.iter().any(|folder| is_within(&file.module, folder));
            assert!(!is_named || is_at_home, "{} names the crate {name}", file.module);
        }
    }
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for file in sources() {
        for line in file.code.lines() {
            let line =
                line.trim_start_matches("pub(crate) ").trim_start_matches("pub(super) ").trim_start_matches("pub ");
            let declared =
                ["struct ", "enum ", "trait ", "type "].iter().find_map(|keyword| line.strip_prefix(keyword));
            if let Some(name) = declared.and_then(|rest| rest.split(|c| !is_word(c)).next()) {
                homes.entry(name.to_owned()).or_default().push(file.module.clone());
            }
        }
    }
    assert!(homes.contains_key("Class"));
    homes.retain(|_, modules| modules.len() > 1);
    assert!(homes.is_empty(), "{homes:?}");
}
