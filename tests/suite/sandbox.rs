//! Running the binary in a folder of its own.

use polydat::Engine;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Sandbox(tempfile::TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files with this ending in a folder of the project and in those within it, by their paths from its root.
pub fn files_under(folder: &str, ending: &str) -> Vec<String> {
    let Ok(entries) = std::fs::read_dir(Path::new(ROOT).join(folder)) else {
        return Vec::from_iter(folder.ends_with(ending).then(|| folder.to_owned()));
    };
    entries
        .flat_map(|entry| files_under(&format!("{folder}/{}", entry.unwrap().file_name().display()), ending))
        .collect()
}

pub fn project_file(path: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

pub fn takes_engine(arguments: &str) -> bool {
    !["draft", "examples", "fmt", "lsp", "nodes", "completions", "help"].iter().any(|name| arguments.starts_with(name))
}

impl Sandbox {
    /// A folder that holds `case.polydat`.
    pub fn new(program: &str) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        sandbox.write("case.polydat", program);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// `polydat` with arguments as a shell would split them, and on this engine if the command takes one.
    pub fn command(&self, arguments: &str, engine: Engine) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polydat"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        if takes_engine(arguments) {
            command.args(["--engine", &engine.to_string()]);
        }
        command
    }

    pub fn run(&self, arguments: &str, engine: Engine) -> Outcome {
        let output = self.command(arguments, engine).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code(), stdout, stderr }
    }
}
