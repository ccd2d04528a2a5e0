//! Findings as text, JSON or GitHub annotations.

use serde_json::json;

use super::Finding;
use crate::{
    cli::{
        Stop,
        args::Format,
        console::{self, counted, plain},
    },
    settings::Severity,
};

pub(super) fn findings(findings: &[Finding], files: usize, format: Format) -> Result<(), Stop> {
    let errors = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count();
    let warnings = findings.len() - errors;
    let line = match format {
        Format::Json => {
            let report = json!({"files": files, "errors": errors, "warnings": warnings, "findings": findings});
            return console::print_json(&report);
        }
        Format::Text => text_line,
        Format::Github => annotation,
    };
    let lines: String = findings
        .iter()
        .map(|finding| line(finding) + "\n")
        .collect();
    console::print(&format!(
        "{lines}checked {}: {}, {}\n",
        counted(files, "asset", "assets"),
        counted(errors, "error", "errors"),
        counted(warnings, "warning", "warnings"),
    ))
}

fn text_line(finding: &Finding) -> String {
    let Finding { file, message, .. } = finding;
    let (severity, rule) = (finding.severity.name(), finding.rule.name());
    plain(format_args!("{severity}[{rule}]: {file}: {message}"))
}

/// A workflow command. The file is in the message too, since the log shows only that.
fn annotation(finding: &Finding) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let path = finding.file.replace(std::path::MAIN_SEPARATOR, "/");
    let file = data(path.trim_start_matches("./"))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let (severity, rule) = (finding.severity.name(), finding.rule.name());
    let message = data(&format!("{}: {}", finding.file, finding.message));
    format!(
        "::{}",
        plain(format_args!(
            "{severity} file={file},title=wsg {rule}::{message}"
        ))
    )
}
