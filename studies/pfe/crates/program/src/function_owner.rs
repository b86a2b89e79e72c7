//! Technique 2's function owner, who sends the function and evaluates its garbling.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use circuit_form::bits::Bits;
use pfe_garble::{
    PIECE_BYTES,
    function::Records,
    scheme::{Block, Permutation},
};
use pfe_protocol::Terms;
use study_host::Channel;

use crate::{data_owner, evaluator::Evaluator};

/// Joins as the function owner, and sends the function's records.
pub fn submit(channel: &mut Channel, terms: &Terms, function: &[u8]) -> Result<()> {
    data_owner::submit(channel, terms, &Bits::default())?;
    send_in_pieces(channel, function)
}

/// Evaluates each piece as it comes. Returns the output labels, and the time that it did not spend on the channel.
pub fn evaluate(channel: &mut Channel, terms: &Terms, function: &[u8]) -> Result<(Vec<Block>, Duration)> {
    let mut evaluator = Evaluator::new(Records::new(function, terms.gates), terms.first_gate_wire())?;
    let rows = Permutation::new(channel.receive()?[..].try_into().context("the rows' key is malformed")?);
    let mut evaluating = Duration::ZERO;
    loop {
        if let Some(labels) = evaluator.outputs() {
            return Ok((labels, evaluating));
        }
        let (piece, start) = (channel.receive()?, Instant::now());
        evaluator.take(&rows, &piece)?;
        evaluating += start.elapsed();
    }
}

/// Hands the output labels back, and waits until the enclave has accepted them.
pub fn finish(channel: &mut Channel, labels: &[Block]) -> Result<()> {
    send_in_pieces(channel, labels.as_flattened())?;
    ensure!(channel.receive()?.is_empty(), "the enclave's verdict is malformed");
    Ok(())
}

fn send_in_pieces(channel: &mut Channel, bytes: &[u8]) -> Result<()> {
    bytes.chunks(PIECE_BYTES).try_for_each(|piece| channel.send(&[piece]))
}
