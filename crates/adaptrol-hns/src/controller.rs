use crate::hippocampus::{Experience, LearningModel, NominalModel, Transition};
use crate::neocortex::{HeldStep, held_step, settled_kernel};
use crate::striatum::{Deviation, NormalisedStriatum, NormalisedStriatumState, finite_limits};
use crate::{Cost, Goal, Setup, Target};
use adaptrol_core::{
    Bounds, DiscreteLaw, Error, Float, Law, Period, Real, Regressor, Sample, Sampled, Sdc, Signals,
    Size, State, With, check, impl_state,
};
use core::marker::PhantomData;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector, U1};

/// Experience inference for a real machine: sampled, limited, and with no gains to tune.
///
/// The model `H` moves to the [`Target`] `R` under the differential Riccati policy, with its offset
/// cancelled, and a [`NormalisedStriatum`] makes the machine follow it. The model runs ahead by the
/// loop's delay, so that each of its commands arrives on time.
///
/// The feedback is designed at the origin. It suits any model whose errors and nonlinear terms act
/// along its inputs, as those of a fully actuated arm do.
///
/// Traces record `model_error` (`x − x_r`) beside the state.
#[derive(Clone, Debug)]
pub struct Controller<T: Float, N: With<M>, M: Size, H, R> {
    hippocampus: H,
    cost: Cost<T, N, M>,
    striatum: NormalisedStriatum<T, N, M>,
    setup: Setup,
    initial_kernel: OMatrix<T, N, N>,
    target: PhantomData<R>,
}

/// The state of a [`Controller`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N> + Allocator<N, N>, H: serde::Serialize,
            OVector<T, N>: serde::Serialize, OMatrix<T, N, N>: serde::Serialize,
            NormalisedStriatumState<T, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N> + Allocator<N, N>, H: serde::Deserialize<'de>,
            OVector<T, N>: serde::Deserialize<'de>, OMatrix<T, N, N>: serde::Deserialize<'de>,
            NormalisedStriatumState<T, M>: serde::Deserialize<'de>"
    ))
)]
pub struct ControllerState<T: Real, N: Size, M: Size, H> {
    /// `x_r`, where the machine should be at this sample.
    pub model_state: OVector<T, N>,
    /// Where it should be when this sample's command arrives.
    pub model_ahead: OVector<T, N>,
    /// The mean rate of that state over the coming period.
    pub model_rate: OVector<T, N>,
    /// `P`.
    pub riccati_kernel: OMatrix<T, N, N>,
    /// What the hippocampus has learnt.
    pub hippocampus: H,
    /// What the striatum has learnt, and the parts of the command.
    pub striatum: NormalisedStriatumState<T, M>,
}
impl_state!([T: Real, N: Size, M: Size, H: State<Scalar = T>] ControllerState<T, N, M, H>: T {
    model_state, model_ahead, model_rate, riccati_kernel, hippocampus, striatum
});

/// What the model does over the coming period.
struct Plan<T: Float, N: Size, M: Size> {
    command: OVector<T, M>,
    rate: OVector<T, N>,
    kernel: OMatrix<T, N, N>,
}

impl<T: Float, N: With<M>, M: Size, Model: Sdc<T, N, M>, R: Target<T, N>>
    Controller<T, N, M, NominalModel<Model>, R>
{
    /// A controller for the nominal `model`, whose inputs have finite `limits`.
    pub fn new(
        model: Model,
        cost: Cost<T, N, M>,
        limits: &Bounds<OVector<T, M>>,
        setup: Setup,
    ) -> Result<Self, Error> {
        Self::with_hippocampus(NominalModel(model), cost, limits, setup)
    }
}

impl<T: Float, N: With<M>, M: Size, P: With<M>, Model, R: Target<T, N>>
    Controller<T, N, M, LearningModel<T, M, P, Model>, R>
where
    Model: Sdc<T, N, M> + Regressor<T, N, M, P> + Clone,
{
    /// Like [`new`](Controller::new), but the model learns the machine's parameters, so that the
    /// machine approaches its own optimum. The feedback keeps to the nominal model.
    pub fn learning(
        model: Model,
        cost: Cost<T, N, M>,
        limits: &Bounds<OVector<T, M>>,
        setup: Setup,
    ) -> Result<Self, Error> {
        let [lower, upper] = finite_limits(limits, model.sizes().1.value())?;
        let hippocampus = LearningModel::new::<N>(model, upper - lower, setup)?;
        Self::with_hippocampus(hippocampus, cost, limits, setup)
    }

    /// Says how far each parameter may be from its nominal value, as a standard deviation. The
    /// default suits states of order one, such as radians and metres.
    pub fn with_parameter_spread(self, spread: OVector<T, P>) -> Result<Self, Error> {
        Ok(Self { hippocampus: self.hippocampus.with_spread(spread)?, ..self })
    }
}

