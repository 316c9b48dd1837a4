//! Right-hand sides of the differential equations, for a control loop.

use nalgebra::{DefaultAllocator, Dim, OMatrix, SimdRealField, allocator::Allocator};

/// The differential Lyapunov equation's right-hand side, Ṗ = AᵀP + PA + Q.
///
/// Costs one matrix product and validates nothing. `p` must be symmetric, only the lower triangle
/// of `q` is read, and the result is exactly symmetric.
///
/// # Panics
/// If run-time sizes differ, as nalgebra's own operators do.
#[inline(always)]
pub fn lyapunov_rate<T: SimdRealField + Copy, N: Dim>(
    a: &OMatrix<T, N, N>,
    q: &OMatrix<T, N, N>,
    p: &OMatrix<T, N, N>,
) -> OMatrix<T, N, N>
where
    DefaultAllocator: Allocator<N, N>,
{
    let mut rate = p * a;
    for j in 0..rate.ncols() {
        for i in j..rate.nrows() {
            rate[(i, j)] = rate[(i, j)] + rate[(j, i)] + q[(i, j)];
            rate[(j, i)] = rate[(i, j)];
        }
    }
    rate
}

/// The differential Riccati equation's right-hand side, Ṗ = AᵀP + PA + Q − PBR⁻¹BᵀP.
///
/// `closed_loop` is A − BK for the gain K = R⁻¹BᵀP of this same `p`, which a controller already
/// holds. The rate is then [`lyapunov_rate`] at A − BK/2, with the same cost and conditions.
///
/// # Panics
/// If run-time sizes differ, as nalgebra's own operators do.
#[inline(always)]
pub fn riccati_rate<T: SimdRealField + Copy, N: Dim>(
    a: &OMatrix<T, N, N>,
    closed_loop: &OMatrix<T, N, N>,
    q: &OMatrix<T, N, N>,
    p: &OMatrix<T, N, N>,
) -> OMatrix<T, N, N>
where
    DefaultAllocator: Allocator<N, N>,
{
    lyapunov_rate(&((a + closed_loop) * T::from_subset(&0.5)), q, p)
}
