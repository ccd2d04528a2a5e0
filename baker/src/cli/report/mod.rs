//! `wsg-bake report`

mod page;
mod paint;
mod pictures;
mod raster;

use self::{page::Page, pictures::Pictures};
use super::{Stop, args::ReportArgs, check, derived, stats::Stats, with_baked};
use crate::batch::Failure;

pub(super) fn run(args: &ReportArgs) -> Result<(), Stop> {
    let beside = || args.file.with_extension("html");
    let output = args.output.clone().unwrap_or_else(beside);
    with_baked(&args.file, |file, metadata| {
        derived::refuse_to_overwrite(&output, &args.file, file)?;
        let search = args.config.search();
        let (findings, pictures) = rayon::join(
            || check::of_file(&args.file, &search),
            || Pictures::of(file),
        );
        let page = Page {
            name: &args.file.file_name().unwrap_or_default().to_string_lossy(),
            stats: Stats::of(file, metadata),
            materials: file.materials().len(),
            compressed: file.is_compressed(),
            findings: findings?,
            pictures: pictures.map_err(|error| Failure::new(&args.file, error))?,
        };
        derived::save(&output, page.to_string().as_bytes())
    })
}
