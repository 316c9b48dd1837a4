use adaptrol_riccati::*;
use nalgebra::{SMatrix, matrix};
use proptest::prelude::*;

use crate::generate::{Matrix, Problem, error, random};

proptest! {
    #[test]
    fn updates_track_a_changing_plant(mut random in random(), n in 1..10usize, m in 1..4usize) {
        let Problem { a, b, q, r, .. } = random.regulator(Time::Continuous, n, m);
        let previous = care(&a, &b, &q, &r)?.solution;
        let a = a + random.matrix(n, n) * 1e-5;
        let x = care(&a, &b, &q, &r)?.solution;
        let stepped = care_step(&a, &b, &q, &r, &previous)?.solution;
        prop_assert!(error(&stepped, &x) < 0.05 * error(&previous, &x) + 1e-12);
        for start in [previous, -&x * 100.0, x.clone() * 1e6] {
            prop_assert!(error(&care_update(&a, &b, &q, &r, &start)?.solution, &x) < 1e-11);
            prop_assert!(care_step(&a, &b, &q, &r, &start)?.poles()?[0].re < 0.0);
        }
    }

    #[test]
    fn rates_are_the_equations_and_exactly_symmetric(mut random in random(), n in 1..8usize) {
        let (a, g, q, p) = (random.matrix(n, n), random.positive(n), random.positive(n), random.positive(n));
        let linear = a.transpose() * &p + &p * &a + &q;
        let rate = riccati_rate(&a, &(&a - &g * &p), &q, &p);
        prop_assert!((lyapunov_rate(&a, &q, &p) - &linear).norm() < 1e-13);
        prop_assert!((&rate - (linear - &p * g * &p)).norm() < 1e-13);
        prop_assert_eq!(rate.transpose(), rate);
    }
}

/// Solves an easy problem, ones that need the later methods, and ones with no answer.
fn allocations<const N: usize, const M: usize>() -> u64 {
    let chain = SMatrix::<f64, N, N>::from_fn(|i, j| f64::from(j == i + 1));
    let b = SMatrix::<f64, N, M>::from_fn(|i, j| f64::from(i + j % N == N - 1));
    let (q, r) = (SMatrix::<f64, N, N>::identity(), SMatrix::<f64, M, M>::identity());
    let count = allocation_counter::measure(|| {
        let x = lqr(&chain, &b, &q, &r).unwrap().solution;
        care_step(&chain, &b, &(q * 1.01), &r, &x).unwrap().poles().unwrap();
        care_update(&chain, &b, &(q * 1.01), &r, &x).unwrap();
        care_cross(&(chain + q * 0.1), &b, &(q * 0.0), &r, &(b * 0.0)).unwrap();
        discrete_kalman(&(chain + q).transpose(), &b.transpose(), &q, &r).unwrap();
        care_cross(&chain, &b, &-q, &r, &b).unwrap_err();
        dare_cross(&(chain + q), &b, &(q * 0.0), &r, &(b * 0.0)).unwrap_err();
        dare_cross(&(chain + q), &(b * 0.0), &q, &r, &b).unwrap_err();
        sylvester(&(chain - q), &r, &b).unwrap_err();
        for shift in [-2.0, 0.01] {
            lyapunov(&(chain + q * shift), &q).unwrap();
        }
        discrete_lyapunov(&(chain + q), &q).unwrap_err();
        sylvester(&chain, &r, &b).unwrap();
        zero_order_hold(&chain, &b, 2.0).unwrap();
        assert!(is_controllable(&chain, &b).unwrap());
    });
    count.count_total
}

#[test]
fn fixed_sizes_do_not_allocate() {
    assert_eq!([allocations::<4, 4>(), allocations::<8, 1>(), allocations::<20, 20>()], [0; 3]);
    let one = matrix![1.0f32];
    assert_eq!(
        allocation_counter::measure(|| assert!(care_step(&one, &one, &one, &one, &one).is_ok()))
            .count_total,
        0
    );
    assert!(
        allocation_counter::measure(|| drop(std::hint::black_box(Matrix::zeros(1, 1)))).count_total
            > 0
    );
}

#[test]
fn updates_start_from_the_previous_solution() {
    // Newton's step for 2X − X² + 3 = 0 takes 5 to 3.5, on its way to 3.
    let (one, q) = (matrix![1.0f64], matrix![3.0]);
    let stepped = care_step(&one, &one, &q, &one, &matrix![5.0]).unwrap();
    assert!((stepped.solution.x - 3.5).abs() < 1e-14);
    // One that is accurate already comes back as it is.
    let near = matrix![3.0 + 1e-13];
    assert_eq!(care_update(&one, &one, &q, &one, &near).unwrap().solution, near);
}
