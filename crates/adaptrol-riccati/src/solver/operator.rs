//! The Bartels–Stewart method: a Lyapunov or Sylvester operator, factored into Schur forms.

use nalgebra::Complex;

use super::refinement::UNDETERMINED;
use super::triangular::substitute;
use super::{Time, ratio};
use crate::dense::{Double, Mat, Noise, Real, Schur, balance};

/// X ↦ AᵀX + XB, or X ↦ AᵀXB − X.
pub(super) struct Operator<'a, S: Real> {
    time: Time,
    left: Side<'a, S>,
    /// `None` if B is A and X is symmetric.
    right: Option<Side<'a, S>>,
}

/// The Schur form of a matrix after balancing.
struct Side<'a, S: Real> {
    schur: Schur<'a, S>,
    scales: Mat<'a>,
}

impl<'a, S: Real> Side<'a, S> {
    fn new<T: Real>(a: &Mat<'a, T>) -> Option<Self> {
        let scales = balance(a.cast(), None, 0.0);
        Some(Self { schur: Schur::new(a.cast().similar(&scales))?, scales })
    }
}

impl<'a, S: Real> Operator<'a, S> {
    pub fn new<T: Real>(time: Time, a: &Mat<'a, T>, b: Option<&Mat<'a, T>>) -> Option<Self> {
        let right = match b {
            Some(b) => Some(Side::new(b)?),
            None => None,
        };
        Some(Self { time, left: Side::new(a)?, right })
    }

    fn right(&self) -> &Side<'a, S> {
        self.right.as_ref().unwrap_or(&self.left)
    }

    pub fn is_stable(&self) -> bool {
        self.left.schur.eigenvalues().all(|mode| self.time.margin(mode) > 0.0)
    }

    /// The X that the operator takes to −C.
    pub fn solve(&self, c: Mat<'a, S>) -> Mat<'a, S> {
        let (left, right) = (&self.left, self.right());
        let mut x = c.scaled(|i| left.scales[(i, 0)], |j| right.scales[(j, 0)]);
        x = self.transform(&left.schur.u.t(), x, &right.schur.u);
        x = self.solve_triangular(x);
        x = self.transform(&left.schur.u, x, &right.schur.u.t());
        x.scaled(|i| 1.0 / left.scales[(i, 0)], |j| 1.0 / right.scales[(j, 0)])
    }

    fn transform(&self, left: &Mat<'a, S>, mut x: Mat<'a, S>, right: &Mat<'a, S>) -> Mat<'a, S> {
        x = &x * right;
        if self.right.is_some() { left * &x } else { left.symmetric_product(&x) }
    }

    fn solve_triangular(&self, c: Mat<'a, S>) -> Mat<'a, S> {
        substitute(self.time, &self.left.schur, self.right.as_ref().map(|side| &side.schur), c)
    }

    /// The size of the balanced operator.
    pub fn size(&self) -> f64 {
        self.time.operator_size(self.left.schur.t.largest().max(self.right().schur.t.largest()))
    }

    fn noise(&self) -> Mat<'a, S> {
        let (t, mut noise) = (&self.left.schur.t, Noise::default());
        Mat::from_fn(t.pool, t.rows, self.right().schur.t.rows, |_, _| noise.draw().into())
    }

    /// A rough condition number, from one patternless right-hand side.
    pub fn condition(&self) -> f64 {
        let y = self.solve_triangular(self.noise());
        if y.is_finite() { y.largest() * self.size() } else { f64::INFINITY }
    }

    /// Whether `other` is so near this operator L that no singular one lies between them: two steps
    /// of the power method find the spectral radius of I − L⁻¹·other.
    pub fn is_near(&self, other: impl Fn(&Mat<'a, Double>) -> Mat<'a, Double>) -> bool {
        let mut y = self.solve(self.noise());
        for _ in 0..2 {
            let scale = ratio(1.0, y.largest().max(1e-300));
            y = y * scale;
            let image = other(&y.cast()).cast();
            y = self.solve(image) + &y;
            // If A and B share a repeated eigenvalue, only the first step may show it.
            if self.right.is_some() && y.largest() > UNDETERMINED {
                return false;
            }
        }
        y.is_finite() && y.largest() < UNDETERMINED
    }

    /// The eigenvalues of A and B that bring the operator nearest to singular, and how near.
    pub fn nearest_pair(&self) -> ([Complex<f64>; 2], f64) {
        let mut nearest = ([Complex::ZERO; 2], f64::INFINITY);
        for a in self.left.schur.eigenvalues() {
            for b in self.right().schur.eigenvalues() {
                let gap = if self.time == Time::Continuous { a + b } else { a * b - 1.0 }.l1_norm();
                if gap < nearest.1 {
                    nearest = ([a, b], gap);
                }
            }
        }
        nearest
    }
}
