use adaptrol_riccati::*;
use nalgebra::{dmatrix, matrix};
use proptest::prelude::*;

use crate::generate::{Matrix, Problem, error, is_stable, random, time};

proptest! {
    #[test]
    fn a_planted_solution_is_recovered(mut random in random(), time in time(), n in 1..14usize, m in 1..6usize) {
        let (problem, x, k) = random.planted(time, n, m);
        let answer = problem.solve()?;
        prop_assert!(error(&answer.solution, &x) < 1e-11 && (&answer.gain - k).norm() < 1e-11);
        prop_assert_eq!(&answer.solution, &answer.solution.transpose());
        prop_assert!((&problem.a - &problem.b * &answer.gain - &answer.closed_loop).norm() < 1e-13);
        prop_assert!(answer.poles()?.iter().all(|pole| is_stable(time, pole)));
        prop_assert!(answer.residual < 1e-12);
    }

    #[test]
    fn basis_and_units_do_not_matter(mut random in random(), time in time(), n in 1..10usize, m in 1..4usize) {
        let (problem, x, _) = random.planted(time, n, m);
        let basis = random.rotation(n) * random.positive(n);
        for (t, inverse) in [(basis.clone(), basis.try_inverse().unwrap()), random.units(n)] {
            let mut changed = problem.in_basis(&t, &inverse);
            let (inputs, _) = random.units(m);
            (changed.b, changed.s, changed.r) = (changed.b * &inputs, changed.s * &inputs, &inputs * changed.r * &inputs);
            prop_assert!(error(&(inverse.transpose() * changed.solve()?.solution * &inverse), &x) < 1e-10);
        }
    }

    #[test]
    fn scaling_the_cost_scales_the_solution(mut random in random(), time in time(), n in 1..8usize, exponent in -250.0..250.0) {
        let ((p, x, k), factor) = (random.planted(time, n, 2), 10f64.powf(exponent));
        let answer = Problem { q: &p.q * factor, r: &p.r * factor, s: &p.s * factor, ..p }.solve()?;
        prop_assert!(error(&(answer.solution / factor), &x) < 1e-11 && (answer.gain - k).norm() < 1e-11);
        prop_assert!(answer.residual < 1e-12);
    }

    #[test]
    fn with_no_state_cost_unstable_poles_are_mirrored(mut random in random(), time in time(), n in 1..8usize) {
        let mirror = random.stable(time, n);
        let a = if time == Time::Discrete { mirror.clone().try_inverse().unwrap() } else { -&mirror };
        let closed_loop = Problem::new(time, a, random.positive(n), Matrix::zeros(n, n)).solve()?.closed_loop;
        for power in 1..=n as u32 {
            prop_assert!((closed_loop.pow(power).trace() - mirror.pow(power).trace()).abs() < 1e-9);
        }
    }

    #[test]
    fn an_unstable_mode_that_the_cost_misses_is_stabilised(mut random in random(), time in time(), n in 1..10usize, mode in 1.1..3.0) {
        let (a, c) = random.hiding(time, &dmatrix![mode], n, n);
        let answer = Problem::new(time, a.transpose(), random.positive(n + 1), &c * c.transpose()).solve()?;
        let mirrored = if time == Time::Discrete { 1.0 / mode } else { -mode };
        prop_assert!(answer.poles()?.iter().all(|pole| is_stable(time, pole)) && answer.residual < 1e-12);
        prop_assert!((answer.closed_loop - Matrix::identity(n + 1, n + 1) * mirrored).singular_values()[n] < 1e-10);
    }

    #[test]
    fn a_free_input_gives_deadbeat_control(mut random in random(), n in 1..8usize) {
        let (mut a, q) = (random.matrix(n, n), random.positive(n));
        a.column_mut(0).fill(0.0);
        let answer = discrete_lqr(&a, &random.positive(n), &q, &Matrix::zeros(n, n))?;
        prop_assert!(error(&answer.solution, &q) < 1e-12 && answer.closed_loop.norm() < 1e-12);
    }

    #[test]
    fn filters_satisfy_their_own_equations(mut random in random(), n in 1..8usize, p in 1..4usize) {
        let Problem { a, b, q, r, .. } = random.regulator(Time::Continuous, n, p);
        let (a, c) = (a.transpose(), b.transpose());
        let KalmanFilter { solution: x, gain, closed_loop, .. } = kalman(&a, &c, &q, &r)?;
        prop_assert!((&gain * &r - &x * &b).norm() < 1e-12 * x.norm());
        prop_assert!((&closed_loop * &x + &x * a.transpose() + &q).norm() < 1e-11 * x.norm());

        let Problem { a, b, q, r, .. } = random.regulator(Time::Discrete, n, p);
        let (a, c) = (a.transpose(), b.transpose());
        let filter = discrete_kalman(&a, &c, &q, &r)?;
        let updated = &filter.solution - &filter.update_gain * &c * &filter.solution;
        prop_assert!(error(&(&a * updated * a.transpose() + q), &filter.solution) < 1e-10);
        prop_assert!((&a * &filter.update_gain - &filter.gain).norm() < 1e-10);
        prop_assert!(filter.poles()?.iter().all(|pole| is_stable(Time::Discrete, pole)));
    }

    #[test]
    fn single_precision_agrees(mut random in random(), n in 1..8usize, m in 1..4usize) {
        let Problem { a, b, q, r, .. } = random.regulator(Time::Continuous, n, m);
        let [a, b, q, r] = [a, b, q, r].map(Matrix::cast::<f32>);
        let single = lqr(&a, &b, &q, &r)?.solution.cast();
        prop_assert!(error(&single, &lqr(&a.cast::<f64>(), &b.cast(), &q.cast(), &r.cast())?.solution) < 2e-7);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases / 128))]

    #[test]
    #[cfg(feature = "std")]
    fn large_problems_are_solved(mut random in random(), time in time(), n in 25..110usize) {
        let (problem, x, _) = random.planted(time, n, n / 3);
        prop_assert!(error(&problem.solve()?.solution, &x) < 1e-10);
    }
}

