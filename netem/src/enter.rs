//! Runs a role so that nothing of it can outlive the trial.
//!
//! The role's parent is the init process of a new PID namespace, and when that ends the kernel ends all that the
//! role started. It ends when the role does, or when the harness's end of the lifeline closes, as it does even
//! after `kill -9`. Being small, it also gives the role a true peak size: `ru_maxrss` survives `exec`.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Write,
    os::{
        fd::{AsFd, BorrowedFd, RawFd},
        unix::process::ExitStatusExt,
    },
    process::{self, Command},
    sync::Arc,
    thread,
};

use anyhow::{Context, Result};
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sched::{CloneFlags, setns, unshare},
    sys::{
        resource::{UsageWho, getrusage},
        wait::waitpid,
    },
    unistd::{ForkResult, close, fork},
};

#[derive(clap::Args)]
pub struct Args {
    /// An inherited descriptor of the network namespace.
    #[arg(long)]
    namespace: RawFd,
    /// An inherited write end of a pipe. It gets the role's start time, exit status and peak size as JSON.
    #[arg(long)]
    lifeline: RawFd,
    /// Keeps the normal priority.
    #[arg(long)]
    urgent: bool,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<()> {
    setns(adopt(args.namespace)?, CloneFlags::CLONE_NEWNET).context("cannot enter the network namespace")?;
    let lifeline = adopt(args.lifeline)?;
    unshare(CloneFlags::CLONE_NEWPID).context("cannot create a PID namespace")?;
    // SAFETY: this process has one thread.
    match unsafe { fork() }? {
        ForkResult::Parent { child } => Ok(waitpid(child, None).map(drop)?),
        ForkResult::Child => init(args, Arc::new(lifeline)),
    }
}

/// Replaces an inherited descriptor by one that the role will not inherit.
fn adopt(descriptor: RawFd) -> Result<File> {
    // SAFETY: the harness passes it open, and nothing else in this process knows of it.
    let copy = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
    close(descriptor)?;
    Ok(copy.into())
}

fn init(args: &Args, lifeline: Arc<File>) -> Result<()> {
    let watched = Arc::clone(&lifeline);
    thread::spawn(move || {
        // A pipe's write end reports an error, unasked, once it has no reader.
        while poll(&mut [PollFd::new(watched.as_fd(), PollFlags::empty())], PollTimeout::NONE).is_err() {}
        process::exit(1);
    });
    // Where memory runs out, the kernel is to end a role and not the harness.
    fs::write("/proc/self/oom_score_adj", "1000")?;
    if !args.urgent {
        yield_to_everything()?;
    }
    let started_ns = runner_protocol::now_ns();
    let status = Command::new(&args.command[0]).args(&args.command[1..]).status();
    let status = status.with_context(|| format!("cannot start {}", args.command[0].display()))?;
    let usage = serde_json::json!({
        "started_ns": started_ns,
        "exit_status": status.code(),
        "signal": status.signal(),
        "peak_rss_bytes": getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() * 1024,
    });
    Ok((&*lifeline).write_all(usage.to_string().as_bytes())?)
}

/// Puts this thread, and what it starts, under SCHED_IDLE. The delay line then gets a core the moment it needs
/// one, which raising its own priority could achieve only as root.
pub fn yield_to_everything() -> Result<()> {
    // SAFETY: `sched_param` is plain integers, for which zero is valid, and the call only reads it.
    let result = unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) };
    Errno::result(result).map(drop).context("cannot switch to SCHED_IDLE")
}
