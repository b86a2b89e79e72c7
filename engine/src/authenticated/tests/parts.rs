//! What the protocol's parts must keep apart, fresh or secret.

use std::collections::HashSet;

use circuit_form::{Owners, Receivers};
use circuitgen::generate::{self, Kind};

use crate::{
    Programmed, Step,
    authenticated::{
        buckets::{Buckets, Chunk, SIZES},
        checks::{Claim, Tally, agree_and_toss},
        gates::Gates,
        leaky::Leaky,
        setup::Side,
        share::Shares,
        *,
    },
    block::{ZERO, low_bit},
    cheating::peer::{Echo, SENT, both, cheat},
};

fn distinct(blocks: &[Block]) -> bool {
    blocks.iter().map(|block| block.to_array()).collect::<HashSet<_>>().len() == blocks.len()
}

fn own(party: Party) -> Own {
    let hash_keys = [1, 2].map(|seed| Prg::new(number(seed)));
    Own { party, delta: number(7), prg: Prg::new(ZERO), hash_keys }
}

fn triples<'a>(
    protocol: &mut Authenticated,
    channel: &mut Channel,
    shares: &'a mut Shares,
    count: usize,
) -> Result<Leaky<'a>> {
    protocol.ot.begin(&[shares.keys.len()]);
    shares.draw(&mut protocol.ot, channel, shares.keys.len())?;
    Leaky::new(&mut protocol.own, channel, shares, 0, count, false)
}

#[test]
fn each_connection_has_a_delta_that_it_does_not_send() {
    let connect = || {
        both(|channel, party| {
            let (sender, messages) = std::sync::mpsc::channel();
            cheat(move |message| sender.send(message.to_vec()).unwrap());
            let delta = Authenticated::connect(channel, party).unwrap().own.delta;
            let sent: Vec<u8> = messages.try_iter().flatten().collect();
            assert!(!sent.windows(15).any(|window| *window == bytemuck::bytes_of(&delta)[1..]));
            delta >> 2
        })
    };
    assert!(distinct([connect(), connect()].as_flattened()));
}

/// With one tweak, two ANDs on the same wire would give `delta` away.
#[test]
fn each_half_gate_has_a_tweak_of_its_own() {
    let (mut gates, mut terms) = (Gates::new(Hash::new(ZERO)), [[ZERO; 3]; 6]);
    for terms in terms.chunks_mut(3) {
        gates.garble(&[Step { a: 0, b: 0, out: 1 }; 3], number(7), &mut [ZERO; 2], terms, &mut [0; 3]);
    }
    assert!(distinct(&terms.map(|[first, second, _]| [first, second]).concat()));
}

#[test]
fn so_has_each_of_a_leaky_triple_under_a_key_of_its_senders() {
    let (count, mut pairs) = (5000, vec![[ZERO, number(7)]; 5000]);
    let mut shares = Shares::new(3 * count).unwrap();
    let leaky =
        Leaky::new(&mut own(Party::One), &mut Channel::over(Echo::default()), &mut shares, 0, count, false);
    own(Party::One).next_hash(Party::One).apply::<2>(pairs.as_flattened_mut(), 0);
    let rows: Vec<_> = pairs.iter().map(|&[zero, one]| zero ^ one).collect();
    assert!(leaky.is_err() && SENT.take().starts_with(bytemuck::cast_slice(&rows)));
}

#[test]
fn a_commitment_cannot_be_sent_back_and_the_coin_waits_for_the_peers() {
    let toss =
        |channel: &mut Channel| agree_and_toss(&mut own(Party::Zero), channel, Tally::new(Claim::Triples));
    assert!(toss(&mut Channel::over(Echo::default())).is_err());
    let (near, far) = std::os::unix::net::UnixStream::pair().unwrap();
    far.shutdown(std::net::Shutdown::Write).unwrap();
    let mut channel = Channel::new(near);
    assert_eq!((toss(&mut channel).is_err(), channel.take_counts().0), (true, 32));
}

#[test]
fn no_digest_stands_for_another_claim_or_party() {
    let of_each = Party::BOTH.into_iter().flat_map(|party| [Claim::Opened(party), Claim::OutputMasks(party)]);
    let claims = of_each.chain([Claim::Triples, Claim::Labels, Claim::Gates]);
    assert!(distinct(&claims.flat_map(|claim| Tally::new(claim).digest()).collect::<Vec<_>>()));
}

