//! Preprocesses and compiles units in a temporary folder. Nothing is linked or run.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounded::{self, RunBounds};
use super::guard::{self, Allowed};
use super::messages::{self, Complaint, Culprit, ENTRIES_FILE, PROBES_FILE};
use super::{COMPILING, Driver, PREPROCESSING};
use crate::base::limits;
use crate::loader::map_file;

const PAST_LIMIT: &str = "the compiler crashed, or went past its limit of memory, time or output";

/// What a run takes from [`limits::COMPILER_WORK`].
const COST_OF_PREPROCESSING: usize = 1;
const COST_OF_COMPILING: usize = 4;
const COST_OF_REACHING_A_LIMIT: usize = 64;

/// A compiler with all its flags.
#[derive(Clone)]
pub struct Recipe {
    pub driver: Driver,
    pub flags: Vec<OsString>,
    pub allowed: Allowed,
}

impl Recipe {
    pub fn names_standard(&self) -> bool {
        self.flags.iter().chain(&self.driver.command).any(|flag| flag.as_encoded_bytes().starts_with(b"-std="))
    }
}

/// What one unit includes, and then asks. Each entry and each probe is one line.
pub struct UnitSource<'a> {
    pub entries: &'a [&'a Path],
    pub probes: &'a [String],
}

/// A unit after the preprocessor.
pub struct Expanded {
    /// With line markers and the definitions of macros.
    pub text: String,
    /// The files that went into it, without links.
    pub files: FxHashSet<PathBuf>,
}

/// At least one. The first is the one that is sure to be no consequence of another.
pub type Complaints = Vec<Complaint>;

pub struct Workshop<'a> {
    folder: &'a Path,
    work_done: usize,
    objects: usize,
}

