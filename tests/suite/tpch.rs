//! The example that is derived from TPC-H, against the digests of tpchgen-cli 4.0.0.

use crate::sandbox::Sandbox;
use sha2::{Digest, Sha256};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tpch/tpch.polydat");
const DIGESTS: [(&str, &str); 8] = [
    ("region", "6022658d673924389b54dcb70fa8c3d6da1b0d7afa3c1c017bab62a019df404f"),
    ("nation", "66f96949939fa8fdf1c4ffed1e5f6c2842fe11a14b51fdc6ed1e17460031e8c5"),
    ("supplier", "9dc1002ee774699a092ed83ba278caf466d62a15d7e35bb6ed9293475528734b"),
    ("customer", "6b690cce995cb715861ebf2c77aa02c61406e3a0ddcd3326d1ecfa969b9163f8"),
    ("part", "896e14465325110dd9cf05a16972028a58be0010959262176ecd97f4db1702f8"),
    ("partsupp", "5947b5ebab042b49148f82c1324ad122f7e0d98cfadcbef12da0a5e239e09e79"),
    ("orders", "07cc8b362fda6d0b503c4d6c5d228817548e0688a3b21b590c52bb47b7b79c0f"),
    ("lineitem", "ee411d23efcd2943ef70489799e37dfc24543dbd03b461a88e16fd82a95765e4"),
];

#[test]
fn every_table_has_the_bytes_of_the_reference() {
    for engine in crate::engines() {
        let sandbox = Sandbox::new("");
        let outcome = sandbox.run(&format!("run '{PROGRAM}' scale=0.01 --emit tile:tbl --out tbl/"), engine);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
        assert_eq!(std::fs::read_dir(sandbox.path("tbl")).unwrap().count(), DIGESTS.len());
        for (table, digest) in DIGESTS {
            let bytes = std::fs::read(sandbox.path(&format!("tbl/{table}.tbl"))).unwrap();
            assert_eq!(format!("{:x}", Sha256::digest(bytes)), digest, "{table} on {engine}");
        }
    }
}

#[test]
fn it_has_keys_and_a_greatest_scale() {
    let sandbox = Sandbox::new("");
    for engine in crate::engines() {
        let manifest = sandbox.run(&format!("check '{PROGRAM}' scale=10000 --manifest"), engine).stdout;
        assert!(manifest.contains("(l_partkey, l_suppkey) references partsupp"), "{manifest}");
        let outcome = sandbox.run(&format!("run '{PROGRAM}' scale=10000.5 --table region"), engine);
        assert!(outcome.stdout.is_empty() && outcome.stderr.contains("between 1 and 10000"), "{}", outcome.stderr);
    }
}

#[test]
fn only_tables_with_the_tile_get_a_file() {
    let sandbox = Sandbox::new(
        r#"table a rows 1 { tile _dat := "a" }  table b rows 1 { x := 1 }  table c rows 1 { tile dat := "c" }"#,
    );
    for engine in crate::engines() {
        assert_eq!(sandbox.run("run case.polydat --emit tile:dat --out d/", engine).status, Some(0));
        let read = |name| std::fs::read_to_string(sandbox.path(name)).unwrap();
        assert_eq!([read("d/a.dat"), read("d/c.txt")], ["a\n", "c\n"]);
        assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 2);
    }
}
