use base64::{Engine, engine::general_purpose::STANDARD};
use image::RgbImage;
use serde_json::json;
use wsg_formats::Geometry;
use wsg_tests::{Gltf, pictures, shapes};

use crate::support::{Project, Ran};

const ODD_NAME: &str = r#"<b id="odd">Tom & 'Jerry'</b>"#;

/// The page of a red, hilly square that is over its budget.
fn reported() -> (Project, String) {
    let project = Project::new();
    let mut gltf = Gltf::of(&Geometry {
        material: 0,
        ..shapes::terrain(24)
    });
    let texture = gltf.texture(&pictures::png(&pictures::solid(16, 16, [220, 20, 20, 255])));
    gltf.add(
        "materials",
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}),
    );
    gltf.json["meshes"][0]["name"] = ODD_NAME.into();
    gltf.json["images"][0]["name"] = ODD_NAME.into();
    gltf.write(project.path("m.glb"));
    project.write("wsg.toml", "budgets.min-levels = 5");
    project.ok("m.glb");
    project.ok("report m.wsgmesh -o page.html");
    let page = String::from_utf8(project.read("page.html")).unwrap();
    (project, page)
}

fn pictures_in(page: &str) -> Vec<RgbImage> {
    let decode = |rest: &str| {
        let data = rest
            .strip_prefix("data:image/png;base64,")
            .expect("no outside source");
        let png = STANDARD.decode(data.split_once('"').unwrap().0).unwrap();
        image::load_from_memory(&png).unwrap().into_rgb8()
    };
    page.split("src=\"").skip(1).map(decode).collect()
}

#[test]
fn every_level_is_pictured_shaded_and_as_wireframe() {
    let (_, page) = reported();
    let pictures = pictures_in(&page);
    assert_eq!(pictures.len(), 4 * 2 + 1);
    let share = |picture: &RgbImage, counts: fn([u8; 3]) -> bool| {
        picture.pixels().filter(|pixel| counts(pixel.0)).count() as f64
            / picture.pixels().len() as f64
    };
    let levels = pictures[..8].chunks(2);
    let red: Vec<_> = levels
        .clone()
        .map(|pair| share(&pair[0], |[r, g, _]| r / 2 > g))
        .collect();
    assert!(
        red.iter()
            .all(|share| *share > 0.2 && (share - red[0]).abs() < 0.03),
        "{red:?}"
    );
    let ink: Vec<_> = levels
        .map(|pair| share(&pair[1], |[r, ..]| r < 200))
        .collect();
    assert!(ink.is_sorted_by(|a, b| a > b) && ink[3] > 0.01, "{ink:?}");
    for text in [
        "1,152",
        "Switch distance",
        "Positions",
        "16×16 bc7-srgb",
        "4 of the 5 levels",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_browser_shows_the_pictures_and_names_as_text() {
    let (project, page) = reported();
    // The page forbids scripts, so a copy without its policy is asked what it shows.
    let probe = "<script>onload = () => document.title = [document.querySelectorAll('#odd').length, \
                 [...document.images].filter(i => i.naturalWidth).length, \
                 document.querySelector('h3').firstChild.data.trim() == document.images[8].alt]</script>";
    project.write(
        "probed.html",
        page.replace("Content-Security-Policy", "") + probe,
    );
    let mut browser = project.program(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--dump-dom",
    ]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    browser.arg(format!(
        "--user-data-dir={}",
        project.path("profile").display()
    ));
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&project.path("m.glb").metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    let shown = Ran::of(browser.arg(project.path("probed.html")))
        .exits(0)
        .stdout;
    assert!(
        shown.contains("<title>0,9,true</title>"),
        "{}",
        &shown[..600]
    );
    assert!(shown.contains(r#"<h3>&lt;b id="odd"&gt;Tom &amp; 'Jerry'&lt;/b&gt;"#));
}

#[test]
fn every_kind_of_model_gets_a_page_and_passes_the_check() {
    let project = Project::new();
    for (name, gltf) in wsg_tests::features::all() {
        gltf.write(project.path(&format!("{name}.glb")));
        project.ok(&format!("{name}.glb"));
        project.ok(&format!("check {name}.wsgmesh"));
        project.ok(&format!("report {name}.wsgmesh"));
        let page = String::from_utf8(project.read(&format!("{name}.html"))).unwrap();
        let is_drawn = |picture: &RgbImage| {
            picture
                .pixels()
                .any(|pixel| pixel != picture.get_pixel(0, 0))
        };
        let meshes = project.inspect(&format!("{name}.wsgmesh"))["meshes"]
            .as_array()
            .unwrap()
            .len();
        assert!(
            meshes == 0 || pictures_in(&page).iter().any(is_drawn),
            "{name}"
        );
    }
}
