//! Any text gives an error, or settings whose options are valid for every path.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(settings) = wsg_bake::Settings::parse(text) {
        for path in ["a.glb", "assets/ui/cursor.gltf", "assets/props/rock.glb"] {
            settings.options_for(path).validate().unwrap();
        }
    }
});
