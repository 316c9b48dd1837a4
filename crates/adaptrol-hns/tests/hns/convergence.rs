//! The published law in closed loop, where its theorems' assumptions hold.

use crate::common::*;
use crate::laws::*;
use crate::published::linear_law;
use adaptrol_core::Law;
use adaptrol_hns::hippocampus::NominalModel;
use adaptrol_hns::neocortex::{DifferentialRiccati, FixedGain};
use adaptrol_hns::{Published, striatum::LyapunovStriatum};
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;

proptest! {
    #![proptest_config(few())]

    /// V = eᵀ𝒫e + tr(L̃ᵀΛL̃)/γ, on a plant that may be unstable, from a gain of zero.
    #[test]
    fn the_published_law_converges_with_gains_bounded_by_its_lyapunov_function(
        seed: u64, gamma in 1.0..4.0_f64,
    ) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let (q, lambda) = (positive_definite(random, n), positive_definite(random, m) / m as f64);
        let (ideal, x, x_r) = (matrix(random, m, n), column(random, n), column(random, n));
        let b = problem.model.b() * &lambda;
        let a = &problem.optimum.closed_loop + &b * &ideal;

        let striatum = LyapunovStriatum::new(q.clone(), DMatrix::identity(m, m) * gamma).unwrap();
        let policy = FixedGain::new(problem.optimum.gain.clone()).unwrap();
        let law = Published::new(NominalModel(problem.model.clone()), policy, striatum);
        let reference = &DVector::zeros(n);
        let mut state = law.start(&x_r, reference).unwrap();
        let p = adaptrol_riccati::lyapunov(&problem.optimum.closed_loop, &q).unwrap().solution;
        state.striatum.lyapunov_kernel = p.clone();
        let path =
            closed_loop(&law, &|x, u| &a * x + &b * u, ((x, state), reference), (0.01, 2000));
        let values = path.iter().map(|(x, state)| {
            let (e, miss) = (x - &state.model_state, &state.striatum.adapted_gain - &ideal);
            [e.dot(&(&p * &e)) + miss.dot(&(&lambda * &miss)) / gamma, e.dot(&(&q * &e))]
        });
        assert_dissipates(&values.collect::<Vec<_>>(), 0.01);
    }
}

proptest! {
    #![proptest_config(fewest())]

    #[test]
    fn the_sampled_published_law_converges_to_the_continuous_one(seed: u64) {
        let mut problem = Problem::new(seed);
        let (n, m, random) = (problem.states, problem.inputs, &mut problem.random);
        let striatum =
            LyapunovStriatum::new(positive_definite(random, n), positive_definite(random, m));
        let (striatum, x, goal) = (striatum.unwrap(), column(random, n), column(random, n) * 0.1);
        let (a, b) = (problem.model.a(), problem.model.b());
        let plant = |x: &DVector<f64>, u: &DVector<f64>| a * x + b * u * 0.7;
        assert_sampling_converges(&linear_law(&problem, striatum.clone()), &plant, (&x, &goal));
        let policy = DifferentialRiccati::new(problem.cost.clone());
        let law = Published::new(NominalModel(problem.model.clone()), policy, striatum);
        assert_sampling_converges(&law, &plant, (&x, &goal));
    }
}
