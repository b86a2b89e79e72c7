//! Runs a command so that nothing of it can outlive its caller, even after `kill -9`.
//!
//! When the command ends, the caller ends or SIGTERM arrives, it kills all that is left below it, and only then
//! ends itself. Unlike `enter`, it needs no namespace.

use std::{
    ffi::OsString,
    fs,
    os::unix::process::{CommandExt, parent_id},
    process::{self, Command},
};

use anyhow::{Context, Result, ensure};
use nix::{
    errno::Errno,
    sys::{
        prctl,
        signal::{SigSet, SigmaskHow, Signal, kill},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::{Pid, setpgid},
};

#[derive(clap::Args)]
pub struct Args {
    /// The caller's process id, which shows whether it has ended already.
    #[arg(long)]
    parent: u32,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Exits with the command's status, or as a shell does, with 128 plus the number of its signal.
pub fn run(args: &Args) -> Result<()> {
    let events = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM]);
    // A Ctrl-Z just before it leaves the caller's process group would stop it for good.
    let callers_mask = (events | Signal::SIGTSTP).thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    prctl::set_child_subreaper(true)?;
    prctl::set_pdeathsig(Signal::SIGTERM)?;
    ensure!(parent_id() == args.parent, "process {} is not, or no longer, the caller", args.parent);

    let (mut command, tether) = (Command::new(&args.command[0]), process::id());
    let follow = move || {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        if parent_id() != tether {
            return Err(Errno::ESRCH.into());
        }
        Ok(callers_mask.thread_set_mask()?)
    };
    // SAFETY: `follow` makes system calls and nothing else.
    let child = unsafe { command.args(&args.command[1..]).pre_exec(follow) }.spawn();
    let child = child.with_context(|| format!("cannot start {}", args.command[0].display()))?;
    // The command stays within reach of Ctrl-C and Ctrl-Z. This process must survive a signal to that group.
    setpgid(Pid::from_raw(0), Pid::from_raw(0))?;

    let status = wait_for(Pid::from_raw(child.id() as i32), &events);
    kill_descendants()?;
    process::exit(status?)
}

fn wait_for(child: Pid, events: &SigSet) -> Result<i32> {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(pid, status) if pid == child => return Ok(status),
            WaitStatus::Signaled(pid, signal, _) if pid == child => return Ok(128 + signal as i32),
            WaitStatus::StillAlive if events.wait()? == Signal::SIGTERM => return Ok(128 + libc::SIGTERM),
            _ => {}
        }
    }
}

/// One generation after another, as each becomes this process's children. So no process lives to see its own child
/// killed, and to record that as a failure.
fn kill_descendants() -> Result<()> {
    while waitpid(None, Some(WaitPidFlag::WNOHANG)) != Err(Errno::ECHILD) {
        let ids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        // `waitpid` succeeds for children alone, and their ids cannot be reused until they are reaped.
        let ended = |&pid: &Pid| match waitpid(pid, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => kill(pid, Signal::SIGKILL).is_ok(),
            other => other.is_ok(),
        };
        let generation: Vec<Pid> = ids.map(Pid::from_raw).filter(ended).collect();
        if generation.is_empty() {
            break;
        }
        for pid in generation {
            // An error says that it was reaped above.
            let _ = waitpid(pid, None);
        }
    }
    Ok(())
}
