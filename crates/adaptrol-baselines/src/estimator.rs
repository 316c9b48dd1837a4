use adaptrol_core::{Error, Float, Size, With, check, impl_state};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector, U1};

/// The gradient law of [`Mrac`](crate::Mrac) and [`L1`](crate::L1), for an error signal `q`:
/// `Ẇ = Γ φ qᵀ − σ W` and `ḃ = Γ q − σ b`.
#[derive(Clone, Copy, Debug)]
pub struct Estimator<T> {
    pub(crate) adaptation_gain: T,
    leakage: T,
    bound: Option<T>,
}

/// An estimate `f̂ = Wᵀφ + b` of a matched uncertainty, from `F` features, for `M` inputs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<F, M> + Allocator<M>,
            OMatrix<T, F, M>: serde::Serialize, OVector<T, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<F, M> + Allocator<M>,
            OMatrix<T, F, M>: serde::Deserialize<'de>, OVector<T, M>: serde::Deserialize<'de>"
    ))
)]
pub struct Estimate<T: Float, F: With<M>, M: Size> {
    /// `W`.
    pub weights: OMatrix<T, F, M>,
    /// `b`.
    pub bias: OVector<T, M>,
}
impl_state!([T: Float, F: With<M>, M: Size] Estimate<T, F, M>: T { weights, bias });

impl<T: Float, F: With<M>, M: Size> Estimate<T, F, M> {
    pub(crate) fn zero(phi: &OVector<T, F>, inputs: M) -> Self {
        let weights = OMatrix::<T, F, M>::zeros_generic(phi.shape_generic().0, inputs);
        Self { weights, bias: OVector::<T, M>::zeros_generic(inputs, U1) }
    }

    /// `f̂`.
    pub fn at(&self, phi: &OVector<T, F>) -> OVector<T, M> {
        self.weights.tr_mul(phi) + &self.bias
    }
}

impl<T: Float> Estimator<T> {
    /// The plain gradient law with the gain `Γ`.
    pub fn new(adaptation_gain: T) -> Result<Self, Error> {
        check::non_negative("adaptation gain", adaptation_gain)?;
        Ok(Self { adaptation_gain, leakage: T::zero(), bound: None })
    }

    /// Sets `σ` of the σ-modification, in 1/s. The default is 0.
    pub fn with_leakage(self, leakage: T) -> Result<Self, Error> {
        check::non_negative("leakage", leakage)?;
        Ok(Self { leakage, ..self })
    }

    /// Projects the estimate after each step so that `‖W‖² + ‖b‖² ≤ bound²`. By default it is free.
    pub fn with_bound(self, bound: T) -> Result<Self, Error> {
        check::positive("bound", bound)?;
        Ok(Self { bound: Some(bound), ..self })
    }

    pub(crate) fn rate<F: With<M>, M: Size>(
        &self,
        estimate: &Estimate<T, F, M>,
        phi: &OVector<T, F>,
        q: OVector<T, M>,
    ) -> Estimate<T, F, M> {
        let step = q * self.adaptation_gain;
        Estimate {
            weights: phi * step.transpose() - &estimate.weights * self.leakage,
            bias: step - &estimate.bias * self.leakage,
        }
    }

    pub(crate) fn project<F: With<M>, M: Size>(&self, estimate: &mut Estimate<T, F, M>) {
        let size = estimate.weights.norm().hypot(estimate.bias.norm());
        if let Some(bound) = self.bound.filter(|&bound| size > bound) {
            estimate.weights *= bound / size;
            estimate.bias *= bound / size;
        }
    }

    pub(crate) fn longest_step(&self) -> f64 {
        1.0 / self.leakage.as_f64()
    }
}
