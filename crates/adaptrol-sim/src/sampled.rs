//! The loop closed through a sampler and a hold.

use crate::delay::DelayLine;
use crate::simulation::STEPS_PER_SAMPLE;
use crate::{Error, Instant, Random, Reference, Runner, Simulation};
use adaptrol_core::{DiscreteLaw, Float, Plant, Sample, Sampled, State};
use adaptrol_ode::{Method, Problem};
use std::cell::RefCell;

/// A controller that is already running goes on, as if one period had passed.
impl<P, R, M, L> Runner<P, R, M> for Sampled<L>
where
    L: DiscreteLaw<Scalar: Float>,
    P: Plant<Input = L::Command, Output = L::Measurement, State: State<Scalar = L::Scalar>>,
    R: Reference<Value = L::Reference>,
    M: Method<P::State> + Clone,
{
    type Law = L;
    const HELD: bool = true;

    fn interval(&self) -> f64 {
        self.period()
    }

    fn drive(
        &mut self,
        Simulation { setup, method }: &Simulation<P, R, M>,
        mut watch: impl FnMut(&Instant<'_, P, L>) -> Result<(), Error>,
    ) -> Result<P::State, Error> {
        let (plant, period) = (&setup.plant, self.period());
        let intervals = setup.intervals(period)?;
        setup.sensor.check(&plant.output(&setup.start))?;
        let (mut noise, mut jitter) = (Random::new(setup.seed, 0), Random::new(setup.seed, 1));

        let mut sample = |time: f64, elapsed: Option<f64>, state: &P::State| {
            setup.check_divergence(time, state)?;
            let output = &plant.output(state);
            let measurement = &setup.sensor.measure(output.clone(), &mut noise);
            let reference = &setup.reference.at(time);
            let command = match (elapsed, &setup.initial_input) {
                (Some(elapsed), _) => self.step_after(elapsed, measurement, reference),
                (None, Some(input)) if self.state().is_none() => {
                    self.engage(measurement, reference, input)
                }
                (None, _) => self.step(measurement, reference),
            };
            let command = command.map_err(|cause| Error::Controller { time, cause })?;
            if let Some(law_state) = self.state() {
                let sample = Sample { time, measurement, reference, bounds: self.bounds() };
                let law = self.law();
                watch(&Instant { time, state, output, sample, command: &command, law, law_state })?;
            }
            Ok::<_, Error>(command)
        };

        let mut command = sample(0.0, None, &setup.start)?;
        let input = RefCell::new(setup.first_input(&command)?);
        let mut line = DelayLine::new(&input, period);
        let mut stepper =
            Problem::new(|t, x| plant.rate(t, x, &input.borrow()), 0.0, setup.start.clone())
                .with_next_jump(|after| plant.next_jump(after))
                .with_max_steps(setup.max_steps.unwrap_or(STEPS_PER_SAMPLE))
                .stepper(method.clone())?;
        for k in 1..=intervals {
            let (from, mut to) = (stepper.time(), setup.sample_time(k, intervals, period));
            if setup.jitter > 0.0 && k < intervals {
                let room = period.min(setup.duration - to);
                to += jitter.uniform(-setup.jitter, setup.jitter) * room;
            }
            line.send(from + setup.delay, command);
            line.deliver((from, to), |time| Ok(stepper.advance_to(time)?))?;
            command = sample(to, Some(to - from), stepper.state())?;
        }
        Ok(stepper.into_state())
    }
}
