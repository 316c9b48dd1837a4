use adaptrol_core::{Bounds, Error, Float, Size, check};
use nalgebra::{OMatrix, OVector, U1};

/// The anti-windup rate of an input that has an integral gain and no proportional gain, in rad/s.
const PURE_INTEGRAL_RATE: f64 = 100.0;

/// The matrices of `u = Kₚ e + Kᵢ ∫e dt + K_d ė`, and the rate of the anti-windup.
#[derive(Clone, Debug)]
pub struct PidGains<T: Float, M: Size> {
    pub(crate) proportional: OMatrix<T, M, M>,
    pub(crate) integral: OMatrix<T, M, M>,
    pub(crate) derivative: OMatrix<T, M, M>,
    /// Zero for an input without integral action.
    anti_windup_rate: OVector<T, M>,
}

impl<T: Float, M: Size> PidGains<T, M> {
    /// `Kₚ`, `Kᵢ` and `K_d`.
    ///
    /// While an input is limited, its integral is drawn to the delivered command at the rate
    /// `‖Kᵢ‖/‖Kₚ‖` of its rows, or at 100 rad/s if it has no proportional gain.
    pub fn new(
        proportional: OMatrix<T, M, M>,
        integral: OMatrix<T, M, M>,
        derivative: OMatrix<T, M, M>,
    ) -> Result<Self, Error> {
        let (m, shape) =
            (proportional.shape_generic().0, (proportional.nrows(), proportional.nrows()));
        check::matrix("proportional gain", &proportional, shape)?;
        check::matrix("integral gain", &integral, shape)?;
        check::matrix("derivative gain", &derivative, shape)?;
        let anti_windup_rate = OVector::<T, M>::from_fn_generic(m, U1, |i, _| {
            match (integral.row(i).norm(), proportional.row(i).norm()) {
                (ki, _) if ki.is_zero() => ki,
                (_, kp) if kp.is_zero() => T::of(PURE_INTEGRAL_RATE),
                (ki, kp) => ki / kp,
            }
        });
        Ok(Self { proportional, integral, derivative, anti_windup_rate })
    }

    /// One independent loop per input.
    pub fn diagonal(
        proportional: &OVector<T, M>,
        integral: &OVector<T, M>,
        derivative: &OVector<T, M>,
    ) -> Result<Self, Error> {
        let diagonal = OMatrix::<T, M, M>::from_diagonal;
        Self::new(diagonal(proportional), diagonal(integral), diagonal(derivative))
    }

    /// Puts all three poles of each axis of `M q̈ = u` at `−bandwidth`, in rad/s. For
    /// [`ComputedTorque`](crate::ComputedTorque), the `inertia` `M` is the identity.
    pub fn for_inertia(inertia: &OMatrix<T, M, M>, bandwidth: T) -> Result<Self, Error> {
        check::positive_definite::<T, M>("inertia", inertia, inertia.nrows())?;
        check::positive("bandwidth", bandwidth)?;
        let (w, three) = (bandwidth, T::of(3.0));
        Self::new(inertia * (three * w * w), inertia * (w * w * w), inertia * (three * w))
    }

    pub(crate) fn inputs(&self) -> usize {
        self.proportional.nrows()
    }

    /// The limited command, and what the limit adds to the rate of the integral term.
    pub(crate) fn limit(
        &self,
        wanted: OVector<T, M>,
        bounds: &Bounds<OVector<T, M>>,
    ) -> (OVector<T, M>, OVector<T, M>) {
        let u = bounds.clamp(wanted.clone());
        let unwinding = (&u - wanted).component_mul(&self.anti_windup_rate);
        (u, unwinding)
    }

    /// Adds `shortfall` to the integral term of each input that has one.
    pub(crate) fn preset(&self, integral: &mut OVector<T, M>, shortfall: OVector<T, M>) {
        let integrates = |rate: T| if rate.is_zero() { T::zero() } else { T::one() };
        *integral += shortfall.component_mul(&self.anti_windup_rate.map(integrates));
    }

    pub(crate) fn longest_step(&self) -> f64 {
        1.0 / self.anti_windup_rate.amax().as_f64()
    }
}
