//! Lays out the top module and its instances as one list of nodes, each after those that it reads.

use circuit_form::{MAX_GATES, MAX_GROUPS};
use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{
    compound::{self, Expansion},
    json::{Design, Members, Module, Signal, parsed},
    nodes::{FIRST_NET, Kind, Node, Nodes, Op, moved},
};
use crate::{
    formats::netlist::{Disorder, Downward, GIVEN, Net, UNDRIVEN, buses, in_order, shown},
    ports::{self, Port, Ports},
};

const MAX_DEPTH: usize = 200;
const MAX_NETS: u64 = 4 * MAX_GATES as u64;
/// A file may leave gaps between its numbers for bits, but each costs memory.
const SPARE_NETS: usize = 1 << 20;

pub struct Flat<'a> {
    pub design: Design<'a>,
    pub nodes: Nodes<'a>,
    pub nets: usize,
    pub ports: Ports,
    /// A bus that is spelt bit by bit from its highest index down.
    pub ambiguous: Option<String>,
    pub inputs: Vec<Net>,
    pub outputs: Vec<Net>,
    /// Whether it has cells of whole words. If so, the nodes that reach no output are left out of `order`.
    pub has_words: bool,
    pub order: Vec<u32>,
    /// Each instance's module, and how far its nets have moved.
    places: Vec<(usize, Net)>,
}

/// A module whose compound cells have become nodes.
#[derive(Default)]
struct Expanded<'a> {
    nodes: Nodes<'a>,
    nets: Net,
    /// Each one's cell and module.
    instances: Vec<(&'a RawValue, usize)>,
    /// The nets and ports' bits of it and all that it contains.
    size: u64,
}

struct Layout<'d, 'a> {
    design: &'d mut Design<'a>,
    numbers: HashMap<String, usize>,
    modules: HashMap<usize, Expanded<'a>>,
    has_words: bool,
}

fn is_marked(module: &Module, attribute: &str) -> bool {
    module.attributes.number(attribute) > 0
}

impl<'a> Layout<'_, 'a> {
    /// The module that is marked as the top, or else the only one that no other contains.
    fn top(&self) -> Result<usize, String> {
        let modules = &self.design.modules.0;
        let all = || (0..modules.len()).filter(|&number| !is_marked(&modules[number].1, "blackbox"));
        let mut tops: Vec<_> = all().filter(|&number| is_marked(&modules[number].1, "top")).collect();
        if tops.is_empty() {
            let others = all().flat_map(|number| &modules[number].1.cells.others);
            let contained: HashSet<_> = others.map(|name| self.design.cell(name).kind).collect();
            tops.extend(all().filter(|&number| !contained.contains(&modules[number].0)));
        }
        tops.sort_by_key(|&number| std::cmp::Reverse(modules[number].1.cells.others.len()));
        match tops[..] {
            [top] => Ok(top),
            [] => Err("there is no top module".into()),
            _ => {
                let names: Vec<_> =
                    tops.iter().take(10).map(|&top| shown(modules[top].0.as_bytes())).collect();
                Err(format!(
                    "any of {} could be the top module: mark one with `hierarchy -top`",
                    names.join(", ")
                ))
            }
        }
    }

    /// Returns its size, before any of that is spent.
    fn expand(&mut self, number: usize, depth: usize) -> Result<u64, String> {
        if let Some(known) = self.modules.get(&number) {
            return Ok(known.size);
        }
        let (name, module) = &mut self.design.modules.0[number];
        if depth > MAX_DEPTH || std::mem::replace(&mut module.is_open, true) {
            return Err(format!(
                "{} contains itself, or is nested past the limit of {MAX_DEPTH}",
                shown(name.as_bytes())
            ));
        }
        let cells = std::mem::take(&mut module.cells);
        self.has_words |= cells.has_words;
        let design = &*self.design;
        let of_ports =
            design.modules.0[number].1.ports.0.iter().flat_map(|(_, port)| port.bits.0.iter().copied());
        let of_others =
            cells.others.iter().flat_map(|name| design.cell(name).connections.0).flat_map(|(_, nets)| nets.0);
        let nets =
            cells.nodes.nets().iter().copied().chain(of_ports).chain(of_others).fold(FIRST_NET, Net::max) + 1;
        if nets as usize > design.text.len() + SPARE_NETS && design.synthesis.is_none() {
            return Err("the numbers of the bits are far greater than the file is long".into());
        }
        let (mut own, tables) = (
            Expanded { nodes: cells.nodes, nets, ..Expanded::default() },
            compound::tables(design, &cells.others)?,
        );
        for name in cells.others {
            let cell = self.design.cell(name);
            if let Some(&inner) = self.numbers.get(&*cell.kind) {
                if !cell.parameters().0.is_empty() {
                    return Err(self
                        .design
                        .fault(name, "sets parameters: run Yosys's `hierarchy` before `write_json`"));
                }
                own.size = own.size.saturating_add(self.expand(inner, depth + 1)?);
                own.instances.push((name, inner));
            } else {
                let mut expansion = Expansion { nodes: &mut own.nodes, free: &mut own.nets, name };
                expansion.expand(&cell, &tables).map_err(|cause| self.design.fault(name, &cause))?;
                self.has_words = true;
            }
            if own.size + own.nodes.nets().len() as u64 + u64::from(own.nets) > MAX_NETS {
                return Err(format!(
                    "with its instances, the design is past the limit of {MAX_NETS} wires and pins"
                ));
            }
        }
        own.size += own.nodes.nets().len() as u64 + u64::from(own.nets);
        Ok(self.modules.entry(number).or_insert(own).size)
    }

    /// Adds the instances within a module whose nets have moved by `offset`.
    fn lay_out(
        &self,
        number: usize,
        offset: Net,
        nodes: &mut Nodes<'a>,
        places: &mut Vec<(usize, Net)>,
    ) -> Result<(), String> {
        for &(name, inner) in &self.modules[&number].instances {
            let (last, start) = places[places.len() - 1];
            let (start, cell) = (start + self.modules[&last].nets, self.design.cell(name));
            places.push((inner, start));
            nodes.append(&self.modules[&inner].nodes, start);
            for (port, own) in &self.design.modules.0[inner].1.ports.0 {
                let [outer, inner] = [(cell.port(port), offset), (&own.bits.0, start)]
                    .map(|(nets, offset)| nets.iter().map(|&net| moved(net, offset)).collect::<Vec<_>>());
                let is_input = is_input(port, own)?;
                if outer.len() != inner.len() && !outer.is_empty() {
                    let cause = format!(
                        "has another width at {} than its module: flatten the design",
                        shown(port.as_bytes())
                    );
                    return Err(self.design.fault(name, &cause));
                }
                let (a, y) = if is_input { (&outer, &inner[..outer.len()]) } else { (&inner, &outer[..]) };
                nodes.push(Node {
                    name,
                    kind: Kind::Bitwise(Op::Copy),
                    signed: [false; 2],
                    a,
                    b: &[],
                    s: &[],
                    y,
                });
            }
            self.lay_out(inner, start, nodes, places)?;
        }
        Ok(())
    }
}

