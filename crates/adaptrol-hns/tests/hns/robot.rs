//! A six-joint arm from a URDF file, in single precision.

use adaptrol_core::{Bounds, FixedStep, Motion, Plant, join_state};
use adaptrol_hns::{Controller, Cost, Setup};
use adaptrol_plants::{Inertia, Perturbation, Robot, SIX_JOINT_URDF, Urdf};
use adaptrol_sim::Random;
use nalgebra::{SVector, U6, U12, Vector6, vector};

const POSES: [Vector6<f32>; 2] =
    [vector![0.6, -0.4, 0.5, 0.2, 0.1, 0.7], vector![0.0, -1.0, 1.2, -0.6, 0.8, 0.0]];

type Limits = Bounds<Vector6<f32>>;

fn model() -> (Robot<f32, U6>, Cost<f32, U12, U6>, Limits) {
    let model = Urdf::parse(SIX_JOINT_URDF).unwrap().robot().unwrap().sized::<U6>().unwrap().cast();
    let limits: Vector6<f32> = model.effort_limits();
    let state = join_state(&Vector6::repeat(0.4), &Vector6::repeat(0.04));
    let cost = Cost::diagonal(state, limits.map(|limit| limit.powi(-2))).unwrap();
    (model, cost, Bounds::symmetric(limits).unwrap())
}

/// Two moves of a loaded arm whose masses are off, during which `step` must not allocate.
fn arrives(mut step: impl FnMut(&SVector<f32, 12>, &Motion<f32, U6>) -> Vector6<f32>) {
    let urdf = Urdf::parse(SIX_JOINT_URDF).unwrap();
    let payload = urdf.payload("tool", Inertia::point(2.0, [0.0, 0.0, 0.05])).unwrap();
    let real = urdf.robot().unwrap().sized::<U6>().unwrap();
    let real =
        real.perturbed(&mut Perturbation::new(0.3, 0).unwrap()).with_payload(&payload).unwrap();
    let (mut x, mut delayed) = (join_state(&POSES[1].cast(), &Vector6::zeros()), Vector6::zeros());
    let mut random = Random::new(0, 0);
    for pose in POSES {
        let allocations = allocation_counter::measure(|| {
            for _ in 0..5000 {
                let y =
                    x.map_with_location(|i, _, x: f64| x + random.normal() * [1e-5, 1e-3][i / 6]);
                let u = step(&y.cast(), &Motion::rest(pose));
                let rate = |t, x: &SVector<f64, 12>| real.rate(t, x, &delayed);
                x = FixedStep::Heun.step(rate, 0.0, &x, 1e-3);
                delayed = u.cast();
            }
        });
        assert_eq!(allocations.count_total, 0);
        assert!((x.fixed_rows::<6>(0) - pose.cast()).norm() < 1e-3, "{x}");
    }
}

#[test]
fn the_default_controller_arrives_without_allocating() {
    let (model, cost, limits) = model();
    let mut runner =
        Controller::new(model, cost, &limits, Setup::new(1e-3)).unwrap().sampled().unwrap();
    arrives(|y, target| runner.step(y, target).unwrap());
    assert_eq!(runner.state().unwrap().striatum.bandwidth_share.x, 1.0);
}

#[test]
fn the_learning_controller_arrives_without_allocating_and_resumes_bit_for_bit() {
    let (model, cost, limits) = model();
    let law = Controller::learning(model, cost, &limits, Setup::new(1e-3)).unwrap();
    let mut runner = law.clone().sampled().unwrap();
    arrives(|y, target| runner.step(y, target).unwrap());
    assert_eq!(runner.state().unwrap().striatum.bandwidth_share.x, 1.0);

    #[cfg(feature = "serde")]
    {
        let stored = serde_json::to_string(&runner.checkpoint()).unwrap();
        let mut resumed = law.sampled().unwrap();
        resumed.restore(serde_json::from_str(&stored).unwrap()).unwrap();
        let (y, target) = (runner.state().unwrap().model_state, Motion::rest(POSES[0]));
        assert_eq!(resumed.step(&y, &target), runner.step(&y, &target));
        assert_eq!(resumed.checkpoint(), runner.checkpoint());
    }
}
