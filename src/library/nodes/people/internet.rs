//! URLs, user agents and IP addresses. The lists are model-written, and a change to one changes rows.

use super::realistic::EXAMPLE_DOMAINS;
use super::words::LATIN_WORDS;
use crate::diagnostics::Diagnostic;
use crate::encode::{HoleFormat, Radix};
use crate::library::choices::SmallChoices;
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const SUBDOMAINS: [&str; 8] = ["", "www.", "www.", "www.", "app.", "blog.", "docs.", "shop."];
#[rustfmt::skip]
const SECTIONS: [&str; 16] = [
    "articles", "blog", "catalog", "categories", "docs", "events", "forum", "guides",
    "help", "items", "news", "pages", "posts", "products", "reviews", "topics",
];

const WINDOWS: &str = "Windows NT 10.0; Win64; x64";
const MAC: &str = "Macintosh; Intel Mac OS X 10_15_7";

/// Twenty user agents of one age, in about the shares that browsers have.
fn user_agents(age: usize) -> impl Iterator<Item = String> {
    let (version, major, minor) = (135 - age, 18 - age / 4, 3 - age % 4);
    let webkit = |system: &str, build: &str, rest: String| {
        format!("Mozilla/5.0 ({system}) AppleWebKit/{build} (KHTML, like Gecko) {rest}")
    };
    let chrome = |system, kind| webkit(system, "537.36", format!("Chrome/{version}.0.0.0 {kind}Safari/537.36"));
    let safari = |system: &str, kind| webkit(system, "605.1.15", format!("Version/{major}.{minor} {kind}"));
    let firefox = |system| format!("Mozilla/5.0 ({system}; rv:{version}.0) Gecko/20100101 Firefox/{version}.0");
    let iphone = format!("iPhone; CPU iPhone OS {major}_{minor} like Mac OS X");
    let shares = [
        (6, chrome("Linux; Android 10; K", "Mobile ")),
        (4, chrome(WINDOWS, "")),
        (2, chrome(MAC, "")),
        (1, chrome("X11; Linux x86_64", "")),
        (1, format!("{} Edg/{version}.0.0.0", chrome(WINDOWS, ""))),
        (3, safari(&iphone, "Mobile/15E148 Safari/604.1")),
        (1, safari(MAC, "Safari/605.1.15")),
        (1, firefox(WINDOWS)),
        (1, firefox("X11; Linux x86_64")),
    ];
    shares.into_iter().flat_map(|(share, agent)| std::iter::repeat_n(agent, share))
}

fn url(b: &Build<'_>, r: Wire) -> Wire {
    let mut choices = SmallChoices::new(b, r);
    let hosts = SUBDOMAINS.iter().flat_map(|sub| EXAMPLE_DOMAINS.map(|domain| format!("{sub}{domain}/")));
    let section =
        TextBuilder::default().text("https://").show(choices.choose(hosts)).show(choices.choose(SECTIONS)).text("/");
    let words = section.show(choices.choose(LATIN_WORDS.lines())).text("-").show(choices.choose(LATIN_WORDS.lines()));
    words.text("-").show(b.add(choices.below(99_999), 1)).finish(b, r)
}

/// The first address of a network whose addresses have `width` bits, and the length of its prefix.
fn network(cidr: &str, width: u32) -> Result<(u128, u64)> {
    let read = |(address, prefix): (&str, &str)| {
        let bits = match (address.parse().ok()?, width) {
            (IpAddr::V4(address), 32) => address.to_bits().into(),
            (IpAddr::V6(address), 128) => address.to_bits(),
            _ => return None,
        };
        Some((bits, prefix.parse().ok().filter(|&length: &u32| length <= width && !prefix.starts_with('+'))?))
    };
    let Some((bits, prefix)) = cidr.split_once('/').and_then(read) else {
        let (version, example) = if width == 32 { (4, "10.0.0.0/8") } else { (6, "2001:db8::/32") };
        let help = format!("write an address, `/` and a prefix length up to {width}, such as `{example}`");
        return Err(Diagnostic::new(format!("{} is no IPv{version} network", quoted(cidr))).help(help));
    };
    let first = bits & u128::MAX.unbounded_shl(width - prefix);
    if first != bits {
        let first: IpAddr =
            if width == 32 { Ipv4Addr::from_bits(first as u32).into() } else { Ipv6Addr::from_bits(first).into() };
        let message = format!("{} has bits set past its prefix", quoted(cidr));
        return Err(Diagnostic::new(message).help(format!("the network is `{first}/{prefix}`")));
    }
    Ok((bits, prefix.into()))
}

