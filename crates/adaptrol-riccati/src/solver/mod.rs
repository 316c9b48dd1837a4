//! The algorithms, on the matrices of [`crate::dense`].
//!
//! Both kinds of equation climb a ladder and stop at the first rung whose answer can be verified:
//! doubling, doubling with refinement, the Schur form, and the Schur form in 106 bits.

mod diagnosis;
mod doubling;
mod hamiltonian;
pub(crate) mod hold;
pub(crate) mod linear;
pub(crate) mod modes;
mod newton;
mod operator;
pub(crate) mod problem;
mod refinement;
pub(crate) mod riccati;
mod smith;
#[cfg(test)]
mod tests;
mod triangular;
mod units;

use nalgebra::Complex;

use crate::dense::{Mat, Real};

/// Whether a model is ẋ = Ax + Bu or xₖ₊₁ = Axₖ + Buₖ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    /// Stable modes lie left of the imaginary axis.
    Continuous,
    /// Stable modes lie inside the unit circle.
    Discrete,
}

impl Time {
    /// How far a mode lies on the stable side of the boundary.
    fn margin(self, mode: Complex<f64>) -> f64 {
        match self {
            Self::Continuous => -mode.re,
            Self::Discrete => 1.0 - mode.norm_sqr().root(),
        }
    }

    /// AᵀX + XA + Q, or AᵀXA − X + Q.
    #[inline]
    fn lyapunov<'a, S: Real, const N: usize>(
        self,
        a: &Mat<'a, S, N>,
        q: Mat<'a, S, N>,
        x: &Mat<'a, S, N>,
    ) -> Mat<'a, S, N> {
        match self {
            Self::Continuous => (x * a).plus_transpose() + &q,
            Self::Discrete => (q - x).plus_symmetric(&a.t(), &(x * a)),
        }
    }

    /// The size of the terms in X of [`Self::lyapunov`], for an X of size 1 and an A of size `a`.
    #[inline]
    fn operator_size(self, a: f64) -> f64 {
        match self {
            Self::Continuous => 2.0 * a,
            Self::Discrete => 1.0 + a * a,
        }
    }
}

/// Whether the last rung, which is about ten times slower and larger, is tried at this size.
fn affords_extended(size: usize) -> bool {
    size <= 128
}

/// `part / whole`, with 0/0 = 0.
#[inline]
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}
