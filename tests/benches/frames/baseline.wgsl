// The usual GPU-driven design: the cull writes a command for each visible instance.

struct Instance { world: mat3x4f, center: vec3f, radius: f32, mesh: u32, stretch: f32 }
struct Level { index_count: u32, first_index: u32, base_vertex: u32, error: f32 }
struct Eye { clip_from_world: mat4x4f, position: vec3f, px_per_unit: f32 }

@group(0) @binding(0) var<uniform> eye: Eye;
@group(0) @binding(1) var<storage> instances: array<Instance>;
@group(0) @binding(2) var<storage> levels: array<Level>;
// A count, then the commands.
@group(0) @binding(3) var<storage, read_write> commands: array<atomic<u32>>;

@compute @workgroup_size(256)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&instances) {
        return;
    }
    let center = instances[id.x].center;
    let radius = instances[id.x].radius;
    let rows = transpose(eye.clip_from_world);
    for (var i = 0u; i < 4u; i++) {
        let plane = rows[3] + rows[i / 2u] * (f32(i % 2u) * 2.0 - 1.0);
        if dot(plane, vec4f(center, 1.0)) < -radius * length(plane.xyz) {
            return;
        }
    }
    let allowed = (distance(center, eye.position) - radius) / (instances[id.x].stretch * eye.px_per_unit);
    var level = instances[id.x].mesh * 4u;
    for (var i = 0u; i < 3u; i++) {
        level += u32(levels[level + 1u].error < allowed);
    }
    let command = array(levels[level].index_count, 1u, levels[level].first_index, levels[level].base_vertex, id.x);
    let at = 1u + atomicAdd(&commands[0], 1u) * 5u;
    for (var i = 0u; i < 5u; i++) {
        atomicStore(&commands[at + i], command[i]);
    }
}

@vertex
fn vertex(@location(0) position: vec3f, @builtin(instance_index) instance: u32) -> Varyings {
    let world = vec4f(position, 1.0) * instances[instance].world;
    return Varyings(eye.clip_from_world * vec4f(world, 1.0), world);
}
