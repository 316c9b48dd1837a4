use crate::{Estimate, Estimator, Features, ReferenceModel};
use adaptrol_core::{ContinuousLaw, Error, Float, Law, Sample, Signals, Size, With, impl_state};
use core::marker::PhantomData;
use nalgebra::OVector;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// Classical model reference adaptive control of `ẋ = A x + B (u + f(x)) + Bᵣ r`:
/// `u = Kᵣ r − K x − f̂(x)`, with `f̂` driven by `q = BᵀP (x − xᵣ)`.
///
/// What the limits take from the command is taken from the model too, so that they cause no
/// adaptation. The signal `uncertainty` is `f̂`.
#[derive(Clone, Debug)]
pub struct Mrac<T: Float, N: With<M>, M: Size, F, Phi> {
    model: ReferenceModel<T, N, M>,
    features: Phi,
    estimator: Estimator<T>,
    size: PhantomData<F>,
}

/// The state of an [`Mrac`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N>,
            OVector<T, N>: serde::Serialize, Estimate<T, F, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N>,
            OVector<T, N>: serde::Deserialize<'de>, Estimate<T, F, M>: serde::Deserialize<'de>"
    ))
)]
pub struct MracState<T: Float, N: Size, M: Size, F: With<M>> {
    /// `xᵣ`.
    pub model_state: OVector<T, N>,
    /// `f̂`.
    pub estimate: Estimate<T, F, M>,
}
impl_state!([T: Float, N: Size, M: Size, F: With<M>] MracState<T, N, M, F>: T { model_state, estimate });

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> Mrac<T, N, M, F, Phi> {
    /// A law that restores `model` when the uncertainty is linear in `features`.
    pub fn new(
        model: ReferenceModel<T, N, M>,
        features: Phi,
        estimator: Estimator<T>,
    ) -> Result<Self, Error> {
        features.check(model.input_matrix().nrows())?;
        Ok(Self { model, features, estimator, size: PhantomData })
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> Law
    for Mrac<T, N, M, F, Phi>
{
    type Scalar = T;
    type State = MracState<T, N, M, F>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<Self::State, Error> {
        self.model.check(x, r)?;
        let estimate = Estimate::zero(&self.features.at(x), r.shape_generic().0);
        Ok(MracState { model_state: x.clone(), estimate })
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.estimate.clone_from(&before.estimate);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        signals.add("uncertainty", &state.estimate.at(&self.features.at(now.measurement)));
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> ContinuousLaw
    for Mrac<T, N, M, F, Phi>
{
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (OVector<T, M>, Self::State) {
        let (x, r) = (now.measurement, now.reference);
        let phi = self.features.at(x);
        let wanted = self.model.command(x, r) - state.estimate.at(&phi);
        let u = now.bounds.clamp(wanted.clone());
        let q = self.model.error_weight() * (x - &state.model_state);
        let rate = MracState {
            model_state: self.model.rate_with(&state.model_state, r, &(&u - wanted)),
            estimate: self.estimator.rate(&state.estimate, &phi, q),
        };
        (u, rate)
    }

    fn constrain(&self, state: &mut Self::State) {
        self.estimator.project(&mut state.estimate);
    }

    fn longest_step(&self) -> f64 {
        self.estimator.longest_step().min(1.0 / self.model.fastest_pole())
    }
}
