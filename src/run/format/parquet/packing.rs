//! Numbers in as few bits as they need: those of a dictionary's entries, and the differences between integers.

/// Values are packed so many at a time, which is also a miniblock of `DELTA_BINARY_PACKED`.
const GROUP: usize = 32;
const MINIBLOCKS: usize = 4;

fn write_varint(out: &mut Vec<u8>, mut n: u64) {
    while n >= 0x80 {
        out.push(n as u8 | 0x80);
        n >>= 7;
    }
    out.push(n as u8);
}

/// Starts a bit-packed run, which is filled up to a multiple of eight values.
pub(super) fn write_run_header(out: &mut Vec<u8>, values: usize) {
    write_varint(out, (values.div_ceil(8) << 1 | 1) as u64);
}

fn pack_group(out: &mut Vec<u8>, group: &[u32; GROUP], width: u32) {
    // With a constant width and no loop, every shift is by a constant.
    fn pack<const WIDTH: usize>(out: &mut Vec<u8>, group: &[u32; GROUP]) {
        let mut words = [0u64; GROUP / 2 + 1];
        macro_rules! put {
            ($($place:literal)*) => {$(
                let (word, shifted) = ($place * WIDTH / 64, u128::from(group[$place]) << ($place * WIDTH % 64));
                words[word] |= shifted as u64;
                words[word + 1] |= (shifted >> 64) as u64;
            )*};
        }
        words[0] = group[0].into();
        put!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        out.extend_from_slice(&words.map(u64::to_le_bytes).as_flattened()[..4 * WIDTH]);
    }
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                0 => {}
                $($width => pack::<$width>(out, group),)*
                _ => unreachable!("neither a dictionary nor differences are wider"),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27);
}

/// Appends the numbers of entries of a dictionary of `len`, in the encoding `RLE_DICTIONARY`.
pub(super) fn write_entries(out: &mut Vec<u8>, numbers: &[u32], len: u32) {
    let width = len.max(2).next_power_of_two().ilog2();
    out.push(width as u8);
    write_run_header(out, numbers.len());
    let (end, (groups, rest)) = (out.len() + numbers.len().div_ceil(8) * width as usize, numbers.as_chunks());
    groups.iter().for_each(|group| pack_group(out, group, width));
    pack_group(out, &std::array::from_fn(|place| rest.get(place).copied().unwrap_or(0)), width);
    out.truncate(end);
}

/// Appends integers in the encoding `DELTA_BINARY_PACKED`. Their differences lie within one `DeltaWindow`.
pub(super) fn write_differences(out: &mut Vec<u8>, values: &[i64], is_narrow: bool) {
    let write_signed = |out: &mut Vec<u8>, n: i64| {
        let n = if is_narrow { (n as i32).into() } else { n };
        write_varint(out, (n << 1 ^ n >> 63) as u64);
    };
    [GROUP * MINIBLOCKS, MINIBLOCKS, values.len()].into_iter().for_each(|n| write_varint(out, n as u64));
    write_signed(out, values.first().copied().unwrap_or(0));
    for start in (1..values.len()).step_by(GROUP * MINIBLOCKS) {
        let block = &values[start - 1..values.len().min(start + GROUP * MINIBLOCKS)];
        // As they differ little from the first, they are compared in 32 bits, which every vector unit can.
        let (first, len, mut excess) = (block[1].wrapping_sub(block[0]), block.len() - 1, [0i32; GROUP * MINIBLOCKS]);
        for ((excess, after), before) in excess.iter_mut().zip(&block[1..]).zip(block) {
            *excess = after.wrapping_sub(*before).wrapping_sub(first) as i32;
        }
        let least = excess.iter().fold(0, |least, &own| own.min(least));
        excess[len..].fill(least);
        let excess = excess.map(|own| own.wrapping_sub(least) as u32);
        let groups = excess.as_chunks::<GROUP>().0;
        let widths: [u8; MINIBLOCKS] = std::array::from_fn(|group| {
            (u32::BITS - groups[group].iter().fold(0, |bits, own| bits | own).leading_zeros()) as u8
        });
        write_signed(out, first.wrapping_add(least.into()));
        out.extend_from_slice(&widths);
        groups.iter().zip(widths).for_each(|(group, width)| pack_group(out, group, width.into()));
    }
}
