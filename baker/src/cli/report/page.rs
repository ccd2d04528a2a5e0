//! The report's HTML. It has no script, and text from the model enters it only through [`Text`].

use std::fmt::{self, Display, Formatter, Write};

use super::pictures::{MOST_PICTURED_MESHES, Pictures};
use crate::{
    batch::describe::title,
    cli::{
        check::Finding,
        console::{count, counted, distance, size},
        stats::{MeshStats, Stats},
    },
};

/// The distance at which a length of one covers a pixel, on 1080 rows with a 60° field of view.
const PIXEL_DISTANCE: f64 = 540.0 * 1.732_050_8;
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub(super) struct Page<'a> {
    pub name: &'a str,
    pub stats: Stats<'a>,
    pub materials: usize,
    pub compressed: bool,
    pub findings: Vec<Finding>,
    pub pictures: Pictures,
}

/// Stays text in an element and in a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, html: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => html.write_str("&amp;"),
            '<' => html.write_str("&lt;"),
            '>' => html.write_str("&gt;"),
            '"' => html.write_str("&quot;"),
            '\'' => html.write_str("&#39;"),
            _ if character.is_control() => html.write_char(' '),
            _ => html.write_char(character),
        })
    }
}

impl Display for Page<'_> {
    fn fmt(&self, html: &mut Formatter) -> fmt::Result {
        let (name, style) = (Text(self.name), include_str!("style.css"));
        let summary = [
            size(self.stats.bytes),
            format!("{} triangles", count(self.stats.triangles)),
            counted(self.stats.placements as usize, "placement", "placements"),
            counted(self.stats.meshes.len(), "mesh", "meshes"),
            counted(self.materials, "material", "materials"),
            counted(self.stats.images.len(), "image", "images"),
        ];
        writeln!(
            html,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}</title>
<style>{style}</style>
<h1>{name}</h1>
<p class="note">{}</p>"#,
            summary.join(" · ")
        )?;
        self.findings(html)?;
        self.bytes(html)?;
        self.meshes(html)?;
        self.images(html)?;
        writeln!(html, "</html>")
    }
}

impl Page<'_> {
    fn findings(&self, html: &mut Formatter) -> fmt::Result {
        writeln!(html, "<h2>Findings</h2>")?;
        if self.findings.is_empty() {
            return writeln!(html, r#"<p class="passed">Every check passed.</p>"#);
        }
        writeln!(html, r#"<div class="findings"><table>"#)?;
        for finding in &self.findings {
            let (severity, rule, message) = (
                finding.severity.name(),
                finding.rule.name(),
                Text(&finding.message),
            );
            writeln!(
                html,
                r#"<tr><td class="{severity}">{severity}<td><code>{rule}</code><td>{message}"#
            )?;
        }
        writeln!(html, "</table></div>")
    }

    fn bytes(&self, html: &mut Formatter) -> fmt::Result {
        writeln!(html, r#"<h2>Where the bytes go</h2><table class="bytes">"#)?;
        let mut sections: Vec<_> = self
            .stats
            .sections
            .iter()
            .map(|s| (s.name.as_str(), s.bytes))
            .collect();
        sections.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        sections.retain(|&(_, bytes)| bytes * 1000 >= self.stats.bytes);
        let rest = self.stats.bytes - sections.iter().map(|(_, bytes)| bytes).sum::<u64>();
        for (name, bytes) in sections.into_iter().chain([("Everything else", rest)]) {
            let (share, size) = (100.0 * bytes as f64 / self.stats.bytes as f64, size(bytes));
            writeln!(
                html,
                r#"<tr><th>{name}<td>{size}<td>{share:.1}%<td><div style="width:{share:.1}%"></div>"#
            )?;
        }
        writeln!(html, "</table>")
    }

    fn meshes(&self, html: &mut Formatter) -> fmt::Result {
        writeln!(
            html,
            r#"<h2>Meshes</h2><p class="note">Lengths are in the mesh's own units. A level takes over
at the distance where its error is under a pixel, on 1080 rows with a 60° field of view.{}</p>"#,
            if self.compressed {
                " Sizes are before compression."
            } else {
                ""
            }
        )?;
        let meshes = self
            .stats
            .meshes
            .iter()
            .zip(&self.pictures.meshes)
            .enumerate();
        let (pictured, listed): (Vec<_>, Vec<_>) =
            meshes.partition(|(_, (_, pictures))| !pictures.is_empty());
        for (index, (mesh, pictures)) in pictured {
            pictured_mesh(html, index, mesh, pictures)?;
        }
        if listed.is_empty() {
            return Ok(());
        }
        writeln!(
            html,
            "<h3>Beyond the largest {}</h3>",
            count(MOST_PICTURED_MESHES as u64)
        )?;
        writeln!(
            html,
            r#"<table class="rest"><tr><th>Mesh<th>Triangles by level<th>Error<th>Switch distance"#
        )?;
        for (index, (mesh, _)) in listed {
            let each = |cell: fn(u64, f64) -> String| {
                let cells = mesh
                    .levels
                    .iter()
                    .map(|level| cell(level.triangles, level.error.into()));
                cells.collect::<Vec<_>>().join(" / ")
            };
            writeln!(
                html,
                "<tr><td>{}<td>{}<td>{}<td>{}",
                Text(&title(mesh.name, index)),
                each(|triangles, _| count(triangles)),
                each(|_, error| distance(error)),
                each(|_, error| distance(error * PIXEL_DISTANCE)),
            )?;
        }
        writeln!(html, "</table>")
    }

    fn images(&self, html: &mut Formatter) -> fmt::Result {
        if self.stats.images.is_empty() {
            return Ok(());
        }
        writeln!(html, r#"<h2>Textures</h2><div class="images">"#)?;
        for (index, (image, picture)) in self
            .stats
            .images
            .iter()
            .zip(&self.pictures.images)
            .enumerate()
        {
            let (name, size) = (title(image.name, index), size(image.bytes));
            let (name, format) = (Text(&name), &image.format);
            writeln!(
                html,
                r#"<figure><img src="{picture}" alt="{name}"><figcaption><b>{name}</b><br>{}×{} {format}<br>{size}</figcaption></figure>"#,
                image.width, image.height
            )?;
        }
        writeln!(html, "</div>")
    }
}

fn pictured_mesh(
    html: &mut Formatter,
    index: usize,
    mesh: &MeshStats,
    pictures: &[[String; 2]],
) -> fmt::Result {
    let placements = counted(mesh.placements as usize, "placement", "placements");
    let name = title(mesh.name, index);
    writeln!(
        html,
        r#"<section><h3>{} <span class="note">{placements}</span></h3><div class="levels">"#,
        Text(&name)
    )?;
    for (number, (level, [shaded, wireframe])) in mesh.levels.iter().zip(pictures).enumerate() {
        let error = f64::from(level.error);
        writeln!(
            html,
            r#"<figure><img src="{shaded}" alt="Level {number}, shaded"><img src="{wireframe}" alt="Level {number}, wireframe">
<figcaption><b>Level {number}</b><dl><dt>Triangles<dd>{}<dt>Vertices<dd>{}<dt>Error<dd>{}<dt>Switch distance<dd>{}<dt>Size<dd>{}</dl></figcaption></figure>"#,
            count(level.triangles),
            count(level.vertices),
            distance(error),
            distance(error * PIXEL_DISTANCE),
            size(level.bytes),
        )?;
    }
    writeln!(html, "</div></section>")
}
