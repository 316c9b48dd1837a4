//! The default controller in closed loop.

use crate::common::*;
use adaptrol_core::{Bounds, Error, Motion, Plant, Sampled};
use adaptrol_hns::hippocampus::NominalModel;
use adaptrol_hns::{Controller, Cost, Migrated, Setup, neocortex::DifferentialRiccati};
use adaptrol_plants::{FnPlant, Linear, Link, Matched, TwoLinkArm};
use adaptrol_sim::{Continuous, Fixed, FixedStep, Random, Simulation, Steps};
use nalgebra::{DMatrix, DVector, U2, Vector1, Vector2, Vector4, matrix, vector};
use proptest::prelude::*;

const PERIOD: f64 = 1e-3;

/// The end of a run on an arm.
#[derive(Debug)]
struct End {
    state: Vector4<f64>,
    bandwidth_share: f64,
    /// The largest change of the command from one sample to the next, in the last second.
    chatter: f64,
    /// The largest distance from the target in the last second.
    error: f64,
    /// The samples at which a command was at its limit, after the first second.
    saturated: usize,
}

/// Eight seconds with noise, and jitter of up to 30 % each way.
fn run(
    real: TwoLinkArm,
    controller: Sampled<ArmController>,
    delay: f64,
    target: &dyn Fn(f64) -> Motion<f64, U2>,
    seed: u64,
) -> Result<End, adaptrol_sim::Error> {
    let (mut chatter, mut error, mut last) = (0.0_f64, 0.0_f64, Vector2::zeros());
    let mut saturated = 0;
    let (state, controller) = Simulation::new(real, START, target, 8.0)
        .with_delay(delay)
        .with_noise(NOISE)
        .with_jitter(0.3)
        .with_seed(seed)
        .watch(controller, |now| {
            assert!(now.command.abs() <= LIMIT);
            saturated += usize::from(now.time > 1.0 && (now.command.abs() - LIMIT).max() > -1e-9);
            if now.time > 7.0 {
                chatter = chatter.max((now.command - last).amax());
                error = error.max((now.state.xy() - now.sample.reference.position).norm());
            }
            last = *now.command;
        })?;
    let bandwidth_share = controller.state().unwrap().striatum.bandwidth_share.x;
    Ok(End { state, bandwidth_share, chatter, error, saturated })
}

fn sampled(model: TwoLinkArm, setup: Setup) -> Sampled<ArmController> {
    arm_controller(model, setup).sampled().unwrap()
}

/// `links` with every mass and inertia multiplied by `factor`.
fn heavier(links: [Link; 2], factor: f64) -> TwoLinkArm {
    let scale =
        |link: Link| Link { mass: link.mass * factor, inertia: link.inertia * factor, ..link };
    TwoLinkArm::new(links.map(scale)).unwrap()
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn an_arm_within_the_stated_bound_arrives_without_backing_off(seed: u64, delay in 0.0..3e-3) {
        let mut random = Random::new(seed, 9);
        let links = Link::REAL_ARM.map(|link| {
            let factor = random.uniform(0.7, 1.3);
            Link { mass: link.mass * factor, inertia: link.inertia * factor, ..link }
        });
        let real = upright(links).with_payload(random.uniform(0.0, 1.0)).unwrap();
        let goal = Vector2::from_fn(|_, _| random.uniform(-1.5, 1.5));
        let controller = sampled(upright(Link::REAL_ARM), Setup { delay, ..Setup::new(PERIOD) });
        let end = run(real, controller, delay, &|_| Motion::rest(goal), seed).unwrap();
        prop_assert!(end.error < 5e-3 && end.bandwidth_share == 1.0, "{end:?}");
    }

    /// A loop that lands on the edge of stability may meet its limits, and back off, once more.
    #[test]
    fn an_arm_far_lighter_than_stated_stops_ringing(seed: u64, lighter in 7.0..40.0) {
        let controller = sampled(heavier(Link::REFERENCE_ARM, 1.0), Setup::new(PERIOD));
        let real = heavier(Link::REFERENCE_ARM, 1.0 / lighter);
        let end = run(real, controller, PERIOD, &origin, seed).unwrap();
        prop_assert!(end.saturated < 200 && end.bandwidth_share < 1.0, "{end:?}");
        prop_assert!(end.chatter < 0.2 * LIMIT.max() && end.error < 5e-3, "{end:?}");
        // One joint's loop is stable up to a gain of about 3. Near that it amplifies the noise.
        let gain = lighter / 1.5 * end.bandwidth_share;
        prop_assert!(gain > 2.5 || end.chatter < 0.1 * LIMIT.min(), "{end:?}");
    }

    #[test]
    fn any_linear_model_with_matched_errors_reaches_its_set_point(seed: u64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let (drift, push, start) = (matrix(random, m, n), column(random, m), column(random, n));
        let (a, b) = (problem.model.a(), problem.model.b());
        let real = Linear::new(a + b * drift, b * random.uniform(0.5, 1.5)).unwrap();
        let real = Matched::new(real, |_, _: &DVector<f64>| push.clone());
        let goal = DVector::from_fn(n, |i, _| f64::from(i < m));

        let limits = Bounds::symmetric(DVector::repeat(m, 100.0)).unwrap();
        let controller = Controller::new(problem.model, problem.cost, &limits, Setup::new(4e-3));
        let (end, _) = Simulation::new(real, start, |_| goal.clone(), 40.0)
            .with_delay(4e-3)
            .with_method(Fixed::new(FixedStep::Heun, 4e-3))
            .watch(controller.unwrap().sampled().unwrap(), |_| ())
            .unwrap();
        prop_assert!((end - &goal).norm() < 1e-2);
    }

    /// The model's own pole lies at up to 10⁷ rad/s, and its friction's at up to 10⁵ rad/s.
    #[test]
    fn a_joint_of_any_lightness_arrives(exponent in -6.0..0.0, friction in 0.0..0.1_f64, seed: u64) {
        let inertia = 10.0_f64.powf(exponent);
        let joint = |inertia: f64| {
            let a = matrix![0.0, 1.0; 0.0, -friction / inertia];
            Linear::new(a, vector![0.0, 1.0 / inertia]).unwrap()
        };
        let cost = Cost::diagonal(vector![1000.0, 100.0], vector![1.0]).unwrap();
        let limits = Bounds::symmetric(vector![50.0]).unwrap();
        let controller = Controller::new(joint(inertia), cost, &limits, Setup::new(PERIOD));
        let (end, _) = Simulation::new(joint(1.2 * inertia), vector![1.0, 0.0], |_| Vector2::zeros(), 4.0)
            .with_delay(PERIOD)
            .with_jitter(0.3)
            .with_seed(seed)
            .watch(controller.unwrap().sampled().unwrap(), |_| ())
            .unwrap();
        prop_assert!(end.norm() < 1e-2, "{end}");
    }
}

