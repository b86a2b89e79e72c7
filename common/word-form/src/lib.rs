//! What every part agrees on about a program on words: its steps, its limits, its canonical encoding and its hash.
//!
//! This crate runs inside the enclave, so it is `no_std`.
//!
//! Each step makes one array in C order, and reads only earlier steps. It reads them through a [`View`], so slicing,
//! transposing and broadcasting are no steps. The tracer has applied NumPy's rules for types: no step promotes one.
//!
//! The canonical encoding is [`MAGIC`], the [`VERSION`], and then the [`Program`] in postcard's wire format. So the
//! order of the fields and of the variants below is part of the format.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod check;
mod fallible;
mod network;

use alloc::{vec, vec::Vec};

pub use check::ProgramError;
use circuit_form::{CircuitHash, Shape};
pub use network::{Layer, sorting_network};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The most steps in a program.
pub const MAX_STEPS: usize = 200_000;
/// The most axes of a step.
pub const MAX_AXES: usize = 16;
/// The most elements in one step's result.
pub const MAX_ELEMENTS: u64 = 1 << 24;
/// The most [`work`](Program::work) in a program.
pub const MAX_WORK: u64 = 1 << 32;
/// The most bytes in a canonical encoding. They are mostly public constants and indices.
pub const MAX_BYTES: usize = 16 << 20;

/// The start of the canonical encoding, by which it differs from a circuit's.
pub const MAGIC: &[u8; 4] = b"B2PW";
/// The version of the format.
pub const VERSION: u8 = 1;

/// The type of an array's elements, under NumPy's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Int8,
    Int16,
    Int32,
    Int64,
}

impl Type {
    /// The bits of an element in an input or an output.
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::Uint8 | Type::Int8 => 8,
            Type::Uint16 | Type::Int16 => 16,
            Type::Uint32 | Type::Int32 => 32,
            Type::Uint64 | Type::Int64 => 64,
        }
    }

    /// The bytes of an element in memory.
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Whether it is in two's complement.
    pub fn is_signed(self) -> bool {
        matches!(self, Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64)
    }
}

/// An operation on two elements of one type, as NumPy defines it. Arithmetic wraps around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// Rounds down. Anything over 0 is 0, and the least number over -1 is itself.
    Divide,
    /// Has the divisor's sign, and is 0 if that is 0.
    Remainder,
    /// An amount that is negative, or not below the width, gives 0.
    ShiftLeft,
    /// An amount that is negative, or not below the width, leaves only the sign.
    ShiftRight,
    And,
    Or,
    Xor,
    Minimum,
    Maximum,
    /// Gives a bool.
    Less,
    /// Gives a bool.
    Equal,
}

/// An earlier step's result. At the index `i` it has the element `offset + Σ i[axis] * strides[axis]` of that result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct View {
    pub step: u32,
    pub offset: u32,
    #[serde(deserialize_with = "fallible::vec")]
    pub strides: Vec<i32>,
}

impl View {
    /// The place of each element in C order, if the view has this shape.
    pub fn places<'a>(&'a self, shape: &'a [u32]) -> impl Iterator<Item = usize> + 'a {
        let (mut index, mut next) = (vec![0; shape.len()], i64::from(self.offset));
        (0..elements(shape)).map(move |_| {
            let place = next as usize;
            for axis in (0..shape.len()).rev() {
                index[axis] += 1;
                next += i64::from(self.strides[axis]);
                if index[axis] < shape[axis] {
                    break;
                }
                next -= i64::from(self.strides[axis]) * i64::from(core::mem::take(&mut index[axis]));
            }
            place
        })
    }
}

