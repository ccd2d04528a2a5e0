use super::*;
use crate::TextureMode;

const SAMPLE: &str = r#"
ratios = [0.5, 0.2]
textures = "RGBA"
exclude = "wip"

[budgets]
max-triangles = 1_000

[rules]
cracks = "error"

[[override]]
mesh = ["Rock", "Cliff"]
max-error = 0.01
budgets.max-triangles = 10

[[override]]
path = ["ui/*.glb", "*_flat.gltf"]
levels = 1
scene = 2
rules.cracks = "off"
"#;

#[test]
fn later_and_narrower_layers_win_and_flags_beat_all() {
    let settings = Settings::parse(SAMPLE).unwrap();
    let plain = settings.options_for("props/a.glb");
    assert_eq!((plain.mesh.levels, plain.textures), (4, TextureMode::Rgba));
    assert_eq!(plain.mesh.ratios, [0.5, 0.2]);
    assert_eq!(plain.for_mesh("Rock").max_error, [0.01]);
    assert!(plain.for_mesh("Rock").ratios.is_empty());

    let ui = settings.options_for("ui/a.glb");
    assert_eq!((ui.mesh.levels, ui.for_mesh("Cliff").levels), (1, 1));
    assert_eq!(ui.scene.as_deref(), Some("2"));

    let flags = Choices {
        ratios: Some(vec![0.3]),
        ..Choices::default()
    };
    let flagged = settings.options_over(Options::default(), Path::new("a.glb"), &flags);
    assert_eq!(flagged.for_mesh("Rock").ratios, [0.3]);
    assert!(flagged.mesh_overrides.is_empty());
}

#[test]
fn budgets_and_rules_follow_paths_and_meshes() {
    let settings = Settings::parse(SAMPLE).unwrap();
    let policy = settings.policy_for(Path::new("a.glb"));
    assert_eq!(policy.budgets.max_triangles, Some(1000));
    assert_eq!(policy.mesh_budgets["Rock"].max_triangles, Some(10));
    assert_eq!(policy.severity(Rule::Cracks), Severity::Error);
    let ui = settings.policy_for(Path::new("ui/a.glb"));
    assert_eq!(ui.severity(Rule::Cracks), Severity::Off);
}

#[test]
fn globs_match_as_in_gitignore() {
    for (glob, path, expected) in [
        ("*.glb", "a/b/c.GLB", true),
        ("ui/*.glb", "ui/a.glb", true),
        ("ui/*.glb", "ui/deep/a.glb", false),
        ("ui/*.glb", "other/ui/a.glb", false),
        ("ui/", "other/ui/deep/a.glb", true),
        ("./ui/**", "ui/deep/a.glb", true),
        ("/a.glb", "ui/a.glb", false),
        (r"ui\*.glb", "ui/a.glb", true),
        ("**", "a.glb", true),
    ] {
        let settings = Settings::parse(&format!("exclude = '{glob}'")).unwrap();
        assert_eq!(
            settings.excludes(Path::new(path)),
            expected,
            "{glob} {path}"
        );
    }
}

#[test]
fn errors_give_the_line_and_the_fix() {
    for (text, expected) in [
        (
            "\nlevles = 2",
            "line 2: unknown key `levles`; did you mean `levels`?",
        ),
        ("lock_border = true", "did you mean `lock-border`?"),
        ("[budget]", "did you mean `budgets`?"),
        ("[budgets]\ntriangles = 5", "did you mean `max-triangles`?"),
        (
            "max-triangles = 5",
            "`max-triangles` belongs under [budgets]",
        ),
        ("[rules]\ncrack = 'off'", "did you mean `cracks`?"),
        ("[rules]\ncracks = 'no'", "expected one of `off`"),
        ("zzz = 1", "the keys here are levels"),
        ("levels = 9", "levels must be 1 to 4"),
        ("levels = '2'", "expected a whole number"),
        ("ratios = 0.5\nmax-error = 1", "not both"),
        ("[override]\npath = 'a'", "two brackets"),
        ("[[override]]\nlevels = 1", "needs a `path` or a `mesh`"),
        ("[[override]]\npath = []\nmesh = 'a'", "empty list"),
        (
            "[[override]]\nmesh = 'a'\ncompress = true",
            "with no `mesh`",
        ),
        ("exclude = 'a['", "unclosed character class"),
        ("\n\nlevels =", "line 3"),
    ] {
        let message = Settings::parse(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text:?} gave {message:?}");
    }
}

#[test]
fn files_as_windows_saves_them_read_the_same() {
    let saved = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let options = |text: &str| Settings::parse(text).unwrap().options_for("ui/a.glb");
    assert_eq!(options(&saved), options(SAMPLE));
}

#[test]
fn damaged_text_gives_valid_options_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let mut text: Vec<char> = SAMPLE.chars().collect();
        for _ in 0..rng.usize(1..4) {
            let (from, to) = (rng.usize(..text.len()), rng.usize(..text.len()));
            text[to] = text[from];
        }
        match Settings::parse(&String::from_iter(&text)) {
            Ok(settings) => settings.options_for("ui/a.glb").validate().unwrap(),
            Err(error) => assert!((1..=text.len()).contains(&error.line)),
        }
    }
}
