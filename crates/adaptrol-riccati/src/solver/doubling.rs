//! The structure-preserving doubling algorithm for Riccati equations (Chu, Fan and Lin).

use super::Time;
use super::problem::Standard;
use super::smith::{NEGLIGIBLE, cayley_shift, grows};
use crate::dense::{Mat, vectorised};

/// Once ‖E‖² is below this, (I + GH)⁻¹ stays as it is: its change would move X by the cube.
const SETTLED: f64 = 1e-5;

/// A solution, in the hope that it is the stabilising one: the caller checks.
///
/// Each step doubles the horizon of X = H + EᵀX(I + GX)⁻¹E, until E vanishes and H is X.
pub(super) fn doubling<const N: usize>(
    time: Time,
    equation: Standard<'_, f64, N>,
) -> Option<Mat<'_, f64, N>> {
    vectorised(
        #[inline(always)]
        || iterate(time, equation),
    )
}

#[inline(always)]
fn iterate<const N: usize>(time: Time, equation: Standard<'_, f64, N>) -> Option<Mat<'_, f64, N>> {
    let Standard { a: mut e, mut g, q: mut h } = match time {
        Time::Continuous => cayley(equation)?,
        Time::Discrete => equation,
    };
    let (limit, mut origin) = (e.rows as f64 + 16.0, None);
    let identity = Mat::blank(e.pool, e.rows, e.rows).shifted(1.0);
    let (mut size, mut w, mut is_settled) = (e.dot(&e), identity.clone(), false);
    for _ in 0..64 {
        // An unstable mode that the cost does not see makes E grow for ever. Any positive origin
        // brings that mode into the cost, and one this small keeps I + GX well conditioned.
        if size > limit && origin.is_none() && grows(&e, limit) {
            let shift = *origin.insert(0.5 / g.norm());
            Standard { a: e, g, q: h } = about(shift, Standard { a: e, g, q: h })?;
        }
        if !is_settled {
            w = identity.clone().plus_product(&g, &h).quick_inverse()?;
        }
        let (we, transpose) = (&w * &e, e.t());
        let image = &transpose * &h;
        h = h.plus_nearly_symmetric(&image, &we);
        if size < NEGLIGIBLE {
            break;
        }
        is_settled = size < SETTLED;
        if !is_settled {
            // Of EWGEᵀ, the first grouping waits less for W, and the second does less work.
            g = match e.stride() <= 8 {
                true => {
                    let image = &g * &transpose;
                    g.plus_product(&(&e * &w), &image)
                }
                false => {
                    let image = &e * &w.symmetric_product(&g);
                    g.plus_symmetric(&image, &transpose)
                }
            };
        }
        e = &e * &we;
        size = Some(e.dot(&e)).filter(|size| size.is_finite())?;
        if size < NEGLIGIBLE * NEGLIGIBLE {
            break;
        }
    }
    let x = if let Some(shift) = origin { h.shifted(shift) } else { h };
    (size < NEGLIGIBLE && x.is_finite()).then(|| x.mirrored())
}

/// The discrete equation that X − `shift`·I solves.
#[cold]
fn about<const N: usize>(
    shift: f64,
    Standard { a, g, q }: Standard<'_, f64, N>,
) -> Option<Standard<'_, f64, N>> {
    let w = (g.clone() * shift).shifted(1.0).quick_inverse()?;
    let closed_loop = &w * &a;
    Some(Standard {
        q: q.shifted(-shift).plus_symmetric(&(a.t() * shift), &closed_loop),
        g: w.symmetric_product(&g),
        a: closed_loop,
    })
}

/// The discrete equation that has the same stabilising solution as a continuous one.
fn cayley<const N: usize>(
    Standard { a, g, q }: Standard<'_, f64, N>,
) -> Option<Standard<'_, f64, N>> {
    let shift = cayley_shift(&a, g.dot(&q));
    let shifted = a.shifted(-shift);
    let inverse = shifted.clone().quick_inverse()?;
    let g = &g * &inverse.t();
    let w = shifted.plus_product(&g, &q).quick_inverse()? * (2.0 * shift);
    Some(Standard {
        g: w.symmetric_product(&g),
        q: w.t().symmetric_product(&(&q * &inverse)),
        a: w.shifted(1.0),
    })
}