/// Part of an address. Joining network and host only here lets the parts within the prefix fold to constants.
fn field(b: &Build<'_>, network: u64, host: Wire, shift: u64, mask: u64) -> Wire {
    b.add(b.and(b.shr(host, shift), mask), network >> shift & mask)
}

fn dotted(b: &Build<'_>, before: &str, r: Wire, network: u64, prefix: u64) -> Wire {
    let host = b.shr(b.shr(r, 32), prefix);
    let octets = [(before, 24), (".", 16), (".", 8), (".", 0)];
    let append = |text: TextBuilder, (before, shift)| text.text(before).show(field(b, network, host, shift, 0xff));
    octets.into_iter().fold(TextBuilder::default(), append).finish(b, r)
}

/// Given a bit for each group that is zero, those that `::` stands for: the first of the longest runs of two or more.
fn elided_groups(zeros: u64) -> u64 {
    let runs = (2..=8).rev().flat_map(|len| (0..=8 - len).map(move |start| ((1 << len) - 1) << start));
    runs.into_iter().find(|run| zeros & run == *run).unwrap_or(0)
}

fn ipv6(b: &Build<'_>, r: Wire, network: u128, prefix: u64) -> Wire {
    if network >> 32 == 0xffff {
        return dotted(b, "::ffff:", r, network as u64, prefix - 96);
    }
    // In two steps, since a shift by 64 would shift by 0.
    let host = |word, fixed: u64| b.shr(b.shr(word, fixed / 2), fixed.div_ceil(2));
    let halves = [
        ((network >> 64) as u64, host(b.hash(r), prefix.min(64))),
        (network as u64, host(r, prefix.saturating_sub(64))),
    ];
    let groups = halves.map(|(network, host)| [48, 32, 16, 0].map(|shift| field(b, network, host, shift, 0xffff)));
    let groups = || (0u64..).zip(groups.as_flattened().iter().copied());
    let zeros = groups().fold(b.constant(0u64), |zeros, (k, group)| b.or(zeros, b.shl(b.eq(group, 0), k)));
    let elided = b.table((0..256).map(elided_groups), zeros);
    let first_elided = b.and(elided, b.sub(0, elided));
    let empty = TextBuilder::default;
    let append = |text: TextBuilder, (k, group): (u64, Wire)| {
        let gap = empty().branch(b.and(first_elided, 1 << k), empty().text(if k == 0 { "::" } else { ":" }), empty());
        let digits = empty().formatted(group, HoleFormat { radix: Radix::Hex, ..HoleFormat::default() });
        text.branch(b.and(elided, 1 << k), gap, digits.text(if k < 7 { ":" } else { "" }))
    };
    groups().fold(empty(), append).finish(b, r)
}

nodes! {
    #![family("Internet", yields_to_modules)]
    #![topic(People, 2)]

    /// The `https` address of a page under `example.com`, `example.net` or `example.org`, which are reserved.
    #[example("url(hash(cycle))")]
    fn url(r: u64) using b -> String { url(b, r) }

    /// The `User-Agent` header of Chrome, Safari, Edge or Firefox, on a phone or a desktop, in one of 16 versions.
    #[example("user_agent(hash(cycle))")]
    // Whole texts, since their commas need quotes in CSV, which can then be added ahead.
    fn user_agent(r: u64) using b -> String { SmallChoices::new(b, r).choose((0..16).flat_map(user_agents)) }

    /// An IPv4 address of the network `cidr`, the first and last included. The top bits of `r` follow the prefix. A
    /// network with bits set past its prefix is refused.
    #[example(r#"ipv4(hash(cycle), "10.20.0.0/16")"#)]
    fn ipv4(r: u64, const cidr: String = "0.0.0.0/0") using b -> String
    where { let (network, prefix) = network(&cidr, 32)?; }
    { dotted(b, "", r, network as u64, prefix) }

    /// An IPv6 address of the network `cidr`, in the canonical text of RFC 5952. The top bits of `hash(r)` fill what
    /// the prefix leaves of the first 64 bits, and those of `r` what it leaves of the last. A network with bits set
    /// past its prefix is refused, and one within `::ffff:0:0/96` gives dotted endings.
    #[example(r#"ipv6(hash(cycle), "2001:db8::/96")"#)]
    fn ipv6(r: u64, const cidr: String = "2001:db8::/32") using b -> String
    where { let (network, prefix) = network(&cidr, 128)?; }
    { ipv6(b, r, network, prefix) }
}
