//! The learning hippocampus against the textbook Kalman filter, on a model simple enough to check
//! by hand.

use crate::common::*;
use crate::laws::*;
use adaptrol_core::{Bounds, Coefficients, Error, Law, MomentumForm, Regressor, Sdc};
use adaptrol_hns::{Controller, Cost, Setup, hippocampus::LearningModel};
use adaptrol_sim::Random;
use nalgebra::{DMatrix, DVector, Dyn, dvector};
use proptest::prelude::*;

type Vector = DVector<f64>;

/// Like drives, each with `u = θ₀ ẋ + 2 θ₁ + θ₂/2 + 0.3 x`, where `0 ≤ θ₂ ≤ 1` and `θ₃` does
/// nothing.
#[derive(Clone, Debug)]
pub struct Drive(usize, Vector);

impl Drive {
    pub fn new(drives: usize, parameters: [f64; 4]) -> Self {
        Self(drives, Vector::from_column_slice(&parameters))
    }
}

impl Sdc<f64, Dyn, Dyn> for Drive {
    fn sizes(&self) -> (Dyn, Dyn) {
        (Dyn(self.0), Dyn(self.0))
    }

    fn coefficients(&self, _: &Vector) -> Coefficients<f64, Dyn, Dyn> {
        let b = DMatrix::identity(self.0, self.0) / self.1[0];
        let offset = &b * Vector::repeat(self.0, -2.0 * self.1[1] - self.1[2] / 2.0);
        Coefficients { a: &b * -0.3, b, offset }
    }
}

impl Regressor<f64, Dyn, Dyn, Dyn> for Drive {
    fn parameters(&self) -> Vector {
        self.1.clone()
    }

    fn set_parameters(&mut self, parameters: &Vector) -> Result<(), Error> {
        self.1.copy_from(parameters);
        Ok(())
    }

    fn project(&self, parameters: &mut Vector) {
        (parameters[0], parameters[2]) = (parameters[0].max(1e-3), parameters[2].clamp(0.0, 1.0));
    }

    fn regressor(&self, _: &Vector, rate: &Vector) -> DMatrix<f64> {
        DMatrix::from_fn(self.0, 4, |i, j| [rate[i], 2.0, 0.5, 0.0][j])
    }

    fn momentum_form(&self, x: &Vector) -> MomentumForm<f64, Dyn, Dyn> {
        let load = self.regressor(x, &(x * 0.0));
        MomentumForm { momentum: self.regressor(x, x) - &load, load }
    }

    fn known_input(&self, x: &Vector) -> Vector {
        x * 0.3
    }
}

type Learner = Controller<f64, Dyn, Dyn, LearningModel<f64, Dyn, Dyn, Drive>, Vector>;

const PERIOD: f64 = 0.01;
const BANDWIDTH: f64 = 20.0;
const RANGE: [f64; 2] = [30.0, 50.0];

fn learner(nominal: [f64; 4], delay: f64) -> Learner {
    let limits = Bounds::new(dvector![-10.0, -30.0], dvector![20.0, 20.0]).unwrap();
    let cost = Cost::diagonal(dvector![100.0, 100.0], dvector![1.0, 1.0]).unwrap();
    let setup = Setup { period: PERIOD, delay, model_error: 2.5, bandwidth: Some(BANDWIDTH) };
    Controller::learning(Drive::new(2, nominal), cost, &limits, setup).unwrap()
}

/// What changes the momentum, or the load of the weaker drive, by three times its usual size. That
/// of `θ₂` shrinks until it fits its range on one side.
fn usual_spread([inertia, load, boxed, _]: [f64; 4]) -> Vector {
    let usual = f64::hypot(2.0 * load + boxed / 2.0, 0.02 * RANGE[0]);
    let mut fitting = 3.0 * usual / 0.5;
    while fitting > boxed.max(1.0 - boxed) {
        fitting *= 0.7;
    }
    dvector![3.0 * inertia, 3.0 * usual / 2.0, fitting, 0.0]
}

