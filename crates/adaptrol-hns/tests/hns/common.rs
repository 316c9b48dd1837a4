use adaptrol_core::{Bounds, Motion};
use adaptrol_hns::{Controller, Cost, Setup, hippocampus::NominalModel};
use adaptrol_plants::{Linear, Link, TwoLinkArm};
use adaptrol_sim::Random;
use nalgebra::{DMatrix, DVector, Dyn, U2, U4, Vector2, Vector4, vector};
use proptest::prelude::*;

/// Fewer cases, for properties that simulate.
pub fn few() -> ProptestConfig {
    ProptestConfig::with_cases(ProptestConfig::default().cases / 16)
}

pub fn matrix(random: &mut Random, rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| random.uniform(-1.0, 1.0))
}

pub fn column(random: &mut Random, rows: usize) -> DVector<f64> {
    DVector::from_fn(rows, |_, _| random.uniform(-1.0, 1.0))
}

pub fn positive_definite(random: &mut Random, size: usize) -> DMatrix<f64> {
    let root = matrix(random, size, size);
    root.tr_mul(&root) + DMatrix::identity(size, size) * 0.5
}

/// A linear model with its cost and optimal policy.
pub struct Problem {
    pub random: Random,
    pub model: Linear<f64, Dyn, Dyn>,
    pub cost: Cost<f64, Dyn, Dyn>,
    pub optimum: adaptrol_riccati::Regulator<f64, Dyn, Dyn>,
    pub states: usize,
    pub inputs: usize,
}

impl Problem {
    /// Up to five states: chains of integrators, one per input, with any drift along the inputs.
    /// So it is always well controllable, and often unstable.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed, 0);
        let inputs = 1 + seed as usize % 3;
        let states = inputs + (seed >> 8) as usize % 3;
        let mut b = DMatrix::zeros(states, inputs);
        b.rows_mut(states - inputs, inputs).copy_from(&positive_definite(&mut random, inputs));
        let chains = DMatrix::from_fn(states, states, |i, j| f64::from(j == i + inputs));
        let a = chains + &b * matrix(&mut random, inputs, states);
        let (s, r) =
            (positive_definite(&mut random, states), positive_definite(&mut random, inputs));
        let optimum = adaptrol_riccati::lqr(&a, &b, &s, &r).unwrap();
        let (model, cost) = (Linear::new(a, b).unwrap(), Cost::new(s, r).unwrap());
        Self { random, model, cost, optimum, states, inputs }
    }
}

pub const START: Vector4<f64> = vector![1.0, 0.5, 0.0, 0.0];
pub const NOISE: Vector4<f64> = vector![1e-5, 1e-5, 1e-3, 1e-3];
pub const LIMIT: Vector2<f64> = vector![60.0, 30.0];

pub fn upright(links: [Link; 2]) -> TwoLinkArm {
    TwoLinkArm::new(links).unwrap().with_gravity(9.81).unwrap()
}

pub fn arm_cost() -> Cost<f64, U4, U2> {
    Cost::diagonal(vector![100.0, 100.0, 10.0, 10.0], vector![1.0, 1.0]).unwrap()
}

pub fn origin(_: f64) -> Motion<f64, U2> {
    Motion::rest(Vector2::zeros())
}

pub type ArmController = Controller<f64, U4, U2, NominalModel<TwoLinkArm>, Motion<f64, U2>>;

pub fn arm_controller(model: TwoLinkArm, setup: Setup) -> ArmController {
    Controller::new(model, arm_cost(), &Bounds::symmetric(LIMIT).unwrap(), setup).unwrap()
}
