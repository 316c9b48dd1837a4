use crate::hippocampus::Recall;
use adaptrol_core::{Bounds, Error, Float, Real, Size, With, check, impl_state};
use adaptrol_riccati::lyapunov_rate;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// The published striatum: a gain that adapts along the gradient of a Lyapunov function.
///
/// ```text
/// u = −L̂ z (25)    dL̂/dt = Γ B(z)ᵀ 𝒫 e zᵀ (28)    d𝒫/dt = A_cᵀ𝒫 + 𝒫 A_c + Q (29)
/// ```
///
/// Nothing damps the adaptation, so it rings at hundreds of rad/s and tolerates almost no delay.
#[derive(Clone, Debug, PartialEq)]
pub struct LyapunovStriatum<T: Float, N: With<M>, M: Size> {
    error_weight: OMatrix<T, N, N>,
    adaptation_gain: OMatrix<T, M, M>,
    gain_limit: Option<T>,
    initial: LyapunovStriatumState<T, N, M>,
}

/// The state of a [`LyapunovStriatum`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N, N> + Allocator<M, N>,
            OMatrix<T, N, N>: serde::Serialize, OMatrix<T, M, N>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N, N> + Allocator<M, N>,
            OMatrix<T, N, N>: serde::Deserialize<'de>, OMatrix<T, M, N>: serde::Deserialize<'de>"
    ))
)]
pub struct LyapunovStriatumState<T: Real, N: With<M>, M: Size> {
    /// `𝒫`.
    pub lyapunov_kernel: OMatrix<T, N, N>,
    /// `L̂`.
    pub adapted_gain: OMatrix<T, M, N>,
}
impl_state!([T: Real, N: With<M>, M: Size] LyapunovStriatumState<T, N, M>: T {
    lyapunov_kernel, adapted_gain
});

impl<T: Float, N: With<M>, M: Size> LyapunovStriatumState<T, N, M> {
    /// `−L̂ z` (25), and the holding input of the model at the measured state.
    #[inline]
    pub(crate) fn command(&self, real: &Recall<T, N, M>) -> OVector<T, M> {
        real.holding_input() - &self.adapted_gain * &real.coordinates
    }
}

impl<T: Float, N: With<M>, M: Size> LyapunovStriatum<T, N, M> {
    /// `error_weight` is `Q` and `adaptation_gain` is `Γ`, both positive definite. `𝒫` and `L̂`
    /// start from zero.
    pub fn new(
        error_weight: OMatrix<T, N, N>,
        adaptation_gain: OMatrix<T, M, M>,
    ) -> Result<Self, Error> {
        let (n, m) = (error_weight.shape_generic().0, adaptation_gain.shape_generic().0);
        check::positive_definite("error weight", &error_weight, n.value())?;
        check::positive_definite("adaptation gain", &adaptation_gain, m.value())?;
        let initial = LyapunovStriatumState {
            lyapunov_kernel: OMatrix::<T, N, N>::zeros_generic(n, n),
            adapted_gain: OMatrix::<T, M, N>::zeros_generic(m, n),
        };
        Ok(Self { error_weight, adaptation_gain, gain_limit: None, initial })
    }

    /// Starts from `L̂ = gain`.
    pub fn with_initial_gain(mut self, gain: OMatrix<T, M, N>) -> Result<Self, Error> {
        check::shape("initial gain", &gain, self.initial.adapted_gain.shape())?;
        check::finite("initial gain", &gain)?;
        self.initial.adapted_gain = gain;
        Ok(self)
    }

    /// Keeps every entry of `L̂` within `±limit`.
    pub fn with_gain_limit(self, limit: T) -> Result<Self, Error> {
        check::positive("gain limit", limit)?;
        Ok(Self { gain_limit: Some(limit), ..self })
    }

    /// The first state. Refuses weights that do not fit the model.
    pub fn start(&self, recall: &Recall<T, N, M>) -> Result<LyapunovStriatumState<T, N, M>, Error> {
        let (n, m) = recall.model.b.shape();
        check::shape("error weight", &self.error_weight, (n, n))?;
        check::shape("adaptation gain", &self.adaptation_gain, (m, m))?;
        let mut state = self.initial.clone();
        self.constrain(&mut state);
        Ok(state)
    }

    /// The command and the state's time derivative. `real` is the model at the measured state,
    /// `error` is `e = z − z_r`, and `closed_loop` is `A_c` at the model's state.
    ///
    /// The command includes the model's holding input. An input beyond its `bounds` stops adapting
    /// outwards.
    #[inline(always)]
    pub fn eval(
        &self,
        state: &LyapunovStriatumState<T, N, M>,
        real: &Recall<T, N, M>,
        error: &OVector<T, N>,
        closed_loop: &OMatrix<T, N, N>,
        bounds: &Bounds<OVector<T, M>>,
    ) -> (OVector<T, M>, LyapunovStriatumState<T, N, M>) {
        let (p, z) = (&state.lyapunov_kernel, &real.coordinates);
        let u = state.command(real);
        let push = &self.adaptation_gain * real.model.b.tr_mul(&(p * error));
        let excess = &u - bounds.clamp(u.clone());
        let push =
            push.zip_map(&excess, |s, over| if s * over < T::zero() { T::zero() } else { s });
        let rate = LyapunovStriatumState {
            lyapunov_kernel: lyapunov_rate::<T, N>(closed_loop, &self.error_weight, p),
            adapted_gain: push * z.transpose(),
        };
        (u, rate)
    }

    /// Returns `L̂` to its limit.
    #[inline]
    pub fn constrain(&self, state: &mut LyapunovStriatumState<T, N, M>) {
        if let Some(limit) = self.gain_limit {
            state.adapted_gain.apply(|gain| *gain = gain.clamp(-limit, limit));
        }
    }
}
