//! SoftSpoken's trees, which turn `K` base OTs into 2^K seeds. The OTs' receiver has them all, and the sender all but one.
//!
//! Each end numbers the seeds in its own way. The sender lacks its seed 0, and its seed y is the receiver's seed y ⊕ δ,
//! where δ is the tree's `K` bits of `delta`. So both ends run the same code, and no address depends on `delta`.

use anyhow::Result;

use crate::{
    Channel,
    block::{Block, Digest, ZERO, bit, digest, mask, sum},
    cheating::check,
    cipher::Prg,
};

/// The receiver's seeds, tree after tree, from both seeds of each base OT. It sends two sums for each level but the first.
pub fn grow<const K: usize>(message: &mut Vec<Block>, base: &[[Block; 2]]) -> Vec<Block> {
    let tree = |ots: &[[Block; 2]]| {
        let mut nodes = vec![ots[0][1], ots[0][0]];
        for [zero, one] in &ots[1..] {
            let (lower, upper) = expand(&mut nodes, false);
            message.extend([sum(upper) ^ *zero, sum(lower) ^ *one]);
        }
        nodes
    };
    base.chunks(K).flat_map(tree).collect()
}

/// The sender's seeds. A level's OT opens the sum of its upper half, in which the sender lacks only the first node.
pub fn regrow<const K: usize>(channel: &mut Channel, base: &[Block], delta: Block) -> Result<Vec<Block>> {
    let message = channel.receive_one_time(2 * (K - 1) * base.len() / K)?;
    let mut sums = message.as_chunks().0.iter();
    let tree = |(ots, first): (&[Block], usize)| {
        let mut nodes = vec![ZERO, ots[0]];
        for ((&ot, index), &[zero, one]) in ots.iter().zip(first..).skip(1).zip(&mut sums) {
            let choice = bit(&[delta], index);
            let upper = expand(&mut nodes, choice).1;
            upper[0] = sum(&upper[1..]) ^ ot ^ zero ^ ((zero ^ one) & mask(choice));
        }
        nodes
    };
    Ok(base.chunks(K).zip((0..).step_by(K)).flat_map(tree).collect())
}

/// Replaces a level by the next, and returns its halves. The first children are the upper half, unless it is `crossed`.
fn expand(nodes: &mut Vec<Block>, crossed: bool) -> (&mut [Block], &mut [Block]) {
    let half = nodes.len();
    nodes.resize(2 * half, ZERO);
    let (lower, upper) = nodes.split_at_mut(half);
    for (lower, upper) in lower.iter_mut().zip(&mut *upper) {
        [*upper, *lower] = Prg::new(*lower).array();
    }
    swap_if(crossed, lower, upper);
    (lower, upper)
}

fn swap_if(condition: bool, some: &mut [Block], others: &mut [Block]) {
    for (one, other) in some.iter_mut().zip(others) {
        let differ = (*one ^ *other) & mask(condition);
        (*one, *other) = (*one ^ differ, *other ^ differ);
    }
}

/// Replaces each seed by a new one, and returns a tag of two blocks for each, which tells nothing about that.
fn tags(seeds: &mut [Block]) -> Vec<[Block; 2]> {
    let tag = |seed: &mut Block| {
        let [next, tag @ ..] = Prg::new(*seed).array::<3>();
        *seed = next;
        tag
    };
    seeds.iter_mut().map(tag).collect()
}

fn tag_sum(tags: &[[Block; 2]]) -> [Block; 2] {
    tags.iter().fold([ZERO; 2], |sum, tag| [sum[0] ^ tag[0], sum[1] ^ tag[1]])
}

/// Binds the receiver to one set of seeds, whatever `delta` is: it sends each tree's sum of tags, and a digest of all tags, which it returns.
pub fn commit<const K: usize>(message: &mut Vec<Block>, seeds: &mut [Block]) -> Digest {
    let tags = tags(seeds);
    let promise = digest(tags.as_flattened());
    message.extend(tags.chunks(1 << K).flat_map(tag_sum));
    message.extend(promise);
    promise
}

/// The sender's check of that. A sum gives it the one tag that it lacks.
pub fn verify<const K: usize>(channel: &mut Channel, seeds: &mut [Block], delta: Block) -> Result<Digest> {
    let mut tags = tags(seeds);
    let message = channel.receive_one_time(2 * (tags.len() >> K) + 2)?;
    let (promised, sums) = message.as_chunks().0.split_last().expect("it ends with the digest");
    for ((tags, &sum), first) in tags.chunks_mut(1 << K).zip(sums).zip((0..).step_by(K)) {
        tags[0] = sum;
        tags[0] = tag_sum(tags);
        for level in 0..K {
            for pair in tags.as_flattened_mut().chunks_mut(4 << level) {
                let (lower, upper) = pair.split_at_mut(2 << level);
                swap_if(bit(&[delta], first + level), lower, upper);
            }
        }
    }
    check(digest(tags.as_flattened()) == *promised, "its seeds of the OTs do not match").map(|()| *promised)
}
