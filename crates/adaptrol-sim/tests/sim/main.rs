//! Closed loops against their exact solutions.

mod any_input;
mod ensembles;
mod lanes;
mod loops;
mod traces;

#[path = "../../../adaptrol-core/tests/shared/spoil.rs"]
mod spoil;

use adaptrol_core::{ContinuousLaw, Error, Law, Plant, Sample, Signals};

/// `ẋ = pole · x + u`, with a unit disturbance during `pulse`.
#[derive(Clone, Default)]
struct Lag {
    pole: f64,
    pulse: std::ops::Range<f64>,
}

impl Plant for Lag {
    type State = f64;
    type Input = f64;
    type Output = f64;

    fn rate(&self, t: f64, x: &f64, u: &f64) -> f64 {
        self.pole * x + u + f64::from(self.pulse.contains(&t))
    }

    fn output(&self, x: &f64) -> f64 {
        *x
    }

    fn next_jump(&self, after: f64) -> Option<f64> {
        [self.pulse.start, self.pulse.end].into_iter().find(|&jump| jump > after)
    }
}

/// `u = r − gain · y`. Its state is a clock that stops at 1 s.
#[derive(Clone, Debug)]
struct Gain(f64);

impl Law for Gain {
    type Scalar = f64;
    type State = f64;
    type Measurement = f64;
    type Reference = f64;
    type Command = f64;

    fn start(&self, _: &f64, _: &f64) -> Result<f64, Error> {
        Ok(0.0)
    }

    fn signals(&self, _: &f64, now: Sample<Self>, signals: &mut Signals<f64>) {
        signals.add("seen", &[*now.measurement, *now.reference]);
    }
}

impl ContinuousLaw for Gain {
    fn eval(&self, _: &f64, now: Sample<Self>) -> (f64, f64) {
        (now.reference - self.0 * now.measurement, 1.0)
    }

    fn constrain(&self, clock: &mut f64) {
        *clock = clock.min(1.0);
    }
}

fn zero(_: f64) -> f64 {
    0.0
}

/// `ẋ = u` from `x = 1`.
fn integrator(duration: f64) -> adaptrol_sim::Simulation<Lag, fn(f64) -> f64> {
    adaptrol_sim::Simulation::new(Lag::default(), 1.0, zero, duration)
}

/// Fewer cases, for properties that simulate at length.
fn few() -> proptest::test_runner::Config {
    let usual = proptest::test_runner::Config::default();
    proptest::test_runner::Config { cases: usual.cases.div_ceil(32), ..usual }
}
