//! The nodes' data directories, and backups of them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::history::{NodeId, Time};
use crate::plan::{Action, Plan};

/// A directory must stand still while it is copied.
pub struct Directories {
    root: PathBuf,
    backups: RefCell<BTreeSet<(NodeId, Time)>>,
}

/// The moments to which the plan's steps take some directory back.
pub fn backup_times(plan: &Plan) -> BTreeSet<Time> {
    let times = plan.steps.iter().filter_map(|step| match step.action {
        Action::DiskLoss { lag, .. } | Action::RestoreDisk { lag: Some(lag), .. } => step.at.checked_sub(lag),
        _ => None,
    });
    times.map(|time| Time::ZERO + time).collect()
}

impl Directories {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), backups: RefCell::default() }
    }

    /// The folder for all of a node's files.
    pub fn home(&self, node: NodeId) -> PathBuf {
        self.root.join(format!("node-{}", node.0))
    }

    pub fn data(&self, node: NodeId) -> PathBuf {
        self.home(node).join("data")
    }

    fn backup(&self, node: NodeId, moment: Time) -> PathBuf {
        self.home(node).join(format!("backup-{}", moment.0))
    }

    pub fn back_up(&self, node: NodeId, moment: Time) -> io::Result<()> {
        self.backups.borrow_mut().insert((node, moment));
        copy(&self.data(node), &self.backup(node, moment))
    }

    /// From the last backup up to that moment. With none, the directory is left empty.
    pub fn restore(&self, node: NodeId, moment: Option<Time>) -> io::Result<()> {
        if self.data(node).exists() {
            fs::remove_dir_all(self.data(node))?;
        }
        let backups = self.backups.borrow();
        let latest = moment.and_then(|moment| backups.range((node, Time::ZERO)..=(node, moment)).next_back());
        latest.map_or(Ok(()), |&(_, taken)| copy(&self.backup(node, taken), &self.data(node)))
    }

    pub fn clone_data(&self, from: NodeId, to: NodeId) -> io::Result<()> {
        copy(&self.data(from), &self.data(to))
    }
}

/// Sockets and links are left out.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from).into_iter().take_while(|_| from.exists()) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
