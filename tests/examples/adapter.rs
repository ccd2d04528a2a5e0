//! Names the GPU adapter that the tests will use, and fails if there is none.

use wsg_runtime::wgpu;

fn main() -> Result<(), wgpu::RequestAdapterError> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    println!("Testing on {}", adapter.get_info().name);
    Ok(())
}
