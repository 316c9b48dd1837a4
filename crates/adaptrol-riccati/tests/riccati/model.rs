use adaptrol_riccati::*;
use nalgebra::{Complex, ComplexField, dmatrix, matrix};
use proptest::prelude::*;

use crate::generate::{Matrix, error, random, time};

proptest! {
    #[test]
    fn eigenvalues_have_the_power_sums_of_the_matrix(mut random in random(), n in 1..20usize) {
        let (a, (d, inverse)) = (random.matrix(n, n) / (n as f64).sqrt(), random.units(n));
        let values = eigenvalues(&(inverse * &a * d))?;
        prop_assert!(values.as_slice().is_sorted_by(|x, y| x.re >= y.re));
        for power in 1..6 {
            let sum: Complex<f64> = values.iter().map(|value| value.powi(power)).sum();
            prop_assert!((sum - a.pow(power as u32).trace()).modulus() < 1e-11);
        }
    }

    #[test]
    fn hidden_modes_are_found_in_any_units(mut random in random(), time in time(), kind in 0..4usize, n in 1..12usize, m in 1..3usize) {
        let hidden = if kind == 3 { random.stable(time, 3) } else { random.on_boundary(time, kind) };
        let (a, b) = random.hiding(time, &hidden, n, m);
        let (d, inverse) = random.units(a.nrows());
        let (a, b) = (&inverse * a * d, &inverse * b);
        prop_assert!(!is_controllable(&a, &b)? && !is_observable(&a.transpose(), &b.transpose())?);
        prop_assert_eq!(is_stabilisable(&a, &b, time)?, kind == 3);
        prop_assert_eq!(is_detectable(&a.transpose(), &b.transpose(), time)?, kind == 3);
        prop_assert!(is_controllable(&a, &(inverse * random.matrix(a.nrows(), 2)))?);
    }

    #[test]
    fn two_holds_make_a_longer_one(mut random in random(), n in 1..8usize, period in 0.001..3.0) {
        let (a, b) = (random.matrix(n, n), random.matrix(n, 2));
        let (short, long) = (zero_order_hold(&a, &b, period)?, zero_order_hold(&a, &b, 3.0 * period)?);
        prop_assert!(error(&short.a.pow(3), &long.a) < 1e-12);
        prop_assert!(error(&(&short.a * (&short.a * &short.b + &short.b) + &short.b), &long.b) < 1e-12);
        prop_assert!((&a * &short.b - (&short.a * &b - &b)).norm() < 1e-13 * (1.0 + short.a.norm()));
    }
}

#[test]
fn cyclic_and_nilpotent_matrices_converge() {
    for n in 1..=24 {
        let cycle = Matrix::from_fn(n, n, |i, j| f64::from(j == (i + 1) % n));
        assert!(
            eigenvalues(&cycle)
                .unwrap()
                .iter()
                .all(|value| (value.powi(n as i32) - 1.0).modulus() < 1e-12)
        );
        let chain = Matrix::from_fn(n, n, |i, j| f64::from(j == i + 1));
        assert!(eigenvalues(&chain).unwrap().iter().all(|value| value.modulus() == 0.0));
        let input = |at| Matrix::from_fn(n, 1, |i, _| f64::from(i == at));
        assert_eq!(is_controllable(&chain, &input(n - 1)), Ok(true));
        assert_eq!(is_controllable(&chain, &input(0)), Ok(n == 1));
        assert_eq!(
            is_controllable(&Matrix::identity(n, n), &Matrix::repeat(n, 1, 1.0)),
            Ok(n == 1)
        );
    }
}

#[test]
fn holds_match_closed_forms() {
    let mass = zero_order_hold(&matrix![0.0, 1.0; 0.0, 0.0], &matrix![0.0; 1.0], 0.5).unwrap();
    assert_eq!((mass.a, mass.b), (matrix![1.0, 0.5; 0.0, 1.0], matrix![0.125; 0.5]));
    let (a, b) = (dmatrix![-50.0], dmatrix![50.0]);
    assert!((zero_order_hold(&a, &b, 1.0).unwrap().a[0] / (-50f64).exp() - 1.0).abs() < 1e-15);
    assert_eq!(zero_order_hold(&b, &b, 100.0), Err(Error::Overflow));
    assert!(matches!(zero_order_hold(&a, &b, 0.0), Err(Error::BadTime { .. })));
}

#[test]
fn a_mode_is_fixed_or_marginal_to_within_three_quarters_of_the_digits() {
    // The input moves the difference of two states only because their rates differ.
    let moves =
        |gap: f64| is_controllable(&matrix![1.0, 0.0; 0.0, 1.0 + gap], &matrix![1.0; 1.0]).unwrap();
    assert!(moves(1e-10) && !moves(1e-14));
    let settles = |rate: f64| {
        is_stabilisable(&matrix![1e3, 0.0; 0.0, -rate], &matrix![1.0; 0.0], Time::Continuous)
            .unwrap()
    };
    assert!(settles(1e-8) && !settles(1e-10));
    assert_eq!(eigenvalues(&matrix![3e38f32, 3e38; 3e38, 3e38]), Err(Error::Overflow));
}

#[test]
fn a_hold_keeps_every_digit_in_any_units() {
    // All entries of this A act together, so its norm is far above any one of them.
    let (ones, identity) = (Matrix::repeat(16, 16, 1.0), Matrix::identity(16, 16));
    let held = zero_order_hold(&ones, &identity, 0.75).unwrap();
    assert!(error(&held.a, &(ones * (12f64.exp_m1() / 16.0) + identity)) < 1e-15);
    for (rate, period) in [(1.0, 0.3), (1e6, 0.5), (0.5f64.powi(20), 4e6)] {
        let (unit, angle) = (2f64.powi(40), rate * period);
        let a = matrix![0.0, rate * unit; -rate / unit, 0.0];
        let (held, (sin, cos)) =
            (zero_order_hold(&a, &matrix![rate; 0.0], period).unwrap(), f64::sin_cos(angle));
        let found = matrix![held.a.m11, held.a.m12 / unit, held.b.x, held.b.y * unit];
        assert!((found - matrix![cos, sin, sin, cos - 1.0]).amax() < 1e-15);
    }
}
