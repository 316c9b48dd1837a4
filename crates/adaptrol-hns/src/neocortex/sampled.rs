//! The differential Riccati equation and the model's motion, one sampling period at a time.

use super::unsolved;
use crate::Cost;
use adaptrol_core::{Coefficients, Error, Float, Size, With, dense};
use adaptrol_riccati::care;
use nalgebra::OMatrix;

/// One period of the model under its optimal held input.
pub(crate) struct HeldStep<T: Float, N: With<M>, M: Size> {
    /// `Φ = (I − hA/2)⁻¹`, which turns the rate at the start into the mean rate over the period.
    pub averaging: OMatrix<T, N, N>,
    /// `K`.
    pub gain: OMatrix<T, M, N>,
    /// `P`, one period later.
    pub kernel: OMatrix<T, N, N>,
}

/// The LQR kernel of `model`, found in `f64` whatever the loop's precision.
pub(crate) fn settled_kernel<T: Float, N: With<M>, M: Size>(
    cost: &Cost<T, N, M>,
    model: &Coefficients<T, N, M>,
) -> Result<OMatrix<T, N, N>, Error> {
    let (a, b) = (model.a.map(T::as_f64), model.b.map(T::as_f64));
    let (s, r) = (cost.state_weight.map(T::as_f64), cost.input_weight.map(T::as_f64));
    let regulator = care::<f64, N, M>(&a, &b, &s.symmetric_part(), &r.symmetric_part());
    Ok(regulator.map_err(unsolved)?.solution.map(T::of))
}

/// Advances `Ṗ = AᵀP + PA + S − PBR⁻¹BᵀP` by the exact recursion of the model under the trapezoidal
/// rule. Unlike an explicit step, it is stable however light a joint or cheap an input is.
#[inline]
pub(crate) fn held_step<T: Float, N: With<M>, M: Size>(
    cost: &Cost<T, N, M>,
    Coefficients { a, b, .. }: &Coefficients<T, N, M>,
    p: &OMatrix<T, N, N>,
    h: T,
) -> Result<HeldStep<T, N, M>, Error> {
    let n = a.shape_generic().0;
    let identity = OMatrix::<T, N, N>::identity_generic(n, n);
    let averaging = dense::inverse::<T, N>(&identity - a * (h * T::of(0.5)))
        .ok_or(Error::Fault("the model is too unstable for the period"))?;
    let (a, b) = (&averaging * T::of(2.0) - identity, &averaging * b * h);

    let bp = (p * &b).transpose();
    let curvature = dense::inverse::<T, M>(&cost.input_weight * h + &bp * &b);
    let curvature = curvature.ok_or(Error::Fault("the model's coefficients are not usable"))?;
    let direction = curvature * &bp;
    let remaining = p - bp.transpose() * &direction;
    let kernel = (remaining * &a).transpose() * &a + &cost.state_weight * h;
    Ok(HeldStep { averaging, gain: direction * a, kernel: kernel.symmetric_part() })
}
