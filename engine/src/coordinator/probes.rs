//! The coordinator's rare branches, and the reasons for not leading that faults can bring about.

crate::probes! {
    LEASE_EXPIRED = "lease-expired", "A node was elected after the leader fell silent.";
    LOCK_INHERITED = "lock-inherited", "A restarted sole member led again without an election timeout.";
    HANDED_OFF = "handed-off", "A leader transferred leadership to a better node, or because it avoids the lock.";
    UNFIT_HANDED_OFF = "unfit-handed-off", "A leader that could not execute or sync transferred leadership.";
    TRANSFER_FAILED = "transfer-failed", "The target of a transfer did not take over in time.";
    PROPOSAL_REPLACED = "proposal-replaced", "Another leader replaced an uncommitted submission, which was sent again.";
    PROPOSAL_INHERITED = "proposal-inherited", "A submission was acknowledged after a later leader had committed it.";
    APPEND_FAILED = "append-failed", "A write to the disk failed and was repeated.";
    REFUSED_AS_BUSY = "refused-as-busy", "A leader refused a submission because its execution lagged.";
    RELEASE_RETRIED = "release-retried", "A stopping node had to try again to give up its keys.";
    FORWARD_RETRIED = "forward-retried", "A forwarded submission was refused and sent again.";
    FORWARD_ABANDONED = "forward-abandoned", "A forwarded submission was given up as unknown.";
    FORWARD_RELAYED = "forward-relayed", "A submission went through Redis because the leader's URL was unreachable.";
    SUBMISSION_WITHDRAWN = "submission-withdrawn", "A submission was taken back from a leader that did not get to it.";
    BACKFILLED = "backfilled", "Messages came from a peer's disk.";
    SNAPSHOT_INSTALLED = "snapshot-installed", "A member caught up past entries that the leader no longer had.";
    MESSAGE_REJECTED = "message-rejected", "A message in Redis was missing, damaged or outside the hash chain.";
    PLACEHOLDER_STORED = "placeholder-stored", "An invalidated index was stored as a placeholder.";
    PRUNED = "pruned", "Final messages were deleted from Redis.";
    MEMBER_ADDED = "member-added", "A listed node became a member.";
    MEMBER_DROPPED = "member-dropped", "An unlisted node stopped being a member.";
    MEMBER_REPLACED = "member-replaced", "A silent member gave way to another data directory with its URL.";
    WITNESS_VOTED = "witness-voted", "The witness voted for a candidate.";
    WITNESS_COPIED = "witness-copied", "A candidate read entries from the witness.";
    WITNESS_REPLACED = "witness-replaced", "A witness was void because of a changed server or a lost entry.";
    RECORD_MISSING = "record-missing", "A leader rewrote Nitro's keys because the record was gone or damaged.";
    PROJECTION_FENCED = "projection-fenced", "A leader found the record of a later term, and wrote nothing.";
    LIST_RESTORED = "list-restored", "A lost or reverted priority list was rewritten.";
    SWITCHED = "switched", "A node obeyed the order to switch Redis.";
    SWITCH_SCOUTED = "switch-scouted", "A node found the cluster on its new Redis without being told.";

    SAYS_FAILURE = "says-failure", "A node said that Redis or its disk failed.";
    SAYS_LEASE = "says-lease", "A node said that the leader is silent.";
    SAYS_NO_QUORUM = "says-no-quorum", "A node said that an election lacks a majority.";
    SAYS_FOLLOW_ONLY = "says-follow-only", "A node said that it has no URL.";
    SAYS_UNLISTED = "says-unlisted", "A node said that it is off the list.";
    SAYS_NOT_ADMITTED = "says-not-admitted", "A node said that it is listed but not yet a member.";
    SAYS_NOBODY_ADMITS = "says-nobody-admits", "A node said that no member leads that could admit it.";
    SAYS_AVOIDING = "says-avoiding", "A node said that it avoids the lock.";
    SAYS_BEHIND = "says-behind", "A node said that it is catching up.";
    SAYS_NOT_EXECUTED = "says-not-executed", "A node said that it has not executed its log.";
    SAYS_UNOBTAINABLE = "says-unobtainable", "A node said that it cannot get the next message.";
    SAYS_NO_LIST = "says-no-list", "A node said that Redis has no priority list.";
    SAYS_FIRST_BOOT = "says-first-boot", "A node said that the first boot waits for a node.";
    SAYS_OTHER_CLUSTER = "says-other-cluster", "A node said that its directory and Redis belong to different clusters.";
}
