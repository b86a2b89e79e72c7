//! The Berkeley Logic Interchange Format. The first model is the circuit, and subcircuits are laid out within it.

use std::io::Read;

use circuit_form::{MAX_GATES, MAX_INPUTS};

use super::{Bits, Downward, Net, Netlist, names::Names, shown};
use crate::{
    Circuit,
    covers::{Cover, Covers},
    formats::lines::{LineError, Lines, fields, quoted},
};

const MAX_DEPTH: usize = 200;
const MAX_LINE_BYTES: usize = 256 << 20;
/// They say nothing of the function.
const PASSED_OVER: &str = ".cname .attr .param .area .delay .wire .wire_load_slope .input_arrival .input_drive \
    .output_required .output_load .max_input_load .default_input_arrival .default_input_drive \
    .default_output_required .default_output_load .default_max_input_load .and_gate_delay";

#[derive(Default)]
struct Model {
    name: Vec<u8>,
    names: Names,
    ports: [Bits; 2],
    gates: Netlist,
    instances: Vec<Instance>,
    is_black_box: bool,
}

struct Instance {
    model: Vec<u8>,
    /// Each port's name, and the net that it is joined to.
    joined: Vec<(Vec<u8>, Net)>,
}

#[derive(Default)]
struct Reader {
    models: Vec<Model>,
    covers: Covers,
    /// The nets of the `.names` that is being read, its cubes one after the other, and their output.
    nets: Vec<Net>,
    cubes: Vec<u8>,
    value: Option<u8>,
    /// Within a network of don't cares, or after `.end`.
    skipping: bool,
}

