use crate::common::*;
use adaptrol_core::{Bounds, ContinuousLaw, Law, Motion, Sample, Sampled};
use adaptrol_hns::hippocampus::{AugmentedModel, NominalModel};
use adaptrol_hns::neocortex::{AlgebraicRiccati, DifferentialRiccati, FixedGain};
use adaptrol_hns::{Cost, Migrated, Published, striatum::LyapunovStriatum};
use adaptrol_plants::{Linear, Link, TwoLinkArm};
use adaptrol_sim::{Continuous, Simulation, Steps};
use nalgebra::{DMatrix, DVector, Dyn, Matrix2, Matrix5, U2, U4, U5, Vector2, vector};
use proptest::prelude::*;

type Vector = DVector<f64>;
type Model = NominalModel<Linear<f64, Dyn, Dyn>>;
pub type LinearLaw = Published<f64, Dyn, Dyn, Dyn, Model, AlgebraicRiccati<f64, Dyn, Dyn>, Vector>;

pub fn linear_law(problem: &Problem, striatum: LyapunovStriatum<f64, Dyn, Dyn>) -> LinearLaw {
    let neocortex = AlgebraicRiccati::new(problem.cost.clone());
    Published::new(NominalModel(problem.model.clone()), neocortex, striatum)
}

proptest! {
    /// Theorem 2, where its assumptions hold: constant matrices and matched uncertainty.
    #[test]
    fn the_lyapunov_function_falls_at_the_stated_rate(seed: u64, gamma in 0.1..100.0_f64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let (q, lambda) = (positive_definite(random, n), positive_definite(random, m));
        let (ideal, x, x_r) = (matrix(random, m, n), column(random, n), column(random, n));
        let gain = matrix(random, m, n);
        // The plant that behaves as the model does under the ideal gain.
        let b = problem.model.b() * &lambda;
        let a = &problem.optimum.closed_loop + &b * &ideal;

        let striatum = LyapunovStriatum::new(q.clone(), DMatrix::identity(m, m) * gamma).unwrap();
        let law = linear_law(&problem, striatum.with_initial_gain(gain.clone()).unwrap());
        let reference = &Vector::zeros(n);
        let mut state = law.start(&x_r, reference).unwrap();
        let p = adaptrol_riccati::lyapunov(&problem.optimum.closed_loop, &q).unwrap().solution;
        state.striatum.lyapunov_kernel = p.clone();
        let now = Sample { time: 0.0, measurement: &x, reference, bounds: &Bounds::none() };
        let (u, rate) = law.eval(&state, now);

        let (e, e_rate) = (&x - x_r, a * &x + b * u - rate.model_state);
        let v_rate = 2.0 * e.dot(&(&p * e_rate))
            + 2.0 * (lambda * (gain - ideal)).dot(&rate.striatum.adapted_gain) / gamma;
        prop_assert!((v_rate + e.dot(&(q * &e))).abs() < 1e-7 * p.norm());
        prop_assert!(rate.striatum.lyapunov_kernel.norm() < 1e-7 * p.norm());
    }

    #[test]
    fn a_saturated_input_never_adapts_outwards(seed: u64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let striatum = LyapunovStriatum::new(DMatrix::identity(n, n), positive_definite(random, m));
        let striatum = striatum.unwrap().with_initial_gain(matrix(random, m, n) * 3.0).unwrap();
        let (x, x_r, p) = (column(random, n), column(random, n), positive_definite(random, n));
        let (law, reference) = (linear_law(&problem, striatum), &Vector::zeros(n));
        let mut state = law.start(&x_r, reference).unwrap();
        state.striatum.lyapunov_kernel = p;
        let bounds = &Bounds::symmetric(Vector::repeat(m, 0.5)).unwrap();
        let (u, rate) = law.eval(&state, Sample { time: 0.0, measurement: &x, reference, bounds });
        let change = -(rate.striatum.adapted_gain * &x);
        prop_assert!((0..m).all(|i| u[i].abs() <= 0.5 || u[i] * change[i] <= 0.0));
    }

    #[test]
    fn the_worst_case_policy_outweighs_every_bounded_disturbance(seed: u64, bound in 0.0..5.0) {
        let mut problem = Problem::new(seed);
        let x = column(&mut problem.random, problem.states);
        let disturbance = column(&mut problem.random, problem.inputs).normalize() * bound;
        // With R = I the value's slope along the inputs is −2v.
        let (gain, reference) = (&problem.optimum.gain, &(&x * 0.0));
        let v = -(gain * &x);
        let policy = FixedGain::new(gain.clone()).unwrap();
        let law = Migrated::new(NominalModel(problem.model), policy);
        let law = law.with_worst_case(bound, 1e-12).unwrap();
        let now = Sample { time: 0.0, measurement: &x, reference, bounds: &Bounds::none() };
        let u = law.eval(&law.start(&x, reference).unwrap(), now).0;
        prop_assert!(v.dot(&(&u + disturbance - &v)) >= -1e-9);
        prop_assert!(((u - v).norm() - bound).abs() < 1e-9);
    }
}

