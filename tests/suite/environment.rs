//! Environment variables reach the rows, and no report.

use crate::engines;
use crate::sandbox::Sandbox;

const FLAT: &str = r#"
extern key: str = env("TOKEN")
shared cell := env_or("TOKEN", "none")
const pin := env("PIN") as u64
bearer(prefix: str) -> (text: str) := { text := "{prefix} {env(\"TOKEN\")}" }
early := late
late := bearer("Bearer")
const loud := str_upper(key)
mixed := pin + cycle
tile header := <<<Token: ${env("TOKEN")}>>>
plain := "visible"
"#;

const TABLES: &str = r#"
const token := env("TOKEN")
table a rows 2 { own := token  plain := "visible" }
table b rows 2 { other := a[cycle].own }
table c per a rows 2 { parent := a.own }
"#;

const TRAVERSAL: &str = r#"
words := for word in [env("TOKEN"), "x"]
for words { said := "{word}!"  plain := "visible" }
"#;

#[test]
fn no_report_shows_a_variable_or_what_is_made_of_it() {
    for (program, engine) in [FLAT, TABLES, TRAVERSAL].into_iter().flat_map(|text| engines().map(move |e| (text, e))) {
        let sandbox = Sandbox::new(program);
        let printed = |command: &str, options: &str| {
            let mut command = sandbox.command(&format!("{command} case.polydat {options}"), engine);
            let output = command.env("TOKEN", "hunter2").env("PIN", "918273").output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(output.status.success(), "{text}");
            text.to_lowercase()
        };
        assert!(printed("run", "--emit sql").contains("hunter2"));
        for (command, options, shows_values) in [
            ("explain", "", program != TRAVERSAL),
            ("explain", "ir", false),
            ("explain", "ir --kernel --after none", false),
            ("describe", "--cycles 3", true),
            ("describe", "--cycles 3 --format json", true),
            ("viz", "", false),
            ("check", "--manifest --stats --events", false),
            ("check", "--manifest --stats --events --format json", false),
            ("run", "--stats --events --timing --cycles 0", false),
        ] {
            let text = printed(command, options);
            assert!(!text.contains("hunter2") && !text.contains("918273"), "{command} {options}: {text}");
            assert!(!shows_values || text.contains("\"visible\""), "{command} {options}: {text}");
        }
    }
}