impl<T: Float, N: With<M>, M: Size, H: Experience<T, N, M>, R: Target<T, N>>
    Controller<T, N, M, H, R>
{
    fn with_hippocampus(
        hippocampus: H,
        cost: Cost<T, N, M>,
        limits: &Bounds<OVector<T, M>>,
        setup: Setup,
    ) -> Result<Self, Error> {
        let origin = OVector::<T, N>::zeros_generic(hippocampus.nominal().sizes().0, U1);
        let model = hippocampus.nominal().coefficients(&origin);
        let striatum = NormalisedStriatum::new(&model, &cost, limits, setup)?;
        // From zero, the policy fades in, which spares a machine that is heavier than its model.
        let initial_kernel =
            if H::FITS_THE_MACHINE { settled_kernel(&cost, &model)? } else { model.a * T::zero() };
        Ok(Self { hippocampus, cost, striatum, setup, initial_kernel, target: PhantomData })
    }

    /// Keeps the adapted part of each command within `±limit`.
    pub fn with_bias_limit(self, limit: OVector<T, M>) -> Result<Self, Error> {
        Ok(Self { striatum: self.striatum.with_bias_limit(limit)?, ..self })
    }

    /// `ω` in rad/s, before any backing off.
    pub fn bandwidth(&self) -> T {
        self.striatum.bandwidth()
    }

    /// The runner for this controller's period and limits.
    pub fn sampled(self) -> Result<Sampled<Self>, Error> {
        let (period, (lower, upper)) =
            (self.setup.period, self.striatum.reachable(&Bounds::none()));
        Sampled::new(self, period)?.with_bounds(Bounds::new(lower, upper)?)
    }

    /// The model's optimal move from `x_r`, over a period of `h` seconds.
    #[inline]
    fn plan(
        &self,
        learnt: &H::State,
        x_r: &OVector<T, N>,
        p: &OMatrix<T, N, N>,
        target: &R,
        h: f64,
    ) -> Result<Plan<T, N, M>, Error> {
        let Goal { state, rate } = target.goal();
        let goal = state.advanced(self.setup.delay, &rate);
        let model = self.hippocampus.coefficients(learnt, x_r);
        let HeldStep { averaging, gain, kernel } = held_step(&self.cost, &model, p, T::of(h))?;

        let lacking = rate - &model.a * &goal - &model.offset;
        let inertia = self.striatum.inertia(&model.b)?;
        let holding = &inertia * (self.striatum.surface() * lacking);
        let mut steering = -(gain * (x_r - goal));
        if H::FITS_THE_MACHINE {
            steering = self.striatum.affordable(&holding, &steering, &inertia);
        }
        let command = holding + steering;
        Ok(Plan { rate: averaging * model.rate(x_r, &command), command, kernel })
    }
}

impl<T: Float, N: With<M>, M: Size, H: Experience<T, N, M>, R: Target<T, N>> Law
    for Controller<T, N, M, H, R>
{
    type Scalar = T;
    type State = ControllerState<T, N, M, H::State>;
    type Measurement = OVector<T, N>;
    type Reference = R;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, target: &R) -> Result<Self::State, Error> {
        let states = self.cost.state_weight.nrows();
        check::shape("measurement", x, (states, 1))?;
        target.check_size(states)?;
        let hippocampus = self.hippocampus.start();
        let plan = self.plan(&hippocampus, x, &self.initial_kernel, target, self.setup.period)?;
        let striatum = self.striatum.start(Deviation {
            error: x.map(|_| T::zero()),
            input_matrix: &self.hippocampus.nominal().coefficients(x).b,
            model_command: plan.command,
            bounds: &Bounds::none(),
        })?;
        Ok(ControllerState {
            model_state: x.clone(),
            model_ahead: x.clone(),
            model_rate: plan.rate,
            riccati_kernel: plan.kernel,
            hippocampus,
            striatum,
        })
    }

    fn take_over(&self, state: &mut Self::State, _: Sample<'_, Self>, command: &OVector<T, M>) {
        self.hippocampus.take_over(&mut state.hippocampus, command);
        self.striatum.take_over(&mut state.striatum, command);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        self.hippocampus.keep_learnt(&before.hippocampus, &mut after.hippocampus);
        after.striatum.adapted_bias.copy_from(&before.striatum.adapted_bias);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        signals.add("model_error", &(now.measurement - &state.model_state));
    }
}

impl<T: Float, N: With<M>, M: Size, H: Experience<T, N, M>, R: Target<T, N>> DiscreteLaw
    for Controller<T, N, M, H, R>
{
    fn advance(&self, state: &Self::State, period: Period<'_, Self>) -> Result<Self::State, Error> {
        let Period { start, end, duration, applied } = period;
        let (x, h, delay) = (end.measurement, T::of(duration), self.setup.delay);
        let transition =
            Transition { from: start.measurement, to: x, command: applied, duration: h };
        let hippocampus = self.hippocampus.learn(&state.hippocampus, transition);

        let model_ahead = state.model_ahead.clone().advanced(duration, &state.model_rate);
        let model_state = if delay <= duration {
            state.model_ahead.clone().advanced(duration - delay, &state.model_rate)
        } else {
            // A lag with the delay's mean needs no buffer, and is exact at constant speed.
            state.model_state.lerp(&state.model_ahead, T::of(duration / delay))
        };
        // A plan for too short a period would overshoot on a light joint.
        let expected = duration.max(self.setup.period);
        let plan =
            self.plan(&hippocampus, &model_ahead, &state.riccati_kernel, end.reference, expected)?;

        let deviation = Deviation {
            error: x - &model_state,
            input_matrix: &self.hippocampus.nominal().coefficients(x).b,
            model_command: plan.command,
            bounds: end.bounds,
        };
        Ok(ControllerState {
            striatum: self.striatum.advance(&state.striatum, applied, h, deviation)?,
            model_state,
            model_ahead,
            model_rate: plan.rate,
            riccati_kernel: plan.kernel,
            hippocampus,
        })
    }

    #[inline]
    fn command(&self, state: &Self::State, now: Sample<'_, Self>) -> OVector<T, M> {
        self.striatum.command(&state.striatum, now.bounds)
    }
}
