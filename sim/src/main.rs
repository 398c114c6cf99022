//! The `baton` command.

use std::process::ExitCode;

use baton_sim::world::Subjects;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    baton_sim::cli::main(&Subjects::builtin())
}
