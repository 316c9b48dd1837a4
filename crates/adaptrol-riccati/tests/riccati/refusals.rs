use adaptrol_riccati::*;
use nalgebra::{dmatrix, matrix};
use proptest::prelude::*;

use crate::generate::{Matrix, Problem, random, time};

/// Entries of every size, sign and class, with many zeros and repeats.
fn wild(rows: usize, columns: usize) -> impl Strategy<Value = Matrix> {
    let entry = prop_oneof![
        60 => (-2..3).prop_map(f64::from),
        10 => -1.0..1.0,
        8 => (-1.0..1.0, -320..309).prop_map(|(x, exponent): (f64, i32)| x * 10f64.powi(exponent)),
        1 => prop::sample::select(&[f64::NAN, f64::INFINITY, f64::MAX, 5e-324][..]),
    ];
    prop::collection::vec(entry, rows * columns)
        .prop_map(move |entries| Matrix::from_vec(rows, columns, entries))
}

proptest! {
    #[test]
    fn a_hidden_unstabilisable_mode_is_named(mut random in random(), time in time(), kind in 0..4usize, n in 1..7usize, m in 1..3usize) {
        let hidden = if kind == 3 { dmatrix![1.5] } else { random.on_boundary(time, kind) };
        let (a, b) = random.hiding(time, &hidden, n, m);
        let (size, expected) = (a.nrows(), eigenvalues(&hidden)?[0]);
        let (problem, (d, inverse)) = (Problem::new(time, a, b, random.positive(size)), random.units(size));
        for outcome in [problem.solve(), problem.in_basis(&d, &inverse).solve()] {
            let Err(Error::NotStabilisable { mode }) = outcome else { panic!("{outcome:?}") };
            prop_assert!((mode.re - expected.re).hypot(mode.im.abs() - expected.im) < 1e-4);
        }
    }

    #[test]
    fn a_boundary_mode_that_the_cost_misses_is_named(mut random in random(), time in time(), kind in 0..3usize, n in 1..7usize) {
        let hidden = random.on_boundary(time, kind);
        let (a, c) = random.hiding(time, &hidden, n, n);
        let (b, q) = (random.positive(a.nrows()), &c * c.transpose());
        let outcome = Problem::new(time, a.transpose(), b, q).solve();
        prop_assert!(matches!(outcome, Err(Error::UnweightedMode { .. })), "{outcome:?}");
    }

    #[test]
    fn no_input_panics_hangs_or_gives_nan(
        time in time(),
        (a, b, q, r, s) in (0..5usize, 0..3usize).prop_flat_map(|(n, m)| (wild(n, n), wild(n, m), wild(n, n), wild(m, m), wild(n, m))),
    ) {
        let [q, r] = [q, r].map(|w| Matrix::from_fn(w.nrows(), w.nrows(), |i, j| w[(i.max(j), i.min(j))]));
        let linear = [lyapunov(&a, &q), discrete_lyapunov(&a, &q), sylvester(&a, &r, &s)];
        for answer in linear.into_iter().flatten() {
            prop_assert!(answer.solution.iter().all(|x| x.is_finite()) && answer.residual < 1e-9, "{answer:?} {:?}", [&a, &q].map(|m| m.as_slice()));
        }
        let _ = (is_stabilisable(&a, &b, time), zero_order_hold(&a, &b, 0.1), eigenvalues(&a), care_step(&a, &b, &q, &r, &q));
        let problem = Problem { time, a, b, q, r, s };
        if let Ok(answer) = problem.solve() {
            prop_assert!(answer.solution.iter().chain(&answer.gain).all(|x| x.is_finite()) && answer.residual < 1e-9, "{answer:?} {problem:?}");
        }
    }
}

#[test]
fn bad_input_is_named() {
    let (a, b, q, r) =
        (dmatrix![0.0, 1.0; 2.0, -1.0], dmatrix![0.0; 1.0], Matrix::identity(2, 2), dmatrix![1.0]);
    let message = |a, b, q, r| care(a, b, q, r).unwrap_err().to_string();
    assert_eq!(message(&b, &b, &q, &r), "A has the wrong shape: it is 2×1 and must be 2×2");
    assert_eq!(message(&a, &b, &q, &q), "R has the wrong shape: it is 2×2 and must be 1×1");
    let (nan, lopsided) = (dmatrix![0.0; f64::NAN], dmatrix![4e-18, 3e-18; 0.0, 4e-18]);
    assert_eq!(message(&a, &nan, &q, &r), "B has a non-finite entry at (1, 0)");
    assert_eq!(
        message(&a, &b, &lopsided, &r),
        "Q is not symmetric: entries (1, 0) and (0, 1) differ"
    );
    assert!(care(&a, &b, &dmatrix![1.0, 0.1; 0.1f64.next_up(), 1.0], &r).is_ok());
    let rank_one = dmatrix![0.1; 0.7] * dmatrix![0.1, 0.7];
    assert_eq!(care(&a, &q, &q, &rank_one), Err(Error::Singular { matrix: "R" }));
    assert_eq!(
        dare(&a, &(&b * dmatrix![0.1, 0.7]), &q, &rank_one),
        Err(Error::Singular { matrix: "R + BᵀXB" })
    );
    let tall = Matrix::zeros(1_000_000, 0);
    assert!(matches!(care(&tall, &tall, &q, &r), Err(Error::TooLarge { size: 1_000_000, .. })));
}

