//! What the driver and the Rust workers share: the messages between them, the clock and the models.
//!
//! The driver sends each [`Job`] to every worker as a line of JSON. A worker answers with one line:
//! a [`Timing`] for each of its contestants that can do the job.

mod closed_loop;
pub mod models;
pub mod systems;

pub use closed_loop::control_steps;

use anyhow::Result;
use cpu_time::ThreadTime;
use nalgebra::{DMatrix, DefaultAllocator, Dim, OMatrix, allocator::Allocator};
use serde::{Deserialize, Serialize};
use std::hint::black_box;
use std::io::stdin;

/// What is to be computed, and the matrices of each instance.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case", tag = "name")]
pub enum Task {
    /// X from A, B, Q and R.
    Care,
    /// X from A, B, Q and R.
    Dare,
    /// X of AᵀX + XA + Q = 0, from A and Q.
    Lyapunov,
    /// X of AX + XB = Q, from A, B and Q.
    Sylvester,
    /// The final state, from the initial state and the span.
    Ode { system: systems::System, tolerance: f64 },
    /// The final state of a flight, from [`models::flight_numbers`]. Instance `i` has seed `i`.
    Ensemble,
    /// The acceleration without friction, from q, q̇ and τ.
    Dynamics { urdf: String },
    /// Each command of the published experience inference, from the model and the measurements.
    /// The model is a [`models::chain_table`], or the two-link arm's a, b, d, h₁ and h₂.
    Inference,
    /// Each command of the published MRAC, from [`models::flight_numbers`] and the measurements.
    Mrac,
}

/// One task on several inputs of the same size.
#[derive(Debug, Deserialize, Serialize)]
pub struct Job {
    pub task: Task,
    pub instances: Vec<Vec<Columns>>,
    /// The CPU time that each contestant may spend. It solves each instance at least once.
    pub budget: f64,
}

/// A matrix, as a list of its columns.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Columns(pub Vec<Vec<f64>>);

impl Columns {
    pub fn new<R: Dim, C: Dim>(matrix: &OMatrix<f64, R, C>) -> Self
    where
        DefaultAllocator: Allocator<R, C>,
    {
        Self(matrix.as_slice().chunks(matrix.nrows()).map(Vec::from).collect())
    }

    pub fn rows(&self) -> usize {
        self.0[0].len()
    }

    pub fn dynamic(&self) -> DMatrix<f64> {
        self.matrix()
    }

    pub fn matrix<R: Dim, C: Dim>(&self) -> OMatrix<f64, R, C>
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let (rows, columns) = (R::from_usize(self.rows()), C::from_usize(self.0.len()));
        OMatrix::from_fn_generic(rows, columns, |i, j| self.0[j][i])
    }
}

/// One contestant's result.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Timing {
    pub name: String,
    /// The mean over the instances, in the fastest pass.
    pub seconds: f64,
    /// The answers to all instances, end to end, with matrices column by column.
    pub answers: Vec<f64>,
}

impl Job {
    /// Times `solve` on each of `inputs`. Turning its results into `numbers` is not timed.
    pub fn time<I, O, E>(
        &self,
        name: &str,
        inputs: &[I],
        solve: impl Fn(&I) -> Result<O, E>,
        numbers: impl Fn(O) -> Vec<f64>,
    ) -> Result<Timing>
    where
        anyhow::Error: From<E>,
    {
        let start = ThreadTime::now();
        let answers = inputs.iter().map(&solve).collect::<Result<Vec<_>, E>>()?;
        let mut seconds = start.elapsed().as_secs_f64();
        if seconds < self.budget {
            let pass = || inputs.iter().for_each(|input| _ = black_box(&solve(black_box(input))));
            seconds = least_time(self.budget, pass);
        }
        let answers = answers.into_iter().flat_map(numbers).collect();
        Ok(Timing { name: name.into(), seconds: seconds / self.instances.len() as f64, answers })
    }
}

/// The least CPU time of `work` within a `budget` of seconds. Short work is timed in batches that
/// dwarf the cost of reading the clock.
pub fn least_time(budget: f64, mut work: impl FnMut()) -> f64 {
    const SHORTEST_BATCH: f64 = 2e-4;
    let (mut least, mut spent, mut repeats) = (f64::INFINITY, 0.0, 1_u32);
    while spent < budget {
        let start = ThreadTime::now();
        (0..repeats).for_each(|_| work());
        let batch = start.elapsed().as_secs_f64();
        (least, spent) = (least.min(batch / f64::from(repeats)), spent + batch);
        if batch < SHORTEST_BATCH {
            repeats *= 2;
        }
    }
    least
}

/// Answers the driver's jobs until it hangs up.
pub fn serve(answer: impl Fn(&Job) -> Result<Vec<Timing>>) -> Result<()> {
    for line in stdin().lines() {
        println!("{}", serde_json::to_string(&answer(&serde_json::from_str(&line?)?)?)?);
    }
    Ok(())
}

/// A time to three digits, with its unit.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", adaptrol_report::significant(seconds / scale, 3))
}
