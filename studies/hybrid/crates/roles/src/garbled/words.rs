//! Arithmetic on many numbers at once, at one AND a bit (Kolesnikov, Sadeghi and Schneider, CANS 2009).
//!
//! The numbers lie side by side in lanes, so that the ANDs of one step do not depend on each other and fill the AES
//! pipeline.

use anyhow::Result;
use bench2pc_builtin::block::ZERO;

use super::{Gates, Wire};

/// One bit of each number.
pub type Lanes = Vec<Wire>;
/// Each bit's lanes, the least significant first.
pub type Words = Vec<Lanes>;

/// Takes numbers of `bits` wires each, one after the other.
pub fn words(wires: &[Wire], bits: usize) -> Words {
    (0..bits).map(|bit| wires.iter().skip(bit).step_by(bits).copied().collect()).collect()
}

/// No gate.
pub fn xor(a: &[Wire], b: &[Wire]) -> Lanes {
    a.iter().zip(b).map(|(&a, &b)| a ^ b).collect()
}

/// No gate.
pub fn xor_into(a: &mut [Wire], b: &[Wire]) {
    a.iter_mut().zip(b).for_each(|(a, &b)| *a ^= b);
}

/// An AND a lane.
pub fn and(gates: &mut dyn Gates, mut a: Lanes, b: &[Wire]) -> Result<Lanes> {
    gates.and(&mut a, b)?;
    Ok(a)
}

/// Replaces `old` by `new` in the lanes where `condition` holds.
pub fn replace(gates: &mut dyn Gates, condition: &[Wire], old: &mut [Wire], new: &[Wire]) -> Result<()> {
    let change = and(gates, xor(old, new), condition)?;
    xor_into(old, &change);
    Ok(())
}

/// Whether a is less than b, given the pairs of their bits from the least significant.
pub fn less<'a>(
    gates: &mut dyn Gates,
    lanes: usize,
    bits: impl Iterator<Item = (&'a [Wire], &'a [Wire])>,
) -> Result<Lanes> {
    let [mut less, mut differ, mut change] = [(); 3].map(|()| vec![ZERO; lanes]);
    for (a, b) in bits {
        for lane in 0..lanes {
            (differ[lane], change[lane]) = (a[lane] ^ b[lane], less[lane] ^ b[lane]);
        }
        gates.and(&mut change, &differ)?;
        xor_into(&mut less, &change);
    }
    Ok(less)
}

/// Adds `b`, which may have fewer bits, to `a`. The sum must fit. The top bit needs no AND.
pub fn add(gates: &mut dyn Gates, mut a: Words, b: &[Lanes]) -> Result<Words> {
    let (zeros, top) = (vec![ZERO; a[0].len()], a.len() - 1);
    let mut carry = zeros.clone();
    for (bit, a) in a.iter_mut().enumerate() {
        let (a_and_carry, b_and_carry) = (xor(a, &carry), xor(b.get(bit).unwrap_or(&zeros), &carry));
        xor_into(a, &b_and_carry);
        if bit < top {
            xor_into(&mut carry, &and(gates, a_and_carry, &b_and_carry)?);
        }
    }
    Ok(a)
}

/// The least of the numbers, and a 1 in one lane that has it. Two ANDs a bit and one more, for each lane but one.
pub fn least(gates: &mut dyn Gates, numbers: &[&[Wire]]) -> Result<(Vec<Wire>, Lanes)> {
    let half = numbers[0].len() / 2;
    if half == 0 {
        return Ok((numbers.iter().map(|bit| bit[0]).collect(), vec![gates.one()]));
    }
    // The first lanes play against the last. One in the middle may sit out.
    let staying = numbers[0].len() - half;
    let last_wins = less(gates, half, numbers.iter().map(|bit| (&bit[staying..], &bit[..half])))?;
    let mut winners: Words = numbers.iter().map(|bit| bit[..staying].to_vec()).collect();
    for (winner, bit) in winners.iter_mut().zip(numbers) {
        replace(gates, &last_wins, &mut winner[..half], &bit[staying..])?;
    }
    let (number, mut place) = least(gates, &winners.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let last = and(gates, last_wins, &place[..half])?;
    xor_into(&mut place, &last);
    place.extend(last);
    Ok((number, place))
}

/// The bits of an index below `count`.
pub fn index_bits(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}

/// `count` lanes with a 1 in lane `index`, which must be below that. An AND for each lane but one.
pub fn one_hot(gates: &mut dyn Gates, index: &[Wire], count: usize) -> Result<Lanes> {
    let mut lanes = vec![gates.one()];
    for &bit in &index[..index_bits(count)] {
        let split = lanes.len().min(count - lanes.len());
        let upper = and(gates, vec![bit; split], &lanes[..split])?;
        xor_into(&mut lanes, &upper);
        lanes.extend(upper);
    }
    Ok(lanes)
}
