//! The threads that do the work.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::error::{Error, Result};
use crate::base::limits;

/// Threads with room on their stacks for the deepest class that we accept.
pub fn workers(jobs: Option<usize>) -> Result<ThreadPool> {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(limits::THREADS));
    let pool = ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(cores)).stack_size(limits::STACK_BYTES).build();
    pool.map_err(|cause| Error::usage(format!("cannot start threads ({cause}); try fewer with --jobs")))
}

/// Runs a call of the Rust API on one pool that all such calls share.
pub fn on_workers<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    static WORKERS: OnceLock<Result<ThreadPool>> = OnceLock::new();
    WORKERS.get_or_init(|| workers(None)).as_ref().map_err(Error::clone)?.install(work)
}
