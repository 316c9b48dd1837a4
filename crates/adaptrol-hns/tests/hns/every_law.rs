//! Every law under bad input, in each precision and kind of size, and through a checkpoint.

use crate::identification::Drive;
use crate::laws::{assert_agree, chains, exercise, wave};
use crate::spoil::{Outcome, Spoil, survives, sweeps};
use adaptrol_core::{Bounds, Motion};
use adaptrol_hns::hippocampus::{AugmentedModel, NominalModel};
use adaptrol_hns::neocortex::*;
use adaptrol_hns::{
    Controller, Cost, Goal, Migrated, Published, Setup, striatum::LyapunovStriatum,
};
use adaptrol_plants::Linear;
use nalgebra::{DMatrix, Dyn, OVector, U1, U2, U3};
use proptest::prelude::*;
use std::convert::identity;

fn eye(size: usize) -> DMatrix<f64> {
    DMatrix::identity(size, size)
}

fn setup(s: &mut Spoil) -> Setup {
    let (period, delay, model_error) = (s.number(0.01), s.number(0.015), s.number(2.0));
    Setup { period, delay, model_error, bandwidth: Some(s.number(20.0)) }
}

fn least_squares(s: &mut Spoil) -> Critic {
    Critic::LeastSquares {
        critic_rate: s.number(1.0),
        actor_rate: s.number(0.5),
        forgetting: s.number(0.01),
        covariance: s.number(10.0),
        hold: s.number(0.02),
    }
}

/// Defines a job that designs the published law, the migrated learner or the default, and runs it.
macro_rules! job {
    ($name:ident, $t:ty, [$n:ty, $m:ty, $z:ty, $w:ty], $store:expr) => {
        fn $name(which: usize, phase: f64, s: &mut Spoil) -> Outcome {
            let [n, m] = s.sizes([2, 1]);
            let ((a, b), z) = (chains([n, m], phase), n + usize::from(which == 0));
            let some = |rows, columns| wave(&DMatrix::zeros(rows, columns), phase);
            let model = Linear::<$t, $n, $m>::new(s.matrix(&a), s.matrix(&b))?;
            let limit: OVector<$t, $m> = s.matrix(&DMatrix::repeat(m, 1, 50.0));
            let x: &OVector<$t, $n> = &s.matrix(&some(n, 1));
            let goal = &Goal::<$t, $n> {
                state: s.matrix(&DMatrix::repeat(n, 1, 0.3)),
                rate: s.matrix(&DMatrix::repeat(n, 1, 0.1)),
            };
            if which == 0 {
                let model = AugmentedModel::new(model);
                let model = model.with_decay(s.number(0.5), s.number(0.1), s.number(0.2))?;
                let cost = Cost::<$t, $z, $m>::new(s.matrix(&eye(z)), s.matrix(&eye(m)))?;
                let policy =
                    DifferentialRiccati::new(cost).with_initial_kernel(s.matrix(&eye(z)))?;
                let striatum =
                    LyapunovStriatum::<$t, $z, $m>::new(s.matrix(&eye(z)), s.matrix(&eye(m)))?
                        .with_initial_gain(s.matrix(&some(m, z)))?
                        .with_gain_limit(s.number(9.0))?;
                return exercise(
                    Published::new(model, policy, striatum),
                    (x, goal, limit),
                    s,
                    $store,
                );
            }
            let cost = Cost::<$t, $n, $m>::new(s.matrix(&eye(n)), s.matrix(&eye(m)))?;
            if which == 1 {
                let actor =
                    Actor::<$t, $n, $m, $w, _>::from_kernel(cost, Identity, &s.matrix(&eye(n)))?;
                let law =
                    Migrated::new(NominalModel(model), ActorCritic::new(actor, least_squares(s))?);
                let law = law.with_worst_case(s.number(0.5), s.number(0.1))?;
                return exercise(law, (x, goal, limit), s, $store);
            }
            let law = Controller::new(model, cost, &Bounds::symmetric(limit.clone())?, setup(s))?;
            let law = law.with_bias_limit(s.matrix(&DMatrix::repeat(m, 1, 30.0)))?;
            exercise(law, (x, goal, limit), s, $store)
        }
    };
}
job!(run_time, f64, [Dyn, Dyn, Dyn, Dyn], identity);
job!(single, f32, [U2, U1, U3, U3], identity);
#[cfg(not(feature = "serde"))]
job!(fixed, f64, [U2, U1, U3, U3], identity);
#[cfg(feature = "serde")]
job!(fixed, f64, [U2, U1, U3, U3], |kept| {
    serde_json::from_str(&serde_json::to_string(&kept).unwrap()).unwrap()
});

