//! Each factorisation alone, where no refinement or fallback can repair it.

use nalgebra::dmatrix;
use proptest::prelude::*;

use super::hessenberg::householder;
use super::*;
use crate::testing::*;

/// Checks that A = UTUᵀ with U orthogonal and T of Hessenberg form.
fn assert_similar<'a, S: Real>(Schur { t, u }: &Schur<'a, S>, a: &Mat<'a, S>) {
    let (n, tolerance) = (a.rows, 50.0 * S::EPSILON * a.rows as f64);
    assert!((&u.t() * u).shifted(-1.0).norm() <= tolerance);
    assert!((&(u * t) * &u.t() - a).norm() <= tolerance * a.norm());
    assert!((0..n).all(|j| (j + 2..n).all(|i| t[(i, j)].size() == 0.0)));
}

fn assert_schur<'a, S: Real>(a: Mat<'a, S>) -> Schur<'a, S> {
    let schur = Schur::new(a.clone()).unwrap();
    assert_similar(&schur, &a);
    for block in schur.blocks() {
        assert!(block.end == a.rows || schur.t[(block.end, block.end - 1)].size() == 0.0);
        assert_eq!(schur.block_eigenvalues(&block)[0].im > 0.0, block.len() == 2);
    }
    schur
}

/// Dense, symmetric, graded, block triangular, sparse or cyclic.
fn of_kind(random: &mut Random, kind: usize, n: usize) -> Matrix {
    let dense = random.matrix(n, n);
    dense.map_with_location(|i, j, x| match kind {
        0 => x,
        1 => x + dense[(j, i)],
        2 => x * 0.7f64.powi((i + j) as i32),
        3 => x * f64::from(3 * i / n <= 3 * j / n),
        4 => (0.53 * x).round(),
        _ => f64::from(j == (i + 1) % n),
    })
}

proptest! {
    #![proptest_config(fewer(2))]

    #[test]
    fn the_schur_form_is_similar_and_can_be_ordered(mut random in random(), kind in 0..6usize, n in 1..=24usize, exponent in -250..250) {
        let a = of_kind(&mut random, kind, n) * 10f64.powi(exponent);
        pooled(n, |pool| {
            let mut schur = assert_schur(mat(pool, &a));
            if kind < 2 {
                let stable = schur.eigenvalues().filter(|mode| mode.re < 0.0).count();
                assert_eq!(schur.order(|mode| mode.re < 0.0), Some(stable));
                assert!(schur.eigenvalues().enumerate().all(|(k, mode)| (mode.re < 0.0) == (k < stable)));
                assert_similar(&schur, &mat(pool, &a));
            }
            if n < 9 && exponent.abs() < 200 {
                assert_schur(mat(pool, &a).cast::<Double>());
            }
        });
    }

    #[test]
    fn a_sweep_with_exact_shifts_splits_them_off(mut random in random(), n in 3..7usize) {
        let a = Matrix::from_fn(n, n, |i, j| f64::from(i == j + 1)) + random.matrix(n, n).upper_triangle();
        pooled(n, |pool| {
            let exact = Schur::new(mat(pool, &a)).unwrap();
            let top = exact.blocks().find(|block| block.len() == 2).map_or(0, |block| block.start);
            let mut schur = Schur::hessenberg(mat(pool, &a));
            schur.sweep(0..n, exact.pair_at(top), &mut Mat::zeros(pool, n, 0));
            assert_similar(&schur, &mat(pool, &a));
            assert!(schur.t[(n - 2, n - 3)].abs() < 1e-9);
        });
    }

    #[test]
    fn matrices_agree_with_nalgebra(mut random in random(), n in 1..20usize, m in 1..20usize, exponent in -300..300) {
        let (a, b, c) = (random.matrix(n, m), random.matrix(n, m), random.positive(n));
        pooled(n.max(m), |pool| {
            let [x, y, z] = [&a, &b, &c].map(|matrix| mat(pool, matrix));
            assert_eq!((plain(&x.t()), x.largest()), (a.transpose(), a.amax()));
            assert!(error(&z.clone().plus_symmetric(&x, &x.t()), &(&c + &a * a.transpose())) < 1e-14);
            assert!((x.dot(&y) - a.dot(&b)).abs() < 1e-13);
            assert_near(z.trace(), c.trace());
            assert_near(x.typical_gain(), a.norm() / (n.min(m) as f64).sqrt());
            assert_near((x * 10f64.powi(exponent)).norm(), a.norm() * 10f64.powi(exponent));
            let least = c.symmetric_eigenvalues().min();
            assert!(z.clone().shifted(-0.999 * least).is_positive_definite());
            assert!(!z.shifted(-1.001 * least).is_positive_definite());
        });
    }

    #[test]
    fn inverses_hold_whatever_the_order_of_the_rows(mut random in random(), n in 1..=24usize, turn in 0..2usize) {
        assert_inverts(&mut random, n, turn);
    }

    #[test]
    fn double_doubles_keep_106_bits(x in 0.01..100.0, y in -100.0..-0.01) {
        let (x, y) = (Double::from(x) / 3.0.into(), Double::from(y) / 7.0.into());
        let mut sum = x;
        sum += y;
        sum -= y;
        for (found, size) in [(x / y * y, x), (x.root() * x.root(), x), (sum, x - y), (-x.with_sign(-1.0), x)] {
            prop_assert!((found - x).size() <= 2e-31 * size.size());
        }
        prop_assert_eq!((x + (x * 1e-20.into()) - x).rounded() as f32, (x * 1e-20.into()).rounded() as f32);
    }

    #[test]
    fn balancing_undoes_a_change_of_units(mut random in random(), n in 2..9usize, is_weighted: bool) {
        let (a, (d, inverse)) = (random.matrix(n, n).map(|x| x + x.signum()), random.units(n));
        pooled(n, |pool| {
            // With Q = G = I in the right units, those are known and not only their ratios.
            let weights = Mat::from_fn(pool, n, 2, |i, j| [&inverse, &d][j][(i, i)].powi(2));
            let scales = balance(mat(pool, &(&d * &a * &inverse)), is_weighted.then_some(weights), 0.0);
            let left = inverse * plain(&scales);
            assert!(left.max() <= 16.0 * left.min() && (!is_weighted || left.max() <= 8.0 && left.min() >= 0.125), "{left}");
        });
    }
}

