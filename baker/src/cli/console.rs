//! All that the command prints goes through here: results to stdout, the rest to stderr.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
    time::Duration,
};

use super::Stop;
use crate::batch::Failure;

/// Writes results. A closed pipe is not an error.
pub(super) fn print(text: &str) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::writing(Path::new("stdout"), &error).into())
        }
        _ => Ok(()),
    }
}

/// Writes results as one line of JSON.
pub(super) fn print_json(value: &impl serde::Serialize) -> Result<(), Stop> {
    print(&(serde_json::to_string(value).expect("results have only strings as keys") + "\n"))
}

pub(super) fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

pub(super) fn warning(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub(super) fn note(message: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = io::stderr().write_all((plain(message) + "\n").as_bytes());
}

/// Text from a file or its name, made unable to steer a terminal or to start a line, where a CI
/// runner would take `::` for a command.
pub(super) fn plain(text: impl Display) -> String {
    let mut plain = String::new();
    for character in text.to_string().replace("##[", "## [").chars() {
        if character.is_control() {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    if plain.trim_start().starts_with("::") {
        plain.insert_str(0, "./");
    }
    plain
}

/// `1,234,567`.
pub(super) fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 mesh`, `2 meshes`.
pub(super) fn counted(number: usize, one: &str, many: &str) -> String {
    format!(
        "{} {}",
        count(number as u64),
        if number == 1 { one } else { many }
    )
}

/// `1.50 MiB`.
pub(super) fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

pub(super) fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

/// A length to three digits.
pub(super) fn distance(length: f64) -> String {
    match length.abs() {
        0.0 => "0".into(),
        size if (1e-4..1e6).contains(&size) => {
            let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
            format!("{length:.decimals$}")
        }
        _ => format!("{length:.2e}"),
    }
}

/// Indented rows with the first column to the left and the others to the right.
pub(super) fn table<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    const WIDEST: usize = 40;
    let rows = [head.map(String::from)].into_iter().chain(rows);
    let rows: Vec<[String; N]> = rows.map(|row| row.map(plain)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(WIDEST));
    let mut text = String::new();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            text += &match column {
                0 => format!("  {cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_steer_a_terminal_or_a_runner() {
        assert_eq!(plain("a\n::error::b\x1b[2J"), r"a\n::error::b\u{1b}[2J");
        assert_eq!(plain("::stop-commands::a.glb"), "./::stop-commands::a.glb");
    }

    #[test]
    fn distances_have_three_digits() {
        let shown = [0.0, 0.001234, 12.34, 4321.0, 2.5e-7].map(distance);
        assert_eq!(shown, ["0", "0.00123", "12.3", "4321", "2.50e-7"]);
    }
}
