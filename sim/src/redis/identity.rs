//! Who a server says it is in INFO.

use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Primary,
    Replica,
}

/// Forty hex digits.
pub type Id = [u8; 40];

const NO_ID: Id = [b'0'; 40];

#[derive(Clone, Debug)]
pub struct Identity {
    pub run_id: Id,
    pub replication_id: Id,
    /// The history that the server followed before its promotion. Otherwise it is all zeros.
    pub previous_replication_id: Id,
    pub role: Role,
    pub replicas: u32,
    seed: u64,
    draws: u64,
}

impl Identity {
    pub fn new(seed: u64) -> Self {
        let mut identity = Self {
            run_id: NO_ID,
            replication_id: NO_ID,
            previous_replication_id: NO_ID,
            role: Role::Primary,
            replicas: 0,
            seed,
            draws: 0,
        };
        identity.restart();
        identity
    }

    pub fn restart(&mut self) {
        self.run_id = self.draw_id();
        self.replicas = 0;
        self.begin_history();
    }

    /// Starts a replication history of its own.
    pub fn begin_history(&mut self) {
        (self.replication_id, self.previous_replication_id) = (self.draw_id(), NO_ID);
    }

    pub fn promote(&mut self) {
        (self.role, self.previous_replication_id) = (Role::Primary, self.replication_id);
        self.replication_id = self.draw_id();
    }

    pub fn follow(&mut self, primary: &Self) {
        (self.role, self.replicas, self.replication_id) = (Role::Replica, 0, primary.replication_id);
    }

    pub fn role_name(&self) -> &'static [u8] {
        match self.role {
            Role::Primary => b"master",
            Role::Replica => b"slave",
        }
    }

    pub fn draw(&mut self) -> u64 {
        self.draws += 1;
        xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed)
    }

    fn draw_id(&mut self) -> Id {
        let mut id = [0; 40];
        for digits in id.as_chunks_mut::<8>().0 {
            let drawn = (self.draw() as u32).to_le_bytes();
            digits.copy_from_slice(const_hex::Buffer::<4>::new().format(&drawn).as_bytes());
        }
        id
    }
}
