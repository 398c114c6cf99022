//! Everything real that a run owns. Dropping it ends every process and deletes every directory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use futures::future::{LocalBoxFuture, pending};
use tempfile::TempDir;

use super::adapter::{Caller, PORT};
use super::directories::{Directories, backup_times};
use super::node::{Machine, Misread, Node, Remote};
use super::process::{Process, locate};
use super::proxy::{self, peers::Proxies};
use super::redis::{Origin, Servers};
use super::{Adapter, Live, Port, admit};
use crate::history::{self, NodeId, NodeSet, Time};
use crate::plan::{Action, ActionKind, Plan};
use crate::scenario::slug;
use crate::world::outside::{self, Outside, OutsideRedis, Running, Sleep, abandon, sleep};
use crate::world::{Application, Beside, Boot, Run};

const REDIS: &str = "redis-server";
/// How long a service manager waits before it starts a failed program again.
const RESTART_DELAY: Duration = Duration::from_secs(1);

pub struct Stage {
    adapters: Vec<Adapter>,
    sample_interval: Duration,
    logs: PathBuf,
    /// The port in the URL of each name.
    fronts: BTreeMap<String, Port>,
    proxies: Rc<Proxies>,
    nodes: RefCell<BTreeMap<NodeId, Arc<Node>>>,
    paused: RefCell<NodeSet>,
    /// The nodes that have ever answered.
    proven: RefCell<NodeSet>,
    machines: RefCell<BTreeMap<NodeId, Machine>>,
    redis: Servers,
    directories: Directories,
    backups_due: RefCell<BTreeSet<Time>>,
    failed_start: RefCell<Option<String>>,
    misread: Arc<Misread>,
    _folder: TempDir,
}

impl Stage {
    pub fn new(plan: &Plan, adapters: &[&Adapter], live: &Live) -> io::Result<Self> {
        adapters.iter().find_map(|adapter| adapter.missing_program()).map_or(Ok(()), |name| Err(not_found(name)))?;
        let program = locate(REDIS, Path::new(".")).ok_or_else(|| not_found(REDIS))?;
        clear_logs(&live.logs)?;
        let folder = TempDir::with_prefix("baton-live-")?;
        let origin = Origin { program, root: folder.path().to_owned(), log: live.logs.join("redis.log") };
        let fails_over = plan
            .steps
            .iter()
            .any(|step| matches!(step.action.kind(), ActionKind::RedisFailover | ActionKind::RedisDemote));
        Ok(Self {
            adapters: adapters.iter().copied().cloned().collect(),
            sample_interval: live.sample_interval,
            logs: live.logs.clone(),
            fronts: names(plan).map(|name| Ok((name.clone(), Port::reserve()?))).collect::<io::Result<_>>()?,
            proxies: Rc::new(Proxies::new(plan.steps.iter().any(admit::needs_callers))),
            nodes: RefCell::default(),
            paused: RefCell::default(),
            proven: RefCell::default(),
            machines: RefCell::default(),
            redis: Servers::start(origin, fails_over)?,
            directories: Directories::new(folder.path()),
            backups_due: RefCell::new(backup_times(plan)),
            failed_start: RefCell::default(),
            misread: Arc::default(),
            _folder: folder,
        })
    }

    pub fn redis_version(&self) -> String {
        self.redis.version.clone()
    }

    /// Why the run says nothing about the program, because the adapter does not fit it.
    pub fn misfit(&self, run: &Run) -> Option<String> {
        let misread = self.misread.get().filter(|_| run.judged.measures.acknowledged == 0);
        let misread = misread.map(|answer| format!("the adapter finds no index in a submission's answer: {answer:?}"));
        self.failed_start.take().or(misread)
    }

    fn port(&self, node: NodeId, name: &str) -> io::Result<std::net::SocketAddr> {
        self.machines.borrow_mut().entry(node).or_default().port(name).map(Port::address)
    }

    fn spawn(&self, adapter: &Adapter, boot: &Boot) -> io::Result<Arc<Node>> {
        let id = boot.env.node();
        let (home, data) = (self.directories.home(id), self.directories.data(id));
        let values = self.machines.borrow_mut().entry(id).or_default().prepare(adapter, boot, &home, &data)?;
        let log = self.logs.join(format!("node-{}.log", slug(&boot.env.name())));
        let process = Process::spawn(&mut adapter.start_command(&values, boot.ecdsa_key.is_some()), &log)?;
        self.proxies.started(id, process.group);
        let caller = Caller::new(adapter.clone(), values, process.group);
        let node = Arc::new(Node::new(process, caller, Arc::clone(&self.misread)));
        self.nodes.borrow_mut().insert(id, Arc::clone(&node));
        Ok(node)
    }

