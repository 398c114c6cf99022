//! The writes that clients make, and their SQL.

use std::collections::VecDeque;

use baton_engine::sql::{Statement, Write, WriteId};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use crate::history::sql::{Operation, Request, WriteNumber};
use crate::plan::SqlLoad;

pub(super) const ACCOUNTS: u8 = 3;
pub(super) const OPENING_BALANCE: i64 = 100;
/// Every client starts with this write, so all but one of them repeat it.
pub(super) const OPEN: Request = Request { write: 0, id_of: 0, operation: Operation::Open, dated: false };

/// Apart from the streams of the plan and of the world.
pub(super) fn stream(seed: u64, number: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(2 << 32 | number);
    generator
}

/// Shared by all clients, so that one may retry what another began.
pub(super) struct Workload {
    load: SqlLoad,
    dice: ChaCha8Rng,
    latest: Request,
    /// Writes whose outcome a client never learned.
    in_doubt: VecDeque<Request>,
    made: Vec<Write>,
    /// The writes that bear each id.
    numbers: FxHashMap<WriteId, Vec<WriteNumber>>,
}

impl Workload {
    pub fn new(seed: u64, load: SqlLoad) -> Self {
        let (in_doubt, made, numbers) = Default::default();
        let mut workload = Self { load, dice: stream(seed, 0), latest: OPEN, in_doubt, made, numbers };
        workload.make(OPEN);
        workload
    }

    pub fn write(&self, number: WriteNumber) -> Write {
        self.made[number as usize].clone()
    }

    pub fn number_of(&self, write: &Write) -> Option<WriteNumber> {
        self.numbers.get(&write.id())?.iter().copied().find(|&number| self.made[number as usize] == *write)
    }

    pub fn retry_later(&mut self, request: Request) {
        self.in_doubt.push_back(request);
    }

    /// A retry, or a new write, which now and then bears the id of the one before.
    pub fn next(&mut self) -> Request {
        if let Some(request) = self.in_doubt.pop_front() {
            return request;
        }
        let write = self.latest.write + 1;
        let id_of = match self.dice.random_range(0..32) {
            0 | 1 => return self.latest,
            2 if self.latest != OPEN => self.latest.id_of,
            _ => write,
        };
        let request = Request { write, id_of, operation: self.operation(), dated: self.dice.random_ratio(1, 32) };
        self.make(request);
        request
    }

    fn make(&mut self, request: Request) {
        let mut id = [0; 32];
        id[..4].copy_from_slice(&request.id_of.to_be_bytes());
        self.numbers.entry(WriteId(id)).or_default().push(request.write);
        self.made.push(Write::new(WriteId(id), &statements(request)).expect("it is small, and not empty"));
        self.latest = request;
    }

    /// There are so few accounts, tables and keys that writes often conflict.
    fn operation(&mut self) -> Operation {
        let mut below = |bound: u8| self.dice.random_range(0..bound);
        if self.load == SqlLoad::Bank || (self.load == SqlLoad::Mixed && below(4) > 0) {
            let (from, to) = (below(ACCOUNTS), below(ACCOUNTS));
            return Operation::Transfer { from, to, amount: below(120), rolls_back: below(8) == 0 };
        }
        let (table, column) = (below(2), below(2));
        match below(10) {
            0..2 => Operation::Create { table, column },
            2 => Operation::AddColumn { table, column },
            3 => Operation::Drop { table },
            _ => Operation::Insert { table, column, key: below(8) },
        }
    }
}

/// The statement that can fail comes last, so that a write that is not atomic shows in the journal.
fn statements(request: Request) -> Vec<Statement> {
    let time = if request.dated { "unixepoch()" } else { "NULL" };
    let journal = Statement::new(format!("INSERT INTO journal VALUES (?, {time}, random())"));
    let journal = journal.bind(i64::from(request.write));
    let last = match request.operation {
        Operation::Open => {
            let accounts = (0..ACCOUNTS).map(|id| format!("({id}, {OPENING_BALANCE})")).collect::<Vec<_>>().join(", ");
            let tables = format!(
                "CREATE TABLE journal (write, time, luck);
                 CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance CHECK (balance >= 0));
                 INSERT INTO accounts VALUES {accounts}"
            );
            return vec![Statement::new(tables), journal];
        }
        Operation::Transfer { from, to, amount, rolls_back } => {
            let change = |verb: &str, account: u8, amount: i64| {
                let sql = format!("{verb} accounts SET balance = balance + ? WHERE id = ?");
                Statement::new(sql).bind(amount).bind(i64::from(account))
            };
            let debit = if rolls_back { "UPDATE OR ROLLBACK" } else { "UPDATE" };
            return vec![journal, change("UPDATE", to, amount.into()), change(debit, from, -i64::from(amount))];
        }
        Operation::Create { table, column } => {
            Statement::new(format!("CREATE TABLE t{table} (key INTEGER PRIMARY KEY, c{column})"))
        }
        Operation::AddColumn { table, column } => Statement::new(format!("ALTER TABLE t{table} ADD c{column}")),
        Operation::Insert { table, column, key } => {
            Statement::new(format!("INSERT INTO t{table} (key, c{column}) VALUES (?, 1)")).bind(i64::from(key))
        }
        Operation::Drop { table } => Statement::new(format!("DROP TABLE t{table}")),
    };
    vec![journal, last]
}
