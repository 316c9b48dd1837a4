//! Model-reference adaptive control with a memory-augmented network.

use crate::baseline::{self, UNSEEN_INPUT};
use crate::numeric::spectral_radius;
use crate::{Approximator, Envelope, Layout, Learning, ReferenceModel, Weights};
use adaptrol_core::dense::{matrix, times, vector};
use adaptrol_core::{
    ContinuousLaw, Error, Float, Law, Real, Sample, Signals, Size, With, check, impl_state,
};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// Makes `ẋ = Ax + B(u + f(x)) + B_r r` follow its [`ReferenceModel`], whatever `f` is:
///
/// ```text
/// u = −Kx + K_r r − f̂(x) − k_z Z q − K_e e        e = x − x_r        q = BᵀPe
/// ```
///
/// It has `N` states, `M` inputs, `H` neurons and `S` memory slots. It measures `x`, and traces
/// record `error` (`e`), `estimate` (`f̂`), `hidden` (`h`) and `read` (`M_r`).
#[derive(Clone, Debug, PartialEq)]
pub struct Mrac<T: Real, N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size> {
    model: ReferenceModel<T, N, M>,
    approximator: Approximator<T, N, H, M, S>,
    error_feedback: OMatrix<T, M, N>,
    /// Multiplies the state on its way into the network.
    input_scale: OVector<T, N>,
    anti_windup: bool,
    longest_step: f64,
}

/// What an [`Mrac`] remembers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N>, OVector<T, N>: serde::Serialize,
            Weights<T, N, H, M, S>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N>, OVector<T, N>: serde::Deserialize<'de>,
            Weights<T, N, H, M, S>: serde::Deserialize<'de>"
    ))
)]
pub struct MracState<T: Real, N: With<H>, M: Size, H: With<M> + With<S>, S: Size> {
    /// The network and its memory.
    pub weights: Weights<T, N, H, M, S>,
    /// `x_r`.
    pub model_state: OVector<T, N>,
}
impl_state!([T: Real, N: With<H>, M: Size, H: With<M> + With<S>, S: Size]
    MracState<T, N, M, H, S>: T { model_state, weights });

impl<T: Float, N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size> Mrac<T, N, M, H, S> {
    /// A controller for a real machine: projection, e-modification and anti-windup are on, and
    /// the learning rates are as high as the baseline's damping and the delay allow.
    pub fn new(
        model: ReferenceModel<T, N, M>,
        envelope: &Envelope<T, N, M>,
        layout: Layout<H, S>,
    ) -> Result<Self, Error> {
        let (n, m) = model.input_matrix().shape_generic();
        envelope.check(n.value(), m.value())?;
        baseline::check(&model, envelope.lag())?;
        let (wanted, tolerated) = integral_gains(&model, envelope.lag())?;
        let sizes = [n.value(), layout.neurons.value(), layout.slots.value()];
        let learning = Learning::bounded(wanted, tolerated, envelope.uncertainty.max(), sizes);
        let approximator = Approximator::new(Weights::drawn(n, m, layout, 0, true)?, learning)?;
        let input_scale = vector(n, |i| envelope.state_range[i].recip());
        Ok(Self { input_scale, anti_windup: true, ..Self::assemble(model, approximator) })
    }

    /// The paper's law (10), with [`Learning::published`] and [`Weights::random`].
    pub fn published(model: ReferenceModel<T, N, M>, layout: Layout<H, S>) -> Result<Self, Error> {
        let (n, m) = model.input_matrix().shape_generic();
        let initial = Weights::random(n, m, layout)?;
        Ok(Self::assemble(model, Approximator::new(initial, Learning::published())?))
    }

    /// Changes some of the gains, as in `with_learning(|gains| gains.leakage = 0.01)`.
    pub fn with_learning(self, edit: impl FnOnce(&mut Learning<T>)) -> Result<Self, Error> {
        Ok(Self { approximator: self.approximator.with_learning(edit)?, ..self }.timed())
    }

    /// Starts from `weights`, such as those of an earlier run.
    pub fn with_initial(self, weights: Weights<T, N, H, M, S>) -> Result<Self, Error> {
        Ok(Self { approximator: self.approximator.with_initial(weights)?, ..self })
    }

    /// Sets `K_e`, which damps the adaptation and leaves the reference model as it is. It is zero
    /// by default, because it also passes noise to the command.
    pub fn with_error_feedback(self, gain: OMatrix<T, M, N>) -> Result<Self, Error> {
        check::matrix("error feedback", &gain, self.error_feedback.shape())?;
        Ok(Self { error_feedback: gain, ..self }.timed())
    }

    /// Whether the reference model also loses what saturation takes from the command, so that the
    /// network does not learn the saturation.
    #[must_use]
    pub fn with_anti_windup(self, anti_windup: bool) -> Self {
        Self { anti_windup, ..self }
    }

