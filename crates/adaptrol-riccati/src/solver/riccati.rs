//! The ladder of methods for algebraic Riccati equations.

use super::diagnosis::diagnose;
use super::doubling::doubling;
use super::hamiltonian::{Hamiltonian, best_centre};
use super::newton::newton;
use super::problem::{Answer, Feedback, Problem, condition};
use super::refinement::{SOUND_RESIDUAL, polish};
use super::smith::{Estimate, smith};
use super::units::Units;
use super::{Time, affords_extended};
use crate::Error;
use crate::dense::{Double, Mat, Pool, Real, TILE, in_place};
use crate::input::{Source, read_symmetric};

/// What the equation is solved for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its stabilising solution, whatever the signs of the weights.
    Equation,
    /// A minimum of the cost.
    Regulator,
    /// A minimum of the dual cost, and the filter's gain too.
    Estimator,
}

/// Where to start from.
#[derive(Clone, Copy)]
pub(crate) enum Start<'r> {
    Cold,
    /// Iterate from this X until it is accurate.
    Warm(&'r dyn Source),
    /// Take one Newton step from this X.
    OneStep(&'r dyn Source),
}

pub(crate) struct Request<'r> {
    pub time: Time,
    pub purpose: Purpose,
    /// A, B, Q and R.
    pub matrices: [&'r dyn Source; 4],
    pub cross: Option<&'r dyn Source>,
    pub start: Start<'r>,
    /// The precision of the data.
    pub epsilon: f64,
}

/// Matrices that the pool holds at once: for the first rung, for the first rung in place, and for
/// each later one.
const FAST_SLOTS: usize = 24;
const IN_PLACE_SLOTS: usize = 16;
pub(super) const CAREFUL_SLOTS: usize = 64;

impl Request<'_> {
    /// Solves, and converts the answer while its scratch memory lives.
    pub fn solve<R>(&self, convert: impl Fn(&Answer<'_>) -> Result<R, Error>) -> Result<R, Error> {
        let mut result = Err(Error::IllConditioned);
        self.solve_into(&mut |answer| result = convert(answer))?;
        result
    }

    fn solve_into(&self, receiver: &mut dyn FnMut(&Answer<'_>)) -> Result<(), Error> {
        let (n, m) = (self.matrices[0].shape().0, self.matrices[1].shape().1);
        let is_in_place = matches!(self.start, Start::Cold) && in_place(n) && in_place(m);
        Pool::with(n.max(m), if is_in_place { IN_PLACE_SLOTS } else { FAST_SLOTS }, |pool| {
            let answer = match is_in_place {
                true => {
                    self.with_problem::<TILE, _>(pool, (n, m), |problem| self.solve_cold(problem))
                }
                false => self.with_problem(pool, (n, m), |problem| self.solve_in_pool(problem)),
            };
            receiver(answer.as_ref().map_err(|error| *error)?);
            Ok(())
        })
    }

    fn solve_in_pool<'a>(&self, problem: &Problem<'a>) -> Result<Answer<'a>, Error> {
        let Mat { pool, rows, .. } = problem.a;
        let previous = |x| read_symmetric(pool, "the previous X", x, rows, self.epsilon);
        let warm = match self.start {
            Start::Cold => None,
            Start::Warm(x) => self.iterate(problem, previous(x)?),
            Start::OneStep(x) => self.step(problem, previous(x)?),
        };
        warm.unwrap_or_else(|| self.solve_cold(problem))
    }

    /// Checks the data, and runs `work` on them where they lie: in place, they are slow to move.
    #[inline(always)]
    fn with_problem<'a, const N: usize, R>(
        &self,
        pool: &'a Pool<'a>,
        (n, m): (usize, usize),
        work: impl FnOnce(&Problem<'a, f64, N>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let [a, b, q, r] = self.matrices;
        let mut problem = Problem {
            time: self.time,
            a: Mat::blank(pool, n, n),
            b: Mat::blank(pool, n, m),
            q: Mat::blank(pool, n, n),
            r: Mat::blank(pool, m, m),
            s: None,
        };
        problem.a.read("A", a)?;
        problem.b.read("B", b)?;
        problem.q.read_symmetric("Q", q, self.epsilon)?;
        problem.r.read_symmetric("R", r, self.epsilon)?;
        if let Some(s) = self.cross {
            problem.s.insert(Mat::blank(pool, n, m)).read("S", s)?;
        }
        if self.time == Time::Continuous {
            let is_invertible =
                |inverse: &Mat<'_, f64, N>| condition(&problem.r, inverse) * self.epsilon < 0.25;
            problem
                .r
                .clone()
                .inverse()
                .filter(is_invertible)
                .ok_or(Error::Singular { matrix: "R" })?;
            if self.purpose != Purpose::Equation
                && !problem.r.copied::<f64, 0>().is_positive_definite()
            {
                return Err(Error::NotPositiveDefinite { matrix: "R" });
            }
        }
        work(&problem)
    }

    /// The right-hand side of the differential equation at `x`, and the gain there.
    #[cfg(feature = "ode")]
    pub fn rate(
        &self,
        x: &dyn Source,
        receiver: &mut dyn FnMut(&Mat<'_>, &Mat<'_>),
    ) -> Result<(), Error> {
        let (n, m) = (x.shape().0, self.matrices[1].shape().1);
        Pool::with(n.max(m), FAST_SLOTS, |pool| {
            self.with_problem(pool, (n, m), |problem| {
                let mut p = Mat::zeros(pool, n, n);
                p.import(x);
                let Feedback { gain, closed_loop, .. } =
                    problem.feedback(&p).ok_or(Error::Singular { matrix: "R" })?;
                receiver(&problem.residual(&p, &gain, &closed_loop), &gain);
                Ok(())
            })
        })
    }

    /// The first rung, and the others if that does not settle the question.
    fn solve_cold<'a, const N: usize>(
        &self,
        problem: &Problem<'a, f64, N>,
    ) -> Result<Answer<'a>, Error> {
        let mut guess = None;
        if let Some(standard) = problem.standard()
            && let Some(x) = doubling(self.time, standard)
        {
            match self.accept(problem, &x) {
                Some(answer) => return answer,
                None => guess = Some(x.moved()),
            }
        }
        self.climb(&problem.copied(), guess)
    }

    #[inline(never)]
    fn climb<'a>(
        &self,
        problem: &Problem<'a>,
        guess: Option<Mat<'a>>,
    ) -> Result<Answer<'a>, Error> {
        let mut ladder = Ladder { request: self, units: Units::new(problem), problem, guess };
        ladder.climb().unwrap_or_else(|| Err(diagnose(problem, self.epsilon)))
    }

    /// The answer, if `x` is stabilising and accurate as it stands.
    fn accept<'a, const N: usize>(
        &self,
        problem: &Problem<'a, f64, N>,
        x: &Mat<'a, f64, N>,
    ) -> Outcome<'a> {
        let feedback = problem.feedback(x)?;
        let residual = problem.residual(x, &feedback.gain, &feedback.closed_loop);
        let (_, amplification) = smith(self.time, &feedback.closed_loop, None)?;
        let estimate = self.estimate(problem, x, &feedback, &residual, amplification)?;
        if !estimate.is_accurate(self.epsilon) {
            return None;
        }
        Some(self.answer(problem, x, feedback, estimate.residual))
    }

    /// `None` unless the problem is so well conditioned that no rounding of the data could take the
    /// solution away. Near the boundary a pole moves by the square root of a change.
    fn estimate<'a, const N: usize>(
        &self,
        problem: &Problem<'a, f64, N>,
        x: &Mat<'a, f64, N>,
        feedback: &Feedback<'a, f64, N>,
        residual: &Mat<'a, f64, N>,
        amplification: f64,
    ) -> Option<Estimate> {
        let (operator, constant) = problem.terms(feedback);
        let estimate = Estimate::new(x, residual, operator, constant, amplification);
        let limit = (0.1 / self.epsilon.root()).min(1e6);
        (estimate.condition < limit && feedback.condition < limit * problem.r.rows.max(1) as f64)
            .then_some(estimate)
    }

    /// Newton–Kleinman steps from `x` until it is accurate.
    fn iterate<'a>(&self, problem: &Problem<'a>, mut x: Mat<'a>) -> Outcome<'a> {
        for _ in 0..5 {
            let (step, amplification, feedback, residual) = newton_step(problem, &x)?;
            let estimate = self.estimate(problem, &x, &feedback, &residual, amplification)?;
            if estimate.is_accurate(self.epsilon) {
                return Some(self.answer(problem, &x, feedback, estimate.residual));
            }
            x = x + &step;
        }
        None
    }

    /// One Newton–Kleinman step from `x`, if the loop is stable before it and after.
    fn step<'a>(&self, problem: &Problem<'a>, x: Mat<'a>) -> Outcome<'a> {
        let x = newton_step(problem, &x)?.0 + &x;
        let feedback = problem.feedback(&x)?;
        smith(self.time, &feedback.closed_loop, None)?;
        Some(self.conclude(problem, &x, feedback))
    }

    /// [`Self::answer`] where the residual is not yet known.
    fn conclude<'a, S: Real>(
        &self,
        problem: &Problem<'a, S>,
        x: &Mat<'a, S>,
        feedback: Feedback<'a, S>,
    ) -> Result<Answer<'a>, Error> {
        let (operator, constant) = problem.terms(&feedback);
        let rounded = x.cast::<f64>();
        let residual =
            problem.residual(&rounded.cast(), &feedback.gain, &feedback.closed_loop).cast();
        self.answer(
            problem,
            x,
            feedback,
            Estimate::new(&rounded, &residual, operator, constant, 1.0).residual,
        )
    }

    fn answer<'a, S: Real, const N: usize>(
        &self,
        problem: &Problem<'a, S, N>,
        x: &Mat<'a, S, N>,
        feedback: Feedback<'a, S, N>,
        residual: f64,
    ) -> Result<Answer<'a>, Error> {
        let is_discrete = self.time == Time::Discrete;
        if is_discrete
            && self.purpose != Purpose::Equation
            && !problem.weight_and_slope(x).0.moved::<0>().is_positive_definite()
        {
            return Err(Error::NotPositiveDefinite { matrix: "R + BᵀXB" });
        }
        let filter_gain = (is_discrete && self.purpose == Purpose::Estimator)
            .then(|| (&feedback.inverse_weight * &(&problem.b.t() * x)).copied());
        Ok(Answer {
            solution: x.copied(),
            gain: feedback.gain.copied(),
            closed_loop: feedback.closed_loop.copied(),
            filter_gain,
            residual,
        })
    }
}

