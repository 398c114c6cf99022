//! Cargo cannot see that `include_dir!` depends on which files there are.

fn main() {
    println!("cargo::rerun-if-changed=files");
}
