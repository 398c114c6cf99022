//! `baton replay`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;

use super::flags::{self, Jobs, Selection};
use super::{print, remark, results, unless_reader_left};
use crate::campaign::{Campaign, Control, Digest, Extent, Outcome, Seeds, Setup, quote_path, write_file};
use crate::history::{Keep, Time};
use crate::plan::Plan;
use crate::report;
use crate::scenario::{self, Found, Scenario};
use crate::story::{self, Account, Filter, TraceError, TraceFormat, TraceSpool};
use crate::world::{self, Options, Run, Snapshot, Subjects};

const EXAMPLES: &str = "\
Examples:
  baton replay reports/latest/cases/progress-17.toml
  baton replay random --seed 17 --plan                       what the seed drew, as a scenario
  baton replay leader-crash --trace --host b --from 9s --to 16s
  baton replay leader-crash --at 12s                         every node's state and Redis's keys";

/// The most seeds of a case that are searched for its violation.
const MAX_OWN_SEEDS: usize = 1_000;

/// Tell one run as a story
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Replay {
    /// A file or a built-in name
    #[arg(default_value = scenario::DEFAULT)]
    scenario: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// A number, or a commit's hash [default: a saved case's own, or 0]
    #[arg(long, value_parser = flags::seed)]
    seed: Option<u64>,
    /// Print every event, Redis round trip and log line
    #[arg(long)]
    trace: bool,
    /// Trace only these: a node, a Redis server, clients, chain or cluster
    #[arg(long = "host", value_name = "NAME", value_delimiter = ',')]
    hosts: Vec<String>,
    /// Trace from this moment on
    #[arg(long, value_name = "TIME", value_parser = flags::time)]
    from: Option<Duration>,
    /// Trace up to this moment, and stop the run there
    #[arg(long, value_name = "TIME", value_parser = flags::time)]
    to: Option<Duration>,
    /// Stop at this moment, and show every node's state and Redis's keys
    #[arg(long, value_name = "TIME", value_parser = flags::time, conflicts_with = "out")]
    at: Option<Duration>,
    /// Print the run's plan as a scenario file, and do not run it
    #[arg(long, conflicts_with_all = ["trace", "hosts", "from", "to", "at", "json", "html", "svg", "out"])]
    plan: bool,
    /// Print JSON; a trace is one object a line
    #[arg(long)]
    json: bool,
    /// Also draw the run's timeline into this page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also draw the run's timeline into this picture
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Also save the run's results in this folder, as `baton run` does
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

/// The run of `seed`. Without one, the first of a case's own seeds that shows its violation, or else its first.
pub(super) fn choose_run(
    scenario: &Scenario,
    seed: Option<u64>,
    setup: &Setup,
    subjects: &Subjects,
) -> anyhow::Result<(Plan, Run)> {
    let plan = scenario.plan(choose_seed(scenario, seed, setup, subjects)?, &setup.overrides);
    let run = world::run(&plan, subjects, setup.options())?;
    Ok((plan, run))
}

fn choose_seed(scenario: &Scenario, seed: Option<u64>, setup: &Setup, subjects: &Subjects) -> anyhow::Result<u64> {
    scenario.check(&setup.overrides, subjects)?;
    let own = scenario.own_seeds().unwrap_or(Seeds { first: 0, count: 1, step: 1 });
    if let Some(found) = scenario.found().filter(|_| seed.is_none() && own.count > 1) {
        for seed in own.iter().take(MAX_OWN_SEEDS) {
            if shows(&world::run(&scenario.plan(seed, &setup.overrides), subjects, setup.options())?, found) {
                return Ok(seed);
            }
        }
    }
    Ok(seed.unwrap_or(own.first))
}

fn shows(run: &Run, found: &Found) -> bool {
    run.judged.verdicts.violation(found.invariant).is_some_and(|violation| violation.cause == found.cause)
}

impl Replay {
    pub fn execute(self, subjects: &Subjects) -> anyhow::Result<Outcome> {
        let (scenario, setup) = (flags::one_scenario(&self.scenario)?, self.selection.setup(subjects)?);
        let plan = scenario.plan(choose_seed(&scenario, self.seed, &setup, subjects)?, &setup.overrides);
        if self.plan {
            print(&Scenario::case(&scenario.name, &story::title(&scenario.name, &plan), &plan).source())?;
            return Ok(Outcome::Passed);
        }
        let options = Options { keep: Keep::Events, stop_at: self.get_stop_time(&plan), ..setup.options() };
        let run = if self.traces() {
            self.print_trace(&plan, subjects, options)?
        } else {
            world::run(&plan, subjects, options)?
        };
        let is_stopped = run.snapshot.is_some();
        let doubts = if is_stopped { Vec::new() } else { doubts(&scenario, &plan, &run) };
        let notes: Vec<_> = doubts.iter().cloned().chain(self.list_notes(&scenario, &run)).collect();
        self.show(&scenario, &plan, &run, &notes)?;
        if self.html.is_some() || self.svg.is_some() {
            // A traced run stores no events.
            let recorded = if self.traces() { &world::run(&plan, subjects, options)? } else { &run };
            self.write_timelines(&scenario.name, &plan, recorded)?;
        }
        if let Some(folder) = &self.out {
            results::save(&mut self.as_campaign(&scenario, &plan, setup).run(subjects, &Control::default())?, folder)?;
        }
        Ok(match (run.judged.verdicts.violations(), &doubts[..]) {
            ([_, ..], _) => Outcome::Failed,
            ([], [_, ..]) => Outcome::Inconclusive,
            ([], []) => Outcome::Passed,
        })
    }

    fn traces(&self) -> bool {
        self.trace || !self.hosts.is_empty() || self.from.is_some() || self.to.is_some()
    }

    /// `--to` stops the run, unless another output needs all of it. It does not stop a cluster that is settling after
    /// `duration`, which would then be judged as not having converged.
    fn get_stop_time(&self, plan: &Plan) -> Option<Time> {
        let needs_whole_run = self.html.is_some() || self.svg.is_some() || self.out.is_some();
        // The trace includes the events at `--to` itself.
        let after_trace = self.to.map(|to| to + Duration::from_nanos(1));
        self.at.or(after_trace.filter(|&end| end < plan.duration && !needs_whole_run)).map(|end| Time::ZERO + end)
    }

    fn list_notes(&self, scenario: &Scenario, run: &Run) -> Vec<String> {
        let (is_stopped, omitted_count) = (run.snapshot.is_some(), run.judged.omitted_event_count);
        let stop_note = (is_stopped && self.at.is_none())
            .then(|| format!("The run was stopped at {} (--to), so nothing after that was checked.", run.judged.ended));
        let case_note = scenario.found().filter(|found| !is_stopped && !shows(run, found)).map(|found| {
            format!("This case no longer reproduces: it was saved for {} ({}).", found.invariant, found.cause)
        });
        let omission_note = (omitted_count > 0).then(|| {
            format!(
                "The story omits {omitted_count} events to bound memory. All were checked, and --trace prints them."
            )
        });
        [stop_note, case_note, omission_note].into_iter().flatten().collect()
    }

    fn write_timelines(&self, name: &str, plan: &Plan, run: &Run) -> anyhow::Result<()> {
        if let Some(page) = &self.html {
            write_file(page, &report::run_page(name, plan, &run.judged))?;
        }
        if let Some(picture) = &self.svg {
            write_file(picture, &report::run_picture(name, plan, &run.judged))?;
        }
        Ok(())
    }

    fn show(&self, scenario: &Scenario, plan: &Plan, run: &Run, notes: &[String]) -> anyhow::Result<()> {
        let state = self.get_state(run)?;
        if self.traces() {
            notes.iter().for_each(|note| remark(note));
        }
        Ok(print(&match (self.traces(), self.json, state) {
            (true, _, None) => String::new(),
            (true, true, Some(state)) => format!("{}\n", json!({ "state": state })),
            (true, false, Some(state)) => format!("\n{state}"),
            (false, true, _) => format!("{:#}\n", as_json(scenario, plan, run, notes)),
            (false, false, _) => {
                let rest: String = state
                    .iter()
                    .map(|state| format!("\n{state}"))
                    .chain(notes.iter().map(|note| format!("{note}\n")))
                    .collect();
                story::tell(&scenario.name, plan, &run.judged) + &rest
            }
        })?)
    }

    fn print_trace(&self, plan: &Plan, subjects: &Subjects, options: Options) -> anyhow::Result<Run> {
        ensure!(self.to.is_none() || self.from <= self.to, "--from must not be later than --to");
        let filter = Filter { hosts: self.hosts.clone(), from: self.from, to: self.to };
        let spool = TraceSpool::new(filter, if self.json { TraceFormat::JsonLines } else { TraceFormat::Text });
        let run = world::run_traced(plan, subjects, options, spool.create_sink())?;
        self.get_state(&run)?;
        match spool.copy_to(&run.judged.cast, &mut io::stdout().lock()) {
            Err(TraceError::Io(error)) => unless_reader_left(Err(error))?,
            Err(error @ TraceError::UnknownHost { .. }) => return Err(error).context("--host"),
            result => result?,
        }
        Ok(run)
    }

    /// The state that `--at` asks for.
    fn get_state<'a>(&self, run: &'a Run) -> anyhow::Result<Option<&'a Snapshot>> {
        let describe_error = || format!("--at: the run is over at {}", run.judged.ended);
        self.at.map(|_| run.snapshot.as_ref().with_context(describe_error)).transpose()
    }

    fn as_campaign(&self, scenario: &Scenario, plan: &Plan, setup: Setup) -> Campaign {
        let (given, flags) = (quote_path(&self.scenario), self.selection.spelled());
        // `baton run` ignores `--seed` for a scenario that pins its own seeds.
        let (scenario, command) = match scenario.own_seeds() {
            Some(_) => {
                (scenario.clone().pin_seed(plan.seed), format!("baton replay {given}{flags} --seed {}", plan.seed))
            }
            None => (scenario.clone(), format!("baton run {given}{flags} --seed {} --seeds 1", plan.seed)),
        };
        Campaign {
            setup,
            first_seed: plan.seed,
            extent: Extent::Seeds(1),
            jobs: self.jobs.count(),
            command,
            ..Campaign::new(vec![scenario])
        }
    }
}

fn doubts(scenario: &Scenario, plan: &Plan, run: &Run) -> Vec<String> {
    let idle = scenario.required_steps().map(|(index, _)| index).filter(|&index| run.struck[index].is_none());
    let idle =
        idle.map(|index| format!("Step {} never took effect ({}).", index + 1, scenario::in_brief(&plan.steps[index])));
    run.cut_short.iter().map(|why| format!("The run was cut short: {why}.")).chain(idle).collect()
}

fn as_json(scenario: &Scenario, plan: &Plan, run: &Run, notes: &[String]) -> serde_json::Value {
    let mut tally = crate::campaign::Tally::default();
    tally.add(plan.seed, &run.judged);
    let mut object = json!(tally);
    let own = json!({
        "format": crate::campaign::Summary::FORMAT,
        "scenario": scenario.name,
        "subject": plan.subject,
        "seed": plan.seed,
        "history_digest": Digest(run.judged.digest),
        "violations": run.judged.verdicts.violations(),
        "reproduces": scenario.found().map(|found| shows(run, found)),
        "notes": notes,
        "story": Account::new(&run.judged).story,
        "state": run.snapshot,
    });
    for (key, value) in own.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}
