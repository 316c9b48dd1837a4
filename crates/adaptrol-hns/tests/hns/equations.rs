//! Each part against the equations in its documentation.

use crate::common::*;
use crate::laws::*;
use crate::neocortex::{GRADIENT, LEAST_SQUARES, somewhere};
use crate::published::{arm_law, linear_law};
use adaptrol_core::{
    Bounds, Coefficients, ContinuousLaw, FixedStep, Law, Manipulator, Motion, Plant,
};
use adaptrol_hns::hippocampus::{AugmentedModel, Hippocampus, NominalModel, Recall};
use adaptrol_hns::neocortex::*;
use adaptrol_hns::{
    Controller, Cost, Goal, Migrated, Published, Setup, Target, striatum::LyapunovStriatum,
};
use adaptrol_plants::{Linear, Link};
use adaptrol_sim::Random;
use nalgebra::{DMatrix, DVector, Dyn, Matrix4, U10, Vector4, dmatrix, dvector, vector};
use proptest::prelude::*;

type Vector = DVector<f64>;

/// `∂φ/∂z`, by differences that are exact for the quadratic `φ = (zᵢzⱼ)`.
fn feature_slopes(z: &Vector) -> DMatrix<f64> {
    let n = z.len();
    let phi = |z: Vector| {
        Vector::from_vec(
            (0..n).flat_map(|i| (i..n).map(move |j| (i, j))).map(|(i, j)| z[i] * z[j]).collect(),
        )
    };
    let unit = |i| Vector::from_fn(n, |k, _| f64::from(k == i));
    DMatrix::from_columns(
        &(0..n).map(|i| (phi(z + unit(i)) - phi(z - unit(i))) / 2.0).collect::<Vec<_>>(),
    )
}

fn learner(problem: &Problem, critic: Critic) -> ActorCritic<f64, Dyn, Dyn, Dyn, Identity> {
    let actor =
        Actor::from_kernel(problem.cost.clone(), Identity, &(&problem.optimum.solution * 1.5));
    ActorCritic::new(actor.unwrap(), critic).unwrap()
}

