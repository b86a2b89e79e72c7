//! The generator and the hashes, which are built on AES-128. The processor decides which code runs them.

mod portable;
#[cfg(target_arch = "x86_64")]
mod vaes;

use anyhow::Result;

use crate::block::{Block, ZERO, add, sum};
use portable::Portable;

#[derive(Clone)]
enum Cipher {
    #[cfg(target_arch = "x86_64")]
    Vaes(vaes::Vaes),
    Portable(Box<Portable>),
}

impl Cipher {
    fn new(key: Block) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(cipher) = vaes::Vaes::new(key) {
            return Self::Vaes(cipher);
        }
        Self::Portable(Portable::new(key).into())
    }
}

/// What computes AES on this processor: `vaes`, `aes-ni` or `portable`.
pub fn aes_instructions() -> &'static str {
    match Cipher::new(ZERO) {
        #[cfg(target_arch = "x86_64")]
        Cipher::Vaes(_) => "vaes",
        #[cfg(target_arch = "x86_64")]
        _ if is_x86_feature_detected!("aes") => "aes-ni",
        _ => "portable",
    }
}

/// AES in counter mode.
pub struct Prg {
    cipher: Cipher,
    counter: u64,
}

impl Prg {
    /// The same seed gives the same blocks.
    pub fn new(seed: Block) -> Self {
        Self { cipher: Cipher::new(seed), counter: 0 }
    }

    /// Seeded by the operating system.
    pub fn fresh() -> Result<Self> {
        let mut seed = [0; 16];
        getrandom::fill(&mut seed)?;
        Ok(Self::new(bytemuck::cast(seed)))
    }

    /// Overwrites `blocks` with the next ones.
    pub fn fill(&mut self, blocks: &mut [Block]) {
        match &self.cipher {
            #[cfg(target_arch = "x86_64")]
            Cipher::Vaes(cipher) => cipher.counter_mode(blocks, self.counter),
            Cipher::Portable(cipher) => cipher.counter_mode(blocks, self.counter),
        }
        self.counter += blocks.len() as u64;
    }

    /// The next `count` blocks.
    pub fn blocks(&mut self, count: usize) -> Vec<Block> {
        let mut blocks = vec![ZERO; count];
        self.fill(&mut blocks);
        blocks
    }

    /// The next `N` blocks.
    pub fn array<const N: usize>(&mut self) -> [Block; N] {
        let mut blocks = [ZERO; N];
        self.fill(&mut blocks);
        blocks
    }

    /// The next block.
    pub fn block(&mut self) -> Block {
        self.array::<1>()[0]
    }
}

/// The circular correlation-robust hash π(x) ⊕ σ(x), where π is AES under a public key, as for [`Hash`].
///
/// σ multiplies each half by x in GF(2^64). That is outside GF(4), so σ plus any map that adds up halves is still a
/// permutation, which Rosulek and Roy's proof needs. Half-Tree's proof needs it of σ and of σ plus the identity.
#[derive(Clone)]
pub(crate) struct Crh(Cipher);

impl Crh {
    pub fn new(key: Block) -> Self {
        Self(Cipher::new(key))
    }

    /// The two have one length.
    #[inline]
    pub fn apply(&self, blocks: &[Block], hashes: &mut [Block]) {
        assert_eq!(blocks.len(), hashes.len());
        match &self.0 {
            #[cfg(target_arch = "x86_64")]
            Cipher::Vaes(cipher) => cipher.crh(blocks, hashes),
            Cipher::Portable(cipher) => cipher.crh(blocks, hashes),
        }
    }

    /// Writes the hashes of `lower` to `upper`, adds them to `lower` too, and returns their sum.
    #[inline]
    pub fn split(&self, lower: &mut [Block], upper: &mut [Block]) -> Block {
        #[cfg(target_arch = "x86_64")]
        if let (Cipher::Vaes(cipher), (lower, [])) = (&self.0, lower.as_chunks_mut()) {
            return cipher.split(lower, upper.as_chunks_mut().0);
        }
        self.apply(lower, upper);
        add(lower, upper);
        sum(upper)
    }
}

/// GF(2^64) is taken modulo x^64 + x^4 + x^3 + x + 1. These are the lower terms.
const MODULUS: u64 = 0x1b;

