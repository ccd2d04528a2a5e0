//! `wsg-bake export`

use super::{Stop, args::ExportArgs, derived, with_baked};
use crate::{batch::Failure, export_glb};

pub(super) fn run(args: &ExportArgs) -> Result<(), Stop> {
    with_baked(&args.file, |file, _| {
        derived::refuse_to_overwrite(&args.output, &args.file, file)?;
        let glb =
            export_glb(file, args.level).map_err(|error| Failure::baking(&args.file, error))?;
        derived::save(&args.output, &glb)
    })
}
