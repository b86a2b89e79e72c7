//! Decrypts tuples of ciphertexts, and evaluates the circuit on them.
//!
//! A tuple has a ciphertext for each input group that is not empty. Branches and addresses follow the circuit, the
//! count, and whether each ciphertext is valid.

use alloc::{vec, vec::Vec};

use circuit_form::{
    Owners, Party, Shape,
    slices::{WORD_BITS, low_mask, merge_word, read_word},
};
use enclave_service::{Outbox, Refusal, secrecy};
use iron_scheme::{
    Secret,
    encryption::{self, Context, ciphertext_bytes},
    require, take,
};
use sgx2pc_core::evaluator::Evaluator;

/// The most tuples in one command, which fill the evaluator's widest lanes.
pub const MAX_TUPLES: usize = 256;

/// The bits in each ciphertext of a tuple.
pub fn widths(shape: &Shape) -> impl Iterator<Item = usize> + Clone {
    shape.input_groups.iter().filter(|&&bits| bits > 0).map(|&bits| bits as usize)
}

/// The size of a tuple.
pub fn tuple_bytes(shape: &Shape) -> usize {
    widths(shape).map(ciphertext_bytes).sum()
}

/// Tells the outputs, unless any ciphertext is not valid.
pub fn evaluate(
    evaluator: &mut Evaluator,
    key: &Secret,
    context: &Context,
    mut bytes: &[u8],
    out: &mut Outbox,
) -> Result<(), Refusal> {
    let (count, shape) = (u32::from_le_bytes(*take(&mut bytes)?) as usize, evaluator.shape());
    require((1..=MAX_TUPLES).contains(&count), "a command has from 1 to 256 tuples")?;
    require(bytes.len() == count * tuple_bytes(shape), "the ciphertexts do not fit the circuit's inputs")?;

    let mut inputs = zeros((count * shape.inputs() as usize).div_ceil(8))?;
    let mut buffer = zeros(widths(shape).max().unwrap_or(0).div_ceil(8))?;
    let mut filled = 0;
    for bits in (0..count).flat_map(|_| widths(shape)) {
        let (ciphertext, rest) = bytes.split_at(ciphertext_bytes(bits));
        let plain = &mut buffer[..bits.div_ceil(8)];
        let valid = encryption::decrypt(key, context, ciphertext, bits, plain);
        require(valid, "a ciphertext was altered, or is for another system or width")?;
        for first in (0..bits).step_by(WORD_BITS) {
            // Without the mask, one encryptor's spare bits would set bits of the next one's input.
            let word = read_word(plain, first) & low_mask(WORD_BITS.min(bits - first));
            merge_word(&mut inputs, filled + first, word);
        }
        (bytes, filled) = (rest, filled + bits);
    }

    // The evaluator knows two parties, so one of them gets all input groups.
    let owners = Owners::new(vec![Party::Zero]).expect("one party is a list of owners");
    let mut outputs = evaluator.evaluate(&owners, count, [&inputs, &[]])?;
    // They are what the function key entitles the host to.
    secrecy::publish(&mut outputs);
    out.tell(&outputs)
}

fn zeros(length: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    bytes.resize(length, 0);
    Ok(bytes)
}
