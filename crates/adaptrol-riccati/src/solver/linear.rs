//! Lyapunov and Sylvester equations.

use super::operator::Operator;
use super::refinement::{Progress, SOUND_RESIDUAL, TRIALS, disturb, disturb_plant, polish};
use super::smith::{Estimate, smith};
use super::{Time, affords_extended, ratio};
use crate::Error;
use crate::dense::{Double, Mat, Noise, Pool, Real, TILE, in_place, power_of_two};
use crate::input::{Source, read, read_symmetric};

/// Receives X and its relative residual.
pub(crate) type Receiver<'r> = &'r mut dyn FnMut(&Mat<'_>, f64);

/// AᵀX + XB + Q = 0, or AᵀXA − X + Q = 0.
struct Equation<'a, S: Real = f64> {
    time: Time,
    a: Mat<'a, S>,
    /// `None` if B is A and Q is symmetric.
    b: Option<Mat<'a, S>>,
    q: Mat<'a, S>,
}

/// Solves AᵀX + XA + Q = 0 or AᵀXA − X + Q = 0.
pub(crate) fn lyapunov(
    time: Time,
    a: &dyn Source,
    q: &dyn Source,
    epsilon: f64,
    receiver: Receiver<'_>,
) -> Result<(), Error> {
    let n = a.shape().0;
    Pool::with(n, 24, |pool| {
        let equation = Equation {
            time,
            a: read(pool, "A", a, (n, n))?,
            b: None,
            q: read_symmetric(pool, "Q", q, n, epsilon)?,
        };
        match equation.by_doubling(epsilon) {
            Some((x, residual)) => {
                receiver(&x, residual);
                Ok(())
            }
            None => equation.by_schur_forms(epsilon, receiver),
        }
    })
}

/// Solves AX + XB = Q.
pub(crate) fn sylvester(
    [a, b, q]: [&dyn Source; 3],
    epsilon: f64,
    receiver: Receiver<'_>,
) -> Result<(), Error> {
    let (n, m) = (a.shape().0, b.shape().0);
    Pool::with(n.max(m), 12, |pool| {
        let (a, b) = (read(pool, "A", a, (n, n))?.t(), Some(read(pool, "B", b, (m, m))?));
        Equation { time: Time::Continuous, a, b, q: read(pool, "Q", q, (n, m))? * -1.0 }
            .by_schur_forms(epsilon, receiver)
    })
}

impl<'a, S: Real> Equation<'a, S> {
    fn cast_into<'b, T: Real>(&self, pool: &'b Pool<'b>) -> Equation<'b, T> {
        Equation {
            time: self.time,
            a: self.a.cast_into(pool),
            b: self.b.as_ref().map(|b| b.cast_into(pool)),
            q: self.q.cast_into(pool),
        }
    }

    /// The left-hand side, with `q` for Q.
    fn evaluate(&self, q: Mat<'a, S>, x: &Mat<'a, S>) -> Mat<'a, S> {
        match &self.b {
            Some(b) => q.plus_product(&self.a.t(), x).plus_product(x, b),
            None => self.time.lyapunov(&self.a, q, x),
        }
    }

    fn residual(&self, x: &Mat<'a, S>) -> Mat<'a, S> {
        self.evaluate(self.q.clone(), x)
    }
}

impl<'a> Equation<'a> {
    fn estimate(&self, x: &Mat<'a>, amplification: f64) -> Estimate {
        let a = self.a.typical_gain();
        let operator = self.b.as_ref().map_or(self.time.operator_size(a), |b| a + b.typical_gain());
        Estimate::new(x, &self.residual(x), operator, self.q.norm(), amplification)
    }

    /// [`smith`] on copies in storage `N`.
    fn smith_in<const N: usize>(&self) -> Option<(Mat<'a>, f64)> {
        let (x, amplification) = smith::<N>(self.time, &self.a.copied(), Some(self.q.copied()))?;
        Some((x?.moved(), amplification))
    }

    fn by_doubling(&self, epsilon: f64) -> Option<(Mat<'a>, f64)> {
        let (x, amplification) =
            if in_place(self.a.rows) { self.smith_in::<TILE>() } else { self.smith_in::<0>() }?;
        let estimate = self.estimate(&x, amplification);
        let is_determined = estimate.condition < (1e-3 / epsilon).min(1e7);
        if is_determined && estimate.is_accurate(epsilon) {
            return Some((x, estimate.residual));
        }
        let x = polish(is_determined.then_some(x)?, |x| {
            let residual =
                self.time.lyapunov::<Double, 0>(&self.a.cast(), self.q.cast(), &x.cast()).cast();
            smith(self.time, &self.a, Some(residual))?.0
        })?;
        let residual = self.estimate(&x, amplification).residual;
        Some((x, residual))
    }

