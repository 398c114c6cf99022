//! Pending writes laid over the live replica, in a transaction that is never committed.

use super::SqlError;
use super::outbox::{Outbox, Serial};
use super::sandbox::{Effort, Sandbox};

/// Valid for as long as the sandbox's transaction is open. The applier ends that, and nothing is laid again until
/// someone needs the live view.
#[derive(Default)]
pub(super) struct Overlay {
    /// Pending writes before this one are laid.
    next: Serial,
}

impl Overlay {
    /// Lays the pending writes that are not laid yet. Those that fail are skipped, and if the newest is one of them,
    /// this returns why.
    ///
    /// A failure that ends the transaction means starting over. That write then gets more effort or is left out, so
    /// each can do this only a few times.
    pub fn complete(&mut self, sandbox: &Sandbox, outbox: &mut Outbox) -> Result<Option<String>, SqlError> {
        let newest = outbox.pending.keys().next_back().copied();
        let mut refusal = None;
        while newest.is_some() {
            if !sandbox.in_transaction() {
                sandbox.begin()?;
                self.next = 0;
            }
            let Some((&serial, pending)) = outbox.pending.range_mut(self.next..).next() else { break };
            self.next = serial + 1;
            let Some(effort) = pending.effort else { continue };
            if effort != Effort::Quick {
                sandbox.start_afresh()?;
            }
            let Err(failure) = sandbox.run_atomically(&pending.stamped, effort) else { continue };
            match effort.after(failure)? {
                Ok(more) => (pending.effort, self.next) = (Some(more), serial),
                Err(reason) => {
                    pending.effort = pending.effort.filter(|_| sandbox.in_transaction());
                    refusal = (Some(serial) == newest).then_some(reason).or(refusal);
                }
            }
        }
        Ok(refusal)
    }
}
