//! Small numerical helpers.

use adaptrol_core::{Float, Real, Size};
use nalgebra::OMatrix;

/// `Σ term(i)` over `i < count`.
#[inline(always)]
pub fn sum<T: Real>(count: usize, mut term: impl FnMut(usize) -> T) -> T {
    if count == 0 {
        return T::zero();
    }
    let mut total = term(0);
    for i in 1..count {
        total += term(i);
    }
    total
}

/// The Euclidean norm, which for a matrix's entries is the Frobenius norm.
#[inline(always)]
pub fn norm<T: Real>(values: &[T]) -> T {
    sum(values.len(), |i| values[i] * values[i]).simd_sqrt()
}

/// Brings each value within `±bound`. A NaN stays a NaN, so that divergence is reported.
#[inline(always)]
pub fn confine<T: Real>(values: &mut [T], bound: T) {
    for value in values {
        *value = bound.select(value.simd_gt(bound), (-bound).select(value.simd_lt(-bound), *value));
    }
}

/// `‖A⁶⁴‖^(1/64)`: just above the spectral radius, in any units.
pub fn spectral_radius<T: Float, N: Size>(a: &OMatrix<T, N, N>) -> T {
    let (mut power, mut radius, mut root) = (a.clone(), T::one(), T::one());
    for _ in 0..=6 {
        let size = power.norm();
        if size.is_zero() {
            return size;
        }
        radius *= size.powf(root);
        power /= size;
        (power, root) = (&power * &power, root * T::of(0.5));
    }
    radius
}
