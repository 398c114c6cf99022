//! Two ready-made hosts: a durable log, and one in memory.

mod directory;
mod disk;
mod file;
mod memory;
mod writer;

pub use disk::DiskHost;
pub use memory::MemoryHost;
