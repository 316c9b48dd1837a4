pub use crate::laws::{at, distance, numbers, signal};
use adaptrol_core::{DiscreteLaw, FixedStep, Law, Sampled, State};
use adaptrol_mann::{Envelope, Layout, ReferenceModel, Weights};
use nalgebra::{DMatrix, DVector, Dyn};
use proptest::prelude::ProptestConfig;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;

pub type AnyWeights = Weights<f64, Dyn, Dyn, Dyn, Dyn>;
pub type AnyModel = ReferenceModel<f64, Dyn, Dyn>;

/// For properties that simulate a loop.
pub fn few() -> ProptestConfig {
    ProptestConfig::with_cases((ProptestConfig::default().cases / 16).max(1))
}

/// Numbers drawn uniformly from `(−1, 1)`.
pub struct Draw(ChaCha8Rng);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn number(&mut self) -> f64 {
        self.0.random_range(-1.0..1.0)
    }

    pub fn vector(&mut self, size: usize) -> DVector<f64> {
        DVector::from_fn(size, |_, _| self.number())
    }

    pub fn matrix(&mut self, rows: usize, columns: usize) -> DMatrix<f64> {
        DMatrix::from_fn(rows, columns, |_, _| self.number())
    }

    pub fn like<S: State<Scalar = f64>>(&mut self, template: &S) -> S {
        template.clone().combined([], |_, []| self.number())
    }

    pub fn weights(&mut self, [inputs, neurons, outputs, slots]: [usize; 4]) -> AnyWeights {
        self.like(&Weights::random(Dyn(inputs), Dyn(outputs), layout(neurons, slots)).unwrap())
    }

    /// Coupled masses, each with an input, on springs and dampers of either sign.
    pub fn mechanism(&mut self, masses: usize) -> (DMatrix<f64>, DMatrix<f64>) {
        let (mut a, mut b) =
            (DMatrix::zeros(2 * masses, 2 * masses), DMatrix::zeros(2 * masses, masses));
        a.view_mut((0, masses), (masses, masses)).fill_with_identity();
        a.rows_mut(masses, masses).copy_from(&(self.matrix(masses, 2 * masses) / masses as f64));
        let coupling = self.matrix(masses, masses) * (0.4 / masses as f64);
        b.rows_mut(masses, masses).copy_from(&(DMatrix::identity(masses, masses) + coupling));
        (a, b)
    }
}

pub fn layout(neurons: usize, slots: usize) -> Layout<Dyn, Dyn> {
    Layout { neurons: Dyn(neurons), slots: Dyn(slots), seed: 0 }
}

/// A model whose reference is a set-point for the positions.
pub fn positioning(a: &DMatrix<f64>, b: &DMatrix<f64>) -> AnyModel {
    let positions = DMatrix::identity(b.ncols(), a.nrows());
    ReferenceModel::builder(a.clone(), b.clone()).tracking(positions).build().unwrap()
}

pub const PERIOD: f64 = 0.01;

/// Ranges of one, at 100 Hz with `delay` samples of delay.
pub fn envelope(states: usize, unknowns: usize, delay: usize) -> Envelope<f64, Dyn, Dyn> {
    Envelope {
        period: PERIOD,
        delay: delay as f64 * PERIOD,
        state_range: DVector::repeat(states, 1.0),
        uncertainty: DVector::repeat(unknowns, 1.0),
    }
}

/// A sampled loop around a plant whose whole state is measured.
pub struct Rig<L: Law> {
    pub controller: Sampled<L>,
    pub x: DVector<f64>,
    pub time: f64,
    /// Samples of delay.
    pub delay: usize,
    /// The largest measurement error.
    pub noise: f64,
    sent: VecDeque<L::Command>,
    draw: Draw,
}

impl<L: DiscreteLaw<Scalar = f64, Measurement = DVector<f64>>> Rig<L> {
    pub fn new(controller: Sampled<L>, states: usize) -> Self {
        let (x, sent) = (DVector::zeros(states), VecDeque::new());
        Self { controller, x, time: 0.0, delay: 0, noise: 0.0, sent, draw: Draw::new(1) }
    }

    /// Runs for `seconds`, and returns the state at each sample.
    pub fn run(
        &mut self,
        seconds: f64,
        reference: impl Fn(f64) -> L::Reference,
        plant: impl Fn(&DVector<f64>, &L::Command) -> DVector<f64>,
    ) -> Vec<DVector<f64>> {
        let period = self.controller.period();
        let step = |_| {
            let y = &self.x + self.draw.vector(self.x.len()) * self.noise;
            self.sent.push_back(self.controller.step(&y, &reference(self.time)).unwrap());
            while self.sent.len() > self.delay + 1 {
                self.sent.pop_front();
            }
            let rate = |_, x: &DVector<f64>| plant(x, &self.sent[0]);
            self.x = FixedStep::Rk4.step(rate, 0.0, &self.x, period);
            self.time += period;
            self.x.clone()
        };
        (0..(seconds / period).round() as usize).map(step).collect()
    }
}