proptest! {
    #![proptest_config(few())]

    /// The load jumps halfway, and the measurements are noisy.
    #[test]
    fn each_step_is_a_kalman_update_of_the_filtered_equations(
        seed: u64, inertia in 0.5..3.0_f64, load in -1.0..1.0_f64, boxed in 0.1..0.9_f64,
        delay in 0.0..0.03_f64,
    ) {
        let (nominal, random) = ([inertia, load, boxed, 0.7], &mut Random::new(seed, 0));
        let (law, model, mut spread) =
            (learner(nominal, delay), Drive::new(2, nominal), usual_spread(nominal));
        let law = if seed.is_multiple_of(2) {
            law
        } else {
            spread = dvector![0.5, 1e-3, 0.01, 0.0];
            law.with_parameter_spread(spread.clone()).unwrap()
        };
        let (mut x, r, mut arriving) = (column(random, 2), &dvector![0.0, 0.0], column(random, 2));
        let mut state = law.start(&x, r).unwrap();
        law.take_over(&mut state, at(&x, r, &Bounds::none()), &arriving);
        let (mut stages, mut roughness) =
            ([(); 2].map(|()| DMatrix::zeros(2, 5)), DMatrix::zeros(2, 4));
        for k in 0..400 {
            let (h, u) = (random.uniform(0.005, 0.02), wave(r, f64::from(k) * 0.03) * 5.0);
            let late = f64::min(delay / h, 1.0);
            let acting = &u * (1.0 - late) + &arriving * late;
            arriving += (&u - &arriving) * f64::min(h / delay, 1.0);
            let real =
                Drive::new(2, [inertia * 1.5, load + if k < 200 { 0.1 } else { 1.0 }, boxed, 0.0]);
            let y = &x + real.coefficients(&x).rate(&x, &acting) * h + column(random, 2) * 1e-3;
            let next = advanced(&law, &state, [&x, &y], (r, &u), h);
            let (old, new) = (&state.hippocampus, &next.hippocampus);

            // The last column is the input's side of the equation.
            let mut sides = model.regressor(&x, &((&y - &x) / h)).insert_column(4, 0.0);
            sides.set_column(4, &(acting - (&x + &y) * 0.15));
            let share = 1.0 - f64::exp(-0.15 * BANDWIDTH * h);
            stages[0] = &stages[0] * (1.0 - share) + &sides * share;
            stages[1] = &stages[1] * (1.0 - share) + &stages[0] * share;
            roughness =
                roughness * (1.0 - share) + (sides - &stages[0]).columns(0, 4).abs() * share;

            let i = (k as usize + 1) % 2;
            let (row, noise) = (
                stages[1].row(i).columns(0, 4).transpose(),
                roughness.row(i).transpose() * (0.44 * share.powf(1.5)),
            );
            let deviation =
                5e-4 * RANGE[i] + noise.component_mul(&(old.estimate.abs() + &spread)).norm();
            let error = stages[1][(i, 4)] - row.dot(&old.estimate);
            let row = row.zip_map(&noise, |y, noise| y * f64::from(y.abs() > 12.0 * noise));
            let covariance = |root: &DMatrix<f64>| {
                let root = DMatrix::from_diagonal(&spread) * root;
                &root * root.transpose()
            };
            let (mut p, mut estimate) = (covariance(&old.covariance_root), old.estimate.clone());
            let predicted = row.dot(&(&p * &row));
            let variance = predicted + deviation * deviation;
            if error * error > 25.0 * variance {
                p = covariance(&DMatrix::identity(4, 4));
                stages.iter_mut().for_each(|stage| stage.fill(0.0));
            } else if predicted >= 0.002 * deviation * deviation {
                let gain = &p * &row / variance;
                p -= &gain * gain.transpose() * variance;
                estimate = (estimate + gain * error)
                    .sup(&(&model.1 - &spread * 100.0))
                    .inf(&(&model.1 + &spread * 100.0));
            }
            assert_near(new.estimate.as_slice(), estimate.as_slice(), 1e-6);
            assert_near(covariance(&new.covariance_root).as_slice(), p.as_slice(), 1e-6);

            // The parameters follow the estimate, kept a fifth of the nominal model inside their
            // set.
            let mut surplus = estimate - &model.1 / 5.0;
            model.project(&mut surplus);
            let mut parameters = old.parameters.lerp(&(surplus + &model.1 / 5.0), share);
            model.project(&mut parameters);
            assert_near(new.parameters.as_slice(), parameters.as_slice(), 1e-6);
            (state, x) = (next, y);
        }
    }
}

proptest! {
    /// Far from its target, the model asks for all that it may.
    #[test]
    fn a_learning_model_leaves_a_tenth_of_its_room_and_always_gets_some(
        load in -20.0..15.0_f64, signs in [prop::bool::ANY; 2],
    ) {
        let x = Vector::from_fn(2, |i, _| if signs[i] { -1e3 } else { 1e3 });
        let state = learner([1.0, load, 0.0, 0.0], PERIOD).start(&x, &dvector![0.0, 0.0]).unwrap();
        let holding = 2.0 * load;
        let expected = [0, 1].map(|i| {
            let (limit, sign) = if signs[i] { (20.0, 1.0) } else { (20.0 - RANGE[i], -1.0) };
            holding + sign * f64::max(0.9 * sign * (limit - holding), 0.05 * RANGE[i])
        });
        assert_near(state.striatum.model_command.as_slice(), &expected, 1e-9);
    }
}
