//! Each method and each judgement alone, where no other rung can cover for it.

use core::cell::Cell;

use nalgebra::dmatrix;
use proptest::prelude::*;

use super::hamiltonian::{Hamiltonian, best_centre};
use super::operator::Operator;
use super::problem::{Problem, condition};
use super::refinement::*;
use super::smith::{Estimate, cayley_shift, grows, smith};
use super::units::Units;
use super::*;
use crate::dense::{Double, Noise, Pool, Schur};
use crate::testing::*;

fn problem<'a>(pool: &'a Pool<'a>, time: Time, matrices: [Matrix; 4]) -> Problem<'a> {
    let [a, b, q, r] = matrices.map(|matrix| mat(pool, &matrix));
    Problem { time, a, b, q, r, s: None }
}

fn scalar<'a>(pool: &'a Pool<'a>, time: Time, entries: [f64; 4]) -> Problem<'a> {
    problem(pool, time, entries.map(|x| dmatrix![x]))
}

/// The Q for which `x` solves the Lyapunov equation.
fn forcing(time: Time, a: &Matrix, x: &Matrix) -> Matrix {
    if time == Time::Discrete { x - a.tr_mul(x) * a } else { -(a.tr_mul(x) + x * a) }
}

/// Checks one unrefined Bartels–Stewart solve of each kind, in bad units.
fn assert_substitutes(random: &mut Random, time: Time, n: usize, m: usize) {
    let (a, b) = (random.stable(time, n), random.stable(Time::Continuous, m));
    let (x, y, (d, inverse)) = (random.positive(n), random.matrix(n, m), random.units(n));
    pooled(n.max(m), |pool| {
        let scaled = mat(pool, &(&inverse * &a * &d));
        let operator = Operator::<f64>::new(time, &scaled, None).unwrap();
        let found = plain(&operator.solve(mat(pool, &(&d * forcing(time, &a, &x) * &d))));
        assert!((&inverse * found * &inverse - &x).amax() < 1e-11 && operator.is_stable());

        let operator =
            Operator::<f64>::new(Time::Continuous, &scaled, Some(&mat(pool, &(&b * 5.0)))).unwrap();
        let found = plain(&operator.solve(mat(pool, &(&d * -(a.tr_mul(&y) + &y * &b * 5.0)))));
        assert!((&inverse * found - &y).amax() < 1e-11);
    });
}

#[cfg(feature = "std")]
proptest! {
    #![proptest_config(fewer(64))]

    #[test]
    fn one_large_substitution_is_accurate(mut random in random(), time in time(), n in 25..130usize, m in 25..130usize) {
        assert_substitutes(&mut random, time, n, m);
    }
}