/// The sizes of the buckets rest on this. The cheater goes on as if the honest party's share of x were 0.
#[test]
fn a_spoilt_triple_passes_only_if_its_x_was_guessed() {
    for cheater in Party::BOTH {
        both(|channel, party| {
            let (mut protocol, mut shares) =
                (Authenticated::connect(channel, party).unwrap(), Shares::new(128).unwrap());
            if party == cheater {
                cheat(|message| message[0] ^= 0x80 * u8::from(message.len() == 5 * 16));
            }
            let mut passes = 0;
            for _ in 0..100 {
                let passed = triples(&mut protocol, channel, &mut shares, 5).is_ok();
                assert!(party == cheater || passed != low_bit(shares.macs[0]));
                passes += usize::from(passed);
            }
            assert!(party == cheater || passes.abs_diff(50) <= 30);
        });
    }
}

#[test]
fn no_label_mask_or_hash_key_is_used_twice() {
    let circuit = generate::parallel(Kind::And, 64 * 64).unwrap();
    let schedule = Schedule::new(circuit, &Owners::default(), Receivers::Both, 2, Programmed::None).unwrap();
    let seen = both(|channel, party| {
        let (mut protocol, mut seen) = (Authenticated::connect(channel, party).unwrap(), Vec::new());
        for _ in 0..3 {
            let prepared = protocol.setup(channel, &schedule, &Bits::default(), None).unwrap();
            let ones = prepared.output_masks.iter().filter(|mask| low_bit(mask.mac)).count();
            assert!(ones.abs_diff(64) < 36);
            seen.extend(
                prepared.output_masks.iter().flat_map(|mask| [mask.key, mask.mac]).map(|each| each >> 1),
            );
            if let Side::Garbler { inputs, .. } = prepared.side {
                seen.extend(inputs.concat());
            }
            let mut hashed = [ZERO];
            protocol.own.next_hash(party).apply::<1>(&mut hashed, 0);
            protocol.own.next_hash(party.peer());
            seen.push(hashed[0]);
        }
        seen
    });
    assert!(seen.iter().all(|seen| distinct(seen)));
}

#[test]
fn each_layer_is_turned_by_a_coin_of_both_parties() {
    let chunk = Chunk::all(100)[0];
    let turns = |fixed: Party| {
        let [ours, theirs] = both(|channel, party| {
            let mut protocol = Authenticated::connect(channel, party).unwrap();
            if party == fixed {
                protocol.own.prg = Prg::new(number(0));
            }
            let mut shares = Shares::new((3 * chunk.triples()).next_multiple_of(128)).unwrap();
            let leaky = triples(&mut protocol, channel, &mut shares, chunk.triples()).unwrap();
            let buckets = Buckets::new(chunk, &leaky, party);
            let layers = (0..chunk.layers).map(|layer| buckets.members(layer, 0).take(chunk.buckets));
            layers.flatten().collect::<Vec<_>>()
        });
        assert_eq!(ours, theirs);
        assert_eq!(ours.iter().copied().collect::<HashSet<_>>(), (0..chunk.triples()).collect());
        let turns: Vec<_> = ours.iter().step_by(chunk.buckets).map(|triple| triple % chunk.buckets).collect();
        assert!(turns.iter().any(|&turn| turn != turns[0]));
        turns
    };
    Party::BOTH.into_iter().for_each(|fixed| assert_ne!(turns(fixed), turns(fixed)));
}

#[test]
fn every_chunk_has_buckets_for_40_bits_and_no_size_could_do_with_fewer() {
    let suffices = |layers: usize, buckets: usize| {
        ((1 << layers) - 1) * (buckets as u128).pow(layers as u32 - 1) >= 1 << 40
    };
    assert!(SIZES.iter().all(|&[layers, least]| suffices(layers, least) && !suffices(layers, least - 1)));
    for ands in (1..5000).chain([297_243, 297_244, 396_325, 792_649, 792_650, 100_000_001]) {
        let chunks = Chunk::all(ands);
        assert_eq!(chunks.iter().map(|chunk| chunk.ands).sum::<usize>(), ands);
        for chunk in chunks {
            assert!(suffices(chunk.layers, chunk.buckets) && (chunk.ands..792_650).contains(&chunk.buckets));
        }
    }
    assert_eq!([6400, 1_280_000].map(|ands| Chunk::all(ands)[0].layers), [4, 3]);
}
