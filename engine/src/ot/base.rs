//! Random base OTs by Chou and Orlandi (ePrint 2015/267), in the Ristretto group.

use anyhow::{Context, Result};
use curve25519_dalek::{
    RistrettoPoint, Scalar,
    ristretto::{CompressedRistretto, RistrettoBasepointTable},
    traits::Identity,
};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConditionallySelectable};

use super::KAPPA;
use crate::{
    Channel,
    block::{Block, ZERO, bit},
    cipher::Prg,
};

/// A sender that has announced its point A = aG.
pub struct Announced {
    secret: Scalar,
    point: RistrettoPoint,
}

pub fn announce(channel: &mut Channel, prg: &mut Prg) -> Result<Announced> {
    let secret = scalar(prg);
    let point = RistrettoPoint::mul_base(&secret);
    channel.send(point.compress().as_bytes())?;
    Ok(Announced { secret, point })
}

impl Announced {
    /// Reads the receiver's points, and returns both seeds of each OT.
    pub fn finish(self, channel: &mut Channel) -> Result<Vec<[Block; 2]>> {
        let mut answers = [[0; 32]; KAPPA];
        channel.receive(answers.as_flattened_mut())?;
        let (announced, offset) = (self.point.compress().to_bytes(), self.point * self.secret);
        let seeds = answers.iter().enumerate().map(|(index, answer)| {
            let shared = point(*answer)? * self.secret;
            Ok([shared, shared - offset].map(|shared| seed(index, &announced, answer, shared)))
        });
        seeds.collect()
    }
}

/// Answers with B = bG + cA for each bit c of `choices`, and returns the chosen seeds.
pub fn choose(channel: &mut Channel, prg: &mut Prg, choices: Block) -> Result<Vec<Block>> {
    let mut announced = [0; 32];
    channel.receive(&mut announced)?;
    let theirs = point(announced)?;
    let secrets: Vec<Scalar> = (0..KAPPA).map(|_| scalar(prg)).collect();
    let answers: Vec<[u8; 32]> = (0..KAPPA)
        .map(|index| {
            let choice = Choice::from(u8::from(bit(&[choices], index)));
            let offset = RistrettoPoint::conditional_select(&RistrettoPoint::identity(), &theirs, choice);
            (RistrettoPoint::mul_base(&secrets[index]) + offset).compress().to_bytes()
        })
        .collect();
    channel.send(answers.as_flattened())?;
    let table = RistrettoBasepointTable::create(&theirs);
    Ok((0..KAPPA).map(|index| seed(index, &announced, &answers[index], &table * &secrets[index])).collect())
}

fn scalar(prg: &mut Prg) -> Scalar {
    let mut wide = [ZERO; 4];
    prg.fill(&mut wide);
    Scalar::from_bytes_mod_order_wide(&bytemuck::cast(wide))
}

fn point(bytes: [u8; 32]) -> Result<RistrettoPoint> {
    CompressedRistretto(bytes)
        .decompress()
        .context("the peer sent an invalid point: does it run the same protocol?")
}

fn seed(index: usize, announced: &[u8; 32], answer: &[u8; 32], shared: RistrettoPoint) -> Block {
    let hasher = Sha256::new().chain_update([index as u8]).chain_update(announced).chain_update(answer);
    let digest = hasher.chain_update(shared.compress().as_bytes()).finalize();
    bytemuck::pod_read_unaligned(&digest[..size_of::<Block>()])
}
