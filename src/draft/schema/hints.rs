//! What the names of tables and columns say of their sizes and values.

use super::kind::Kind;
use super::limits::follows;
use super::model::Table;

/// The words of a name in lower case, whether `_`, a digit or a capital parts them.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Words {
        let (mut text, mut last) = (String::new(), ' ');
        for c in name.chars() {
            text.extend((c.is_uppercase() && last.is_lowercase()).then_some(' '));
            text.extend(if c.is_alphabetic() { c } else { ' ' }.to_lowercase());
            last = c;
        }
        Words(text.split_whitespace().map(str::to_owned).collect())
    }

    /// Whether it has one of the words in a list, perhaps in the plural.
    pub fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_among(word, list))
    }

    pub fn ends_in(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| is_among(word, list))
    }

    /// Whether it starts with the words of another, as `order_items` does with `orders`.
    pub fn extends(&self, other: &Words) -> bool {
        self.0.len() > other.0.len() && self.0.iter().zip(&other.0).all(|(own, other)| is_among(other, own))
    }

    /// Its last word, as a part of a name in a program.
    pub fn stem(&self) -> String {
        let words = self.0.iter().filter(|word| word.is_ascii() && !matches!(word.as_str(), "id" | "fk" | "key"));
        words.cloned().collect::<Vec<_>>().join("_")
    }
}

fn is_among(word: &str, list: &str) -> bool {
    let Some(rest) = word.strip_suffix('s') else { return list.split(' ').any(|known| known == word) };
    let is_plural = |known: &str| rest.strip_suffix("ie").is_some_and(|stem| known.strip_suffix('y') == Some(stem));
    list.split(' ')
        .any(|known| known == word || known == rest || rest.strip_suffix('e') == Some(known) || is_plural(known))
}

/// How many rows a table has at a scale of 1, and whether that grows with the scale.
pub(super) fn size(table: &Table) -> (u64, bool) {
    const KINDS: &str = "country language locale currency category genre type kind status state role region level \
                         permission priority setting plan method unit timezone color colour tier territory";
    const PLACES: &str = "store shop warehouse tenant department organization organisation org company team branch office \
                          workspace site channel";
    const FEW: &str =
        "staff employee city supplier vendor brand tag label group district publisher manufacturer project";
    const EVENTS: &str = "order oorder payment rental invoice event log transaction message comment history line session \
                          review sale visit booking reservation notification entry audit shipment transfer";
    let words = Words::of(&table.name.name);
    match () {
        () if words.ends_in(KINDS) && table.references.len() < 2 => (20, false),
        () if words.ends_in(PLACES) && table.references.len() < 4 => (10, true),
        () if words.ends_in(FEW) => (100, true),
        () if words.ends_in(EVENTS) => (5000, true),
        () => (1000, true),
    }
}

pub(super) fn is_time(name: &str) -> bool {
    let words = Words::of(name);
    words.0.len() > 1 && words.ends_in("at date datetime timestamp")
}

/// Has a time such as `updated_at` follow one such as `created_at`, unless a check has a say in it.
pub(super) fn order_times(table: &mut Table) {
    const PAIRS: [(&str, &str); 2] = [
        ("start starts started begin begins from since", "end ends ended finish finished until to stop expires expiry"),
        (
            "created create creation inserted placed order ordered rental opened issued registered hire joined",
            "updated update modified changed deleted closed completed shipped delivered delivery return returned due \
             required paid resolved cancelled canceled expires login seen published confirmed verified",
        ),
    ];
    for (earlier, later) in PAIRS {
        let is = |table: &Table, column: usize, list| {
            let own = &table.columns[column];
            own.kind.is_time() && !own.is_left_out && own.limits.null != Some(true) && Words::of(&own.name).has(list)
        };
        let Some(first) =
            (0..table.columns.len()).find(|&column| is(table, column, earlier) && !is(table, column, later))
        else {
            continue;
        };
        for column in 0..table.columns.len() {
            let own = &table.columns[column];
            let is_free =
                own.limits.follows.is_empty() && !own.limits.covers_ranges && table.reference_of(column).is_none();
            if is(table, column, later) && is_free && !table.is_keyed(column) && !follows(table, first, column) {
                table.columns[column].limits.follows.push((first, Some(1)));
                table.columns[first].limits.null = Some(false);
            }
        }
    }
}