#[test]
fn sizes_zero_and_one_work() {
    let none = Matrix::zeros(0, 0);
    for time in [Time::Continuous, Time::Discrete] {
        for m in [0, 2] {
            let answer = Problem::new(time, none.clone(), Matrix::zeros(0, m), none.clone())
                .solve()
                .unwrap();
            assert_eq!(
                (answer.gain.shape(), answer.residual, answer.poles().unwrap().len()),
                ((m, 0), 0.0, 0)
            );
        }
    }
    let no_input =
        Problem::new(Time::Continuous, dmatrix![-2.0], Matrix::zeros(1, 0), dmatrix![4.0]);
    assert!((no_input.solve().unwrap().solution[0] - 1.0).abs() < 1e-15);
    let one = matrix![1.0];
    assert!((care(&one, &one, &one, &one).unwrap().solution.x - (1.0 + 2f64.sqrt())).abs() < 1e-15);
    assert!(
        (dare(&one, &one, &one, &one).unwrap().solution.x - (0.5 + 1.25f64.sqrt())).abs() < 1e-15
    );
    assert_eq!(care(&-one, &one, &matrix![0.0], &one).unwrap().solution.x, 0.0);
}

#[test]
#[cfg(feature = "std")]
fn a_long_chain_of_integrators_keeps_full_accuracy() {
    // X reaches 10¹³, and the gain on the first state is exactly 1.
    let n = 30;
    let entry = |rows, columns, is_one: &dyn Fn(usize, usize) -> bool| {
        Matrix::from_fn(rows, columns, |i, j| f64::from(is_one(i, j)))
    };
    let (a, b, q) = (
        entry(n, n, &|i, j| j == i + 1),
        entry(n, 1, &|i, _| i == n - 1),
        entry(n, n, &|i, j| i + j == 0),
    );
    assert!((Problem::new(Time::Continuous, a, b, q).solve().unwrap().gain[0] - 1.0).abs() < 1e-14);
}

#[test]
fn an_indefinite_r_is_solved_but_is_no_regulator() {
    let (a, b, q, r) =
        (matrix![-1.0], matrix![1.0, 1.0], matrix![5.0], matrix![0.25, 0.0; 0.0, -1.0]);
    assert!((care(&a, &b, &q, &r).unwrap().solution.x - 1f64).abs() < 1e-15);
    assert_eq!(lqr(&a, &b, &q, &r), Err(Error::NotPositiveDefinite { matrix: "R" }));
    let (a, one, r) = (matrix![0.5], matrix![1.0], matrix![-10.0]);
    assert!(dare(&a, &one, &one, &r).is_ok());
    assert_eq!(
        discrete_lqr(&a, &one, &one, &r),
        Err(Error::NotPositiveDefinite { matrix: "R + BᵀXB" })
    );
}

#[test]
fn a_solution_that_does_not_stabilise_is_passed_over() {
    // Q = SR⁻¹Sᵀ, so X = 0 solves the equation too, but leaves a pole at 1.5.
    let one = matrix![1.0];
    assert!(
        (dare_cross(&matrix![2.5], &one, &one, &one, &one).unwrap().solution.x - 1.25f64).abs()
            < 1e-15
    );
    // Here X = 0 is the right one, although its terms cancel only to rounding.
    let x: f64 =
        care_cross(&-one, &one, &matrix![0.1 * 0.1], &one, &matrix![0.1]).unwrap().solution.x;
    assert!(x.abs() < 1e-17);
}
