//! `cargo run --example game_rule`

mod life;

use polydat::{Engine, Error, Value};

const SIDE: u64 = 6;

fn main() -> Result<(), Error> {
    let mut rule = life::Rule::new(Engine::Auto)?;
    let mut alive = vec![(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)];
    for generation in 1..=4 {
        let world = Value::from(life::world(SIDE, |x, y| alive.contains(&(x, y))));
        alive.clear();
        println!("generation {generation}");
        for y in 0..SIDE {
            for x in 0..SIDE {
                let lives = rule.lives(&world, x, y)?;
                alive.extend(lives.then_some((x, y)));
                print!("{}", if lives { " #" } else { " ." });
            }
            println!();
        }
    }
    Ok(())
}
