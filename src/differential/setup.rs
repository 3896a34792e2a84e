//! The engines that are compared, and compiling for one.

use crate::api::{Compiler, Program};
use crate::engines::{Engine, Settings};

pub(super) fn compile(source: &str, settings: Settings) -> Result<Program, crate::Error> {
    let compiler = Compiler { settings, quiet: true, ..Compiler::new() };
    let picky =
        |text: &str, n: u64| if n % 16 == 9 { Err(format!("{n} is unlucky")) } else { Ok(n / 2 + text.len() as u64) };
    compiler.node("picky", picky).compile(source)
}

pub(super) fn reference() -> Settings {
    let mut settings = Settings::default();
    (settings.engine, settings.unoptimised) = (Engine::Interpreter, true);
    settings
}

pub(super) fn rivals() -> Vec<Settings> {
    let on = |engine| Settings { engine, ..Settings::default() };
    let all = [on(Engine::Interpreter), on(Engine::Closures)].into_iter();
    #[cfg(feature = "jit")]
    let all = all.chain(
        crate::engines::SimdLevel::available()
            .into_iter()
            .map(|level| Settings { level: Some(level), ..on(Engine::Native) }),
    );
    all.collect()
}
