//! Numbers a file's names in the order in which they first appear.
//!
//! Tools number their wires, as in `n1234` or `$abc$7$new_n1234_`, and a table with an entry for each such name misses
//! the cache at nearly every gate. So names that differ only in their last digit share one entry. They are a family,
//! which is filed under the name that has a 0 there.

use hashbrown::HashMap;

use super::Net;

const UNUSED: Net = Net::MAX;
const RECENT_BITS: u32 = 10;

#[derive(Default)]
pub struct Names {
    /// Where each family's nets start. A name of up to 16 bytes is padded with NULs, which no text has.
    short: HashMap<(u64, u64), u32>,
    long: HashMap<Vec<u8>, u32>,
    /// A cache of `short`, once that is large. Most gates read wires that were named lately.
    recent: Vec<Option<((u64, u64), u32)>>,
    /// Ten for a family, and one for a name without such a digit.
    nets: Vec<Net>,
    len: Net,
    scratch: Vec<u8>,
}

impl Names {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// It searches, so it is for messages alone.
    pub fn name(&self, net: Net) -> Vec<u8> {
        let place = self.nets.iter().position(|&each| each == net).expect("the net has a name") as u32;
        let text = |&(low, high): &(u64, u64)| {
            [low, high].into_iter().flat_map(u64::to_le_bytes).take_while(|&byte| byte != 0).collect()
        };
        let short = self.short.iter().map(|(key, &first)| (first, text(key)));
        let all = short.chain(self.long.iter().map(|(name, &first)| (first, name.clone())));
        let (first, mut name) = all.filter(|&(first, _)| first <= place).max().expect("it has a family");
        if let Some(at) = last_digit(&name) {
            name[at] += (place - first) as u8;
        }
        name
    }

    #[inline]
    pub fn net(&mut self, name: &[u8]) -> Net {
        let at = last_digit(name);
        let (at, digit, members) = at.map_or((0, 0, 1), |at| (at, name[at] - b'0', 10));
        let mut add = || {
            self.nets.resize(self.nets.len() + members, UNUSED);
            (self.nets.len() - members) as u32
        };
        let first = if let Some(number) = as_number(name) {
            let key = number - (u128::from(digit) << (8 * at));
            let key = (key as u64, (key >> 64) as u64);
            let place = ((key.0 ^ key.1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize;
            match self.recent.get(place) {
                Some(&Some((known, first))) if known == key => first,
                _ => {
                    let first = *self.short.entry(key).or_insert_with(&mut add);
                    if self.short.len() > 1 << RECENT_BITS {
                        self.recent.resize(1 << RECENT_BITS, None);
                        self.recent[place] = Some((key, first));
                    }
                    first
                }
            }
        } else {
            name.clone_into(&mut self.scratch);
            self.scratch[at] -= digit;
            *self.long.entry_ref(&self.scratch[..]).or_insert_with(add)
        };
        let net = &mut self.nets[first as usize + usize::from(digit)];
        if *net == UNUSED {
            *net = self.len;
            self.len += 1;
        }
        *net
    }
}

/// Its place, if it is one of the last two bytes.
#[inline(always)]
fn last_digit(name: &[u8]) -> Option<usize> {
    match name {
        [stem @ .., b'0'..=b'9'] | [stem @ .., b'0'..=b'9', _] => Some(stem.len()),
        _ => None,
    }
}

/// The bytes of a short name, the first one lowest. Its two ends overlap, which is quicker than a copy of any length.
#[inline(always)]
fn as_number(name: &[u8]) -> Option<u128> {
    let (first, last, size) = match name.len() {
        0..4 => return Some(name.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte))),
        4..8 => (
            u32::from_le_bytes(*name.first_chunk()?).into(),
            u32::from_le_bytes(*name.last_chunk()?).into(),
            4,
        ),
        8..=16 => (u64::from_le_bytes(*name.first_chunk()?), u64::from_le_bytes(*name.last_chunk()?), 8),
        _ => return None,
    };
    Some(u128::from(first) | u128::from(last) << (8 * (name.len() - size)))
}

#[test]
fn it_agrees_with_a_plain_map() {
    let (mut draw, mut names, mut plain) = (crate::generate::Draw::new(0), Names::default(), HashMap::new());
    for _ in 0..30_000 {
        let mut name = vec![b'n'; draw.below(16) as usize];
        name.extend((0..draw.below(7)).map(|_| b"019_"[draw.below(4) as usize]));
        let next = plain.len() as Net;
        assert_eq!(names.net(&name), *plain.entry(name).or_insert(next));
    }
    assert!(!names.recent.is_empty());
    assert!(plain.iter().take(200).all(|(name, &net)| names.name(net) == *name));
}
