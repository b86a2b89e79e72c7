//! 128 random base OTs in the Ristretto group, in either direction or both, within one round trip.
//!
//! The sender announces A = aG. For an OT with the choice c, the receiver's answer stands for two points, and it knows
//! the logarithm of the one numbered c. The seeds are the hashes of a times each.
//!
//! - Chou and Orlandi's answer (ePrint 2015/267) is one point B, which stands for B and B − A. It serves semi-honest parties.
//! - Masny and Rindal's (ePrint 2019/706) is two points, each of which stands for itself plus the other's hash. It costs
//!   twice as much, and has a proof against a peer that cheats.

use anyhow::{Context, Result};
use curve25519_dalek::{
    RistrettoPoint, Scalar,
    ristretto::{CompressedRistretto, RistrettoBasepointTable},
    traits::Identity,
};
use sha2::{Digest, Sha256, Sha512};
use subtle::{Choice, ConditionallySelectable};

use super::{End, KAPPA};
use crate::{
    Channel,
    block::{Block, bit},
    cheating::check,
    cipher::Prg,
};

type Encoded = [u8; 32];

/// Answers travel a packet at a time, so that the peer works on the first ones while the others are made.
const PACKET_POINTS: usize = 44;

/// A base OT goes against the direction of the OTs that are extended from it.
pub struct Seeds {
    /// Both seeds of each, for an end that receives.
    pub offered: Option<Vec<[Block; 2]>>,
    /// The seeds that the bits of its `delta` choose, for an end that sends.
    pub chosen: Option<Vec<Block>>,
}

/// It calls `meanwhile` before it first waits.
pub fn exchange<M>(
    channel: &mut Channel,
    prg: &mut Prg,
    end: End,
    malicious: bool,
    meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
) -> Result<(Seeds, M)> {
    let secret = end.receives().then(|| scalar(prg));
    let announced = secret.as_ref().map(RistrettoPoint::mul_base);
    let own = announced.map(|point| point.compress().0);
    own.map(|own| channel.send(&own)).transpose()?;
    let value = meanwhile(channel)?;
    let chosen = end.delta().map(|delta| choose(channel, prg, delta, own, malicious)).transpose()?;
    let offered = secret.zip(announced).map(|(secret, point)| offer(channel, secret, point, malicious));
    Ok((Seeds { offered: offered.transpose()?, chosen }, value))
}

fn offer(
    channel: &mut Channel,
    secret: Scalar,
    own: RistrettoPoint,
    malicious: bool,
) -> Result<Vec<[Block; 2]>> {
    let (mut packet, each) = ([[0; 32]; PACKET_POINTS], 1 + usize::from(malicious));
    let (announced, offset) = (own.compress().to_bytes(), own * secret);
    let seeds = (0..KAPPA).map(|index| {
        let first = index * each % PACKET_POINTS;
        if first == 0 {
            channel.receive(packet[..PACKET_POINTS.min((KAPPA - index) * each)].as_flattened_mut())?;
        }
        let answer = &packet[first..][..each];
        let shared = if let [zero, one] = answer {
            [point(zero)? + hashed(index, 0, one), point(one)? + hashed(index, 1, zero)]
                .map(|each| each * secret)
        } else {
            let shared = point(&answer[0])? * secret;
            [shared, shared - offset]
        };
        Ok([0, 1].map(|choice| seed(index, choice, &announced, answer, shared[usize::from(choice)])))
    });
    seeds.collect()
}

fn choose(
    channel: &mut Channel,
    prg: &mut Prg,
    choices: Block,
    own: Option<Encoded>,
    malicious: bool,
) -> Result<Vec<Block>> {
    let mut announced = [0; 32];
    channel.receive(&mut announced)?;
    // A peer that sent every message back would have this party check itself. The seeds depend on the announcement, so
    // with another one the two directions have nothing in common.
    check(own != Some(announced), "it sent this party's own message back")?;
    let (theirs, secrets) = (point(&announced)?, [(); KAPPA].map(|()| scalar(prg)));
    let (choice, mut answers) = (|index| u8::from(bit(&[choices], index)), Vec::<Encoded>::new());
    for (index, secret) in secrets.iter().enumerate() {
        let (known, chosen) = (RistrettoPoint::mul_base(secret), Choice::from(choice(index)));
        if malicious {
            let mut other =
                RistrettoPoint::from_uniform_bytes(&bytemuck::cast(prg.array::<4>())).compress().0;
            let mut own = (known - hashed(index, choice(index), &other)).compress().0;
            own.iter_mut().zip(&mut other).for_each(|(own, other)| u8::conditional_swap(own, other, chosen));
            answers.extend([own, other]);
        } else {
            let offset = RistrettoPoint::conditional_select(&RistrettoPoint::identity(), &theirs, chosen);
            answers.push((known + offset).compress().0);
        }
        if answers.len().is_multiple_of(PACKET_POINTS) || index + 1 == KAPPA {
            channel.send(answers[(answers.len() - 1) / PACKET_POINTS * PACKET_POINTS..].as_flattened())?;
        }
    }
    let (table, answers) = (RistrettoBasepointTable::create(&theirs), answers.chunks(answers.len() / KAPPA));
    let seeds = answers.zip(&secrets).enumerate();
    Ok(seeds
        .map(|(index, (answer, secret))| seed(index, choice(index), &announced, answer, &table * secret))
        .collect())
}

fn scalar(prg: &mut Prg) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&bytemuck::cast(prg.array::<4>()))
}

fn point(bytes: &Encoded) -> Result<RistrettoPoint> {
    CompressedRistretto(*bytes)
        .decompress()
        .context("the peer sent an invalid point: does it run the same protocol?")
}

fn hashed(index: usize, choice: u8, other: &Encoded) -> RistrettoPoint {
    let digest = Sha512::new().chain_update([index as u8, choice]).chain_update(other).finalize();
    RistrettoPoint::from_uniform_bytes(&digest.into())
}

fn seed(index: usize, choice: u8, announced: &Encoded, answer: &[Encoded], shared: RistrettoPoint) -> Block {
    let hasher = Sha256::new().chain_update([index as u8, choice]).chain_update(announced);
    let digest = hasher.chain_update(answer.as_flattened()).chain_update(shared.compress().0).finalize();
    bytemuck::pod_read_unaligned(&digest[..size_of::<Block>()])
}
