//! The reference model that the memory-augmented laws and their baselines share.

use super::Design;
use crate::erased::matrix;
use crate::error::Result;
use crate::file::Range::Positive;
use adaptrol_core::{Size, With};
use adaptrol_mann::{DesignError, ReferenceModel};
use nalgebra::DMatrix;

/// The settings of a [`ReferenceModel`].
pub(super) struct Baseline {
    weights: (DMatrix<f64>, DMatrix<f64>),
    gain: Option<DMatrix<f64>>,
    lyapunov_weight: Option<DMatrix<f64>>,
}

impl Baseline {
    pub fn read(design: &Design<'_>, lyapunov_weight: Option<DMatrix<f64>>) -> Result<Self> {
        design.check_square()?;
        Ok(Self { weights: design.weights()?, gain: design.feedback("gain")?, lyapunov_weight })
    }

    /// The weight that the file gives, or the identity.
    pub fn lyapunov_weight(design: &Design<'_>) -> Result<DMatrix<f64>> {
        let (states, n) = (&design.nominal.model.states, design.sizes().0);
        design.section.square("lyapunov_weight", states, Positive, &DMatrix::identity(n, n))
    }

    pub fn model<N: With<M>, M: Size>(
        &self,
        design: &Design<'_>,
    ) -> Result<ReferenceModel<f64, N, M>, DesignError> {
        let (nominal, (q, r)) = (design.nominal, &self.weights);
        let mut builder = ReferenceModel::<f64, N, M>::builder(
            matrix::<N, N>(&nominal.a),
            matrix::<N, M>(&nominal.b),
        )
        .cost(matrix::<N, N>(q), matrix::<M, M>(r));
        if let Some(gain) = &self.gain {
            builder = builder.baseline_gain(matrix::<M, N>(gain));
        }
        if let Some(weight) = &self.lyapunov_weight {
            builder = builder.lyapunov_weight(matrix::<N, N>(weight));
        }
        match &nominal.model.command_input {
            Some(b_r) => builder.command_input(matrix::<N, M>(b_r)).build(),
            None => builder.tracking(matrix::<M, N>(&nominal.c)).build(),
        }
    }
}
