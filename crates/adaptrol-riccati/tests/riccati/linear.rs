use adaptrol_riccati::*;
use nalgebra::{Dyn, dmatrix, matrix};
use proptest::prelude::*;

use crate::generate::{Matrix, Random, error, random, symmetric, time};

fn solve(time: Time, a: &Matrix, q: &Matrix) -> Result<Solution<f64, Dyn>, Error> {
    if time == Time::Discrete { discrete_lyapunov(a, q) } else { lyapunov(a, q) }
}

/// With `stable` modes and `unstable` ones, no two of which make the equation near singular.
fn mixed(random: &mut Random, time: Time, stable: usize, unstable: usize) -> Matrix {
    let n = stable + unstable;
    let mut a = random.stable(time, stable).resize(n, n, 0.0);
    if unstable > 0 {
        let block = random.rotation(unstable) * 6.0 + Matrix::identity(unstable, unstable) * 12.0;
        a.view_mut((stable, stable), block.shape()).copy_from(&block);
        a.view_mut((0, stable), (stable, unstable)).copy_from(&random.matrix(stable, unstable));
    }
    let u = random.rotation(n);
    &u * a * u.transpose()
}

proptest! {
    #[test]
    fn lyapunov_recovers_a_planted_solution_in_any_units(mut random in random(), time in time(), stable in 1..20usize, unstable in 0..4usize) {
        let (a, n) = (mixed(&mut random, time, stable, unstable), stable + unstable);
        let x = symmetric(random.matrix(n, n));
        let q = symmetric(if time == Time::Discrete { &x - a.transpose() * &x * &a } else { &x * &a * -2.0 });
        let answer = solve(time, &a, &q)?;
        prop_assert!(error(&answer.solution, &x) < 1e-11 && answer.residual < 1e-12);
        prop_assert_eq!(&answer.solution, &answer.solution.transpose());
        let (d, inverse) = random.units(n);
        let scaled = solve(time, &(&inverse * a * &d), &(&d * q * &d))?.solution;
        prop_assert!(error(&(&inverse * scaled * &inverse), &x) < 1e-11);
    }

    #[test]
    fn sylvester_recovers_a_planted_solution_in_any_units(mut random in random(), n in 1..12usize, m in 1..12usize, exponent in -250.0..250.0) {
        let (a, b) = (mixed(&mut random, Time::Continuous, n, 2), random.stable(Time::Continuous, m));
        let (x, (d, d_inverse), (e, e_inverse)) = (random.matrix(n + 2, m), random.units(n + 2), random.units(m));
        let (q, rate) = (&a * &x + &x * &b, 10f64.powf(exponent));
        let answer = sylvester(&(&d * a * &d_inverse * rate), &(&e_inverse * b * &e * rate), &(&d * q * &e * rate))?;
        prop_assert!(error(&(d_inverse * answer.solution * e_inverse), &x) < 1e-12 && answer.residual < 1e-14);
    }

    #[test]
    fn singular_equations_are_refused_even_if_consistent(mut random in random(), time in time(), kind in 0..3usize, n in 1..6usize) {
        let hidden = random.on_boundary(time, kind);
        let (a, _) = random.hiding(time, &hidden, n, 1);
        let size = a.nrows();
        for q in [random.positive(size), Matrix::zeros(size, size)] {
            prop_assert!(matches!(solve(time, &a, &q), Err(Error::SingularEquation { .. })), "{:?}", solve(time, &a, &q));
        }
        let shared = sylvester(&a, &-hidden.clone(), &random.matrix(size, hidden.nrows()));
        prop_assert!(matches!(shared, Err(Error::SingularEquation { .. })), "{shared:?}");
    }

    #[test]
    fn an_undamped_block_is_refused_in_plain_sight_too(mut random in random(), time in time(), n in 1..6usize) {
        let mut a = random.matrix(n, n + 2).resize(n + 2, n + 2, 0.0);
        a.view_mut((n, n), (2, 2)).copy_from(&random.on_boundary(time, 1));
        prop_assert!(solve(time, &a, &random.positive(n + 2)).is_err());
    }
}

#[cfg(feature = "std")]
proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases / 128))]

    #[test]
    fn large_equations_with_unstable_modes_are_solved(mut random in random(), time in time(), n in 64..130usize, m in 25..130usize) {
        let (a, x) = (mixed(&mut random, time, n - 20, 20), symmetric(random.matrix(n, n)));
        let q = symmetric(if time == Time::Discrete { &x - a.transpose() * &x * &a } else { &x * &a * -2.0 });
        prop_assert!(error(&solve(time, &a, &q)?.solution, &x) < 1e-11);
        let (b, x) = (random.stable(time, m) - Matrix::identity(m, m) * 2.0, random.matrix(n, m));
        prop_assert!(error(&sylvester(&a, &b, &(&a * &x + &x * &b))?.solution, &x) < 1e-12);
    }
}

#[test]
fn edge_cases_work() {
    let none = Matrix::zeros(0, 0);
    assert!(lyapunov(&none, &none).is_ok() && discrete_lyapunov(&none, &none).is_ok());
    assert_eq!(
        sylvester(&none, &dmatrix![1.0], &Matrix::zeros(0, 1)).unwrap().solution.shape(),
        (0, 1)
    );
    assert_eq!(discrete_lyapunov(&matrix![0.0f32], &matrix![3.0]).unwrap().solution.x, 3.0);
    assert_eq!(lyapunov(&matrix![2.0f32], &matrix![4.0]).unwrap().solution.x, -1.0);
    assert_eq!(lyapunov(&matrix![-1e-30f32], &matrix![1e30]), Err(Error::Overflow));
    let stiff =
        lyapunov(&dmatrix![-1e-12, 0.0; 0.0, -1e12], &dmatrix![2e-12, 0.0; 0.0, 2e12]).unwrap();
    assert!(error(&stiff.solution, &Matrix::identity(2, 2)) < 1e-15);
}
