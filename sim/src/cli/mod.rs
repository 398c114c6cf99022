//! The `baton` command. A program with subjects of its own gets all of it by calling [`main`].

mod assess;
mod flags;
mod hangs;
mod list;
mod live;
mod progress;
mod recorded;
mod redis;
mod replay;
mod report;
mod results;
mod run;
mod shrink;
mod sweep;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::campaign::{Build, Outcome, escape_text};
use crate::world::Subjects;

const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  baton                                      the default campaign
  baton run --subject nitro --for 1m         search Nitro's protocol for a minute
  baton run --config nitro.json              test your own settings
  baton replay random --seed 17              tell one run as a story

Exit codes: 0 the invariants held, 1 a violation, 2 bad input, 3 inconclusive.";

/// Simulates a Redis sequencer coordinator under faults, and checks its invariants.
#[derive(Parser)]
#[command(name = "baton", version = Build::this().to_string(), after_help = EXAMPLES, max_term_width = 120)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Replay(replay::Replay),
    Live(live::Live),
    Shrink(shrink::Shrink),
    List(list::List),
    Report(report::Report),
    Verify(verify::Verify),
    Sweep(sweep::Sweep),
    Assess(assess::Assess),
    Redis(redis::Redis),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(baton completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Reads the process's arguments, and does what they say. With none, it runs the default campaign.
pub fn main(subjects: &Subjects) -> ExitCode {
    let arguments =
        if std::env::args_os().len() > 1 { Arguments::parse() } else { Arguments::parse_from(["baton", "run"]) };
    hangs::watch();
    report_result(execute(arguments.command, subjects)).into()
}

/// Prints the error, if there is one, and returns the exit code.
fn report_result(result: anyhow::Result<Outcome>) -> u8 {
    result.inspect_err(|error| remark(&format!("error: {error:#}"))).map_or(BAD_INPUT, Outcome::exit_code)
}

fn execute(command: Command, subjects: &Subjects) -> anyhow::Result<Outcome> {
    match command {
        Command::Run(command) => command.execute(subjects),
        Command::Replay(command) => command.execute(subjects),
        Command::Live(command) => command.execute(subjects),
        Command::Shrink(command) => command.execute(subjects),
        Command::List(command) => command.execute(subjects),
        Command::Report(command) => command.execute(subjects),
        Command::Verify(command) => command.execute(subjects),
        Command::Sweep(command) => command.execute(subjects),
        Command::Assess(command) => command.execute(),
        Command::Redis(command) => command.execute(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "baton", &mut script);
            print(&String::from_utf8_lossy(&script))?;
            Ok(Outcome::Passed)
        }
    }
}

/// Writes to standard output, with control characters escaped.
fn print(text: &str) -> io::Result<()> {
    unless_reader_left(io::stdout().write_all(escape_text(text).as_bytes()))
}

/// A reader that has seen enough, such as `head`, is no error and does not change the exit code.
fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Writes a line to standard error, whose failure there is nowhere to report.
fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_text(line));
}