proptest! {
    #[test]
    fn both_critics_and_their_actors_follow_their_equations(
        seed: u64, [a1, a2, coupling] in prop::array::uniform3(0.5..5.0_f64),
        time in 0.0..10.0_f64, size in 1.0..4.0_f64,
    ) {
        let mut problem = Problem::new(seed);
        let at = Recall { time, ..somewhere(&mut problem) };
        let (z, Coefficients { a, b, .. }, random) =
            (&at.coordinates, &at.model, &mut problem.random);
        let (s, r) = (positive_definite(random, z.len()), positive_definite(random, b.ncols()));
        let slopes = feature_slopes(z);
        let count = slopes.nrows();
        let (w_a, w_c) = (column(random, count), column(random, count));
        // Forgetting stops at a mean variance of 10⁴ times the first, which is 0.01.
        let f = positive_definite(random, count) * 10.0_f64.powf(size - 1.0);
        let beta = if f.trace() < 100.0 * count as f64 { 0.02 } else { 0.0 };
        let state = ActorCriticState {
            actor_weights: w_a.clone(),
            critic_weights: w_c.clone(),
            critic_covariance: f.clone(),
        };

        let u = r.clone().try_inverse().unwrap() * (&slopes * b).tr_mul(&w_a) * -0.5;
        let sigma = &slopes * (a * z + b * &u);
        let delta = sigma.dot(&w_c) + z.dot(&(&s * z)) + u.dot(&(&r * &u));
        let (m, rho) = ((1.0 + sigma.dot(&sigma)).powi(2), 1.0 + sigma.dot(&(&f * &sigma)));
        let gradient = ActorCriticState {
            actor_weights: ((&w_a - &w_c) * coupling
                + &slopes * b * &u * (0.5 * sigma.dot(&w_c) / m))
                * -a2,
            critic_weights: &sigma * (-a1 * delta / m),
            critic_covariance: &f * 0.0,
        };
        let least_squares = ActorCriticState {
            actor_weights: (&w_a - &w_c) * (-a2 * f64::from(time >= 5.0)),
            critic_weights: &f * &sigma * (-a1 * delta / rho),
            critic_covariance: &f * beta - &f * &sigma * sigma.transpose() * &f * (a1 / rho),
        };
        let actor = Actor::new(Cost::new(s, r).unwrap(), Identity, w_a.clone()).unwrap();
        let (critic_rate, actor_rate) = (a1, a2);
        for (critic, expected, first, fastest) in [
            (
                Critic::Gradient { critic_rate, actor_rate, coupling },
                gradient,
                0.0,
                f64::max(a1 / 4.0, a2 * coupling),
            ),
            (
                Critic::LeastSquares {
                    critic_rate,
                    actor_rate,
                    forgetting: 0.02,
                    covariance: 0.01,
                    hold: 5.0,
                },
                least_squares,
                0.01,
                10.0 * f64::max(a1, a2),
            ),
        ] {
            let learner = ActorCritic::new(actor.clone(), critic).unwrap();
            let (gain, rate) = learner.eval(&state, &at);
            assert_near((-gain * z).as_slice(), u.as_slice(), 1e-10);
            assert_near(&numbers(&rate), &numbers(&expected), 1e-8);
            prop_assert_eq!(
                learner.start(&at).unwrap().critic_covariance,
                DMatrix::identity(count, count) * first
            );
            assert_resolves(learner.longest_step(), fastest);
        }
    }

    /// The kernel need not be symmetric.
    #[test]
    fn an_actor_in_momentum_coordinates_is_greedy_for_its_value(phase in 0.0..100.0_f64) {
        let (arm, kernel, x) =
            (upright(Link::REAL_ARM), wave(&Matrix4::zeros(), phase), wave(&START, 2.0 * phase));
        let value = |x: Vector4<f64>| {
            let mass = |q| arm.mass_matrix(&q);
            let v =
                mass(vector![0.0, 0.0]).try_inverse().unwrap() * mass(x.xy()) * vector![x.z, x.w];
            let xi = vector![x.x, x.y, v.x, v.y];
            xi.dot(&(kernel * xi))
        };
        let slope = Vector4::from_fn(|i, _| {
            (value(x + Vector4::ith(i, 1e-5)) - value(x - Vector4::ith(i, 1e-5))) / 2e-5
        });
        let actor =
            Actor::<_, _, _, U10, _>::from_kernel(arm_cost(), Momentum::new(arm).unwrap(), &kernel)
                .unwrap();
        let at = NominalModel(arm).recall(0.0, &x, &Vector4::zeros().goal());
        let u = -actor.eval(&actor.start(&at).unwrap(), &at).0 * x;
        assert_near(u.as_slice(), (at.model.b.tr_mul(&slope) * -0.5).as_slice(), 1e-5);
    }

    #[test]
    fn the_published_law_moves_its_model_and_reports_it(seed: u64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let [x, x_r, goal] = [(); 3].map(|()| column(random, n));
        let (gain, present, near) =
            (matrix(random, m, n), column(random, m), positive_definite(random, n));
        let striatum =
            LyapunovStriatum::new(DMatrix::identity(n, n), DMatrix::identity(m, m)).unwrap();
        let law = linear_law(&problem, striatum.with_initial_gain(gain.clone()).unwrap());
        let (mut state, free) = (law.start(&x_r, &goal).unwrap(), Bounds::none());
        let (a, b, k, now) =
            (problem.model.a(), problem.model.b(), &problem.optimum.gain, at(&x, &goal, &free));
        let holding = -b.tr_mul(b).try_inverse().unwrap() * b.tr_mul(&(a * &goal));
        let u_r = &holding - k * (&x_r - &goal);
        state.neocortex.riccati_kernel += near * 0.01;

        let (u, rate) = law.eval(&state, now);
        assert_near(u.as_slice(), (holding - gain * (&x - &goal)).as_slice(), 1e-9);
        assert_near(rate.model_state.as_slice(), (a * &x_r + b * &u_r).as_slice(), 1e-7);
        let trailing = (&problem.optimum.solution - &state.neocortex.riccati_kernel) / 0.05;
        assert_near(rate.neocortex.riccati_kernel.as_slice(), trailing.as_slice(), 1e-6);
        assert_resolves(law.longest_step(), 20.0);
        assert_near(&signal(&law, &state, now, "model_command"), u_r.as_slice(), 1e-7);
        assert_near(&signal(&law, &state, now, "model_gain"), k.as_slice(), 1e-7);
        assert_near(&signal(&law, &state, now, "model_error"), (&x - x_r).as_slice(), 1e-14);

        // Without an augmented state there is no gain to preset.
        let before = state.clone();
        law.take_over(&mut state, now, &present);
        prop_assert_eq!(state, before);
    }

    #[test]
    fn the_augmented_law_follows_a_moving_target_and_takes_over(phase in 0.0..100.0_f64) {
        let (law, x, r) = (arm_law(1e6), wave(&START, phase), wave(&origin(0.0), 3.0 * phase));
        let (mut state, free, present) =
            (law.start(&x, &r).unwrap(), Bounds::none(), wave(&LIMIT, phase));
        state.striatum.adapted_gain = wave(&state.striatum.adapted_gain, phase);
        let now = at(&x, &r, &free);
        law.take_over(&mut state, now, &present);
        assert_near(law.output(&state, now).as_slice(), present.as_slice(), 1e-10);
        // The policy starts from zero, so the model falls freely.
        let falling = upright(Link::REFERENCE_ARM).rate(0.0, &x, &vector![0.0, 0.0]);
        assert_near(law.eval(&state, now).1.model_state.as_slice(), falling.as_slice(), 1e-10);
    }

    #[test]
    fn the_migrated_policy_holds_and_fades_its_boost(
        seed: u64, bound in 0.0..2.0_f64, layer in 0.1..3.0_f64,
    ) {
        let mut problem = Problem::new(seed);
        let [x, goal] = [(); 2].map(|()| column(&mut problem.random, problem.states));
        let (model, k, free) =
            (NominalModel(problem.model.clone()), &problem.optimum.gain, Bounds::none());
        let (holding, v) = (model.recall(0.0, &x, &goal.goal()).holding_input(), k * (&goal - &x));
        let plain = Migrated::new(model, FixedGain::new(k.clone()).unwrap());
        let boost = bound / f64::max(v.norm(), layer);
        for (law, boost) in
            [(plain.clone(), 0.0), (plain.with_worst_case(bound, layer).unwrap(), boost)]
        {
            let u = law.output(&law.start(&x, &goal).unwrap(), at(&x, &goal, &free));
            assert_near(u.as_slice(), (&holding + &v * (1.0 + boost)).as_slice(), 1e-12);
            prop_assert_eq!(law.longest_step(), f64::INFINITY);
        }
    }

    #[test]
    fn the_holding_input_is_least_squares_even_with_idle_or_redundant_inputs(
        seed: u64, m in 1..5_usize,
    ) {
        let random = &mut Random::new(seed, 0);
        let useful = positive_definite(random, 6).columns(0, m).into_owned();
        let mut b = useful.clone().insert_columns(m, 2, 0.0);
        b.set_column(m + 1, &(useful.column(0) * 2.0));
        let model = Coefficients { a: DMatrix::zeros(6, 6), b, offset: column(random, 6) };
        let recall = Recall { time: 0.0, coordinates: Vector::zeros(6), model };
        let u = recall.holding_input();
        prop_assert!(useful.tr_mul(&recall.model.rate(&recall.coordinates, &u)).amax() < 1e-9);
        prop_assert!(u[m] == 0.0 && u.amax() < 10.0);
    }

    #[test]
    fn the_augmented_state_decays_as_set(
        initial in 1.0..3.0_f64, decay in 0.1..2.0_f64, time in 0.0..3.0_f64,
    ) {
        let model =
            AugmentedModel::new(upright(Link::REAL_ARM)).with_decay(initial, decay, 0.5).unwrap();
        let recall = model.recall(time, &START, &START.goal());
        let y = f64::max(initial * f64::exp(-decay * time), 0.5);
        let rate = recall.model.rate(&recall.coordinates, &LIMIT);
        assert_near(&[recall.coordinates[4], rate[4]], &[y, -decay * y], 1e-14);
        prop_assert!(model.with_decay(0.4, decay, 0.5).is_err());
    }
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn training_is_the_online_law_on_the_shaken_model(seed: u64, amplitude in 0.1..2.0_f64) {
        let mut problem = Problem::new(seed);
        let (m, x) = (problem.inputs, column(&mut problem.random, problem.states));
        let frequencies = &[&[0.7, 9.0][..], &[2.0], &[3.0, 4.0, 5.0]][..m];
        let (learner, model) = (learner(&problem, GRADIENT), NominalModel(problem.model.clone()));
        let origin = (&x * 0.0).goal();
        let rate = |t: f64, (x, state): &(Vector, ActorCriticState<f64, Dyn>)| {
            let (gain, learning) = learner.eval(state, &model.recall(t, x, &origin));
            let probe =
                Vector::from_fn(m, |i, _| frequencies[i].iter().map(|w| (w * t).sin()).sum());
            (problem.model.rate(t, x, &(probe * amplitude - gain * x)), learning)
        };
        let mut state = (x.clone(), learner.start(&model.recall(0.0, &x, &origin)).unwrap());
        for t in (0..40).map(|k| f64::from(k) * 0.005) {
            state = FixedStep::Rk4.step(rate, t, &state, 0.005);
        }
        let training = Training { frequencies, amplitude, duration: 0.2, step: 0.00501 };
        let learnt = learner.train(problem.model, &x, training).unwrap();
        assert_near(learnt.weights().as_slice(), state.1.actor_weights.as_slice(), 1e-10);
    }

    /// The model is exact, so at constant speed nothing is left for the feedback.
    #[test]
    fn the_model_runs_ahead_of_a_ramp_by_the_delay(
        delay in 0.0..0.04_f64, speed in -1.0..1.0_f64, share in 0.5..2.0_f64,
    ) {
        let model = Linear::new(dmatrix![0.0, 1.0; 0.0, -0.5], dmatrix![0.0; 2.0]).unwrap();
        let cost = Cost::diagonal(dvector![100.0, 1.0], dvector![0.01]).unwrap();
        let setup = Setup { delay, ..Setup::new(0.01) };
        let law = Controller::new(model, cost, &Bounds::symmetric(dvector![50.0]).unwrap(), setup)
            .unwrap();
        assert_near(&[law.bandwidth()], &[1.0 / (2.0 * delay + 0.01)], 1e-12);
        let ramp = |t: f64| Goal { state: dvector![speed * t, speed], rate: dvector![speed, 0.0] };
        let (mut runner, h) = (law.sampled().unwrap(), 0.01 * share);
        for k in 0..=600 {
            let goal = ramp(f64::from(k) * h);
            runner.step_after(h, &goal.state, &goal).unwrap();
        }
        let (state, end, free) = (runner.state().unwrap(), ramp(600.0 * h), Bounds::none());
        assert_near(state.model_state.as_slice(), end.state.as_slice(), 1e-7);
        assert_near(state.model_ahead.as_slice(), ramp(600.0 * h + delay).state.as_slice(), 1e-7);
        assert_near(state.striatum.model_command.as_slice(), &[speed / 4.0], 1e-7);
        let off = end.state.add_scalar(1.0);
        assert_near(
            &signal(runner.law(), state, at(&off, &end, &free), "model_error"),
            &[1.0; 2],
            1e-6,
        );
    }
}

