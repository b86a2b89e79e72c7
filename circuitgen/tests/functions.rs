//! The real functions against integer arithmetic and the standards' vectors, and numbers on the command line.

use std::{path::Path, process::Command};

use circuitgen::{
    Bits, Circuit, Gate,
    functions::{Function, Optimise},
    values::{self, BitOrder, Notation, Value},
};
use clap::ValueEnum;
use num_bigint::BigUint;
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

const FORMS: [Optimise; 2] = [Optimise::Size, Optimise::Depth];
const SHA256_INITIAL: &str = "6a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19";

fn widths() -> impl Iterator<Item = u32> {
    (1..=34).chain([53, 63, 64, 65, 127, 128])
}

fn hex(digits: &str) -> BigUint {
    BigUint::parse_bytes(digits.as_bytes(), 16).unwrap()
}

fn evaluate(circuit: &Circuit, a: &BigUint, b: &BigUint) -> BigUint {
    let groups = [a, b].into_iter().zip(&circuit.shape().input_groups);
    let inputs: Vec<Bits> =
        groups.map(|(number, &width)| Bits::from_fn(width as usize, |bit| number.bit(bit as u64))).collect();
    BigUint::from_bytes_le(circuit.evaluate(&inputs).unwrap().packed())
}

/// Every pair of narrow numbers. Of wider ones: the extremes, random pairs, and pairs that differ in one bit or
/// in all but one, which make the longest carries.
fn pairs(bits: u32) -> Vec<(BigUint, BigUint)> {
    if bits <= 4 {
        return (0..1u32 << (2 * bits))
            .map(|both| ((both >> bits).into(), (both % (1 << bits)).into()))
            .collect();
    }
    let mut rng = ChaCha8Rng::seed_from_u64(bits.into());
    let ones = (BigUint::from(1u8) << bits) - 1u8;
    let mut random = || BigUint::new((0..bits.div_ceil(32)).map(|_| rng.next_u32()).collect()) & &ones;
    let edges = [BigUint::ZERO, 1u8.into(), ones.clone(), random()];
    let mut pairs: Vec<_> = edges.iter().flat_map(|a| edges.clone().map(|b| (a.clone(), b))).collect();
    for bit in 0..bits {
        let a = random();
        let near = &a ^ (BigUint::from(1u8) << bit);
        pairs.extend([(a.clone(), random()), (a.clone(), &near ^ &ones), (a, near)]);
    }
    pairs
}

fn assert_agrees(function: Function, outputs: fn(u32) -> u32, expected: fn(&BigUint, &BigUint) -> BigUint) {
    for bits in widths() {
        for optimise in FORMS {
            let circuit = function.build(Some(bits), optimise).unwrap();
            assert_eq!(circuit.shape().input_groups, [bits; 2]);
            assert_eq!(circuit.shape().outputs, outputs(bits));
            for (a, b) in pairs(bits) {
                assert_eq!(
                    evaluate(&circuit, &a, &b),
                    expected(&a, &b),
                    "{bits} bits, {optimise:?}: {a}, {b}"
                );
            }
        }
    }
}

/// The ANDs and the AND depth of the size-optimised form, then of the depth-optimised one.
fn costs(function: Function, bits: Option<u32>) -> [(u32, u32); 2] {
    FORMS.map(|optimise| {
        let stats = function.build(bits, optimise).unwrap().stats();
        (stats.and_gates, stats.and_depth)
    })
}

#[test]
fn the_adder_adds() {
    assert_agrees(Function::Adder, |bits| bits + 1, |a, b| a + b);
}

#[test]
fn the_comparator_tells_whether_the_first_is_greater() {
    assert_agrees(Function::Comparator, |_| 1, |a, b| (a > b).into());
}

#[test]
fn equality_sees_every_bit() {
    assert_agrees(Function::Equality, |_| 1, |a, b| (a == b).into());
}

#[test]
fn the_multiplier_gives_the_whole_product() {
    assert_agrees(Function::Multiplier, |bits| 2 * bits, |a, b| a * b);
}