    /// The same law in another number type, such as `f32` or a group of SIMD lanes.
    pub fn cast<U: Real>(&self) -> Mrac<U, N, M, H, S> {
        Mrac {
            model: self.model.cast(),
            approximator: self.approximator.cast(),
            error_feedback: self.error_feedback.map(T::cast),
            input_scale: self.input_scale.map(T::cast),
            anti_windup: self.anti_windup,
            longest_step: self.longest_step,
        }
    }

    fn assemble(model: ReferenceModel<T, N, M>, approximator: Approximator<T, N, H, M, S>) -> Self {
        let (n, m) = model.input_matrix().shape_generic();
        Self {
            error_feedback: matrix::<T, M, N>(m, n, |_, _| T::zero()),
            input_scale: vector(n, |_| T::one()),
            model,
            approximator,
            anti_windup: false,
            longest_step: 0.0,
        }
        .timed()
    }

    /// In saturation the reference model also feels the error feedback.
    fn timed(self) -> Self {
        let free = self.model.closed_loop();
        let saturated = free - self.model.input_matrix() * &self.error_feedback;
        let model = spectral_radius::<T, N>(free).max(spectral_radius::<T, N>(&saturated));
        Self { longest_step: model.as_f64().max(self.approximator.fastest_decay()).recip(), ..self }
    }
}

/// The gain `γ` of `df̂/dt = γq` that damps well, and the largest that `lag` tolerates.
///
/// Above the model's bandwidth each input obeys `q̈ + d q̇ + γ p q = 0`, where `p = bᵀPb` and
/// `d = −bᵀPA_r b / p`. Delay takes `γ p · lag` from the damping `d`.
fn integral_gains<T: Float, N: With<M>, M: Size>(
    model: &ReferenceModel<T, N, M>,
    lag: T,
) -> Result<(T, T), Error> {
    let weight = model.error_weight();
    let p: OMatrix<T, M, M> = weight * model.input_matrix();
    let dp: OMatrix<T, M, M> = -(weight * model.closed_loop()) * model.input_matrix();
    let dp = (dp.transpose() + dp) * T::of(0.5);
    let slowness = dp.cholesky().ok_or(UNSEEN_INPUT)?.inverse() * &p; // 1/d
    let wanted = T::of(2.0) / spectral_radius::<T, M>(&(&slowness * &slowness * &p));
    let tolerated = T::of(0.5) / (lag * spectral_radius::<T, M>(&(slowness * p)));
    Ok((wanted, tolerated))
}

impl<T: Real, N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size> Mrac<T, N, M, H, S> {
    /// The reference model.
    pub fn model(&self) -> &ReferenceModel<T, N, M> {
        &self.model
    }

    /// The gains and initial weights.
    pub fn approximator(&self) -> &Approximator<T, N, H, M, S> {
        &self.approximator
    }

    #[inline(always)]
    fn input(&self, x: &OVector<T, N>) -> OVector<T, N> {
        vector(x.shape_generic().0, |i| x[i] * self.input_scale[i])
    }
}

impl<T: Real, N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size> Law
    for Mrac<T, N, M, H, S>
{
    type Scalar = T;
    type State = MracState<T, N, M, H, S>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<Self::State, Error> {
        self.model.check(x, r)?;
        Ok(MracState { model_state: x.clone(), weights: self.approximator.initial().clone() })
    }

    /// Takes the plant to be at rest, so that `command` reveals `f`.
    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &OVector<T, M>) {
        let f = -(self.model.drift(now.measurement, now.reference) + command);
        self.approximator.preset(&mut state.weights, &self.input(now.measurement), f);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.weights.clone_from(&before.weights);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        let forward = state.weights.forward(&self.input(now.measurement));
        signals.add("error", &(now.measurement - &state.model_state));
        signals.add("estimate", &forward.estimate);
        signals.add("hidden", &forward.hidden);
        signals.add("read", &forward.read);
    }
}

impl<T: Real, N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size> ContinuousLaw
    for Mrac<T, N, M, H, S>
{
    #[inline(always)]
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (OVector<T, M>, Self::State) {
        let Sample { measurement: x, reference: r, bounds, .. } = now;
        let e = vector(x.shape_generic().0, |i| x[i] - state.model_state[i]);
        let q = times::<T, M, N>(self.model.error_weight(), &e);
        let (estimate, weights) = self.approximator.eval(&state.weights, &self.input(x), &q);
        let robust = q * self.approximator.robust_gain(&state.weights);
        let feedback = times::<T, M, N>(&self.error_feedback, &e);
        let u = self.model.command(x, r) - robust - feedback - estimate; // (10)

        let mut model_state = self.model.rate(&state.model_state, r);
        if self.anti_windup {
            model_state +=
                times::<T, N, M>(self.model.input_matrix(), &(bounds.clamp(u.clone()) - &u));
        }
        (u, MracState { model_state, weights })
    }

    #[inline(always)]
    fn constrain(&self, state: &mut Self::State) {
        self.approximator.constrain(&mut state.weights);
    }

    fn longest_step(&self) -> f64 {
        self.longest_step
    }
}
