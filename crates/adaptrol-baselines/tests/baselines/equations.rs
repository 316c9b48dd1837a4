//! Each law against the equations in its documentation.

use crate::adaptive::{estimate, gain, model, state};
use crate::joints::Boom;
use crate::laws::*;
use crate::linear::{masses, pair};
use adaptrol_baselines::nalgebra::{
    Matrix2, Matrix2x4, Matrix4, Matrix4x2, U2, U4, Vector2, Vector4, dmatrix, dvector, matrix,
    vector,
};
use adaptrol_baselines::*;
use adaptrol_core::{ContinuousLaw, DiscreteLaw, Law, Manipulator};
use proptest::prelude::*;

fn square() -> impl Strategy<Value = Matrix2<f64>> {
    (pair(), pair()).prop_map(|(one, two)| Matrix2::from_columns(&[one, two]))
}

fn limits() -> Bounds<Vector2<f64>> {
    Bounds::new(vector![-0.5, -1.0], vector![1.0, 0.3]).unwrap()
}

/// A model that the reference enters directly, with `P` for a weight that is not the default.
fn direct(a: &Matrix4<f64>, b: &Matrix4x2<f64>) -> (ReferenceModel<f64, U4, U2>, Matrix4<f64>) {
    let (k, q) = (gain(a, b), Matrix4::from_diagonal(&vector![3.0, 2.0, 1.0, 0.5]));
    let model =
        ReferenceModel::builder(*a, *b).baseline_gain(k).command_input(Matrix4x2::identity());
    let p = adaptrol_riccati::lyapunov(&(a - b * k), &q).unwrap().solution;
    (model.lyapunov_weight(q).build().unwrap(), p)
}

/// `law` must keep its `learnt` fields when frozen, and report `f̂`.
#[track_caller]
fn assert_keeps_and_reports<L>(law: &L, x: &Vector4<f64>)
where
    L: Law<Scalar = f64, Measurement = Vector4<f64>, Reference = Vector2<f64>>,
{
    let r = &Vector2::zeros();
    let fresh = law.start(x, r).unwrap();
    let (before, mut after) = (wave(&fresh, 1.0), wave(&fresh, 2.0));
    law.keep_learnt(&before, &mut after);
    let [weights, bias] = ["weights", "bias"].map(|name| field(&before, name));
    assert_eq!((&field(&after, "weights"), &field(&after, "bias")), (&weights, &bias));
    assert_ne!(numbers(&after), numbers(&before));
    let f = Matrix4x2::from_column_slice(weights.as_slice()).tr_mul(x) + bias;
    assert_near(
        &signal(law, &before, at(x, r, &Bounds::none()), "uncertainty"),
        f.as_slice(),
        1e-13,
    );
}