/// What a step computes. Its views have the step's shape, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    /// The next input group. These steps come before all others.
    Input,
    /// The bytes of each element, the least significant first.
    Constant(#[serde(deserialize_with = "fallible::vec")] Vec<u8>),
    /// Cuts or extends each element, or copies it. As a bool, anything but 0 is true.
    Cast(View),
    /// On bools, only the operations from [`Binary::And`] on are allowed.
    Binary(Binary, View, View),
    /// The second where the first, a bool, is true, and else the third.
    Select(View, View, View),
    /// Sums along the last axis, which goes away.
    Sum(View),
    /// Sums the products along the last axis, which goes away.
    Dot(View, View),
    /// The running sums along the last axis.
    Scan(View),
    /// Sorts along the last axis, the least first.
    Sort(View),
    /// Along an axis, the result's element `i` is the view's element `indices[i]`.
    Take(u8, View, #[serde(deserialize_with = "fallible::vec")] Vec<u32>),
    /// Joins views along an axis. Each comes with its length on that axis.
    Join(u8, #[serde(deserialize_with = "fallible::vec")] Vec<(u32, View)>),
}

/// One operation on whole arrays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The result's type.
    pub dtype: Type,
    /// The result's shape, and after it the axis that [`Op::Sum`] or [`Op::Dot`] takes away. No length is 0.
    #[serde(deserialize_with = "fallible::vec")]
    pub shape: Vec<u32>,
    #[allow(missing_docs)]
    pub op: Op,
}

impl Step {
    /// The elements of the result.
    pub fn len(&self) -> usize {
        let folded = matches!(self.op, Op::Sum(_) | Op::Dot(..));
        elements(&self.shape[..self.shape.len().saturating_sub(folded.into())]) as usize
    }

    /// It is false for every step of a program.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bits of the result, as an input or an output.
    pub fn bits(&self) -> u64 {
        (self.len() as u64).saturating_mul(self.dtype.bits().into())
    }

    /// What it reads, in order.
    pub fn views(&self) -> impl Iterator<Item = &View> {
        let (own, parts) = match &self.op {
            Op::Input | Op::Constant(_) => ([None; 3], &[][..]),
            Op::Cast(a) | Op::Sum(a) | Op::Scan(a) | Op::Sort(a) | Op::Take(_, a, _) => {
                ([Some(a), None, None], &[][..])
            }
            Op::Binary(_, a, b) | Op::Dot(a, b) => ([Some(a), Some(b), None], &[][..]),
            Op::Select(a, b, c) => ([a, b, c].map(Some), &[][..]),
            Op::Join(_, parts) => ([None; 3], &parts[..]),
        };
        own.into_iter().flatten().chain(parts.iter().map(|(_, view)| view))
    }

    /// The operations on elements. A division counts once for each bit, and a sort once for each layer.
    pub fn work(&self) -> u64 {
        let each = match self.op {
            Op::Binary(Binary::Divide | Binary::Remainder, ..) => self.dtype.bits().into(),
            Op::Sort(_) => sorting_network(self.shape.last().map_or(1, |&n| n as usize)).count() as u64,
            _ => 1,
        };
        elements(&self.shape).saturating_mul(each.max(1))
    }
}

/// The elements of an array of this shape.
pub fn elements(shape: &[u32]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length.into()))
}

/// A program that keeps to every rule and limit. There is no other way to one than through the checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Program {
    steps: Vec<Step>,
    outputs: Vec<u32>,
}

#[derive(Deserialize)]
struct Unchecked {
    #[serde(deserialize_with = "fallible::vec")]
    steps: Vec<Step>,
    #[serde(deserialize_with = "fallible::vec")]
    outputs: Vec<u32>,
}

impl Program {
    /// The output is the results of the steps `outputs`, one after the other.
    pub fn new(steps: Vec<Step>, outputs: Vec<u32>) -> Result<Self, ProgramError> {
        let program = Self { steps, outputs };
        check::program(&program).map(|()| program)
    }

    /// The reverse of [`encode`](Self::encode).
    pub fn decode(bytes: &[u8]) -> Result<Self, ProgramError> {
        check::limit(bytes.len() as u64, MAX_BYTES as u64, "bytes in its canonical form")?;
        let Some([VERSION, body @ ..]) = bytes.strip_prefix(MAGIC) else {
            return Err(ProgramError::NotCanonical);
        };
        let Unchecked { steps, outputs } = postcard::from_bytes(body).map_err(|error| match error {
            postcard::Error::SerdeDeCustom => ProgramError::Unreadable,
            _ => ProgramError::NotCanonical,
        })?;
        // Every other encoding of the same program is longer.
        let program = Self::new(steps, outputs)?;
        if program.encoded_bytes() == bytes.len() { Ok(program) } else { Err(ProgramError::NotCanonical) }
    }

    /// The canonical encoding.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(&(MAGIC, VERSION, self)).expect("all of it has a length")
    }

    /// The length of the canonical encoding.
    pub fn encoded_bytes(&self) -> usize {
        postcard::experimental::serialized_size(&(MAGIC, VERSION, self)).unwrap_or(usize::MAX)
    }

    /// The program's identity: the SHA-256 of its canonical encoding.
    pub fn hash(&self) -> CircuitHash {
        Sha256::digest(self.encode()).into()
    }

    /// In order. A step's number is its place here.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The steps whose results are the output.
    pub fn outputs(&self) -> &[u32] {
        &self.outputs
    }

    /// The steps that are the input groups.
    pub fn inputs(&self) -> &[Step] {
        &self.steps[..self.steps.iter().take_while(|step| step.op == Op::Input).count()]
    }

    /// The operations on elements in all steps.
    pub fn work(&self) -> u64 {
        self.steps.iter().fold(0, |work, step| work.saturating_add(step.work()))
    }

    /// Its inputs and outputs as those of a circuit without gates. Elements follow each other in C order, each with
    /// its least significant bit first.
    pub fn shape(&self) -> Shape {
        let input_groups = self.inputs().iter().map(|step| step.bits() as u32).collect();
        let outputs = self.outputs.iter().map(|&step| self.steps[step as usize].bits() as u32).sum();
        Shape { input_groups, outputs, ..Shape::default() }
    }
}
