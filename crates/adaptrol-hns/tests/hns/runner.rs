//! What the sampled runner promises of the default controller.

use crate::common::*;
use adaptrol_core::{Bounds, FixedStep, Manipulator, Motion, Plant, Sampled};
use adaptrol_hns::{Controller, Cost, Setup};
use adaptrol_plants::{Linear, Link};
use adaptrol_sim::{Random, Simulation};
use nalgebra::{DMatrix, DVector, Vector2, Vector4, matrix, vector};
use proptest::prelude::*;

fn runner() -> Sampled<ArmController> {
    arm_controller(upright(Link::REFERENCE_ARM), Setup::new(1e-3)).sampled().unwrap()
}

/// Any measurement, target and elapsed time, with no plant behind them.
fn wild(random: &mut Random, size: f64) -> (f64, Vector4<f64>, Motion<f64, nalgebra::U2>) {
    let x = Vector4::from_fn(|_, _| random.uniform(-size, size));
    let target = Motion::rest(Vector2::from_fn(|_, _| random.uniform(-3.0, 3.0)));
    (random.uniform(1e-5, 1e-2), x, target)
}

proptest! {
    #[test]
    fn limits_hold_for_any_measurements(seed: u64, exponent in -3.0..6.0) {
        let (random, bias_limit) = (&mut Random::new(seed, 0), vector![5.0, 2.0]);
        let law = arm_controller(upright(Link::REAL_ARM), Setup::new(1e-3));
        let runner = law.with_bias_limit(bias_limit).unwrap().sampled().unwrap();
        let (mut runner, mut last) = (runner.with_rate_limit(LIMIT * 100.0).unwrap(), Vector2::zeros());
        runner.engage(&START, &origin(0.0), &last).unwrap();
        for _ in 0..50 {
            let (elapsed, x, target) = wild(random, 10.0_f64.powf(exponent));
            let u = runner.step_after(elapsed, &x, &target).unwrap();
            prop_assert!(u.abs() <= LIMIT && (u - last).abs() <= LIMIT * (100.0001 * elapsed));
            prop_assert!(runner.state().unwrap().striatum.adapted_bias.abs() <= bias_limit);
            last = u;
        }
    }

    #[cfg(feature = "serde")]
    #[test]
    fn a_stored_checkpoint_resumes_bit_for_bit(seed: u64, stop in 1..40) {
        let (random, mut unbroken, mut resumed) = (&mut Random::new(seed, 0), runner(), runner());
        for k in 0..50 {
            if k == stop {
                let stored = serde_json::to_string(&unbroken.checkpoint()).unwrap();
                resumed.restore(serde_json::from_str(&stored).unwrap()).unwrap();
            }
            let (elapsed, x, target) = wild(random, 1.0);
            let u = unbroken.step_after(elapsed, &x, &target);
            if k >= stop {
                prop_assert_eq!(resumed.step_after(elapsed, &x, &target), u);
            }
        }
        prop_assert_eq!(resumed.checkpoint(), unbroken.checkpoint());
    }
}

#[test]
fn it_takes_over_a_held_arm_without_a_bump() {
    let real = upright(Link::REAL_ARM);
    let holding = real.gravity_torque(&START.xy());
    Simulation::new(real, START, |_| Motion::rest(START.xy()), 1.0)
        .with_delay(1e-3)
        .with_initial_input(holding)
        .watch(runner(), |now| assert!((now.command - holding).norm() < 1e-9))
        .unwrap();
}

#[test]
fn frozen_it_keeps_its_bias_and_its_feedback() {
    let simulation = |payload| {
        let real = upright(Link::REAL_ARM).with_payload(payload).unwrap();
        Simulation::new(real, Vector4::zeros(), origin, 5.0).with_delay(1e-3)
    };
    let (end, mut runner) = simulation(0.0).watch(runner(), |_| ()).unwrap();
    assert!(end.norm() < 1e-5);
    let learnt = runner.state().unwrap().striatum.adapted_bias;
    runner.freeze(true);
    let (end, runner) = simulation(0.2).watch(runner, |_| ()).unwrap();
    assert_eq!(runner.state().unwrap().striatum.adapted_bias, learnt);
    assert!((1e-3..0.1).contains(&end.norm()), "{end}");
}

