//! Running a campaign in front of someone: progress on standard error, and Ctrl-C.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::{remark, report_result};
use crate::campaign::{Campaign, Control, Extent, Outcome, Summary, counted};
use crate::world::Subjects;

const REDRAW: Duration = Duration::from_millis(100);
/// Where there is no terminal, as in CI, a line is written after this many redraws.
const REDRAWS_A_LINE: u64 = 300;
/// What a shell reports for a process that SIGINT killed.
const KILLED: i32 = 130;
/// The time that a stopped campaign gets to save its results before the process may be ended.
pub(super) const SAVE_TIMEOUT: Duration = Duration::from_secs(2);

/// The first Ctrl-C or SIGTERM sets its `stop`, and the second ends the process.
pub(super) static CONTROL: LazyLock<Arc<Control>> = LazyLock::new(|| {
    let control = Arc::new(Control::default());
    let shared = control.clone();
    let on_signal = move || {
        if shared.stop.swap(true, Relaxed) {
            std::process::exit(KILLED);
        }
        remark("\nStopping, and keeping the results so far. Press Ctrl-C again to give them up.");
        // Delays a second signal, such as the one that `timeout` sends to its process group.
        thread::sleep(SAVE_TIMEOUT);
    };
    if let Err(error) = ctrlc::set_handler(on_signal) {
        remark(&format!("warning: Ctrl-C will not keep the results: {error}"));
    }
    control
});

/// Prints `header`, runs the campaign, and passes its summary to `publish`. If the campaign was stopped, the process
/// then exits without waiting for the runs in flight.
pub(super) fn run(
    campaign: &Campaign,
    subjects: &Subjects,
    header: &str,
    publish: impl FnOnce(Summary) -> anyhow::Result<Outcome>,
) -> anyhow::Result<Outcome> {
    let control: &Control = &CONTROL;
    remark(header);
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let display = scope.spawn(move || {
            let bar = ProgressBar::no_length();
            bar.set_style(ProgressStyle::with_template("{elapsed:>4} {bar:32} {msg}").expect("the template is valid"));
            for redraws in (1u64..).take_while(|_| finished.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout)) {
                show(&bar, campaign, control);
                if bar.is_hidden() && redraws.is_multiple_of(REDRAWS_A_LINE) {
                    remark(&bar.message());
                }
            }
            bar.finish_and_clear();
        });
        campaign.run_with_callback(subjects, control, |summary| {
            drop(running);
            let _ = display.join();
            let result = publish(summary);
            if control.stop.load(Relaxed) {
                std::process::exit(report_result(result).into());
            }
            result
        })?
    })
}

fn show(bar: &ProgressBar, campaign: &Campaign, control: &Control) {
    let (runs, findings) = (control.runs.load(Relaxed), control.findings.load(Relaxed));
    let mut message =
        format!("{}, {} with a violation", counted(runs, "run"), HumanCount(control.failed_runs.load(Relaxed)));
    let (position, length) = match campaign.extent {
        _ if findings > 0 => {
            message += &format!("; making {}", counted(findings, "case"));
            (control.findings_shrunk.load(Relaxed), findings)
        }
        Extent::For(budget) => (bar.elapsed().as_millis() as u64, budget.as_millis() as u64),
        _ => (runs, campaign.planned_runs().unwrap_or(u64::MAX)),
    };
    bar.set_length(length);
    bar.set_position(position);
    bar.set_message(message);
}
