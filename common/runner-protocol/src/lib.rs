//! A role's side of the runner protocol, which `docs/backends.md` specifies.
//!
//! Depends on no other part of the project. The steps are types, so they cannot be taken out of order:
//! [`ready`], [`Go::wait`], [`Go::report`]. A role that can evaluate again on its connections calls [`repeat`],
//! or [`serve`] if it also pauses at the barrier or has a stock of OTs.
#![forbid(unsafe_code)]

mod bits;

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufWriter, Read, Write},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use nix::{
    errno::Errno,
    sys::{prctl, time::TimeSpec},
    time::{ClockId, ClockNanosleepFlags, clock_nanosleep},
};
use serde::Serialize;

pub use bits::BitString;

/// The protocol's version.
pub const VERSION: u32 = 1;

/// `CLOCK_MONOTONIC` in nanoseconds, which all roles and the harness share.
pub fn now_ns() -> u64 {
    Duration::from(ClockId::CLOCK_MONOTONIC.now().expect("Linux has a monotonic clock")).as_nanos() as u64
}

/// When something began and ended, from [`now_ns`].
pub type Span = [u64; 2];

/// Runs `work` and returns its span too.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Span)> {
    let start = now_ns();
    let value = work()?;
    Ok((value, [start, now_ns()]))
}

/// Runs `work`, and notes its span in a field of a [`Report`].
pub fn spanning<T>(span: &mut Option<Span>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (value, measured) = timed(work)?;
    *span = Some(measured);
    Ok(value)
}

/// What a role tells the harness. A role leaves out what it has no part in.
#[derive(Default, Serialize)]
pub struct Report {
    /// The output bits, if the role is owed them.
    pub output: Option<BitString>,
    /// Connecting, plus attestation or base OTs.
    pub one_time_ns: Option<Span>,
    /// Reading and building the circuit.
    pub load_ns: Option<Span>,
    /// From `go` until the role has its output, or has done its part.
    pub total_ns: Option<Span>,
    /// The end of the work that needs no input.
    pub setup_end_ns: Option<u64>,
    /// Bytes written to the links since `go`.
    pub sent_bytes: Option<u64>,
    /// Bytes read from the links since `go`.
    pub received_bytes: Option<u64>,
    /// Whether the role allows for a peer that begins the evaluation while the role is not yet ready.
    pub starts_cold: bool,
    /// Whether it answers [`Request::Prepare`].
    pub pauses: bool,
    /// Whether work that needs no input is mixed into the evaluation, so that no moment ends the setup.
    pub mixes_setup: bool,
    /// How often it refilled its stock of OTs in this evaluation.
    pub refills: Option<u64>,
    /// How often it does so in an evaluation, in the long run.
    pub refills_per_evaluation: Option<f64>,
    /// Further measurements, with their units in their names.
    pub metrics: BTreeMap<&'static str, serde_json::Value>,
    /// Settings that the measurements depend on.
    pub settings: BTreeMap<&'static str, serde_json::Value>,
}

/// The harness's signal to start.
pub struct Go {
    input: BitString,
    at_ns: u64,
}

/// The harness's signal to do a setup, without the input.
pub struct Setup(Go);

/// How the harness wants to find a stock of OTs at the next evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stock {
    /// Thrown away, so that the evaluation begins with a refill.
    Empty,
    /// Just refilled.
    Full,
}

/// What the harness asks of a role that [`serve`]s.
pub enum Request {
    /// An evaluation in one piece.
    Evaluate(Go),
    /// An evaluation with a barrier after its setup.
    Prepare(Setup),
    /// Work between two evaluations, which is in no measure.
    Restock(Stock),
}

/// Says `ready`, and returns when the harness has named the moment to start.
pub fn ready() -> Result<Go> {
    Go::after("input", answer_to("ready")?)
}

/// Serves evaluations for as long as the harness asks for them. `evaluate` adds to the report, which is `first` at
/// first, and afterwards has only what `first` offers.
pub fn repeat(first: Report, mut evaluate: impl FnMut(&Go, &mut Report) -> Result<()>) -> Result<()> {
    serve(first, |request, report| match request {
        Request::Evaluate(go) => evaluate(&go, report),
        Request::Prepare(_) => bail!("the harness asks for a setup, but this role does not pause"),
        Request::Restock(_) => Ok(()),
    })
}

