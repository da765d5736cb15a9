//! `diff`, `check` and `audit` for Rust programs.

use std::path::{Path, PathBuf};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::workers::on_workers;
use crate::commands::check::{BaselineUse, CheckRequest};
use crate::commands::diff::{DiffRequest, DiffSide};
use crate::commands::gate::{Gate, read_config};
use crate::commands::headers::NamedHeaders;
use crate::model::rules::Config;
use crate::model::{Finding, FindingId, Findings, RunOutcome, Severity};
use crate::program::Options;
use crate::report::findings::worded;

/// How [`diff`], [`check`] and [`audit`] read and judge. The defaults are those of the command line.
///
/// ```
/// let mut options = vtinspect::CheckOptions::default();
/// options.fail_on = vtinspect::Severity::Risky;
/// options.headers.push("include".into());
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Where to look for debug information and libraries.
    pub reading: Options,
    /// A `vtinspect.toml`. [`check`] reads that of the current folder if there is none here.
    pub config: Option<PathBuf>,
    /// The least severity that fails.
    pub fail_on: Severity,
    /// Whether anything that was not checked fails too.
    pub strict: bool,
    /// The installed headers, in place of those of the config. For [`diff`] they are the new side's.
    pub headers: Vec<PathBuf>,
    /// For [`diff`]: the installed headers of the old side.
    pub old_headers: Vec<PathBuf>,
    /// For [`diff`]: the names or globs of the classes to compare, in place of the exports.
    pub classes: Vec<String>,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            reading: Options::default(),
            config: None,
            fail_on: Severity::Breaking,
            strict: false,
            headers: Vec::new(),
            old_headers: Vec::new(),
            classes: Vec::new(),
        }
    }
}

/// What [`diff`], [`check`] or [`audit`] found. The example of each shows it in use.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "a run that finds a break still returns `Ok`; look at its outcome"]
pub struct CheckReport {
    /// What the exit code of the command would say. No findings is not yet a pass: the run may be undecided.
    pub outcome: RunOutcome,
    /// The worst first.
    pub findings: Vec<ReportedFinding>,
    /// The findings that an allowance of the config covers.
    pub allowed: Vec<ReportedFinding>,
    /// What could not be examined, each with its cause and what to do about it.
    pub not_checked: Vec<String>,
}

/// One change, broken rule or conflict. The example of [`diff`] shows one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportedFinding {
    /// The stable name of its kind, such as `slot-moved`.
    pub id: &'static str,
    /// How bad it is.
    pub severity: Severity,
    /// The class, member, function or file that it is about.
    pub subject: String,
    /// What differs, and what that does to a client. The wording may change between releases.
    pub message: String,
    /// Where several files are judged, the one that it is in.
    pub file: Option<String>,
    /// The mangled names of the symbols concerned.
    pub symbols: Vec<String>,
    /// The source file, as the compiler saw its path, and the line.
    pub source: Option<(String, u64)>,
}

/// Says what the change from one binary, snapshot, folder or package to another does to old clients.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let build = |name: &str, source: &str| {
/// #     std::fs::write(folder.path().join("point.h"), source).unwrap();
/// #     let flags = ["-g", "-shared", "-fPIC", "-x", "c++", "point.h", "-o", name];
/// #     assert!(std::process::Command::new("g++").args(flags).current_dir(&folder).status().unwrap().success());
/// #     folder.path().join(name)
/// # };
/// use vtinspect::{CheckOptions, RunOutcome, Severity};
///
/// let old = build("old.so", "struct Point { int x, y; }; void show(Point*) {}");
/// let new = build("new.so", "struct Point { int y, x; }; void show(Point*) {}");
/// let report = vtinspect::diff(old, new, &CheckOptions::default())?;
///
/// assert_eq!(report.outcome, RunOutcome::Failed);
/// let moved = report.findings.iter().find(|finding| finding.subject == "Point::x").unwrap();
/// assert_eq!((moved.id, moved.severity), ("member-moved", Severity::Breaking));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn diff(old: impl AsRef<Path>, new: impl AsRef<Path>, options: &CheckOptions) -> Result<CheckReport> {
    let (old, new, config) = (old.as_ref(), new.as_ref(), options.named_config()?);
    let side = |path, paths| DiffSide {
        path,
        headers: NamedHeaders { paths, cflags: &config.cflags },
        finds_headers: true,
        sysroot: None,
    };
    let request = DiffRequest {
        old: side(old, &options.old_headers),
        new: side(new, if options.headers.is_empty() { &config.headers } else { &options.headers }),
        classes: &options.classes,
        opaque: &config.opaque,
        used_by: &[],
        options: &options.reading,
        discard: drop,
    };
    reported(|diagnostics| {
        let gate = options.gate().with_config(&config, FindingId::is_from_diff);
        Ok(gate.conclude(crate::commands::diff::diff(&request, diagnostics)?, diagnostics))
    })
}

