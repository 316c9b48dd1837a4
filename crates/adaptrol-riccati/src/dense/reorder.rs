//! Reordering the eigenvalues of a real Schur form.

use core::ops::Range;

use nalgebra::Complex;

use super::{Real, Schur, solve_block, sweep::Reflection, vectorised};

impl<S: Real> Schur<'_, S> {
    /// Moves the eigenvalues that are `wanted` to the top, and returns their number.
    pub fn order(&mut self, wanted: impl Fn(Complex<f64>) -> bool) -> Option<usize> {
        let (mut placed, mut next) = (0, 0);
        while next < self.t.rows {
            let block = self.block_at(next);
            next = block.end;
            if wanted(self.block_eigenvalues(&block)[0]) {
                self.raise(block.clone(), placed)?;
                placed += block.len();
            }
        }
        Some(placed)
    }

    /// Moves a diagonal block up to row `top`. `None` if it cannot be told from one on the way.
    pub fn raise(&mut self, mut block: Range<usize>, top: usize) -> Option<()> {
        while block.start > top {
            let Range { start, end } = self.block_before(block.start, top);
            vectorised(
                #[inline(always)]
                || match (end - start, block.len()) {
                    (1, 1) => self.swap::<1, 1>(start),
                    (1, _) => self.swap::<1, 2>(start),
                    (_, 1) => self.swap::<2, 1>(start),
                    _ => self.swap::<2, 2>(start),
                },
            )?;
            block = start..start + block.len();
        }
        Some(())
    }

    /// Swaps neighbouring blocks of `P` and `Q` rows that start at row `k`.
    ///
    /// If T₁₁Y − YT₂₂ = −T₁₂, the columns of [Y; I] span the lower block's invariant subspace, and
    /// their QR factorisation brings it to the top.
    #[inline(always)]
    fn swap<const P: usize, const Q: usize>(&mut self, k: usize) -> Option<()> {
        let (t, end) = (&self.t, k + P + Q);
        let when = |condition, value| if condition { value } else { S::ZERO };
        let size = (k..end).flat_map(|j| &t.column(j)[k..end]).fold(0.0, |sum, x| sum + x.size());
        // The nudge lets equal eigenvalues pass each other; the last test says if that was sound.
        let nudge = S::from(S::EPSILON * size + 1e-290);
        let y = solve_block::<S, P, Q>(
            |i, j, r, c| {
                when(j == c, t[(k + i, k + r)]) - when(i == r, t[(k + P + c, k + P + j)])
                    + when((i, j) == (r, c), nudge)
            },
            |i, j| -t[(k + i, k + P + j)],
        );
        let basis = |j: usize| -> [S; 4] {
            core::array::from_fn(|i| if i < P { y[i][j] } else { when(i == P + j, S::ONE) })
        };
        let (first, second) = (basis(0), Reflection::new(basis(0)).0.apply(basis(Q - 1)));
        for (at, v) in
            (k..k + Q).zip([[first[0], first[1], first[2]], [second[1], second[2], second[3]]])
        {
            match P {
                1 => self.reflect(&Reflection::new([v[0], v[1]]).0, at, k..self.t.rows, end),
                _ => self.reflect(&Reflection::new(v).0, at, k..self.t.rows, end),
            }
        }
        let mut left_over = 0.0;
        for j in k..k + Q {
            for x in &mut self.t.column_mut(j)[k + Q..end] {
                left_over += core::mem::replace(x, S::ZERO).size();
            }
        }
        (left_over <= 1e4 * nudge.rounded()).then_some(())
    }
}
