//! Opens the real store before a subject starts and closes it after a graceful shutdown, as `baton-node run` does.

use std::rc::Rc;
use std::sync::Arc;

use baton_engine::log::{Count, Index};
use baton_engine::store::StoreError;
use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
use baton_engine::wire::message;
use bytes::Bytes;
use futures::future::BoxFuture;

use super::open_store::OpenStore;
use crate::history::Target;
use crate::world::node::Pid;
use crate::world::node::write::WriteRequest;
use crate::world::state::{World, with};
use crate::world::subjects::{Registered, Running};

/// Makes each process of `subject` open the store first, and exit without starting the coordinator if that fails.
pub fn attach_real_store(subject: &mut Registered) {
    let start = Arc::clone(&subject.start);
    subject.start = Arc::new(move |boot| {
        let pid = boot.host.0;
        if with(|world| world.open_real_store(pid)) {
            Rc::new(SubjectWithStore { subject: start(boot), pid })
        } else {
            Rc::new(ExitingSubject)
        }
    });
}

impl World {
    /// Returns false if the store does not open. The process then exits in the same instant.
    fn open_real_store(&mut self, pid: Pid) -> bool {
        self.get_real_store(pid.node).open_store = None;
        match self.access_directory(pid.node, OpenStore::open) {
            Ok(store) => {
                let is_empty = store.get_count() == Count(0);
                self.get_real_store(pid.node).open_store = Some((pid.life, store));
                let init = WriteRequest::Append(Index(0), vec![message::init()]);
                match is_empty.then(|| self.write_real_store(pid, init)) {
                    Some(Err(error)) => {
                        self.exit_with_error(pid, &error, !self.node(pid.node).disk.fault_state.allows_writes())
                    }
                    _ => return true,
                }
            }
            Err(error) => self.exit_with_error(pid, &error, matches!(error, StoreError::Io(..))),
        }
        false
    }

    fn exit_with_error(&mut self, pid: Pid, error: &dyn std::error::Error, is_io_error: bool) {
        self.remark(Target::Node(pid.node), || format!("exits: {error}"));
        self.spawn(async move { with(|world| world.exit_process(pid, is_io_error)) });
    }

    fn close_real_store(&mut self, pid: Pid) {
        if let Some((_, store)) = self.get_real_store(pid.node).open_store.take() {
            self.access_directory(pid.node, move |_| store.close());
        }
    }
}

struct SubjectWithStore {
    subject: Rc<dyn Running>,
    pid: Pid,
}

macro_rules! delegate {
    ($($method:ident($($argument:ident: $kind:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self, $($argument: $kind),*) -> $output {
            self.subject.$method($($argument),*)
        }
    )*};
}

impl Running for SubjectWithStore {
    fn shutdown(&self) -> BoxFuture<'static, ()> {
        let (shutdown, pid) = (self.subject.shutdown(), self.pid);
        Box::pin(async move {
            shutdown.await;
            with(|world| world.close_real_store(pid));
        })
    }

    delegate! {
        claim() -> Claim;
        status() -> Status;
        poll_soon() -> ();
        submit(payload: Bytes) -> BoxFuture<'static, Outcome>;
        submit_forwarded(payload: Bytes) -> BoxFuture<'static, Outcome>;
        serve_backfill(from: Index, limit: u32) -> BoxFuture<'static, Option<Bytes>>;
        avoid_lock() -> BoxFuture<'static, ()>;
        seek_lock() -> BoxFuture<'static, ()>;
        hand_off() -> BoxFuture<'static, bool>;
    }
}

/// Takes the coordinator's role during the instant between a failed open and the end of the process.
#[derive(Clone)]
struct ExitingSubject;

impl Subject for ExitingSubject {
    fn claim(&self) -> Claim {
        Claim::None
    }

    fn status(&self) -> Status {
        Status::default()
    }

    async fn submit(&self, _: Bytes) -> Outcome {
        Outcome::Refused(Refusal::Stopped)
    }

    async fn submit_forwarded(&self, _: Bytes) -> Outcome {
        Outcome::Refused(Refusal::Stopped)
    }
}
