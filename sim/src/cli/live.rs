//! `baton live`.
#![allow(clippy::disallowed_methods, reason = "a live run takes real time")]

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use baton_engine::config::duration;
use clap::Args;
use cpu_time::ProcessTime;

use super::flags::{self, Selection};
use super::progress::CONTROL;
use super::results::Output;
use super::{print, remark};
use crate::backend::BackendKind;
use crate::campaign::{CommandInputs, Extent, Outcome, Part, Sampling, Shard, Summary, quote_path};
use crate::live::{self, Adapter};
use crate::story;
use crate::world::Subjects;

const EXAMPLES: &str = "\
Examples:
  baton live leader-crash                          on baton-node
  baton live lost-reply --adapter my-node.toml     on another implementation
  baton live reports/latest/cases/progress-17.toml

It starts its own redis-server, and touches no other.";

const MAX_SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

/// Play a scenario in real time, against real processes and a real Redis
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Live {
    /// A file or a built-in name
    scenario: PathBuf,
    /// A file that says how to run another implementation; give one for each subject [default: baton-node]
    #[arg(long = "adapter", value_name = "FILE")]
    adapters: Vec<PathBuf>,
    /// The subject of every node that names none [default: the first adapter's, or the scenario's]
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// A Nitro config file, whose node.seq-coordinator timings and signing mode are used
    #[arg(long, value_name = "NITRO.json")]
    config: Option<PathBuf>,
    /// Fail if clients wait longer than this for an acknowledgement [default: the scenario's budget]
    #[arg(long, value_name = "TIME", value_parser = flags::parse_max_outage)]
    max_outage: Option<Duration>,
    /// Draws the load, the latencies and any random faults [default: a saved case's own, or 0]
    #[arg(long, value_parser = flags::seed)]
    seed: Option<u64>,
    /// How often each node is asked whether it is chosen
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = sample_interval)]
    sample: Duration,
    #[command(flatten)]
    output: Output,
}

fn sample_interval(text: &str) -> Result<Duration, String> {
    let interval = Some(flags::time(text)?).filter(|span| span.as_millis() > 0 && *span <= MAX_SAMPLE_INTERVAL);
    interval.ok_or_else(|| format!("give a time from 1ms to {}", duration::format(MAX_SAMPLE_INTERVAL)))
}

impl Live {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let (scenario, mut adapters) = (flags::one_scenario(&self.scenario)?, self.read_adapters(subjects)?);
        let subject = self.subject.clone().or_else(|| adapters.first().map(|first| first.subject.clone()));
        let selection = Selection {
            subject,
            config: self.config.clone(),
            max_outage: self.max_outage,
            backend: BackendKind::default(),
        };
        let setup = selection.setup(subjects)?;
        scenario.check(&setup.overrides, subjects)?;
        let plan =
            scenario.plan(self.seed.or(scenario.own_seeds().map(|own| own.first)).unwrap_or(0), &setup.overrides);

        adapters.push(Adapter::built_in());
        let live = live::Live { adapters, sample_interval: self.sample, logs: self.output.out.join("logs") };
        live.check(&plan).with_context(|| scenario.name.clone())?;
        let inputs = CommandInputs { scenario_sources: vec![scenario.source()], ..CommandInputs::default() };
        let directory = self.output.prepare(&inputs)?;
        let flags = self.spelled() + &selection.spelled();
        let command = format!("baton live {}{flags} --seed {}", quote_path(&self.scenario), plan.seed);
        remark(&format!("{command} ({}, and then time to settle)", duration::format(plan.duration)));

        let (started, cpu) = (Instant::now(), ProcessTime::now());
        let (run, sampling) = live.run(&plan, subjects, Arc::clone(&CONTROL))?;
        run.cut_short.iter().for_each(|why| remark(&format!("The run was cut short: {why}.")));
        let part = Part {
            scenarios: vec![scenario.name.clone()],
            first_seed: plan.seed,
            extent: Extent::Seeds(1),
            shard: Shard::WHOLE,
            interrupted: CONTROL.stop.load(Relaxed),
            live: Some(Sampling { flags, ..sampling }),
            command,
            jobs: 1,
            elapsed: started.elapsed(),
            cpu: cpu.elapsed(),
        };
        if !self.output.json {
            print(&story::tell(&scenario.name, &plan, &run.judged))?;
        }
        self.output.publish(&directory, Summary::of_live_run(&scenario, &plan, &run, setup, part))
    }

    fn read_adapters(&self, subjects: &Subjects) -> anyhow::Result<Vec<Adapter>> {
        let mut adapters: Vec<Adapter> = Vec::new();
        for path in &self.adapters {
            let adapter = Adapter::read(path, subjects)?;
            if adapters.iter().any(|earlier| earlier.subject == adapter.subject) {
                bail!("{}: an earlier --adapter is for the subject {} too", path.display(), adapter.subject);
            }
            adapters.push(adapter);
        }
        Ok(adapters)
    }

    fn spelled(&self) -> String {
        self.adapters.iter().map(|path| format!(" --adapter {}", quote_path(path))).collect()
    }
}
