//! The benchmark programs as tuned scalar Rust: what the engines are measured against.

mod out;

pub use out::{Out, ROOM};

fn hash(x: u64) -> u64 {
    let z = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The account, node, opcode and trace.
#[inline(always)]
pub fn ladder([cycle, region, client]: [u64; 3]) -> [u64; 4] {
    let who = hash(cycle.wrapping_add(region));
    let account = who % 50_000_000;
    let (place, what) = (hash(account ^ client), hash(who.wrapping_add(client)));
    [account, place % 48, what % 16, hash(place.wrapping_add(what))]
}

fn unit(x: u64) -> f64 {
    x as f64 / u64::MAX as f64
}

fn spread(x: u64) -> u64 {
    let x = x & 0xffff_ffff;
    let x = (x | x << 16) & 0x0000_ffff_0000_ffff;
    let x = (x | x << 8) & 0x00ff_00ff_00ff_00ff;
    let x = (x | x << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    let x = (x | x << 2) & 0x3333_3333_3333_3333;
    (x | x << 1) & 0x5555_5555_5555_5555
}

/// `flat` and `projected`.
#[inline(always)]
pub fn scan<const IS_PROJECTED: bool>(cycle: u64, out: &mut Out) {
    let seed = hash(cycle);
    let weight = unit(seed) * 40.0 + 0.5;
    let pick = hash(spread(cycle / 40 % 25) | spread(seed) << 1);
    let slot = (pick % 3) as usize;
    let service = slot * usize::from((pick >> 32) as f64 / f64::from(u32::MAX) < [1.0, 0.9, 0.3][slot]);
    let (held, fragile) = (usize::from(seed % 10 > 8), usize::from(seed % 4 > 2));
    out.put(br#"{"meta": {"version": 2, "origin": "scanner", "units": {"weight": "kg", "volume": "l"}}, "depot": "#);
    out.int(hash(cycle % 40) % 1_000_000);
    out.put(br#", "parcel": ""#);
    out.uuid(cycle);
    out.put(br#"", "service": ""#);
    out.store([b"ground  ", b"express ", b"freight "][service], [6, 7, 7][service]);
    out.put(br#"", "ts": "#);
    out.int(1_760_000_000_000 + cycle / 1000 * 1000);
    out.put(br#", "scan": {"weight": "#);
    out.fixed::<2>(weight);
    out.put(br#", "volume": "#);
    out.fixed::<1>(unit(hash(seed)) * 90.0 + 1.0);
    out.put(br#", "state": ""#);
    out.store([b"moving  ", b"held    "][held], 6 - 2 * held);
    if IS_PROJECTED {
        out.put(br#""}, "checks": ["#);
        for n in 0..4 {
            out.store(b",", usize::from(n > 0));
            out.put(br#"{"n": "#);
            out.int(n);
            out.put(br#", "weight": "#);
            out.fixed::<2>(weight + n as f64);
            out.put(b"}");
        }
        out.put(br#"], "fragile": "#);
    } else {
        out.put(br#""}, "fragile": "#);
    }
    out.store([b"false}  ", b"true}   "][fragile], 6 - fragile);
}

#[inline(always)]
pub fn one_hole(cycle: u64, out: &mut Out) {
    out.put(br#"{"n": "#);
    out.int(hash(cycle) % 1000);
    out.put(b"}");
}

#[inline(always)]
pub fn wide(cycle: u64, out: &mut Out) {
    // A macro, so that each name and each modulus is a constant.
    macro_rules! fields {
        ($($field:literal)* => |$n:ident, $hash:ident| $write:expr) => {$({
            let ($n, $hash) = ($field, hash(cycle * 20 + $field));
            out.put(&concat!(", \"f", $field, "\": ").as_bytes()[if $n == 0 { 2 } else { 0 }..]);
            $write;
        })*};
    }
    out.put(b"{");
    fields!(0 1 2 3 4 5 6 7 8 9 => |n, hash| out.int(hash % (10 * 100u64.pow(n % 5))));
    fields!(10 11 12 => |n, hash| out.fixed::<3>(unit(hash) * 500.0));
    fields!(13 14 => |n, hash| out.shortest(unit(hash) * 500.0));
    fields!(15 16 17 18 19 => |n, hash| {
        out.put(b"\"bin-");
        out.int(hash % 5000);
        out.put(b"\"");
    });
    out.put(b"}");
}