#[test]
fn a_loop_that_rings_at_every_bandwidth_faults() {
    let mut controller = sampled(upright(Link::REAL_ARM), Setup::new(PERIOD));
    let mut shaken = |k: i32| {
        let speed = if k == 0 { 0.0 } else { 100.0 * (-1.0_f64).powi(k) };
        controller.step(&vector![0.0, 0.0, speed, 0.0], &origin(0.0))
    };
    let first = (0..200).find(|&k| shaken(k).is_err()).unwrap();
    assert!((first..first + 10).all(|k| matches!(shaken(k), Err(Error::Fault(_)))));
}

#[test]
fn a_delay_ten_times_longer_than_stated_makes_it_back_off() {
    let arm = upright(Link::REAL_ARM);
    let end = run(arm, sampled(arm, Setup::new(PERIOD)), 10.0 * PERIOD, &origin, 0).unwrap();
    assert!(end.bandwidth_share < 1.0 && end.error < 5e-3 && end.chatter < 3.0, "{end:?}");
}

#[test]
fn it_tracks_a_trajectory_that_it_did_not_start_on() {
    let sine = |t: f64| Motion {
        position: vector![0.5, -0.4] * (2.0 * t).sin(),
        velocity: vector![1.0, -0.8] * (2.0 * t).cos(),
        acceleration: vector![-2.0, 1.6] * (2.0 * t).sin(),
    };
    let real = upright(Link::REAL_ARM).with_payload(0.3).unwrap();
    let controller = sampled(upright(Link::REAL_ARM), Setup::new(PERIOD));
    let end = run(real, controller, PERIOD, &sine, 0).unwrap();
    assert!(end.error < 3e-3 && end.bandwidth_share == 1.0, "{end:?}");
}

#[test]
fn saturating_moves_are_not_taken_for_ringing() {
    let square = |t: f64| {
        Motion::rest(vector![2.0, 2.0] * if t < 4.0 { (12.0 * t).sin().signum() } else { 0.0 })
    };
    let real = upright(Link::REAL_ARM).with_payload(1.5).unwrap();
    let controller = sampled(upright(Link::REFERENCE_ARM), Setup::new(PERIOD));
    let end = run(real, controller, PERIOD, &square, 0).unwrap();
    assert!(end.state.norm() < 0.05 && end.bandwidth_share == 1.0, "{end:?}");
}

#[test]
fn it_recovers_from_an_overload_without_winding_up() {
    let arm = upright(Link::REAL_ARM).with_viscous_friction([2.0, 2.0]).unwrap();
    let pushed = FnPlant::new(|t, x: &Vector4<f64>, u: &Vector2<f64>| {
        arm.rate(t, x, &(u + vector![if (1.0..1.5).contains(&t) { -70.0 } else { 0.0 }, 0.0]))
    });
    let (end, _) = Simulation::new(pushed, Vector4::zeros(), Steps::new(origin(0.0)), 10.0)
        .with_delay(PERIOD)
        .watch(sampled(arm, Setup::new(PERIOD)), |now| {
            let striatum = &now.law_state.striatum;
            assert!((striatum.model_command - striatum.adapted_bias).abs() <= LIMIT * 1.001);
        })
        .unwrap();
    assert!(end.norm() < 1e-3, "{end}");
}