impl<'a> Workshop<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, work_done: 0, objects: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work_done >= limits::COMPILER_WORK
    }

    pub fn preprocess(&mut self, recipe: &Recipe, unit: &UnitSource) -> Result<Expanded, Complaints> {
        self.work_done += COST_OF_PREPROCESSING;
        let output = self.folder.join("unit.i");
        let files = self.translate(recipe, unit, &["-E", "-dD"], &output, PREPROCESSING)?;
        let bytes = std::fs::read(&output).map_err(cannot_work)?;
        Ok(Expanded { text: with_plain_letters(&String::from_utf8_lossy(&bytes)), files })
    }

    /// Gives the object file. Preprocess the unit first: only a run that succeeds lists what `#embed` has read.
    pub fn compile(&mut self, recipe: &Recipe, unit: &UnitSource) -> Result<PathBuf, Complaints> {
        self.work_done += COST_OF_COMPILING;
        let assembly = self.folder.join("unit.s");
        self.translate(recipe, unit, &["-S"], &assembly, COMPILING)?;
        if guard::may_read_files(&map_file(&assembly).map_err(cannot_work)?) {
            return Err(vec![Complaint::forbidden("it has assembly that could read any file")]);
        }

        self.objects += 1;
        let object = self.folder.join(format!("unit-{}.o", self.objects));
        let mut arguments = [&recipe.driver.command[..], &recipe.flags].concat();
        arguments.extend(["-w".into(), "-c".into(), assembly.into(), "-o".into(), object.clone().into()]);
        match bounded::run(&arguments, COMPILING, self.folder).map_err(cannot_work)?.succeeded {
            true => Ok(object),
            false => Err(vec![Complaint::forbidden("it has assembly that the assembler refuses")]),
        }
    }

    /// Runs the compiler, and gives the files that it read. If one is forbidden, nothing that it said is passed on.
    fn translate(
        &mut self,
        recipe: &Recipe,
        unit: &UnitSource,
        stage: &[&str],
        output: &Path,
        bounds: RunBounds,
    ) -> Result<FxHashSet<PathBuf>, Complaints> {
        let (source, rule) = (self.folder.join("unit"), self.folder.join("unit.d"));
        std::fs::write(&source, unit.text()).and_then(|()| std::fs::write(&rule, "")).map_err(cannot_work)?;
        let mut arguments = [&recipe.driver.command[..], &recipe.flags].concat();
        let words = [&recipe.driver.own_flags(), stage, &["-H", "-MD", "-MT", "unit", "-MF"]].concat();
        arguments.extend(words.into_iter().map(OsString::from));
        arguments.extend([rule.clone().into(), "-o".into(), output.into(), source.clone().into()]);

        let ended = bounded::run(&arguments, bounds, self.folder).map_err(cannot_work)?;
        let said = ended.messages.ok_or_else(|| self.past_limit())?;
        let included = messages::inclusions(&said);
        let mut outermost = FxHashMap::default();
        included.iter().for_each(|inclusion| _ = outermost.entry(inclusion.file).or_insert(inclusion.outermost));
        let entry_of = |file: &Path| {
            let position = unit.entries.iter().position(|entry| Some(entry) == outermost.get(file));
            position.map_or(Culprit::Unknown, Culprit::Entry)
        };

        // A compiler that fails may remove the rule.
        let rule =
            if ended.succeeded || rule.exists() { std::fs::read(&rule).map_err(cannot_work)? } else { Vec::new() };
        let listed = messages::dependencies(&String::from_utf8_lossy(&rule));
        let read = included.iter().map(|inclusion| inclusion.file).chain(listed.iter().map(PathBuf::as_path));
        let (mut files, mut seen) = (FxHashSet::default(), FxHashSet::from_iter([source.as_path()]));
        for file in read.filter(|file| seen.insert(file)) {
            let Some(real) = recipe.allowed.resolve(file) else {
                let message = "it reads a file outside the folders of the headers and of the compiler; allow its folder with --cflags=-IFOLDER";
                return Err(vec![Complaint { culprit: entry_of(file), ..Complaint::forbidden(message) }]);
            };
            files.insert(real);
        }
        if ended.succeeded {
            return Ok(files);
        }

        let mut complaints = messages::complaints(&said, entry_of);
        // One without a line is the driver's own, about a compiler that died.
        complaints.retain(|complaint| complaint.place.as_ref().is_some_and(|place| place.line > 0));
        if !complaints.is_empty() {
            return Err(complaints);
        }
        let is_about_flag = |line: &&str| {
            ["unrecognized command", "unknown argument", "unsupported option"].iter().any(|words| line.contains(words))
        };
        Err(said.lines().find(is_about_flag).map_or_else(|| self.past_limit(), |line| vec![Complaint::forbidden(line)]))
    }

    fn past_limit(&mut self) -> Complaints {
        self.work_done += COST_OF_REACHING_A_LIMIT;
        vec![Complaint::forbidden(PAST_LIMIT)]
    }
}

/// gcc's preprocessor writes the `ö` of an identifier as `\U000000f6`, while symbols have the letter itself.
fn with_plain_letters(text: &str) -> String {
    let mut parts = text.split("\\U");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let letter = part.get(..8).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        match letter.filter(|letter| !letter.is_ascii()) {
            Some(letter) => plain.extend([letter].into_iter().chain(part[8..].chars())),
            None => plain.extend(["\\U", part]),
        }
    }
    plain
}

fn cannot_work(cause: impl std::fmt::Display) -> Complaints {
    vec![Complaint::forbidden(format!("the compiler cannot be run: {cause}"))]
}

impl UnitSource<'_> {
    fn text(&self) -> String {
        // gcc loads a precompiled `api.h.gch`, which can hold anything, only before the first token.
        let mut text = format!("typedef int vtinspect_start;\n#line 1 \"{ENTRIES_FILE}\"\n");
        for entry in self.entries {
            let [open, close] = if entry.is_absolute() { ['"', '"'] } else { ['<', '>'] };
            _ = writeln!(text, "#include {open}{}{close}", entry.display());
        }
        format!("{text}#line 1 \"{PROBES_FILE}\"\n{}\n", self.probes.join("\n"))
    }
}
