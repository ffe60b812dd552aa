// Simulating is mostly small allocations, and musl's allocator is slow with threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ha_rules::main()
}
