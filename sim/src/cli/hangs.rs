//! Ends the command when a subject never returns, since nothing else can stop its thread.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{process, thread};

use super::progress::{CONTROL, SAVE_TIMEOUT};
use super::remark;
use crate::campaign::Outcome;
use crate::world::{Hung, hung_runs};

const TIMEOUT_SECONDS: u32 = 60;

pub(super) fn watch() {
    thread::spawn(|| {
        loop {
            // Short sleeps, so that time for which the whole process is suspended does not count.
            (0..TIMEOUT_SECONDS).for_each(|_| thread::sleep(Duration::from_secs(1)));
            if let Some(Hung { subject, seed }) = hung_runs().first() {
                remark(&format!(
                    "\nerror: on seed {seed}, {subject} has not given control back for {TIMEOUT_SECONDS} s: one of its \
                     tasks loops or blocks without waiting"
                ));
                // A campaign saves its other runs and exits within this time.
                CONTROL.stop.store(true, Relaxed);
                thread::sleep(SAVE_TIMEOUT);
                process::exit(Outcome::Inconclusive.exit_code().into());
            }
        }
    });
}
