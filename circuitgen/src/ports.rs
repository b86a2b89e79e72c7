//! The names of a circuit's inputs and outputs. They are no part of its hash.

use circuit_form::MAX_GROUPS;
use hashbrown::HashMap;
use serde::Serialize;

/// An input group, or a stretch of the outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Port {
    /// Its name in the file, or else such as `in0` or `out1`.
    pub name: String,
    /// Its width.
    pub bits: u32,
    /// Whether it is a number in two's complement.
    pub signed: bool,
    /// If it is a list of numbers. Each is then `signed` or not.
    #[serde(flatten)]
    pub array: Option<Array>,
}

/// The shape of a port that is a list of numbers of one width, from the lowest index up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Array {
    /// How many there are.
    pub elements: u32,
    /// Whether Verilog also takes it as one number, whose lowest bits are the first element.
    pub is_number: bool,
}

/// A circuit's ports, in the order of its wires.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ports {
    /// One for each input group, without a universal circuit's programming.
    pub inputs: Vec<Port>,
    /// They cover the outputs.
    pub outputs: Vec<Port>,
}

pub(crate) fn widths(ports: &[Port]) -> Vec<u32> {
    ports.iter().map(|port| port.bits).collect()
}

pub(crate) fn numbered(stem: &str, widths: &[u32]) -> Vec<Port> {
    widths
        .iter()
        .zip(0..)
        .map(|(&bits, number)| Port { name: format!("{stem}{number}"), bits, signed: false, array: None })
        .collect()
}

/// Joins bits such as `a[3]` into ports, in the order in which those first appear, and with the lowest index first.
///
/// If some bit has no name, or there would be more ports than a circuit may have groups, all are one unnamed port.
pub(crate) fn gather<T: Copy>(bits: Vec<(T, String)>) -> (Vec<Port>, Vec<T>) {
    let (mut numbers, mut found) = (HashMap::new(), Vec::<(&str, Vec<(i64, T)>)>::new());
    for (bit, name) in &bits {
        let indexed = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        let (stem, index) =
            indexed.and_then(|(stem, index)| Some((stem, index.parse().ok()?))).unwrap_or((name, 0));
        let number = *numbers.entry(stem).or_insert(found.len());
        if stem.is_empty() || number == MAX_GROUPS as usize {
            let all = Port { name: String::new(), bits: bits.len() as u32, signed: false, array: None };
            return (vec![all], bits.iter().map(|(bit, _)| *bit).collect());
        }
        if number == found.len() {
            found.push((stem, Vec::new()));
        }
        found[number].1.push((index, *bit));
    }
    found.iter_mut().for_each(|(_, own)| own.sort_by_key(|&(index, _)| index));
    let ports = found.iter().map(|(name, own)| Port {
        name: (*name).into(),
        bits: own.len() as u32,
        signed: false,
        array: None,
    });
    (ports.collect(), found.iter().flat_map(|(_, own)| own.iter().map(|&(_, bit)| bit)).collect())
}
