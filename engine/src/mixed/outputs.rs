//! Opens the outputs. A party sends its shares in the bits of the output's type, and no more.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{Party, bits::Bits, slices::low_mask};
use circuitgen::words::listing::Output;

use super::local::Shares;
use crate::{
    Channel,
    bit_string::{Reader, Writer},
};

/// This party's share of each element, in the order of the output.
fn elements<'a>(shares: &'a Shares) -> impl Iterator<Item = (&'a Output, u64)> {
    let (outputs, batch) = (&shares.job.listing.outputs, shares.job.batch);
    (0..batch).flat_map(move |instance| {
        outputs.iter().flat_map(move |own| {
            let lanes = shares.at(own.register)[instance..].iter().step_by(batch);
            lanes.take(own.lanes as usize).map(move |&share| (own, share))
        })
    })
}

fn put(string: &mut Writer, output: &Output, value: u64) {
    string.put(value & low_mask(output.bits as usize), output.bits as usize);
}

/// Returns the output if this party is owed it.
pub fn open(channel: &mut Channel, shares: &Shares) -> Result<Option<Bits>> {
    let (job, party) = (shares.job, shares.party);
    let bits_of = |party: Option<Party>| {
        let outputs =
            job.listing.outputs.iter().filter(|own| party.is_none_or(|party| own.holder.includes(party)));
        job.batch * outputs.map(|own| own.lanes as usize * own.bits as usize).sum::<usize>()
    };
    let sizes = [Some(party), Some(party.peer()), None].map(bits_of);
    let [mut own, mut theirs, mut all] = sizes.map(|bits| vec![0; bits.div_ceil(64)]);
    if job.receivers.include(party.peer()) {
        let mut message = Writer::new(&mut own);
        elements(shares)
            .filter(|(own, _)| own.holder.includes(party))
            .for_each(|(own, share)| put(&mut message, own, share));
        drop(message);
        channel.queue(&cast_slice(&own)[..sizes[0].div_ceil(8)])?;
    }
    channel.flush()?;
    if !job.receivers.include(party) {
        return Ok(None);
    }
    channel.receive(&mut cast_slice_mut(&mut theirs)[..sizes[1].div_ceil(8)])?;
    let (mut theirs, mut output) = (Reader::new(&theirs), Writer::new(&mut all));
    for (own, share) in elements(shares) {
        let other = if own.holder.includes(party.peer()) { theirs.take(own.bits as usize) } else { 0 };
        put(&mut output, own, if own.is_sum { share.wrapping_add(other) } else { share ^ other });
    }
    drop(output);
    Ok(Bits::from_packed(&cast_slice(&all)[..sizes[2].div_ceil(8)], sizes[2]))
}