proptest! {
    #[test]
    fn l1_has_the_stated_predictor_filter_and_gradient(
        (a, b) in masses(), [x, prediction] in [state(), state()],
        [r, filtered] in [pair(), pair()], estimate in estimate(), gamma in 0.1..100.0_f64,
        sigma in 0.0..2.0_f64, omega in 1.0..50.0_f64,
    ) {
        let ((model, p), k) = (direct(&a, &b), gain(&a, &b));
        let estimator = Estimator::new(gamma).unwrap().with_leakage(sigma).unwrap();
        let law = L1::new(model, LinearFeatures, estimator, omega).unwrap();
        let state = L1State { prediction, estimate: estimate.clone(), filtered };
        let (u, rate) = law.eval(&state, at(&x, &r, &limits()));

        let (f, miss) = (estimate.weights.tr_mul(&x) + estimate.bias, x - prediction);
        let frequency = f64::sqrt(gamma * (b.transpose() * p * b).norm());
        let q = b.transpose() * p * miss / (1.0 + x.dot(&x));
        let expected = L1State {
            prediction: a * prediction
                + b * (u + f + k * miss)
                + Matrix4x2::identity() * r
                + miss * frequency,
            estimate: Estimate {
                weights: x * q.transpose() * gamma - estimate.weights * sigma,
                bias: q * gamma - estimate.bias * sigma,
            },
            filtered: (f - filtered) * omega,
        };
        prop_assert!(distance(&(u, rate), &(limits().clamp(-k * x - filtered), expected)) < 1e-9);
        assert_keeps_and_reports(&law, &x);
    }

    #[test]
    fn projection_scales_an_estimate_onto_its_bound(estimate in estimate(), bound in 0.5..3.0_f64) {
        let (a, b) = (Matrix4::identity() * -1.0, Matrix4x2::identity());
        let estimator = Estimator::new(1.0).unwrap().with_bound(bound).unwrap();
        let share =
            f64::min(1.0, bound / numbers(&estimate).iter().map(|w| w * w).sum::<f64>().sqrt());
        let expected = Estimate { weights: estimate.weights * share, bias: estimate.bias * share };

        let mrac = Mrac::new(model(&a, &b), LinearFeatures, estimator).unwrap();
        let mut state = MracState { model_state: Vector4::zeros(), estimate: estimate.clone() };
        mrac.constrain(&mut state);
        prop_assert!(distance(&state.estimate, &expected) < 1e-14);
        assert_keeps_and_reports(&mrac, &vector![0.1, 0.2, 0.3, 0.4]);
        let mut state =
            L1State { prediction: Vector4::zeros(), estimate, filtered: Vector2::zeros() };
        L1::new(model(&a, &b), LinearFeatures, estimator, 1.0).unwrap().constrain(&mut state);
        prop_assert!(distance(&state.estimate, &expected) < 1e-14);
    }

    /// The plant moves by the trapezoidal rule, and each lag by an implicit Euler step.
    #[test]
    fn the_combined_law_takes_one_step_of_its_equations(
        (a, b) in masses(), x in state(), [r, u, f] in [pair(), pair(), pair()],
        phase in 0.0..100.0_f64, h in 1e-3..0.8_f64,
    ) {
        let (k, kp) = (gain(&a, &b), wave(&Matrix2x4::zeros(), phase));
        let gains = CombinedGains {
            proportional: kp,
            integral: k,
            filter_bandwidth: 7.0,
            observer_bandwidth: 3.0,
            tracking_rate: 0.4,
            prediction_rate: 1.7,
        };
        let law = Combined::new(direct(&a, &b).0, LinearFeatures, gains).unwrap();
        let old = wave(&law.start(&x, &r).unwrap(), phase);
        let (f_hat, pushed) = (old.estimate.at(&x), Matrix4x2::identity() * r);
        let wanted = -k * x - f_hat - old.filtered;
        prop_assert!(distance(&law.command(&old, at(&x, &r, &Bounds::none())), &wanted) < 1e-12);

        let implicit = (Matrix4::identity() - a * (h / 2.0)).try_inverse().unwrap();
        let y = x + implicit * (a * x + b * (u + f) + pushed) * h;
        let new = advanced(&law, &old, [&x, &y], (&r, &u), h);
        let (e, d) = (y - new.model_state, new.residual);
        let lesson = k * e * 0.4 + d * 1.7;
        prop_assert!(distance(&d, &(old.residual + (f - f_hat - d) * (3.0 * h))) < 1e-9);
        prop_assert!(
            distance(&new.filtered, &(old.filtered + (kp * e + d - new.filtered) * (7.0 * h)))
                < 1e-9
        );
        prop_assert!(distance(&new.estimate.bias, &(old.estimate.bias + k * e * h)) < 1e-9);
        prop_assert!(
            distance(&new.estimate.weights, &(old.estimate.weights + y * lesson.transpose() * h))
                < 1e-9
        );

        let closed = a - b * k;
        let rest = -closed.try_inverse().unwrap() * (pushed + b * (u - wanted));
        let exact = rest + (closed * h).exp() * (old.model_state - rest);
        let allowed =
            0.05 * f64::min(1.0, h * closed.norm()).powi(4) * (old.model_state - rest).norm();
        prop_assert!(distance(&new.model_state, &exact) < allowed + 1e-12);
        assert_keeps_and_reports(&law, &x);
    }

    #[test]
    fn the_three_pid_laws_have_the_stated_terms_and_anti_windup(
        [kp, ki, kd] in [square(), square(), square()],
        [q, v, integral, position, velocity, acceleration] in prop::array::uniform6(pair()),
    ) {
        let (gains, bounds) = (PidGains::new(kp, ki, kd).unwrap(), &limits());
        let (x, r) = (&vector![q.x, q.y, v.x, v.y], &Motion { position, velocity, acceleration });
        let unwinding = Vector2::from_fn(|i, _| ki.row(i).norm() / kp.row(i).norm());
        let limited = |wanted: Vector2<f64>, learning: Vector2<f64>| {
            let u = bounds.clamp(wanted);
            (u, learning + (u - wanted).component_mul(&unwinding))
        };
        let (feedback, learning) = (kp * (position - q) + kd * (velocity - v), ki * (position - q));
        let expected = numbers(&limited(feedback + integral, learning));
        let joints = JointPid::new(gains.clone());
        assert_near(&numbers(&joints.eval(&integral, at(x, r, bounds))), &expected, 1e-9);

        let (pid, bandwidth) = (Pid::new(gains.clone()), 10.0 * kp.norm() / kd.norm());
        let (u, rate) =
            pid.eval(&PidState { integral, filtered: q - v / bandwidth }, at(&q, r, bounds));
        assert_near(&numbers(&(u, rate.integral)), &expected, 1e-9);
        assert_near(rate.filtered.as_slice(), v.as_slice(), 1e-9);

        let boom = Boom { mass: 0.1 };
        let torque = ComputedTorque::new(boom, gains).unwrap();
        let wanted = boom.inverse_dynamics(&q, &v, &(acceleration + feedback)) + integral;
        let expected = numbers(&limited(wanted, boom.mass_matrix(&q) * learning));
        assert_near(&numbers(&torque.eval(&integral, at(x, r, bounds))), &expected, 1e-9);

        assert_resolves(joints.longest_step(), unwinding.max());
        assert_resolves(torque.longest_step(), unwinding.max());
        assert_resolves(pid.longest_step(), unwinding.max().max(bandwidth));
    }

    /// The second input has no integral action, so there is nothing to preset.
    #[test]
    fn taking_over_presets_each_integral_that_there_is(
        x in state(), [goal, present] in [pair(), pair()],
    ) {
        fn check<L>(law: L, y: &L::Measurement, goal: Vector2<f64>, present: Vector2<f64>)
        where
            L: ContinuousLaw<Scalar = f64, Reference = Motion<f64, U2>, Command = Vector2<f64>>,
        {
            let (r, free) = (&Motion::rest(goal), &Bounds::none());
            let mut state = law.start(y, r).unwrap();
            let (fresh, unaided) = (state.clone(), law.output(&state, at(y, r, free)));
            law.take_over(&mut state, at(y, r, &limits()), &present);
            assert_near(
                law.output(&state, at(y, r, free)).as_slice(),
                &[present.x, unaided.y],
                1e-12,
            );
            law.keep_learnt(&fresh, &mut state);
            assert_eq!(numbers(&state), numbers(&fresh));
        }
        let gains =
            PidGains::diagonal(&vector![3.0, 2.0], &vector![2.0, 0.0], &vector![1.0, 1.0]).unwrap();
        check(Pid::new(gains.clone()), &x.xy(), goal, present);
        check(JointPid::new(gains.clone()), &x, goal, present);
        check(ComputedTorque::new(Boom { mass: 1.0 }, gains).unwrap(), &x, goal, present);
    }

    /// On `ẋ = u` the optimum is known: `Kᵢ = √Qᵢ` and `K = √(Q + 2Kᵢ)`.
    #[test]
    fn integral_lqr_is_optimal_and_unwinds_at_its_fastest_pole(
        q in 10.0..50.0_f64, weight in 1.0..9.0_f64,
        [x, r, sum, _] in prop::array::uniform4(-1.0..1.0_f64),
    ) {
        let (one, ki) = (dmatrix![1.0], f64::sqrt(weight));
        let law =
            IntegralLqr::new(&dmatrix![0.0], &one, &one, &dmatrix![q], &dmatrix![weight], &one)
                .unwrap();
        let k = f64::sqrt(q + 2.0 * ki);
        let (wanted, fastest) = (-k * x - ki * sum, (k + f64::sqrt(k * k - 4.0 * ki)) / 2.0);
        let (y, reference, bounds) =
            (dvector![x], dvector![r], Bounds::symmetric(dvector![2.0]).unwrap());
        let (now, mut state) = (at(&y, &reference, &bounds), dvector![sum]);
        let u = wanted.clamp(-2.0, 2.0);
        assert_near(
            &numbers(&law.eval(&state, now)),
            &[u, x - r + fastest * (wanted - u) / ki],
            1e-8,
        );
        assert_resolves(law.longest_step(), fastest);
        law.take_over(&mut state, now, &dvector![0.7]);
        assert_near(law.output(&state, now).as_slice(), &[0.7], 1e-9);
        law.keep_learnt(&dvector![sum], &mut state);
        prop_assert_eq!(state[0], sum);
    }
}

