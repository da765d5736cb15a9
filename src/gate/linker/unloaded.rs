//! The libraries and interpreters that are missing, damaged or for another machine.

use std::collections::{BTreeMap, BTreeSet};

use super::process::{Process, Processes};
use crate::base::diagnostics::Diagnostics;
use crate::base::prose::{counted, some_of};
use crate::loader::{LibraryPlace, Needed};
use crate::model::{Conflict, Finding, FindingId, Findings, ForeignLibrary, Gap, Harm};

/// One finding, however many files need the library.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Absence<'a> {
    library: &'a str,
    rival: Option<ForeignLibrary>,
    is_interpreter: bool,
}

pub fn report_unloaded(all: &Processes, report: &mut Findings, diagnostics: &Diagnostics) {
    report_absences(all, report, diagnostics);
    report_incomplete(all, report);
    report_assumed_paths(all, report);
}

fn audited_file<'a>(all: &'a Processes, process: &Process) -> &'a String {
    &all.files[process.files[0]].linkage.file
}

fn report_absences(all: &Processes, report: &mut Findings, diagnostics: &Diagnostics) {
    let mut lacking = BTreeMap::<_, Vec<_>>::new();
    for process in &all.processes {
        for fault in &process.faults {
            let rival = match &fault.place {
                LibraryPlace::Damaged(damage) => {
                    diagnostics.warn_of(damage);
                    continue;
                }
                LibraryPlace::ForOtherMachine(path, machine) => Some(ForeignLibrary {
                    path: path.display().to_string(),
                    machine: machine.to_string(),
                    wanted: process.machine.to_string(),
                }),
                LibraryPlace::Nowhere | LibraryPlace::At(_) => None,
            };
            let absence = Absence { library: &fault.name, rival, is_interpreter: fault.is_interpreter() };
            lacking.entry(absence).or_default().push(process);
        }
    }
    report.findings.extend(lacking.into_iter().map(|(absence, processes)| library_missing(all, absence, &processes)));
}

fn library_missing(all: &Processes, absence: Absence, processes: &[&Process]) -> Finding {
    let Absence { library, rival, is_interpreter } = absence;
    let harm = match rival {
        Some(_) => Harm::breaking("it fails to load"),
        None if is_interpreter => Harm::risky("it starts only on a system that has one; give that system as --sysroot"),
        None => Harm::risky("it fails to load unless the library is elsewhere; audit them together, or give --sysroot"),
    };
    let user = |process: &&Process| match process.processor {
        Some(processor) => format!("{} on {processor}", audited_file(all, process)),
        None => audited_file(all, process).clone(),
    };
    let conflict = Conflict::Library { users: processes.iter().map(user).collect(), rival, is_interpreter };
    let mut finding = Finding::judged(FindingId::LibraryMissing, library, conflict, harm);
    finding.context.file_names = processes.iter().map(|process| audited_file(all, process).clone()).collect();
    finding
}

/// Any import that is left over may be one of the library that is not there.
fn report_incomplete(all: &Processes, report: &mut Findings) {
    let mut incomplete = BTreeMap::<_, BTreeSet<_>>::new();
    for process in &all.processes {
        let is_absent = |fault: &&Needed| !fault.is_interpreter() && !process.libraries.contains_key(&fault.name);
        let absent: Vec<_> = process.faults.iter().filter(is_absent).map(|fault| &fault.name).collect();
        if !absent.is_empty() {
            incomplete.entry(some_of(&absent)).or_default().insert(audited_file(all, process));
        }
    }
    for (absent, users) in incomplete {
        let what = format!("missing symbols of {}", counted(users.len(), "file"));
        let cure = "audit them together, or give --sysroot";
        report.skip(Gap::new(what, format!("{absent} cannot be loaded"), cure).about(users));
    }
}

fn report_assumed_paths(all: &Processes, report: &mut Findings) {
    let programs = all.processes.iter().filter(|process| process.is_program);
    let libraries: BTreeSet<_> = programs.flat_map(|process| &process.off_the_path).collect();
    if !libraries.is_empty() {
        let what = format!("that the dynamic linker finds {}", counted(libraries.len(), "library"));
        let cause = "they are taken from among the audited files, but no search path leads to them";
        report.skip(Gap::new(what, cause, "link with -rpath, or see that LD_LIBRARY_PATH names them").about(libraries));
    }
}
