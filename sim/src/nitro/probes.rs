//! The branches in which Nitro goes wrong. They tell one flaw from another when both break the same invariant.

baton_engine::probes! {
    LEASE_AFTER_RELEASE = "nitro-lease-after-release", "A write restored the lease after a release had begun.";
    LOCK_AFTER_RELEASE = "nitro-lock-after-release", "A write made the lock anew after a release.";
    BLOCKED_BY_OWN_COMMIT = "nitro-blocked-by-own-commit", "A leader could not write past its own unconfirmed message.";
    LEASE_WITHOUT_LOCK = "nitro-lease-without-lock", "The lease was extended although the lock was not.";
    RELEASE_ASSUMED = "nitro-release-assumed", "A release and its check both failed, and it counted as done.";
    LOCK_WHILE_AVOIDING = "nitro-lock-while-avoiding", "A node that avoids the lock took it.";
    BEHIND_FINALIZED = "nitro-behind-finalized", "A follower read nothing because it is below the finalized count.";
    MESSAGE_MISSING = "nitro-message-missing", "A follower's next message was not on the server that it asked.";
    WRONG_SERVER = "nitro-wrong-server", "A follower looked on the new Redis for a message from before the switch.";
    UNSIGNED_ACCEPTED = "nitro-unsigned-accepted", "A node that signs accepted an unsigned message.";
    MESSAGE_REFUSED = "nitro-message-refused", "A follower refused a message's signature.";
    INVALIDATION_REFUSED = "nitro-invalidation-refused", "A follower refused an invalidation's signature.";
}
