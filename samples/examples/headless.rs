//! Draws a baked file without a window: `headless model.wsgmesh picture.ppm`.

use wsg_runtime::{Camera, Gpu, Renderer, Scene, Transform, glam::Vec3, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (input, output) = (args.next().zip(args.next())).ok_or("give a model and a picture")?;

    let gpu = pollster::block_on(Gpu::headless())?;
    let mut scene = Scene::new(&gpu)?;
    let model = scene.load_baked(input)?;
    scene.spawn_prefab(model, Transform::IDENTITY)?;

    let bounds = scene.asset(model)?.bounds().ok_or("nothing to draw")?;
    let center = Vec3::from(bounds.min) + bounds.size() / 2.0;
    let eye = center + Vec3::new(0.5, 0.4, 0.8) * bounds.size().length();

    let ([width, height], format) = ([640, 360], wgpu::TextureFormat::Rgba8UnormSrgb);
    let target = gpu.create_target([width, height], format)?;
    Renderer::new(&gpu, format)?.render(&mut scene, &Camera::looking_at(eye, center), &target)?;

    let mut picture = format!("P6 {width} {height} 255\n").into_bytes();
    picture.extend(
        gpu.read_target(&target)?
            .chunks(4)
            .flat_map(|rgba| &rgba[..3]),
    );
    std::fs::write(output, picture)?;

    let stats = scene.stats().ok_or("no frame has finished")?;
    println!("drew {} triangles", stats.triangles);
    Ok(())
}
