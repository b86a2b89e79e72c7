//! Waits for a TCP port to open in another network namespace, without connecting to it.

use std::{
    fs::File,
    io::{self, Seek},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use nix::sched::{CloneFlags, setns};

const POLL: Duration = Duration::from_micros(250);

pub struct Listener {
    tables: Vec<File>,
    port: u16,
}

impl Listener {
    /// Leaves this thread in `namespace`. The tables stay that namespace's, wherever the thread goes next.
    pub fn watch(namespace: File, port: u16) -> Result<Self> {
        setns(namespace, CloneFlags::CLONE_NEWNET)
            .context("cannot enter the listener's network namespace")?;
        let mut tables = vec![File::open("/proc/thread-self/net/tcp")?];
        // A program may reach IPv4 through an IPv6 socket, and a kernel may have no IPv6.
        tables.extend(File::open("/proc/thread-self/net/tcp6").ok());
        Ok(Self { tables, port })
    }

    /// A socket in any state counts, since the program may have accepted another role and stopped listening.
    pub fn wait(self) -> Result<()> {
        let port = format!(":{:04X}", self.port);
        let is_ours = |line: &str| line.split_whitespace().nth(1).is_some_and(|local| local.ends_with(&port));
        loop {
            for mut table in &self.tables {
                table.rewind()?;
                if io::read_to_string(table)?.lines().any(is_ours) {
                    return Ok(());
                }
            }
            thread::sleep(POLL);
        }
    }
}
