//! The hippocampus: what is known of the machine, as a model in state-dependent coefficient form.

mod experience;
mod learning;
mod least_squares;
mod spread;

pub(crate) use experience::{Experience, Transition};
pub use learning::{LearningModel, LearningState};

use crate::{Goal, Target};
use adaptrol_core::{Coefficients, Error, Float, Sdc, Size, With, check, dense};
use nalgebra::{
    ComplexField, DefaultAllocator, Dim, DimAdd, DimSum, Matrix, OMatrix, OVector, RawStorage, U1,
    allocator::Allocator,
};

/// A model of the machine, written as `ż = A z + B u + d` in coordinates `z` that measure the
/// distance from a goal.
///
/// The machine has `N` states and `M` inputs. `z` has `Z` entries, of which the first are `x − x*`.
pub trait Hippocampus<T: Float, N: Size, Z: With<M>, M: Size> {
    /// The numbers of states and inputs.
    fn sizes(&self) -> (N, M);

    /// The model at the state `x`, `time` seconds after the start.
    fn recall(&self, time: f64, x: &OVector<T, N>, goal: &Goal<T, N>) -> Recall<T, Z, M>;
}

/// The model at one instant.
#[derive(Clone, Debug, PartialEq)]
pub struct Recall<T: Float, N: With<M>, M: Size> {
    /// Seconds since the start.
    pub time: f64,
    /// `z`.
    pub coordinates: OVector<T, N>,
    /// `A`, `B` and `d` at `z`.
    pub model: Coefficients<T, N, M>,
}

impl<T: Float, N: With<M>, M: Size> Recall<T, N, M> {
    /// `−B⁺d`, the input that cancels the offset as far as any can. It is `G(q)` on an arm.
    #[inline]
    pub fn holding_input(&self) -> OVector<T, M> {
        let Coefficients { b, offset, .. } = &self.model;
        if offset.iter().all(T::is_zero) {
            return OVector::<T, M>::zeros_generic(b.shape_generic().1, U1);
        }
        -dense::least_squares::<T, N, M, U1>(b, offset)
    }
}

/// Refuses a measurement or a target of the wrong size, and gives the model there.
pub(crate) fn first_recall<T: Float, N: Size, Z: With<M>, M: Size>(
    hippocampus: &impl Hippocampus<T, N, Z, M>,
    x: &OVector<T, N>,
    target: &impl Target<T, N>,
) -> Result<Recall<T, Z, M>, Error> {
    let states = hippocampus.sizes().0.value();
    check::shape("measurement", x, (states, 1))?;
    target.check_size(states)?;
    Ok(hippocampus.recall(0.0, x, &target.goal()))
}

/// The model as it is (14), with `z = x − x*`. Laws cancel its offset, such as gravity, with
/// [`Recall::holding_input`].
#[derive(Clone, Debug, PartialEq)]
pub struct NominalModel<Model>(pub Model);

impl<T: Float, N: With<M>, M: Size, Model: Sdc<T, N, M>> Hippocampus<T, N, N, M>
    for NominalModel<Model>
{
    fn sizes(&self) -> (N, M) {
        self.0.sizes()
    }

    #[inline(always)]
    fn recall(&self, time: f64, x: &OVector<T, N>, goal: &Goal<T, N>) -> Recall<T, N, M> {
        let mut recall =
            Recall { time, coordinates: x - &goal.state, model: self.0.coefficients(x) };
        recall.model.offset += &recall.model.a * &goal.state - &goal.rate;
        recall
    }
}

/// The model with its offset moved into `A` (15), by one more state that barely decays:
///
/// ```text
/// z = (x − x*, y)    ż = [A, d/y; 0, −α] z + [B; 0] u    y = max(y₀ e^(−αt), y_f)
/// ```
///
/// Weights and gains then have one more row and column.
#[derive(Clone, Debug, PartialEq)]
pub struct AugmentedModel<Model> {
    plain: NominalModel<Model>,
    initial: f64,
    decay: f64,
    floor: f64,
}

impl<Model> AugmentedModel<Model> {
    /// Remembers `model`, with the paper's `y₀ = 0.1`, `α = 10⁻⁴` and `y_f = 0.05`.
    pub fn new(model: Model) -> Self {
        Self { plain: NominalModel(model), initial: 0.1, decay: 1e-4, floor: 0.05 }
    }

    /// Sets `y₀`, `α` and `y_f`.
    pub fn with_decay(self, initial: f64, decay: f64, floor: f64) -> Result<Self, Error> {
        check::positive("decay of y", decay)?;
        check::positive("floor of y", floor)?;
        check::range("initial y", initial, initial >= floor, "at least its floor")?;
        Ok(Self { initial, decay, floor, ..self })
    }
}

impl<T, N, M, Model> Hippocampus<T, N, DimSum<N, U1>, M> for AugmentedModel<Model>
where
    T: Float,
    N: With<M> + DimAdd<U1, Output: With<M>>,
    M: Size,
    Model: Sdc<T, N, M>,
{
    fn sizes(&self) -> (N, M) {
        self.plain.0.sizes()
    }

    #[inline]
    fn recall(
        &self,
        time: f64,
        x: &OVector<T, N>,
        goal: &Goal<T, N>,
    ) -> Recall<T, DimSum<N, U1>, M> {
        let Recall { coordinates, model, .. } = self.plain.recall(time, x, goal);
        let y = T::of((self.initial * ComplexField::exp(-self.decay * time)).max(self.floor));
        let (n, m) = self.plain.0.sizes();
        let (order, last) = (n.add(U1), n.value());

        let mut a = resized(&model.a, order, order, T::zero());
        a.generic_view_mut((0, last), (n, U1)).copy_from(&(model.offset / y));
        a[(last, last)] = T::of(-self.decay);
        let b = resized(&model.b, order, m, T::zero());
        let offset = OVector::<T, DimSum<N, U1>>::zeros_generic(order, U1);
        let coordinates = resized(&coordinates, order, U1, y);
        Recall { time, coordinates, model: Coefficients { a, b, offset } }
    }
}

/// `matrix`, cut or padded with `fill`. nalgebra's own resize needs a bound for each pair of sizes.
#[inline(always)]
pub(crate) fn resized<T: Float, R0: Dim, C0: Dim, R: Dim, C: Dim>(
    matrix: &Matrix<T, R0, C0, impl RawStorage<T, R0, C0>>,
    rows: R,
    columns: C,
    fill: T,
) -> OMatrix<T, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    OMatrix::from_fn_generic(rows, columns, |i, j| matrix.get((i, j)).copied().unwrap_or(fill))
}
