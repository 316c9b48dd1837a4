//! No number makes a simulation panic, hang or record a silent NaN.

use crate::spoil::{Outcome, Spoil, survives, sweeps};
use crate::{Gain, Lag};
use adaptrol_sim::{Bounds, Continuous, Sampled, Simulation, Steps};
use proptest::prelude::*;

fn run(continuous: bool, s: &mut Spoil) -> Outcome {
    let plant = Lag { pole: s.number(-1.0), pulse: 0.02..0.04 };
    let reference = Steps::new(s.number::<f64>(1.0)).then(s.number(0.03), s.number(-1.0))?;
    let simulation = Simulation::new(plant, s.number(0.5), reference, s.number(0.1))
        .with_delay(s.number(0.02))
        .with_initial_input(s.number(0.2))
        .with_noise(s.number(1e-3))
        .with_quantisation(s.number(1e-3))
        .with_jitter(s.number(0.0))
        .with_divergence_limit(s.number(1e6))
        .with_max_steps(s.count(100).min(100) as u64)
        .with_recording_every(s.count(2));
    let (law, period) = (Gain(s.number(2.0)), s.number(0.01));
    let bounds = Bounds::new(s.number::<f64>(-5.0), s.number(5.0))?;
    let (trace, end) = if continuous {
        let controller =
            Continuous::new(law, period)?.with_bounds(bounds).with_state(s.number(0.0));
        simulation.run(controller).map(|run| (run.trace, run.state))?
    } else {
        let controller = Sampled::new(law, period)?
            .with_bounds(bounds)?
            .with_rate_limit(s.number(100.0))?
            .with_transfer_time(s.number(0.05))?;
        simulation.run(controller).map(|run| (run.trace, run.state))?
    };
    let mut numbers = vec![end];
    for name in ["state", "measurement", "command"] {
        numbers.extend(trace.signal(name)?);
    }
    Ok(numbers)
}

proptest! {
    #![proptest_config(sweeps())]

    #[test]
    fn no_number_gives_a_panic_or_a_silent_nan(seed: u64) {
        survives(seed, |spoil| run(true, spoil));
        survives(seed, |spoil| run(false, spoil));
    }
}
