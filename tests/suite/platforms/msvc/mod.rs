//! Compares vtinspect with clang on random hierarchies under Microsoft's ABI, as `differential/` does under Itanium's.

mod compare;
mod oracle;

use compare::MicrosoftComparison;
use oracle::MicrosoftOracle;

use crate::differential::tally::{Expectation, Tally};
use crate::generator::{Oddities, batches_with};
use crate::support::platforms::{WINDOWS_ARM64, WINDOWS_X64, WINDOWS_X86};
use crate::support::{Workdir, json::Classes};

/// What vtinspect is given.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    Both,
    Pdb,
    Rtti,
}

fn check(name: &str, flags: &[&str], link: &[&str], evidence: Evidence, oddities: Oddities) {
    let (mut tally, mut kept) = (Tally::default(), None);
    for (seed, mut hierarchy) in batches_with(2, oddities) {
        let work = Workdir::new();
        let oracle = MicrosoftOracle::ask(&work, &mut hierarchy, flags);
        work.build_pe(&["program.cpp"], &[flags, &["-std=c++17"]].concat(), link, "program.exe");
        if evidence == Evidence::Rtti {
            work.rename("program.pdb", "unseen");
        }
        let file = work.path(if evidence == Evidence::Pdb { "program.pdb" } else { "program.exe" });
        let (got, addresses) = (Classes::of(&file), work.mapped_symbols("program.map"));
        let comparison = MicrosoftComparison { oracle: &oracle, addresses: &addresses, evidence };
        for class in &hierarchy.classes {
            tally.add(
                &format!("{} of seed {seed}, in {}", class.name, file.display()),
                comparison.judge(&class.name, &got),
            );
        }
        kept = kept.or((tally.wrong() > 0).then_some(work));
    }
    tally.conclude(
        name,
        Expectation {
            required_percent: 100,
            has_vtables: evidence != Evidence::Pdb,
            least_compared_percent: 60,
            most_excused_percent: 15,
        },
    );
}

macro_rules! forms {
    ($($name:ident: $flags:expr, $link:expr, $evidence:ident, $oddities:ident;)+) => {$(
        #[test]
        #[cfg_attr(not(has_lld_link), ignore = "needs clang and lld-link")]
        fn $name() {
            check(stringify!($name), &$flags, &$link, Evidence::$evidence, Oddities::$oddities);
        }
    )+};
}

forms! {
    exact_x64: [WINDOWS_X64], [], Both, None;
    exact_x86: [WINDOWS_X86], [], Both, None;
    exact_arm64: [WINDOWS_ARM64], [], Both, None;
    without_rtti: [WINDOWS_X64, "-fno-rtti"], [], Both, None;
    folded: [WINDOWS_X64, "-ffunction-sections"], ["/opt:icf"], Both, None;
    pdb_alone_x64: [WINDOWS_X64], [], Pdb, None;
    pdb_alone_x86: [WINDOWS_X86], [], Pdb, None;
    rtti_alone_x64: [WINDOWS_X64], [], Rtti, None;
    rtti_alone_x86_fixed: [WINDOWS_X86], ["/fixed"], Rtti, None;
}