#[test]
fn the_hamming_distance_counts_the_bits_that_differ() {
    assert_agrees(Function::Hamming, |bits| bits.ilog2() + 1, |a, b| (a ^ b).count_ones().into());
}

#[test]
fn aes_gives_the_ciphertexts_of_fips_197() {
    // Appendices B and C.1.
    let vectors = [
        [
            "2b7e151628aed2a6abf7158809cf4f3c",
            "3243f6a8885a308d313198a2e0370734",
            "3925841d02dc09fbdc118597196a0b32",
        ],
        [
            "000102030405060708090a0b0c0d0e0f",
            "00112233445566778899aabbccddeeff",
            "69c4e0d86a7b0430d8cdb78070b4c55a",
        ],
    ];
    for optimise in FORMS {
        let circuit = Function::Aes128.build(None, optimise).unwrap();
        for [key, plaintext, ciphertext] in vectors {
            assert_eq!(evaluate(&circuit, &hex(key), &hex(plaintext)), hex(ciphertext), "{optimise:?}");
        }
    }
}

#[test]
fn sha256_gives_the_digests_of_the_fips_180_examples() {
    let vectors = [
        ("abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        (
            "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
        ),
    ];
    for optimise in FORMS {
        let circuit = Function::Sha256.build(None, optimise).unwrap();
        for (message, digest) in vectors {
            let mut padded = [message.as_bytes(), &[0x80]].concat();
            padded.resize((padded.len() + 8).next_multiple_of(64) - 8, 0);
            padded.extend((8 * message.len() as u64).to_be_bytes());
            let blocks = padded.chunks(64).map(BigUint::from_bytes_be);
            let last =
                blocks.fold(hex(SHA256_INITIAL), |chaining, block| evaluate(&circuit, &block, &chaining));
            assert_eq!(last, hex(digest), "{optimise:?}");
        }
    }
}

#[test]
fn costs_follow_their_formulas() {
    let ceil_log2 = |number: u32| number.next_power_of_two().ilog2();
    for bits in widths() {
        for function in [Function::Adder, Function::Comparator] {
            let [size, (_, depth)] = costs(function, Some(bits));
            assert_eq!((size, depth), ((bits, bits), ceil_log2(bits + 1)), "{function}");
        }
        assert_eq!(costs(Function::Equality, Some(bits)), [(bits - 1, ceil_log2(bits)); 2]);
        assert_eq!(costs(Function::Hamming, Some(bits)), [(bits - bits.count_ones(), bits.ilog2()); 2]);
        let [size, depth] = costs(Function::Multiplier, Some(bits));
        assert!(size.0 <= depth.0.min(2 * bits * bits - bits), "{bits} bits: {size:?}, {depth:?}");
        assert!(depth.1 <= size.1.min(2 * ceil_log2(bits) + 2), "{bits} bits: {size:?}, {depth:?}");
    }
}

#[test]
fn aes_and_sha256_keep_their_costs() {
    let [(ands, _), (_, depth)] = costs(Function::Aes128, None);
    assert_eq!((ands, depth), (6400, 30));
    let [(ands, _), (_, depth)] = costs(Function::Sha256, None);
    assert!(ands <= 22_700 && depth <= 460, "{ands} ANDs, depth {depth}");
}

#[test]
fn every_gate_is_a_live_xor_and_or_inv() {
    for (function, optimise) in Function::value_variants().iter().flat_map(|f| FORMS.map(|form| (f, form))) {
        let widths = if function.max_bits().is_some() { vec![Some(1), Some(7), None] } else { vec![None] };
        for bits in widths {
            let circuit = function.build(bits, optimise).unwrap();
            let gates: Vec<_> = circuit.each_gate().collect();
            assert!(gates.iter().all(|gate| matches!(gate, Gate::Xor(..) | Gate::And(..) | Gate::Inv(_))));
            let first = circuit.first_gate_wire() as usize;
            let mut read = vec![false; first + gates.len()];
            for wire in gates.iter().flat_map(|gate| gate.operands()).chain(circuit.outputs().iter().copied())
            {
                read[wire as usize] = true;
            }
            assert!(!read[first..].contains(&false), "{function}, {bits:?}, {optimise:?}");
        }
    }
}

