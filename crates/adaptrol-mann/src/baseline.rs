//! What the derived gains need of a reference model.

use crate::{ReferenceModel, numeric::spectral_radius};
use adaptrol_core::{Error, Float, Size, With, check};

/// With such a cost, the error says nothing about some entry of `f`.
pub const UNSEEN_INPUT: Error = Error::Fault("the cost does not see every input: add state cost");

/// About where the baseline's loop crosses over, in rad/s: the largest eigenvalue of `KB`.
pub fn crossover<T: Float, N: With<M>, M: Size>(model: &ReferenceModel<T, N, M>) -> T {
    spectral_radius::<T, M>(&(model.gain() * model.input_matrix()))
}

/// Refuses inputs that cannot be told apart, and a baseline that would be close to instability
/// under `lag` seconds of delay.
pub fn check<T: Float, N: With<M>, M: Size>(
    model: &ReferenceModel<T, N, M>,
    lag: T,
) -> Result<(), Error> {
    // The trace of B⁺B is the rank of B.
    let rank = (model.input_inverse() * model.input_matrix()).trace();
    if rank.as_f64() < model.input_matrix().ncols() as f64 - 0.5 {
        return Err(Error::Fault("the columns of B are not independent"));
    }
    let phase = crossover(model) * lag;
    let remedy = "below 0.8 rad: raise the input cost, or shorten the period or the delay";
    check::range("the baseline's phase lag", phase, phase < T::of(0.8), remedy)
}
