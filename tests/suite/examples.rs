//! The programs in `examples/` keep the promises of their comments.

use crate::sandbox::{Sandbox, files_under, project_file};
use polydat::Engine;
use serde_json::Value;
use std::collections::HashMap;

/// What a program prints, without a warning and alike on every engine.
fn output(program: &str, options: &str) -> String {
    let sandbox = Sandbox::new(program);
    let mut outputs = crate::engines().map(|engine| {
        let outcome = sandbox.run(&format!("run case.polydat {options}"), engine);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""), "{options} on {engine}");
        outcome.stdout
    });
    let first = outputs.next().unwrap();
    assert!(outputs.all(|other| other == first), "the engines differ under {options}");
    first
}

fn documents(program: &str, options: &str) -> Vec<Value> {
    output(program, options).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Checks that keys come more than once, and always with the same value.
fn assert_consistent<T: Eq + std::hash::Hash + std::fmt::Debug>(pairs: impl Iterator<Item = (T, T)>) {
    let (mut seen, mut repeats) = (HashMap::new(), 0);
    for (key, value) in pairs {
        if let Some(earlier) = seen.get(&key) {
            assert_eq!(earlier, &value, "for {key:?}");
            repeats += 1;
        }
        seen.insert(key, value);
    }
    assert!(repeats > 0);
}

#[test]
fn the_shop_adds_up_at_a_huge_scale() {
    let shop = include_str!("../../examples/shop.polydat");
    let table = |name| documents(shop, &format!("scale=1M --start 99G --cycles 200 --table {name} --emit jsonl"));
    let (orders, lines) = (table("orders"), table("lines"));
    let cents = |money: &Value| (money.as_f64().unwrap() * 100.0).round() as i64;
    assert_eq!(orders.len(), 200);
    for order in &orders {
        let own = lines.iter().filter(|line| line["order_id"] == order["id"]);
        assert_eq!(own.map(|line| cents(&line["amount"])).sum::<i64>(), cents(&order["total"]));
        assert!((1..=10_000_000_000).contains(&order["customer_id"].as_u64().unwrap()));
    }
}

#[test]
fn events_are_in_order_and_leave_members_out() {
    let events = documents(include_str!("../../examples/events.polydat"), "--emit tile:event --cycles 2000");
    assert_eq!(events.len(), 2000);
    assert!(events.is_sorted_by_key(|event| event["at"].as_str().unwrap()));
    for (kind, member) in [("view", "page"), ("search", "query"), ("purchase", "items")] {
        assert!(events.iter().all(|event| (event["kind"] == kind) == event.get(member).is_some()));
    }
    let users: Vec<_> = events.iter().filter_map(|event| event.get("user")).collect();
    assert!((1200..1500).contains(&users.len()));
    assert_consistent(users.iter().map(|user| (&user["id"], &user["email"])));
    let items = events.iter().filter_map(|event| event["items"].as_array()).flatten();
    assert_consistent(items.map(|item| (&item["sku"], &item["price"])));
}

#[test]
fn the_access_log_is_in_the_combined_format() {
    let log = output(include_str!("../../examples/access_log.polydat"), "visitors=20 --emit tile:line --cycles 500");
    let time = r"\[\d\d/Mar/2025(?::\d\d){3} \+0000\]";
    let pattern = format!(r#"^([\d.]+) - - {time} "(?:GET|POST) /\S* HTTP/1\.1" \d{{3}} \d+ "[^"]+" "([^"]+)"$"#);
    let pattern = regex::Regex::new(&pattern).unwrap();
    assert_eq!(log.lines().count(), 500);
    assert_consistent(log.lines().map(|line| pattern.captures(line).expect(line).extract().1.into()));
}

#[test]
fn the_time_series_has_a_daily_rhythm_and_gaps() {
    let series = include_str!("../../examples/time_series.polydat");
    let readings = documents(series, "sensors=50 every_seconds=3600 --emit jsonl --cycles 1200");
    assert_consistent(readings.iter().map(|reading| (&reading["sensor"], &reading["site"])));
    assert!(readings.iter().any(|reading| reading["celsius"].is_null()));
    let mean_at = |time: &str| {
        let then = readings.iter().filter(|reading| reading["at"] == time);
        let degrees: Vec<_> = then.filter_map(|reading| reading["celsius"].as_f64()).collect();
        degrees.iter().sum::<f64>() / degrees.len() as f64
    };
    let swing = mean_at("2025-03-01T12:00:00.000Z") - mean_at("2025-03-01T00:00:00.000Z");
    assert!((7.0..9.0).contains(&swing), "{swing}");
}

#[test]
fn the_binary_prints_every_example() {
    let sandbox = Sandbox::new("");
    let list = sandbox.run("examples", Engine::Auto).stdout;
    assert!(list.contains("A web shop: four related tables"), "{list}");
    let paths = files_under("examples", ".polydat");
    for path in paths.iter().filter(|path| path.matches('/').count() == 1) {
        let name = &path["examples/".len()..path.len() - ".polydat".len()];
        assert!(list.lines().any(|line| line.starts_with(&format!("{name} "))), "{name} is not listed");
        let printed = sandbox.run(&format!("examples {name}"), Engine::Auto).stdout;
        assert_eq!(printed, project_file(path));
        let program = polydat::compile(&printed).unwrap();
        let table = program.tables().last().map_or(String::new(), |table| format!("--table {}", table.name()));
        sandbox.write("case.polydat", &printed);
        let outcome = sandbox.run(&format!("run case.polydat --cycles 3 --emit jsonl {table}"), Engine::Auto);
        assert!(outcome.status == Some(0) && !outcome.stdout.is_empty(), "{name}: {}", outcome.stderr);
    }
    assert!(sandbox.run("examples shpo", Engine::Auto).stderr.contains("did you mean `shop`?"));
}

#[test]
fn an_example_of_several_files_is_written_to_a_folder() {
    let sandbox = Sandbox::new("");
    let run = |arguments| sandbox.run(arguments, Engine::Auto);
    assert!(run("examples tpch").stderr.contains("--out tpch/"));
    assert_eq!(run("examples tpch --out examples/tpch/").status, Some(0));
    for path in files_under("examples/tpch", "") {
        assert_eq!(std::fs::read_to_string(sandbox.path(&path)).unwrap(), project_file(&path));
    }
    assert!(run("run examples/tpch/tpch.polydat --table region --outputs r_name --emit csv").stdout.contains("AFRICA"));
    sandbox.write("mine/lists/verbs.csv", "mine");
    assert!(run("examples tpch --out mine").stderr.contains("exists already"));
    assert_eq!(std::fs::read(sandbox.path("mine/lists/verbs.csv")).unwrap(), b"mine");
    assert!(!sandbox.path("mine/tpch.polydat").exists());
}
