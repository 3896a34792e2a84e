//! Regular expressions.

use crate::library::prelude::*;
use regex::Regex;
use std::sync::LazyLock;

pub(crate) fn compile(pattern: &str) -> Result<Regex> {
    compile_for(pattern, pattern)
}

/// Compiles `expression`, which was made from what the user has `written`.
fn compile_for(written: &str, expression: &str) -> Result<Regex> {
    Regex::new(expression).or_else(|error| {
        // The crate draws the pattern over several lines, and gives the cause in the last.
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or("").trim_start_matches("error: ");
        bail!("{} is no valid regular expression: {cause}", quoted(written))
    })
}

fn compile_whole(pattern: &str) -> Result<Regex> {
    let expression = if pattern.contains(['.', '+', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$', '\\']) {
        pattern.to_owned()
    } else {
        pattern.split('*').map(regex::escape).collect::<Vec<_>>().join(".*")
    };
    compile_for(pattern, &format!("^(?:{expression})$"))
}

/// `$$`, or a reference to a group.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))").expect("the pattern is valid"));

/// The crate would write nothing for a group that the pattern lacks.
fn check_references(replacement: &str, regex: &Regex) -> Result<()> {
    for reference in REFERENCE.captures_iter(replacement) {
        let Some(group) = reference.get(1).or(reference.get(2)).map(|group| group.as_str()) else { continue };
        let exists = match group.parse::<usize>() {
            Ok(number) => number < regex.captures_len(),
            Err(_) => regex.capture_names().any(|name| name == Some(group)),
        };
        if !exists {
            bail!("the pattern has no group for {}", quoted(&reference[0]);
                help "write `$$` for a dollar sign, and `${{1}}` where a letter, a digit or `_` follows the group");
        }
    }
    Ok(())
}

/// Cuts a replacement after each reference to a group, so that the result can be measured as it grows.
fn replacement_parts(with: &str) -> Vec<String> {
    let ends = REFERENCE.find_iter(with).map(|reference| reference.end()).chain([with.len()]);
    let parts = ends.scan(0, |start, end| Some(&with[std::mem::replace(start, end)..end]));
    parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

fn write_replaced(out: &mut String, text: &str, regex: &Regex, parts: &[String]) -> Result<()> {
    let mut copied = 0;
    match parts {
        // Finding groups is much slower than finding matches.
        [] | [_] if !parts.iter().any(|part| part.contains('$')) => {
            for found in regex.find_iter(text) {
                out.push_str(&text[copied..found.start()]);
                out.extend(parts.iter().map(String::as_str));
                checked_len(out.len() as u64, 1)?;
                copied = found.end();
            }
        }
        _ => {
            for groups in regex.captures_iter(text) {
                let found = groups.get_match();
                out.push_str(&text[copied..found.start()]);
                for part in parts {
                    groups.expand(part, out);
                    checked_len(out.len() as u64, 1)?;
                }
                copied = found.end();
            }
        }
    }
    out.push_str(&text[copied..]);
    Ok(())
}

nodes! {
    #![family("Regular expressions")]
    #![topic(Text, 8)]

    /// Whether `pattern` matches anywhere in `text`. Patterns have the syntax of Rust's `regex` crate.
    #[example(r#"regex_match("lot-{cycle}", "[12]$")"#)]
    #[flags(COSTLY)]
    fn regex_match(text: &str, const pattern: String) -> bool
    where { let regex = compile(&pattern)?; }
    { regex.is_match(text) }

    /// Group 1 of the first match if that group took part, else the whole match. Without a match it fails.
    #[example(r#"regex_extract("lot-4{cycle}/b", "-([0-9]+)")"#)]
    #[flags(COSTLY)]
    fn regex_extract(text: &str, const pattern: String) -> Result<&str>
    where {
        let regex = compile(&pattern)?;
        let has_groups = regex.captures_len() > 1;
    }
    {
        let found =
            if has_groups { regex.captures(text).and_then(|all| all.get(1).or(all.get(0))) } else { regex.find(text) };
        let Some(found) = found else {
            bail!("{} does not match {}", quoted(text), quoted(&pattern);
                help "for None there, write `if regex_match(text, pattern) {{ regex_extract(text, pattern) }} else {{ null }}`");
        };
        Ok(found.as_str())
    }

    /// `text` with every match replaced. In `replacement`, `$1`, `${1}` and `$name` stand for groups, and `$$` for `$`.
    /// A group that the pattern lacks is refused.
    #[example(r#"regex_replace("id={cycle}", "([a-z]+)=([0-9]+)", "$2:$1")"#)]
    #[flags(COSTLY)]
    fn regex_replace(text: &str, const pattern: String, const replacement: String) into out -> Result<String>
    where {
        let regex = compile(&pattern)?;
        let parts = replacement_parts(&replacement);
        check_references(&replacement, &regex)?;
    }
    { write_replaced(out, text, &regex, &parts) }

    /// Whether all of `text` matches. `pattern` is a regular expression if it holds any of `.+?()|[]{}^$\`. Otherwise it is
    /// literal text, in which `*` stands for any characters but LF. So `*.log` is refused: write `.*\.log`.
    #[example(r#"pattern_match("app_{cycle}_log", "app_1*")"#)]
    #[flags(COSTLY)]
    fn pattern_match(text: &str, const pattern: String) -> bool
    where { let regex = compile_whole(&pattern)?; }
    { regex.is_match(text) }
}
