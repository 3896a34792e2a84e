//! Numbering the texts of a pattern, in shuffled order.

use super::automaton::{self, Edge, State};
use super::pattern::Pattern;
use crate::comprehension::splitmix64;
use crate::library::choices::ChoiceStream;
use crate::library::nodes::random::place;
use crate::library::prelude::*;

/// How many values `i` has.
const INDICES: u128 = 1 << 64;
/// From a state with so many texts ahead, a character is chosen at random, and `i` is kept for later ones.
const COUNTLESS: u128 = 1 << 100;

/// The texts that go on from one state.
#[derive(Default)]
struct Ahead {
    /// At most `COUNTLESS`.
    count: u128,
    /// The logarithm of the true count.
    size: f64,
    /// For each edge, the number of its first text; the empty one comes before them. If they are countless, where its
    /// share of the u64s starts.
    starts: Vec<u128>,
}

struct Texts {
    states: Vec<State>,
    ahead: Vec<Ahead>,
}

impl Ahead {
    fn new(state: &mut State, all: &[Ahead]) -> Ahead {
        let (mut count, mut starts) = (u128::from(state.may_end), Vec::new());
        for edge in &state.edges {
            starts.push(count);
            count += edge.codes.len() as u128 * all[edge.target].count;
        }
        if count < COUNTLESS {
            return Ahead { count, size: libm::log(count as f64), starts };
        }
        // Each way on must have room for every `i`. The others hold less than one text in 30,000.
        state.edges.retain(|edge| all[edge.target].count >= INDICES);
        let largest = state.edges.iter().map(|edge| all[edge.target].size).fold(0.0, f64::max);
        let weight = |edge: &Edge| edge.codes.len() as f64 * libm::exp(all[edge.target].size - largest);
        let total: f64 = state.edges.iter().map(weight).sum();
        let starts = state.edges.iter().scan(0.0, |sum, edge| Some(std::mem::replace(sum, *sum + weight(edge))));
        let starts = starts.map(|before| (before / total * INDICES as f64) as u128).collect();
        Ahead { count: COUNTLESS, size: largest + libm::log(total), starts }
    }
}

impl Texts {
    fn new(pattern: &Pattern) -> Result<Texts> {
        let (mut states, order) = automaton::states(pattern)?;
        let mut ahead: Vec<_> = states.iter().map(|_| Ahead::default()).collect();
        for number in order {
            ahead[number] = Ahead::new(&mut states[number], &ahead);
        }
        Ok(Texts { states, ahead })
    }

    /// The edge of a state that holds a number, with how far into it that lies. There is none for the empty text.
    #[inline]
    fn edge(&self, state: usize, number: u128) -> Option<(&Edge, u128)> {
        let starts = &self.ahead[state].starts;
        let at = starts.partition_point(|&start| start <= number).checked_sub(1)?;
        Some((&self.states[state].edges[at], number - starts[at]))
    }

    /// Appends the text of this number among those that go on from a state, in the order of their characters.
    fn write_nth(&self, mut state: usize, mut number: u128, out: &mut String) {
        while let Some((edge, within)) = self.edge(state, number) {
            let each = self.ahead[edge.target].count;
            let character = match (u64::try_from(within), u64::try_from(each)) {
                (Ok(within), Ok(each)) => (within / each).into(),
                _ => within / each,
            };
            out.push(nth(edge, character as usize));
            (state, number) = (edge.target, within - character * each);
        }
    }

    fn write(&self, i: u64, key: u64, out: &mut String) -> Result<()> {
        if let Ok(count) = u64::try_from(self.ahead[0].count) {
            if i >= count {
                let texts = if count == 1 { "text" } else { "different texts" };
                bail!("the pattern has only {count} {texts}, so `i` must be below that, but is {i}";
                    help "widen the pattern, or number the rows from 0 without gaps, as `row_number() - 1` does in a child table");
            }
            self.write_nth(0, place(i, count, key).into(), out);
            return Ok(());
        }
        // A hash permutes the u64s.
        let shuffled = splitmix64(splitmix64(i) ^ key);
        let (mut state, mut stream) = (0, ChoiceStream(splitmix64(shuffled)));
        while self.ahead[state].count == COUNTLESS {
            let (edge, _) = self.edge(state, stream.bits().into()).expect("the first share starts at 0");
            out.push(nth(edge, stream.below(edge.codes.len())));
            state = edge.target;
        }
        // Each `i` has a stretch of the texts to itself, and takes any one of that.
        let (each, rest) = (self.ahead[state].count / INDICES, self.ahead[state].count % INDICES);
        let first = u128::from(shuffled) * each + u128::from(shuffled) * rest / INDICES;
        self.write_nth(state, first + u128::from(stream.bits()) * each / INDICES, out);
        Ok(())
    }
}

fn nth(edge: &Edge, n: usize) -> char {
    char::from_u32(edge.codes.start + n as u32).expect("an edge holds no surrogate")
}

nodes! {
    #![family("Unique text from a pattern", yields_to_any_module)]
    #![topic(Text, 2)]

    /// A unique code that matches all of `pattern`. It is number `i` of all such texts, in an order that the seed, the
    /// pattern and the label shuffle. Each `i` gives a different text, even if the pattern can spell one in several
    /// ways. It fails, with their count, when `i` is not below that. The pattern is read as by `from_regex`, but here
    /// every text is as likely, so long ones are commoner than short ones. A pattern whose texts would take too long to
    /// count is refused.
    #[example(r#"unique_match(cycle, "[A-Z]{3}-\d{4}")"#)]
    #[rules(SERIES)]
    #[flags(COSTLY)]
    fn unique_match(i: u64, const pattern: String, const label: String = "") into out -> Result<String>
    where setup {
        let texts = Texts::new(&Pattern::parse(&pattern)?)?;
        let key = setup.series_key("unique_match", &label) ^ xxhash_rust::xxh3::xxh3_64(pattern.as_bytes());
    }
    { texts.write(i, key, out) }
}
