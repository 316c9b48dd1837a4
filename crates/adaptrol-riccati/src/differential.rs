//! Differential Riccati and Lyapunov equations with time-varying coefficients.

use core::cell::Cell;

use adaptrol_ode::{Adaptive, Cause, Problem};
use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, OMatrix, RealField, allocator::Allocator};

use crate::dense::{Mat, Pool};
use crate::input::{Source, epsilon, read_symmetric};
use crate::regulator::request;
use crate::solver::riccati::Purpose;
use crate::{Error, Time};

/// A differential Riccati equation's solution at one time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RiccatiSample<T: RealField, N: Dim, M: Dim>
where
    DefaultAllocator: Allocator<N, N> + Allocator<M, N>,
{
    /// t.
    pub time: f64,
    /// P(t), exactly symmetric.
    pub solution: OMatrix<T, N, N>,
    /// K(t) = R⁻¹BᵀP.
    pub gain: OMatrix<T, M, N>,
}

/// A, B, Q and R.
type Coefficients<T, N, M> =
    (OMatrix<T, N, N>, OMatrix<T, N, M>, OMatrix<T, N, N>, OMatrix<T, M, M>);

/// The law u = −K(t)x that minimises ∫ xᵀQx + uᵀRu dt plus xᵀP(T)x at the horizon T.
///
/// Integrates −Ṗ = AᵀP + PA + Q − PBR⁻¹BᵀP backwards from `terminal` at the last of `times`, and
/// returns a sample for each. `coefficients(t)` gives (A, B, Q, R), which may jump at any of `times`.
///
/// ```
/// use nalgebra::matrix;
///
/// let integrator = |_| (matrix![0.0], matrix![1.0], matrix![1.0], matrix![1.0]);
/// let law = adaptrol_riccati::finite_horizon_lqr(integrator, &matrix![0.0], &[0.0, 1.0, 2.0])?;
/// assert!((law[0].gain.x - 2f64.tanh()).abs() < 1e-9);
/// # Ok::<(), adaptrol_riccati::Error>(())
/// ```
pub fn finite_horizon_lqr<T: RealField + Copy, N: Dim, M: Dim>(
    coefficients: impl FnMut(f64) -> Coefficients<T, N, M>,
    terminal: &OMatrix<T, N, N>,
    times: &[f64],
) -> Result<Vec<RiccatiSample<T, N, M>>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, M> + Allocator<M, N> + Allocator<M, M>,
{
    samples::<T, N, M>(Direction::Backward, coefficients, terminal, times)
}

/// Integrates Ṗ = AᵀP + PA + Q − PBR⁻¹BᵀP forwards from `initial` at the first of `times`, and
/// returns a sample for each.
///
/// `coefficients(t)` gives (A, B, Q, R), which may jump at any of `times`. With Aᵀ and Cᵀ for A and
/// B, P is the covariance of the Kalman–Bucy filter and Kᵀ is its gain.
pub fn differential_riccati<T: RealField + Copy, N: Dim, M: Dim>(
    coefficients: impl FnMut(f64) -> Coefficients<T, N, M>,
    initial: &OMatrix<T, N, N>,
    times: &[f64],
) -> Result<Vec<RiccatiSample<T, N, M>>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, M> + Allocator<M, N> + Allocator<M, M>,
{
    samples::<T, N, M>(Direction::Forward, coefficients, initial, times)
}

