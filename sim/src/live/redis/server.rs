//! One `redis-server`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use super::connection::Connection;
use super::keyspace::Keyspace;
use crate::live::Port;
use crate::live::process::{Process, command};
use crate::plan::Keep;

const PATIENCE: Duration = Duration::from_secs(30);
const LOOK_INTERVAL: Duration = Duration::from_millis(2);
const SNAPSHOT: &str = "dump.rdb";

/// Where servers come from, and where their files go.
pub struct Origin {
    pub program: PathBuf,
    pub root: PathBuf,
    pub log: PathBuf,
}

pub struct Server {
    process: Process,
    pub keyspace: Keyspace,
    pub port: Port,
}

impl Server {
    pub fn start(origin: &Origin) -> io::Result<Self> {
        let port = Port::reserve()?;
        let (process, keyspace) = launch(origin, &port)?;
        Ok(Self { process, keyspace, port })
    }

    /// `kill -9`, and a new process on the same port.
    pub fn restart(&mut self, origin: &Origin, keep: Keep) -> io::Result<()> {
        self.keyspace.admin.command(&[b"SAVE"])?;
        self.process.kill();
        if keep == Keep::None {
            fs::remove_file(folder(origin, &self.port).join(SNAPSHOT))?;
        }
        (self.process, self.keyspace) = launch(origin, &self.port)?;
        Ok(())
    }

    pub fn follow(&mut self, primary_port: u16) -> io::Result<()> {
        self.keyspace.admin.command(&[b"REPLICAOF", b"127.0.0.1", primary_port.to_string().as_bytes()]).map(drop)
    }

    pub fn await_sync(&mut self) -> io::Result<()> {
        let admin = &mut self.keyspace.admin;
        retry(&self.process, || expect(info(admin, "master_link_status")? == "up", "a replica does not sync"))
    }

    /// A replica refuses this while it loads its primary's data.
    pub fn promote(&mut self) -> io::Result<()> {
        retry(&self.process, || self.keyspace.admin.command(&[b"REPLICAOF", b"NO", b"ONE"]).map(drop))
    }

    /// A promotion changes `master_replid`, and keeps the data and the clients' connections.
    pub fn change_replication_id(&mut self) -> io::Result<()> {
        self.follow(self.port.number())?;
        self.promote()
    }

    pub fn version(&mut self) -> io::Result<String> {
        info(&mut self.keyspace.admin, "redis_version")
    }
}

fn folder(origin: &Origin, port: &Port) -> PathBuf {
    origin.root.join(format!("redis-{}", port.number()))
}

fn launch(origin: &Origin, port: &Port) -> io::Result<(Process, Keyspace)> {
    let folder = folder(origin, port);
    fs::create_dir_all(&folder)?;
    let mut command = command(&origin.program);
    command.args(["--bind", "127.0.0.1", "--port", &port.number().to_string(), "--save", "", "--dbfilename", SNAPSHOT]);
    command.args(["--notify-keyspace-events", "EA", "--repl-diskless-sync-delay", "0", "--dir"]).arg(&folder);
    let process = Process::spawn(&mut command, &origin.log)?;
    let admin = retry(&process, || {
        let mut admin = Connection::open(port.address())?;
        expect(is_in(&mut admin, &folder)?, "another server has taken its port")?;
        admin.command(&[b"DBSIZE"]).map(|_| admin)
    })?;
    Ok((process, Keyspace::new(admin, Connection::open(port.address())?)?))
}

/// Nothing is written to a server until it has shown that it is the one that was started.
fn is_in(admin: &mut Connection, folder: &Path) -> io::Result<bool> {
    let reply = admin.command(&[b"CONFIG", b"GET", b"dir"])?;
    Ok(reply.strings().nth(1) == Some(folder.canonicalize()?.as_os_str().as_encoded_bytes()))
}

fn info(admin: &mut Connection, field: &str) -> io::Result<String> {
    let reply = admin.command(&[b"INFO"])?;
    let text = String::from_utf8_lossy(&reply.0);
    Ok(text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap_or_default().to_owned())
}

fn expect(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}

fn retry<T>(process: &Process, mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match (attempt(), process.exit()) {
            (_, Some(exit)) => return Err(io::Error::other(exit)),
            (Err(_), None) if Instant::now() < deadline => thread::sleep(LOOK_INTERVAL),
            (result, None) => return result,
        }
    }
}