/// A motor with a fifth of the inertia drives a link through a spring, and the link is measured.
#[test]
fn an_elastic_joint_needs_a_lower_bandwidth_and_otherwise_finds_one() {
    let (stiffness, damping) = (0.16 * 94.0_f64.powi(2), 2.0 * 0.05 * 94.0 * 0.16);
    let settle = |bandwidth| {
        let rigid = Linear::new(matrix![0.0, 1.0; 0.0, 0.0], vector![0.0, 1.0]).unwrap();
        let cost = Cost::diagonal(vector![100.0, 10.0], vector![1.0]).unwrap();
        let setup = Setup { bandwidth, ..Setup::new(PERIOD) };
        let controller =
            Controller::new(rigid, cost, &Bounds::symmetric(vector![50.0]).unwrap(), setup);
        let mut controller = controller.unwrap().sampled().unwrap();
        let mut x = vector![1.0, 0.0, 1.0, 0.0];
        for _ in 0..30_000 {
            let u: Vector1<f64> = controller.step(&x.xy(), &Vector2::zeros()).unwrap();
            let rate = |_, x: &Vector4<f64>| {
                let spring = stiffness * (x[2] - x[0]) + damping * (x[3] - x[1]);
                vector![x[1], spring / 0.8, x[3], (u.x - spring) / 0.2]
            };
            x = FixedStep::Rk4.step(rate, 0.0, &x, PERIOD);
        }
        assert!(x.norm() < 1e-3, "{x}");
        controller.state().unwrap().striatum.bandwidth_share.x
    };
    assert_eq!(settle(Some(10.0)), 1.0);
    assert!(settle(None) < 0.1);
}

#[test]
fn its_model_converges_to_the_continuous_one() {
    let arm = upright(Link::REFERENCE_ARM);
    let simulation = Simulation::new(arm, START, origin, 1.0);
    let ideal = Migrated::new(NominalModel(arm), DifferentialRiccati::new(arm_cost()));
    let (ideal, _) = simulation.watch(Continuous::new(ideal, 0.1).unwrap(), |_| ()).unwrap();
    let gap = |period| {
        let controller = sampled(arm, Setup { delay: 0.0, ..Setup::new(period) });
        (simulation.watch(controller, |_| ()).unwrap().0 - ideal).norm()
    };
    let (coarse, fine) = (gap(1e-3), gap(1e-4));
    assert!(coarse < 5e-3 && fine < 0.11 * coarse, "{coarse} {fine}");
}

#[test]
fn bad_settings_are_refused_by_name() {
    let problem = Problem::new(0x400);
    let limits = |inputs, limit: f64| Bounds::symmetric(DVector::repeat(inputs, limit)).unwrap();
    let refuse = |model, cost, limits: Bounds<_>, setup, words: &str| {
        let result = Controller::<_, _, _, _, DVector<f64>>::new(model, cost, &limits, setup);
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    };
    let (model, cost, fine) =
        (|| problem.model.clone(), || problem.cost.clone(), Setup::new(PERIOD));
    refuse(model(), cost(), Bounds::none(), fine, "need limits");
    refuse(model(), cost(), limits(3, 1.0), fine, "limits is 3×1, but must be 2×1");
    refuse(model(), cost(), limits(2, f64::INFINITY), fine, "limit[0] is not finite");
    refuse(model(), cost(), limits(2, 1.0), Setup::new(0.0), "period is 0");
    refuse(model(), cost(), limits(2, 1.0), Setup { delay: -1.0, ..fine }, "delay is -1");
    refuse(model(), cost(), limits(2, 1.0), Setup { model_error: 0.0, ..fine }, "model error");
    refuse(model(), cost(), limits(2, 1.0), Setup { bandwidth: Some(1e3), ..fine }, "bandwidth");

    let eye = |n| DMatrix::identity(n, n);
    let weights = |s| Cost::new(s, eye(2)).unwrap();
    refuse(model(), weights(eye(4)), limits(2, 1.0), fine, "state weight is 4×4");
    refuse(model(), weights(eye(3) * 0.0), limits(2, 1.0), fine, "weight");
    let twins = Linear::new(eye(3), DMatrix::repeat(3, 2, 0.3)).unwrap();
    refuse(twins, cost(), limits(2, 1.0), fine, "not independent");
    let runaway = Linear::new(eye(3), DMatrix::identity(3, 2)).unwrap();
    refuse(runaway, cost(), limits(2, 1.0), fine, "stabilis");
}
