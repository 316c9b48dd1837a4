//! Backstepping with a memory-augmented network in each stage.

mod state;

use crate::{Approximator, Each, Envelope, Layout, Learning, Weights};
use adaptrol_core::dense::vector;
use adaptrol_core::{
    ContinuousLaw, Error, Float, Law, Motion, Real, Sample, Signals, Size, With, check,
};
use nalgebra::{OVector, U1, Vector1};
pub use state::BacksteppingState;

/// The highest order that is accepted.
const HIGHEST_ORDER: usize = 64;

/// Makes `x₁` of the strict-feedback system `ẋ_i = f_i + g_i x_{i+1}`, `x_{N+1} = u`, follow a
/// [`Motion`], with each `g_i` known and each `f_i` unknown (13, 14):
///
/// ```text
/// x_{i+1,d} = (ẋ_{i,d} − (K_i + k_z Z_i) e_i − f̂_i − g_{i−1} e_{i−1}) / g_i      e_i = x_i − x_{i,d}
/// ```
///
/// - `G` gives `g_i` from the stage, counted from zero, and the state. It must never be zero.
/// - Stage `i` has `H` neurons and `S` slots, and sees the `D` states `x_i, x_{i−1}, …`. The paper
///   has `D = 1`; `D = N` suits any strict-feedback system.
/// - After the first stage, `ẋ_{i,d}` comes from a first-order filter.
/// - The last term is the [cross term](Self::with_cross_term).
///
/// Traces record `error` (`e`) and `estimate` (`f̂`).
#[derive(Clone, Debug)]
pub struct Backstepping<T: Real, N: Size, D: With<H>, H: With<U1> + With<S>, S: Size, G> {
    input_gains: G,
    stages: OVector<Approximator<T, D, H, U1, S>, N>,
    gains: OVector<T, N>,
    /// Multiplies the state on its way into the networks.
    input_scale: OVector<T, N>,
    /// `1/τ`.
    filter_rate: T,
    cross_term: bool,
    anti_windup: bool,
    longest_step: f64,
}

impl<T: Float, N: Size, D: With<H>, H: With<U1> + With<S>, S: Size, G>
    Backstepping<T, N, D, H, S, G>
