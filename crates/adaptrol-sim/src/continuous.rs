//! Plant and law as one differential equation.

use crate::delay::DelayLine;
use crate::simulation::STEPS_PER_SAMPLE;
use crate::{Error, Instant, Random, Reference, Runner, Simulation};
use adaptrol_core::{Bounds, ContinuousLaw, Law, Plant, Real, Sample, State, check, impl_state};
use adaptrol_ode::{Method, Problem};
use std::cell::RefCell;

/// Runs a law in continuous time.
///
/// Its samples are only the times at which it is recorded, unless the simulation has flaws. Then
/// the error that noise and quantisation give at one sample lasts until the next, and a delayed
/// command is linear between samples, so a delay must be at least one interval.
#[derive(Clone)]
pub struct Continuous<L: Law> {
    law: L,
    interval: f64,
    bounds: Bounds<L::Command>,
    state: Option<L::State>,
}

impl<L: ContinuousLaw> Continuous<L> {
    /// Runs `law` without limits, with a sample every `interval` seconds.
    pub fn new(law: L, interval: f64) -> Result<Self, Error> {
        check::positive("interval", interval)?;
        Ok(Self { law, interval, bounds: Bounds::none(), state: None })
    }

    /// Keeps the command within `bounds`.
    #[must_use]
    pub fn with_bounds(self, bounds: Bounds<L::Command>) -> Self {
        Self { bounds, ..self }
    }

    /// Begins at `state`, in place of the law's own start.
    #[must_use]
    pub fn with_state(self, state: L::State) -> Self {
        Self { state: Some(state), ..self }
    }

    /// The law.
    pub fn law(&self) -> &L {
        &self.law
    }

    /// The law's state at the end of the last run, from which another run goes on.
    pub fn state(&self) -> Option<&L::State> {
        self.state.as_ref()
    }

    /// The law's first state, once all sizes are known to agree.
    fn start(&self, y: &L::Measurement, r: &L::Reference) -> Result<L::State, Error> {
        check::finite("reference", r)?;
        let fresh = self.law.start(y, r)?;
        let now = Sample { time: 0.0, measurement: y, reference: r, bounds: &Bounds::none() };
        self.bounds.check(&self.law.output(&fresh, now))?;
        let Some(state) = &self.state else { return Ok(fresh) };
        state.check_shape("law's state", &fresh)?;
        Ok(state.clone())
    }
}

/// The state of the closed loop.
#[derive(Clone)]
pub struct Loop<X, S> {
    state: X,
    law: S,
}
impl_state!([X: State, S: State<Scalar = X::Scalar>] Loop<X, S>: X::Scalar { state, law });

/// A delayed command: `start + (t − time) · slope`.
struct Ramp<U> {
    time: f64,
    start: U,
    slope: U,
}

impl<U: State> Ramp<U> {
    fn between((time, start): (f64, U), (end_time, end): (f64, &U)) -> Self {
        let per_second = U::Scalar::of(1.0 / (end_time - time));
        let slope = start.clone().combined([end], |start, [end]| (end - start) * per_second);
        Self { time, start, slope }
    }
}

