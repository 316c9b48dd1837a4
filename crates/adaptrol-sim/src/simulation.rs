use crate::recorder::Recorder;
use crate::sensor::Sensor;
use crate::{Error, Reference, Stopped, Trace};
use adaptrol_core::nalgebra::{SimdBool, SimdComplexField, SimdPartialOrd};
use adaptrol_core::{Float, Law, Plant, Real, Sample, State, check};
use adaptrol_ode::{Adaptive, FifthOrder};

/// The most samples in one run.
const MOST_SAMPLES: f64 = 1e9;
/// The default bound on the integrator's steps between two samples.
pub(crate) const STEPS_PER_SAMPLE: u64 = 100_000;

/// An experiment that any number of controllers can be put through: a plant, where it starts, what
/// it must follow, and the flaws of its sensors and actuators.
///
/// Settings are checked when a run starts. Every run sees the same noise.
#[must_use]
pub struct Simulation<P: Plant, R, M = Adaptive<FifthOrder>> {
    pub(crate) setup: Setup<P, R>,
    pub(crate) method: M,
}

#[derive(Clone)]
pub(crate) struct Setup<P: Plant, R> {
    pub plant: P,
    pub start: P::State,
    pub reference: R,
    pub duration: f64,
    pub delay: f64,
    pub initial_input: Option<P::Input>,
    pub sensor: Sensor<P::Output>,
    pub jitter: f64,
    pub seed: u64,
    pub max_steps: Option<u64>,
    divergence_limit: f64,
    law_signals: bool,
    record_every: usize,
}

impl<P, R: Clone, M: Clone> Clone for Simulation<P, R, M>
where
    P: Plant<Input: Clone, Output: Clone> + Clone,
{
    fn clone(&self) -> Self {
        Self { setup: self.setup.clone(), method: self.method.clone() }
    }
}

/// A law with the way that it is run: [`Continuous`](crate::Continuous) or
/// [`Sampled`](crate::Sampled).
pub trait Runner<P: Plant, R, M>: Sized {
    /// The law.
    type Law: Law;

    #[doc(hidden)]
    const HELD: bool;

    #[doc(hidden)]
    fn interval(&self) -> f64;

    #[doc(hidden)]
    fn drive(
        &mut self,
        simulation: &Simulation<P, R, M>,
        watch: impl FnMut(&Instant<'_, P, Self::Law>) -> Result<(), Error>,
    ) -> Result<P::State, Error>;
}

/// The loop at one sample.
#[non_exhaustive]
pub struct Instant<'a, P: Plant, L: Law> {
    /// Seconds since the run began.
    pub time: f64,
    /// The plant's state.
    pub state: &'a P::State,
    /// The plant's true output.
    pub output: &'a P::Output,
    /// What the law sees.
    pub sample: Sample<'a, L>,
    /// The command within its limits, before any delay.
    pub command: &'a L::Command,
    /// The law.
    pub law: &'a L,
    /// The law's state.
    pub law_state: &'a L::State,
}

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run<S, C> {
    /// Its history.
    pub trace: Trace,
    /// The plant's last state.
    pub state: S,
    /// The controller, with all that it has learnt.
    pub controller: C,
}

impl<P: Plant, R: Reference> Simulation<P, R> {
    /// Runs `plant` from `start` for `duration` seconds, with ideal sensors and actuators.
    pub fn new(plant: P, start: P::State, reference: R, duration: f64) -> Self {
        let setup = Setup {
            plant,
            start,
            reference,
            duration,
            delay: 0.0,
            initial_input: None,
            sensor: Sensor { deviation: None, resolution: None },
            jitter: 0.0,
            seed: 0,
            max_steps: None,
            divergence_limit: 1e12,
            law_signals: true,
            record_every: 1,
        };
        Self { setup, method: Adaptive::fifth_order() }
    }
}

impl<P: Plant, R: Reference, M> Simulation<P, R, M> {
    /// Integrates with `method`, such as `Fixed::new(FixedStep::Rk4, 1e-3)`. The default is
    /// `Adaptive::fifth_order()`.
    pub fn with_method<N>(self, method: N) -> Simulation<P, R, N> {
        Simulation { setup: self.setup, method }
    }

    /// Delays each command by `delay` seconds on its way to the plant.
    pub fn with_delay(mut self, delay: f64) -> Self {
        self.setup.delay = delay;
        self
    }

    /// Sets the input that the actuators deliver until the first command arrives, in place of zero.
    /// A sampled controller is [engaged](crate::Sampled::engage) on it.
    pub fn with_initial_input(mut self, input: P::Input) -> Self {
        self.setup.initial_input = Some(input);
        self
    }

    /// Adds white Gaussian noise of this standard `deviation` to each measurement.
    pub fn with_noise(mut self, deviation: P::Output) -> Self {
        self.setup.sensor.deviation = Some(deviation);
        self
    }

