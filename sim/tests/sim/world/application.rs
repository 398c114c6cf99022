//! An application beside each coordinator.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::subject::{Outcome, Subject};
use baton_engine::wire::message;
use baton_sim::backend::BackendKind;
use baton_sim::history::NodeId;
use baton_sim::plan::Action;
use baton_sim::world::{self, Application, Beside, Options, Subjects};
use bytes::Bytes;

use super::{assert_holds, midway, node, plan};

/// Submits the same bytes from every process, and reads them back.
#[derive(Default)]
struct Greeter {
    lives: RefCell<Vec<(u8, &'static str)>>,
    read_back: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Application for Greeter {
    fn start(&self, Beside { node, env, host, subject }: Beside) {
        self.lives.borrow_mut().push((node.0, "start"));
        let read_back = Arc::clone(&self.read_back);
        env.spawn(async move {
            let Outcome::Accepted(index) = subject.submit(Bytes::from_static(b"hello")).await else { return };
            host.grown_past(index.preceding()).await;
            let entries = host.read(index, 1).await.unwrap();
            read_back.lock().unwrap().extend(message::payload(&entries[0].json));
        });
    }

    fn ended(&self, node: NodeId) {
        self.lives.borrow_mut().push((node.0, "end"));
    }
}

#[test]
fn an_application_restarts_with_its_node_and_its_payloads_reach_the_log_unchanged() {
    let (greeter, plan) = (Rc::new(Greeter::default()), plan([midway(Action::Crash { node: node("c") })]));
    let backend = BackendKind::Fast.create();
    let run = world::run_on(backend, Some(greeter.clone()), &plan, &Subjects::builtin(), Options::default()).unwrap();
    assert_holds(&run, "application");
    assert_eq!(*greeter.lives.borrow(), [(0, "start"), (1, "start"), (2, "start"), (2, "end"), (2, "start")]);
    assert_eq!(*greeter.read_back.lock().unwrap(), [b"hello"; 4]);
}