fn is_input(name: &str, port: &Signal) -> Result<bool, String> {
    match &*port.direction {
        "input" | "output" => Ok(port.direction == "input"),
        _ => Err(format!("the port {} is neither an input nor an output", shown(name.as_bytes()))),
    }
}

/// Ports of one bit that are called `a[0]`, `a[1]` and so on make one port `a`, as they do in BLIF.
/// More inputs than a circuit may have groups make one unnamed port.
fn ports_of(
    module: &Module,
    inputs: bool,
    ambiguous: &mut Option<String>,
) -> Result<(Vec<Port>, Vec<Net>), String> {
    let mut own = IndexMap::<_, Vec<_>>::new();
    for (name, signal) in &module.ports.0 {
        if is_input(name, signal)? == inputs {
            let stem = name.rsplit_once('[').filter(|_| signal.bits.0.len() == 1).map(|(stem, _)| stem);
            own.entry((stem.unwrap_or(name), stem.is_some())).or_default().push((name, signal));
        }
    }
    let (mut ports, mut nets) = (Vec::new(), Vec::new());
    for ((name, is_spelt), signals) in own {
        if is_spelt {
            let (more, bits) = buses(
                signals.iter().map(|(name, own)| (own.bits.0[0], name.to_string())).collect(),
                Downward::Ambiguous,
                ambiguous,
            );
            ports.extend(more);
            nets.extend(bits);
        } else {
            let Signal { bits, signed, elements, is_number, .. } = signals[0].1;
            let array = (*elements > 0 && bits.0.len() % *elements as usize == 0)
                .then_some(ports::Array { elements: *elements, is_number: *is_number });
            ports.push(Port { name: name.into(), bits: bits.0.len() as u32, signed: *signed != 0, array });
            nets.extend(&bits.0);
        }
    }
    if ports.len() > MAX_GROUPS as usize && inputs {
        ports = vec![Port { name: String::new(), bits: nets.len() as u32, signed: false, array: None }];
    }
    Ok((ports, nets))
}

