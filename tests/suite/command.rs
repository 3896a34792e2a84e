//! What the binary does beyond its rows: messages, reports, files and pipes.

use crate::engines;
use crate::sandbox::Sandbox;
use serde_json::{Value, json};
use std::io::Read;
use std::process::Stdio;

#[test]
fn a_compile_error_shows_its_place_inside_a_tile() {
    let sandbox = Sandbox::new("input cycle: u64\nweight := 2\ntile doc : json := {\n    \"é\": ${wieght}\n}\n");
    let wanted = "\
error: tile `doc`: unknown name `wieght`
 --> case.polydat:4:12
  |
4 |     \"é\": ${wieght}
  |            ^^^^^^
help: did you mean `weight`?
  |
4 -     \"é\": ${wieght}
4 +     \"é\": ${weight}
";
    for (engine, command) in
        engines().flat_map(|engine| [(engine, "run case.polydat --emit csv"), (engine, "check case.polydat")])
    {
        let outcome = sandbox.run(command, engine);
        assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (Some(1), "", wanted));
    }
}

#[test]
fn a_failure_reads_the_same_on_every_engine() {
    let sandbox = Sandbox::new("share := div_wire(12, 2 - cycle)\n");
    let wanted = "\
error: `div_wire` failed: cannot divide 12 by zero (in cycle 2)
 --> case.polydat:1:10
  |
1 | share := div_wire(12, 2 - cycle)
  |          ^^^^^^^^^^^^^^^^^^^^^^^
  = help: test the divisor first, as in `if d == 0 { null } else { n / d }`
";
    for engine in engines() {
        let outcome = sandbox.run("run case.polydat --emit csv", engine);
        assert_eq!(
            (outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()),
            (Some(1), "share\n6\n12\n", wanted)
        );
    }
}

#[test]
fn source_is_read_as_people_save_it() {
    let sandbox = Sandbox::new("\u{feff}input cycle: u64 // id\r\nfor k in a,b {\r\n    v := k\r\n}\r\n");
    sandbox.write("latin.polydat", b"a := \"caf\xe9\"");
    for engine in engines() {
        assert_eq!(sandbox.run("run case.polydat --emit map", engine).stdout, "v=a\nv=b\n");
        let refusal = sandbox.run("run latin.polydat", engine);
        assert!(
            refusal.status == Some(1) && refusal.stderr.contains("`latin.polydat` is not UTF-8"),
            "{}",
            refusal.stderr
        );
    }
}

#[test]
fn reports_are_json_and_stay_out_of_the_rows() {
    let sandbox = Sandbox::new("input cycle: u64 const n := 2 shared s := \"x\" id := cycle * n");
    for engine in engines() {
        let checked: Value =
            serde_json::from_str(&sandbox.run("check case.polydat --format json --manifest --events", engine).stdout)
                .unwrap();
        assert_eq!(
            [&checked["ok"], &checked["stats"]["outputs"], &checked["stats"]["deterministic"]],
            [&json!(true), &json!(3), &json!(true)]
        );
        assert_eq!(
            checked["manifest"][2],
            json!({"name": "s", "type": "str", "const": false, "shared": true, "volatile": false})
        );
        assert_eq!(checked["events"][0], "folded `n` to `2`");
        assert!(sandbox.run("check case.polydat", engine).stdout.starts_with("ok: "));

        let run = sandbox.run("run case.polydat --emit csv --cycles 1000 --threads 2 --timing json", engine);
        let timing: Value = serde_json::from_str(&run.stderr).unwrap();
        assert_eq!(run.stdout.lines().count(), 1001);
        assert_eq!(
            [&timing["engine"], &timing["cycles"], &timing["fibers"]],
            [&json!(engine.to_string()), &json!(1000), &json!(2)]
        );
        assert_eq!(timing["plan"]["native_segments"] != 0, engine == polydat::Engine::Native);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_in_silence() {
    let sandbox = Sandbox::new("id := cycle");
    for (engine, threads) in engines().flat_map(|engine| [(engine, 1), (engine, 3)]) {
        let mut command = sandbox
            .command(&format!("run case.polydat --emit map --cycles 1000000000000000 --threads {threads}"), engine);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut start = [0; 10];
        child.stdout.take().unwrap().read_exact(&mut start).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((&start, output.status.code(), output.stderr), (b"id=0\nid=1\n", Some(0), Vec::new()));
    }
}

#[test]
#[cfg(unix)]
fn out_replaces_a_file_only_on_success() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    for engine in engines() {
        let sandbox = Sandbox::new("id := in_range(cycle, 0, 1)");
        let (file, link) = (sandbox.path("data/rows.txt"), sandbox.path("link.csv"));
        sandbox.write("data/rows.txt", "old");
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        symlink("data/rows.txt", &link).unwrap();
        for (cycles, status, text) in [(3, 1, "old"), (2, 0, "id\n0\n1\n")] {
            assert_eq!(
                sandbox.run(&format!("run case.polydat --cycles {cycles} --out link.csv"), engine).status,
                Some(status)
            );
            assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
            assert_eq!(std::fs::read_dir(sandbox.path("data")).unwrap().count(), 1);
        }
        assert!(link.is_symlink());
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn out_does_not_replace_a_file_that_is_open_as_stdout() {
    let sandbox = Sandbox::new("id := cycle");
    std::os::unix::fs::symlink("/dev/stdout", sandbox.path("link.csv")).unwrap();
    for engine in engines() {
        sandbox.write("log", "old\n");
        let log = std::fs::File::options().append(true).open(sandbox.path("log")).unwrap();
        let mut command = sandbox.command("run case.polydat --cycles 1 --out link.csv", engine);
        assert!(command.stdout(log).status().unwrap().success());
        assert_eq!(std::fs::read_to_string(sandbox.path("log")).unwrap(), "old\nid\n0\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::new("id := cycle");
    for (engine, cycles) in engines().flat_map(|engine| [(engine, 1), (engine, 100_000)]) {
        let outcome = sandbox.run(&format!("run case.polydat --emit map --cycles {cycles} --out /dev/full"), engine);
        assert!(outcome.status == Some(1) && outcome.stderr.contains("No space left"), "{}", outcome.stderr);
    }
}

#[test]
fn check_lists_the_tables() {
    let sandbox =
        Sandbox::new("extern x: str  table a rows 2K { id := cycle  _own := 1 }  table b per a rows 2 { s := x }");
    for engine in engines() {
        let text = sandbox.run("check case.polydat --manifest", engine).stdout;
        let wanted = "2 outputs, 2 tables\n  extern x: str\n  table a rows 2000\n    id: u64\n  table b per a\n    s: str, nullable\n";
        assert!(text.ends_with(wanted), "{text}");
        let object = sandbox.run("check case.polydat --manifest --stats --format json", engine).stdout;
        assert_eq!(
            serde_json::from_str::<Value>(&object).unwrap()["tables"][1],
            json!({"name": "b", "parent": "a", "rows": null, "columns": [{"name": "s", "type": "str", "nullable": true}],
                "primary_key": null, "unique": [], "foreign_keys": []})
        );
    }
}
