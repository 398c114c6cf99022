//! The `baton-node` command.

mod operate;
mod run;
mod sources;
mod sql;
mod status;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
pub use run::{RunArgs, stop_signal};
use sources::Sources;

use super::NodeError;
use crate::config::ConfigError;

const EXAMPLES: &str = "\
Examples:
  baton-node run --data-dir a --my-url http://127.0.0.1:8541 --redis-url redis://127.0.0.1:6379
  baton-node run --data-dir /var/lib/baton --listen :8547 --config nitro.json
  baton-node priorities set http://127.0.0.1:8541,http://127.0.0.1:8542 --redis-url redis://127.0.0.1:6379
  baton-node status --config nitro.json
  baton-node sql --config nitro.json \"SELECT name FROM sqlite_schema\"
  curl -d hello http://127.0.0.1:8541/messages

It exits with 0 on success, 1 on failure, and 2 on a bad option.";

/// Runs a sequencer node on Nitro's Redis protocol, and operates a cluster of them
#[derive(Parser)]
#[command(name = "baton-node", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a node. SIGTERM hands off, then exits
    #[command(after_help = run::MORE_HELP)]
    Run(RunArgs),
    #[command(flatten)]
    Operate(operate::Operation),
    /// Run a SQL write or a query on the cluster's replicated SQLite
    #[command(after_help = sql::MORE_HELP)]
    Sql(sql::SqlArgs),
    /// Check the options from a file, flags and variables, and print the result without its secrets
    Config(Sources<true>),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    conclude(async {
        match command {
            Command::Run(args) => run::run(args).await,
            Command::Operate(operation) => Ok(writeln!(io::stdout(), "{}", operation.perform().await?)?),
            Command::Sql(args) => Ok(writeln!(io::stdout(), "{}", args.perform().await?)?),
            Command::Config(sources) => {
                let options = serde_json::json!({ "node": { "seq-coordinator": sources.load()?.redacted() } });
                Ok(writeln!(io::stdout(), "{options:#}")?)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "baton-node", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    })
}

/// Runs a command on a new runtime, and prints its error, if any.
pub fn conclude(command: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    let ended = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| runtime.block_on(command));
    let Err(error) = ended else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    let is_bad_option =
        error.is::<ConfigError>() || matches!(error.downcast_ref(), Some(NodeError::Config(_) | NodeError::Signer(_)));
    ExitCode::from(1 + u8::from(is_bad_option))
}