/// As [`repeat`], for a role that answers every kind of request.
pub fn serve(first: Report, mut answer: impl FnMut(Request, &mut Report) -> Result<()>) -> Result<()> {
    let mut report = first;
    loop {
        let line = answer_to("ready")?;
        let request = if line.0 == "setup" {
            Request::Prepare(Setup(Go::after("setup", line)?))
        } else {
            Request::Evaluate(Go::after("input", line)?)
        };
        answer(request, &mut report)?;
        tell(&report, true)?;
        report = Report { starts_cold: report.starts_cold, pauses: report.pauses, ..Report::default() };
        match read_after("")?.as_str() {
            "again" => {}
            "again empty" => answer(Request::Restock(Stock::Empty), &mut report)?,
            "again full" => answer(Request::Restock(Stock::Full), &mut report)?,
            "close" => return Ok(()),
            _ => bail!("expected `again` or `close` from the harness"),
        }
    }
}

impl Setup {
    /// One instance's programming if the role owns a universal circuit's, and otherwise no bits.
    pub fn programming(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        self.0.input()
    }

    /// Sleeps until the moment to start the setup.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Says `prepared`, and returns when the harness has named the moment to start the online phase. The role must
    /// have read every message of its setup. The first value is the report's `setup_end_ns`.
    pub fn prepared(self) -> Result<(u64, Go)> {
        Ok((now_ns(), Go::after("input", answer_to("prepared")?)?))
    }
}

impl Go {
    /// Takes the bits that follow `word` in `line`, and reads the `go` that comes next.
    fn after(word: &str, (said, input): Line) -> Result<Self> {
        ensure!(said == word, "expected `{word}` and bits from the harness");
        let at_ns = read_after("go")?.parse().context("`go` needs a time in nanoseconds")?;
        Ok(Self { input, at_ns })
    }

    /// The role's input bits: its groups, joined.
    pub fn input(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        self.input.iter()
    }

    /// Sleeps until the moment to start, which is the same for all roles.
    pub fn wait(&self) -> Result<()> {
        prctl::set_timerslack(1)?;
        let moment = TimeSpec::from(Duration::from_nanos(self.at_ns));
        loop {
            match clock_nanosleep(ClockId::CLOCK_MONOTONIC, ClockNanosleepFlags::TIMER_ABSTIME, &moment) {
                Err(Errno::EINTR) => continue,
                other => return Ok(other.map(drop)?),
            }
        }
    }

    /// Prints the report, and returns when the role may close its sockets.
    pub fn report(self, report: &Report) -> Result<()> {
        tell(report, false)?;
        read_after("close").map(drop)
    }
}

fn tell(report: &Report, repeats: bool) -> Result<()> {
    #[derive(Serialize)]
    struct Told<'a> {
        protocol: u32,
        repeats: bool,
        #[serde(flatten)]
        report: &'a Report,
    }
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, &Told { protocol: VERSION, repeats, report })?;
    writeln!(out)?;
    Ok(out.flush()?)
}

const LEFT: &str = "the harness left before the end of the trial";

/// The word that a line starts with, and the bits that follow.
type Line = (String, BitString);

fn answer_to(word: &str) -> Result<Line> {
    io::stdout().write_all(format!("{word}\n").as_bytes())?;
    let (mut said, mut bits) = Line::default();
    for byte in io::stdin().lock().bytes() {
        match byte? {
            b'\n' => return Ok((said, bits)),
            digit if digit | 1 == b'1' => bits.push(digit & 1 == 1),
            space if space.is_ascii_whitespace() => {}
            letter => said.push(letter.into()),
        }
    }
    bail!(LEFT)
}

/// The rest of the next line, which must start with `word`.
fn read_after(word: &str) -> Result<String> {
    let mut line = String::new();
    ensure!(io::stdin().lock().read_line(&mut line)? > 0, LEFT);
    Ok(line.strip_prefix(word).with_context(|| format!("expected `{word}` from the harness"))?.trim().into())
}
