use crate::support::Project;

#[test]
fn a_depfile_lists_all_that_was_read_even_when_nothing_is_baked() {
    let project = Project::new();
    project.textured("art/my model.gltf", 4, "../$5%20%231.png");
    project.picture("$5 #1.png", 1);
    project.write("wsg.toml", "");
    let expected =
        r"out/my\ model.wsgmesh: art/my\ model.gltf art/../$$5\ \#1.png art/my\ model.bin wsg.toml";
    for _ in 0..2 {
        project.ok("art -o out --depfile deps/m.d");
        let text = String::from_utf8(project.read("deps/m.d")).unwrap();
        assert_eq!(text.lines().next(), Some(expected));
        project.remove("deps/m.d");
    }
}

#[cfg(unix)]
mod build_systems {
    use std::{env, fs::File, path::Path, time::Duration};

    use crate::support::{BINARY, Project, Ran, example};

    /// Whether the build system ran a bake.
    fn builds(project: &Project, program: &str) -> bool {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", env::var("PATH").unwrap());
        let ran = Ran::of(project.program(program).env("PATH", path)).exits(0);
        ran.stdout.contains("wsg-bake")
    }

    /// Marks a file as saved after the last bake, however coarse the clock is.
    fn touch(project: &Project, name: &str) {
        let baked_at = project
            .path("baked/rock.wsgmesh")
            .metadata()
            .unwrap()
            .modified()
            .unwrap();
        let file = File::options()
            .write(true)
            .open(project.path(name))
            .unwrap();
        file.set_modified(baked_at + Duration::from_millis(1))
            .unwrap();
        std::thread::sleep(Duration::from_millis(20));
    }

    fn follows_the_example(program: &str, file: &str, picture: &str) {
        let project = Project::new();
        project.write(file, example("watch-and-ci.md", program));
        project.textured("assets/rock.gltf", 4, &format!("../{picture}"));
        project.picture(picture, 1);
        assert!(builds(&project, program) && !builds(&project, program));

        project.picture(picture, 2);
        for _ in ["changed", "only saved"] {
            touch(&project, picture);
            assert!(builds(&project, program) && !builds(&project, program));
            assert!(project.read("baked/rock.wsgmesh") == project.fresh("assets/rock.gltf"));
        }

        project.rock("assets/rock.gltf", 2);
        project.remove(picture);
        assert!(builds(&project, program));
        assert!(project.read("baked/rock.wsgmesh") == project.fresh("assets/rock.gltf"));
    }

    #[test]
    fn ninja_bakes_when_a_texture_changes_and_only_then() {
        follows_the_example("ninja", "build.ninja", "my $5 #1 (é): a.png");
    }

    #[test]
    fn make_bakes_when_a_texture_changes_and_only_then() {
        follows_the_example("make", "Makefile", "my $5 #1 (é): a.png");
        follows_the_example("make", "Makefile", "a;false $(error no)|*.png");
    }
}
