//! The calls that build lists, records and maps.

use crate::ir::{Carried, Domain, Graph, Intrinsic, Loop, Op, Working};
use crate::library::prelude::*;
use crate::value::{ColumnType, Members};

/// What a loop has gathered so far.
#[derive(Default)]
struct Gathered {
    items: Vec<Json>,
    members: Members,
    bytes: u64,
}

impl Gathered {
    /// Adds an item, or a key and its value. Only the last repetition gives the whole, so that nothing is copied.
    fn add<'a>(&mut self, types: &[ColumnType], entry: impl Iterator<Item = View<'a>>, is_last: bool) -> Result<Json> {
        let mut parts = types.iter().zip(entry).map(|(ty, part)| ty.json_of(part));
        let first = parts.next().expect("an entry has a part")?;
        let value = parts.next().transpose()?;
        self.bytes += [&first].into_iter().chain(&value).map(|part| View::Json(part).size() as u64).sum::<u64>();
        checked_len(self.bytes, 1)?;
        match value {
            Some(value) => _ = self.members.insert(key_text(&first).into(), value),
            None => self.items.push(first),
        }
        match types.len() {
            _ if !is_last => Ok(Json::Null),
            1 => Json::array(std::mem::take(&mut self.items)),
            _ => Json::object(std::mem::take(&mut self.members)),
        }
    }
}

/// The name of the member of a JSON object that holds a map's entry.
pub(super) fn key_text(key: &Json) -> String {
    if let Json::Str(text) = key { text.to_string() } else { View::Json(key).shown() }
}

impl Graph {
    /// A list or a record of wires that have the types of its members.
    pub fn composed(&mut self, ty: &ColumnType, parts: &[Wire]) -> Wire {
        let ty = ty.clone();
        let build = func!(Flags::COSTLY | Flags::SEES_NONE, (parts: Many<View>) -> Result<Json> {
            // Measured first, since each part is copied.
            checked_len(parts.clone().map(|part| part.size() as u64).sum(), 1)?;
            match &ty {
                ColumnType::Record(fields) => {
                    let members = fields.iter().zip(parts).map(|((name, own), part)| Ok((name.clone(), own.ty.json_of(part)?)));
                    Json::object(members.collect::<Result<_>>()?)
                }
                ColumnType::List(item) => Json::array(parts.map(|part| item.ty.json_of(part)).collect::<Result<_>>()?),
                _ => unreachable!("a map is only ever gathered"),
            }
        });
        Build::new(self).call(build.intrinsic(Some(Intrinsic::Compose)), parts)
    }

    /// A list or a map with an entry for each repetition of a counted loop: an item, or a key and its value.
    pub fn gathered(&mut self, ty: &ColumnType, mut head: Loop, entry: &[Wire]) -> Wire {
        let Domain::Count(count) = head.domain else { unreachable!("only counted loops gather") };
        let types: Vec<_> = ty.members().into_iter().map(|member| member.ty.clone()).collect();
        let empty = if types.len() == 1 { Json::array(Vec::new()) } else { Json::object(Members::default()) };
        let add = func!(Flags::SEES_NONE, (index: u64, is_last: u64, entry: Many<View>) into so_far -> Working<Gathered, Result<Json>> {
            if index == 0 {
                *so_far = Gathered::default();
            }
            so_far.add(&types, entry, is_last != 0)
        });
        let previous = self.add_element(head.index, Type::Json);
        let b = Build::new(self);
        let is_last = head.until.into_iter().fold(b.eq(b.add(head.index, 1), count), |last, until| b.or(last, until));
        let next = b.call(add.intrinsic(Some(Intrinsic::Gather)), &[&[head.index, is_last], entry].concat());
        let first = b.push(Op::Const(View::Json(&empty.expect("it is small")).to_value()), &[], Type::Json);
        head.carried.insert(0, Carried { previous, first, next });
        b.fold(head)[0]
    }

    /// The key of a map in a loop. It fails if it is None, or if an earlier repetition had it.
    pub fn distinct_key(&mut self, key: Wire, ty: &ColumnType, head: &mut Loop) -> Wire {
        // 128 bits of a hash stand for a text, so that none is copied.
        let check = func!(Flags::SEES_NONE, (index: u64, key: View) into seen -> Working<foldhash::HashSet<u128>, Result<bool>> {
            if index == 0 {
                seen.clear();
            }
            let identity = match key {
                View::None => bail!("the key of a map cannot be None"; help "give it a value with `default_or`"),
                View::Str(text) => xxhash_rust::xxh3::xxh3_128(text.as_bytes()),
                _ => key.bits().into(),
            };
            if !seen.insert(identity) {
                bail!("the key {} comes twice in this map, so one value would be dropped", quoted(&key.shown());
                    help "give each row a key of its own, such as by `permute`, or gather them with `list_of`");
            }
            Ok(true)
        });
        let shown = self.as_written(key, ty);
        // The loop carries the count of keys so that it is never unrolled: each copy of the check would have its own set.
        let index = self.add_element(head.index, Type::U64);
        let b = Build::new(self);
        head.carried.push(Carried { previous: index, first: b.constant(0u64), next: b.add(index, 1) });
        b.after(b.call(check, &[index, shown]), b.or_zero(key))
    }
}