where
    G: Fn(usize, &[T]) -> T,
{
    /// A controller for a real machine, whose errors decay at `bandwidth` per second. Projection,
    /// e-modification and anti-windup are on. `inputs` is `D`, and the envelope has one
    /// uncertainty per stage.
    pub fn new(
        input_gains: G,
        bandwidth: T,
        envelope: &Envelope<T, N, N>,
        inputs: D,
        layout: Layout<H, S>,
    ) -> Result<Self, Error> {
        let order = envelope.state_range.shape_generic().0;
        envelope.check(order.value(), order.value())?;
        check::positive("bandwidth", bandwidth)?;
        // The stages' gains add up in the loop that the delay is in.
        let crossover = bandwidth * T::of(order.value() as f64);
        let phase = crossover * envelope.lag();
        let remedy = "at most 0.25 rad: lower the bandwidth, or shorten the period or the delay";
        check::range("order × bandwidth × lag", phase, phase <= T::of(0.25), remedy)?;

        // Each prediction error obeys q̈ + K q̇ + γ q = 0, and delay takes γ · lag from K.
        let wanted = bandwidth * bandwidth * T::of(0.5);
        let tolerated = bandwidth * T::of(0.5) / envelope.lag();
        let sizes = [inputs.value(), layout.neurons.value(), layout.slots.value()];
        let law = Self::assemble(input_gains, order, inputs, |i| {
            let learning = Learning::bounded(wanted, tolerated, envelope.uncertainty[i], sizes);
            Approximator::new(Weights::drawn(inputs, U1, layout, i, true)?, learning)
        })?;
        let input_scale = vector(order, |i| envelope.state_range[i].recip());
        Self { input_scale, anti_windup: true, ..law }
            .with_gains(vector(order, |_| bandwidth))?
            .with_filter_time((crossover * T::of(4.0)).recip())
    }

    /// The paper's law: [`Learning::published`], `K_i = k_z = 10` and no cross term, with a filter
    /// time of 0.01 s. The paper has `inputs = U1`.
    pub fn published(
        input_gains: G,
        order: N,
        inputs: D,
        layout: Layout<H, S>,
    ) -> Result<Self, Error> {
        let learning = Learning { robust_gain: T::of(10.0), ..Learning::published() };
        Self::assemble(input_gains, order, inputs, |i| {
            Approximator::new(Weights::drawn(inputs, U1, layout, i, false)?, learning)
        })
    }

    /// Sets each stage's `K_i`.
    pub fn with_gains(self, gains: OVector<T, N>) -> Result<Self, Error> {
        check::shape("gains", &gains, self.gains.shape())?;
        gains.iter().try_for_each(|&gain| check::positive("gains", gain))?;
        Ok(Self { gains, ..self }.timed())
    }

    /// Sets the time constant `τ` of the filters that differentiate each `x_{i,d}`.
    pub fn with_filter_time(self, seconds: T) -> Result<Self, Error> {
        check::positive("filter time", seconds)?;
        Ok(Self { filter_rate: seconds.recip(), ..self }.timed())
    }

    /// Changes some of the gains of each stage, which is counted from zero.
    pub fn with_learning(
        self,
        mut edit: impl FnMut(usize, &mut Learning<T>),
    ) -> Result<Self, Error> {
        self.with_stages(|i, stage| stage.with_learning(|learning| edit(i, learning)))
    }

    /// Starts each stage from `weights(stage)`, such as those of an earlier run.
    pub fn with_initial(
        self,
        mut weights: impl FnMut(usize) -> Weights<T, D, H, U1, S>,
    ) -> Result<Self, Error> {
        self.with_stages(|i, stage| stage.with_initial(weights(i)))
    }

    /// Whether to add `−g_{i−1} e_{i−1}`, which cancels the coupling of the stages in `Σ e_i²`. It
    /// is off by default, because its size depends on the units of the states.
    #[must_use]
    pub fn with_cross_term(self, cross_term: bool) -> Self {
        Self { cross_term, ..self }
    }

    /// Whether the networks learn from `q_i = x_i − x̂_i` in place of `e_i`, where
    /// `dx̂_i/dt = f̂_i + g_i x_{i+1} + K_i q_i`. Saturation and steps of the set-point then teach
    /// them nothing.
    #[must_use]
    pub fn with_anti_windup(self, anti_windup: bool) -> Self {
        Self { anti_windup, ..self }
    }

    /// The same law in another number type, such as `f32` or a group of SIMD lanes.
    pub fn cast<U: Real, F>(&self, input_gains: F) -> Backstepping<U, N, D, H, S, F>
    where
        F: Fn(usize, &[U]) -> U,
    {
        Backstepping {
            input_gains,
            stages: self.stages.map(|stage| stage.cast()),
            gains: self.gains.map(T::cast),
            input_scale: self.input_scale.map(T::cast),
            filter_rate: self.filter_rate.cast(),
            cross_term: self.cross_term,
            anti_windup: self.anti_windup,
            longest_step: self.longest_step,
        }
    }

    fn assemble(
        input_gains: G,
        order: N,
        inputs: D,
        stage: impl Fn(usize) -> Result<Approximator<T, D, H, U1, S>, Error>,
    ) -> Result<Self, Error> {
        let (n, d) = (order.value(), inputs.value());
        check::range("order", n as f64, (1..=HIGHEST_ORDER).contains(&n), "1 to 64")?;
        check::range("inputs per stage", d as f64, (1..=n).contains(&d), "1 to the order")?;
        let law = Self {
            input_gains,
            stages: OVector::<_, N>::from_element_generic(order, U1, stage(0)?),
            gains: vector(order, |_| T::of(10.0)),
            input_scale: vector(order, |_| T::one()),
            filter_rate: T::of(100.0),
            cross_term: false,
            anti_windup: false,
            longest_step: 0.0,
        };
        law.with_stages(|i, _| stage(i))
    }

    fn with_stages(
        mut self,
        mut change: impl FnMut(usize, Stage<T, D, H, S>) -> Result<Stage<T, D, H, S>, Error>,
    ) -> Result<Self, Error> {
        for (i, stage) in self.stages.iter_mut().enumerate() {
            *stage = change(i, stage.clone())?;
        }
        Ok(self.timed())
    }

    fn timed(self) -> Self {
        let own = self.filter_rate.max(self.gains.max()).as_f64();
        let fastest = self.stages.iter().map(Approximator::fastest_decay).fold(own, f64::max);
        Self { longest_step: fastest.recip(), ..self }
    }
}

type Stage<T, D, H, S> = Approximator<T, D, H, U1, S>;

/// What one pass down the stages gives, beside the rates.
struct Pass<T: Real, N: Size> {
    command: T,
    targets: OVector<T, N>,
    estimates: OVector<T, N>,
}

