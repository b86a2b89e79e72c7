//! Reads Yosys's JSON without keeping a copy of it. What only a message or a rare cell needs is read when it is needed.

use std::{borrow::Cow, fmt, marker::PhantomData};

use circuit_form::{ONE, ZERO};
use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::nodes::{FIRST_NET, FLOATING, Kind, Node, Nodes, UNKNOWN};
use crate::formats::{
    Synthesis,
    netlist::{Net, shown},
};

const MAX_LUT_INPUTS: usize = 12;
/// They check or report, and are no part of the function.
const PASSED_OVER: [&str; 10] = [
    "$scopeinfo",
    "$print",
    "$check",
    "$assert",
    "$assume",
    "$cover",
    "$live",
    "$fair",
    "$specify2",
    "$specify3",
];

#[derive(Deserialize)]
pub struct Design<'a> {
    #[serde(skip)]
    pub text: &'a str,
    #[serde(borrow)]
    pub modules: Members<'a, Module<'a>>,
    /// Only our own front end writes it.
    pub synthesis: Option<Synthesis>,
}

#[derive(Deserialize)]
pub struct Module<'a> {
    #[serde(default, borrow)]
    pub attributes: Members<'a, Value>,
    #[serde(default, borrow)]
    pub ports: Members<'a, Signal>,
    #[serde(default, borrow)]
    pub cells: Cells<'a>,
    #[serde(borrow)]
    pub netnames: Option<&'a RawValue>,
    /// Whether laying it out has begun.
    #[serde(skip)]
    pub is_open: bool,
}

#[derive(Deserialize)]
pub struct Signal {
    #[serde(default)]
    pub direction: String,
    pub bits: Nets,
    #[serde(default)]
    pub signed: u8,
    #[serde(default)]
    pub elements: u32,
    #[serde(default)]
    pub is_number: bool,
    #[serde(default)]
    pub attributes: Attributes,
}

#[derive(Default, Deserialize)]
pub struct Attributes {
    pub src: Option<String>,
    /// Why a design is refused whose `$guard` fails.
    pub cause: Option<String>,
}

#[derive(Default)]
pub struct Cells<'a> {
    pub nodes: Nodes<'a>,
    /// The names of the cells that are no nodes: instances of modules, and compound or unknown cells.
    pub others: Vec<&'a RawValue>,
    pub has_words: bool,
}

#[derive(Deserialize)]
pub struct Cell<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    parameters: Option<&'a RawValue>,
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
    #[serde(default, borrow)]
    pub connections: Members<'a, Nets>,
}

impl<'a> Design<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        Ok(Self { text, ..serde_json::from_str(text)? })
    }

    /// The cell that follows its name in the text.
    pub(super) fn cell(&self, name: &RawValue) -> Cell<'a> {
        let end = name.get().as_ptr().addr() - self.text.as_ptr().addr() + name.get().len();
        let rest = &self.text[end..].trim_start()[1..];
        Cell::deserialize(&mut serde_json::Deserializer::from_str(rest)).expect("it was read before")
    }

    /// A message about a cell.
    pub(super) fn fault(&self, name: &RawValue, cause: &str) -> String {
        let cell = self.cell(name);
        let Attributes { src, cause: own } = cell.attributes();
        if self.synthesis.is_some() {
            return format!("{}: {}", src.unwrap_or_default(), own.unwrap_or(format!("an operator {cause}")));
        }
        let [name, kind] = [&parsed::<String>(Some(name)), &*cell.kind].map(|text| shown(text.as_bytes()));
        let place = src.map(|src| format!(" at {}", src.escape_debug())).unwrap_or_default();
        format!("the cell {name} of type {kind}{place} {cause}")
    }
}

/// Empty if it is missing or of another form.
pub fn parsed<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

