//! Who is at the other end of a connection. Every node calls the same URL, so only the kernel knows, and only Linux's
//! tells.

use std::fs;
use std::path::Path;

use rustix::process::Pid;

/// Which of these process groups holds the socket that leads `from` one port on loopback `to` another.
pub fn owner(from: u16, to: u16, groups: &[Pid]) -> Option<usize> {
    let inode = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().find_map(|table| inode(table, from, to))?;
    let socket = format!("socket:[{inode}]");
    let everyone = fs::read_dir("/proc").ok()?.flatten();
    let everyone = everyone.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    // Leaders come first, which nearly always saves looking at every process.
    groups.iter().copied().chain(everyone).find_map(|process| {
        let own = group_of(process)?;
        let place = groups.iter().position(|group| group.as_raw_pid() == own)?;
        let mut files = fs::read_dir(format!("/proc/{}/fd", process.as_raw_pid())).ok()?.flatten();
        files.any(|file| fs::read_link(file.path()).is_ok_and(|held| held == Path::new(&socket))).then_some(place)
    })
}

/// A kernel thread's is zero, which `getpgid` in rustix does not allow for.
fn group_of(process: Pid) -> Option<i32> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(2)?.parse().ok()
}

fn inode(table: &str, from: u16, to: u16) -> Option<String> {
    let [from, to] = [from, to].map(|port| format!(":{port:04X}"));
    fs::read_to_string(table).ok()?.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        // Of a connection that has closed, only a line without an inode is left.
        [_, local, remote, _, _, _, _, _, _, inode, ..] if inode != "0" => {
            (local.ends_with(&from) && remote.ends_with(&to)).then(|| inode.to_owned())
        }
        _ => None,
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn finds_the_group_that_holds_a_socket_and_no_other() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (from, to) = (socket.local_addr().unwrap().port(), socket.peer_addr().unwrap().port());
        let nobody = Pid::from_raw(i32::MAX).unwrap();
        assert_eq!(owner(from, to, &[nobody]), None);
        // In some containers, this process is in no group that it can see.
        if let Some(own) = group_of(rustix::process::getpid()).and_then(Pid::from_raw) {
            assert_eq!(owner(from, to, &[nobody, own]), Some(1));
        }
    }
}