proptest! {
    #![proptest_config(fewer(2))]

    #[test]
    fn one_substitution_is_accurate(mut random in random(), time in time(), n in 1..14usize, m in 1..14usize) {
        assert_substitutes(&mut random, time, n, m);
    }

    #[test]
    fn a_symmetric_substitution_is_exactly_symmetric(mut random in random(), time in time(), n in 2..12usize) {
        let (a, q) = (random.stable(time, n), random.positive(n));
        pooled(n, |pool| {
            let schur = Schur::new(mat(pool, &a)).unwrap();
            let y = plain(&triangular::substitute(time, &schur, None, mat(pool, &q)));
            assert_eq!(y, y.transpose());
        });
    }

    #[test]
    fn smiths_sum_is_accurate_and_needs_a_stable_matrix(mut random in random(), time in time(), n in 1..14usize) {
        let (a, x) = (random.stable(time, n), random.positive(n));
        pooled(n, |pool| {
            let q = mat(pool, &forcing(time, &a, &x));
            let (sum, amplification) = smith(time, &mat(pool, &a), Some(q.clone())).unwrap();
            assert!(error(&sum.unwrap(), &x) < 1e-13 && (0.2..5.0).contains(&amplification));
            let mut unstable = a.clone();
            unstable.column_mut(0).fill(0.0);
            unstable[0] = if time == Time::Discrete { -1.001 } else { 0.001 };
            assert!([None, Some(q)].into_iter().all(|q| smith(time, &mat(pool, &unstable), q).is_none()));
        });
    }

    #[test]
    fn balanced_units_bring_every_matrix_near_one(mut random in random(), time in time(), n in 1..7usize, m in 1..4usize, is_weighted: bool) {
        let mut dense = |rows, columns| random.matrix(rows, columns).map(|x| 0.5 * (x + x.signum()));
        let (a, b, q, r) = (dense(n, n), dense(n, m), random.positive(n), random.positive(m));
        let ((d, inverse), (e, _)) = (random.units(n), random.units(m));
        let rate = if time == Time::Discrete { 1.0 } else { random.units(1).0[0] };
        // Without Q only the scale of the whole is set.
        let (d, inverse) = if is_weighted { (d, inverse) } else { (Matrix::identity(n, n) * d[0], Matrix::identity(n, n) * inverse[0]) };
        let matrices = [&inverse * a * &d, &inverse * b * &e, &d * q * &d * f64::from(is_weighted), &e * r * &e];
        pooled(n.max(m), |pool| {
            let problem = problem(pool, time, matrices.map(|matrix| matrix * rate));
            let units = Units::new(&problem);
            let Problem { a, b, q, r, .. } = units.problem::<f64>(&problem, pool);
            let sizes = [a, b, r, q].map(|matrix| matrix.largest());
            assert!(sizes[..3 + usize::from(is_weighted)].iter().all(|size| (0.01..100.0).contains(size)), "{sizes:?}");
            assert!((0.1..32.0).contains(&(units.rate() / rate)));
            assert_eq!(plain(&units.restore_solution(&units.solution::<f64>(&problem.a, pool))), plain(&problem.a));
        });
    }
}

#[test]
fn units_adapt_to_a_large_solution() {
    pooled(1, |pool| {
        for (x, adapted) in [(1024.0, 1.0), (1e-3, 1e-3)] {
            // X is 2⁻²⁰ of itself in balanced units.
            let (problem, unit) = (
                scalar(pool, Time::Continuous, [1.0, 0.5f64.powi(10), 2f64.powi(20), 1.0]),
                2f64.powi(20),
            );
            let (mut units, x) = (Units::new(&problem), mat(pool, &dmatrix![x * unit]));
            units.adapt_to(&x);
            assert_eq!(units.solution::<f64>(&x, pool)[(0, 0)], adapted);
        }
    });
}

#[test]
fn smith_estimates_the_amplification() {
    pooled(12, |pool| {
        for (time, a, exact) in [
            (Time::Discrete, 0.999, 500.0),
            (Time::Discrete, 0.0, 1.0),
            (Time::Continuous, -1e-3, 500.0),
            (Time::Continuous, -1e3, 5e-4),
        ] {
            let (_, amplification) = smith(time, &(Mat::identity(pool, 5) * a), None).unwrap();
            assert!((0.9..1.6).contains(&(amplification / exact)), "{amplification}");
        }
        // Too near the boundary to tell.
        for n in [1, 2, 12] {
            let proves = |gap: f64| {
                smith(Time::Discrete, &(Mat::identity(pool, n) * (1.0 - gap)), None).is_some()
            };
            assert!(proves(1e-11) && !proves(5e-12));
        }

        let a = mat(pool, &dmatrix![1.0, 3e6; -2e-6, 2.0]);
        assert_near(cayley_shift(&a, -15.0), 0.97 * 4.0);
        assert_near(cayley_shift(&mat(pool, &dmatrix![0.0, 3.0; 0.0, 0.0]), 0.0), 0.97 * 3.0);
        assert!(grows(&a, 6.9) && !grows(&a, 7.1));
    });
}