impl<'a> Flat<'a> {
    pub fn of(mut design: Design<'a>) -> Result<Self, String> {
        let defined =
            design.modules.0.iter().zip(0..).filter(|((_, module), _)| !is_marked(module, "blackbox"));
        let numbers = defined.map(|((name, _), number)| (name.to_string(), number)).collect();
        let has_words = design.synthesis.is_some();
        let mut layout = Layout { design: &mut design, numbers, modules: HashMap::new(), has_words };
        let top = layout.top()?;
        layout.expand(top, 0)?;
        let mut nodes = std::mem::take(&mut layout.modules.get_mut(&top).expect("it was expanded").nodes);
        let mut places = vec![(top, 0)];
        layout.lay_out(top, 0, &mut nodes, &mut places)?;
        let (last, start) = places[places.len() - 1];
        let (nets, has_words) = ((start + layout.modules[&last].nets) as usize, layout.has_words);
        let (module, mut ambiguous) = (&design.modules.0[top].1, None);
        let ((inputs, input_nets), (outputs, output_nets)) =
            (ports_of(module, true, &mut ambiguous)?, ports_of(module, false, &mut ambiguous)?);
        let (ports, order) = (Ports { inputs, outputs }, Vec::new());
        let mut flat = Self {
            design,
            nodes,
            nets,
            ports,
            ambiguous,
            inputs: input_nets,
            outputs: output_nets,
            has_words,
            order,
            places,
        };
        flat.nodes.split(|kind| kind == Kind::Bitwise(Op::Copy));
        let mut order = flat.ordered()?;
        if matches!(order, Err(Disorder::Loop(_))) {
            flat.nodes.split(|_| true);
            order = flat.ordered()?;
        }
        flat.order = order.map_err(|fault| flat.explained(fault))?;
        Ok(flat)
    }

    fn ordered(&self) -> Result<Result<Vec<u32>, Disorder>, String> {
        let (mut drivers, count) = (vec![UNDRIVEN; self.nets], self.nodes.len());
        drivers[..FIRST_NET as usize].fill(GIVEN);
        let of_nodes = self
            .nodes
            .iter()
            .zip(0..)
            .flat_map(|(node, number)| node.y.iter().map(move |&net| (net, number)));
        for (net, driver) in self.inputs.iter().map(|&net| (net, GIVEN)).chain(of_nodes) {
            if std::mem::replace(&mut drivers[net as usize], driver) != UNDRIVEN {
                return Err(format!("the wire {} is driven twice", self.name(net).0));
            }
        }
        // The outputs are read by one more node. A copy is no gate, so an unused one is left out.
        let gates = (0..count)
            .filter(|&node| !self.has_words && self.nodes.get(node).kind != Kind::Bitwise(Op::Copy));
        let reads = |node| if node < count { self.nodes.reads(node) } else { &self.outputs };
        Ok(in_order(count + 1, gates.chain([count]), &drivers, reads).map(|mut order| {
            order.pop();
            order
        }))
    }

    /// Also says where it is declared or driven. A net without a name goes by that of a copy of it.
    fn name(&self, net: Net) -> (String, Option<String>) {
        let copies = self
            .nodes
            .iter()
            .filter(|node| node.kind == Kind::Bitwise(Op::Copy) && node.a.first() == Some(&net));
        let named = |net: Net| {
            let (module, offset) =
                self.places[self.places.partition_point(|&(_, start)| start + FIRST_NET <= net).max(1) - 1];
            let module = &self.design.modules.0[module].1;
            let names: Members<Signal> = parsed(module.netnames);
            names.0.iter().rev().chain(&module.ports.0).find_map(|(name, signal)| {
                let bit = signal.bits.0.iter().position(|&own| moved(own, offset) == net)?;
                Some((format!("{}, bit {bit},", shown(name.as_bytes())), signal.attributes.src.clone()))
            })
        };
        let found =
            [net].into_iter().chain(copies.flat_map(|node| node.y.first().copied()).take(3)).find_map(named);
        found.unwrap_or_else(|| {
            let driver = self.nodes.iter().find(|node| node.y.contains(&net));
            ("without a name".into(), driver.and_then(|node| self.design.cell(node.name).attributes().src))
        })
    }

    fn explained(&self, fault: Disorder) -> String {
        let (Disorder::Loop(net) | Disorder::Undriven(net)) = fault;
        let (name, place) = self.name(net);
        let place =
            place.map(|place| format!("{}: ", place.replace(char::is_control, " "))).unwrap_or_default();
        place + &fault.words(|_| name.clone())
    }
}