impl<T: Real, N: Size, D: With<H>, H: With<U1> + With<S>, S: Size, G> Backstepping<T, N, D, H, S, G>
where
    G: Fn(usize, &[T]) -> T,
{
    /// Each stage's gains and initial weights.
    pub fn approximators(&self) -> &[Approximator<T, D, H, U1, S>] {
        self.stages.as_slice()
    }

    #[inline(always)]
    fn input_gains(&self, x: &OVector<T, N>) -> OVector<T, N> {
        vector(x.shape_generic().0, |stage| (self.input_gains)(stage, x.as_slice()))
    }

    /// `(x_i, x_{i−1}, …)`, padded with zeros.
    #[inline(always)]
    fn input(&self, stage: usize, x: &OVector<T, N>) -> OVector<T, D> {
        let inputs = self.stages[stage].initial().network.hidden_weights.shape_generic().1;
        let scaled = |i: usize| x[i] * self.input_scale[i];
        vector(inputs, |back| stage.checked_sub(back).map_or(T::zero(), scaled))
    }

    #[inline(always)]
    #[allow(clippy::type_complexity, reason = "the sizes are part of each type")]
    fn pass(
        &self,
        state: &BacksteppingState<T, N, D, H, S>,
        now: Sample<'_, Self>,
    ) -> (Pass<T, N>, BacksteppingState<T, N, D, H, S>) {
        let Sample { measurement: x, reference, bounds, .. } = now;
        let (g, order) = (self.input_gains(x), x.shape_generic().0);
        let zeros = || vector(order, |_| T::zero());
        let (mut targets, mut estimates) = (zeros(), zeros());
        let mut rate = BacksteppingState {
            filtered: zeros(),
            predicted: zeros(),
            weights: state.weights.clone(),
        };

        let (mut target, mut coupling) = (reference.position[0], T::zero());
        for i in 0..order.value() {
            let (stage, weights) = (&self.stages[i], &state.weights.0[i]);
            rate.filtered[i] = (target - state.filtered[i]) * self.filter_rate;
            let target_rate = if i == 0 { reference.velocity[0] } else { rate.filtered[i] };
            let e = x[i] - target;
            let q = if self.anti_windup { x[i] - state.predicted[i] } else { e };
            let (f, learning) = stage.eval(weights, &self.input(i, x), &Vector1::new(q));
            (targets[i], estimates[i], rate.weights.0[i]) = (target, f[0], learning);

            let gain = self.gains[i] + stage.robust_gain(weights);
            target = (target_rate - gain * e - f[0] - coupling) / g[i]; // (13), (14)
            if self.cross_term {
                coupling = g[i] * e;
            }
        }
        if self.anti_windup {
            let applied = bounds.clamp(Vector1::new(target))[0];
            rate.predicted = vector(order, |i| {
                let next = if i + 1 < order.value() { x[i + 1] } else { applied };
                estimates[i] + g[i] * next + self.gains[i] * (x[i] - state.predicted[i])
            });
        }
        (Pass { command: target, targets, estimates }, rate)
    }

    /// Sets each filter to its input, which depends on the filters before it.
    fn settle_filters(&self, state: &mut BacksteppingState<T, N, D, H, S>, now: Sample<'_, Self>) {
        for i in 0..self.gains.len() {
            state.filtered[i] = self.pass(state, now).0.targets[i];
        }
    }
}

impl<T: Real, N: Size, D: With<H>, H: With<U1> + With<S>, S: Size, G> Law
    for Backstepping<T, N, D, H, S, G>
where
    G: Fn(usize, &[T]) -> T,
{
    type Scalar = T;
    type State = BacksteppingState<T, N, D, H, S>;
    type Measurement = OVector<T, N>;
    type Reference = Motion<T, U1>;
    type Command = Vector1<T>;

    fn start(&self, x: &OVector<T, N>, r: &Motion<T, U1>) -> Result<Self::State, Error> {
        check::shape("measurement", x, self.gains.shape())?;
        let g = self.input_gains(x);
        check::finite("input gains", &g)?;
        check::finite("1 / input gains", &g.map(|g| T::one() / g))?;
        let weights = Each(self.stages.map(|stage| stage.initial().clone()));
        let mut state = BacksteppingState { filtered: x.clone(), predicted: x.clone(), weights };
        let bounds = &adaptrol_core::Bounds::none();
        self.settle_filters(&mut state, Sample { time: 0.0, measurement: x, reference: r, bounds });
        Ok(state)
    }

    /// Takes the plant to be at rest, so that the state and `command` reveal each `f_i`.
    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &Vector1<T>) {
        let x = now.measurement;
        let g = self.input_gains(x);
        for (i, stage) in self.stages.iter().enumerate() {
            let next = if i + 1 < x.len() { x[i + 1] } else { command[0] };
            stage.preset(&mut state.weights.0[i], &self.input(i, x), Vector1::new(-g[i] * next));
        }
        self.settle_filters(state, now);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.weights.clone_from(&before.weights);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        let Pass { targets, estimates, .. } = self.pass(state, now).0;
        signals.add("error", &(now.measurement - targets));
        signals.add("estimate", &estimates);
    }
}

impl<T: Real, N: Size, D: With<H>, H: With<U1> + With<S>, S: Size, G> ContinuousLaw
    for Backstepping<T, N, D, H, S, G>
where
    G: Fn(usize, &[T]) -> T,
{
    #[inline(always)]
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (Vector1<T>, Self::State) {
        let (pass, rate) = self.pass(state, now);
        (Vector1::new(pass.command), rate)
    }

    #[inline(always)]
    fn constrain(&self, state: &mut Self::State) {
        for (stage, weights) in self.approximators().iter().zip(state.weights.0.as_mut_slice()) {
            stage.constrain(weights);
        }
    }

    fn longest_step(&self) -> f64 {
        self.longest_step
    }
}
