//! glTF allows only matrices that are a rotation and a scale. Any other is a product of two such.

use glam::{Affine3A, DMat3, DQuat, DVec3, Vec3A};

/// `matrix` is `outer * scale * inner`.
pub(super) struct Factors {
    pub outer: DQuat,
    pub scale: DVec3,
    pub inner: DQuat,
}

/// Whether checkers can take the matrix apart: its axes are at right angles, and none is zero.
pub(super) fn is_decomposable(matrix: &Affine3A) -> bool {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec3A::normalize_or_zero);
    let skew = x.dot(y).abs().max(y.dot(z).abs()).max(z.dot(x).abs());
    let longest = matrix
        .x_axis
        .length()
        .max(matrix.y_axis.length())
        .max(matrix.z_axis.length());
    // Their tolerance is absolute.
    skew * longest.max(1.0) < 1e-5 && x.cross(y).dot(z).abs() > 0.5
}

/// The singular value decomposition, by Jacobi rotations that make the columns orthogonal.
pub(super) fn factor(matrix: DMat3) -> Factors {
    let mut columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let mut basis = DVec3::AXES;
    for (i, j) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(24) {
        let (a, b) = (columns[i], columns[j]);
        let angle = (2.0 * a.dot(b) / (a.length_squared() - b.length_squared())).atan() / 2.0;
        if a.dot(b).abs() > 1e-15 * a.length() * b.length() {
            let (sin, cos) = angle.sin_cos();
            for axes in [&mut columns, &mut basis] {
                (axes[i], axes[j]) = (axes[i] * cos + axes[j] * sin, axes[j] * cos - axes[i] * sin);
            }
        }
    }
    // A right-handed frame along the columns, from the longest, since the others may be zero.
    let longest = (0..3).max_by(|&a, &b| columns[a].length().total_cmp(&columns[b].length()));
    let [i, j, k] = [0, 1, 2].map(|step| (longest.unwrap_or(0) + step) % 3);
    let mut frame = DVec3::AXES;
    frame[i] = columns[i].normalize_or(frame[i]);
    let along = [
        columns[j].reject_from_normalized(frame[i]),
        columns[k].cross(frame[i]),
    ];
    let along = if along[0].length() >= along[1].length() {
        along[0]
    } else {
        along[1]
    };
    let is_clear = along.length() > 1e-12 * columns[i].length();
    frame[j] = if is_clear {
        along.normalize()
    } else {
        frame[i].any_orthonormal_vector()
    };
    frame[k] = frame[i].cross(frame[j]);
    let rotation = |[x, y, z]: [DVec3; 3]| DQuat::from_rotation_axes(x, y, z).normalize();
    Factors {
        outer: rotation(frame),
        scale: [0, 1, 2].map(|axis| frame[axis].dot(columns[axis])).into(),
        inner: rotation(basis).inverse(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factors_of_any_matrix_multiply_back_to_it() {
        let mut rng = fastrand::Rng::with_seed(3);
        for round in 0..2000 {
            // Small whole numbers often give a singular matrix.
            let mut entry = |_| {
                if round % 2 == 0 {
                    rng.f64() * 4.0 - 2.0
                } else {
                    rng.i8(-1..=1).into()
                }
            };
            let matrix = DMat3::from_cols_array(&std::array::from_fn(&mut entry));
            let Factors {
                outer,
                scale,
                inner,
            } = factor(matrix);
            let product =
                DMat3::from_quat(outer) * DMat3::from_diagonal(scale) * DMat3::from_quat(inner);
            assert!(
                product.abs_diff_eq(matrix, 1e-9),
                "{matrix} became {product}"
            );
        }
    }
}
