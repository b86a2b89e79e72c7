mod results;
mod secrets;

use circuit_form::{Owners, Receivers};
use circuitgen::words::{Plan, Traced, listing::Listing};
use word_form::{Op, Program, Step, Type, View};

use super::{Bits, Channel, Connected, Job};

/// Steps with the letter of each.
#[derive(Default)]
struct Sketch {
    steps: Vec<Step>,
    letters: String,
}

impl Sketch {
    /// Returns a view of all of the result.
    fn add(&mut self, letter: char, dtype: Type, shape: &[u32], op: Op) -> View {
        self.steps.push(Step { dtype, shape: shape.into(), op });
        self.letters.push(letter);
        let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product::<u32>() as i32).collect();
        View { step: self.steps.len() as u32 - 1, offset: 0, strides }
    }

    fn program(&self, outputs: &[View]) -> Program {
        Program::new(self.steps.clone(), outputs.iter().map(|view| view.step).collect()).unwrap()
    }
}

fn job(program: &Program, letters: &str, owners: &Owners, receivers: Receivers, batch: u32) -> Job {
    let plan = Plan::parse(&format!("own:{letters}"), program, owners.clone(), batch).unwrap();
    let (input_names, output_names, lines, mut file) = (vec![], vec![], vec![], vec![]);
    Traced { program: program.clone(), input_names, output_names, lines }.schedule(&plan, &mut file).unwrap();
    Job::new(Listing::decode(&file).unwrap(), receivers, batch).unwrap()
}

fn evaluate(
    own: &mut Connected,
    channel: &mut Channel,
    job: &Job,
    input: &Bits,
    has_barrier: bool,
) -> Option<Bits> {
    let prepared = own.setup(channel, job, has_barrier).unwrap();
    own.online(channel, prepared, input).unwrap()
}