/// The usual range of a counted column, in its units.
pub(super) fn window(name: &str, kind: &Kind) -> (i128, i128) {
    const NUMBERS: [(&str, &str, &str); 13] = [
        ("is has active enabled flag deleted verified", "0", "1"),
        ("year yr", "1990", "2024"),
        ("month", "1", "12"),
        ("age", "18", "90"),
        ("rating star priority level", "1", "5"),
        ("lat latitude", "-90", "90"),
        ("lon lng longitude", "-180", "180"),
        ("percent percentage pct score", "0", "100"),
        ("quantity qty cnt duration day version attempt position", "1", "10"),
        ("salary income budget revenue", "20000", "150000"),
        ("millisecond ms byte size cent", "1000", "500000"),
        ("price cost amount total subtotal fee balance rate value", "0.99", "499.99"),
        ("length minute weight height width", "30", "200"),
    ];
    let words = Words::of(name);
    let (least, most) = match kind {
        Kind::Time(_) => ("08:00", "18:00"),
        _ if kind.is_time() && words.has("birth birthday birthdate born dob") => ("1950-01-01", "2005-12-31"),
        _ if kind.is_time() => ("2022-01-01", "2024-10-31"),
        _ if kind.places() > 1 && words.has("tax discount ratio share probability") && !words.has("amount") => {
            ("0", "0.25")
        }
        _ => NUMBERS
            .into_iter()
            .find(|(list, ..)| words.has(list))
            .map_or(("1", "100"), |(_, least, most)| (least, most)),
    };
    let [(least, is_exact), (most, _)] = [least, most].map(|bound| kind.units(bound).expect("it is of this kind"));
    (least + i128::from(!is_exact), most.max(least + 1))
}

/// The share of a nullable column that is None, or of a flag that is true.
pub(super) fn share(name: &str, is_flag: bool) -> &'static str {
    let words = Words::of(name);
    let is_rare =
        words.has("deleted archived banned blocked locked cancelled canceled disabled admin superuser discontinued");
    match (is_flag, is_rare) {
        (false, false) | (true, true) => "0.1",
        (true, false) if !words.has("active activebool enabled verified visible") => "0.5",
        _ => "0.9",
    }
}

/// A text that a name suggests.
#[derive(Clone, Copy)]
pub(super) struct Text {
    /// With `ROW` for the number of the row, `PERSON` for the person of that, `LABEL` for the column's own label,
    /// and `_place` for the draw of an address.
    pub value: &'static str,
    /// Its least and most characters, without the digits of `ROW`.
    pub lengths: (u32, u32),
    /// If each row has its own, for how many rows at most.
    pub distinct: Option<u128>,
    /// Some of its values, if they are all of one form.
    pub examples: &'static [&'static str],
}

const fn any(value: &'static str, least: u32, most: u32) -> Text {
    Text { value, lengths: (least, most), distinct: None, examples: &[] }
}

const fn distinct(value: &'static str, least: u32, most: u32, count: u128) -> Text {
    Text { distinct: Some(count), ..any(value, least, most) }
}

