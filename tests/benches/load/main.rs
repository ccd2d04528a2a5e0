//! Times `Scene::load_baked` until the data is on the GPU, with a warm page cache:
//! `tests/bench load [--runs N] [--megabytes N] [MODEL...]`.
//!
//! Each load goes into a new scene, so it pays for its buffers too.

mod heap;
mod peer;

use std::{
    error::Error,
    fs::File,
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Parser;
use wsg_bake::{Baker, Options};
use wsg_formats::{
    Asset, BakedFile, Encoded, Image, ImageData, ImageFormat, LevelData, Material, MeshData,
};
use wsg_runtime::{Gpu, Scene, wgpu};
use wsg_tests::{shapes, timing::median};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    /// glTF files, to bake and to load both ways.
    models: Vec<PathBuf>,
    /// How often each load runs; the median counts.
    #[arg(long, default_value_t = 9)]
    runs: usize,
    /// The size of the large generated files.
    #[arg(long, default_value_t = 600)]
    megabytes: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    gpu: Gpu,
    folder: tempfile::TempDir,
    runs: usize,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let bench = Bench {
        gpu: pollster::block_on(Gpu::headless())?,
        folder: tempfile::tempdir()?,
        runs: arguments.runs,
    };
    println!(
        "{}; {}",
        bench.gpu.device().adapter_info().name,
        wsg_tests::hardware()
    );
    bench.models(&arguments.models)?;
    bench.large_files(arguments.megabytes)?;
    bench.small_files()
}

impl Bench {
    fn models(&self, models: &[PathBuf]) -> Result<()> {
        println!(
            "\n| Model | Baked | `gltf::import` and uploads | `load_baked` | Its first run | Compressed |\n|---|--:|--:|--:|--:|--:|"
        );
        for model in models {
            let baked = Baker::new(&Options::default()).bake_file(model)?;
            let paths = [
                self.save("plain", &baked.encode())?,
                self.save("compressed", &baked.asset.encode_compressed())?,
            ];
            let mut times: [Vec<f64>; 3] = Default::default();
            for _ in 0..self.runs {
                times[0].push(self.load(&paths[..1])?.0);
                times[1].push(self.load(&paths[1..])?.0);
                times[2].push(self.time(|| peer::load(&self.gpu, model))?);
            }
            let first = times[0][0];
            let [ours, compressed, theirs] = times.map(median);
            let (name, size) = (
                model.file_stem().unwrap_or_default().display(),
                megabytes(&paths[0])?,
            );
            println!(
                "| {name} | {size:.1} MB | {theirs:.1} ms | {ours:.2} ms ({:.1}×) | {first:.1} ms | {compressed:.2} ms |",
                theirs / ours
            );
        }
        Ok(())
    }

    fn large_files(&self, largest: usize) -> Result<()> {
        println!(
            "\n| File | Size | `load_baked` | Speed | Extra heap | Plain `write_buffer` |\n|---|--:|--:|--:|--:|--:|"
        );
        let rock = Asset {
            meshes: vec![MeshData::new(
                vec![LevelData::pack(&[shapes::rock(200)], 0.0)?],
                &[],
            )],
            ..Asset::default()
        }
        .encode()
        .to_bytes();
        let image = Image::new(ImageFormat::Bc7Srgb, 4096, 4096);
        let texels: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..))
            .take(image.byte_size())
            .collect();
        for bytes in [largest * 250_000, largest * 1_000_000] {
            let meshes = vec![BakedFile::parse(&rock)?.mesh_data(0)?; bytes.div_ceil(rock.len())];
            let images = vec![
                ImageData {
                    image,
                    texels: texels[..].into()
                };
                bytes.div_ceil(texels.len())
            ];
            for (name, asset) in [
                (
                    "Geometry",
                    Asset {
                        meshes,
                        ..Asset::default()
                    },
                ),
                (
                    "Textures",
                    Asset {
                        images,
                        ..Asset::default()
                    },
                ),
            ] {
                let paths = [self.save("large", &asset.encode())?];
                let (times, heaps): (Vec<_>, Vec<_>) = (0..self.runs)
                    .map(|_| self.load(&paths))
                    .collect::<Result<_>>()?;
                let (time, heap, size) = (median(times), median(heaps), megabytes(&paths[0])?);
                let plain = self.write_buffer(&std::fs::read(&paths[0])?)?;
                println!(
                    "| {name} | {size:.0} MB | {time:.1} ms | {:.1} GB/s | {heap:.1} MB | {:.1} GB/s |",
                    size / time,
                    size / plain
                );
            }
        }
        Ok(())
    }

    fn small_files(&self) -> Result<()> {
        println!("\n| Small files | `load_baked` | Each |\n|--:|--:|--:|");
        let geometry = wsg_formats::Geometry {
            material: 0,
            ..shapes::rock(6)
        };
        let small = Asset {
            meshes: vec![MeshData::new(vec![LevelData::pack(&[geometry], 0.0)?], &[])],
            materials: vec![Material::default()],
            ..Asset::default()
        };
        let paths = (0..4000)
            .map(|index| self.save(&index.to_string(), &small.encode()))
            .collect::<Result<Vec<_>>>()?;
        for count in [250, 1000, 4000] {
            let time = median(
                (0..self.runs)
                    .map(|_| Ok(self.load(&paths[..count])?.0))
                    .collect::<Result<Vec<_>>>()?,
            );
            println!(
                "| {count} | {time:.1} ms | {:.0} µs |",
                time * 1000.0 / count as f64
            );
        }
        Ok(())
    }

    fn save(&self, name: &str, file: &Encoded) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        let output = File::create(&path)?;
        file.write_to(&output)?;
        // Writing back in the background would disturb the timing.
        if file.size() > 1 << 20 {
            output.sync_all()?;
        }
        Ok(path)
    }

    /// Milliseconds, and megabytes of extra heap.
    fn load(&self, paths: &[PathBuf]) -> Result<(f64, f64)> {
        let mut scene = Scene::new(&self.gpu)?;
        let (time, bytes) = heap::extra(|| {
            self.time(|| {
                Ok(paths
                    .iter()
                    .try_for_each(|path| scene.load_baked(path).map(drop))?)
            })
        });
        Ok((time?, bytes as f64 / 1e6))
    }

    /// Milliseconds to copy `bytes` from memory, unchecked, into a new buffer.
    fn write_buffer(&self, bytes: &[u8]) -> Result<f64> {
        let bytes = &bytes[..bytes.len() & !3];
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes.len() as u64,
            usage: wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        let write = || {
            let buffer = self.gpu.device().create_buffer(&descriptor);
            self.gpu.queue().write_buffer(&buffer, 0, bytes);
            Ok(buffer)
        };
        Ok(median(
            (0..3)
                .map(|_| self.time(write))
                .collect::<Result<Vec<_>>>()?,
        ))
    }

    /// Milliseconds until the GPU has what `load` sent.
    fn time<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<f64> {
        self.gpu.wait()?;
        let start = Instant::now();
        let _resident = load()?;
        self.gpu.wait()?;
        Ok(start.elapsed().as_secs_f64() * 1000.0)
    }
}

fn megabytes(path: &Path) -> Result<f64> {
    Ok(std::fs::metadata(path)?.len() as f64 / 1e6)
}
