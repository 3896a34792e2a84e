//! The examples of state and time keep their promises, as DuckDB sees them.

use crate::databases::{Database, System, generate};

/// Writes each of the files from an example, and checks that each query gives `true`. A file's rows get their place as `rowid`.
fn check(test: &str, program: &str, runs: &[(&str, &str)], setup: &str, claims: &[&str]) {
    let Some(database) = Database::open(System::Duckdb, test) else { return };
    database.shop.write("case.polydat", program);
    for (options, file) in runs {
        generate(&database.shop, &format!("{options} --out {file}"), &[(*file).to_owned()]);
    }
    database.run(setup);
    for claim in claims {
        assert_eq!(database.run(&format!("SELECT {claim};")).trim(), "true", "{claim}");
    }
}

#[test]
fn clicks_arrive_in_order_but_some_late_or_twice() {
    check(
        "clickstream",
        include_str!("../../examples/clickstream.polydat"),
        &[("visits=3000 --table deliveries", "d.csv")],
        "CREATE TABLE d AS FROM 'd.csv';
         CREATE VIEW steps AS SELECT *, lag(received) OVER (ORDER BY rowid) AS earlier FROM d;
         CREATE VIEW clicks AS SELECT click, session, page, \"at\", count(*) AS copies FROM d GROUP BY ALL;
         CREATE VIEW visits AS SELECT session, list(page ORDER BY click) AS pages, list(\"at\" ORDER BY click) AS times FROM clicks GROUP BY ALL;",
        &[
            "bool_and(earlier <= received) FROM steps",
            "bool_and(\"at\" < received) AND avg((received - \"at\" > INTERVAL 1 MINUTE)::int) BETWEEN 0.04 AND 0.06 FROM d",
            "count(*) = max(click) AND count(DISTINCT click) = count(*) AND avg(copies) BETWEEN 1.01 AND 1.03 FROM clicks",
            "count(*) = 3000 AND bool_and(times = list_sort(times)) FROM visits",
            "bool_and(coalesce(list_position(pages, 'exit'), 60) = len(pages)) FROM visits",
            "bool_and(pages[list_position(pages, 'checkout') - 1] = 'cart') FROM visits",
        ],
    );
}

#[test]
fn the_ledger_balances() {
    check(
        "ledger",
        include_str!("../../examples/ledger.polydat"),
        &[("holders=300 --dialect duckdb", "bank.sql")],
        ".read bank.sql
CREATE VIEW sums AS SELECT e.*, a.credit, a.opening + sum(amount) OVER (PARTITION BY a.id ORDER BY e.id) AS so_far
         FROM entries e JOIN accounts a ON a.id = e.account_id;",
        &[
            "count(*) = max(id) AND count(DISTINCT id) = count(*) AND bool_or(declined) FROM entries",
            "bool_and(balance = so_far AND balance >= -credit) FROM sums",
            "bool_and(closing = (SELECT arg_max(balance, id) FROM entries WHERE account_id = a.id)) FROM accounts a",
            "count(*) = 15 FROM disputes d JOIN entries e ON e.id = d.entry_id AND e.amount = d.amount AND e.booked < d.raised",
        ],
    );
}

#[test]
fn devices_report_tick_by_tick_in_the_line_protocol() {
    check(
        "devices",
        include_str!("../../examples/devices.polydat"),
        &[("fleet=120 ticks=200 --table readings --emit tile:line", "cpu.lp")],
        r"CREATE TABLE lines AS FROM read_csv('cpu.lp', header = false, delim = '|', columns = {line: 'TEXT'});
          CREATE VIEW parts AS SELECT rowid AS place, unnest(regexp_extract(line,
              '^cpu,host=(\w+),region=[a-z-]+ user=(\d+)i,system=\d+i,sent=(\d+)i (\d{19})$', ['host', 'cpu', 'sent', 'ns'])) FROM lines;
          CREATE VIEW steps AS SELECT cpu::int AS cpu, cpu::int - lag(cpu::int) OVER own AS change, sent::bigint - lag(sent::bigint) OVER own AS more,
              ns::bigint - lag(ns::bigint) OVER own AS gap, ns >= lag(ns) OVER (ORDER BY place) AS rises
              FROM parts WINDOW own AS (PARTITION BY host ORDER BY place);",
        &[
            "count(*) = 24000 AND count(DISTINCT host) = 120 FROM parts",
            "bool_and(rises AND gap = 10000000000 AND more >= 0) FROM steps",
            "min(change) = -3 AND max(change) = 3 AND min(cpu) = 0 AND max(cpu) = 100 FROM steps",
        ],
    );
}

#[test]
fn the_changes_replay_to_the_final_table() {
    check(
        "changes",
        include_str!("../../examples/changes.polydat"),
        &[
            ("count=2000 --table changes --emit tile:event", "events.jsonl"),
            ("count=2000 --table orders --where alive --outputs id,status,total,updated", "final.jsonl"),
        ],
        "CREATE TABLE events AS FROM 'events.jsonl';
         CREATE VIEW steps AS SELECT *, rowid AS place, coalesce(after.id, before.id) AS id, lag(ts_ms) OVER (ORDER BY rowid) AS earlier,
             lag(after) OVER (PARTITION BY coalesce(after.id, before.id) ORDER BY rowid) AS stored FROM events;
         CREATE VIEW replayed AS SELECT unnest(after) FROM (FROM steps QUALIFY place = max(place) OVER (PARTITION BY id)) WHERE op <> 'd';",
        &[
            "bool_and(earlier <= ts_ms) AND bool_and(before IS NOT DISTINCT FROM stored) FROM steps",
            "bool_and((op = 'c') = (before IS NULL) AND (op = 'd') = (after IS NULL)) AND count(DISTINCT op) = 3 FROM events",
            "(SELECT list(r ORDER BY id) FROM replayed r) = (SELECT list(f ORDER BY id) FROM 'final.jsonl' f)",
        ],
    );
}

#[test]
fn nothing_in_the_auction_stream_comes_before_what_it_names() {
    check(
        "auctions",
        include_str!("../../examples/auctions.polydat"),
        &[("members=500", "events.jsonl")],
        "CREATE TABLE events AS FROM read_json('events.jsonl', sample_size = -1);
         CREATE VIEW placed AS SELECT *, rowid AS place, coalesce(joined, opened, \"at\") AS time FROM events;
         CREATE VIEW people AS FROM placed WHERE _table = 'people';
         CREATE VIEW auctions AS FROM placed WHERE _table = 'auctions';
         CREATE VIEW bids AS FROM placed WHERE _table = 'bids';",
        &[
            "list(time ORDER BY place) = list(time ORDER BY time) FROM placed",
            "count(*) = (SELECT count(*) FROM auctions) FROM auctions a JOIN people p ON p.id = a.seller AND p.place < a.place",
            "count(*) = (SELECT count(*) FROM bids) AND count(*) > 20000 FROM bids b
             JOIN auctions a ON a.id = b.auction AND a.place < b.place AND b.time <= a.expires AND b.price > a.first_bid
             JOIN people p ON p.id = b.bidder AND p.place < b.place",
        ],
    );
}