    fn by_schur_forms(mut self, epsilon: f64, receiver: Receiver<'_>) -> Result<(), Error> {
        // With A and Q of size 1, only a singular equation can overflow.
        let largest = self.a.largest().max(self.b.as_ref().map_or(0.0, Mat::largest));
        let rate = if self.time == Time::Continuous { power_of_two(largest) } else { 1.0 };
        let weight = power_of_two(self.q.largest());
        (self.a, self.b, self.q) =
            (self.a * (1.0 / rate), self.b.map(|b| b * (1.0 / rate)), self.q * (1.0 / weight));

        let (size, outer) = (self.q.rows.max(self.q.columns), self.q.pool);
        let mut x = Pool::with(size, 32, |pool| {
            Ok(self.cast_into(pool).solve::<f64>(epsilon, rate)?.cast_into(outer))
        });
        if x.is_err() && affords_extended(size) {
            x = Pool::with(size, 48, |pool| {
                Ok(self.cast_into(pool).solve::<Double>(epsilon, rate)?.cast_into(outer))
            });
        }
        let x = x?;
        let residual = Some(self.estimate(&x, 1.0).residual)
            .filter(|&residual| residual < SOUND_RESIDUAL)
            .ok_or(Error::Overflow)?;
        // In two steps, since the quotient alone may leave the range.
        let half = power_of_two(weight.root() / rate.root());
        receiver(&(x * half * (weight / half / rate)), residual);
        Ok(())
    }
}

impl<'a> Equation<'a, Double> {
    /// Factors the operator in precision `S`. Errors give eigenvalues in units of `rate`.
    fn solve<S: Real>(self, epsilon: f64, rate: f64) -> Result<Mat<'a, Double>, Error> {
        let operator =
            Operator::<S>::new(self.time, &self.a, self.b.as_ref()).ok_or(Error::IllConditioned)?;
        let relation = match (self.time, &self.b) {
            (_, Some(_)) => "A and −B share an eigenvalue, since two of A and B sum to zero",
            (Time::Continuous, _) => "two eigenvalues of A sum to zero",
            (Time::Discrete, _) => "two eigenvalues of A multiply to one",
        };
        let condition = operator.condition();
        self.refine(&operator, condition * S::EPSILON)
            .filter(|x| {
                x.is_finite()
                    && (condition * epsilon < 1e-9 || self.survives_rounding(&operator, epsilon))
            })
            .ok_or_else(|| {
                let (modes, gap) = operator.nearest_pair();
                // Rounding splits a repeated eigenvalue widely, so the pair need not be very near.
                if ratio(gap, operator.size()) < 1e-3 {
                    Error::SingularEquation { relation, modes: modes.map(|mode| mode * rate) }
                } else {
                    Error::IllConditioned
                }
            })
    }

    /// `inaccuracy` is the relative error to expect of one solve.
    fn refine<S: Real>(
        &self,
        operator: &Operator<'a, S>,
        inaccuracy: f64,
    ) -> Option<Mat<'a, Double>> {
        let (mut x, mut previous) = (operator.solve(self.q.cast()).cast(), Progress::FIRST);
        for _ in 0..30 {
            let step = Some(operator.solve(self.residual(&x).cast())).filter(Mat::is_finite)?;
            x = x + &step.cast();
            let progress = Progress::new(&step, &x, 0.0);
            if progress.has_converged(previous, inaccuracy) {
                return Some(x);
            }
            let has_stalled = progress.overall >= previous.overall;
            previous = progress;
            if has_stalled {
                break;
            }
        }
        // A 106-bit solve can be more accurate than a 106-bit residual can show. The corrections are
        // then small but only noise, and the first solution is the best.
        let is_extended = S::EPSILON < f64::EPSILON;
        (is_extended && previous.overall < 1e-3).then(|| operator.solve(self.q.cast()).cast())
    }

    /// Whether the operator stays clear of singular when the data are rounded differently.
    fn survives_rounding<S: Real>(mut self, operator: &Operator<'a, S>, epsilon: f64) -> bool {
        let mut noise = Noise::default();
        (0..TRIALS).all(|_| {
            disturb_plant(&mut self.a, self.time, epsilon, &mut noise);
            self.b.iter_mut().for_each(|b| disturb(b, epsilon, &mut noise));
            operator.is_near(|y| self.evaluate(Mat::zeros(y.pool, y.rows, y.columns), y))
        })
    }
}

#[cfg(test)]
mod tests;
