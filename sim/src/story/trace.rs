//! Every event of a run, as text or as JSON lines.

use std::cell::RefCell;
use std::io::{self, BufWriter, Seek, Write};
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use tempfile::SpooledTempFile;

use super::describe::{self, CHAIN, CLIENTS, CLUSTER};
use crate::history::{Cast, Event, Judged, Time, TraceSink};

/// A longer trace goes to a temporary file.
const MAX_SPOOL_MEMORY_BYTES: usize = 16 << 20;

/// Which events to show.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Names of nodes or Redis servers, `clients`, `chain` or `cluster`. Empty means all. A node's name also selects
    /// what Redis applied for it and what clients sent to it.
    pub hosts: Vec<String>,
    pub from: Option<Duration>,
    pub to: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TraceFormat {
    #[default]
    Text,
    JsonLines,
}

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("this run has no host `{name}`; its hosts are {known}")]
    UnknownHost { name: String, known: String },
    #[error("cannot write the trace to a temporary file ({0}): narrow it with --from, --to or --host, or set TMPDIR")]
    Spool(io::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Serialize)]
struct JsonLine<'a> {
    at_ns: Time,
    host: &'a str,
    text: &'a str,
    /// Nodes and servers are numbered here, in the order of the run's cast.
    detail: &'a Event,
}

impl Filter {
    fn validate_hosts(&self, cast: &Cast) -> Result<(), TraceError> {
        let hosts = list_hosts(cast);
        match self.hosts.iter().find(|name| !hosts.contains(&name.as_str())) {
            Some(name) => Err(TraceError::UnknownHost { name: name.clone(), known: hosts.join(", ") }),
            None => Ok(()),
        }
    }

    fn get_start(&self) -> Time {
        Time::ZERO + self.from.unwrap_or_default()
    }

    fn matches_event(&self, cast: &Cast, at: Time, event: &Event) -> bool {
        let matches_host = |name: &String| {
            name == describe::host(cast, event)
                || describe::counterpart(event).is_some_and(|node| name == cast.name(node))
        };
        (self.get_start()..=self.to.map_or(Time::NEVER, |to| Time::ZERO + to)).contains(&at)
            && (self.hosts.is_empty() || self.hosts.iter().any(matches_host))
    }
}

/// Writes the stored events that pass the filter, one a line.
pub fn trace(run: &Judged, filter: &Filter, format: TraceFormat, out: &mut impl Write) -> Result<(), TraceError> {
    filter.validate_hosts(&run.cast)?;
    let mut writer = LineWriter { filter: filter.clone(), format, host_width: None, out };
    Ok(run.events.iter().try_for_each(|(at, event)| writer.write_event(&run.cast, *at, event))?)
}

struct LineWriter<W> {
    filter: Filter,
    format: TraceFormat,
    host_width: Option<usize>,
    out: W,
}

impl<W: Write> LineWriter<W> {
    fn write_event(&mut self, cast: &Cast, at: Time, event: &Event) -> io::Result<()> {
        if !self.filter.matches_event(cast, at, event) {
            return Ok(());
        }
        let (host, text) = (describe::host(cast, event), describe::clause(cast, at, event));
        if self.format == TraceFormat::JsonLines {
            serde_json::to_writer(&mut self.out, &JsonLine { at_ns: at, host, text: &text, detail: event })?;
            return writeln!(self.out);
        }
        let width =
            self.host_width.get_or_insert_with(|| list_hosts(cast).into_iter().map(str::len).max().unwrap_or(0));
        // A twin gets a longer name when it starts.
        *width = host.len().max(*width);
        writeln!(self.out, "{:>12.6}s {host:width$}  {text}", at.seconds(), width = *width)
    }
}

/// Collects a trace while the run proceeds, in constant memory.
///
/// The lines are spooled and not printed at once, because a blocked reader such as a pager would stall the run, which
/// then counts as hung.
#[derive(Clone)]
pub struct TraceSpool(Rc<RefCell<SpoolState>>);

struct SpoolState {
    writer: LineWriter<BufWriter<SpooledTempFile>>,
    error: Option<io::Error>,
}

impl TraceSpool {
    pub fn new(filter: Filter, format: TraceFormat) -> Self {
        let out = BufWriter::new(SpooledTempFile::new(MAX_SPOOL_MEMORY_BYTES));
        Self(Rc::new(RefCell::new(SpoolState {
            writer: LineWriter { filter, format, host_width: None, out },
            error: None,
        })))
    }

    pub fn create_sink(&self) -> TraceSink {
        let spool = self.clone();
        let write_event = move |cast: &Cast, at, event: &Event| {
            let state = &mut *spool.0.borrow_mut();
            if state.error.is_none() {
                state.error = state.writer.write_event(cast, at, event).err();
            }
        };
        TraceSink { start: self.0.borrow().writer.filter.get_start(), write_event: Box::new(write_event) }
    }

    /// Copies the lines to `out`. `cast` is that of the finished run, which has the names of its twins.
    pub fn copy_to(&self, cast: &Cast, out: &mut impl Write) -> Result<(), TraceError> {
        let SpoolState { writer, error } = &mut *self.0.borrow_mut();
        writer.filter.validate_hosts(cast)?;
        error.take().map_or_else(|| writer.out.rewind(), Err).map_err(TraceError::Spool)?;
        io::copy(writer.out.get_mut(), out)?;
        Ok(out.flush()?)
    }
}

fn list_hosts(cast: &Cast) -> Vec<&str> {
    let nodes = cast.nodes.iter().map(|node| node.name.as_str());
    nodes.chain(cast.servers.iter().map(String::as_str)).chain([CLIENTS, CHAIN, CLUSTER]).collect()
}
