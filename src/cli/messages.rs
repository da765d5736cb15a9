//! Standard error: progress, warnings, hints and the error.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::base::diagnostics::{Diagnostics, Progress};
use crate::base::error::Error;
use crate::base::limits;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Messages {
    bar: Arc<OnceLock<ProgressBar>>,
}

impl Messages {
    pub fn new() -> Self {
        crate::base::scratch::remove_on_interrupt();
        Self { bar: Arc::default() }
    }

    /// `None` unless standard error is a terminal.
    pub fn progress(&self) -> Option<Progress> {
        let (bar, start) = (self.bar.clone(), Instant::now());
        let report = move |task: &str, done: u64, total: u64| {
            if start.elapsed() < PATIENCE {
                return;
            }
            let bar = bar.get_or_init(|| {
                ProgressBar::new(total).with_style(
                    ProgressStyle::with_template("{msg} {bar:24} {percent}%").unwrap_or(ProgressStyle::default_bar()),
                )
            });
            // The bar leaves the screen between tasks, when results may be written.
            if done >= total {
                return bar.finish_and_clear();
            }
            if bar.is_finished() {
                bar.reset();
            }
            bar.set_length(total);
            bar.set_message(task.to_owned());
            bar.set_position(done);
        };
        std::io::stderr().is_terminal().then(|| Arc::new(report) as Progress)
    }

    pub fn finish(self, diagnostics: &Diagnostics, error: Option<&Error>) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
        let warnings = diagnostics.warnings();
        warnings.iter().take(limits::WARNINGS_SHOWN).for_each(|warning| say("warning", AnsiColor::Yellow, warning));
        if warnings.len() > limits::WARNINGS_SHOWN {
            say("warning", AnsiColor::Yellow, &format!("and {} more", warnings.len() - limits::WARNINGS_SHOWN));
        }
        error.inspect(|error| say("error", AnsiColor::Red, &diagnostics.shown(&error.to_string())));
        diagnostics.hints().iter().for_each(|hint| say("hint", AnsiColor::Cyan, hint));
    }
}

fn say(label: &str, color: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(color.into()));
    // There is nowhere left to report a closed standard error.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
}
