//! The rules and limits of a program. Whoever runs one relies on them: every view lies within the result that it reads.

use circuit_form::{MAX_GROUPS, MAX_INPUTS, MAX_OUTPUTS};

use crate::{Binary, MAX_AXES, MAX_BYTES, MAX_ELEMENTS, MAX_STEPS, MAX_WORK, Op, Program, Step, Type, View};

/// Why something is no program.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ProgramError {
    #[error("this is not the canonical form of a program on words, in version 1")]
    NotCanonical,
    #[error("the program has an unknown type or operation, or there is no memory for it")]
    Unreadable,
    #[error("the program has {count} {what}, and the limit is {most}")]
    TooLarge { count: u64, most: u64, what: &'static str },
    #[error("step {0} {1}")]
    Step(usize, &'static str),
    #[error("a program needs an input and an output, and each output must be one of its steps")]
    Ends,
}

pub fn limit(count: u64, most: u64, what: &'static str) -> Result<(), ProgramError> {
    if count > most { Err(ProgramError::TooLarge { count, most, what }) } else { Ok(()) }
}

pub fn program(program: &Program) -> Result<(), ProgramError> {
    let (steps, outputs, inputs) = (program.steps(), program.outputs(), program.inputs());
    limit(steps.len() as u64, MAX_STEPS as u64, "steps")?;
    for (number, own) in steps.iter().enumerate() {
        limit(own.shape.len() as u64, MAX_AXES as u64, "axes in one array")?;
        limit(own.len() as u64, MAX_ELEMENTS, "elements in one array")?;
        limit(crate::elements(&own.shape), MAX_WORK, "operations on elements in one step")?;
        if number >= inputs.len() && own.op == Op::Input {
            return Err(ProgramError::Step(number, "is an input that comes after another kind of step"));
        }
        step(own, &steps[..number]).map_err(|fault| ProgramError::Step(number, fault))?;
    }
    if inputs.is_empty() || outputs.is_empty() || outputs.iter().any(|&step| step as usize >= steps.len()) {
        return Err(ProgramError::Ends);
    }
    limit(inputs.len() as u64, MAX_GROUPS.into(), "inputs")?;
    limit(inputs.iter().map(Step::bits).sum(), MAX_INPUTS.into(), "input bits")?;
    limit(outputs.iter().map(|&step| steps[step as usize].bits()).sum(), MAX_OUTPUTS.into(), "output bits")?;
    limit(program.work(), MAX_WORK, "operations on elements")?;
    limit(program.encoded_bytes() as u64, MAX_BYTES as u64, "bytes in its canonical form")
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

fn step(own: &Step, earlier: &[Step]) -> Result<(), &'static str> {
    let (dtype, shape) = (own.dtype, &own.shape[..]);
    require(!shape.contains(&0), "has an axis of length 0")?;
    require(
        own.views().all(|view| (view.step as usize) < earlier.len()),
        "reads a step that is not earlier",
    )?;

    let type_of = |view: &View| earlier[view.step as usize].dtype;
    let alike = own.views().all(|view| type_of(view) == dtype);
    let types_fit = match &own.op {
        Op::Constant(values) => {
            require(values.len() == own.len() * dtype.bytes(), "has more or fewer constants than elements")?;
            dtype != Type::Bool || values.iter().all(|&value| value <= 1)
        }
        Op::Cast(_) => true,
        Op::Binary(Binary::Less | Binary::Equal, a, b) => dtype == Type::Bool && type_of(a) == type_of(b),
        Op::Binary(op, ..) => alike && (dtype != Type::Bool || *op as u8 >= Binary::And as u8),
        Op::Select(mask, a, b) => [mask, a, b].map(type_of) == [Type::Bool, dtype, dtype],
        Op::Sum(_) | Op::Dot(..) | Op::Scan(_) => alike && dtype != Type::Bool,
        Op::Input | Op::Sort(_) | Op::Take(..) | Op::Join(..) => alike,
    };
    require(types_fit, "has types that do not suit its operation")?;

    // `along` gives the view another length on one axis.
    let fits = |view: &View, along: Option<(u8, u64)>| {
        let mut ends = [i128::from(view.offset); 2];
        for (axis, (&length, &stride)) in shape.iter().zip(&view.strides).enumerate() {
            let length =
                along.filter(|&(own, _)| usize::from(own) == axis).map_or(length.into(), |own| own.1);
            ends[usize::from(stride > 0)] += (i128::from(length) - 1) * i128::from(stride);
        }
        view.strides.len() == shape.len()
            && ends[0] >= 0
            && ends[1] < earlier[view.step as usize].len() as i128
    };
    let length_of = |axis: u8| shape.get(usize::from(axis)).map(|&length| u64::from(length));
    let shapes_fit = match &own.op {
        Op::Take(axis, view, indices) => {
            let reach = indices.iter().max().map_or(0, |&last| u64::from(last) + 1);
            length_of(*axis) == Some(indices.len() as u64) && fits(view, Some((*axis, reach)))
        }
        Op::Join(axis, parts) => {
            length_of(*axis) == Some(parts.iter().map(|part| u64::from(part.0)).sum())
                && parts
                    .iter()
                    .all(|(length, view)| *length > 0 && fits(view, Some((*axis, (*length).into()))))
        }
        Op::Sum(_) | Op::Dot(..) | Op::Scan(_) | Op::Sort(_) if shape.is_empty() => false,
        _ => own.views().all(|view| fits(view, None)),
    };
    require(shapes_fit, "has a view that does not fit its shape, or that leaves the array it reads")
}
