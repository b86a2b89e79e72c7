//! Netlists: gates on named or numbered nets, in any order. Each reader fills a [`Netlist`], which makes the circuit.

pub mod aiger;
pub mod bench;
pub mod blif;
mod names;
pub mod slp;

use circuit_form::{MAX_GATES, MAX_INPUTS, Wire};

use crate::{
    Circuit,
    builder::Builder,
    circuit::check_limit,
    covers::{Cover, Covers},
    formats::lines::LineError,
    ports::{self, Port, Ports},
};
use names::Names;

pub type Net = u32;
/// In the place of a net's driver.
pub const UNDRIVEN: u32 = u32::MAX;
pub const GIVEN: u32 = u32::MAX - 1;

/// Why some nodes have no order.
pub enum Disorder {
    Undriven(Net),
    Loop(Net),
}

impl Disorder {
    pub fn words(self, name: impl Fn(Net) -> String) -> String {
        match self {
            Self::Undriven(net) => format!("the wire {} is read, but nothing drives it", name(net)),
            Self::Loop(net) => format!("the wire {} is in a combinational loop", name(net)),
        }
    }
}

/// The `roots` and the nodes that they need, each after those that drive what it reads, and otherwise in turn.
pub fn in_order<'a>(
    nodes: usize,
    roots: impl Iterator<Item = usize>,
    drivers: &[u32],
    reads: impl Fn(usize) -> &'a [Net],
) -> Result<Vec<u32>, Disorder> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let (mut states, mut order, mut stack) = (vec![State::New; nodes], Vec::with_capacity(nodes), Vec::new());
    for root in roots {
        if states[root] != State::New {
            continue;
        }
        // Most files are in order already.
        let is_ready = |&net: &Net| match drivers[net as usize] {
            GIVEN => true,
            driver => states.get(driver as usize) == Some(&State::Done),
        };
        if reads(root).iter().all(is_ready) {
            states[root] = State::Done;
            order.push(root as u32);
            continue;
        }
        states[root] = State::Open;
        stack.push((root, reads(root).iter()));
        while let Some((node, nets)) = stack.last_mut() {
            let Some(&net) = nets.next() else {
                states[*node] = State::Done;
                order.push(*node as u32);
                stack.pop();
                continue;
            };
            match drivers[net as usize] {
                UNDRIVEN => return Err(Disorder::Undriven(net)),
                GIVEN => {}
                driver => match states[driver as usize] {
                    State::Open => return Err(Disorder::Loop(net)),
                    State::Done => {}
                    State::New => {
                        states[driver as usize] = State::Open;
                        stack.push((driver as usize, reads(driver as usize).iter()));
                    }
                },
            }
        }
    }
    Ok(order)
}

const LARGE: u32 = 1 << 16;
/// Repeats a table of 16 rows to fill a word.
const REPEAT: u64 = 0x0001_0001_0001_0001;

#[derive(Clone, Copy)]
struct Node {
    /// The table of a gate with up to four inputs, or else [`LARGE`] plus the cover's place in `large`.
    cover: u32,
    /// Where its operands end in `operands`.
    end: u32,
    out: Net,
}

#[derive(Default)]
pub struct Netlist {
    nodes: Vec<Node>,
    operands: Vec<Net>,
    large: Vec<Cover>,
}

/// A file's inputs or outputs, each bit with its name if it has one.
pub type Bits = Vec<(Net, String)>;

/// What it means if a file lists a bus from its highest index down, as in `a[2] a[1] a[0]`.
#[derive(Clone, Copy, PartialEq)]
pub enum Downward {
    /// Yosys's BLIF lists the least significant bit first, so this bus was declared as `[0:2]`.
    FirstIsLeast,
    /// Yosys's AIGER counts indices from the least significant bit, and lists the bits in any order.
    LastIsLeast,
    /// Other tools may list a bus from its top bit, or keep the order of a BLIF file of Yosys's.
    Ambiguous,
}

impl Netlist {
    #[inline(always)]
    pub fn push(
        &mut self,
        cover: Cover,
        operands: impl IntoIterator<Item = Net>,
        out: Net,
    ) -> Result<(), String> {
        for net in operands {
            self.operands.push(net);
        }
        check_limit(self.nodes.len() as u64 + 1, MAX_GATES, "gates").map_err(|error| error.0)?;
        let end =
            check_limit(self.operands.len() as u64, 4 * MAX_GATES, "operands").map_err(|error| error.0)?;
        let cover = match cover {
            Cover::Table(table) if table == (table >> 48) * REPEAT => (table >> 48) as u32,
            _ => {
                self.large.push(cover);
                LARGE + self.large.len() as u32 - 1
            }
        };
        self.nodes.push(Node { cover, end, out });
        Ok(())
    }

    #[inline]
    fn cover(&self, node: usize) -> Cover {
        match self.nodes[node].cover {
            table @ ..LARGE => Cover::Table(u64::from(table) * REPEAT),
            place => self.large[(place - LARGE) as usize],
        }
    }

