//! People and addresses outside the US. A locale is a folder of `data/` and an entry of `LOCALES`.
//!
//! The names come from the crate `fake` (see `NOTICE`), but for the common ones of `en_GB`. Those, the Japanese readings,
//! the places and the streets are model-written. Adding, removing or moving an entry changes rows.

use super::realistic::{RARER_FAMILY_NAMES, RARER_GIVEN_NAMES, email, name};
use crate::diagnostics::Diagnostic;
use crate::encode::{HoleFormat, Radix};
use crate::library::choices::SmallChoices;
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;

/// In a form, `#` is a digit, `%` a digit from 1, `@` a letter of a British postcode, `&` a house number, and `$` the
/// text that the form is given.
pub(super) struct Locale {
    pub name: &'static str,
    /// Each line is a name and, unless it is ASCII, its spelling in an email address: `Müller|mueller`.
    given_names: &'static str,
    family_names: &'static str,
    /// Whether one name in four comes from the long English lists.
    has_rarer_names: bool,
    /// Each line is a city, its region, the start of its phone numbers, and the starts of its postal codes:
    /// `Leeds|West Yorkshire|0113 496 0|LS1,LS6`. A city is chosen as often as it has those.
    places: &'static str,
    streets: &'static str,
    street_form: &'static str,
    last_house: usize,
    postal_form: &'static str,
    phone_form: &'static str,
    mobile_starts: &'static [&'static str],
    mobile_form: &'static str,
}

macro_rules! locale {
    ($name:literal, $($field:ident: $value:expr),*) => {
        Locale {
            name: $name,
            given_names: include_str!(concat!("data/", $name, "/given.txt")),
            family_names: include_str!(concat!("data/", $name, "/family.txt")),
            places: include_str!(concat!("data/", $name, "/places.txt")),
            streets: include_str!(concat!("data/", $name, "/streets.txt")),
            $($field: $value),*
        }
    };
}

#[rustfmt::skip]
static LOCALES: [Locale; 6] = [
    locale!("en_GB", has_rarer_names: true, street_form: "& $", last_house: 199, postal_form: "$ %@@", phone_form: "$###",
        mobile_starts: &["07700 900"], mobile_form: "$###"),
    locale!("de_DE", has_rarer_names: false, street_form: "$ &", last_house: 149, postal_form: "$", phone_form: "$######",
        mobile_starts: &["0151 2", "0152 0", "0157 3", "0160 9", "0170 ", "0171 ", "0172 ", "0173 ", "0176 2", "0179 "],
        mobile_form: "$%######"),
    locale!("fr_FR", has_rarer_names: false, street_form: "& $", last_house: 149, postal_form: "$", phone_form: "$ ## ##",
        mobile_starts: &["06 39 98"], mobile_form: "$ ## ##"),
    locale!("pt_BR", has_rarer_names: false, street_form: "$, &", last_house: 2999, postal_form: "$#-##0", phone_form: "$###-####",
        mobile_starts: &["11", "11", "11", "19", "21", "21", "31", "41", "48", "51", "61", "62", "71", "81", "85", "91"],
        mobile_form: "($) 99###-####"),
    locale!("ja_JP", has_rarer_names: false, street_form: "$%丁目&-%", last_house: 30, postal_form: "$-00#%", phone_form: "$##-####",
        mobile_starts: &["070", "080", "080", "090", "090"], mobile_form: "$-%###-####"),
    locale!("zh_CN", has_rarer_names: false, street_form: "$&号", last_house: 999, postal_form: "$##", phone_form: "$######",
        mobile_starts: &["130", "131", "133", "135", "136", "137", "138", "139", "150", "158", "159", "186", "188", "189"],
        mobile_form: "$########"),
];

/// The number of a locale: 0 for `en_US`, and from 1 those of `LOCALES`.
fn number_of(name: &str) -> Result<u64> {
    let names = || ["en_US"].into_iter().chain(LOCALES.iter().map(|locale| locale.name));
    // Web pages write `pt-BR`.
    let is_meant = |known: &str| name.split_once(['_', '-']) == known.split_once('_');
    names().position(is_meant).map(|number| number as u64).ok_or_else(|| {
        let error = Diagnostic::new(format!("there is no locale {}", quoted(name)));
        error.help(format!("the locales are {}", names().collect::<Vec<_>>().join(", ")))
    })
}