pub fn read(lines: &mut Lines<impl Read>, of_yosys: bool) -> Result<Circuit, LineError> {
    let (mut reader, mut joined) = (Reader::default(), Vec::new());
    while let Some(line) = lines.next_uncommented()? {
        let taken = match line.strip_suffix(b"\\") {
            Some(_) if joined.len() > MAX_LINE_BYTES => {
                Err(format!("the continued line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20))
            }
            Some(start) => {
                joined.extend(start.iter().chain(b" "));
                Ok(())
            }
            None if joined.is_empty() => reader.line(line),
            None => reader.line(&[std::mem::take(&mut joined), line.to_vec()].concat()),
        };
        taken.map_err(|cause| lines.error(cause))?;
    }
    if !joined.is_empty() {
        return Err(lines.error("the file is cut short: its last line is continued"));
    }
    let downward = if of_yosys { Downward::FirstIsLeast } else { Downward::Ambiguous };
    reader.finish(downward).map_err(|cause| LineError { line: None, cause })
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        let mut words = fields(line);
        let Some(first) = words.next() else { return Ok(()) };
        if first[0] != b'.' {
            return if self.skipping { Ok(()) } else { self.cube(first, words.next(), words.next()) };
        }
        self.end_cover()?;
        if first == b".model" || self.models.is_empty() {
            self.models.push(Model::default());
            self.skipping = false;
        }
        let model = self.models.last_mut().expect("one was just added");
        match first {
            _ if self.skipping => {}
            b".names" => {
                words.for_each(|name| self.nets.push(model.names.net(name)));
                if self.nets.is_empty() {
                    return Err("`.names` needs at least the wire that it drives".into());
                }
            }
            b".model" => model.name = words.next().unwrap_or_default().into(),
            b".inputs" | b".outputs" => {
                let port = &mut model.ports[usize::from(first == b".outputs")];
                let bit = |name| (model.names.net(name), String::from_utf8_lossy(name).into());
                port.extend(words.take(MAX_INPUTS as usize + 1).map(bit));
                if port.len() > MAX_INPUTS as usize {
                    return Err(format!("the {} are past the limit of {MAX_INPUTS}", quoted(&first[1..])));
                }
            }
            b".conn" | b".barbuf" => {
                match words.map(|name| model.names.net(name)).take(3).collect::<Vec<_>>()[..] {
                    [from, to] => model.gates.push(Cover::COPY, [from], to)?,
                    _ => return Err("`.conn` takes two wires".into()),
                }
            }
            b".subckt" | b".gate" => {
                let name = words.next().ok_or("the subcircuit has no name")?.into();
                let join = |word: &[u8]| match memchr::memchr(b'=', word) {
                    Some(at) => Ok((word[..at].into(), model.names.net(&word[at + 1..]))),
                    None => Err(format!("expected port=wire, found {}", shown(word))),
                };
                let joined = words.map(join).collect::<Result<_, _>>()?;
                model.instances.push(Instance { model: name, joined });
            }
            b".latch" | b".mlatch" => {
                let name = shown(words.nth(1).unwrap_or_default());
                return Err(format!("{name} is a latch, and a circuit has no state"));
            }
            b".end" | b".exdc" => self.skipping = true,
            b".blackbox" => model.is_black_box = true,
            _ if PASSED_OVER.split(' ').any(|known| known.as_bytes() == first) => {}
            _ => return Err(format!("{} is no part of a combinational BLIF file", shown(first))),
        }
        Ok(())
    }

    #[inline]
    fn cube(&mut self, first: &[u8], second: Option<&[u8]>, third: Option<&[u8]>) -> Result<(), String> {
        let width = self.nets.len().checked_sub(1).ok_or("expected a command that starts with `.`")?;
        let (cube, value) = second.map_or((&[][..], first), |second| (first, second));
        let well_formed = third.is_none() && cube.iter().all(|each| b"01-".contains(each));
        if !well_formed || cube.len() != width || !matches!(value, b"0" | b"1") {
            return Err(format!("a row of this cover has {width} of `0`, `1` and `-`, and then its output"));
        }
        if *self.value.get_or_insert(value[0]) != value[0] {
            return Err("a cover's rows must all have one output".into());
        }
        self.cubes.extend_from_slice(cube);
        Ok(())
    }

    #[inline]
    fn end_cover(&mut self) -> Result<(), String> {
        let (Some(out), Some(model)) = (self.nets.pop(), self.models.last_mut()) else { return Ok(()) };
        let cover =
            self.covers.of_cubes(self.nets.len(), &self.cubes, self.value.take().map(|value| value == b'1'));
        model.gates.push(cover, self.nets.iter().copied(), out)?;
        self.cubes.clear();
        self.nets.clear();
        Ok(())
    }

    fn finish(mut self, downward: Downward) -> Result<Circuit, String> {
        self.end_cover()?;
        let mut numbers = Names::default();
        if let Some((twin, _)) =
            self.models.iter().zip(0..).find(|(model, own)| numbers.net(&model.name) != *own)
        {
            return Err(format!("two models are called {}", shown(&twin.name)));
        }
        let mut flat = Flat { sizes: vec![None; self.models.len()], models: self.models, numbers };
        if flat.size(0, 0)? > MAX_GATES.into() {
            return Err(format!("with its subcircuits, the gates are past the limit of {MAX_GATES}"));
        }
        let mut all = std::mem::take(&mut flat.models[0].gates);
        let mut places = vec![(0, 0)];
        let nets = flat.instances(0, 0, flat.models[0].names.len() as Net, &mut all, &mut places)?;
        let ports = std::mem::take(&mut flat.models[0].ports);
        all.finish(nets as usize, ports, downward, &mut self.covers, move |net| {
            let (first, model) = places[places.partition_point(|&(first, _)| first <= net) - 1];
            let (own, name) = (&flat.models[model], |own: &Model| shown(&own.names.name(net - first)));
            if model == 0 { name(own) } else { format!("{} of {}", name(own), shown(&own.name)) }
        })
    }
}

struct Flat {
    models: Vec<Model>,
    numbers: Names,
    sizes: Vec<Option<u64>>,
}

impl Flat {
    fn number(&mut self, name: &[u8]) -> Result<usize, String> {
        let number = self.numbers.net(name) as usize;
        let known = self.models.get(number).is_some_and(|model| !model.is_black_box);
        known
            .then_some(number)
            .ok_or_else(|| format!("the cell {} is unknown: no model defines it", shown(name)))
    }

    /// What laying out a model's subcircuits would cost, found before any of that is spent.
    fn size(&mut self, model: usize, depth: usize) -> Result<u64, String> {
        if depth > MAX_DEPTH {
            let name = shown(&self.models[model].name);
            return Err(format!("{name} contains itself, or is nested past the limit of {MAX_DEPTH}"));
        }
        if let Some(size) = self.sizes[model] {
            return Ok(size);
        }
        let mut size = 0_u64;
        for index in 0..self.models[model].instances.len() {
            let inner = self.number(&self.models[model].instances[index].model.clone())?;
            let own = 1 + self.models[inner].names.len().max(self.models[inner].gates.operands.len() / 4);
            size = size.saturating_add(own as u64).saturating_add(self.size(inner, depth + 1)?);
        }
        Ok(*self.sizes[model].insert(size))
    }

    /// Adds the subcircuits of a model whose nets start at `first`. Theirs start at `free`. Returns the next free net.
    fn instances(
        &mut self,
        model: usize,
        first: Net,
        mut free: Net,
        all: &mut Netlist,
        places: &mut Vec<(Net, usize)>,
    ) -> Result<Net, String> {
        let instances = std::mem::take(&mut self.models[model].instances);
        for instance in &instances {
            let (number, start) = (self.number(&instance.model)?, free);
            let inner = &mut self.models[number];
            let mut directions = vec![None; inner.names.len()];
            for (nets, is_input) in inner.ports.iter().zip([true, false]).rev() {
                nets.iter().for_each(|&(net, _)| directions[net as usize] = Some(is_input));
            }
            places.push((start, number));
            for (port, outer) in &instance.joined {
                let (net, outer) = (inner.names.net(port), first + outer);
                match directions.get(net as usize).copied().flatten() {
                    Some(true) => all.push(Cover::COPY, [outer], start + net)?,
                    Some(false) => all.push(Cover::COPY, [start + net], outer)?,
                    None => return Err(format!("{} has no port {}", shown(&inner.name), shown(port))),
                }
            }
            for (index, node) in inner.gates.nodes.iter().enumerate() {
                all.push(
                    inner.gates.cover(index),
                    inner.gates.reads(index).iter().map(|net| start + net),
                    start + node.out,
                )?;
            }
            free = start + directions.len() as Net;
            free = self.instances(number, start, free, all, places)?;
        }
        self.models[model].instances = instances;
        Ok(free)
    }
}