/// The remaining policies, training, and the controller that learns.
fn others(which: usize, phase: f64, s: &mut Spoil) -> Outcome {
    let [n, m] = s.sizes([2, if which == 3 { 2 } else { 1 }]);
    let (a, b) = chains([n, m], phase);
    let x = &s.matrix::<f64, Dyn, U1>(&DMatrix::repeat(n, 1, 0.5));
    let cost = Cost::<f64, Dyn, Dyn>::new(eye(n), eye(m))?;
    let (model, limit) = (Linear::new(a, b)?, OVector::<f64, Dyn>::repeat(m, 50.0));
    match which {
        0 => {
            let policy = FixedGain::new(s.matrix(&DMatrix::repeat(m, n, 1.0)))?;
            let motion = Motion::<f64, Dyn>::rest(s.matrix(&DMatrix::repeat(n / 2, 1, 0.3)));
            exercise(Migrated::new(NominalModel(model), policy), (x, &motion, limit), s, identity)
        }
        1 => {
            let cost = Cost::diagonal(
                s.matrix(&DMatrix::repeat(n, 1, 1.0)),
                s.matrix(&DMatrix::repeat(m, 1, 1.0)),
            )?;
            let striatum = LyapunovStriatum::new(eye(n), eye(m))?;
            let law = Published::new(NominalModel(model), AlgebraicRiccati::new(cost), striatum);
            exercise(law, (x, &(x * 0.5), limit), s, identity)
        }
        2 => {
            let weights = s.matrix(&DMatrix::repeat(n * (n + 1) / 2, 1, 1.0));
            let (critic_rate, actor_rate, coupling) = (s.number(1.0), s.number(1.0), s.number(1.0));
            let critic = Critic::Gradient { critic_rate, actor_rate, coupling };
            let learner =
                ActorCritic::new(Actor::<_, _, _, Dyn, _>::new(cost, Identity, weights)?, critic)?;
            let training = Training {
                frequencies: &[&[s.number(2.0)]],
                amplitude: s.number(1.0),
                duration: s.number(0.1),
                step: s.number(0.01),
            };
            Ok(learner.train(model, x, training)?.weights().as_slice().to_vec())
        }
        _ => {
            let model = Drive::new(n, [s.number(2.0), s.number(0.5), s.number(0.4), 0.0]);
            let limit: OVector<f64, Dyn> = s.matrix(&DMatrix::repeat(m, 1, 50.0));
            let mut law =
                Controller::learning(model, cost, &Bounds::symmetric(limit.clone())?, setup(s))?;
            let spread = s.matrix(&DMatrix::repeat(4, 1, 1.0));
            if spread != OVector::<f64, Dyn>::repeat(4, 1.0) {
                law = law.with_parameter_spread(spread)?;
            }
            exercise(law, (x, &(x * 0.5), limit), s, identity)
        }
    }
}

proptest! {
    #![proptest_config(crate::common::few())]

    #[test]
    fn sizes_and_precisions_agree_and_checkpoints_resume(phase in 0.0..100.0_f64) {
        (0..3).for_each(|which| assert_agree([fixed, run_time, single], which, phase));
    }
}

proptest! {
    #![proptest_config(sweeps())]

    #[test]
    fn no_number_or_size_gives_a_panic_or_a_silent_nan(seed: u64, phase in 0.0..100.0_f64) {
        (0..3).for_each(|which| survives(seed, |spoil| run_time(which, phase, spoil)));
        (0..4).for_each(|which| survives(seed, |spoil| others(which, phase, spoil)));
    }
}
