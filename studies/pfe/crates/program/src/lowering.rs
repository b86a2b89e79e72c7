//! Turns a circuit into gates of two inputs with a truth table each, which is all that the enclave garbles.

use anyhow::{Result, ensure};
use circuit_form::{Wire, ZERO};
use circuitgen::{Circuit, Gate as Source};
use pfe_garble::function::{self, GATE_BYTES, Gate};
use pfe_protocol::Terms;

const AND: u8 = 0b1000;
const XOR: u8 = 0b0110;
const OR: u8 = 0b1110;
const NOT_A: u8 = 0b0011;
/// Pads a function. Its table is garbled, sent and evaluated like any other.
const IDLE: Gate = Gate { a: ZERO, b: ZERO, table: 0 };

/// Refuses a circuit that is no function of the data alone.
pub fn require_ordinary(circuit: &Circuit) -> Result<()> {
    ensure!(!circuit.shape().universal, "the circuit is universal: give the function itself instead");
    Ok(())
}

/// How many gates of two inputs an ordinary circuit takes: three for a MUX, and one for any other.
pub fn gates(circuit: &Circuit) -> u32 {
    circuit.each_gate().map(|gate| if matches!(gate, Source::Mux(..)) { 3 } else { 1 }).sum()
}

/// Refuses a circuit that does not have the terms' dimensions.
pub fn require_fit(circuit: &Circuit, terms: &Terms) -> Result<()> {
    require_ordinary(circuit)?;
    let (inputs, outputs, gates) = (circuit.shape().inputs(), circuit.shape().outputs, gates(circuit));
    ensure!(
        (inputs, outputs) == (terms.inputs(), terms.outputs) && gates <= terms.gates,
        "the circuit has {inputs} inputs, {outputs} outputs and {gates} gates of two inputs, \
         but the terms are for {}, {} and at most {}",
        terms.inputs(),
        terms.outputs,
        terms.gates
    );
    Ok(())
}

/// The function's records, padded to the terms' gates.
pub fn lower(circuit: &Circuit, terms: &Terms) -> Result<Vec<u8>> {
    require_fit(circuit, terms)?;
    let (mut records, first) = (Vec::new(), circuit.first_gate_wire());
    records.try_reserve_exact(function::length(terms.gates, terms.outputs))?;
    let mut add = |a, b, table| {
        records.extend_from_slice(&Gate { a, b, table }.to_bytes());
        first + (records.len() / GATE_BYTES) as Wire - 1
    };
    let mut renamed: Vec<Wire> = (0..first).collect();
    renamed.try_reserve_exact(circuit.shape().gates as usize)?;
    for gate in circuit.each_gate() {
        let last = match gate.map(|wire| renamed[wire as usize]) {
            Source::Xor(a, b) => add(a, b, XOR),
            Source::And(a, b) => add(a, b, AND),
            Source::Or(a, b) => add(a, b, OR),
            Source::Inv(a) => add(a, ZERO, NOT_A),
            Source::Mux(a, b, selector) => {
                let difference = add(a, b, XOR);
                let change = add(difference, selector, AND);
                add(a, change, XOR)
            }
            Source::Unchosen(..) | Source::Universal(..) => {
                unreachable!("only a universal circuit has these")
            }
        };
        renamed.push(last);
    }
    let idle = terms.gates as usize - records.len() / GATE_BYTES;
    records.extend(std::iter::repeat_n(IDLE.to_bytes(), idle).flatten());
    records.extend(circuit.outputs().iter().flat_map(|&wire| renamed[wire as usize].to_le_bytes()));
    Ok(records)
}
