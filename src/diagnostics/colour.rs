//! Colour for a terminal. A line's prefix tells its kind, since a user's text never starts one.

const RED: &str = "\x1b[1;91m";
const YELLOW: &str = "\x1b[1;93m";
const GREEN: &str = "\x1b[1;92m";
const CYAN: &str = "\x1b[1;96m";
const BLUE: &str = "\x1b[1;94m";
const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";

/// Paints rendered messages in rustc's colours.
pub(crate) fn coloured(messages: &str) -> String {
    let mut marks = RED;
    let paint = |row: &str| {
        for (word, colour) in [("error", RED), ("warning", YELLOW), ("help", CYAN), ("note", GREEN)] {
            if let Some(title) = row.strip_prefix(word).filter(|title| title.starts_with(':')) {
                marks = colour;
                return format!("{colour}{word}{PLAIN}{BOLD}{title}{PLAIN}");
            }
        }
        let after_number = row.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
        let is_numbered = row.trim_start().len() > after_number.len();
        let Some(bar) = ["-->", "|", "=", "+", "-", "~"].into_iter().find(|bar| after_number.starts_with(bar)) else {
            return row.to_owned();
        };
        let (gutter, rest) = row.split_at(row.len() - after_number.len() + bar.len());
        let colour = match (bar, is_numbered) {
            ("|", false) => marks,
            ("+", true) => GREEN,
            ("-", true) => RED,
            _ => return format!("{BLUE}{gutter}{PLAIN}{rest}"),
        };
        format!("{BLUE}{gutter}{colour}{rest}{PLAIN}")
    };
    messages.split('\n').map(paint).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_marks_the_title_and_the_caret_and_changes_no_text() {
        let plain = crate::compile("input n: u64\nsize := 1\nx := szie - n").unwrap_err().to_string();
        let painted = coloured(&plain);
        assert!(painted.starts_with(&format!("{RED}error{PLAIN}")), "{painted}");
        assert!(painted.contains(&format!("{RED}      ^^^^{PLAIN}")), "{painted}");
        assert!(painted.contains(&format!("{GREEN} x := size - n{PLAIN}")), "{painted}");
        let codes = [RED, YELLOW, GREEN, CYAN, BLUE, BOLD, PLAIN];
        assert_eq!(codes.into_iter().fold(painted, |text, code| text.replace(code, "")), plain);
    }
}