type Policy = DifferentialRiccati<f64, U5, U2>;
pub type ArmLaw = Published<f64, U4, U5, U2, AugmentedModel<TwoLinkArm>, Policy, Motion<f64, U2>>;

pub fn arm_law(gain_limit: f64) -> ArmLaw {
    let weight = Matrix5::from_diagonal(&vector![1000.0, 1000.0, 500.0, 500.0, 1.0]);
    let striatum = LyapunovStriatum::new(weight, Matrix2::identity() * 3500.0).unwrap();
    Published::new(
        AugmentedModel::new(upright(Link::REFERENCE_ARM)),
        DifferentialRiccati::new(Cost::new(weight, Matrix2::identity()).unwrap()),
        striatum.with_gain_limit(gain_limit).unwrap(),
    )
}

#[test]
fn it_follows_set_points_under_gravity_within_its_gain_limit() {
    let last = vector![0.8, -0.3];
    let steps = Steps::new(Motion::rest(vector![0.5, 0.2])).then(5.0, Motion::rest(last)).unwrap();
    let mut largest = 0.0_f64;
    let (end, _) = Simulation::new(upright(Link::REAL_ARM), START, steps, 15.0)
        .watch(Continuous::new(arm_law(190.0), 0.01).unwrap(), |now| {
            largest = largest.max(now.law_state.striatum.adapted_gain.amax());
        })
        .unwrap();
    assert!((end.xy() - last).norm() < 5e-3, "{end}");
    assert!((189.0..190.5).contains(&largest), "{largest}");
}

#[test]
fn it_engages_freezes_and_resumes_in_the_sampled_runner() {
    let (torque, moved) = (vector![12.0, 1.0], START.add_scalar(0.01));
    let mut runner = Sampled::new(arm_law(1e3), 1e-3).unwrap();
    runner.engage(&START, &origin(0.0), &torque).unwrap();
    let gain = |runner: &Sampled<ArmLaw>| runner.state().unwrap().striatum.adapted_gain;
    let preset = gain(&runner);
    assert!((preset.column(4) * -0.1 - torque).norm() < 1e-9);

    runner.freeze(true);
    runner.step(&moved, &origin(0.0)).unwrap();
    assert_eq!(gain(&runner), preset);
    runner.freeze(false);
    runner.step(&moved, &origin(0.0)).unwrap();
    assert_ne!(gain(&runner), preset);

    #[cfg(feature = "serde")]
    {
        let stored = serde_json::to_string(&runner.checkpoint()).unwrap();
        let mut resumed = Sampled::new(arm_law(1e3), 1e-3).unwrap();
        resumed.restore(serde_json::from_str(&stored).unwrap()).unwrap();
        assert_eq!(resumed.step(&moved, &origin(0.0)), runner.step(&moved, &origin(0.0)));
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let problem = Problem::new(0x400);
    let eye = |n| DMatrix::<f64>::identity(n, n);
    let start = |q, gamma, x, target| {
        let law = linear_law(&problem, LyapunovStriatum::new(eye(q), eye(gamma)).unwrap());
        law.start(&Vector::zeros(x), &Vector::zeros(target)).map(drop)
    };
    assert_eq!(start(3, 2, 3, 3), Ok(()));
    let refusals = [
        (start(4, 2, 3, 3), "error weight is 4×4, but must be 3×3"),
        (start(3, 1, 3, 3), "adaptation gain is 1×1, but must be 2×2"),
        (start(3, 2, 2, 3), "measurement is 2×1, but must be 3×1"),
        (start(3, 2, 3, 5), "set-point is 5×1, but must be 3×1"),
        (LyapunovStriatum::new(eye(3), -eye(2)).map(drop), "adaptation gain is not positive"),
        (Cost::new(eye(3), eye(2) * 0.0).map(drop), "input weight is not positive definite"),
        (Cost::new(eye(3) * f64::NAN, eye(2)).map(drop), "state weight[0, 0] is not finite"),
        (AugmentedModel::new(()).with_decay(0.1, 1e-4, 0.0).map(drop), "floor of y is 0"),
        (FixedGain::<_, U2, U2>::new(Matrix2::repeat(f64::INFINITY)).map(drop), "gain[0, 0]"),
        (
            Cost::diagonal(-Vector2::x(), vector![1.0, 1.0]).map(drop),
            "state weight is not positive",
        ),
    ];
    for (result, words) in refusals {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