/// `None` if a method could not settle the question and the next should try.
type Outcome<'a> = Option<Result<Answer<'a>, Error>>;

/// The Newton correction to `x`, the operator's amplification, and the feedback and residual at `x`.
fn newton_step<'a>(
    problem: &Problem<'a>,
    x: &Mat<'a>,
) -> Option<(Mat<'a>, f64, Feedback<'a>, Mat<'a>)> {
    let feedback = problem.feedback(x)?;
    let residual = problem.residual(x, &feedback.gain, &feedback.closed_loop);
    let (step, amplification) = smith(problem.time, &feedback.closed_loop, Some(residual.clone()))?;
    Some((step?, amplification, feedback, residual))
}

/// The rungs after the first, which work in balanced units and hand on their best guess.
struct Ladder<'r, 'a> {
    request: &'r Request<'r>,
    problem: &'r Problem<'a>,
    units: Units<'a>,
    /// In the caller's units.
    guess: Option<Mat<'a>>,
}

impl<'a> Ladder<'_, 'a> {
    fn climb(&mut self) -> Outcome<'a> {
        let refine = |ladder: &mut Self| ladder.polish().or_else(|| ladder.newton::<f64>());
        refine(self)
            .or_else(|| self.double_from_identity().and_then(|()| refine(self)))
            .or_else(|| self.by_subspace::<f64>())
            .or_else(|| {
                affords_extended(self.problem.size()).then(|| self.by_subspace::<Double>())?
            })
    }

    /// Runs `work` on the balanced problem, in fresh scratch memory.
    fn balanced<S: Real, R>(
        &self,
        work: impl for<'b> FnOnce(Problem<'b, S>, &'b Pool<'b>) -> Option<R>,
    ) -> Option<R> {
        Pool::with(self.problem.size(), CAREFUL_SLOTS, |pool| {
            Ok(work(self.units.problem(self.problem, pool), pool))
        })
        .ok()?
    }

    /// Newton's method with Smith's doubling, for a well-conditioned problem.
    fn polish(&self) -> Outcome<'a> {
        let (request, guess) = (self.request, self.guess.as_ref()?);
        self.balanced(|problem, pool| {
            let x = polish(self.units.solution(guess, pool), |x| {
                let feedback = problem.feedback(x)?;
                let residual = problem.exact_residual(x, &feedback.gain);
                let (step, amplification) =
                    smith(problem.time, &feedback.closed_loop, Some(residual.clone()))?;
                request.estimate(&problem, x, &feedback, &residual, amplification).and(step)
            })?;
            Some(
                request
                    .conclude(&problem, &x, problem.feedback(&x)?)
                    .map(|answer| self.units.restore(&answer)),
            )
        })
    }

    fn newton<S: Real>(&self) -> Outcome<'a> {
        let guess = self.guess.as_ref()?;
        self.balanced(|mut problem, pool| {
            let x =
                newton::<S>(&mut problem, self.units.solution(guess, pool), self.request.epsilon)?;
            drop(problem);
            let problem = self.units.problem(self.problem, pool);
            let answer = self.request.conclude(&problem, &x, problem.feedback(&x)?);
            let is_sound = answer.as_ref().map_or(true, |answer| answer.residual < SOUND_RESIDUAL);
            is_sound.then(|| answer.map(|answer| self.units.restore(&answer)))
        })
    }

    /// Doubling from X = 0 needs an invertible R, and loses digits to a fast unstable mode that the
    /// cost does not see. From X = I it does neither.
    fn double_from_identity(&mut self) -> Option<()> {
        self.guess =
            self.balanced(|problem, pool| {
                let origin = Mat::identity(pool, problem.a.rows);
                Some(self.units.restore_solution(
                    &(doubling(problem.time, problem.about(&origin)?)? + &origin),
                ))
            });
        self.guess.as_ref().map(drop)
    }

    /// Starts from the Hamiltonian's stable subspace. That loses a large X, but shows its size, so a
    /// second try is in units that suit it.
    fn by_subspace<S: Real>(&mut self) -> Outcome<'a> {
        (0..2).find_map(|_| {
            if let Some(guess) = self.guess.take() {
                self.units.adapt_to(&guess);
            }
            let centre = self.balanced(|problem, _| best_centre(&problem));
            self.guess = self.balanced::<S, _>(|problem, _| {
                Some(self.units.restore_solution(&Hamiltonian::new(&problem, centre)?.solution()?))
            });
            self.newton::<S>()
        })
    }
}

#[cfg(test)]
mod tests;