fn assert_inverts(random: &mut Random, n: usize, turn: usize) {
    let regular = random.near(n, 1.0, 0.7) * 1e3;
    let a = Matrix::from_fn(n, n, |i, j| regular[((i + turn) % n, j)]);
    pooled(n, |pool| {
        let mut a = mat(pool, &a);
        assert!((&a.clone().inverse().unwrap() * &a).shifted(-1.0).largest() < 1e-14);
        assert!((&a.clone().quick_inverse().unwrap() * &a).shifted(-1.0).largest() < 1e-11);
        let extended = a.cast::<Double>();
        assert!((&extended.clone().inverse().unwrap() * &extended).shifted(-1.0).largest() < 1e-29);
        for unusable in [0.0, f64::INFINITY, f64::NAN] {
            a.column_mut(n / 2).fill(unusable);
            assert!(a.clone().inverse().is_none());
        }
    });
}

#[cfg(feature = "std")]
proptest! {
    #![proptest_config(fewer(64))]

    #[test]
    fn large_schur_forms_are_similar(mut random in random(), n in 25..64usize, larger in 64..170usize) {
        for (kind, n) in (0..6).flat_map(|kind| [(kind, n), (kind, larger)]) {
            pooled(n, |pool| drop(assert_schur(mat(pool, &of_kind(&mut random, kind, n)))));
        }
    }

    #[test]
    fn large_inverses_hold(mut random in random(), n in 25..100usize, turn in 0..2usize) {
        assert_inverts(&mut random, n, turn);
        assert_inverts(&mut random, n + 76, turn);
    }

    #[test]
    fn early_deflation_finds_what_no_subdiagonal_shows(mut random in random(), n in 64..100usize, end in 40..=64usize) {
        let upper = random.matrix(n, n).upper_triangle();
        for (tie, converges) in [(1e-3, true), (10.0, false)] {
            let below = |i, j| if i == j + 1 && i != end { tie } else { 0.0 };
            let a = Matrix::from_fn(n, n, |i, j| below(i, j) + if i == j { i as f64 } else { upper[(i, j)] });
            pooled(n, |pool| {
                let mut schur = Schur::hessenberg(mat(pool, &a));
                let mut shifts = schur.deflate_early(0..end).unwrap();
                assert_similar(&schur, &mat(pool, &a));
                let split = (end - 12..end).filter(|&k| schur.t[(k, k - 1)] == 0.0).count();
                assert!(if converges { split >= 7 && shifts.is_empty() } else { split == 0 }, "{split}");
                // Otherwise the shifts are eigenvalues of the window, which is the last 12 rows.
                let window = a.view((end - 12, end - 12), (12, 12)).into_owned();
                let pairs: Vec<_> = core::iter::from_fn(|| shifts.next()).collect();
                assert!(converges || (2..=3).contains(&pairs.len()));
                for [p, q, r, s] in pairs {
                    let polynomial = &window * &window - &window * (p + s) + Matrix::identity(12, 12) * (p * s - q * r);
                    assert!(polynomial.singular_values()[10] < 1e-9);
                }
            });
        }
    }
}

#[test]
fn reflections_hold_at_any_scale() {
    for scale in [1e-310, 1e-120, 1.0, -1.0, 1e120, 1e300] {
        let mut x = [3.0 * scale, 4.0 * scale];
        let (tau, beta) = householder(&mut x).unwrap();
        [(tau, 1.6), (beta, -5.0 * scale), (x[0], 1.0), (x[1], 0.5)]
            .into_iter()
            .for_each(|(x, y)| assert_near(x, y));
    }
    assert!(householder(&mut [2.0, 0.0]).is_none());
}

