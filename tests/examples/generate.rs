//! Writes the inputs that find slow corners: `generate FOLDER [SHARE [NAME...]]`.

use std::path::Path;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let folder = Path::new(
        arguments
            .first()
            .expect("usage: generate FOLDER [SHARE [NAME...]]"),
    );
    let share = arguments
        .get(1)
        .map_or(1.0, |share| share.parse().expect("a share, such as 0.1"));
    let names = arguments.get(2..).unwrap_or_default();
    for (name, generate) in wsg_tests::models::STRESS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            let path = folder.join(name).with_extension("glb");
            generate(share).write(&path);
            println!("{}", path.display());
        }
    }
}