/// What `make` gives for the locale that a wire names, where `en_US` is none. A wrong constant is refused.
pub(super) fn in_locale(b: &Build<'_>, name: Wire, make: impl Fn(Option<&Locale>) -> Vec<Wire>) -> Result<Vec<Wire>> {
    if let Some(name) = b.known(name).as_ref().and_then(|name| name.as_ref().as_str()) {
        return Ok(make(number_of(name)?.checked_sub(1).map(|number| &LOCALES[number as usize])));
    }
    let number = b.call(func!((name: &str) -> Result<u64> { number_of(name) }), &[name]);
    let mut outputs = make(None);
    for (own, locale) in (1u64..).zip(&LOCALES) {
        for (output, value) in outputs.iter_mut().zip(make(Some(locale))) {
            *output = b.branch(b.eq(number, own), value, *output);
        }
    }
    Ok(outputs.into_iter().map(|output| b.unless_none(&[number], output)).collect())
}

impl Locale {
    fn filled(&self, b: &Build<'_>, choices: &mut SmallChoices, mut form: &str, given: Wire) -> Wire {
        let mut text = TextBuilder::default();
        while let Some(mark) = form.chars().next() {
            let digits = form.bytes().take(4).take_while(|&byte| byte == b'#').count();
            text = match mark {
                '#' => {
                    let number = choices.below(10usize.pow(digits as u32));
                    text.formatted(number, HoleFormat::zero_padded(digits as u16, Radix::Decimal))
                }
                '%' => text.show(b.add(choices.below(9), 1)),
                '@' => text.show(choices.choose("ABDEFGHJLNPQRSTUWXYZ".chars().map(String::from))),
                '&' => text.show(b.add(choices.below(self.last_house), 1)),
                '$' => text.show(given),
                _ => text.text(&form[..mark.len_utf8()]),
            };
            form = &form[digits.max(mark.len_utf8())..];
        }
        text.finish(b, given)
    }

    pub fn person(&self, b: &Build<'_>, i: Wire, key: u64) -> Vec<Wire> {
        let mut choices = SmallChoices::new(b, b.draw(i, key ^ xxhash_rust::xxh3::xxh3_64(self.name.as_bytes())));
        let lists = [(self.given_names, RARER_GIVEN_NAMES), (self.family_names, RARER_FAMILY_NAMES)];
        let names = lists.map(|(own, rarer)| match self.has_rarer_names {
            true => name(b, &mut choices, &[own], rarer),
            false => (own.lines().collect(), choices.below(own.lines().count())),
        });
        let email = email(b, &mut choices, names.each_ref(), i);
        let start = choices.choose(self.mobile_starts);
        let written = |line: &'static str| line.split_once('|').map_or(line, |(name, _)| name);
        let [given, family] = names.map(|(lines, index)| b.table(lines.into_iter().map(written), index));
        vec![given, family, email, self.filled(b, &mut choices, self.mobile_form, start)]
    }

    pub fn address(&self, b: &Build<'_>, r: Wire) -> Vec<Wire> {
        let districts = |line: &'static str| {
            let [city, region, phone, codes] = line.split('|').collect::<Vec<_>>()[..] else {
                unreachable!("a place has four fields")
            };
            codes.split(',').map(move |code| [city, region, phone, code])
        };
        let places: Vec<_> = self.places.lines().flat_map(districts).collect();
        let mut choices = SmallChoices::new(b, r);
        let place = choices.below(places.len());
        let [city, region, phone, code] = [0, 1, 2, 3].map(|field| b.table(places.iter().map(|own| own[field]), place));
        let street = choices.choose(self.streets.lines());
        let forms = [(self.street_form, street), (self.postal_form, code), (self.phone_form, phone)];
        let [street, code, phone] = forms.map(|(form, given)| self.filled(b, &mut choices, form, given));
        vec![street, city, region, code, phone]
    }
}
