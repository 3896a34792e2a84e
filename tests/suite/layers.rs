//! Each folder of `src/` uses only those before it, as ARCHITECTURE.md says.

use std::path::{Path, PathBuf};

const LAYERS: &str =
    "diagnostics text value comprehension encode ir tile loader sheet library opt plan dsl engines run draft api cli";

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter([path.with_extension("rs")].into_iter().filter(|file| file.is_file())),
    }
}

#[test]
fn no_folder_uses_a_later_one() {
    let layers: Vec<_> = LAYERS.split(' ').collect();
    for (place, layer) in layers.iter().enumerate() {
        let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
        assert!(!files.is_empty(), "there is no `{layer}`");
        for file in files {
            let text = std::fs::read_to_string(&file).unwrap();
            let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            let used = layers[place + 1..].iter().find(|later| code.contains(&format!("crate::{later}::")));
            assert_eq!(used, None, "in {}", file.display());
        }
    }
}
