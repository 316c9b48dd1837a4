use adaptrol_core::{Error, Float, Size, With, check};
use nalgebra::{DefaultAllocator, OMatrix, OVector, U1, allocator::Allocator};

/// `F` known functions `φ(x)` of `N` states, in which the uncertainty is linear. Every
/// `Fn(&x) -> φ` is one.
pub trait Features<T: Float, N: Size, F: Size> {
    /// `φ(x)`.
    fn at(&self, x: &OVector<T, N>) -> OVector<T, F>;

    /// Refuses a number of states that the features were not made for.
    fn check(&self, states: usize) -> Result<(), Error> {
        let _ = states;
        Ok(())
    }
}

impl<T: Float, N: Size, F: Size, C> Features<T, N, F> for C
where
    DefaultAllocator: Allocator<N> + Allocator<F>,
    C: Fn(&OVector<T, N>) -> OVector<T, F>,
{
    fn at(&self, x: &OVector<T, N>) -> OVector<T, F> {
        self(x)
    }
}

/// `φ(x) = x`.
#[derive(Clone, Copy, Debug)]
pub struct LinearFeatures;

impl<T: Float, N: Size> Features<T, N, N> for LinearFeatures {
    fn at(&self, x: &OVector<T, N>) -> OVector<T, N> {
        x.clone()
    }
}

/// Gaussians: `φⱼ(x) = exp(−½ Σᵢ ((xᵢ − cᵢⱼ)/wᵢ)²)`.
#[derive(Clone, Debug)]
pub struct RadialBasis<T: Float, N: With<F>, F: Size> {
    centres: OMatrix<T, N, F>,
    widths: OVector<T, N>,
}

impl<T: Float, N: With<F>, F: Size> RadialBasis<T, N, F> {
    /// One feature for each column of `centres`, with one width per state.
    pub fn new(centres: OMatrix<T, N, F>, widths: OVector<T, N>) -> Result<Self, Error> {
        check::finite("centres", &centres)?;
        check::shape("widths", &widths, (centres.nrows(), 1))?;
        widths.iter().try_for_each(|&width| check::positive("width", width))?;
        Ok(Self { centres, widths })
    }
}

impl<T: Float, N: With<F>, F: Size> Features<T, N, F> for RadialBasis<T, N, F> {
    fn at(&self, x: &OVector<T, N>) -> OVector<T, F> {
        OVector::<T, F>::from_fn_generic(self.centres.shape_generic().1, U1, |j, _| {
            let distance = |i: usize| (x[i] - self.centres[(i, j)]) / self.widths[i];
            let squared = (0..x.len()).map(distance).fold(T::zero(), |sum, d| sum + d * d);
            (T::of(-0.5) * squared).exp()
        })
    }

    fn check(&self, states: usize) -> Result<(), Error> {
        check::shape("centres", &self.centres, (states, self.centres.ncols()))
    }
}
