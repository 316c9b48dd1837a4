//! No number or size makes a run panic, hang or end on a silent NaN.

use crate::spoil::{Outcome, Spoil, survives, sweeps};
use crate::{each_adaptive, problem};
use adaptrol_ode::nalgebra::{DMatrix, DVector, Dyn, U1};
use adaptrol_ode::{Event, Fixed, FixedStep, Method, grid};
use proptest::prelude::*;

fn run(s: &mut Spoil, method: impl Method<DVector<f64>>) -> Outcome {
    let start = s.matrix::<f64, Dyn, U1>(&DMatrix::repeat(2, 1, 1.0));
    let [pole, level, kick]: [f64; 3] = [s.number(-1.0), s.number(1.5), s.number(2.0)];
    let size = s.sizes([start.len(), 1])[0];
    let rate =
        move |t: f64, x: &DVector<f64>| (x * pole).add_scalar(t.sin()).resize_vertically(size, 0.0);
    let event =
        Event::new(move |_, x: &DVector<f64>| x.sum() - level).with_reset(move |_, x| *x *= kick);
    let times = [s.number(0.3), s.number(1.0)];
    let run = problem(rate, s.number(0.0), start)
        .with_jumps([s.number(0.2), s.number(0.6)])
        .with_events([event])
        .with_max_steps(s.count(200).min(200) as u64)
        .sample(method, &times)?;
    Ok(run.states.iter().chain([&run.end.state]).flatten().copied().chain([run.end.time]).collect())
}

proptest! {
    #![proptest_config(sweeps())]

    #[test]
    fn no_number_or_size_gives_a_panic_or_a_silent_nan(seed: u64) {
        survives(seed, |s| Ok(grid(s.number(0.0), s.number(1.0), s.number(0.1))?));
        survives(seed, |s| {
            let method = Fixed::new(FixedStep::Rk4, s.number(0.05));
            run(s, method)
        });
        each_adaptive!(method => {
            survives(seed, |s| {
                let method = method.with_tolerance(s.number(1e-4), s.number(1e-6));
                let method = method.with_first_step(s.number(0.01)).with_max_step(s.number(0.5));
                run(s, method)
            });
        });
    }
}
