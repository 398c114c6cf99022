//! The runtime's steps and rare branches.

crate::probes! {
    OPENED = "sql-opened", "The databases were opened, and the outbox was checked against the replica.";
    ADMITTED = "sql-admitted", "A write ran on the live view, and is not saved yet.";
    SAVED = "sql-saved", "A write is in the outbox, and its caller has not been told.";
    ACKNOWLEDGED = "sql-acknowledged", "A write's caller has been told, and it has not been sent.";
    SENT = "sql-sent", "Writes were handed to the coordinator, which has not answered.";
    ANSWERED = "sql-answered", "The coordinator answered, and the runtime has not acted on that.";
    EXECUTED = "sql-executed", "Writes from the log ran, and are not committed yet.";
    APPLIED = "sql-applied", "Writes from the log are committed, and the outbox still holds its own among them.";
    FINALIZED = "sql-finalized", "The final view took in writes.";
    HALTED = "sql-halted", "A storage error halted the applier.";
    RESUMED = "sql-resumed", "The applier resumed after a storage error.";
    RECONCILED = "sql-reconciled", "A write in the outbox turned out to have its verdict already.";
    RESTORED = "sql-restored", "A pending write was restored from the outbox.";
    RETRIED = "sql-retried", "A caller repeated a write that the runtime already knew.";
    RESENT = "sql-resent", "A submission was not accepted, so its writes are sent again.";
    DUPLICATE = "sql-duplicate", "The log held a write for the second time.";
    REJECTED = "sql-rejected", "A write failed at its place in the log.";
    ID_REUSED = "sql-id-reused", "The log held a second write with the same id and other content.";
    RAN_ALONE = "sql-ran-alone", "A write was run again in a transaction of its own.";
    REBASED = "sql-rebased", "Pending writes were laid over the live view again.";
}