/// The tweakable circular correlation-robust hash π(π(x) ⊕ i) ⊕ π(x) of Guo, Katz, Wang and Yu (ePrint 2019/074).
///
/// π is AES under a public key that is drawn for each connection, so no work against it can be done in advance.
/// As with any fixed-key garbling, ABY's included, one guess tests all of a connection's hashes at once: with n
/// ANDs, an attack takes about 2^126 / n calls of AES.
#[derive(Clone)]
pub(crate) struct Hash(Cipher);

impl Hash {
    pub fn new(key: Block) -> Self {
        Self(Cipher::new(key))
    }

    /// Replaces the blocks by their hashes. Each run of `N` blocks, 1 or 2, has one tweak, and those count up.
    #[inline]
    pub fn apply<const N: usize>(&self, blocks: &mut [Block], first_tweak: u64) {
        match &self.0 {
            #[cfg(target_arch = "x86_64")]
            Cipher::Vaes(cipher) => cipher.hash::<N>(blocks, first_tweak),
            Cipher::Portable(cipher) => cipher.hash::<N>(blocks, first_tweak),
        }
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::cast;

    use super::*;
    use crate::block::number;

    const KEY: Block = Block::new([0x0706050403020100, 0x0f0e0d0c0b0a0908]);

    fn aes(block: Block) -> Block {
        let mut blocks = [block];
        Portable::new(KEY).encrypt(&mut blocks);
        blocks[0]
    }

    /// This processor's choice, what it would be without AVX-512, and their portable twin.
    fn twins() -> [Cipher; 3] {
        let narrow = match Cipher::new(KEY) {
            #[cfg(target_arch = "x86_64")]
            Cipher::Vaes(cipher) => Cipher::Vaes(cipher.narrow()),
            other => other,
        };
        [Cipher::new(KEY), narrow, Cipher::Portable(Portable::new(KEY).into())]
    }

    #[test]
    fn the_permutation_is_aes_as_in_fips_197() {
        let [plain, expected] = [0x00112233445566778899aabbccddeeff, 0x69c4e0d86a7b0430d8cdb78070b4c55a]
            .map(|block: u128| cast(block.swap_bytes()));
        assert_eq!(aes(plain), expected);
    }

    #[test]
    fn the_hash_follows_its_formula_at_any_width() {
        for (hash, count) in (0..70).flat_map(|count| twins().map(|cipher| (Hash(cipher), count))) {
            let blocks: Vec<Block> = (0..count).map(|index| aes(number(index))).collect();
            let (mut singly, mut in_pairs, first) = (blocks.clone(), blocks.clone(), (1 << 32) - 9);
            hash.apply::<1>(&mut singly, first);
            hash.apply::<2>(&mut in_pairs, first);
            for (hashes, run) in [(singly, 1), (in_pairs, 2)] {
                let formula = |(&x, index): (&Block, u64)| aes(aes(x) ^ number(first + index / run)) ^ aes(x);
                assert_eq!(hashes, blocks.iter().zip(0..).map(formula).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn the_hash_without_a_tweak_follows_its_formula_at_any_width() {
        let double = |half: u64| (half << 1) ^ ((half >> 63) * 0x1b);
        for (hash, count) in (0..70).flat_map(|count| twins().map(|cipher| (Crh(cipher), count))) {
            let blocks: Vec<Block> = (0..count).map(|index| aes(number(index))).collect();
            let mut hashes = vec![ZERO; blocks.len()];
            hash.apply(&blocks, &mut hashes);
            let formula = |&x: &Block| aes(x) ^ Block::new(x.to_array().map(double));
            assert_eq!(hashes, blocks.iter().map(formula).collect::<Vec<_>>());
            let (mut lower, mut upper) = (blocks.clone(), vec![ZERO; blocks.len()]);
            assert_eq!(hash.split(&mut lower, &mut upper), sum(&hashes));
            add(&mut lower, &blocks);
            assert_eq!([&lower, &upper], [&hashes; 2]);
        }
    }

    #[test]
    fn the_generator_goes_on_where_it_stopped() {
        for mut prg in twins().map(|cipher| Prg { cipher, counter: 0 }) {
            let blocks: Vec<Block> = (0..70).flat_map(|count| prg.blocks(count)).collect();
            assert_eq!(blocks, (0..2415).map(|counter| aes(number(counter))).collect::<Vec<_>>());
        }
    }
}
