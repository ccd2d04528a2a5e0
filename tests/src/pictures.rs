//! Generated images, and how far two images differ.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};

/// The bytes of an image file. A JPEG drops alpha.
pub fn encode(picture: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    DynamicImage::from(picture.clone())
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

/// The bytes of a PNG file.
pub fn png(picture: &RgbaImage) -> Vec<u8> {
    encode(picture, ImageFormat::Png)
}

/// One colour.
pub fn solid(width: u32, height: u32, color: [u8; 4]) -> RgbaImage {
    RgbaImage::from_pixel(width, height, Rgba(color))
}

/// A square of two colours in cells of `cell` texels, with the first at the top left.
pub fn checker(side: u32, cell: u32, colors: [[u8; 4]; 2]) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        Rgba(colors[((x / cell + y / cell) % 2) as usize])
    })
}

/// Opaque blotches of colour with a little grain, like a photograph; different for each `seed`.
pub fn marble(width: u32, height: u32, seed: u64) -> RgbaImage {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut waves = |length: u32| -> Vec<[f32; 3]> {
        let rates = [(); 3].map(|()| (0.01 + rng.f32() * 0.05, rng.f32() * 6.0));
        (0..length)
            .map(|at| rates.map(|(rate, phase)| (at as f32 * rate + phase).sin()))
            .collect()
    };
    let (across, down) = (waves(width), waves(height));
    RgbaImage::from_fn(width, height, |x, y| {
        let grain = rng.f32() * 12.0;
        let [r, g, b] = [0, 1, 2]
            .map(|i| (120.0 + 90.0 * across[x as usize][i] * down[y as usize][i] + grain) as u8);
        Rgba([r, g, b, 255])
    })
}

/// A tangent-space normal map of round bumps, `cell` texels apart.
pub fn bumps(side: u32, cell: u32) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        let slope = |at: u32| 0.8 * ((at as f32 + 0.5) / cell as f32 * std::f32::consts::TAU).sin();
        let normal = glam::Vec3::new(slope(x), slope(y), 1.0).normalize();
        let [r, g, b] = normal.to_array().map(|value| (value * 127.5 + 128.0) as u8);
        Rgba([r, g, b, 255])
    })
}

/// Thin green blades with soft edges on transparent black, which plain mips would thin away.
pub fn grass(side: u32) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| {
        let (x, y) = (x as f32, y as f32);
        let wave =
            (x * 0.7 + 3.0 * (y * 0.05).sin()).sin() + 0.3 * (x * 0.043).sin() * (y * 0.031).cos();
        let alpha = ((wave - 0.5) * 600.0) as u8;
        Rgba(if alpha == 0 {
            [0; 4]
        } else {
            [40, 180, 60, alpha]
        })
    })
}

/// The peak signal-to-noise ratio of the colour channels of two RGBA images, in dB.
pub fn psnr(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let texels = a.chunks(4).zip(b.chunks(4));
    let squares: u64 = texels
        .flat_map(|(a, b)| (0..3).map(|i| u64::from(a[i].abs_diff(b[i])).pow(2)))
        .sum();
    10.0 * (255.0 * 255.0 * (a.len() / 4 * 3) as f64 / squares as f64).log10()
}
