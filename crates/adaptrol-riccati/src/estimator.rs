//! Steady-state Kalman filters: the duals of the regulators.

use nalgebra::{Complex, DefaultAllocator, Dim, OMatrix, OVector, RealField, allocator::Allocator};

use crate::input::{Source, export};
use crate::regulator::request;
use crate::solver::riccati::Purpose;
use crate::{Error, Time, eigenvalues};

/// A steady-state Kalman filter for `N` states and `P` measurements.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KalmanFilter<T: RealField, N: Dim, P: Dim>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, P>,
{
    /// X, the covariance of the error. In discrete time, of the error before the measurement.
    pub solution: OMatrix<T, N, N>,
    /// L, in Ax̂ + Bu + L(y − Cx̂), which is the estimate's rate or its next prediction.
    pub gain: OMatrix<T, N, P>,
    /// M, in the discrete measurement update x̂ + M(y − Cx̂), so that L = AM. In continuous time, L.
    pub update_gain: OMatrix<T, N, P>,
    /// A − LC.
    pub closed_loop: OMatrix<T, N, N>,
    /// The equation's residual, relative to the size of its terms.
    pub residual: T,
}

impl<T: RealField + Copy, N: Dim, P: Dim> KalmanFilter<T, N, P>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, P> + Allocator<N>,
{
    /// The [`eigenvalues`] of A − LC.
    pub fn poles(&self) -> Result<OVector<Complex<T>, N>, Error> {
        eigenvalues::<T, N>(&self.closed_loop)
    }
}

/// The filter for ẋ = Ax + Bu + w and y = Cx + v, where w and v have intensities Q and R.
///
/// Solves AX + XAᵀ − XCᵀR⁻¹CX + Q = 0, and L = XCᵀR⁻¹. For noise that enters as Gw, pass GQGᵀ.
pub fn kalman<T: RealField + Copy, N: Dim, P: Dim>(
    a: &OMatrix<T, N, N>,
    c: &OMatrix<T, P, N>,
    q: &OMatrix<T, N, N>,
    r: &OMatrix<T, P, P>,
) -> Result<KalmanFilter<T, N, P>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, P> + Allocator<P, N> + Allocator<P, P>,
{
    estimator::<T, N, P>(
        Time::Continuous,
        c.shape_generic(),
        [&a.transpose(), &c.transpose(), q, r],
    )
}

/// The filter for xₖ₊₁ = Axₖ + Buₖ + wₖ and yₖ = Cxₖ + vₖ, where w and v have covariances Q and R.
///
/// Solves AXAᵀ − X − AXCᵀ(R + CXCᵀ)⁻¹CXAᵀ + Q = 0, and M = XCᵀ(R + CXCᵀ)⁻¹. R may be singular.
pub fn discrete_kalman<T: RealField + Copy, N: Dim, P: Dim>(
    a: &OMatrix<T, N, N>,
    c: &OMatrix<T, P, N>,
    q: &OMatrix<T, N, N>,
    r: &OMatrix<T, P, P>,
) -> Result<KalmanFilter<T, N, P>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, P> + Allocator<P, N> + Allocator<P, P>,
{
    estimator::<T, N, P>(Time::Discrete, c.shape_generic(), [&a.transpose(), &c.transpose(), q, r])
}

fn estimator<T: RealField + Copy, N: Dim, P: Dim>(
    time: Time,
    (p, n): (P, N),
    dual: [&dyn Source; 4],
) -> Result<KalmanFilter<T, N, P>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, P>,
{
    let estimator = request::<T>(time, Purpose::Estimator, dual).solve(|answer| {
        Ok(KalmanFilter {
            solution: export::<T, N, N>(&answer.solution, n, n)?,
            gain: export::<T, N, P>(&answer.gain.t(), n, p)?,
            update_gain: export::<T, N, P>(
                &answer.filter_gain.as_ref().unwrap_or(&answer.gain).t(),
                n,
                p,
            )?,
            closed_loop: export::<T, N, N>(&answer.closed_loop.t(), n, n)?,
            residual: T::from_subset(&answer.residual),
        })
    });
    estimator.map_err(Error::dual)
}