#[test]
fn estimates_weigh_the_residual_against_the_terms() {
    pooled(2, |pool| {
        let estimate = |scale: f64, residual: f64, amplification| {
            let (x, residual) = (dmatrix![3.0, 0.0; 0.0, -4.0] * scale, dmatrix![residual * scale]);
            Estimate::new(&mat(pool, &x), &mat(pool, &residual), 2.0, 30.0 * scale, amplification)
        };
        assert_near(estimate(7.0, 0.5, 10.0).residual, 0.5 / 40.0);
        assert_near(estimate(7.0, 0.5, 10.0).condition, 80.0);
        // The error is amplification × (residual + 40ε) / 6.
        for (residual, amplification, epsilon) in
            [(6e-9, 1e-3, 1e-16), (0.0, 675.5, 1e-16), (6e-9, 1.0, 1e-7)]
        {
            assert!(estimate(7.0, residual, 0.99 * amplification).is_accurate(epsilon));
            assert!(!estimate(7.0, residual, 1.01 * amplification).is_accurate(epsilon));
        }
        for scale in [1e-130, 1e130] {
            let estimate = estimate(scale, 0.0, 1.0);
            assert!(estimate.condition.is_infinite() && !estimate.is_accurate(1e-7));
        }
        assert_eq!(
            (estimate(0.0, 0.0, 3.0).residual, estimate(0.0, 0.0, 3.0).condition),
            (0.0, 6.0)
        );
    });
}

#[test]
fn the_terms_of_an_equation_have_their_sizes() {
    pooled(2, |pool| {
        // K is 2.5, and A − BK is −9.5.
        let continuous = scalar(pool, Time::Continuous, [3.0, 5.0, 7.0, 4.0]);
        assert_eq!(
            continuous.terms(&continuous.feedback(&mat(pool, &dmatrix![2.0])).unwrap()),
            (19.0, 32.0)
        );
        assert_eq!(Time::Discrete.operator_size(3.0), 10.0);
        let weight = mat(pool, &dmatrix![2e6, 1.0; 1.0, 1e-6]);
        assert_near(condition(&weight, &weight.clone().inverse().unwrap()), 6.0);
    });
    assert_near(Time::Discrete.margin(Complex::new(0.3, 0.4)), 0.5);
    assert_eq!((ratio(0.0, 0.0), ratio(3.0, 4.0)), (0.0, 0.75));
    assert!(affords_extended(128) && !affords_extended(129));
}

#[test]
fn an_operator_knows_how_near_it_is_to_singular() {
    pooled(2, |pool| {
        let a = mat(pool, &dmatrix![4.0, 0.0; 0.0, 0.375]);
        let operator = Operator::<f64>::new(Time::Discrete, &a, None).unwrap();
        let (modes, gap) = operator.nearest_pair();
        assert_eq!((modes[0].re * modes[1].re, gap, operator.size()), (1.5, 0.5, 17.0));
        assert!(!operator.is_stable() && (17.0..=34.0).contains(&operator.condition()));

        for b in [None, Some(mat(pool, &dmatrix![4.0, 0.0; 0.0, -0.5]))] {
            let operator = Operator::<f64>::new(Time::Continuous, &a, b.as_ref()).unwrap();
            assert_eq!(operator.nearest_pair().1, if b.is_some() { 0.125 } else { 0.75 });
            let (a, b) = (a.cast::<Double>(), b.unwrap_or(a.clone()).cast::<Double>());
            let is_near = |factor| operator.is_near(|y| (&a * y).plus_product(y, &b) * factor);
            assert_eq!([0.94, 0.96, 1.04, 1.06].map(is_near), [false, true, true, false]);
        }
        for rate in [1e-6, 1e6] {
            let scalar =
                Operator::<f64>::new(Time::Continuous, &mat(pool, &dmatrix![rate]), None).unwrap();
            assert!((0.5..=1.0).contains(&scalar.condition()));
        }
        let zero = mat(pool, &dmatrix![0.0]);
        let singular = Operator::<f64>::new(Time::Continuous, &zero, None).unwrap();
        assert!(singular.condition().is_infinite() && !singular.is_stable());
    });
}