proptest! {
    #![proptest_config(crate::few())]

    /// V = eᵀPe + (‖W̃‖² + ‖b̃‖²)/Γ, from any wrong estimate.
    #[test]
    fn mrac_converges_with_gains_bounded_by_its_lyapunov_function(
        (a, b) in masses(), x in state(), r in pair(), truth in estimate(), gamma in 2.0..20.0_f64,
    ) {
        let law = Mrac::new(model(&a, &b), LinearFeatures, Estimator::new(gamma).unwrap()).unwrap();
        let p = adaptrol_riccati::lyapunov(&(a - b * gain(&a, &b)), &Matrix4::identity())
            .unwrap()
            .solution;
        let plant = |x: &Vector4<f64>, u: &Vector2<f64>| a * x + b * (u + truth.at(x));
        let path = closed_loop(&law, &plant, ((x, law.start(&x, &r).unwrap()), &r), (0.01, 2000));
        let values = path.iter().map(|(x, state)| {
            let e = x - state.model_state;
            [e.dot(&(p * e)) + distance(&state.estimate, &truth).powi(2) / gamma, e.dot(&e)]
        });
        assert_dissipates(&values.collect::<Vec<_>>(), 0.01);
        assert_sampling_converges(&law, &plant, (&x, &r));
    }
}