#[test]
fn small_eigenvalues_survive_beside_large_ones() {
    pooled(3, |pool| {
        let smallest = |a| {
            let modes: Vec<_> = Schur::new(mat(pool, &a)).unwrap().eigenvalues().collect();
            modes.iter().map(|mode| mode.re.abs()).fold(f64::INFINITY, f64::min)
        };
        assert_near(smallest(dmatrix![1.0, 1e-10; 1e-10, 3e-20]), 2e-20);
        assert_near(smallest(dmatrix![1.0, 1.0, 1.0; 0.0, 2e-30, 1e-30; 0.0, 1e-30, 2e-30]), 1e-30);
        assert!(Schur::new(mat(pool, &dmatrix![f64::NAN])).is_none());
        // Equal eigenvalues may pass each other.
        let a = mat(pool, &dmatrix![2.0, 1.0, 1.0; 0.0, 2.0, 1.0; 0.0, 0.0, 2.0]);
        let mut schur = Schur::new(a.clone()).unwrap();
        schur.raise(2..3, 0).unwrap();
        assert_similar(&schur, &a);
    });
}

#[test]
fn blocks_are_solved_with_pivoting() {
    // A zero or tiny entry sits in each place where a pivot would be without a search.
    let m = dmatrix![1e-20, 1.0, 2.0, 0.0; 0.0, 1e-20, 1.0, 3.0; 0.0, 0.0, 0.0, 1.0; 2.0, 1.0, 0.0, 1.0];
    let right = &m * dmatrix![1.0; 2.0; 3.0; 4.0];
    let y =
        solve_block::<f64, 2, 2>(|i, j, k, l| m[(i + 2 * j, k + 2 * l)], |i, j| right[i + 2 * j]);
    assert_eq!(y, [[1.0, 3.0], [2.0, 4.0]]);
}

#[test]
fn powers_of_two_round_down() {
    let found = [3.9, -4.0, 0.3, 0.0, f64::NAN, f64::INFINITY, 5e-324, f64::MAX].map(power_of_two);
    assert_eq!(found, [2.0, 4.0, 0.25, 1.0, 1.0, 1.0, f64::MIN_POSITIVE, 2f64.powi(1022)]);
}

#[test]
fn balancing_leaves_alone_what_it_cannot_improve() {
    pooled(2, |pool| {
        let ratio = |a, floor| {
            let scales = balance(mat(pool, &a), None, floor);
            scales[(0, 0)] / scales[(1, 0)]
        };
        assert_eq!(ratio(dmatrix![0.0, 64.0; 0.25, 0.0], 0.0), 16.0);
        assert_eq!(ratio(dmatrix![0.0, 64.0; 0.25, 0.0], 1e3), 1.0);
        assert_eq!(ratio(dmatrix![1e3, 64.0; 0.25, -1e3], 0.0), 1.0);
        assert_eq!(ratio(dmatrix![0.0, 64.0; 0.0, 0.0], 0.0), 1.0);
        // A one-way coupling shrinks until it is small beside the diagonal.
        assert_eq!(ratio(dmatrix![1.0, 64.0; 0.0, 1.0], 0.0), 512.0);
    });
}

#[test]
fn noise_has_no_bias_and_no_small_entries() {
    let mut noise = Noise::default();
    let draws = Matrix::from_fn(100, 100, |_, _| noise.draw());
    assert!(draws.amin() >= 0.5 && draws.amax() <= 1.0 && draws.mean().abs() < 0.03);
    assert!((draws.abs().mean() - 0.75).abs() < 0.01);
}

#[test]
fn the_pool_reuses_memory_and_never_lends_it_twice() {
    let work = |slots| {
        Pool::with(8, slots, |pool| {
            drop((Mat::<f64>::zeros(pool, 8, 24), Mat::<Double>::zeros(pool, 8, 8)));
            for _ in 0..50 {
                let cut =
                    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|x| Mat::from_fn(pool, 8, 8, |_, _| x));
                assert_eq!(cut.each_ref().map(Mat::trace), [8.0, 16.0, 24.0, 32.0, 40.0, 48.0]);
                assert!(cut.iter().all(|matrix| matrix.data().as_ptr().align_offset(64) == 0));
            }
            Ok(())
        })
    };
    let allocations = |slots| allocation_counter::measure(|| work(slots).unwrap()).count_total;
    assert_eq!(allocations(6), 0);
    // Too many for the stack, they come from one block of the heap.
    #[cfg(feature = "std")]
    assert_eq!(allocations(1000), 1);
    #[cfg(not(feature = "std"))]
    assert!(work(1000).is_err());
}
