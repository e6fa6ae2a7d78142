//! Arithmetic on bits that the scalar and the vector unit share.

/// A count of bits, which the hardware gives as -1 where there is no such bit.
pub fn found(count: u32, width: u32) -> u32 {
    if count == width { u32::MAX } else { count }
}

/// The position from the top of the first bit that differs from the sign.
pub fn first_unlike_sign(value: i32) -> u32 {
    found((value ^ value >> 31).leading_zeros(), 32)
}

pub fn low_mask(width: u32) -> u64 {
    1u64.unbounded_shl(width).wrapping_sub(1)
}

/// Sign-extends the low `width` bits.
pub fn sign_extend(value: i64, width: u32) -> i64 {
    let unused = 64 - width.min(64);
    value.unbounded_shl(unused).unbounded_shr(unused)
}

pub fn mul_high_unsigned(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

pub fn mul_high_signed(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b)) >> 32) as i32
}

pub fn add_with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let (sum, first) = (a.wrapping_add(b), a.wrapping_add(b) < a);
    (sum.wrapping_add(carry.into()), first | (carry & (sum == u32::MAX)))
}

pub fn subtract_with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (a.wrapping_sub(b).wrapping_sub(borrow.into()), (a < b) | (borrow & (a == b)))
}

pub fn join(low: u16, high: u16) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}
