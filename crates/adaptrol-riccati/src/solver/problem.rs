//! An algebraic Riccati equation, and what a trial solution makes of it.

use super::Time;
use crate::dense::{Double, Mat, Pool, Real};

/// The plant (A, B) and the cost [Q S; Sᵀ R].
pub(super) struct Problem<'a, S: Real = f64, const N: usize = 0> {
    pub time: Time,
    pub a: Mat<'a, S, N>,
    pub b: Mat<'a, S, N>,
    pub q: Mat<'a, S, N>,
    pub r: Mat<'a, S, N>,
    pub s: Option<Mat<'a, S, N>>,
}

/// AᵀX + XA − XGX + Q = 0, or AᵀX(I + GX)⁻¹A − X + Q = 0.
pub(super) struct Standard<'a, S: Real = f64, const N: usize = 0> {
    pub a: Mat<'a, S, N>,
    pub g: Mat<'a, S, N>,
    pub q: Mat<'a, S, N>,
}

/// The law that is optimal if X is the cost to go.
pub(super) struct Feedback<'a, S: Real = f64, const N: usize = 0> {
    /// K.
    pub gain: Mat<'a, S, N>,
    /// A − BK.
    pub closed_loop: Mat<'a, S, N>,
    /// The inverse of the input's weight, which is R or R + BᵀXB.
    pub inverse_weight: Mat<'a, S, N>,
    /// That weight's [`condition`].
    pub condition: f64,
}

/// A verified solution.
pub(crate) struct Answer<'a> {
    pub solution: Mat<'a>,
    pub gain: Mat<'a>,
    pub closed_loop: Mat<'a>,
    /// (R + BᵀXB)⁻¹BᵀX, if asked for.
    pub filter_gain: Option<Mat<'a>>,
    pub residual: f64,
}

/// Σ |Wᵢⱼ·(W⁻¹)ᵢⱼ| for a symmetric W: the relative change of its determinant for a relative change
/// of its entries, whatever their units.
pub(super) fn condition<S: Real, const N: usize>(
    weight: &Mat<'_, S, N>,
    inverse: &Mat<'_, S, N>,
) -> f64 {
    let mut sums = [0.0; 4];
    for (x, y) in weight.data().as_chunks::<4>().0.iter().zip(inverse.data().as_chunks::<4>().0) {
        (0..4).for_each(|k| sums[k] += x[k].size() * y[k].size());
    }
    sums.iter().sum()
}

impl<'a, S: Real, const N: usize> Problem<'a, S, N> {
    pub fn size(&self) -> usize {
        self.b.rows.max(self.b.columns)
    }

    pub fn cast_into<'b, T: Real>(&self, pool: &'b Pool<'b>) -> Problem<'b, T, N> {
        let [a, b, q, r] =
            [&self.a, &self.b, &self.q, &self.r].map(|matrix| matrix.cast_into(pool));
        Problem { time: self.time, a, b, q, r, s: self.s.as_ref().map(|s| s.cast_into(pool)) }
    }

    /// The same problem in storage `M`.
    pub fn copied<const M: usize>(&self) -> Problem<'a, S, M> {
        let (a, b, q, r) = (self.a.copied(), self.b.copied(), self.q.copied(), self.r.copied());
        Problem { time: self.time, a, b, q, r, s: self.s.as_ref().map(Mat::copied) }
    }

    /// The input's weight, and the BᵀX + Sᵀ or BᵀXA + Sᵀ that it divides.
    pub fn weight_and_slope(&self, x: &Mat<'a, S, N>) -> (Mat<'a, S, N>, Mat<'a, S, N>) {
        let bx = &self.b.t() * x;
        let (weight, slope) = match self.time {
            Time::Continuous => (self.r.clone(), bx),
            Time::Discrete => (self.r.clone().plus_symmetric(&bx, &self.b), &bx * &self.a),
        };
        (weight, if let Some(s) = &self.s { slope + &s.t() } else { slope })
    }

    /// `None` if the input's weight is singular.
    pub fn feedback(&self, x: &Mat<'a, S, N>) -> Option<Feedback<'a, S, N>> {
        let (weight, slope) = self.weight_and_slope(x);
        let inverse_weight = weight.clone().inverse()?;
        let gain = &inverse_weight * &slope;
        let closed_loop = self.a.clone() - &(&self.b * &gain);
        Some(Feedback {
            gain,
            closed_loop,
            condition: condition(&weight, &inverse_weight),
            inverse_weight,
        })
    }

    /// The residual, written as the Lyapunov equation of the closed loop. In this form an error in
    /// the gain has only a second-order effect.
    pub fn residual(
        &self,
        x: &Mat<'a, S, N>,
        gain: &Mat<'a, S, N>,
        closed_loop: &Mat<'a, S, N>,
    ) -> Mat<'a, S, N> {
        let cost = self.q.clone().plus_symmetric(&gain.t(), &(&self.r * gain));
        let cost = if let Some(s) = &self.s { cost - &(s * gain).plus_transpose() } else { cost };
        self.time.lyapunov(closed_loop, cost, x)
    }

    /// The equation that X − `origin` solves.
    pub fn about(&self, origin: &Mat<'a, S, N>) -> Option<Standard<'a, S, N>> {
        let Feedback { gain, closed_loop, inverse_weight, .. } = self.feedback(origin)?;
        Some(Standard {
            q: self.residual(origin, &gain, &closed_loop),
            a: closed_loop,
            g: self.reach(&inverse_weight),
        })
    }

    /// The equation without R and S. `None` if R is singular.
    pub fn standard(&self) -> Option<Standard<'a, S, N>> {
        if self.s.is_some() {
            return self.about(&Mat::blank(self.a.pool, self.a.rows, self.a.rows));
        }
        Some(Standard {
            a: self.a.clone(),
            g: self.reach(&self.r.clone().inverse()?),
            q: self.q.clone(),
        })
    }

    fn reach(&self, inverse_weight: &Mat<'a, S, N>) -> Mat<'a, S, N> {
        (&self.b * inverse_weight).symmetric_product(&self.b.t())
    }

    /// The sizes of the residual's terms: of those in X for an X of size 1, and of the rest.
    pub fn terms(&self, feedback: &Feedback<'a, S, N>) -> (f64, f64) {
        let plant = self.a.typical_gain().max(feedback.closed_loop.typical_gain());
        let gain = feedback.gain.norm() * feedback.gain.typical_gain();
        (self.time.operator_size(plant), self.q.norm() + gain * self.r.typical_gain())
    }
}

impl<'a> Problem<'a> {
    /// [`Self::residual`] in 106 bits, for a solution and a gain that are doubles.
    pub fn exact_residual(&self, x: &Mat<'a>, gain: &Mat<'a>) -> Mat<'a> {
        let (problem, gain) = (self.cast_into::<Double>(x.pool), gain.cast());
        let closed_loop = problem.a.clone() - &(&problem.b * &gain);
        problem.residual(&x.cast(), &gain, &closed_loop).cast()
    }
}
