//! Generated matrices, and a way in and out of the solvers' own storage, for tests of the parts.

use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::test_runner::TestRng;

use crate::Time;
use crate::dense::{Mat, Pool, Real};

pub type Matrix = DMatrix<f64>;

/// For the properties that take a millisecond or more a case.
pub fn fewer(divisor: u32) -> ProptestConfig {
    ProptestConfig::with_cases(ProptestConfig::default().cases / divisor)
}

pub fn time() -> impl Strategy<Value = Time> {
    prop_oneof![Just(Time::Continuous), Just(Time::Discrete)]
}

pub fn random() -> impl Strategy<Value = Random> {
    Just(()).prop_perturb(|(), rng| Random(rng))
}

#[derive(Clone, Debug)]
pub struct Random(TestRng);

impl Random {
    /// With entries between −1 and 1.
    pub fn matrix(&mut self, rows: usize, columns: usize) -> Matrix {
        Matrix::from_fn(rows, columns, |_, _| f64::from(self.0.next_u32()) / 2f64.powi(31) - 1.0)
    }

    /// A matrix of norm `radius`, plus `centre` times the identity.
    pub fn near(&mut self, n: usize, centre: f64, radius: f64) -> Matrix {
        self.matrix(n, n).normalize() * radius + Matrix::identity(n, n) * centre
    }

    /// Stable by a margin of at least 0.2.
    pub fn stable(&mut self, time: Time, n: usize) -> Matrix {
        self.near(n, if time == Time::Discrete { 0.0 } else { -1.0 }, 0.8)
    }

    /// With eigenvalues between ½ and 1½.
    pub fn positive(&mut self, n: usize) -> Matrix {
        self.near(n, 1.0, 0.5).symmetric_part()
    }

    /// A diagonal of powers of two from 2⁻²⁰ to 2²⁰, and its inverse.
    pub fn units(&mut self, n: usize) -> (Matrix, Matrix) {
        let scales = self.matrix(n, 1).column(0).map(|x| (20.0 * x).round().exp2());
        (Matrix::from_diagonal(&scales), Matrix::from_diagonal(&scales.map(f64::recip)))
    }
}

/// Runs `work` with ample scratch memory.
pub fn pooled<R>(size: usize, work: impl for<'a> FnOnce(&'a Pool<'a>) -> R) -> R {
    Pool::with(size, 64, |pool| Ok(work(pool))).unwrap()
}

pub fn mat<'a>(pool: &'a Pool<'a>, matrix: &Matrix) -> Mat<'a> {
    Mat::from_fn(pool, matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
}

pub fn plain<S: Real, const N: usize>(matrix: &Mat<'_, S, N>) -> Matrix {
    Matrix::from_fn(matrix.rows, matrix.columns, |i, j| matrix[(i, j)].rounded())
}

pub fn error<S: Real, const N: usize>(found: &Mat<'_, S, N>, expected: &Matrix) -> f64 {
    (plain(found) - expected).norm() / expected.norm()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12 * expected.abs(), "{found} is not {expected}");
}