#[test]
fn refinement_stops_only_when_every_entry_has_settled() {
    pooled(2, |pool| {
        let x = mat(pool, &dmatrix![4.0, 2e-6; 2e-6, 3e-12]);
        // Beside its own 3·10⁻¹², the last entry has 10⁻¹² from its row and column.
        assert_near(entrywise(&mat(pool, &dmatrix![1e-3, 0.0; 0.0, 1e-12]), &x), 0.25);
        assert_near(
            entrywise(&mat(pool, &dmatrix![1.0, 0.0]), &mat(pool, &dmatrix![0.0, 4.0])),
            2.5e29,
        );

        let one = Mat::<Double>::identity(pool, 1);
        let progress = |step: f64| Progress::new(&mat(pool, &dmatrix![step]), &one, 0.0);
        let converges = |previous, step, least_rate| {
            progress(step).has_converged(progress(previous), least_rate)
        };
        assert!(
            converges(1e-6, 4e-12, 0.0)
                && !converges(1e-6, 5e-12, 0.0)
                && !converges(1e-6, 4e-12, 1e-3)
        );
        // Corrections that have stopped shrinking are noise only if they are tiny.
        assert!(
            converges(1e-15, 0.95e-15, 0.0)
                && !converges(1e-15, 0.85e-15, 0.0)
                && !converges(1e-13, 1e-13, 0.0)
        );
        assert_eq!(Progress::new(&mat(pool, &dmatrix![1.0]), &one, 4.0).overall, 0.25);

        for (share, settles) in [(1.0 - 1e-4, true), (1.0 - 1e-3, false), (f64::NAN, false)] {
            let steps = Cell::new(0);
            let polished = polish(mat(pool, &dmatrix![1.0]), |x| {
                steps.set(steps.get() + 1);
                Some(x.clone().shifted(-2.0) * -share)
            });
            assert_eq!(polished.map(|x| (x[(0, 0)] - 2.0).abs() < 1e-15), settles.then_some(true));
            assert_eq!(steps.get(), if share.is_nan() { 1 } else { 4 });
        }
    });
}

#[test]
fn disturbances_are_a_rounding_in_size() {
    pooled(2, |pool| {
        let data = dmatrix![3.0, -50.0; -50.0, 700.0];
        // In units of ε, and less the part that is the same for every caller.
        let change = |work: &dyn Fn(&mut Mat<'_, Double>, &mut Noise)| {
            let mut changed = mat(pool, &data).cast::<Double>();
            work(&mut changed, &mut Noise::default());
            plain(&(changed - &mat(pool, &data).cast())) * 1e15
        };
        let patternless = change(&|x, noise| disturb(x, 1e-15, noise));
        assert!(patternless.component_div(&data).iter().all(|x| (0.5..=1.0).contains(&x.abs())));
        let mut symmetric = patternless.clone();
        symmetric[(0, 1)] = symmetric[(1, 0)];
        let outwards = &patternless + &data * 0.5;
        for (found, expected) in [
            (change(&|x, noise| disturb_weight(x, 1e-15, noise)), symmetric),
            (change(&|x, noise| disturb_plant(x, Time::Discrete, 1e-15, noise)), outwards.clone()),
            (
                change(&|x, noise| disturb_plant(x, Time::Continuous, 1e-15, noise)),
                outwards + dmatrix![25.0, 0.0; 0.0, 350.0],
            ),
            (change(&|x, _| raise_diagonal(x, 1e-15)), dmatrix![3.0, 0.0; 0.0, 700.0]),
        ] {
            assert!((found - expected).amax() < 1e-10);
        }
    });
}

#[test]
fn the_hamiltonian_shows_the_pole_nearest_the_boundary() {
    pooled(4, |pool| {
        // Without Q, its poles are those of A and their mirror images.
        let unweighted = |time, a| {
            problem(pool, time, [a, dmatrix![1.0; 1.0], Matrix::zeros(2, 2), dmatrix![1.0]])
        };
        let continuous = unweighted(Time::Continuous, dmatrix![-0.5, 0.0; 0.0, -100.0]);
        let hamiltonian = Hamiltonian::new(&continuous, best_centre(&continuous)).unwrap();
        assert_near(hamiltonian.boundary_pole(0.006).unwrap().re.abs(), 0.5);
        assert!(hamiltonian.boundary_pole(0.004).is_none());
        for (pole, centre) in [(0.99, 1.0), (-0.999, -1.0), (-0.7, 1.0)] {
            let discrete = unweighted(Time::Discrete, dmatrix![pole, 0.0; 0.0, 0.1]);
            assert_eq!(best_centre(&discrete), Some(centre));
            let hamiltonian = Hamiltonian::new(&discrete, Some(centre)).unwrap();
            assert_near(hamiltonian.boundary_pole(1.0).unwrap().re, pole);
            assert!(hamiltonian.boundary_pole(9e-4).is_none());
        }
    });
}