/// Integrates Ṗ = AᵀP + PA + Q forwards from `initial` at the first of `times`, and returns P at
/// each. `coefficients(t)` gives (A, Q), which may jump at any of `times`.
pub fn differential_lyapunov<T: RealField + Copy, N: Dim>(
    mut coefficients: impl FnMut(f64) -> (OMatrix<T, N, N>, OMatrix<T, N, N>),
    initial: &OMatrix<T, N, N>,
    times: &[f64],
) -> Result<Vec<OMatrix<T, N, N>>, Error>
where
    DefaultAllocator: Allocator<N, N>,
{
    let (n, _) = initial.shape_generic();
    let (b, r) = (DMatrix::<f64>::zeros(n.value(), 0), DMatrix::<f64>::zeros(0, 0));
    let mut evaluate = |t, p: &DMatrix<f64>| {
        let (a, q) = coefficients(t);
        evaluate::<T>(Purpose::Equation, [&a, &b, &q, &r], p)
    };
    let solutions = integrate(Direction::Forward, &mut evaluate, initial, times, epsilon::<T>())?;
    solutions.iter().map(|p| convert::<T, N, N>(p, n, n)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// The forward rate and the gain.
type Evaluation = Result<(DMatrix<f64>, DMatrix<f64>), Error>;

fn samples<T: RealField + Copy, N: Dim, M: Dim>(
    direction: Direction,
    mut coefficients: impl FnMut(f64) -> Coefficients<T, N, M>,
    boundary: &OMatrix<T, N, N>,
    times: &[f64],
) -> Result<Vec<RiccatiSample<T, N, M>>, Error>
where
    DefaultAllocator: Allocator<N, N> + Allocator<N, M> + Allocator<M, N> + Allocator<M, M>,
{
    let purpose =
        if direction == Direction::Backward { Purpose::Regulator } else { Purpose::Equation };
    let mut evaluate = |t, p: &DMatrix<f64>| {
        let (a, b, q, r) = coefficients(t);
        evaluate::<T>(purpose, [&a, &b, &q, &r], p)
    };
    let solutions = integrate(direction, &mut evaluate, boundary, times, epsilon::<T>())?;
    let (n, _) = boundary.shape_generic();
    let sample = |(&time, p)| {
        let (_, gain) = evaluate(time, p)?;
        Ok(RiccatiSample {
            time,
            solution: convert::<T, N, N>(p, n, n)?,
            gain: convert::<T, M, N>(&gain, M::from_usize(gain.nrows()), n)?,
        })
    };
    times.iter().zip(&solutions).map(sample).collect()
}

fn evaluate<T: RealField>(
    purpose: Purpose,
    matrices: [&dyn Source; 4],
    p: &DMatrix<f64>,
) -> Evaluation {
    let mut result = Err(Error::Overflow);
    request::<T>(Time::Continuous, purpose, matrices)
        .rate(p, &mut |rate, gain| result = Ok((dynamic(rate), dynamic(gain))))?;
    result
}

/// P at each of `times`.
fn integrate(
    direction: Direction,
    evaluate: &mut dyn FnMut(f64, &DMatrix<f64>) -> Evaluation,
    boundary: &dyn Source,
    times: &[f64],
    epsilon: f64,
) -> Result<Vec<DMatrix<f64>>, Error> {
    if times.is_empty() || !times.is_sorted() || !times.iter().all(|t| t.is_finite()) {
        return Err(Error::BadTime {
            name: "the times",
            requirement: "one or more finite numbers in increasing order",
        });
    }
    let (n, mut order) = (boundary.shape().0, times.to_vec());
    let (name, sign) = if direction == Direction::Forward {
        ("the initial P", 1.0)
    } else {
        ("the terminal P", -1.0)
    };
    if direction == Direction::Backward {
        order.reverse();
    }
    let boundary =
        Pool::with(n, 8, |pool| Ok(dynamic(&read_symmetric(pool, name, boundary, n, epsilon)?)))?;
    let sizes = state_sizes(evaluate, &boundary, times)?;
    if n == 0 {
        return Ok(vec![boundary; times.len()]);
    }

    let refusal = Cell::new(None);
    let rate = |t, p: &DMatrix<f64>| match evaluate(t, p) {
        Ok((rate, _)) => rate * sign,
        Err(error) => {
            refusal.set(Some(error));
            p * f64::NAN
        }
    };
    let stopped = |error: adaptrol_ode::Error<_>| {
        let cause = match error.cause {
            Cause::Stiff(_) | Cause::TooManySteps(_) => {
                "the closed loop is too fast for so long a horizon"
            }
            _ => "the solution escapes to infinity, or a coefficient jumps at a time not listed",
        };
        refusal.get().unwrap_or(Error::Stopped { time: error.time, cause })
    };
    let relative = (4.0 * epsilon).max(1e-11);
    let method = Adaptive::eighth_order().with_tolerance(relative, relative).with_field_tolerances(
        |_: &mut DMatrix<f64>, absolute: &mut DMatrix<f64>| {
            *absolute = (&sizes * sizes.transpose())
                .map(|size| (0.01 * relative * size).max(f64::MIN_POSITIVE));
        },
    );
    let mut stepper = Problem::new(rate, order[0], boundary)
        .with_jumps(times)
        .stepper(method)
        .map_err(stopped)?;
    let advance =
        |&time| stepper.advance_to(time).map(|()| stepper.state().clone()).map_err(stopped);
    let mut solutions = order.iter().map(advance).collect::<Result<Vec<_>, _>>()?;
    if direction == Direction::Backward {
        solutions.reverse();
    }
    Ok(solutions)
}

/// A rough √Pᵢᵢ for each state, which keeps the absolute tolerance free of units: the boundary value,
/// plus what Q adds in a thousandth of the horizon.
fn state_sizes(
    evaluate: &mut dyn FnMut(f64, &DMatrix<f64>) -> Evaluation,
    boundary: &DMatrix<f64>,
    times: &[f64],
) -> Result<DVector<f64>, Error> {
    let (zero, brief) = (boundary * 0.0, 1e-3 * (times[times.len() - 1] - times[0]));
    let mut sizes = boundary.diagonal().abs();
    for &time in times {
        sizes = sizes.sup(&(evaluate(time, &zero)?.0.diagonal().abs() * brief));
    }
    let least = sizes.iter().copied().filter(|&size| size > 0.0).reduce(f64::min).unwrap_or(1e-6);
    Ok(sizes.map(|size| size.max(least).sqrt()))
}

fn dynamic(matrix: &Mat<'_>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.rows, matrix.columns, |i, j| matrix[(i, j)])
}

fn convert<T: RealField + Copy, R: Dim, C: Dim>(
    matrix: &DMatrix<f64>,
    rows: R,
    columns: C,
) -> Result<OMatrix<T, R, C>, Error>
where
    DefaultAllocator: Allocator<R, C>,
{
    let result =
        OMatrix::<T, R, C>::from_iterator_generic(rows, columns, matrix.iter().map(T::from_subset));
    result.iter().all(|x| x.is_finite()).then_some(result).ok_or(Error::Overflow)
}

#[cfg(test)]
mod tests {
    use nalgebra::dvector;

    use super::*;

    #[test]
    fn a_states_size_comes_from_the_boundary_or_from_q() {
        let diagonal = |entries| DMatrix::from_diagonal(&entries);
        let sizes = |scale: f64| {
            let mut evaluate = |t: f64, p: &DMatrix<f64>| {
                Ok((diagonal(dvector![0.0, -t, 0.0, 1.0] * scale) + p, p.clone()))
            };
            let boundary = diagonal(dvector![-9.0, 1.0, 0.0, 16.0] * scale);
            state_sizes(&mut evaluate, &boundary, &[-3600.0, -1000.0, 6400.0]).unwrap()
        };
        assert_eq!(sizes(1.0), dvector![3.0, 64000f64.sqrt(), 3.0, 4.0]);
        assert_eq!(sizes(0.0), DVector::repeat(4, 1e-3));
    }
}