#[test]
fn numbers_pass_over_empty_groups_and_follow_the_bit_order() {
    let circuit = Circuit::new(vec![0, 5], vec![], (2..7).collect()).unwrap();
    let input =
        |text: &str, order| values::to_inputs(&[text.parse::<Value>().unwrap()], circuit.shape(), order);
    for (order, wires) in [(BitOrder::LsbFirst, "00110"), (BitOrder::MsbFirst, "01100")] {
        for text in ["0xc", "0x000C", "0d12", wires] {
            assert_eq!(input(text, order).unwrap()[0].to_text(), wires);
        }
        let printed =
            Notation::value_variants().iter().map(|form| form.format(&wires.parse().unwrap(), order));
        assert_eq!(printed.collect::<Vec<_>>(), [wires, "0x0c", "12"]);
        let error = input("0d32", order).unwrap_err();
        assert_eq!(error.to_string(), "input group 1 has 5 bits, but its number needs 6");
    }
    assert_eq!(Notation::Hex.format(&Bits::zeros(400_000), BitOrder::LsbFirst).len(), 100_002);
}

/// The command's exit status, and all that it prints.
fn circuitgen(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_circuitgen"));
    let done = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (done.status.code(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap().trim().into())
}

#[test]
fn the_command_writes_functions_and_evaluates_them_on_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("adder", "--input 0xffffffff --input 0d1 --print hex", "0x100000000"),
        ("adder --bits 3", "--input 110 --input 0d1", "0010"),
        ("adder --bits 3", "--input 0d4 --input 0d4 --bit-order msb-first --print decimal", "4"),
        ("comparator --optimize depth", "--input 0d1000001 --input 0d1000000", "1"),
        ("multiplier --bits 1", "--input 1 --input 1", "10"),
        (
            "multiplier --bits 65",
            "--input 0d18446744073709551616 --input 0d10 --print decimal",
            "184467440737095516160",
        ),
        (
            "aes128 --optimise depth",
            "--input 0x000102030405060708090a0b0c0d0e0f --input 0x00112233445566778899aabbccddeeff --print hex",
            "0x69c4e0d86a7b0430d8cdb78070b4c55a",
        ),
    ];
    for (function, inputs, output) in cases {
        for format in ["aby", "bristol-fashion"] {
            let written = circuitgen(folder.path(), &format!("function {function} --format {format} -o c"));
            assert_eq!(written, (Some(0), String::new()));
            assert_eq!(circuitgen(folder.path(), &format!("eval c {inputs}")), (Some(0), output.into()));
        }
    }
}

#[test]
fn the_command_refuses_bad_input_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    circuitgen(folder.path(), "function adder --bits 8 -o c");
    let cases = [
        ("function adder --bits 0 -o refused", "from 1 to 65536"),
        ("function hamming --bits 4294967295 -o refused", "from 1 to 65536"),
        ("function multiplier --bits 1025 -o refused", "from 1 to 1024"),
        ("function aes128 --bits 128 -o refused", "aes128 has fixed widths"),
        ("function sha256 --bits 32 -o refused", "sha256 has fixed widths"),
        ("eval c --input 0d255 --input 0d256", "input group 1 has 8 bits"),
        ("eval c --input 0x --input 0d1", "no digits"),
        ("eval c --input 0d1f --input 0d1", "character 4 is not a digit in base 10"),
        ("eval c --input 0x+1 --input 0d1", "character 3 is not a digit in base 16"),
        ("eval c --input 0é --input 0d1", "character 2 is neither 0 nor 1"),
        ("eval c --input 42 --input 0d1", "0d for decimal"),
        ("eval c --input 1 --input 0d1", "of [8, 8] bits"),
        ("eval c --input 0d1", "takes 2 inputs"),
        ("eval c --input 0d1 --input 0d1 --input 0d0", "takes 2 inputs"),
    ];
    for (arguments, cause) in cases {
        let (status, message) = circuitgen(folder.path(), arguments);
        assert!(status == Some(2) && message.contains(cause), "{arguments}: {status:?}, {message}");
    }
    assert!(!folder.path().join("refused").exists());
}
