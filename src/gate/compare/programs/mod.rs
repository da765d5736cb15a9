//! Judges a comparison for the programs that use the library.
//!
//! `leads.rs` notes what each program takes from a library while its surface is at hand. `verdicts.rs` goes by those
//! notes once the allowances have taken their findings.

mod leads;
mod verdicts;

pub use leads::{LeadTracer, ProgramContents, gaps_if_imported};
pub use verdicts::judge_programs;
