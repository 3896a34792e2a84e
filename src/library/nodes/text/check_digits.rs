//! Check digits: Luhn's, GS1's and those of an IBAN.

use crate::library::prelude::*;
use std::sync::LazyLock;

/// Each line is a country and the parts of its accounts, as in release 101 of the IBAN registry: `GB 4a 14n` is four
/// letters and then fourteen digits, and `c` is either.
const ACCOUNTS: &str = include_str!("iban_accounts.txt");

/// For each country, the kind of each character of an account.
static SHAPES: LazyLock<foldhash::HashMap<[u8; 2], Vec<u8>>> = LazyLock::new(|| {
    let kinds = |part: &str| {
        let (count, kind) = part.split_at(part.len() - 1);
        kind.repeat(count.parse().expect("a part starts with its length")).into_bytes()
    };
    let shape = |line: &str| ([0, 1].map(|at| line.as_bytes()[at]), line[3..].split(' ').flat_map(kinds).collect());
    ACCOUNTS.lines().map(shape).collect()
});

/// The digit that brings a sum to a multiple of ten. Every other digit counts as `weighed`, starting with the last.
fn check_digit(digits: &str, weighed: [u8; 10]) -> Result<u64> {
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        bail!("{} is not a string of digits", quoted(digits);
            help "pass only the digits before the check digit; `replace(text, \"-\", \"\")` removes a separator");
    }
    let value =
        |(place, byte): (usize, u8)| if place % 2 == 0 { weighed[usize::from(byte - b'0')] } else { byte - b'0' };
    let sum: u64 = digits.bytes().rev().enumerate().map(value).map(u64::from).sum();
    Ok((10 - sum % 10) % 10)
}

fn described(shape: &[u8]) -> String {
    let part = |run: &[u8]| {
        let kind = match run[0] {
            b'n' => "digits",
            b'a' => "letters",
            _ => "letters or digits",
        };
        format!(
            "{} {}",
            run.len(),
            if run.len() == 1 { kind.replace("rs", "r").replace("ts", "t") } else { kind.into() }
        )
    };
    shape.chunk_by(u8::eq).map(part).collect::<Vec<_>>().join(", then ")
}

fn write_iban(out: &mut String, country: &str, account: &str) -> Result<()> {
    let code = <[u8; 2]>::try_from(country.as_bytes()).unwrap_or_default().map(|byte| byte.to_ascii_uppercase());
    let Some(shape) = SHAPES.get(&code) else {
        bail!("{} is no country that has IBANs", quoted(country); help "write its two letters, such as `DE`, `FR` or `GB`");
    };
    let characters = || account.bytes().filter(|&byte| byte != b' ').map(|byte| byte.to_ascii_uppercase());
    let fits =
        |(byte, &kind): (u8, &u8)| byte.is_ascii_digit() && kind != b'a' || byte.is_ascii_uppercase() && kind != b'n';
    if characters().count() != shape.len() || !characters().zip(shape).all(fits) {
        bail!("{} is no account of {}", quoted(account), country.to_ascii_uppercase();
            help "with its bank's code, an account there has {}", described(shape));
    }
    // ISO 7064, MOD 97-10, in which A counts as 10.
    let append = |rest: u64, byte: u8| {
        let (scale, value) = if byte.is_ascii_digit() { (10, byte - b'0') } else { (100, byte - b'A' + 10) };
        (if rest >> 56 == 0 { rest } else { rest % 97 }) * scale + u64::from(value)
    };
    let check = (98 - characters().chain(code).chain(*b"00").fold(0, append) % 97) as u8;
    out.extend(code.into_iter().chain([b'0' + check / 10, b'0' + check % 10]).chain(characters()).map(char::from));
    Ok(())
}

nodes! {
    #![family("Check digits", yields_to_any_module)]
    #![topic(Text, 3)]

    /// The digit that follows `digits` by Luhn's rule, as in a card number or an IMEI. It fails for a text that is
    /// empty or holds anything but digits.
    #[example(r#"luhn_digit("799273987{cycle}")"#)]
    fn luhn_digit(digits: &str) -> Result<u64> { check_digit(digits, [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]) }

    /// The digit that follows `digits` by GS1's rule, which is the same for every length: EAN-8, UPC-A, EAN-13, ISBN-13
    /// and GTIN-14. It fails for a text that is empty or holds anything but digits.
    #[example(r#"ean_digit("40063813339{cycle}")"#)]
    fn ean_digit(digits: &str) -> Result<u64> { check_digit(digits, [0, 3, 6, 9, 12, 15, 18, 21, 24, 27]) }

    /// An IBAN: the country's two letters, two check digits and the account, in upper case and without spaces. The
    /// account includes its bank's code. It fails unless the country has IBANs, and the account has the length, letters
    /// and digits that they have there. Check digits that a country has within its accounts are neither made nor
    /// tested.
    #[example(r#"iban("DE", "37040044{cycle + 532013000:010}")"#)]
    fn iban(country: &str, account: &str) into out -> Result<String> { write_iban(out, country, account) }
}
