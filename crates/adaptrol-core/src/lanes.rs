//! Several runs at once: each number holds one value per run, in the lanes of a SIMD register.
//!
//! Any plant or law that is written over [`Real`] runs this way unchanged. Build with
//! `-Ctarget-cpu=native` or `x86-64-v3` to get registers of the full width.

use crate::{Real, State};
use nalgebra::SimdValue;

/// Four `f64` values that are computed together.
pub type Lanes = simba::simd::WideF64x4;

/// The number of values in [`Lanes`].
pub const LANES: usize = 4;

/// Gives each lane of `state` the numbers of its own entry of `runs`, which all have the shape of
/// `state`. If there are more lanes than runs, the runs repeat.
pub fn pack<S: State<Scalar: Real<Element = f64>>>(
    mut state: S,
    runs: &[impl State<Scalar = f64>],
) -> S {
    for (lane, run) in (0..S::Scalar::LANES).zip(runs.iter().cycle()) {
        let mut values = Vec::new();
        run.visit("", &mut |field| values.extend_from_slice(field.values));
        let mut values = values.into_iter();
        state = state.combined([], |mut number, []| {
            number.replace(lane, values.next().unwrap_or(f64::NAN));
            number
        });
    }
    state
}