impl<'a> Cell<'a> {
    pub fn parameters(&self) -> Members<'a, Value> {
        parsed(self.parameters)
    }

    pub fn attributes(&self) -> Attributes {
        parsed(self.attributes)
    }

    pub fn port(&self, name: &str) -> &[Net] {
        self.connections.get(name).map_or(&[], |nets| &nets.0)
    }

    /// Adds its node, unless it has none of its own.
    fn push(&self, name: &'a RawValue, cells: &mut Cells<'a>) -> Option<()> {
        let kind = Kind::named(&self.kind)?;
        let [a, b, s, y] = ["A", "B", "S", "Y"].map(|port| self.port(port));
        let mut node = Node { name, kind, signed: [false; 2], a, b, s, y };
        let more: Vec<Net>;
        if self.kind.starts_with("$_") {
            if self.kind.ends_with("3_") || self.kind.ends_with("4_") {
                more = [self.port("C"), self.port("D")].concat();
                node.s = &more;
            }
        } else if kind == Kind::Lookup {
            (a.len() <= MAX_LUT_INPUTS).then_some(())?;
            more = self.parameters().bits("LUT");
            node.b = &more;
        } else {
            let parameters = self.parameters();
            node.signed = ["A_SIGNED", "B_SIGNED"].map(|name| parameters.number(name) > 0);
            cells.has_words = true;
        }
        cells.nodes.push(node);
        Some(())
    }

    /// Why it cannot be read, if it is neither a module nor a compound cell.
    pub fn refusal(&self) -> String {
        let lower = self.kind.to_ascii_lowercase();
        let has_state = ["ff", "$mem", "$sr", "$_sr_"].iter().any(|part| lower.contains(part));
        match &*lower {
            "$lut" => format!("has more inputs than the limit of {MAX_LUT_INPUTS}"),
            _ if lower.contains("latch") => "is a latch: give every variable a value on every path".into(),
            _ if lower.starts_with('$') && has_state => "holds state, and a circuit has none".into(),
            _ => "is unknown".into(),
        }
    }
}

/// An object's members in the file's order.
pub struct Members<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<T> Default for Members<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Members<'_, T> {
    #[inline]
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

impl Members<'_, Value> {
    /// A parameter's or an attribute's bits as constant nets, the lowest first.
    pub fn bits(&self, name: &str) -> Vec<Net> {
        match self.get(name) {
            Some(Value::String(text)) => text.bytes().rev().map(constant).collect(),
            Some(Value::Number(number)) => {
                (0..64).map(|bit| (number.as_i64().unwrap_or(0) >> bit & 1) as Net).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn number(&self, name: &str) -> usize {
        number(&self.bits(name))
    }
}

/// Of the lowest 32 bits.
pub fn number(bits: &[Net]) -> usize {
    bits.iter().take(32).rev().fold(0, |sum, &bit| 2 * sum + usize::from(bit == ONE))
}

fn constant(digit: u8) -> Net {
    match digit {
        b'0' => ZERO,
        b'1' => ONE,
        b'z' => FLOATING,
        _ => UNKNOWN,
    }
}

#[derive(Deserialize)]
#[serde(from = "Vec<Bit>")]
pub struct Nets(pub Vec<Net>);
struct Bit(Net);

impl From<Vec<Bit>> for Nets {
    fn from(bits: Vec<Bit>) -> Self {
        Self(bits.into_iter().map(|bit| bit.0).collect())
    }
}

/// Reads a `T` as it comes.
struct Reader<T>(PhantomData<T>);

impl Visitor<'_> for Reader<Bit> {
    type Value = Bit;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a bit")
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Bit, E> {
        Ok(Bit(number.min(1 << 31) as Net + FIRST_NET))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Bit, E> {
        match text.as_bytes() {
            &[digit] => Ok(Bit(constant(digit))),
            _ => Err(E::custom("no bit")),
        }
    }
}

impl<'a, T: Deserialize<'a>> Visitor<'a> for Reader<Members<'a, T>> {
    type Value = Members<'a, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
        let mut members = Vec::new();
        while let Some((Name(name), value)) = map.next_entry()? {
            members.push((name, value));
        }
        Ok(Members(members))
    }
}

impl<'a> Visitor<'a> for Reader<Cells<'a>> {
    type Value = Cells<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("cells")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut cells = Cells::default();
        while let Some((name, cell)) = map.next_entry::<&RawValue, Cell>()? {
            if cell.push(name, &mut cells).is_none() && !PASSED_OVER.contains(&&*cell.kind) {
                cells.others.push(name);
            }
        }
        Ok(cells)
    }
}

impl<'de> Deserialize<'de> for Bit {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(Reader::<Self>(PhantomData))
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Members<'a, T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Reader::<Members<'de, T>>(PhantomData))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Cells<'a> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Reader::<Cells<'de>>(PhantomData))
    }
}
