//! Scratch memory: on the stack for small problems, so that they never allocate.

use core::cell::Cell;

use crate::Error;

/// The most states or inputs that a problem may have.
const MAX_SIZE: usize = if cfg!(feature = "std") { 10_000 } else { 24 };

/// Rows and columns are stored in whole groups of four, so that kernels have no ragged edges.
#[inline(always)]
pub(super) fn padded(size: usize) -> usize {
    (size + 3) & !3
}

/// Lends buffers in whole slots, each the size of the problem's largest square matrix.
pub(crate) struct Pool<'a> {
    slot: usize,
    unused: Cell<&'a mut [f64]>,
    returned: [Cell<&'a mut [f64]>; 32],
    returned_count: Cell<usize>,
    #[cfg(feature = "std")]
    heap: &'a core::cell::OnceCell<typed_arena::Arena<[f64; 8]>>,
    #[cfg(feature = "std")]
    slots: usize,
}

impl<'a> Pool<'a> {
    /// Runs `work` with room for `slots` square matrices of `size` rows.
    pub fn with<R>(
        size: usize,
        slots: usize,
        work: impl for<'b> FnOnce(&'b Pool<'b>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let too_large = Error::TooLarge { size, limit: MAX_SIZE };
        if size > MAX_SIZE {
            return Err(too_large);
        }
        let slot = padded(size.max(1)).pow(2);
        let (mut work, mut result) = (Some(work), Err(too_large));
        with_memory(slot * slots, &mut |memory| {
            let pool = Pool {
                slot,
                unused: Cell::new(memory),
                returned: Default::default(),
                returned_count: Cell::new(0),
                #[cfg(feature = "std")]
                heap: &Default::default(),
                #[cfg(feature = "std")]
                slots,
            };
            if let Some(work) = work.take() {
                result = work(&pool);
            }
        });
        result
    }

    /// At least `length` numbers, of any value.
    #[inline(always)]
    pub(super) fn take(&self, length: usize) -> &'a mut [f64] {
        let last = self.returned_count.get().wrapping_sub(1);
        if let Some(cell) = self.returned.get(last) {
            let buffer = cell.take();
            if length <= self.slot && buffer.len() == self.slot {
                self.returned_count.set(last);
                return buffer;
            }
            cell.set(buffer);
        }
        self.search(length)
    }

    /// Cuts the smallest returned buffer that fits, or else unused memory.
    fn search(&self, length: usize) -> &'a mut [f64] {
        let length =
            if length <= self.slot { self.slot } else { length.next_multiple_of(self.slot) };
        let returned = &self.returned[..self.returned_count.get()];
        let length_of = |cell: &Cell<&'a mut [f64]>| {
            let buffer = cell.take();
            let length = buffer.len();
            cell.set(buffer);
            length
        };
        let best = returned
            .iter()
            .filter(|cell| length_of(cell) >= length)
            .min_by_key(|cell| length_of(cell));
        if let (Some(best), Some(last)) = (best, returned.last()) {
            best.swap(last);
            self.returned_count.set(returned.len() - 1);
            let (buffer, rest) = last.take().split_at_mut(length);
            self.give(rest);
            return buffer;
        }
        #[cfg(feature = "std")]
        if length_of(&self.unused) < length {
            return self.allocate(length);
        }
        let (buffer, rest) = self.unused.take().split_at_mut(length);
        self.unused.set(rest);
        buffer
    }

    /// One ample block, of up to 30 MB, is quickest to obtain, and only the part in use is cleared.
    #[cfg(feature = "std")]
    fn allocate(&self, length: usize) -> &'a mut [f64] {
        let reserve =
            || typed_arena::Arena::with_capacity((self.slot * self.slots / 4).min(490_000));
        let lines = core::iter::repeat_n([0.0; 8], length / 8 + 1);
        let buffer = self.heap.get_or_init(reserve).alloc_extend(lines).as_flattened_mut();
        let start = buffer.as_ptr().align_offset(64).min(8);
        &mut buffer[start..start + length]
    }

    #[inline(always)]
    pub(super) fn give(&self, buffer: &'a mut [f64]) {
        let count = self.returned_count.get();
        if let (Some(cell), false) = (self.returned.get(count), buffer.is_empty()) {
            cell.set(buffer);
            self.returned_count.set(count + 1);
        }
    }
}

/// Calls `work` with `length` numbers on the stack, or with none if they do not fit. Without a heap,
/// `work` then does not run, and the problem is refused as too large.
fn with_memory(length: usize, work: &mut dyn FnMut(&mut [f64])) {
    #[repr(align(64))]
    struct Aligned<const LENGTH: usize>([f64; LENGTH]);

    // Never inlined, so that a small problem does not reserve a large one's frame.
    #[inline(never)]
    fn frame<const LENGTH: usize>(work: &mut dyn FnMut(&mut [f64])) {
        work(&mut Aligned([0.0; LENGTH]).0);
    }

    macro_rules! smallest_of {
        ($($limit:literal)*) => {
            match length {
                $(_ if length <= $limit => frame::<$limit>(work),)*
                _ if cfg!(feature = "std") => work(&mut []),
                _ => {}
            }
        };
    }
    smallest_of!(256 384 512 768 1024 1536 2048 3072 4096 6144 8192 10240 12288 16384 20480 28672 36864);
}
