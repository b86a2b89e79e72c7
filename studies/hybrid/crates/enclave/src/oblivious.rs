//! Every choice that depends on a secret goes through here. None of it branches, or forms an address from a secret.

use cmov::Cmov;
use wide::u32x4;

/// `yes` if `condition` holds, and else `no`.
#[inline]
pub fn select(condition: bool, yes: u64, mut no: u64) -> u64 {
    no.cmovnz(&yes, condition.into());
    no
}

/// All ones if `condition` holds, and else zero. The compiler cannot see that there are only those two.
#[inline]
pub fn mask(condition: bool) -> u64 {
    select(condition, u64::MAX, 0)
}

#[inline]
pub fn min(a: u64, b: u64) -> u64 {
    select(a < b, a, b)
}

#[inline]
pub fn swap_if<const N: usize>(condition: bool, a: &mut [u64; N], b: &mut [u64; N]) {
    let mask = mask(condition);
    for (a, b) in a.iter_mut().zip(b) {
        let difference = (*a ^ *b) & mask;
        *a ^= difference;
        *b ^= difference;
    }
}

/// `words[index]`, or 0 if there is none.
pub fn read(words: &[u64], index: u64) -> u64 {
    words.iter().zip(0..).fold(0, |found, (&word, place)| select(place == index, word, found))
}

/// Returns word `index`, and replaces its bits under `written` by those of `value`. It reads and writes every word.
#[inline]
pub fn exchange(pairs: &mut [[u64; 2]], index: u64, value: u64, written: u64) -> u64 {
    let twice = |word: u64| bytemuck::cast::<_, u32x4>([word; 2]);
    let (index, value, written) = (u32x4::splat(index as u32), twice(value), twice(written));
    let (mut places, mut found) = (u32x4::new([0, 0, 1, 1]), u32x4::ZERO);
    for pair in pairs {
        let (old, hit): (u32x4, _) = (bytemuck::cast(*pair), places.simd_eq(index));
        found |= old & hit;
        *pair = bytemuck::cast(old ^ ((old ^ value) & hit & written));
        places += u32x4::splat(2);
    }
    let [even, odd]: [u64; 2] = bytemuck::cast(found);
    even | odd
}