/// Holds a binary to the layout rules and the baseline of a config.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let (program, config) = (folder.path().join("diamond"), folder.path().join("vtinspect.toml"));
/// # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/diamond.cpp");
/// # assert!(std::process::Command::new("g++").args(["-g", source, "-o"]).arg(&program).status()?.success());
/// std::fs::write(&config, "[[class]]\nname = 'Vertex3d'\nsize = 40")?;
/// let mut options = vtinspect::CheckOptions::default();
/// options.config = Some(config);
///
/// assert_eq!(vtinspect::check(&program, &options)?.outcome, vtinspect::RunOutcome::Passed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(file: impl AsRef<Path>, options: &CheckOptions) -> Result<CheckReport> {
    let config_path = options.config.as_deref().unwrap_or(Path::new("vtinspect.toml"));
    let config = read_config(config_path)?;
    let request = CheckRequest {
        file: Some(file.as_ref()),
        config: &config,
        config_path,
        headers: NamedHeaders { paths: &options.headers, cflags: &config.cflags },
        baseline: BaselineUse::AsItIs,
        options: &options.reading,
    };
    reported(|diagnostics| crate::commands::check::check(&request, options.gate(), diagnostics))
}

/// Finds where binaries disagree, within themselves or with their libraries. A path may be a folder or a package.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let build = |sources: [&str; 2]| {
/// #     std::fs::write(folder.path().join("a.cpp"), sources[0]).unwrap();
/// #     std::fs::write(folder.path().join("b.cpp"), sources[1]).unwrap();
/// #     let flags = ["-g", "-shared", "-fPIC", "a.cpp", "b.cpp"];
/// #     assert!(std::process::Command::new("g++").args(flags).current_dir(&folder).status().unwrap().success());
/// #     folder.path().join("a.out")
/// # };
/// let library = build(["struct S { int n; void f() {} }; void a(S s) { s.f(); }",
///                      "struct S { long n; void f() {} }; void b(S s) { s.f(); }"]);
/// let report = vtinspect::audit([library], &Default::default())?;
///
/// assert_eq!((report.findings[0].id, &*report.findings[0].subject), ("odr-violation", "S"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn audit(paths: impl IntoIterator<Item: AsRef<Path>>, options: &CheckOptions) -> Result<CheckReport> {
    let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    if paths.is_empty() {
        return Err(Error::usage("name at least one file to audit"));
    }
    let gate = options.gate().with_config(&options.named_config()?, FindingId::is_from_audit);
    reported(|diagnostics| {
        Ok(gate.conclude(crate::commands::audit::audit(&paths, &options.reading, diagnostics)?, diagnostics))
    })
}

impl CheckOptions {
    fn named_config(&self) -> Result<Config> {
        self.config.as_deref().map_or_else(|| Ok(Config::default()), read_config)
    }

    fn gate(&self) -> Gate {
        Gate {
            fail_on: self.fail_on,
            strict: self.strict,
            trusts_soname: false,
            allowances: Vec::new(),
            opaque: Vec::new(),
            extensible: Vec::new(),
        }
    }
}

fn reported(run: impl FnOnce(&Diagnostics) -> Result<Findings> + Send) -> Result<CheckReport> {
    let diagnostics = Diagnostics::default();
    let shown = |text: &str| diagnostics.shown(text);
    let report = worded(on_workers(|| run(&diagnostics)).map_err(|error| error.reworded(shown))?, shown);
    Ok(CheckReport {
        outcome: report.outcome,
        findings: report.findings.into_iter().map(reported_finding).collect(),
        allowed: report.allowed.into_iter().map(reported_finding).collect(),
        not_checked: report.not_checked,
    })
}

fn reported_finding(finding: Finding) -> ReportedFinding {
    let Finding { id, severity, subject, message, file, symbols, source, .. } = finding;
    let source = source.map(|source| (source.file, source.line));
    ReportedFinding { id: id.as_str(), severity, subject, message, file, symbols, source }
}