#[test]
fn freezing_keeps_what_a_critic_has_learnt_under_either_law() {
    let problem = Problem::new(0x400);
    let (model, policy) = (NominalModel(problem.model.clone()), learner(&problem, LEAST_SQUARES));
    let (x, eye) = (&Vector::zeros(3), |n| DMatrix::identity(n, n));
    let migrated = Migrated::new(model.clone(), policy.clone());
    let before = migrated.start(x, &x.goal()).unwrap();
    let mut after = wave(&before, 1.0);
    migrated.keep_learnt(&before, &mut after);
    assert_eq!(after, before);
    assert_eq!(migrated.longest_step(), policy.longest_step());

    let published = Published::new(model, policy, LyapunovStriatum::new(eye(3), eye(2)).unwrap());
    let before = published.start(x, x).unwrap();
    let mut after = wave(&before, 1.0);
    published.keep_learnt(&before, &mut after);
    assert_eq!(after.neocortex, before.neocortex);
}

#[test]
fn a_model_without_a_policy_says_why() {
    let policy =
        |weight| AlgebraicRiccati::new(Cost::new(dmatrix![weight], dmatrix![1.0]).unwrap());
    let at = |a: f64, b: f64| {
        let model = Coefficients { a: dmatrix![a], b: dmatrix![b], offset: dvector![0.0] };
        Recall { time: 0.0, coordinates: dvector![0.0], model }
    };
    let refusal = |weight, a, b| policy(weight).start(&at(a, b)).unwrap_err().to_string();
    assert!(refusal(1.0, f64::NAN, 1.0).contains("not finite"));
    assert!(refusal(1.0, 1.0, 0.0).contains("cannot stabilise"));
    assert!(refusal(0.0, 0.0, 1.0).contains("give every drifting state a weight"));
    let state = policy(1.0).start(&at(1.0, 1.0)).unwrap();
    assert!(policy(1.0).eval(&state, &at(1.0, 0.0)).0[0].is_nan());
}

