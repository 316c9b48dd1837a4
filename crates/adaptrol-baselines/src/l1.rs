use crate::{Estimate, Estimator, Features, ReferenceModel};
use adaptrol_core::{
    ContinuousLaw, Error, Float, Law, Sample, Signals, Size, With, check, impl_state,
};
use core::marker::PhantomData;
use nalgebra::OVector;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// L1 adaptive control of `ẋ = A x + B (u + f(t, x)) + Bᵣ r`: a fast estimate of `f`, of which only
/// what passes a low-pass filter is cancelled.
///
/// ```text
/// dx̂/dt = A x̂ + B (u + f̂) + Bᵣ r + (Ω I + BK)(x − x̂)      q = BᵀP (x − x̂)/(1 + φᵀφ) drives f̂
/// u = Kᵣ r − K x − η                                     η̇ = ω (f̂ − η)
/// ```
///
/// `Ω = √(Γ ‖BᵀPB‖)` is the estimator's natural frequency, and feeding the prediction error back at
/// that rate damps it. The predictor sees the limited command, so nothing winds up. The signal
/// `uncertainty` is `f̂`.
#[derive(Clone, Debug)]
pub struct L1<T: Float, N: With<M>, M: Size, F, Phi> {
    model: ReferenceModel<T, N, M>,
    features: Phi,
    estimator: Estimator<T>,
    filter_bandwidth: T,
    predictor_gain: T,
    size: PhantomData<F>,
}

/// The state of an [`L1`] law.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N> + Allocator<M>, OVector<T, N>: serde::Serialize,
            OVector<T, M>: serde::Serialize, Estimate<T, F, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N> + Allocator<M>,
            OVector<T, N>: serde::Deserialize<'de>, OVector<T, M>: serde::Deserialize<'de>,
            Estimate<T, F, M>: serde::Deserialize<'de>"
    ))
)]
pub struct L1State<T: Float, N: Size, M: Size, F: With<M>> {
    /// `x̂`.
    pub prediction: OVector<T, N>,
    /// `f̂`.
    pub estimate: Estimate<T, F, M>,
    /// `η`.
    pub filtered: OVector<T, M>,
}
impl_state!([T: Float, N: Size, M: Size, F: With<M>] L1State<T, N, M, F>: T {
    prediction, estimate, filtered
});

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> L1<T, N, M, F, Phi> {
    /// A law that restores `model` up to the `filter_bandwidth` `ω`, in rad/s.
    pub fn new(
        model: ReferenceModel<T, N, M>,
        features: Phi,
        estimator: Estimator<T>,
        filter_bandwidth: T,
    ) -> Result<Self, Error> {
        features.check(model.input_matrix().nrows())?;
        check::positive("filter bandwidth", filter_bandwidth)?;
        let stiffness =
            (model.error_weight() * model.input_matrix()).norm() * estimator.adaptation_gain;
        let predictor_gain = stiffness.sqrt();
        Ok(Self { model, features, estimator, filter_bandwidth, predictor_gain, size: PhantomData })
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> Law
    for L1<T, N, M, F, Phi>
{
    type Scalar = T;
    type State = L1State<T, N, M, F>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<Self::State, Error> {
        self.model.check(x, r)?;
        let estimate = Estimate::zero(&self.features.at(x), r.shape_generic().0);
        Ok(L1State { prediction: x.clone(), filtered: estimate.bias.clone(), estimate })
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.estimate.clone_from(&before.estimate);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        signals.add("uncertainty", &state.estimate.at(&self.features.at(now.measurement)));
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> ContinuousLaw
    for L1<T, N, M, F, Phi>
{
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (OVector<T, M>, Self::State) {
        let (x, r) = (now.measurement, now.reference);
        let baseline = self.model.command(x, r);
        let u = now.bounds.clamp(&baseline - &state.filtered);

        // Normalising keeps the estimator's speed, and so its step, independent of the state's size.
        let phi = self.features.at(x);
        let (f, miss) = (state.estimate.at(&phi), x - &state.prediction);
        let q = self.model.error_weight() * &miss / (T::one() + phi.norm_squared());
        let predicted = self.model.rate_with(&state.prediction, r, &(&u - baseline + &f));
        let rate = L1State {
            prediction: predicted + miss * self.predictor_gain,
            estimate: self.estimator.rate(&state.estimate, &phi, q),
            filtered: (f - &state.filtered) * self.filter_bandwidth,
        };
        (u, rate)
    }

    fn constrain(&self, state: &mut Self::State) {
        self.estimator.project(&mut state.estimate);
    }

    fn longest_step(&self) -> f64 {
        let fastest =
            (self.predictor_gain + self.filter_bandwidth).as_f64() + self.model.fastest_pole();
        self.estimator.longest_step().min(1.0 / fastest)
    }
}