    #[inline]
    fn reads(&self, node: usize) -> &[Net] {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before].end);
        &self.operands[start as usize..self.nodes[node].end as usize]
    }

    /// Each net's driver. The nets are numbered below `nets`.
    fn drivers(&self, nets: usize, inputs: &Bits) -> Result<Vec<u32>, Net> {
        let mut drivers = vec![UNDRIVEN; nets];
        let given = inputs.iter().map(|&(net, _)| (net, GIVEN));
        given.chain(self.nodes.iter().map(|node| node.out).zip(0..)).try_for_each(|(net, driver)| {
            if std::mem::replace(&mut drivers[net as usize], driver) == UNDRIVEN { Ok(()) } else { Err(net) }
        })?;
        Ok(drivers)
    }

    /// Every gate is kept, even one that reaches no output. The nets are numbered below `nets`.
    pub fn finish(
        &self,
        nets: usize,
        [inputs, outputs]: [Bits; 2],
        downward: Downward,
        covers: &mut Covers,
        name: impl Fn(Net) -> String,
    ) -> Result<Circuit, String> {
        let drivers =
            self.drivers(nets, &inputs).map_err(|net| format!("the wire {} is driven twice", name(net)))?;
        if let Some(&(net, _)) = outputs.iter().find(|(net, _)| drivers[*net as usize] == UNDRIVEN) {
            return Err(Disorder::Undriven(net).words(name));
        }
        // A copy is no gate, and Yosys leaves unused ones of wires that it has removed.
        let gates = (0..self.nodes.len()).filter(|&node| self.cover(node) != Cover::COPY);
        let last = outputs.iter().map(|&(net, _)| drivers[net as usize]).filter(|&driver| driver != GIVEN);
        let roots = gates.chain(last.map(|node| node as usize));
        let order = in_order(self.nodes.len(), roots, &drivers, |node| self.reads(node))
            .map_err(|fault| fault.words(&name))?;
        // The names take as much memory as the gates that are about to be built.
        drop(name);

        let mut ambiguous = None;
        let [(inputs, input_nets), (outputs, output_nets)] =
            [inputs, outputs].map(|bits| buses(bits, downward, &mut ambiguous));
        let (mut builder, first) =
            Builder::of_groups(ports::widths(&inputs), false).map_err(|error| error.0)?;
        // Each net gets its wire before it is read, so the wires can take the drivers' memory.
        let (mut wires, mut operands) = (drivers, Vec::new());
        input_nets.iter().zip(first..).for_each(|(&net, wire)| wires[net as usize] = wire);
        for node in order.into_iter().map(|node| node as usize) {
            operands.clear();
            self.reads(node).iter().for_each(|&net| operands.push(wires[net as usize]));
            wires[self.nodes[node].out as usize] = covers.build(&mut builder, self.cover(node), &operands);
            builder.check_size().map_err(|error| error.0)?;
        }
        let wires: Vec<Wire> = output_nets.iter().map(|&net| wires[net as usize]).collect();
        let circuit = builder.finish(&wires).map_err(|error| error.0)?;
        Ok(circuit.with_ports(Ports { inputs, outputs }).with_ambiguous_bus(ambiguous))
    }
}

/// Whether the text starts with the comment that Yosys signs its files with.
pub fn is_of_yosys(text: &[u8]) -> bool {
    let words = text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.take(3).eq([&b"Generated"[..], b"by", b"Yosys"])
}

/// The ports that the bits make, and their nets. Notes the first bus whose order is `ambiguous`.
pub fn buses(bits: Bits, downward: Downward, ambiguous: &mut Option<String>) -> (Vec<Port>, Vec<Net>) {
    let placed = bits.into_iter().zip(0_u32..).map(|((net, name), place)| ((net, place), name));
    let (ports, mut bits) = ports::gather(placed.collect());
    let mut rest = &mut bits[..];
    for port in &ports {
        let own = rest.split_off_mut(..port.bits as usize).expect("the ports cover the bits");
        if own.len() > 1 && own.is_sorted_by(|(_, lower), (_, higher)| lower > higher) {
            match downward {
                Downward::FirstIsLeast => own.reverse(),
                Downward::LastIsLeast => {}
                Downward::Ambiguous => _ = ambiguous.get_or_insert_with(|| shown(port.name.as_bytes())),
            }
        }
    }
    (ports, bits.into_iter().map(|(net, _)| net).collect())
}

/// A netlist of one level whose nets have names.
#[derive(Default)]
struct Named {
    names: Names,
    ports: [Bits; 2],
    gates: Netlist,
    covers: Covers,
}

impl Named {
    /// Adds the net `name` to the inputs, on side 0, or to the outputs, as the bit that is called `bit`.
    fn port(&mut self, side: usize, name: &[u8], bit: &[u8]) -> Result<(), String> {
        check_limit(self.ports[side].len() as u64 + 1, MAX_INPUTS, "bits of ports")
            .map_err(|error| error.0)?;
        self.ports[side].push((self.names.net(name), String::from_utf8_lossy(bit).into()));
        Ok(())
    }

    fn finish(mut self) -> Result<Circuit, LineError> {
        let nets = self.names.len();
        let name = move |net| shown(&self.names.name(net));
        let circuit = self.gates.finish(nets, self.ports, Downward::Ambiguous, &mut self.covers, name);
        circuit.map_err(|cause| LineError { line: None, cause })
    }
}

/// A name from a file, as a message can show it.
pub fn shown(name: &[u8]) -> String {
    let text: String = String::from_utf8_lossy(name).chars().take(80).flat_map(char::escape_debug).collect();
    format!("`{}`", text.replace(r"\\", r"\"))
}