#[test]
fn a_cost_that_is_unbounded_below_is_refused() {
    let (a, b, q) = (matrix![0.0, 1.0; -2.0, -1.0], matrix![0.0; 1.0], matrix![1.0, 0.0; 0.0, 1.0]);
    let outcome = care_cross(&a, &b, &q, &matrix![1.0], &matrix![0.0; -3.0]);
    assert!(matches!(outcome, Err(Error::BoundaryPole { .. })), "{outcome:?}");
    // X = 1 solves this one exactly, with a pole at 0.
    let one = matrix![1.0];
    assert!(matches!(care(&one, &one, &-one, &one), Err(Error::BoundaryPole { .. })));
}

#[test]
fn filters_are_refused_in_their_own_words() {
    let (a, q, r) = (dmatrix![0.5, 0.0; 0.0, 0.0], dmatrix![1.0, 0.0; 0.0, 0.0], dmatrix![1.0]);
    let message = |c| kalman(&a, &c, &q, &r).unwrap_err().to_string();
    assert_eq!(
        message(dmatrix![1.0, 1.0, 1.0]),
        "C has the wrong shape: it is 1×3 and must be 1×2"
    );
    assert_eq!(
        message(dmatrix![0.0, 1.0]),
        "(A, C) is not detectable: the measurement does not show the mode at 0.5000"
    );
    assert!(message(dmatrix![1.0, 1.0]).contains("process noise Q does not drive it"));
    assert_eq!(message(dmatrix![1.0, f64::NAN]), "C has a non-finite entry at (0, 1)");
    let (c, zero) = (dmatrix![1.0, 1.0], dmatrix![0.0]);
    assert_eq!(
        discrete_kalman(&a, &(&c * 0.0), &q, &zero),
        Err(Error::Singular { matrix: "R + CXCᵀ" })
    );
    assert_eq!(
        discrete_kalman(&a, &c, &q, &(r * -100.0)),
        Err(Error::NotPositiveDefinite { matrix: "R + CXCᵀ" })
    );
}

#[test]
fn modes_are_named_in_the_callers_units() {
    let (zero, one) = (matrix![0.0], matrix![1.0]);
    for (rate, words) in
        [(300.0, "0 + 300.0000i"), (3e7, "0 + 3.0000e7i"), (3e-5, "0 + 3.0000e-5i")]
    {
        let (a, b) = (matrix![0.0, rate; -rate, 0.0], matrix![0.0; 1.0]);
        let identity = nalgebra::Matrix2::identity();
        for error in [
            care(&a, &(b * 0.0), &identity, &one).unwrap_err(),
            care(&a, &b, &(identity * 0.0), &one).unwrap_err(),
            care(&zero, &one, &matrix![-rate * rate], &one).unwrap_err(),
            lyapunov(&a, &identity).unwrap_err(),
        ] {
            assert!(error.to_string().replace(" - ", " + ").contains(words), "{error}");
        }
    }
    let message = sylvester(&matrix![40.0], &matrix![-40.0], &one).unwrap_err().to_string();
    assert!(message.contains("A and −B share") && message.ends_with("(40.0000 and -40.0000)"));
    let message = discrete_lyapunov(&-one, &one).unwrap_err().to_string();
    assert!(message.ends_with("multiply to one (-1.0000 and -1.0000)"));
    let name = |re, im| Error::BoundaryPole { mode: nalgebra::Complex::new(re, im) }.to_string();
    assert!(
        name(-200.0, -0.01).contains("at -200.0000 - 0.0100i,")
            && name(200.0, 1e-4).contains("at 200.0000,")
    );
    assert!(name(1e-4, 200.0).contains("at 0 + 200.0000i,") && name(0.0, 0.0).contains("at 0,"));
}

#[test]
fn the_limits_of_rounding_follow_the_scalar() {
    let (a, b) = (matrix![-1.0, 0.0; 0.0, -1.0], matrix![1.0, 0.0; 0.0, 1.0]);
    // Asymmetry up to 102ε of the largest entry is averaged away.
    let q = |roundings: f64| matrix![8.0, 0.0; 8.0 * roundings * f64::EPSILON, 8.0];
    assert_eq!(
        lyapunov(&a, &q(102.0)).unwrap().solution[(0, 1)] as f32,
        204.0 * f64::EPSILON as f32
    );
    assert!(matches!(lyapunov(&a, &q(103.0)), Err(Error::NotSymmetric { .. })));
    // The entry named is the first past the limit, and not one at it.
    let mut q = Matrix::identity(3, 3);
    (q[(1, 0)], q[(2, 1)]) = (103.0 * f64::EPSILON, 0.5);
    assert_eq!(lyapunov(&q, &q), Err(Error::NotSymmetric { matrix: "Q", row: 2, column: 1 }));

    let r = |gap: f64| matrix![1.0, 1.0; 1.0, 1.0 + gap];
    assert!(care(&a, &b, &b, &r(1e-7)).is_ok());
    let single = care(&a.cast::<f32>(), &b.cast(), &b.cast(), &r(1e-6).cast());
    assert_eq!(single, Err(Error::Singular { matrix: "R" }));

    let shared = |gap: f64| sylvester(&matrix![1.0], &matrix![gap - 1.0], &matrix![gap]);
    assert!(shared(2f64.powi(-40)).unwrap().solution.x == 1.0 && shared(2f64.powi(-50)).is_err());
}
