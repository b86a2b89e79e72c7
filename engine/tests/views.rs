//! What the views need of each protocol: a whole setup before the barrier, few flights after it, and a regular stock.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;
use bench2pc_builtin::{
    Channel, Evaluation, Function, ProtocolParty, Schedule, Transport,
    authenticated::Authenticated,
    gmw::Gmw,
    ot::{End, Ferret, Iknp, SoftSpoken, Source},
    yao::{HalfGates, ThreeHalves, Yao},
};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};
use runner_protocol::Stock;

/// The longest chain of messages that a party has read the end of.
type Flights = Arc<Mutex<usize>>;

/// Each message carries the length of the chain that it ends.
struct Counting {
    to: mpsc::Sender<(usize, Vec<u8>)>,
    from: mpsc::Receiver<(usize, Vec<u8>)>,
    unread: (usize, VecDeque<u8>),
    flights: Flights,
}

impl Transport for Counting {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.to.send((*self.flights.lock().unwrap() + 1, bytes.to_vec()))?)
    }

    fn receive(&mut self, mut bytes: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.unread.1.is_empty() {
                // A party that waits for a peer at the barrier would otherwise hang the test.
                let (flights, message) = self.from.recv_timeout(Duration::from_secs(120))?;
                self.unread = (flights, message.into());
                continue;
            }
            let count = std::io::Read::read(&mut self.unread.1, bytes)?;
            bytes = &mut bytes[count..];
            let mut flights = self.flights.lock().unwrap();
            *flights = self.unread.0.max(*flights);
        }
        Ok(())
    }

    fn has(&mut self, _: usize) -> Result<bool> {
        Ok(false)
    }
}

fn both<R: Send>(run: impl Fn(&mut Channel, Party, &Flights) -> R + Sync) -> [R; 2] {
    let (there, back, run) = (mpsc::channel(), mpsc::channel(), &run);
    thread::scope(|scope| {
        let threads =
            [(Party::Zero, there.0, back.1), (Party::One, back.0, there.1)].map(|(party, to, from)| {
                scope.spawn(move || {
                    let flights = Flights::default();
                    let counting =
                        Counting { to, from, unread: Default::default(), flights: flights.clone() };
                    let mut channel = Channel::over(counting);
                    (run(&mut channel, party, &flights), channel)
                })
            });
        threads.map(|thread| thread.join().unwrap()).map(|(result, _open_until_both_are_done)| result)
    })
}

/// Evaluates a batch of 3 in one piece and then with a barrier, and returns the flights of each: all, and those online.
fn flights<P: ProtocolParty>(circuit: &Circuit, receivers: Receivers) -> [usize; 2] {
    let owners: Owners = "0,1".parse().unwrap();
    let (inputs, output) = generate::instances(circuit, &owners, 1, 1);
    let thrice = |bits: &Bits| Bits::concat(&vec![bits.clone(); 3]);
    let schedule = Schedule::new(circuit.clone(), &owners, receivers, 3, P::PROGRAMMED).unwrap();
    let seen = both(|channel, party, flights| {
        let (input, expected) =
            (thrice(&inputs[party as usize]), receivers.include(party).then(|| thrice(&output)));
        let mut protocol = P::connect(channel, party).unwrap();
        let end_span =
            |channel: &mut Channel| (std::mem::take(&mut *flights.lock().unwrap()), channel.take_counts());
        // A first evaluation may read the end of the one-time work, and may have another source of OTs.
        Evaluation::run(&mut protocol, channel, &schedule, party, &input).unwrap();
        protocol.restock(channel, Stock::Full).unwrap();
        end_span(channel);
        assert_eq!(
            Evaluation::run(&mut protocol, channel, &schedule, party, &input).unwrap().output,
            expected
        );
        let whole = end_span(channel);

        let bits = if party == Party::Zero { circuit.shape().programming_bits() as usize } else { 0 };
        let programming =
            schedule.repeated_programming(party, Bits::from_fn(bits, |bit| input.get(bit))).unwrap();
        let prepared = protocol.setup(channel, &schedule, &programming, None).unwrap();
        let setup = end_span(channel);
        assert_eq!(protocol.online(channel, prepared, &input).unwrap(), expected);
        [whole, setup, end_span(channel)]
    });
    let [[whole, setup, online], [_, peers_setup, _]] = seen.map(|spans| spans.map(|(_, bytes)| bytes));
    assert_eq!(setup, (peers_setup.1, peers_setup.0), "a message of the setup is unread");
    assert_eq!(whole, (setup.0 + online.0, setup.1 + online.1));
    [0, 2].map(|span| seen[0][span].0.max(seen[1][span].0))
}

