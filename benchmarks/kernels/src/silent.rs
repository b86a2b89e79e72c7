//! Ferret's correlated OTs over a socket pair, as `benchmarks/emp/ferret.cpp` makes them with emp-ot.

use std::{os::unix::net::UnixStream, time::Instant};

use anyhow::{Result, ensure};
use bench2pc_builtin::{
    Channel,
    block::{Block, ZERO, low_bit},
    ot::{End, Silent, Source},
};
use serde_json::{Value, json};

/// What an instance of the large set hands out.
const OTS: usize = 9_003_008;

/// An end's time, and its last instance's OTs. They are stored, as emp-ot's are. A first instance is not timed.
fn run<const K: usize, const MALICIOUS: bool>(
    socket: UnixStream,
    end: End,
    instances: usize,
) -> Result<(f64, Vec<Block>)> {
    let (channel, mut ots) = (&mut Channel::new(socket), vec![ZERO; OTS]);
    let (mut ferret, ()) = Silent::<K, MALICIOUS>::connect(channel, end, |_| Ok(()))?;
    let mut make = || {
        ferret.begin(&[OTS]);
        ferret.fill(channel, if end.receives() { [&mut [], &mut ots] } else { [&mut ots, &mut []] })
    };
    make()?;
    let start = Instant::now();
    (0..instances).try_for_each(|_| make())?;
    Ok((start.elapsed().as_secs_f64(), ots))
}

pub fn measure<const K: usize, const MALICIOUS: bool>(instances: usize) -> Result<Value> {
    let ((near, far), delta) = (UnixStream::pair()?, Silent::<K, MALICIOUS>::draw_delta()?);
    let sender = std::thread::spawn(move || run::<K, MALICIOUS>(far, End::Sender(delta), instances));
    let (seconds, received) = run::<K, MALICIOUS>(near, End::Receiver, instances)?;
    let (_, sent) = sender.join().expect("the sender does not panic")?;
    let right = |ot: usize| sent[ot] ^ received[ot] == if low_bit(received[ot]) { delta } else { ZERO };
    ensure!((0..OTS).all(right), "the OTs are not correlated");
    let ones = received.iter().filter(|&&ot| low_bit(ot)).count();
    ensure!(ones.abs_diff(OTS / 2) < OTS / 100, "the choices are not random");
    Ok(json!({"ns_per_ot": 1e9 * seconds / (instances * OTS) as f64}))
}
