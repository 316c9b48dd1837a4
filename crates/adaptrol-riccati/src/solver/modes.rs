//! Eigenvalues, and which of them an input can move.

use nalgebra::{Complex, ComplexField};

use super::Time;
use crate::Error;
use crate::dense::{Mat, Noise, Pool, Real, Schur, balance, power_of_two};
use crate::input::{Source, read};

pub(crate) fn eigenvalues(
    a: &dyn Source,
    receiver: &mut dyn FnMut(&mut dyn Iterator<Item = Complex<f64>>),
) -> Result<(), Error> {
    let n = a.shape().0;
    Pool::with(n, 6, |pool| {
        let a = read(pool, "A", a, (n, n))?;
        let scales = balance(a.clone(), None, 0.0);
        receiver(&mut Schur::new(a.similar(&scales)).ok_or(Error::IllConditioned)?.eigenvalues());
        Ok(())
    })
}

/// Whether B can move every mode of A, or every mode that is not stable in the given `time`.
pub(crate) fn can_move(
    a: &dyn Source,
    b: &dyn Source,
    time: Option<Time>,
    epsilon: f64,
) -> Result<bool, Error> {
    let (n, m) = (a.shape().0, b.shape().1);
    let tolerance = epsilon.root() * epsilon.root().root();
    Pool::with(n.max(m), 12, |pool| {
        let mut all = true;
        hidden_modes(
            read(pool, "A", a, (n, n))?,
            read(pool, "B", b, (n, m))?,
            tolerance,
            &mut |mode, size| {
                all &= time.is_some_and(|time| time.margin(mode) > tolerance * size);
            },
        )?;
        Ok(all)
    })
}

/// Reports, at least once, each mode whose left eigenvector is within `tolerance` of orthogonal to B,
/// along with the size of A.
///
/// Those modes are the ones that no feedback moves. A patternless feedback scatters the others, so
/// that a repeated eigenvalue cannot confuse the eigenvectors. Each is then brought to the top of a
/// Schur form, which costs O(n³) in all.
pub(super) fn hidden_modes<'a>(
    a: Mat<'a>,
    b: Mat<'a>,
    tolerance: f64,
    report: &mut dyn FnMut(Complex<f64>, f64),
) -> Result<(), Error> {
    let (a, b, size) = in_units_of_reach(a, b);
    let (n, mut noise) = (a.rows, Noise::default());
    let strength = 1.0 / ((n * b.columns) as f64).root();
    // A mode that lands beside a hidden one blurs its eigenvector, so doubt calls for another try.
    for _ in 0..4 {
        let gain = Mat::from_fn(a.pool, b.columns, n, |_, _| strength * noise.draw());
        let mut schur =
            Schur::new(a.clone().plus_product(&b, &gain).t()).ok_or(Error::IllConditioned)?;
        let (mut hidden, mut next, mut is_clear) = (0, 0, true);
        while next < n {
            let block = schur.block_at(next);
            next = block.end;
            let modes = schur.block_eigenvalues(&block);
            schur.raise(block.clone(), hidden).ok_or(Error::IllConditioned)?;
            let share = (&schur.u.block(0..n, hidden..hidden + block.len()).t() * &b).largest();
            if share <= tolerance {
                hidden += block.len();
                modes[..block.len()].iter().for_each(|mode| report(mode * size, size));
            } else {
                is_clear &= share > tolerance.root();
            }
        }
        if is_clear {
            break;
        }
    }
    Ok(())
}

/// Scales each state by its strongest path from an input, so that the answer does not depend on the
/// units. Returns A over its size, B, and that size.
fn in_units_of_reach<'a>(a: Mat<'a>, b: Mat<'a>) -> (Mat<'a>, Mat<'a>, f64) {
    let (n, scales) = (a.rows, balance(a.clone(), None, 0.0));
    let (mut a, mut b) = (a.similar(&scales), b.scaled(|i| 1.0 / scales[(i, 0)], |_| 1.0));
    let size = power_of_two(a.largest());
    a = a * (1.0 / size);
    for j in 0..b.columns {
        let largest = power_of_two(b.column(j).iter().fold(0.0, |largest, x| x.abs().max(largest)));
        b.column_mut(j).iter_mut().for_each(|x| *x /= largest);
    }
    // Dijkstra's method on binary exponents. The second column marks the states that are settled.
    let exponent = |x: f64| ComplexField::floor(ComplexField::log2(x.abs()));
    let direct = |i| exponent((0..b.columns).fold(0.0, |largest, j| b[(i, j)].abs().max(largest)));
    let mut reach = Mat::from_fn(a.pool, n, 2, |i, j| if j == 0 { direct(i) } else { 0.0 });
    while let Some(k) = (0..n)
        .filter(|&i| reach[(i, 1)] == 0.0)
        .max_by(|&i, &j| reach[(i, 0)].total_cmp(&reach[(j, 0)]))
    {
        reach[(k, 1)] = 1.0;
        (0..n).for_each(|i| reach[(i, 0)] = reach[(i, 0)].max(reach[(k, 0)] + exponent(a[(i, k)])));
    }
    let scaled =
        |x: f64, by: f64| if x == 0.0 { 0.0 } else { x * ComplexField::exp2(by.min(1000.0)) };
    // States with no path at all keep their units, and cease to act on the rest.
    a.update(|i, j, x| {
        if reach[(i, 0)] == reach[(j, 0)] { x } else { scaled(x, reach[(j, 0)] - reach[(i, 0)]) }
    });
    b.update(|i, _, x| scaled(x, -reach[(i, 0)]));
    (a, b, size)
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;
    use crate::testing::*;

    #[test]
    fn every_state_is_scaled_by_its_strongest_path() {
        // The input reaches the second state best through the first, and the third not at all.
        let a = dmatrix![-8.0, 0.0, 0.125; 0.0625, -8.0, 0.0; 0.0, 0.0, -8.0];
        pooled(3, |pool| {
            let (a, b, size) =
                in_units_of_reach(mat(pool, &a), mat(pool, &dmatrix![48.0; 0.0625; 0.0]));
            assert_eq!(plain(&a), dmatrix![-1.0, 0.0, 0.0; 1.0, -1.0, 0.0; 0.0, 0.0, -1.0]);
            assert_eq!((plain(&b), size), (dmatrix![1.5; 0.25; 0.0], 8.0));
        });
    }

    #[test]
    fn hidden_modes_are_reported_once_and_in_the_callers_units() {
        let a = dmatrix![-70.0, 1.0, 2.0, 3.0; 0.0, 5.0, 0.0, 0.0; 0.0, 0.0, 30.0, 40.0; 0.0, 0.0, -40.0, 30.0];
        let mut found = Vec::new();
        pooled(4, |pool| {
            let (a, b) = (mat(pool, &a), mat(pool, &dmatrix![1.0; 0.0; 0.0; 0.0]));
            hidden_modes(a, b, 1e-12, &mut |mode, size| {
                found.push([mode.re, mode.im, size].map(|x| x.round() as i32))
            })
            .unwrap();
        });
        found.sort();
        assert_eq!(found, [[5, 0, 64], [30, -40, 64], [30, 40, 64]]);
    }
}