#[test]
fn the_longest_step_resolves_each_rate_of_an_adaptive_law() {
    let (a, b) = (Matrix4::from_diagonal(&vector![-3.0, -1.0, -1.0, -1.0]), Matrix4x2::identity());
    let model = ReferenceModel::builder(a, b).baseline_gain(Matrix2x4::zeros()).build().unwrap();
    let estimator = |gain, leakage| Estimator::new(gain).unwrap().with_leakage(leakage).unwrap();
    let mrac = |leakage| Mrac::new(model.clone(), LinearFeatures, estimator(1.0, leakage)).unwrap();
    assert_resolves(mrac(0.0).longest_step(), 3.0);
    assert_resolves(mrac(50.0).longest_step(), 50.0);
    let l1 = |gain, leakage, bandwidth| {
        L1::new(model.clone(), LinearFeatures, estimator(gain, leakage), bandwidth).unwrap()
    };
    assert_resolves(l1(0.0, 0.0, 0.1).longest_step(), 3.0);
    assert_resolves(l1(1.0, 0.0, 80.0).longest_step(), 80.0);
    assert_resolves(l1(1.0, 50.0, 1.0).longest_step(), 50.0);
    // BᵀPB is diag(1/6, 1/2).
    assert_resolves(l1(1e4, 0.0, 1.0).longest_step(), f64::sqrt(1e4 * f64::hypot(1.0 / 6.0, 0.5)));
}

#[test]
fn gains_of_zero_have_the_stated_fallbacks() {
    let gains = |p, i, d| {
        PidGains::diagonal(&Vector2::repeat(p), &Vector2::repeat(i), &Vector2::repeat(d)).unwrap()
    };
    assert_resolves(JointPid::new(gains(0.0, 2.0, 0.0)).longest_step(), 100.0);
    assert_eq!(JointPid::new(gains(0.0, 0.0, 1.0)).longest_step(), f64::INFINITY);
    assert_resolves(Pid::new(gains(2.0, 0.0, 0.0)).longest_step(), 1.0);
    assert_resolves(Pid::new(gains(0.0, 0.0, 2.0)).longest_step(), 1.0);
}

#[test]
fn an_idle_input_holds_nothing_and_leaves_the_others_their_share() {
    let one = dmatrix![1.0];
    let law = Lqr::new(&dmatrix![3.0], &dmatrix![0.0, 2.0], &one, &dmatrix![1.0, 0.0; 0.0, 1.0]);
    let u = Sampled::new(law.unwrap(), 0.1).unwrap().step(&dvector![1.0], &dvector![1.0]).unwrap();
    assert_near(u.as_slice(), &[0.0, -1.5], 1e-12);
}

#[test]
fn a_steady_gain_is_refused_if_and_only_if_it_is_mere_rounding() {
    let (a, b) = (matrix![-1.0, 0.0; 0.0, -1.0], vector![1.0, 1.0]);
    for scale in [1e-6, 1.0, 1e6] {
        let tracks = |gap: f64| {
            let c = matrix![1.0, gap - 1.0] * scale;
            ReferenceModel::builder(a, b * scale)
                .baseline_gain(matrix![0.0, 0.0])
                .tracking(c)
                .build()
                .is_ok()
        };
        assert!(tracks(1e-10) && !tracks(1e-15));
    }
}
