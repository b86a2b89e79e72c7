//! What every protocol has in common.

use std::{borrow::Cow, path::Path};

use anyhow::{Result, ensure};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use runner_protocol::{Stock, now_ns};

use crate::{Channel, Programmed, Schedule, ot::Refills};

/// All that is public about a computation, in the form that a protocol runs.
pub trait Function: Sized {
    /// Reads `batch` instances from a file. Without `owners`, the file says whose inputs are whose.
    fn read(
        path: &Path,
        owners: Option<&Owners>,
        receivers: Receivers,
        batch: u32,
        programmed: Programmed,
    ) -> Result<Self>;

    /// The bits that a party gives for all instances.
    fn input_bits(&self, party: Party) -> usize;

    /// Refuses an input of the wrong length.
    fn check_input(&self, party: Party, input: &Bits) -> Result<()> {
        let (bits, expected) = (input.len(), self.input_bits(party));
        ensure!(bits == expected, "party {} must give {expected} input bits, but gave {bits}", party as u8);
        Ok(())
    }

    /// The programming of each instance, if this party garbles gates from it, and else nothing. It is the function
    /// that a universal circuit hides, though a party gives it as its first input group.
    fn programming<'a>(&self, _: Party, _input: &'a Bits) -> Cow<'a, Bits> {
        Cow::default()
    }

    /// The same, from the programming that all instances share.
    fn repeated_programming(&self, _: Party, _one: Bits) -> Result<Bits> {
        Ok(Bits::default())
    }
}

/// Either party of one protocol. It lasts as long as its connection, and serves any number of evaluations.
pub trait ProtocolParty<F = Schedule>: Sized {
    /// What a setup leaves. The online phase uses it up, so it cannot serve twice.
    type Prepared<'a>;

    /// What its schedules must be made with.
    const PROGRAMMED: Programmed = Programmed::None;
    /// Whether it has a setup phase to report. If not, the whole evaluation is online.
    const HAS_SETUP: bool = true;
    /// Whether an evaluation without a barrier does that work only as it is needed, so that no moment ends it.
    const MIXES_SETUP: bool = false;

    /// Does the one-time work.
    fn connect(channel: &mut Channel, party: Party) -> Result<Self>;

    /// Does the work of one evaluation that needs only the function, and reads all its messages. Where the garbler
    /// hides the function in a universal circuit, that includes the [`Function::programming`].
    ///
    /// If no barrier follows, `early_input` has the input. A party may then send its first online message while the
    /// end of the setup is still under way, as three-halves does.
    fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        function: &'a F,
        programming: &Bits,
        early_input: Option<&Bits>,
    ) -> Result<Self::Prepared<'a>>;

    /// Does the rest, on an input that has passed [`Function::check_input`]. Returns the output if this party is owed it.
    fn online(
        &mut self,
        channel: &mut Channel,
        prepared: Self::Prepared<'_>,
        input: &Bits,
    ) -> Result<Option<Bits>>;

    /// The most hashes under one key so far, if the circuit's size does not tell.
    fn fixed_key_hashes(&self) -> Option<usize> {
        None
    }

    /// See [`Source::refills`](crate::ot::Source::refills).
    fn refills(&self) -> Option<Refills> {
        None
    }

    /// See [`Source::restock`](crate::ot::Source::restock).
    fn restock(&mut self, _: &mut Channel, _: Stock) -> Result<()> {
        Ok(())
    }
}

/// What a party has from one evaluation.
pub struct Evaluation {
    /// When its setup ended, if the protocol has one.
    pub setup_end_ns: Option<u64>,
    /// The output, if it is owed it.
    pub output: Option<Bits>,
}

impl Evaluation {
    /// Runs setup, and the online phase straight after it.
    pub fn run<F: Function, P: ProtocolParty<F>>(
        protocol: &mut P,
        channel: &mut Channel,
        function: &F,
        party: Party,
        input: &Bits,
    ) -> Result<Self> {
        function.check_input(party, input)?;
        let prepared = protocol.setup(channel, function, &function.programming(party, input), Some(input))?;
        let setup_end_ns = (P::HAS_SETUP && !P::MIXES_SETUP).then(now_ns);
        Ok(Self { setup_end_ns, output: protocol.online(channel, prepared, input)? })
    }
}
