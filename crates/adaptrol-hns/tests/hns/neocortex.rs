use crate::common::*;
use adaptrol_core::{Error, FixedStep, State};
use adaptrol_hns::hippocampus::{AugmentedModel, Hippocampus, NominalModel, Recall};
use adaptrol_hns::neocortex::*;
use adaptrol_hns::{Goal, Target};
use adaptrol_plants::Link;
use adaptrol_sim::Random;
use nalgebra::{DMatrix, DVector, Dyn, U4, Vector2, Vector4};
use proptest::prelude::*;

pub fn somewhere(problem: &mut Problem) -> Recall<f64, Dyn, Dyn> {
    let x = column(&mut problem.random, problem.states);
    NominalModel(problem.model.clone()).recall(20.0, &x, &(&x * 0.0).goal())
}

fn optimal_actor(problem: &Problem) -> Actor<f64, Dyn, Dyn, Dyn, Identity> {
    Actor::from_kernel(problem.cost.clone(), Identity, &problem.optimum.solution).unwrap()
}

fn first_gain(policy: &impl Neocortex<f64, Dyn, Dyn>, at: &Recall<f64, Dyn, Dyn>) -> DMatrix<f64> {
    policy.eval(&policy.start(at).unwrap(), at).0
}

pub const GRADIENT: Critic =
    Critic::Gradient { critic_rate: 50.0, actor_rate: 1.0, coupling: 50.0 };
pub const LEAST_SQUARES: Critic = Critic::LeastSquares {
    critic_rate: 2.0,
    actor_rate: 0.2,
    forgetting: 0.1,
    covariance: 1e6,
    hold: 5.0,
};

proptest! {
    #[test]
    fn every_policy_gives_the_lqr_gain_at_the_optimum(seed: u64) {
        let mut problem = Problem::new(seed);
        let at = somewhere(&mut problem);
        let (cost, optimum) = (&problem.cost, &problem.optimum);
        let settled = DifferentialRiccati::new(cost.clone());
        let gains = [
            first_gain(&settled.with_initial_kernel(optimum.solution.clone()).unwrap(), &at),
            first_gain(&AlgebraicRiccati::new(cost.clone()), &at),
            first_gain(&optimal_actor(&problem), &at),
            first_gain(&FixedGain::new(optimum.gain.clone()).unwrap(), &at),
        ];
        for gain in gains {
            prop_assert!((gain - &optimum.gain).norm() < 1e-8 * optimum.gain.norm());
        }
    }

    #[test]
    fn the_critic_rests_at_the_optimum_and_otherwise_shrinks_the_bellman_error(seed: u64) {
        let mut problem = Problem::new(seed);
        let (at, actor) = (somewhere(&mut problem), optimal_actor(&problem));
        for critic in [GRADIENT, LEAST_SQUARES] {
            let learner = ActorCritic::new(actor.clone(), critic).unwrap();
            let mut state = learner.start(&at).unwrap();
            let rate = learner.eval(&state, &at).1;
            prop_assert!(rate.critic_weights.norm() < 1e-6 * actor.weights().norm());
            prop_assert_eq!(&rate.critic_covariance.transpose(), &rate.critic_covariance);

            let error = column(&mut problem.random, actor.weights().len());
            state.critic_weights += &error;
            prop_assert!(learner.eval(&state, &at).1.critic_weights.dot(&error) < 1e-9);
        }
    }

    #[test]
    fn the_momentum_chart_is_its_own_derivative(x: [i8; 4], along: [i8; 4]) {
        let [x, along] = [x, along].map(|v| Vector4::from(v).map(|v| f64::from(v) / 50.0));
        let momentum = Momentum::new(upright(Link::REAL_ARM)).unwrap();
        let chart = |x: &Vector4<f64>| -> Chart<f64, U4> { momentum.chart(x) };
        let xi = |h: f64| chart(&(x + along * h)).transform * (x + along * h);
        prop_assert!(((xi(1e-5) - xi(-1e-5)) / 2e-5 - chart(&x).jacobian * along).norm() < 1e-6);
    }

    #[test]
    fn both_hippocampi_describe_the_same_motion(seed: u64, time in 0.0..2e4) {
        use adaptrol_core::{Manipulator, Plant};
        let mut random = Random::new(seed, 0);
        let mut draw = || Vector4::from_fn(|_, _| random.uniform(-2.0, 2.0));
        let (x, u, goal) = (draw(), draw().xy(), Goal { state: draw(), rate: draw() });
        let arm = upright(Link::REAL_ARM);
        let wanted = arm.rate(0.0, &x, &u) - goal.rate;

        let plain = NominalModel(arm).recall(time, &x, &goal);
        prop_assert!((plain.model.rate(&plain.coordinates, &u) - wanted).norm() < 1e-10);
        let augmented = AugmentedModel::new(arm).recall(time, &x, &goal);
        let rate = augmented.model.rate(&augmented.coordinates, &u);
        prop_assert!((rate.fixed_rows::<4>(0) - wanted).norm() < 1e-10);
        prop_assert!((augmented.coordinates[4] - (0.1 * (-1e-4 * time).exp()).max(0.05)).abs() < 1e-15);
        prop_assert_eq!(augmented.holding_input(), Vector2::zeros());

        let holding = NominalModel(arm).recall(time, &x, &Vector4::zeros().goal()).holding_input();
        prop_assert!((holding - arm.gravity_torque(&x.xy())).norm() < 1e-8);
    }
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn the_differential_riccati_equation_settles_on_the_algebraic_solution(seed: u64) {
        let mut problem = Problem::new(seed);
        let (at, policy) = (somewhere(&mut problem), DifferentialRiccati::new(problem.cost.clone()));
        let rate = |_, state: &RiccatiState<f64, Dyn>| policy.eval(state, &at).1;
        let mut state = policy.start(&at).unwrap();
        for _ in 0..5000 {
            state = FixedStep::Rk4.step(rate, 0.0, &state, 0.01);
        }
        let optimum = &problem.optimum.solution;
        prop_assert!((state.riccati_kernel - optimum).norm() < 1e-6 * optimum.norm());
    }
}

