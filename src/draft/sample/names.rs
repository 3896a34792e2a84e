//! What the name of a column suggests.

/// Its words in lower case: `customerID` and `Customer_id` are both `customer` and `id`.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for c in name.chars() {
        if follows_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        follows_lower = c.is_lowercase();
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn is_key(name: &str) -> bool {
    const ENDINGS: [&str; 13] =
        ["id", "ids", "key", "code", "no", "nr", "number", "ref", "sku", "uuid", "guid", "by", "to"];
    let is_joined = |word: &str| word.ends_with("key") || word.len() > 5 && word.ends_with("id");
    words(name).last().is_some_and(|word| ENDINGS.contains(&&**word) || is_joined(word))
}

/// Whether the column is named after the table, as `ship_country` and `countryId` are after `countries`.
pub(super) fn refers_to(column: &str, table: &str) -> bool {
    const ENDINGS: [&str; 11] = ["", "s", "id", "ids", "key", "code", "no", "nr", "number", "ref", "sku"];
    let column = words(column).concat();
    words(table).iter().filter(|word| word.len() > 2).any(|word| {
        let singulars = [("", ""), ("s", ""), ("es", ""), ("ies", "y")];
        let mut singulars = singulars.iter().filter_map(|(old, new)| Some(format!("{}{new}", word.strip_suffix(old)?)));
        singulars.any(|one| ENDINGS.iter().any(|ending| column.ends_with(&format!("{one}{ending}"))))
    })
}

/// What a column of text holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    /// An output of `person`.
    Person(&'static str),
    FullName,
    /// An output of `address`.
    Address(&'static str),
    Company,
    Product,
    Country,
}

/// `owner` names the table or the record.
pub(super) fn topic(column: &str, owner: &str) -> Option<Topic> {
    const PEOPLE: [&str; 13] = [
        "customer",
        "user",
        "people",
        "person",
        "employee",
        "staff",
        "author",
        "contact",
        "member",
        "patient",
        "student",
        "client",
        "passenger",
    ];
    let (column, owner) = (words(column).concat(), words(owner).concat());
    let ends = |endings: &[&str]| endings.iter().any(|ending| column.ends_with(ending));
    let subject = if column == "name" { &owner } else { column.strip_suffix("name").unwrap_or("") };
    let names = |things: &[&str]| things.iter().any(|thing| subject.contains(thing));
    Some(match () {
        () if ends(&["username", "filename", "hostname"]) => return None,
        () if column == "first" || ends(&["firstname", "givenname", "forename"]) => Topic::Person("first"),
        () if column == "last" || ends(&["lastname", "familyname", "surname"]) => Topic::Person("last"),
        () if ends(&["company", "employer"]) || names(&["compan", "supplier", "vendor"]) => Topic::Company,
        () if ends(&["fullname", "author"]) || names(&PEOPLE) => Topic::FullName,
        () if ends(&["product"]) || names(&["product", "item"]) => Topic::Product,
        () if ends(&["city", "town"]) && !ends(&["acity", "icity"]) => Topic::Address("city"),
        () if ends(&["street", "address", "address1", "addressline1"]) => Topic::Address("street"),
        () if ends(&["country"]) => Topic::Country,
        () => return None,
    })
}