    /// A program may refuse to start without Redis, and is then started again.
    async fn launch(&self, adapter: &Adapter, boot: &Boot) -> io::Result<Arc<Node>> {
        let (env, config) = (boot.env, &boot.config);
        for url in [&config.redis_url, &config.new_redis_url].into_iter().filter(|url| !url.is_empty()) {
            proxy::redis::serve(env, self.port(env.node(), url)?, url)?;
        }
        let node = loop {
            let (node, was_troubled) = (self.spawn(adapter, boot)?, outside::is_redis_troubled());
            match node.boot().await {
                Ok(()) => break node,
                Err(_) if was_troubled || outside::is_redis_troubled() => node.process.kill(),
                Err(why) => return Err(io::Error::other(why)),
            }
            sleep(RESTART_DELAY).await;
        };
        if let Some(front) = self.fronts.values().find(|front| url(front) == config.my_url) {
            self.proxies.open(front.address(), env.node(), self.port(env.node(), PORT)?)?;
        }
        node.watch(env, self.sample_interval);
        self.proven.borrow_mut().set(env.node(), true);
        Ok(node)
    }

    /// Runs `work` while the node's files stand still.
    fn frozen<T>(&self, id: NodeId, work: impl FnOnce() -> T) -> T {
        let node = self.nodes.borrow().get(&id).filter(|_| !self.paused.borrow().contains(id)).cloned();
        node.iter().for_each(|node| node.process.pause());
        let result = work();
        node.iter().for_each(|node| node.process.resume());
        result
    }

    /// Whom a step will strike is not known yet, so every node is backed up.
    async fn take_backups(self: Rc<Self>, moments: BTreeSet<Time>) {
        for moment in moments {
            Sleep::until(moment).await;
            for node in self.proven.borrow().iter() {
                self.frozen(node, || self.directories.back_up(node, moment)).unwrap_or_else(abandon);
            }
        }
    }
}

impl Outside for Stage {
    fn url_of(&self, name: &str) -> Option<String> {
        self.fronts.get(name).map(url)
    }

    fn start(self: Rc<Self>, subject: &'static str, boot: Boot) -> LocalBoxFuture<'static, Rc<dyn Running>> {
        outside::spawn(Rc::clone(&self).take_backups(self.backups_due.take()));
        Box::pin(async move {
            let adapter = self.adapters.iter().find(|adapter| adapter.subject == subject);
            match self.launch(adapter.expect("every subject was checked for an adapter"), &boot).await {
                Ok(node) => return Rc::new(Remote(node)) as Rc<dyn Running>,
                Err(error) if self.proven.borrow().contains(boot.env.node()) => boot.env.died(error.to_string()),
                Err(error) => {
                    self.failed_start.replace(Some(format!("node {} does not start: {error}", boot.env.name())));
                    abandon(error);
                }
            }
            pending().await
        })
    }

    fn signal(&self, id: NodeId, state: history::Process) {
        self.paused.borrow_mut().set(id, state == history::Process::Paused);
        let Some(node) = self.nodes.borrow().get(&id).cloned() else { return };
        match state {
            history::Process::Started => {}
            history::Process::Paused => node.process.pause(),
            history::Process::Resumed => node.process.resume(),
            history::Process::Crashed | history::Process::Stopped => {
                node.process.kill();
                self.nodes.borrow_mut().remove(&id);
                self.proxies.ended(id);
            }
        }
    }

    fn reset(&self, node: NodeId) -> bool {
        self.proxies.reset(node)
    }

    fn restore(&self, node: NodeId, moment: Option<Time>) -> io::Result<()> {
        self.directories.restore(node, moment)
    }

    fn clone_directory(&self, from: NodeId, to: NodeId) -> io::Result<()> {
        self.frozen(from, || self.directories.clone_data(from, to))
    }

    fn redis(&self) -> &dyn OutsideRedis {
        &self.redis
    }
}

/// The run ends only once every log has been read again.
impl Application for Stage {
    fn start(&self, _: Beside) {}

    fn quiesce(&self) {
        self.nodes.borrow().values().for_each(|node| node.recheck());
    }

    fn settled(&self) -> bool {
        self.nodes.borrow().values().all(|node| !node.is_rechecking())
    }
}

fn url(front: &Port) -> String {
    format!("http://{front}")
}

/// Names on a list that are no node's get a port too, so that nobody is sent to another machine.
fn names(plan: &Plan) -> impl Iterator<Item = &String> {
    let listed = plan.steps.iter().filter_map(|step| match &step.action {
        Action::Priorities { order } => Some(order),
        _ => None,
    });
    plan.nodes.iter().map(|node| &node.name).chain(listed.flatten()).collect::<BTreeSet<_>>().into_iter()
}

/// Deletes the logs of an earlier run, and nothing else.
fn clear_logs(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let is_ours = |name: &str| name == "redis.log" || name.starts_with("node-") && name.ends_with(".log");
    let mut logs = fs::read_dir(folder)?.flatten().filter(|file| is_ours(&file.file_name().to_string_lossy()));
    logs.try_for_each(|file| fs::remove_file(file.path()))
}

fn not_found(program: &str) -> io::Error {
    let fix = match program {
        REDIS => "install it, as with `apt install redis-server` or `brew install redis`",
        "baton-node" => "build it with `cargo build --release -p baton-engine`",
        _ => "a path starts from the adapter's folder, and a name is looked for beside baton and on the PATH",
    };
    io::Error::new(io::ErrorKind::NotFound, format!("cannot find the program {program}: {fix}"))
}