const SHAKING: Training = Training {
    frequencies: &[&[0.7, 1.9, 4.3], &[1.1, 2.9, 6.1]],
    amplitude: 1.0,
    duration: 100.0,
    step: 0.01,
};

#[test]
fn training_finds_the_optimum_of_a_two_input_model_from_a_poor_policy() {
    let problem = Problem::new(0x400);
    assert_eq!((problem.states, problem.inputs), (3, 2));
    let poor = &problem.optimum.solution * 2.0;
    let actor = Actor::<_, _, _, Dyn, _>::from_kernel(problem.cost.clone(), Identity, &poor);
    let learner = ActorCritic::new(actor.unwrap(), LEAST_SQUARES).unwrap();
    let learnt = learner.train(problem.model.clone(), &DVector::zeros(3), SHAKING).unwrap();
    let optimum = optimal_actor(&problem);
    assert!((learnt.weights() - optimum.weights()).norm() < 1e-4 * optimum.weights().norm());
}

#[test]
fn forgetting_does_not_wind_up_at_rest() {
    let mut problem = Problem::new(0x400);
    let mut at = somewhere(&mut problem);
    at.coordinates.fill(0.0);
    let learner = ActorCritic::new(optimal_actor(&problem), LEAST_SQUARES).unwrap();
    let mut state = learner.start(&at).unwrap();
    for _ in 0..10_000 {
        state = state.clone().advanced(1.0, &learner.eval(&state, &at).1);
    }
    assert!((1e9..2e10).contains(&state.critic_covariance.max()));
}

#[test]
fn bad_training_is_refused_by_name() {
    let problem = Problem::new(0x400);
    let actor = optimal_actor(&problem);
    let train = |states, training| {
        let learner = ActorCritic::new(actor.clone(), GRADIENT).unwrap();
        learner.train(problem.model.clone(), &DVector::repeat(states, 1.0), training).unwrap_err()
    };
    let says = |error: Error, word| assert!(error.to_string().contains(word), "{error}");
    says(train(2, SHAKING), "is 2×1, but must be 3×1");
    says(train(3, Training { frequencies: &[&[1.0]], ..SHAKING }), "rows of frequencies");
    says(train(3, Training { step: 1e-300, ..SHAKING }), "training steps");
    says(train(3, Training { amplitude: f64::NAN, ..SHAKING }), "amplitude");
    says(train(3, Training { step: 5.0, duration: 1e4, ..SHAKING }), "diverged at t =");
    says(Actor::new(problem.cost.clone(), Identity, DVector::zeros(5)).unwrap_err(), "weights");
    let forgetful = Critic::LeastSquares {
        critic_rate: 1.0,
        actor_rate: 1.0,
        forgetting: 0.2,
        covariance: 1.0,
        hold: 0.0,
    };
    says(ActorCritic::new(actor, forgetful).unwrap_err(), "forgetting");
}
