//! Computes on ciphertexts, tracks their noise, and has each refreshed before it would be lost.

use anyhow::{Result, bail};

use crate::noise::{Model, Noise};

/// Before a multiplication, an operand that has used this share of its budget is offered for an early refresh.
const EARLY_SHARE: f64 = 0.5;

/// The operations themselves: a compute node's, or the planner's, which has no ciphertexts.
pub trait Machine {
    /// What it computes on.
    type Ciphertext;

    /// `a + b`.
    fn add(&mut self, a: &Self::Ciphertext, b: &Self::Ciphertext) -> Self::Ciphertext;
    /// `a - b`.
    fn subtract(&mut self, a: &Self::Ciphertext, b: &Self::Ciphertext) -> Self::Ciphertext;
    /// `a * factor`.
    fn scale(&mut self, a: &Self::Ciphertext, factor: u64) -> Result<Self::Ciphertext>;
    /// `a * b`, or without `b` the square, relinearised.
    fn multiply(&mut self, a: &Self::Ciphertext, b: Option<&Self::Ciphertext>) -> Result<Self::Ciphertext>;
    /// `a` plus `a` with its slots rotated.
    fn add_rotated(&mut self, a: &Self::Ciphertext, slots: usize) -> Result<Self::Ciphertext>;
    /// Asks whether the service is idle enough for an early refresh. If so, [`Self::refresh`] must follow.
    fn offer(&mut self) -> Result<bool>;
    /// A fresh ciphertext of the same plaintext.
    fn refresh(&mut self, a: &Self::Ciphertext) -> Result<Self::Ciphertext>;
}

/// A ciphertext with its estimate.
pub struct Value<M: Machine> {
    /// The ciphertext.
    pub ciphertext: M::Ciphertext,
    /// Its estimated noise.
    pub noise: Noise,
}

/// An operation refreshes its operands in place, so that their later uses profit too.
pub struct Evaluator<M> {
    /// What carries out the operations.
    pub machine: M,
    model: Model,
}

impl<M: Machine> Evaluator<M> {
    /// The model must be that of the machine's parameters.
    pub fn new(machine: M, model: Model) -> Self {
        Self { machine, model }
    }

    /// Takes a ciphertext that has just been encrypted.
    pub fn input(&self, ciphertext: M::Ciphertext) -> Value<M> {
        Value { ciphertext, noise: self.model.fresh() }
    }

    /// Refreshes it, whatever its noise.
    pub fn refresh(&mut self, value: &mut Value<M>) -> Result<()> {
        let fresh = self.machine.refresh(&value.ciphertext)?;
        *value = self.input(fresh);
        Ok(())
    }

    /// Refreshes operands, the noisiest first, until the result fits the budget. Returns the result's noise.
    fn make_room<const N: usize>(
        &mut self,
        mut operands: [&mut Value<M>; N],
        result: impl Fn(&Model, [Noise; N]) -> Noise,
    ) -> Result<Noise> {
        loop {
            let noise = result(&self.model, operands.each_ref().map(|value| value.noise));
            if self.model.used(noise) <= 1.0 {
                return Ok(noise);
            }
            let worn = operands.iter_mut().filter(|value| value.noise != self.model.fresh());
            match worn.max_by(|a, b| a.noise.bits.total_cmp(&b.noise.bits)) {
                Some(noisiest) => self.refresh(noisiest)?,
                None => bail!("one operation on fresh ciphertexts exceeds the noise budget"),
            }
        }
    }

    /// As [`Self::make_room`], and then offers what has used much of its budget.
    fn before_product<const N: usize>(&mut self, mut operands: [&mut Value<M>; N]) -> Result<Noise> {
        let product = |model: &Model, noises: [Noise; N]| model.multiply(noises[0], noises[N - 1]);
        self.make_room(operands.each_mut().map(|value| &mut **value), product)?;
        for value in &mut operands {
            if self.model.used(value.noise) > EARLY_SHARE && self.machine.offer()? {
                self.refresh(value)?;
            }
        }
        Ok(product(&self.model, operands.map(|value| value.noise)))
    }

    /// `a + b`.
    pub fn add(&mut self, a: &mut Value<M>, b: &mut Value<M>) -> Result<Value<M>> {
        let noise = self.make_room([a, b], |model, [a, b]| model.add(a, b))?;
        Ok(Value { ciphertext: self.machine.add(&a.ciphertext, &b.ciphertext), noise })
    }

    /// `a - b`.
    pub fn subtract(&mut self, a: &mut Value<M>, b: &mut Value<M>) -> Result<Value<M>> {
        let noise = self.make_room([a, b], |model, [a, b]| model.add(a, b))?;
        Ok(Value { ciphertext: self.machine.subtract(&a.ciphertext, &b.ciphertext), noise })
    }

    /// `a * factor`.
    pub fn scale(&mut self, a: &mut Value<M>, factor: u64) -> Result<Value<M>> {
        let noise = self.make_room([a], |model, [a]| model.scale(a, factor))?;
        Ok(Value { ciphertext: self.machine.scale(&a.ciphertext, factor)?, noise })
    }

    /// `a * b`.
    pub fn multiply(&mut self, a: &mut Value<M>, b: &mut Value<M>) -> Result<Value<M>> {
        let noise = self.before_product([a, b])?;
        Ok(Value { ciphertext: self.machine.multiply(&a.ciphertext, Some(&b.ciphertext))?, noise })
    }

    /// `a * a`.
    pub fn square(&mut self, a: &mut Value<M>) -> Result<Value<M>> {
        let noise = self.before_product([a])?;
        Ok(Value { ciphertext: self.machine.multiply(&a.ciphertext, None)?, noise })
    }

    /// `a` plus `a` with its slots rotated.
    pub fn add_rotated(&mut self, a: &mut Value<M>, slots: usize) -> Result<Value<M>> {
        let noise = self.make_room([a], |model, [a]| model.add_rotated(a))?;
        Ok(Value { ciphertext: self.machine.add_rotated(&a.ciphertext, slots)?, noise })
    }
}
