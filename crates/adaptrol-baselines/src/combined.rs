use crate::{Estimate, Features, ReferenceModel};
use adaptrol_core::{
    DiscreteLaw, Error, FixedStep, Float, Law, Period, Sample, Signals, Size, With, check,
    impl_state,
};
use core::marker::PhantomData;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// PI feedback of the model error, a disturbance observer and a composite gradient law, together,
/// for `ẋ = A x + B (u + f(x)) + Bᵣ r`. Zero gains give each of them alone.
///
/// ```text
/// u = Kᵣ r − K x − f̂ − η       f̂ = Wᵀφ + b        η̇ = ω (Kₚ e + d − η)      e = x − xᵣ
/// ḃ = Kᵢ e                     Ẇ = φ (γ Kᵢ e + λ d)ᵀ       ḋ = ω_d (f − f̂ − d)
/// ```
///
/// `f` is measured from successive samples. What the limits take from the command is taken from the
/// model too. The signal `uncertainty` is `f̂`.
#[derive(Clone, Debug)]
pub struct Combined<T: Float, N: With<M>, M: Size, F, Phi> {
    model: ReferenceModel<T, N, M>,
    features: Phi,
    gains: CombinedGains<T, N, M>,
    size: PhantomData<F>,
}

/// The gains of a [`Combined`] law.
#[derive(Clone, Debug, PartialEq)]
pub struct CombinedGains<T: Float, N: With<M>, M: Size> {
    /// `Kₚ`.
    pub proportional: OMatrix<T, M, N>,
    /// `Kᵢ`.
    pub integral: OMatrix<T, M, N>,
    /// `ω`, in rad/s.
    pub filter_bandwidth: T,
    /// `ω_d`, in rad/s.
    pub observer_bandwidth: T,
    /// `γ`, at which the tracking error teaches the weights.
    pub tracking_rate: T,
    /// `λ`, at which the observer teaches them.
    pub prediction_rate: T,
}

/// The state of a [`Combined`] law.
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
pub struct CombinedState<T: Float, N: Size, M: Size, F: With<M>> {
    /// `xᵣ`.
    pub model_state: OVector<T, N>,
    /// `f̂`.
    pub estimate: Estimate<T, F, M>,
    /// `d`.
    pub residual: OVector<T, M>,
    /// `η`.
    pub filtered: OVector<T, M>,
}
impl_state!([T: Float, N: Size, M: Size, F: With<M>] CombinedState<T, N, M, F>: T {
    model_state, estimate, residual, filtered
});

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> Combined<T, N, M, F, Phi> {
    /// A law that restores `model`.
    pub fn new(
        model: ReferenceModel<T, N, M>,
        features: Phi,
        gains: CombinedGains<T, N, M>,
    ) -> Result<Self, Error> {
        let (n, m) = model.input_matrix().shape();
        features.check(n)?;
        check::matrix("proportional gain", &gains.proportional, (m, n))?;
        check::matrix("integral gain", &gains.integral, (m, n))?;
        check::positive("filter bandwidth", gains.filter_bandwidth)?;
        check::non_negative("observer bandwidth", gains.observer_bandwidth)?;
        check::non_negative("tracking rate", gains.tracking_rate)?;
        check::non_negative("prediction rate", gains.prediction_rate)?;
        Ok(Self { model, features, gains, size: PhantomData })
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> Law
    for Combined<T, N, M, F, Phi>
{
    type Scalar = T;
    type State = CombinedState<T, N, M, F>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<Self::State, Error> {
        self.model.check(x, r)?;
        let estimate = Estimate::zero(&self.features.at(x), r.shape_generic().0);
        let (residual, filtered) = (estimate.bias.clone(), estimate.bias.clone());
        Ok(CombinedState { model_state: x.clone(), estimate, residual, filtered })
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.estimate.clone_from(&before.estimate);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        signals.add("uncertainty", &state.estimate.at(&self.features.at(now.measurement)));
    }
}

impl<T: Float, N: With<M>, M: Size, F: With<M>, Phi: Features<T, N, F>> DiscreteLaw
    for Combined<T, N, M, F, Phi>
{
    fn advance(&self, state: &Self::State, period: Period<'_, Self>) -> Result<Self::State, Error> {
        let Period { start, end, duration, applied } = period;
        let (gains, dt, r) = (&self.gains, T::of(duration), start.reference);
        let share = |bandwidth: T| dt * bandwidth / (T::one() + dt * bandwidth);
        let mut next = state.clone();

        let f = state.estimate.at(&self.features.at(start.measurement));
        let shortfall = applied - self.model.command(start.measurement, r) + &f + &state.filtered;
        let rate = |_, x: &OVector<T, N>| self.model.rate_with(x, r, &shortfall);
        let steps = ((duration * self.model.fastest_pole()) as u16).saturating_add(1);
        for _ in 0..steps {
            let step = duration / f64::from(steps);
            next.model_state = FixedStep::Rk4.step(rate, 0.0, &next.model_state, step);
        }

        let moved = end.measurement - start.measurement;
        let middle = start.measurement + &moved * T::of(0.5);
        let expected =
            self.model.rate_with(&middle, r, &(applied - self.model.command(&middle, r) + f));
        let unexplained = self.model.input_inverse() * (moved / dt - expected);
        next.residual += (unexplained - &state.residual) * share(gains.observer_bandwidth);

        let e = end.measurement - &next.model_state;
        let q = &gains.integral * &e * dt;
        let lesson = &q * gains.tracking_rate + &next.residual * (gains.prediction_rate * dt);
        next.estimate.weights += self.features.at(end.measurement) * lesson.transpose();
        next.estimate.bias += q;
        let feedback = &gains.proportional * e + &next.residual;
        next.filtered += (feedback - &state.filtered) * share(gains.filter_bandwidth);
        Ok(next)
    }

    fn command(&self, state: &Self::State, now: Sample<'_, Self>) -> OVector<T, M> {
        let f = state.estimate.at(&self.features.at(now.measurement));
        self.model.command(now.measurement, now.reference) - f - &state.filtered
    }
}