#[test]
fn a_target_or_a_bandwidth_is_refused_just_past_its_bound() {
    let motion = Motion::rest(dvector![0.0, 0.0]);
    let fits = |states| Target::<f64, Dyn>::check_size(&motion, states).is_ok();
    assert_eq!([2, 4, 5, 6].map(fits), [false, true, false, false]);
    let accepted = |bandwidth| {
        let setup =
            Setup { period: 0.5, delay: 0.25, model_error: 1.0, bandwidth: Some(bandwidth) };
        let (arm, limits) = (upright(Link::REAL_ARM), Bounds::symmetric(LIMIT).unwrap());
        ArmController::new(arm, arm_cost(), &limits, setup).map_err(|error| error.to_string()).err()
    };
    assert_eq!(accepted(1.99), None);
    assert!(
        [0.0, 2.0]
            .map(accepted)
            .iter()
            .all(|error| error.as_ref().unwrap().contains("bandwidth is"))
    );
}

proptest! {
    /// The model is discretised by the trapezoidal rule, over at least the nominal period.
    #[test]
    fn the_plan_is_one_step_of_the_discrete_riccati_recursion(seed: u64, elapsed in 0.01..0.2_f64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let (s, r, p) = (
            positive_definite(random, n),
            positive_definite(random, m),
            positive_definite(random, n),
        );
        let (cost, limits) = (
            Cost::new(s.clone(), r.clone()).unwrap(),
            Bounds::symmetric(Vector::repeat(m, 0.1)).unwrap(),
        );
        let law = Controller::new(problem.model.clone(), cost, &limits, Setup::new(0.1)).unwrap();
        let (x, origin) =
            (column(random, n), Goal { state: Vector::zeros(n), rate: Vector::zeros(n) });
        let mut state = law.start(&x, &origin).unwrap();
        assert_near(state.riccati_kernel.as_slice(), (&s * 0.1).as_slice(), 1e-14);
        state.riccati_kernel = p.clone();
        let next = advanced(&law, &state, [&x, &x], (&origin, &Vector::zeros(m)), elapsed);

        let (h, identity) = (elapsed.max(0.1), DMatrix::identity(n, n));
        let implicit = (&identity - problem.model.a() * (h / 2.0)).try_inverse().unwrap();
        let (a, b) = (
            &implicit * (identity + problem.model.a() * (h / 2.0)),
            implicit * problem.model.b() * h,
        );
        let gain = (r * h + b.tr_mul(&p) * &b).try_inverse().unwrap() * b.tr_mul(&p) * &a;
        let (closed, z) = (&a - b * &gain, x + state.model_rate * elapsed);
        assert_near(
            next.riccati_kernel.as_slice(),
            (a.tr_mul(&p) * &closed + s * h).as_slice(),
            1e-9,
        );
        assert_near(next.striatum.model_command.as_slice(), (-gain * &z).as_slice(), 1e-9);
        assert_near(next.model_rate.as_slice(), ((closed * &z - z) / h).as_slice(), 1e-9);
    }
}