#[test]
fn run_time_sizes_and_single_precision_agree() {
    let (a, b) = (matrix![0.0, 1.0; 2.0, -0.5], vector![0.0, 3.0]);
    let (s, setup) = (vector![10.0, 1.0], Setup::new(1e-3));
    macro_rules! runner {
        ($model:expr, $s:expr, $one:expr) => {{
            let (cost, limits) = (Cost::diagonal($s, $one), Bounds::symmetric($one * 9.0).unwrap());
            Controller::new($model.unwrap(), cost.unwrap(), &limits, setup)
                .unwrap()
                .sampled()
                .unwrap()
        }};
    }
    let long = |values: &[f64]| DVector::from_column_slice(values);
    let wide = |values: &[f64]| DMatrix::from_column_slice(2, values.len() / 2, values);
    let mut fixed = runner!(Linear::new(a, b), s, vector![1.0]);
    let mut single = runner!(Linear::new(a.cast(), b.cast()), s.cast(), vector![1.0_f32]);
    let mut sized = runner!(
        Linear::new(wide(a.as_slice()), wide(b.as_slice())),
        long(s.as_slice()),
        long(&[1.0])
    );

    let (mut states, goal) = ([vector![1.0, 0.0]; 3], vector![-0.5, 0.0]);
    for _ in 0..1000 {
        let commands = [
            fixed.step(&states[0], &goal).unwrap().x,
            sized.step(&long(states[1].as_slice()), &long(goal.as_slice())).unwrap()[0],
            single.step(&states[2].cast(), &goal.cast::<f32>()).unwrap().x.into(),
        ];
        assert!((commands[1] - commands[0]).abs() < 1e-10);
        assert!((commands[2] - commands[0]).abs() < 1e-3);
        for (x, u) in states.iter_mut().zip(commands) {
            *x += (a * *x + b * u * 0.8) * 1e-3;
        }
    }
}

/// The arm moves between two poses every minute, and otherwise rests.
#[test]
fn an_hour_in_single_precision_with_noise_shows_no_drift() {
    let (model, real) = (upright(Link::REFERENCE_ARM).cast::<f32>(), upright(Link::REAL_ARM));
    let cost = Cost::diagonal(vector![100.0, 100.0, 10.0, 10.0], vector![1.0, 1.0]).unwrap();
    let limits = Bounds::symmetric(LIMIT.cast::<f32>()).unwrap();
    let mut runner =
        Controller::new(model, cost, &limits, Setup::new(1e-3)).unwrap().sampled().unwrap();

    let (mut random, mut x, mut delayed) = (Random::new(0, 0), START, Vector2::zeros());
    let mut first_visit = None;
    for minute in 0..60 {
        let goal = [vector![0.3, -0.6], vector![1.0, 0.5]][minute % 2];
        for _ in 0..60_000 {
            let y = x + NOISE.map(|deviation| deviation * random.uniform(-1.732, 1.732));
            let u = runner.step(&y.cast(), &Motion::rest(goal.cast::<f32>())).unwrap();
            let rate = |t, x: &Vector4<f64>| real.rate(t, x, &delayed);
            x = FixedStep::Heun.step(rate, 0.0, &x, 1e-3);
            delayed = u.cast();
        }
        assert!((x.xy() - goal).norm() < 3e-4, "minute {minute}: {x}");
        if minute % 2 == 0 {
            let state = runner.state().unwrap();
            let (kernel, bias) = (state.riccati_kernel, state.striatum.adapted_bias);
            let (first_kernel, first_bias) = *first_visit.get_or_insert((kernel, bias));
            assert!((kernel - first_kernel).norm() < 1e-3 * kernel.norm());
            assert!((bias - first_bias).norm() < 0.02 * bias.norm());
            assert_eq!(state.striatum.bandwidth_share.x, 1.0);
        }
    }
}