    /// Rounds each measurement to a multiple of `resolution`. An entry of zero is not rounded.
    pub fn with_quantisation(mut self, resolution: P::Output) -> Self {
        self.setup.sensor.resolution = Some(resolution);
        self
    }

    /// Moves each sample by a uniform draw of up to `share` of the period, which is less than half.
    pub fn with_jitter(mut self, share: f64) -> Self {
        self.setup.jitter = share;
        self
    }

    /// Seeds the noise and the jitter. The default is 0.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.setup.seed = seed;
        self
    }

    /// Ends a run as diverged once an entry of the plant's state passes `limit`. The default is
    /// 10¹².
    pub fn with_divergence_limit(mut self, limit: f64) -> Self {
        self.setup.divergence_limit = limit;
        self
    }

    /// Bounds the integrator's steps. The default is 10⁵ between two samples; an ideal continuous
    /// loop does not stop at its samples, and gets the integrator's default for the whole run.
    pub fn with_max_steps(mut self, steps: u64) -> Self {
        self.setup.max_steps = Some(steps);
        self
    }

    /// Leaves the `law.*` signals out of the trace.
    pub fn without_law_signals(mut self) -> Self {
        self.setup.law_signals = false;
        self
    }

    /// Records only every `n`th sample.
    pub fn with_recording_every(mut self, n: usize) -> Self {
        self.setup.record_every = n;
        self
    }

    /// Closes the loop with `controller`, and records it.
    pub fn run<C>(&self, mut controller: C) -> Result<Run<P::State, C>, Stopped>
    where
        C: Runner<P, R, M, Law: Law<Scalar: Float, Measurement = P::Output>>,
        P::State: State<Scalar = <C::Law as Law>::Scalar>,
    {
        let Setup { duration, law_signals, record_every, ref sensor, .. } = self.setup;
        let rows = (duration / controller.interval()) as usize / record_every.max(1);
        let mut recorder = Recorder::new(rows.saturating_add(2), law_signals, !sensor.is_ideal());
        let mut samples = 0..;
        let end = controller.drive(self, |instant| match samples.next() {
            Some(sample) if sample % record_every == 0 => recorder.record(instant),
            _ => Ok(()),
        });
        let trace = recorder.finish(C::HELD);
        match end {
            Ok(state) => Ok(Run { trace, state, controller }),
            Err(cause) => Err(Stopped { cause, trace: Box::new(trace) }),
        }
    }

    /// Closes the loop in constant memory, showing each sample to `watch` instead of recording it.
    /// Returns the plant's last state and the controller.
    #[inline]
    pub fn watch<C: Runner<P, R, M>>(
        &self,
        mut controller: C,
        mut watch: impl FnMut(&Instant<'_, P, C::Law>),
    ) -> Result<(P::State, C), Error> {
        let state = controller.drive(self, |instant| {
            watch(instant);
            Ok(())
        })?;
        Ok((state, controller))
    }
}

impl<P: Plant<Input: State, Output: State>, R: Reference> Setup<P, R> {
    /// Checks the settings, and returns the number of intervals in the run.
    pub fn intervals(&self, interval: f64) -> Result<u64, Error> {
        check::non_negative("duration", self.duration)?;
        check::non_negative("delay", self.delay)?;
        check::range(
            "jitter",
            self.jitter,
            (0.0..0.5).contains(&self.jitter),
            "from 0 to below 0.5",
        )?;
        check::positive("divergence limit", self.divergence_limit)?;
        check::positive("recording stride", self.record_every as f64)?;
        check::finite("initial state", &self.start)?;
        let intervals = (self.duration / interval - 1e-6).ceil();
        check::range("number of samples", intervals, intervals <= MOST_SAMPLES, "at most 10⁹")?;
        Ok(intervals as u64)
    }

    /// The time of sample `k` of `0..=intervals`. It is a product, since a sum would drift.
    #[inline]
    pub fn sample_time(&self, k: u64, intervals: u64, interval: f64) -> f64 {
        if k == intervals { self.duration } else { k as f64 * interval }
    }

    /// What the plant receives before the first command, which shows the input's size.
    pub fn first_input(&self, command: &P::Input) -> Result<P::Input, Error> {
        self.plant.check(&self.start, command)?;
        let zero = || command.clone().combined([], |_, []| Real::of(0.0));
        let input = self.initial_input.clone().unwrap_or_else(zero);
        input.check_shape("initial input", command)?;
        check::finite("initial input", &input)?;
        Ok(input)
    }

    #[inline]
    pub fn check_divergence(&self, time: f64, state: &P::State) -> Result<(), Error> {
        let (limit, mut found) = (self.divergence_limit, None);
        state.visit("state", &mut |field| {
            let beyond =
                |x: &<P::State as State>::Scalar| x.simd_abs().simd_gt(Real::of(limit)).any();
            if let Some(index) = field.values.iter().position(beyond) {
                found.get_or_insert(field.entry(index));
            }
        });
        found.map_or(Ok(()), |entry| Err(Error::Diverged { time, entry, limit }))
    }
}
