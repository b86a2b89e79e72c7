//! The enclave's side of the odd-round protocol (figure 6) and of its dual (section 5.2).
//!
//! Bob's first message names the terms, which the host is told too. For each odd round, the host's command is Alice's
//! input, and Bob's next message is his. The receivers then get a [`Fault`]'s byte and the output.

use alloc::vec::Vec;

use circuit_form::{Party, Receivers};
use enclave_platform::PlatformError;
use enclave_service::{ConnectionId, Outbox, Peer, Refusal, Service, secrecy};

use crate::{collect, oblivious};

/// Fills a buffer with secret randomness.
pub type Random<'a> = dyn FnMut(&mut [u8]) -> Result<(), Refusal> + 'a;

/// The functions of rounds 1, 3, 5 and so on. The value is the state that they carry from one to the next.
pub trait OddRounds: Sized {
    /// The first state, for terms that are public.
    fn agree(terms: &[u8]) -> Result<Self, Refusal>;

    /// The number of rounds, odd and even.
    fn rounds(&self) -> usize;

    /// Who gets each round's output: Alice, or in the dual protocol Bob.
    fn receivers(&self) -> Receivers;

    /// The lengths of Alice's and Bob's inputs to a round.
    fn input_bytes(&self, round: usize) -> [usize; 2];

    /// Evaluates a round on inputs of those lengths.
    fn evaluate(&mut self, round: usize, inputs: [&[u8]; 2], random: &mut Random)
    -> Result<Outcome, Refusal>;
}

/// A failure that depends on secrets, so that only the receivers may learn of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fault(pub u8);

impl Fault {
    /// All went well.
    pub const NONE: Self = Self(0);
    /// An index or a node does not exist.
    pub const OUT_OF_RANGE: Self = Self(1);
    /// The ORAM lost a block.
    pub const STASH_OVERFLOW: Self = Self(2);

    /// Becomes `fault` if `condition` holds, without branching.
    pub fn raise_if(&mut self, condition: bool, fault: Self) {
        self.0 = oblivious::select(condition, fault.0.into(), self.0.into()) as u8;
    }

    /// Returns `index` if it is below `count`. If not, it raises a fault and returns 0.
    pub(crate) fn within(&mut self, index: u64, count: usize) -> u64 {
        self.raise_if(index >= count as u64, Self::OUT_OF_RANGE);
        oblivious::select(index < count as u64, index, 0)
    }

    /// What went wrong, if anything did.
    pub fn cause(self) -> Option<&'static str> {
        match self {
            Self::NONE => None,
            Self::OUT_OF_RANGE => Some("an index or a node is out of range"),
            Self::STASH_OVERFLOW => Some("the ORAM's stash overflowed"),
            _ => Some("an unknown fault"),
        }
    }
}

/// A round's result. After a fault, the receivers get zeros in the place of the output.
pub struct Outcome {
    /// Its length must not depend on a secret.
    pub output: Vec<u8>,
    /// Whether the output is void.
    pub fault: Fault,
}

/// Serves one evaluation to one Bob.
pub struct Oracle<F>(Stage<F>);

enum Stage<F> {
    Waiting,
    Running(Running<F>),
    Over,
}

struct Running<F> {
    functions: F,
    bob: ConnectionId,
    round: usize,
    alices_input: Option<Vec<u8>>,
    /// A fault spoils the state, so it holds for all later rounds.
    fault: Fault,
}

const WRONG_LENGTH: Refusal = Refusal("an input has the wrong length for this round");
const OVER: Refusal = Refusal("the evaluation is over");

impl<F: OddRounds> Service for Oracle<F> {
    const PROTOCOL: &'static [u8] = b"bench2pc hybrid 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self(Stage::Waiting))
    }

    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        match &mut self.0 {
            Stage::Waiting => {
                secrecy::publish(message);
                let (functions, bob) = (F::agree(message)?, from.connection);
                self.0 = Stage::Running(Running {
                    functions,
                    bob,
                    round: 1,
                    alices_input: None,
                    fault: Fault::NONE,
                });
                out.tell(message)?;
                out.send(bob, &[])
            }
            Stage::Running(running) if running.bob != from.connection => {
                Err(Refusal("another party is being served"))
            }
            Stage::Running(running) => {
                let done = running.evaluate(message, out);
                // Dropping the state wipes it. After a refusal it may be half changed.
                if done.is_err() || running.round > running.functions.rounds() {
                    self.0 = Stage::Over;
                }
                done
            }
            Stage::Over => Err(OVER),
        }
    }

    fn command(&mut self, input: &[u8], _: &mut Outbox) -> Result<(), Refusal> {
        let running = match &mut self.0 {
            Stage::Waiting => return Err(Refusal("no terms have been named")),
            Stage::Running(running) => running,
            Stage::Over => return Err(OVER),
        };
        if running.alices_input.is_some() {
            return Err(Refusal("the host has given its input to this round"));
        }
        if input.len() != running.functions.input_bytes(running.round)[0] {
            return Err(WRONG_LENGTH);
        }
        // The host knows this input, but whoever shares the machine with it should not.
        secrecy::conceal(running.alices_input.insert(collect(input.iter().copied())?));
        Ok(())
    }
}

impl<F: OddRounds> Running<F> {
    fn evaluate(&mut self, bobs: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        let alices =
            self.alices_input.take().ok_or(Refusal("the host has not given its input to this round"))?;
        if bobs.len() != self.functions.input_bytes(self.round)[1] {
            return Err(WRONG_LENGTH);
        }
        let Outcome { mut output, fault } =
            self.functions.evaluate(self.round, [&alices, bobs], &mut |bytes| out.random(bytes))?;
        self.round += 2;
        self.fault.raise_if(fault != Fault::NONE, fault);
        let kept = oblivious::mask(self.fault == Fault::NONE) as u8;
        output.iter_mut().for_each(|byte| *byte &= kept);

        let receivers = self.functions.receivers();
        if receivers.include(Party::One) {
            out.send(self.bob, &[&[self.fault.0], &output])?;
        }
        if receivers.include(Party::Zero) {
            output.try_reserve_exact(1)?;
            output.insert(0, self.fault.0);
            // Alice is the host, and this is her output.
            secrecy::publish(&mut output);
            out.tell(&output)?;
        }
        Ok(())
    }
}
