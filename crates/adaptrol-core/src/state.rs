mod containers;

use crate::{Entry, Error, Real};
use nalgebra::SVector;

/// A state or a reference with nothing in it.
pub type Empty<T> = SVector<T, 0>;

/// One named matrix of a [`State`].
#[derive(Clone, Copy, Debug)]
pub struct Field<'a, T> {
    /// The name of the innermost struct field that holds the matrix.
    pub name: &'static str,
    /// The number of rows.
    pub rows: usize,
    /// The entries, column by column.
    pub values: &'a [T],
}

impl<T> Field<'_, T> {
    /// The position of `values[index]`.
    pub fn entry(&self, index: usize) -> Entry {
        let rows = self.rows.max(1);
        let column = (self.values.len() > rows).then_some(index / rows);
        Entry { name: self.name, row: index % rows, column }
    }
}

/// Anything that an integrator can advance: a number, a matrix, or a struct, pair, array or `Vec`
/// of states. [`impl_state!`](crate::impl_state) implements it for a struct.
pub trait State: Clone {
    /// The type of each number.
    type Scalar: Real;

    /// Shows each matrix to `f`. A matrix outside any struct is called `name`.
    fn visit(&self, name: &'static str, f: &mut impl FnMut(Field<'_, Self::Scalar>));

    /// Shows each matrix to `f` beside its counterparts in `others`, which have the same shape.
    /// The order is that of [`visit`](Self::visit).
    fn zip<const K: usize>(
        &mut self,
        others: [&Self; K],
        f: &mut impl FnMut(&mut [Self::Scalar], [&[Self::Scalar]; K]),
    );

    /// Refuses `self` unless each matrix has the shape of its counterpart in `template`.
    fn check_shape(&self, name: &'static str, template: &Self) -> Result<(), Error>;

    /// Replaces each number by `f` of itself and its counterparts in `others`.
    #[inline(always)]
    fn update<const K: usize>(
        &mut self,
        others: [&Self; K],
        mut f: impl FnMut(Self::Scalar, [Self::Scalar; K]) -> Self::Scalar,
    ) {
        self.zip(others, &mut |own, others| {
            for (i, value) in own.iter_mut().enumerate() {
                *value = f(*value, core::array::from_fn(|k| others[k][i]));
            }
        });
    }

    /// [`update`](Self::update), by value.
    #[inline(always)]
    #[must_use]
    fn combined<const K: usize>(
        mut self,
        others: [&Self; K],
        f: impl FnMut(Self::Scalar, [Self::Scalar; K]) -> Self::Scalar,
    ) -> Self {
        self.update(others, f);
        self
    }

    /// `self + h · rate`.
    #[inline(always)]
    #[must_use]
    fn advanced(self, h: f64, rate: &Self) -> Self {
        let h = Self::Scalar::of(h);
        self.combined([rate], |value, [rate]| value + h * rate)
    }

    /// The first number that is NaN or infinite.
    #[inline(always)]
    fn non_finite(&self, name: &'static str) -> Option<Entry> {
        // A finite sum settles it, with no branch on the way.
        let mut sums = [Self::Scalar::of(0.0); 4];
        self.visit(name, &mut |field| {
            let (fours, rest) = field.values.as_chunks::<4>();
            for four in fours {
                sums = core::array::from_fn(|i| sums[i] + four[i]);
            }
            for &value in rest {
                sums[0] += value;
            }
        });
        if (sums[0] + sums[1] + sums[2] + sums[3]).all_finite() { None } else { search(self, name) }
    }
}

#[cold]
fn search(state: &impl State, name: &'static str) -> Option<Entry> {
    let mut found = None;
    state.visit(name, &mut |field| {
        let index = field.values.iter().position(|value| !value.all_finite());
        found = found.or(index.map(|index| field.entry(index)));
    });
    found
}

/// Implements [`State`] for a struct of states. Leaving a field out does not compile.
///
/// ```
/// use adaptrol_core::nalgebra::{Matrix2, OVector, Vector2};
/// use adaptrol_core::{Real, Size, impl_state};
///
/// #[derive(Clone)]
/// struct Filter {
///     mean: Vector2<f64>,
///     covariance: Matrix2<f64>,
/// }
/// impl_state!(Filter: f64 { mean, covariance });
///
/// #[derive(Clone)]
/// struct Integrator<T: Real, N: Size> {
///     sum: OVector<T, N>,
/// }
/// impl_state!([T: Real, N: Size] Integrator<T, N>: T { sum });
/// ```
#[macro_export]
macro_rules! impl_state {
    ([$($generics:tt)*] $type:ty: $scalar:ty { $($field:ident),+ $(,)? }) => {
        impl<$($generics)*> $crate::State for $type {
            type Scalar = $scalar;

            #[inline(always)]
            fn visit(&self, _: &'static str, f: &mut impl FnMut($crate::Field<'_, $scalar>)) {
                let Self { $($field: _),+ } = self;
                $($crate::State::visit(&self.$field, stringify!($field), f);)+
            }

            #[inline(always)]
            fn zip<const OTHERS: usize>(
                &mut self,
                others: [&Self; OTHERS],
                f: &mut impl FnMut(&mut [$scalar], [&[$scalar]; OTHERS]),
            ) {
                $($crate::State::zip::<OTHERS>(
                    &mut self.$field,
                    ::core::array::from_fn(|k| &others[k].$field),
                    f,
                );)+
            }

            #[inline]
            fn check_shape(
                &self,
                _: &'static str,
                template: &Self,
            ) -> ::core::result::Result<(), $crate::Error> {
                $($crate::State::check_shape(&self.$field, stringify!($field), &template.$field)?;)+
                Ok(())
            }
        }
    };
    ($type:ty: $scalar:ty { $($field:ident),+ $(,)? }) => {
        $crate::impl_state!([] $type: $scalar { $($field),+ });
    };
}