#[test]
fn a_setup_is_whole_at_the_barrier_and_the_flights_are_the_protocols() {
    let (depth, both) = (5, Receivers::Both);
    let circuit = generate::sequential(Kind::And, depth as _).unwrap();
    assert_eq!(flights::<Yao<Iknp, HalfGates>>(&circuit, both), [4, 3]);
    assert_eq!(flights::<Yao<SoftSpoken<4>, ThreeHalves>>(&circuit, both), [3, 3]);
    assert_eq!(flights::<Gmw<Iknp>>(&circuit, both), [depth + 3, depth + 2]);
    assert_eq!(flights::<Gmw<Ferret>>(&circuit, both), [depth + 3, depth + 2]);
    assert_eq!(flights::<Authenticated>(&circuit, both), [15, 5]);
    assert_eq!(flights::<Authenticated>(&circuit, Receivers::Only(Party::One)), [14, 4]);
    let past_the_overlap = generate::sequential(Kind::And, 1000).unwrap();
    assert_eq!(flights::<Yao<SoftSpoken<4>, ThreeHalves>>(&past_the_overlap, both), [4, 3]);
}

#[test]
fn a_universal_circuit_is_set_up_from_one_programming() {
    let text = "C 0 1 2\nX 0 1 3 4\nU 3 4 5\nY 5 2 6\nO 6";
    let circuit = circuitgen::formats::read(text.as_bytes(), "uc".as_ref()).unwrap();
    let receivers = Receivers::Only(Party::One);
    assert_eq!(flights::<Yao<Iknp, HalfGates>>(&circuit, receivers)[1], 2);
    assert_eq!(flights::<Yao<SoftSpoken<4>, ThreeHalves>>(&circuit, receivers)[1], 2);
    assert_eq!(flights::<Gmw<Iknp>>(&circuit, receivers)[1], circuit.stats().and_depth as usize + 2);

    let programmed = Yao::<Iknp, HalfGates>::PROGRAMMED;
    let schedule = Schedule::new(circuit, &Owners::default(), receivers, 3, programmed).unwrap();
    let refusal = schedule.repeated_programming(Party::Zero, Bits::zeros(5)).err().unwrap();
    assert_eq!(refusal.to_string(), "the setup needs 6 programming bits, but was given 5");
}

/// Checks the harness's estimate of `gmw-silent`'s bytes against the mean of `run` evaluations in a row, and returns it.
fn long_run_bytes(ands: usize, run: usize, changes_set: bool) -> f64 {
    // The OTs are all that differs between evaluations. GMW itself sends at least half a byte for each AND.
    let [(rate, seen), _] = both(|channel, party, _| {
        let end = [End::Sender(Ferret::draw_delta().unwrap()), End::Receiver][party as usize];
        let (mut ferret, ()) = Ferret::connect(channel, end, |_| Ok(())).unwrap();
        let stocks = [None].repeat(2 + run).into_iter().chain([Some(Stock::Empty), Some(Stock::Full)]);
        let seen = stocks.map(|stock| {
            stock.inspect(|&stock| ferret.restock(channel, stock).unwrap());
            channel.take_counts();
            ferret.make(channel, 2 * ands, |_, _| ()).unwrap();
            (ferret.refills().unwrap().last as f64, channel.take_counts().0 as f64 + ands as f64 / 2.0)
        });
        let seen: Vec<_> = seen.collect();
        (ferret.refills().unwrap().rate, seen)
    });
    let [_first, second, ref in_a_row @ .., empty, full] = seen[..] else { unreachable!() };
    assert_eq!((full.0, empty.0), (rate.floor(), rate.ceil()));
    assert!(seen[2..].iter().all(|each| [full.0, empty.0].contains(&each.0)));
    let (refills, bytes) = in_a_row.iter().fold((0.0, 0.0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    assert!((refills - rate * run as f64).abs() < 1.0);

    let weighted = |fewer: f64, more: f64| fewer + rate.fract() * (more - fewer);
    let estimate = weighted(full.1, empty.1);
    // The harness takes the second evaluation in place of one that it would ask for, unless that changed the set.
    assert_eq!(second.0 > empty.0, changes_set, "{ands} ANDs: {seen:?}");
    let with_second = match second {
        (refills, bytes) if refills == full.0 => weighted(bytes, empty.1),
        (refills, bytes) if refills == empty.0 => weighted(full.1, bytes),
        _ => estimate,
    };
    for estimate in [estimate, with_second] {
        assert!((estimate * run as f64 / bytes - 1.0).abs() < 0.03, "{ands} ANDs: {estimate}, {seen:?}");
    }
    estimate
}

#[test]
fn two_evaluations_and_the_rate_of_refills_give_the_long_runs_bytes() {
    // AES-128. Its inputs, outputs and the rounding of its layers add 64 bytes.
    assert_eq!(long_run_bytes(6400, 550, true).round(), 4699.0);
    // The smallest circuits refill once in 287 evaluations.
    long_run_bytes(128, 287, true);
    // The largest refill more than once in each.
    long_run_bytes(4_505_600, 1, false);
}

#[test]
#[ignore = "makes 1.6 billion OTs"]
fn so_they_do_over_200_evaluations_of_large_circuits() {
    long_run_bytes(300_032, 200, true);
    long_run_bytes(3_600_000, 200, true);
}
