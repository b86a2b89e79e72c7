//! Each fuzz target on seeded mutations of its seeds.

use bench2pc_fuzz::TARGETS;
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

fn mutate(name: &str, count: usize) {
    let target = TARGETS.iter().find(|target| target.name == name).unwrap();
    let (seeds, mut random) = ((target.seeds)(), ChaCha8Rng::seed_from_u64(1));
    assert!(seeds.iter().all(|seed| (target.check)(seed)), "a seed is refused at once");
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let deep = seeds.iter().cycle().take(count).filter(|&seed| {
        let mut bytes = seed.clone();
        for _ in 0..1 + below(2) {
            let (place, start) = (below(bytes.len()), below(seed.len()));
            match below(4) {
                0 => bytes[place] ^= 1 << below(8),
                1 => bytes[place] = seed[start],
                2 => drop(bytes.remove(place)),
                _ => drop(bytes.splice(place..place, seed[start..].iter().copied().take(below(16)))),
            }
        }
        (target.check)(&bytes)
    });
    let deep = deep.count();
    assert!((count / 50..count).contains(&deep), "{deep} of {count} were accepted");
}

#[test]
fn circuit_files() {
    mutate("circuit-file", 20_000);
}

#[test]
fn the_enclave() {
    mutate("enclave", 600);
}

#[test]
fn programs_on_words() {
    mutate("program", 20_000);
}

#[test]
fn captures() {
    mutate("capture", 1000);
}
