//! The sizes of the cells that small objects are rounded up to.

/// Steps of a word up to 128 bytes, then about four to each doubling; the largest divide a block evenly.
pub(super) const SIZES: [usize; 41] = [
    16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 144, 160, 192, 224, 256, 288, 336, 400,
    448, 544, 640, 768, 896, 1056, 1256, 1488, 1720, 2048, 2336, 2728, 3272, 4096, 4680, 5456, 6552, 8192,
];

/// The size of the largest object that lives in a block.
pub(crate) const MAX_SMALL_SIZE: usize = SIZES[SIZES.len() - 1];

const _: () = assert!(SIZES.len() <= tracewright_jit::runtime::MAX_SIZE_CLASSES);

/// An index into [`SIZES`] and the context's runs, with the size that it stands for.
#[derive(Clone, Copy)]
pub(super) struct SizeClass {
    index: u16,
    size: u16,
}

impl SizeClass {
    #[inline(always)]
    pub fn index(self) -> usize {
        // The index is below the divisor already. Saying so lets the compiler drop a bounds check.
        usize::from(self.index) % tracewright_jit::runtime::MAX_SIZE_CLASSES
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        usize::from(self.size)
    }
}

static BY_WORDS: [SizeClass; MAX_SMALL_SIZE / 8 + 1] = {
    let mut table = [SizeClass { index: 0, size: 0 }; MAX_SMALL_SIZE / 8 + 1];
    let (mut words, mut index) = (0, 0);
    while words < table.len() {
        if SIZES[index] < words * 8 {
            index += 1;
        }
        table[words] = SizeClass { index: index as u16, size: SIZES[index] as u16 };
        words += 1;
    }
    table
};

/// The class for `bytes`, which is at most [`MAX_SMALL_SIZE`].
#[inline(always)]
pub(super) const fn class_of(bytes: usize) -> SizeClass {
    BY_WORDS[bytes.div_ceil(8)]
}

/// The index and size of the class for `bytes`, unless that is large.
pub(crate) fn size_class(bytes: usize) -> Option<(usize, usize)> {
    (bytes <= MAX_SMALL_SIZE).then(|| (class_of(bytes).index(), class_of(bytes).size()))
}
