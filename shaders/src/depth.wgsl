// Depth alone, for shadows and the prepass. Only cut-outs have a fragment stage.

@vertex
fn vertex(in: WsgVertexInput) -> @builtin(position) @invariant vec4f {
    return wsg_clip_position(in);
}

struct CutOut {
    @builtin(position) @invariant position: vec4f,
    @location(0) uv: vec4f,
    @location(1) alpha: f32,
    @location(2) @interpolate(flat) material: u32,
}

@vertex
fn cut_out_vertex(in: WsgVertexInput) -> CutOut {
    let v = wsg_vertex(in);
    return CutOut(v.clip_position, v.uv, v.color.a, v.material);
}

@fragment
fn cut_out_fragment(in: CutOut) {
    if wsg_is_cut_out(in.material, wsg_base_color(in.material, in.uv, vec4f(in.alpha)).a) {
        discard;
    }
}