/// The texts that suit a column, the best first.
pub(super) fn texts(name: &str, table: &Table) -> Vec<Text> {
    const ALL: u128 = u128::MAX;
    const EMAILS: &[&str] = &["ann.lee7@example.com", "annlee12@example.org", "a_lee0@example.net"];
    const WORD: Text = distinct("words(draw(), 1) + \"-\" + (ROW + 1)", 4, 10, ALL);
    let (words, owner) = (Words::of(name), Words::of(&table.name.name));
    let is_name = words.ends_in("name") || words.0 == owner.0;
    let is = |list| words.ends_in(list) || is_name && owner.ends_in(list);
    let mut texts = match () {
        () if words.has("email mail") => vec![
            Text { examples: EMAILS, ..distinct("PERSON.email", 16, 40, ALL) },
            Text { examples: &["user7@example.com"], ..distinct("\"user\" + ROW + \"@example.com\"", 17, 16, ALL) },
        ],
        () if words.has("phone telephone mobile fax tel") => {
            vec![
                any("PERSON.phone", 12, 12),
                distinct(r#"unique_match(ROW, "[2-9]\d\d-555-\d{4}", LABEL)"#, 12, 12, 8_000_000),
            ]
        }
        () if words.has("username login handle nickname") || is_name && words.has("user screen") => {
            vec![distinct("str_lower(first_names(draw())) + ROW", 3, 12, ALL), distinct("\"user\" + ROW", 5, 4, ALL)]
        }
        () if words.has("firstname forename") || words.has("first given middle") && !words.has("line") => {
            vec![any("PERSON.first", 2, 14)]
        }
        () if words.has("lastname surname") || words.ends_in("last") || words.has("last family") && is_name => {
            vec![any("PERSON.last", 2, 16)]
        }
        () if words.has("password passwd hash digest token secret salt checksum") => {
            vec![
                any(r#"from_regex(draw(), "[0-9a-f]{32}")"#, 32, 32),
                distinct(r#"unique_match(ROW, "[0-9a-f]{32}", LABEL)"#, 32, 32, ALL),
            ]
        }
        () if words.has("url uri website homepage link href avatar image photo logo") => vec![
            Text { examples: &["https://shop.example.com/items/modus-mater-36819"], ..any("url(draw())", 30, 70) },
            Text { examples: &["https://example.com/7"], ..distinct("\"https://example.com/\" + ROW", 21, 20, ALL) },
        ],
        () if words.has("uuid guid") => vec![distinct("hashed_uuid(draw())", 36, 36, ALL)],
        () if words.has("ip") => vec![any("ipv4(draw(), \"10.0.0.0/8\")", 8, 14)],
        () if words.has("agent") => vec![any("user_agent(draw())", 60, 150)],
        () if words.has("zip zipcode postal postcode") => vec![any("address(_place).postal_code", 5, 5)],
        // The rest of its address is in the US.
        () if words.ends_in("country") && table.columns.iter().any(|own| Words::of(&own.name).has("city")) => {
            vec![any("\"US\"", 2, 2)]
        }
        () if words.has("country") || is("country") || words.has("code iso") && owner.ends_in("country") => {
            let codes = [distinct("country_codes(ROW)", 2, 2, 249), any("country_codes(draw())", 2, 2)];
            let names = [distinct("country_names(ROW)", 4, 50, 249), any("country_names(draw())", 4, 50)];
            let all = if words.has("code iso") { &codes[..] } else { &[names, codes].concat() };
            all.iter().filter(|text| text.distinct.is_none() || owner.ends_in("country")).copied().collect()
        }
        () if is("city town") => vec![any("address(_place).city", 3, 20)],
        () if words.ends_in("province region district")
            || words.ends_in("state") && table.columns.iter().any(|own| Words::of(&own.name).has("city")) =>
        {
            vec![any("address(_place).region", 2, 2)]
        }
        () if words.has("street address addr") && name.ends_with(['2', '3']) => {
            vec![any(r#"from_regex(draw(), "Suite [1-9]\d\d")"#, 9, 9)]
        }
        () if words.has("street address addr") => vec![any("address(_place).street", 6, 24)],
        () if is(
            "company employer organization organisation supplier vendor manufacturer brand publisher tenant store",
        ) =>
        {
            vec![any("company(draw())", 5, 40)]
        }
        () if is("product item") || words.ends_in("title") && owner.ends_in("product item") => {
            vec![any("product_name(draw())", 10, 40)]
        }
        () if words.has("fullname")
            || is("user customer employee person people author member staff contact artist composer student")
            || is_name && words.has("full display") =>
        {
            vec![any("PERSON.first + \" \" + PERSON.last", 5, 31)]
        }
        () if words.has("currency") => vec![any(r#"choose(draw(), "USD", "EUR", "GBP", "JPY")"#, 3, 3)],
        () if words.has("locale language lang") => vec![any(r#"choose(draw(), "en", "de", "fr", "ja")"#, 2, 2)],
        () if words.has("timezone") => {
            vec![any(r#"choose(draw(), "UTC", "Europe/Berlin", "America/New_York")"#, 3, 16)]
        }
        () if words.has("color colour") => vec![any(r##"from_regex(draw(), "#[0-9a-f]{6}")"##, 7, 7)],
        () if words.ends_in("status state") => vec![any(r#"choose(draw(), "new", "active", "closed")"#, 3, 6)],
        () if words.ends_in("sku code number ref reference no") => {
            vec![
                any(r#"from_regex(draw(), "[A-Z]{3}-\d{7}")"#, 11, 11),
                distinct(r#"unique_match(ROW, "[A-Z]{3}-\d{7}", LABEL)"#, 11, 11, 175_760_000_000),
            ]
        }
        () if words.has("description comment body content note bio text summary message data detail") => {
            vec![any("words(draw(), between(draw(), 5, 20))", 14, 199), any("words(draw(), 4)", 11, 39)]
        }
        () if words.has("title subject headline") => vec![any("words(draw(), 3)", 8, 29)],
        () => Vec::new(),
    };
    texts.extend([any("words(draw(), 2)", 5, 19), any("words(draw(), 1)", 2, 9), WORD]);
    texts
}
