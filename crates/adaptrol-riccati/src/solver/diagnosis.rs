//! Names the reason why a Riccati equation has no stabilising solution.

use nalgebra::Complex;

use super::Time;
use super::hamiltonian::{Hamiltonian, best_centre};
use super::modes::hidden_modes;
use super::problem::{Problem, condition};
use super::riccati::CAREFUL_SLOTS;
use super::units::Units;
use crate::Error;
use crate::dense::{Mat, Pool, Real};

/// The tolerances here are loose, because every method has already failed: they choose the words and
/// never the verdict.
pub(super) fn diagnose(problem: &Problem<'_>, epsilon: f64) -> Error {
    let (units, near) = (Units::new(problem), epsilon.root());
    let cause = Pool::with(problem.size(), CAREFUL_SLOTS, |pool| {
        let problem = units.problem::<f64>(problem, pool);
        let (time, rate) = (problem.time, units.rate());
        if let Some(mode) =
            worst_hidden(&problem.a, &problem.b, near, |mode| time.margin(mode), near)?
        {
            return Ok(Error::NotStabilisable { mode: mode * rate });
        }
        if time == Time::Discrete && has_idle_input(&problem, near) {
            return Ok(Error::Singular { matrix: "R + BᵀXB" });
        }
        if let Some(standard) = problem.standard() {
            // Rounding splits a repeated mode by a root of the precision.
            if let Some(mode) = worst_hidden(
                &standard.a.t(),
                &standard.q,
                near,
                |mode| time.margin(mode).abs(),
                near.root(),
            )? {
                return Ok(Error::UnweightedMode { mode: mode * rate });
            }
        }
        Ok(
            match Hamiltonian::new(&problem, best_centre(&problem))
                .map(|hamiltonian| hamiltonian.boundary_pole(10.0 * near))
            {
                Some(Some(mode)) => Error::BoundaryPole { mode: mode * rate },
                None if time == Time::Discrete => Error::Singular { matrix: "R + BᵀXB" },
                _ => Error::IllConditioned,
            },
        )
    });
    cause.unwrap_or_else(|error| error)
}

/// Of the modes that B cannot move, the one of least `distance`, if that is below `limit`.
fn worst_hidden<'a>(
    a: &Mat<'a>,
    b: &Mat<'a>,
    tolerance: f64,
    distance: impl Fn(Complex<f64>) -> f64,
    limit: f64,
) -> Result<Option<Complex<f64>>, Error> {
    let mut worst = (None, limit);
    hidden_modes(a.clone(), b.clone(), tolerance, &mut |mode, _| {
        if distance(mode) <= worst.1 {
            worst = (Some(mode), distance(mode));
        }
    })?;
    Ok(worst.0)
}

/// Whether some combination of inputs neither costs nor acts.
fn has_idle_input(problem: &Problem<'_>, tolerance: f64) -> bool {
    let gram = (&problem.r * &problem.r).plus_product(&problem.b.t(), &problem.b);
    gram.clone()
        .inverse()
        .is_none_or(|inverse| condition(&gram, &inverse) * tolerance * tolerance > 1e-3)
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;
    use crate::testing::*;

    #[test]
    fn the_least_stable_hidden_mode_is_named() {
        pooled(3, |pool| {
            let (a, b) = (
                mat(pool, &dmatrix![2.0, 0.0, 0.0; 0.0, 3.0, 0.0; 0.0, 0.0, 1.0]),
                Mat::zeros(pool, 3, 1),
            );
            let worst = |limit| worst_hidden(&a, &b, 1e-8, |mode| -mode.re, limit).unwrap();
            assert_eq!([0.0, -4.0].map(worst), [Some(3.0.into()), None]);
        });
    }

    #[test]
    fn an_input_is_idle_if_it_neither_costs_nor_acts() {
        pooled(2, |pool| {
            let is_idle = |cost: f64, action: f64| {
                let (b, r) =
                    (dmatrix![1.0, 1.0; action, -action], dmatrix![cost, -cost; -cost, cost]);
                let [a, b, q, r] = [&b, &b, &r, &r].map(|matrix| mat(pool, matrix));
                has_idle_input(&Problem { time: Time::Discrete, a, b, q, r, s: None }, 1e-4)
            };
            assert!(
                is_idle(0.0, 0.0)
                    && is_idle(1e-3, 1e-3)
                    && !is_idle(1e-2, 0.0)
                    && !is_idle(0.0, 1e-2)
            );
        });
    }

    #[test]
    fn a_sound_problem_has_no_cause() {
        pooled(1, |pool| {
            for time in [Time::Continuous, Time::Discrete] {
                let [a, b, q, r] = [2.0, 1.0, 1.0, 1.0].map(|x| mat(pool, &dmatrix![x]));
                assert_eq!(
                    diagnose(&Problem { time, a, b, q, r, s: None }, f64::EPSILON),
                    Error::IllConditioned
                );
            }
        });
    }
}
