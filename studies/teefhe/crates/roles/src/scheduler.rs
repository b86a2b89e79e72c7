//! The refresh service's scheduler (the paper's section 3.3): one queue, first come first served, and a pool of workers.
//!
//! It is outside the enclaves, and sees only ciphertexts. Unlike the paper's, it leaves the noise threshold to the nodes,
//! and a task takes its place in the queue when its ciphertext has arrived.
//!
//! A ciphertext that has to be refreshed is always admitted. Before a product, a node also offers an operand that has
//! used half of its noise budget. An offer is admitted while fewer than twice the number of workers are waiting. A node
//! waits for its refresh either way.

use std::{
    mem,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{Receiver, Sender, channel},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use study_host::Socket;
use teefhe_enclave::REFRESH;

/// From a node: may it have a refresh that it does not need yet? The answer is 1 or 0.
pub const OFFER: u8 = 0;
/// From a node: a ciphertext follows. The answer is a fresh one.
pub const REQUEST: u8 = 1;
/// From a node: it has finished.
pub const DONE: u8 = 2;

/// What the service has done.
#[derive(Debug, Default)]
pub struct Tally {
    /// For each refresh, early or not, the time from its request's first byte until its answer was sent.
    pub waits: Vec<Duration>,
    /// Refreshes that were admitted on an offer.
    pub early: usize,
    /// Offers that found the queue too long.
    pub declined: usize,
}

struct Task {
    command: Vec<u8>,
    answer: Sender<Result<Vec<u8>>>,
}

struct Queue {
    tasks: Mutex<Receiver<Task>>,
    /// Tasks that are admitted and have no worker yet, also while their ciphertext is on its way.
    waiting: AtomicUsize,
    /// An offer is admitted while fewer are waiting.
    idle_below: usize,
}

impl Queue {
    fn next(&self) -> Option<Task> {
        let task = self.tasks.lock().ok()?.recv().ok()?;
        self.waiting.fetch_sub(1, Relaxed);
        Some(task)
    }

    fn admit_early(&self) -> bool {
        let one_more = |waiting| (waiting < self.idle_below).then_some(waiting + 1);
        self.waiting.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    /// Answers one node until it has finished.
    fn attend(&self, node: &mut Socket, submit: Sender<Task>, ciphertext_bytes: usize) -> Result<Tally> {
        let (mut tally, mut admitted) = (Tally::default(), false);
        loop {
            match (node.byte()?, mem::take(&mut admitted)) {
                (OFFER, false) => {
                    admitted = self.admit_early();
                    *(if admitted { &mut tally.early } else { &mut tally.declined }) += 1;
                    node.write(&[admitted.into()])?;
                }
                (REQUEST, is_counted) => {
                    let since = Instant::now();
                    self.waiting.fetch_add((!is_counted).into(), Relaxed);
                    let (mut command, (answer, fresh)) = (vec![REFRESH; 1 + ciphertext_bytes], channel());
                    node.read(&mut command[1..])?;
                    submit.send(Task { command, answer })?;
                    node.write(&fresh.recv()??)?;
                    tally.waits.push(since.elapsed());
                }
                (DONE, false) => return Ok(tally),
                _ => bail!("a node does not follow the protocol"),
            }
        }
    }
}

/// Serves until every node has finished. A worker gives a command to its enclave, and returns what that tells.
pub fn serve<W: FnMut(&[u8]) -> Result<Vec<u8>> + Send>(
    nodes: &mut [Socket],
    workers: Vec<W>,
    ciphertext_bytes: usize,
) -> Result<Tally> {
    let (submit, tasks) = channel();
    let queue = &Queue { tasks: Mutex::new(tasks), waiting: 0.into(), idle_below: 2 * workers.len() };
    thread::scope(|scope| {
        for mut worker in workers {
            scope.spawn(move || {
                while let Some(task) = queue.next() {
                    task.answer.send(worker(&task.command)).ok();
                }
            });
        }
        let attend = |node: &'_ mut Socket, submit| {
            // A node that gets no answer must not wait for one.
            queue.attend(node, submit, ciphertext_bytes).inspect_err(|_| node.shut_down())
        };
        let threads = nodes.iter_mut().map(|node| (node, submit.clone()));
        let threads: Vec<_> =
            threads.map(|(node, submit)| scope.spawn(move || attend(node, submit))).collect();
        // The workers end with the last sender.
        drop(submit);
        threads.into_iter().try_fold(Tally::default(), |mut all, thread| {
            let tally = thread.join().map_err(|_| anyhow!("a node's thread broke off"))??;
            all.waits.extend(tally.waits);
            Ok(Tally { early: all.early + tally.early, declined: all.declined + tally.declined, ..all })
        })
    })
}
