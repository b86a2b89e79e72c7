//! The circuit readers: spacing changes nothing, and what they accept, the enclave accepts and the writers keep.
//!
//! What follows a byte 0xff, which no text has, is a universal circuit's programming.

use std::{io::Write, path::Path};

use circuitgen::{
    Bits, Circuit,
    formats::{self, Format},
    generate::{self, Kind},
};

use crate::canonical::{self, MOST_BITS, scrambled};

fn read(text: &[u8]) -> Result<Circuit, Option<u64>> {
    formats::read(text, Path::new("circuit")).map_err(|error| error.line)
}

fn written(circuit: &Circuit, format: Format) -> Vec<u8> {
    let mut text = Vec::new();
    formats::write(circuit, format, &mut text).expect("a vector takes any bytes");
    text
}

/// The output for the same input bits, however they are grouped.
fn output(circuit: &Circuit) -> Bits {
    let all = scrambled(circuit.shape().inputs() as usize, 0);
    let mut bits = all.iter();
    let sizes = circuit.shape().input_groups.iter().filter(|&&size| size > 0);
    let groups: Vec<_> =
        sizes.map(|&size| Bits::from_fn(size as usize, |_| bits.next() == Some(true))).collect();
    circuit.evaluate(&groups).expect("the groups have the circuit's sizes")
}

pub fn check(bytes: &[u8]) -> bool {
    let mut parts = bytes.splitn(2, |&byte| byte == 0xff);
    let text = parts.next().unwrap_or_default();
    let (circuit, tabbed) = (read(text), text.iter().map(|&byte| if byte == b' ' { b'\t' } else { byte }));
    // A tab also keeps a line from the fast path.
    let tabbed = read(&tabbed.collect::<Vec<_>>());
    // In JSON and in binary AIGER, a tab is another thing.
    if !matches!(text.trim_ascii_start(), [b'{', ..] | [b'a', b'i', b'g', ..]) {
        assert_eq!(circuit, tabbed);
    }
    let Ok(circuit) = circuit else { return false };
    if circuit.shape().inputs().max(circuit.shape().outputs) > MOST_BITS {
        return true;
    }

    let encoded: Vec<u8> = circuit.encoding().chunks().flatten().copied().collect();
    let (_, hash) = canonical::check(&encoded).expect("the enclave takes what a reader has taken");
    assert_eq!(hash, circuit.hash());
    assert!(circuit.stats().and_depth <= circuit.stats().and_gates);
    for format in [Format::Aby, Format::BristolFashion] {
        assert_eq!(
            output(&read(&written(&circuit, format)).expect("what is written can be read")),
            output(&circuit)
        );
    }
    if let Some(programming) = parts.next().filter(|_| circuit.shape().universal) {
        let mut file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
        file.write_all(programming).expect("there is room in it");
        if let Ok(bits) = formats::read_programming(file.path(), &circuit) {
            assert_eq!(bits.len(), circuit.shape().programming_bits() as usize);
        }
    }
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let plain = generate::random(Kind::Mixed, 30, Some(3), 1).expect("it is small");
    let circuits = [plain, generate::awkward(3), generate::awkward(4)];
    let written = circuits
        .iter()
        .flat_map(|circuit| [Format::Aby, Format::BristolFashion].map(|to| written(circuit, to)));
    let typed: [&[u8]; 11] = [
        b"INPUT(a[0])\nINPUT(a[1])\nOUTPUT(y)\ny = NAND(a[0], t, u)\nt = LUT 0x6 ( a[0], a[1] )\nu = vdd\n",
        b".model m\n.inputs a[0] \\\n a[1] b\n.outputs y z\n.subckt x p=a[0] q=t r=y\n.names a[1] b y z\n1-0 1\n-11 1\n.names b t\n0 1\n.end\n.model x\n.inputs p q\n.outputs r\n.names p q r\n11 0\n.end\n",
        b"aag 5 2 0 2 3\n2\n4\n10\n7\n10 7 9\n6 2 4\n8 3 5\ni0 a\ni1 b\no0 s\nc\nwords\n",
        b"aig 5 2 0 1 3\n10\n\x02\x02\x03\x02\x01\x02i0 a\n",
        b"begin circuit x\nInputs: a0:a1 b\nOutputs: y1:y2\nbegin SLP\nXNOR y1 t b\nAND t a0 a1\nEQUAL y2 b\nend SLP\n",
        br#"{"modules":{"m":{"ports":{"a":{"direction":"input","bits":[2,3]},"y":{"direction":"output","bits":[4,5,6]}},"cells":{"p":{"type":"$add","connections":{"A":[2,3],"B":[3,"1"],"Y":[4,5]}},"q":{"type":"$shr","parameters":{"A_SIGNED":"1"},"connections":{"A":[4,5],"B":[2],"Y":[6]}}}}}}"#,
        b"C 0 1\nX 0 1 2 3\nY 2 3 4\nU 2 3 5\nO 2 3 4 5\n\xff1\n0\n9\n",
        b"\xef\xbb\xbf# comment\r\nC 7 -9\r\nI 7 7\r\nS 100000000000\r\n0 -2\r\nM 7 -9 -2 3\r\nDFFs:\r\nO 3 7\r\n",
        b"2 5\n2 1 1\n\n2 1 0 1 3 XOR\n2 1 3 2 4 and\n",
        b"1 4\n3 1 1 1 1\n2 1 0 2 3 OR\n",
        b"4 10\n2 2 2\n2 2 3\n\n4 2 0 1 2 3 5 6 MAND\n1 1 1 7 EQ\n1 1 0 8 EQW\n1 1 6 9 INV\n",
    ];
    written.chain(typed.map(<[u8]>::to_vec)).collect()
}
