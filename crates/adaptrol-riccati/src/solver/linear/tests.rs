//! Each rung of the ladder alone.

use nalgebra::dmatrix;
use proptest::prelude::*;

use super::*;
use crate::testing::*;

fn equation<'a>(
    pool: &'a Pool<'a>,
    time: Time,
    a: &Matrix,
    b: Option<&Matrix>,
    q: &Matrix,
) -> Equation<'a> {
    Equation { time, a: mat(pool, a), b: b.map(|b| mat(pool, b)), q: mat(pool, q) }
}

proptest! {
    #![proptest_config(fewer(2))]

    #[test]
    fn every_rung_gives_the_same_solution(mut random in random(), time in time(), n in 1..12usize, is_graded: bool) {
        // Smith's sum is not accurate enough for a graded X, which is then polished.
        let d = Matrix::from_fn(n, n, |i, j| if i != j { 0.0 } else if i == 0 && is_graded { 1.0 / 256.0 } else { 1.0 });
        let a = d.clone().try_inverse().unwrap() * random.stable(time, n) * &d;
        let q = &d * random.positive(n) * &d;
        pooled(n, |pool| {
            let equation = equation(pool, time, &a, None, &q);
            let exact = plain(&equation.cast_into(pool).solve::<Double>(f64::EPSILON, 1.0).unwrap());
            assert!(error(&equation.cast_into(pool).solve::<f64>(f64::EPSILON, 1.0).unwrap(), &exact) < 2e-16);
            match equation.by_doubling(f64::EPSILON) {
                Some((x, residual)) => assert!(error(&x, &exact) < 1e-12 && residual < 1e-13),
                None => assert!(is_graded),
            }
        });
    }
}

#[test]
fn doubling_polishes_a_graded_solution_and_passes_on_a_delicate_one() {
    pooled(2, |pool| {
        let (a, q) = (dmatrix![0.75, 0.0; 0.0, 0.5], dmatrix![0.4375, 0.0; 0.0, 0.75e-9]);
        let (x, _) =
            equation(pool, Time::Discrete, &a, None, &q).by_doubling(f64::EPSILON).unwrap();
        assert_eq!((x[(0, 0)], x[(1, 1)]), (1.0, 0.75e-9 / 0.75));
        for (gap, epsilon, is_solved) in
            [(1e-6, 1e-16, true), (1e-8, 1e-16, false), (1e-3, 1e-7, true), (1e-5, 1e-7, false)]
        {
            let equation =
                equation(pool, Time::Discrete, &dmatrix![1.0 - gap], None, &dmatrix![1.0]);
            assert_eq!(equation.by_doubling(epsilon).is_some(), is_solved);
        }
    });
}

#[test]
fn the_residual_is_relative_to_the_terms() {
    pooled(1, |pool| {
        let residual = |time, b: Option<&Matrix>| {
            equation(pool, time, &dmatrix![-3.0], b, &dmatrix![5.0])
                .estimate(&mat(pool, &dmatrix![2.0]), 1.0)
                .residual
        };
        assert_near(residual(Time::Continuous, None), 7.0 / 17.0);
        assert_near(residual(Time::Discrete, None), 21.0 / 25.0);
        assert_near(residual(Time::Continuous, Some(&dmatrix![7.0])), 13.0 / 25.0);
    });
}

#[test]
fn refinement_overcomes_a_rough_factorisation_but_not_a_wrong_one() {
    pooled(1, |pool| {
        let exact = equation(pool, Time::Continuous, &dmatrix![-1.0], None, &dmatrix![6.0])
            .cast_into::<Double>(pool);
        for (a, converges) in [(-1.1, true), (-0.4, false), (0.0, false)] {
            let a = mat(pool, &dmatrix![a]);
            let x = exact.refine(&Operator::<f64>::new(Time::Continuous, &a, None).unwrap(), 0.1);
            assert_eq!(x.map(|x| x[(0, 0)].rounded()), converges.then_some(3.0));
            let x =
                exact.refine(&Operator::<Double>::new(Time::Continuous, &a, None).unwrap(), 0.1);
            assert_eq!(x.is_some(), converges);
        }
    });
}
