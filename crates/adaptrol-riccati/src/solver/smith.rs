//! Smith's doubling for Lyapunov equations, which converges only if A is stable and so proves it.

use super::{Time, ratio};
use crate::dense::{Mat, Real};

/// Doubling stops once ‖E‖² is below this, since the terms left out are of its square.
pub(super) const NEGLIGIBLE: f64 = 1e-8;

/// A shift for the Cayley transform near the typical size of an eigenvalue of [A −G; −Q −Aᵀ], given
/// `coupling` = tr GQ. It is taken from products that a change of units leaves alone.
pub(super) fn cayley_shift<const N: usize>(a: &Mat<'_, f64, N>, coupling: f64) -> f64 {
    let cycles = a.data().iter().zip(a.t().data()).fold(0.0, |sum, (x, y)| sum + (x * y).abs());
    let shift = ((cycles + coupling.abs()) / a.rows as f64).root();
    // The odd factor keeps the shift off the eigenvalues of simple models.
    if shift > 0.0 { 0.97 * shift } else { 0.97 * a.largest() }
}

/// Whether |tr E²| exceeds `limit`. If that is E's size or more, an eigenvalue lies outside the unit
/// circle, whatever the units.
#[inline(always)]
pub(super) fn grows<const N: usize>(e: &Mat<'_, f64, N>, limit: f64) -> bool {
    e.dot(&e.t()).abs() > limit
}

/// Sums X = Σ (Eᵀ)ʲ Q Eʲ, doubling the number of terms at each step, where E is A itself or its
/// Cayley transform.
///
/// Returns X if Q is given, and an estimate of how much the equation amplifies a residual. `None` if
/// A is not stable by a clear margin.
pub(super) fn smith<'a, const N: usize>(
    time: Time,
    a: &Mat<'a, f64, N>,
    q: Option<Mat<'a, f64, N>>,
) -> Option<(Option<Mat<'a, f64, N>>, f64)> {
    let n = a.rows.max(1) as f64;
    let (mut e, mut x, gain) = match time {
        Time::Discrete => (a.clone(), q, 1.0),
        Time::Continuous => {
            if a.trace() > 0.0 {
                return None;
            }
            let shift = cayley_shift(a, 0.0);
            let inverse = a.clone().shifted(-shift).quick_inverse()?;
            let scaled = inverse.clone() * (2.0 * shift);
            let (e, gain) = (scaled.clone().shifted(1.0), scaled.dot(&inverse) / n);
            if q.is_some() && grows(&e, n) {
                return None;
            }
            (e, q.map(|q| scaled.t().symmetric_product(&(&q * &inverse))), gain)
        }
    };
    // Σ ‖Eʲ‖², from the powers that doubling visits.
    let (mut energy, mut terms) = (n, 1.0);
    loop {
        let size = e.dot(&e);
        energy += terms * size;
        terms *= 2.0;
        if !(energy < 1e11 * n && terms < 1e14) || (size > n && grows(&e, n)) {
            return None;
        }
        // Any norm below 1 proves stability.
        let is_last = size < if x.is_some() { NEGLIGIBLE } else { 0.5 };
        if let Some(sum) = x.take() {
            let (transpose, image) = (e.t(), &sum * &e);
            x = Some(if is_last {
                sum.plus_symmetric(&transpose, &image)
            } else {
                sum.plus_nearly_symmetric(&transpose, &image)
            });
        }
        if is_last {
            return Some((x, gain * energy / n));
        }
        e = &e * &e;
    }
}

/// What is known, without refinement, of an approximate solution X.
pub(super) struct Estimate {
    /// The residual, relative to the equation's terms.
    pub residual: f64,
    /// Relative change of X for a relative change of the terms.
    pub condition: f64,
    /// The typical error of an entry, relative to the smallest on the diagonal.
    error: f64,
}

impl Estimate {
    /// `operator` is the size of the terms in X for an X of size 1, and `constant` that of the rest.
    pub fn new<const N: usize>(
        x: &Mat<'_, f64, N>,
        residual: &Mat<'_, f64, N>,
        operator: f64,
        constant: f64,
        amplification: f64,
    ) -> Self {
        let (size, residual) = (x.norm(), residual.norm());
        let terms = if size == 0.0 { constant } else { operator * size + constant };
        let smallest = x.diagonal().fold(f64::INFINITY, |least, x| least.min(x.abs()));
        let error = amplification * (residual + f64::EPSILON * terms) / (x.rows as f64 * smallest);
        // Outside this range, products on the way may have underflowed or overflowed.
        let in_range = [size, terms].iter().all(|size| (1e-120..1e120).contains(size));
        Self {
            residual: ratio(residual, terms),
            condition: if in_range || size + constant == 0.0 {
                amplification * (operator + ratio(constant, size))
            } else {
                f64::INFINITY
            },
            error: if in_range { error } else { f64::INFINITY },
        }
    }

    /// Whether X needs no refinement for data of precision `epsilon`.
    pub fn is_accurate(&self, epsilon: f64) -> bool {
        self.error <= (0.01 * epsilon).max(1e-12)
    }
}
