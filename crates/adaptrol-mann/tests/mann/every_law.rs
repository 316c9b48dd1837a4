//! Every law under bad input.

use crate::backstepping::GAIN;
use crate::laws::{chains, exercise, wave};
use crate::spoil::{Outcome, Spoil, survives, sweeps};
use crate::support::{AnyModel, AnyWeights, layout};
use adaptrol_core::Motion;
use adaptrol_mann::{Backstepping, Envelope, Episodic, Learning, Mrac, Projection, ReferenceModel};
use nalgebra::{DMatrix, DVector, Dyn, U1, Vector1};
use proptest::prelude::*;
use std::convert::identity;

#[track_caller]
fn vector(s: &mut Spoil, size: usize, value: f64) -> DVector<f64> {
    s.matrix::<f64, Dyn, U1>(&DMatrix::repeat(size, 1, value))
}

fn envelope(s: &mut Spoil, [n, m]: [usize; 2]) -> Envelope<f64, Dyn, Dyn> {
    let (period, delay) = (s.number(0.01), s.number(0.01));
    Envelope { period, delay, state_range: vector(s, n, 2.0), uncertainty: vector(s, m, 3.0) }
}

fn learning(s: &mut Spoil, gains: &mut Learning<f64>) {
    [gains.output_rate, gains.bias_rate, gains.hidden_rate, gains.memory_rate] =
        [1.0; 4].map(|x| s.number(x));
    [gains.write_gain, gains.robust_gain, gains.leakage, gains.error_leakage] =
        [0.5; 4].map(|x| s.number(x));
    gains.projection = Some(Projection { output: s.number(2.0), hidden: s.number(2.0) });
}

fn model(
    s: &mut Spoil,
    [n, m]: [usize; 2],
    phase: f64,
) -> Result<AnyModel, adaptrol_mann::DesignError> {
    let ((a, b), eye) = (chains([n, m], phase), |n| DMatrix::identity(n, n));
    ReferenceModel::builder(s.matrix(&a), s.matrix(&b))
        .cost(s.matrix(&eye(n)), s.matrix(&eye(m)))
        .tracking(s.matrix(&DMatrix::identity(m, n)))
        .build()
}

fn job(which: usize, phase: f64, s: &mut Spoil) -> Outcome {
    let sizes @ [n, m] = s.sizes([2, 1]);
    let (x, r, limit) = (&vector(s, n, 0.5), &vector(s, m, 0.3), vector(s, m, 50.0));
    let layout = layout(s.count(3), s.count(2));
    let motion = &Motion::rest(Vector1::new(r.sum()));
    match which {
        0 => exercise(
            Mrac::new(model(s, sizes, phase)?, &envelope(s, sizes), layout)?,
            (x, r, limit),
            s,
            identity,
        ),
        1 => {
            let law = Episodic::new(model(s, sizes, phase)?, &envelope(s, sizes), layout)?;
            exercise(law.with_tolerance(s.number(1e-3))?, (x, r, limit), s, identity)
        }
        2 => {
            let (a, b) = chains(sizes, phase);
            let model = ReferenceModel::builder(a, b.clone())
                .baseline_gain(s.matrix(&DMatrix::repeat(m, n, 2.0)))
                .command_input(s.matrix(&b))
                .lyapunov_weight(s.matrix(&DMatrix::identity(n, n)))
                .build()?;
            let mut weights = wave(&AnyWeights::random(Dyn(n), Dyn(m), layout)?, phase);
            weights.network.hidden_weights = s.matrix(&weights.network.hidden_weights);
            weights.memory.slots = s.matrix(&DMatrix::repeat(3, 2, 0.5));
            let law = Mrac::published(model, layout)?
                .with_learning(|gains| learning(s, gains))?
                .with_initial(weights)?
                .with_error_feedback(s.matrix(&DMatrix::repeat(m, n, 1.0)))?;
            exercise(law, (x, r, limit), s, identity)
        }
        3 => {
            let law = Backstepping::new(
                GAIN,
                s.number(2.0),
                &envelope(s, [n, n]),
                Dyn(s.count(2)),
                layout,
            )?;
            exercise(law, (x, motion, Vector1::new(limit.sum())), s, identity)
        }
        _ => {
            let law = Backstepping::published(GAIN, Dyn(s.count(n)), Dyn(1), layout)?
                .with_gains(vector(s, n, 3.0))?
                .with_filter_time(s.number(0.05))?;
            exercise(law, (x, motion, Vector1::new(limit.sum())), s, identity)
        }
    }
}

proptest! {
    #![proptest_config(sweeps())]

    #[test]
    fn no_number_or_size_gives_a_panic_or_a_silent_nan(seed: u64, phase in 0.0..100.0) {
        (0..5).for_each(|which| survives(seed, |spoil| job(which, phase, spoil)));
    }
}