impl<P, R, M, L> Runner<P, R, M> for Continuous<L>
where
    L: ContinuousLaw,
    P: Plant<Input = L::Command, Output = L::Measurement, State: State<Scalar = L::Scalar>>,
    R: Reference<Value = L::Reference>,
    M: Method<Loop<P::State, L::State>> + Clone,
{
    type Law = L;
    const HELD: bool = false;

    fn interval(&self) -> f64 {
        self.interval
    }

    #[inline]
    fn drive(
        &mut self,
        Simulation { setup, method }: &Simulation<P, R, M>,
        mut watch: impl FnMut(&Instant<'_, P, L>) -> Result<(), Error>,
    ) -> Result<P::State, Error> {
        let (Self { law, interval, bounds, .. }, plant) = (&*self, &setup.plant);
        let (intervals, delay) = (setup.intervals(*interval)?, setup.delay);
        let possible = delay == 0.0 || delay >= interval * (1.0 - 1e-9);
        check::range("delay", delay, possible, "zero or at least one interval in continuous time")?;
        check::range("jitter", setup.jitter, setup.jitter == 0.0, "zero in continuous time")?;
        let (delayed, flawed_sensor) = (delay > 0.0, !setup.sensor.is_ideal());
        let ideal = !delayed && !flawed_sensor;

        let output = plant.output(&setup.start);
        setup.sensor.check(&output)?;
        let start = Loop {
            state: setup.start.clone(),
            law: self.start(&output, &setup.reference.at(0.0))?,
        };
        let sensor_error = RefCell::new(output.clone().advanced(-1.0, &output));
        let measure = |state: &P::State| {
            let output = plant.output(state);
            if flawed_sensor { output.advanced(1.0, &sensor_error.borrow()) } else { output }
        };
        let eval = |time: f64, x: &Loop<P::State, L::State>| {
            let (measurement, reference) = (&measure(&x.state), &setup.reference.at(time));
            let (command, rate) = law.eval(&x.law, Sample { time, measurement, reference, bounds });
            (bounds.clamp(command), rate)
        };

        let first = setup.first_input(&eval(0.0, &start).0)?;
        let input = RefCell::new(Ramp::between((0.0, first.clone()), (1.0, &first)));
        let rate = |t: f64, x: &Loop<P::State, L::State>| {
            let (mut u, law) = eval(t, x);
            if delayed {
                let Ramp { time, start, slope } = &*input.borrow();
                u = start.clone().advanced(t - time, slope);
            }
            Loop { state: plant.rate(t, &x.state, &u), law }
        };
        let mut problem = Problem::new(rate, 0.0, start)
            .with_next_jump(|after| {
                let jumps = [plant.next_jump(after), setup.reference.next_jump(after)];
                jumps.into_iter().flatten().reduce(f64::min)
            })
            .with_constraint(|_, x: &mut Loop<P::State, L::State>| law.constrain(&mut x.law));
        if let Some(steps) = setup.max_steps.or((!ideal).then_some(STEPS_PER_SAMPLE)) {
            problem = problem.with_max_steps(steps);
        }
        let mut stepper = problem.stepper(method.clone())?;

        let mut noise = Random::new(setup.seed, 0);
        let mut sample = |time: f64, x: &Loop<P::State, L::State>| {
            let (state, law_state, output) = (&x.state, &x.law, &plant.output(&x.state));
            setup.check_divergence(time, state)?;
            if flawed_sensor {
                sensor_error.replace(
                    setup.sensor.measure(output.clone(), &mut noise).advanced(-1.0, output),
                );
            }
            let (measurement, reference) = (&measure(state), &setup.reference.at(time));
            let sample = Sample { time, measurement, reference, bounds };
            let command = bounds.clamp(law.output(law_state, sample));
            // Limits or a delay would hide these from the integrator.
            check::finite("measurement", measurement)
                .and_then(|()| check::finite("reference", reference))
                .and_then(|()| check::finite("command", &command))
                .map_err(|cause| Error::Controller { time, cause })?;
            watch(&Instant { time, state, output, sample, command: &command, law, law_state })?;
            Ok::<_, Error>(command)
        };

        let mut line = DelayLine::new(&input, *interval);
        let mut command = sample(0.0, stepper.state())?;
        for k in 1..=intervals {
            let (from, to) = (stepper.time(), setup.sample_time(k, intervals, *interval));
            if ideal {
                while stepper.time() < to {
                    stepper.step(setup.duration)?;
                }
                sample(to, &stepper.interpolate(to)?)?;
                continue;
            }
            line.deliver((from, to), |time| Ok(stepper.advance_to(time)?))?;
            if delayed {
                // The command may jump at the sample, so the ramp ends on its value just before.
                let (last, _) = eval(to.next_down(), stepper.state());
                line.send(
                    from + delay,
                    Ramp::between((from + delay, command), (to + delay, &last)),
                );
            }
            command = sample(to, stepper.state())?;
        }
        let Loop { state, law } = stepper.into_state();
        self.state = Some(law);
        Ok(state)
    }
}
