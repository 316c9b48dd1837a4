use adaptrol_riccati::*;
use nalgebra::matrix;
use proptest::prelude::*;

use crate::generate::{Matrix, Problem, error, random};

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases / 8))]

    #[test]
    fn long_horizons_reach_the_algebraic_solution_in_any_units(mut random in random(), n in 1..6usize, m in 1..3usize) {
        let (d, inverse) = random.units(n);
        let problem = random.regulator(Time::Continuous, n, m).in_basis(&d, &inverse);
        let (steady, Problem { a, b, q, r, .. }) = (problem.solve()?, problem);
        let (zero, times) = (Matrix::zeros(n, n), [0.0, -20.0 / steady.poles()?[0].re]);
        let constant = |_| (a.clone(), b.clone(), q.clone(), r.clone());
        let backward = finite_horizon_lqr(constant, &zero, &times)?.remove(0);
        let forward = differential_riccati(constant, &zero, &times)?.remove(1);
        let cost = &q + steady.gain.transpose() * &r * &steady.gain;
        let linear = differential_lyapunov(|_| (steady.closed_loop.clone(), cost.clone()), &zero, &times)?.remove(1);
        prop_assert!(error(&(backward.gain * &inverse), &(&steady.gain * &inverse)) < 1e-7);
        for p in [backward.solution, forward.solution, linear] {
            prop_assert_eq!(&p, &p.transpose());
            prop_assert!(error(&(&inverse * p * &inverse), &(&inverse * &steady.solution * &inverse)) < 1e-7);
        }
    }
}

#[test]
fn time_varying_coefficients_match_closed_forms() {
    let (zero, one) = (matrix![0.0], matrix![1.0]);
    // −Ṗ = −t²P² from P(2) = 1.
    let law = finite_horizon_lqr(|t| (zero, one * t, zero, one), &one, &[0.0, 1.0, 2.0]).unwrap();
    for RiccatiSample { time, solution, gain, .. } in law {
        let exact = 1.0 / (1.0 + (8.0 - time.powi(3)) / 3.0);
        assert!((solution.x - exact).abs() < 1e-10 && (gain.x - time * exact).abs() < 1e-10);
    }
    let pulse = |t| (matrix![0.0f32], matrix![if (5.0..5.125).contains(&t) { 8.0 } else { 0.0 }]);
    let p = differential_lyapunov(pulse, &matrix![0.0], &[0.0, 5.0, 5.125, 100.0]).unwrap();
    assert_eq!(p[3].x, 1.0);
}

#[test]
fn faults_are_named() {
    let (zero, one) = (matrix![0.0], matrix![1.0]);
    // P = −tan t.
    let escape = differential_riccati(|_| (zero, one, -one, one), &zero, &[0.0, 2.0]);
    assert!(
        matches!(escape, Err(Error::Stopped { time, .. }) if (time - std::f64::consts::FRAC_PI_2).abs() < 1e-6)
    );
    let gap = |t: f64| (one * ((t - 1.0).abs() - 0.5).sqrt(), one, one, one);
    assert!(matches!(
        finite_horizon_lqr(gap, &zero, &[0.0, 2.0]),
        Err(Error::NotFinite { matrix: "A", .. })
    ));
    for times in [&[][..], &[1.0, 0.0], &[0.0, f64::INFINITY]] {
        assert!(matches!(
            differential_lyapunov(|_| (one, one), &zero, times),
            Err(Error::BadTime { .. })
        ));
    }
    let none = Matrix::zeros(0, 0);
    assert_eq!(
        differential_lyapunov(|_| (none.clone(), none.clone()), &none, &[0.0, 1.0]).unwrap().len(),
        2
    );
}

#[test]
fn only_the_regulator_needs_a_minimum() {
    let (zero, one) = (matrix![0.0f64], matrix![1.0]);
    let negative = |_| (zero, one, one, -one);
    assert_eq!(
        finite_horizon_lqr(negative, &zero, &[0.0, 1.0]),
        Err(Error::NotPositiveDefinite { matrix: "R" })
    );
    let p = differential_riccati(negative, &zero, &[0.0, 1.0]).unwrap()[1].solution.x;
    assert!((p - 1f64.tan()).abs() < 1e-10);

    let nan = matrix![f64::NAN];
    let message = |outcome: Result<Vec<_>, Error>| outcome.unwrap_err().to_string();
    assert!(message(finite_horizon_lqr(negative, &nan, &[0.0])).starts_with("the terminal P"));
    assert!(message(differential_riccati(negative, &nan, &[0.0])).starts_with("the initial P"));
    let stiff = differential_riccati(|_| (one * -1e9, one, one, one), &zero, &[0.0, 1e3]);
    assert!(message(stiff).contains("too fast"));
}
