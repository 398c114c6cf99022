//! Estimates what a plan's load needs from a link, for any protocol that sends each message once in Nitro's format.

use std::time::Duration;

use crate::plan::Plan;

/// A message's JSON fields, key, signature and RESP framing.
const MESSAGE_OVERHEAD_BYTES: u64 = 512;
/// The transaction around a message: the lock, the count and the reads that guard them.
const COMMIT_OVERHEAD_BYTES: u64 = 1 << 10;
/// Polls and heartbeats.
const CONTROL_BYTES_PER_SECOND: f64 = 16_384.0;
/// Above this share of a link's bandwidth, a backlog takes too long to clear.
const MAX_UTILIZATION: f64 = 0.5;

/// The size of a message on the wire. Its payload is in Base64.
pub fn estimate_message_bytes(payload_bytes: u32) -> u64 {
    u64::from(payload_bytes).div_ceil(3) * 4 + MESSAGE_OVERHEAD_BYTES
}

/// How long the load's largest burst takes at `bytes_per_second`, or `Duration::MAX` if its mean rate does not fit.
pub fn estimate_queueing_delay(plan: &Plan, bytes_per_second: u64) -> Duration {
    let (load, bandwidth) = (&plan.load, bytes_per_second as f64);
    let bursts = load.bursts.filter(|bursts| !bursts.every.is_zero());
    let burst_rate = bursts.map_or(0.0, |bursts| f64::from(bursts.count) / bursts.every.as_secs_f64());
    let message_rate = load.rate + burst_rate + plan.parent_chain.delayed_rate;
    let mean_bytes = estimate_message_bytes(load.size.min.midpoint(load.size.max)) + COMMIT_OVERHEAD_BYTES;
    if message_rate * mean_bytes as f64 + CONTROL_BYTES_PER_SECOND > bandwidth * MAX_UTILIZATION {
        return Duration::MAX;
    }
    let burst_count = bursts.map_or(0, |bursts| bursts.count).saturating_add(load.waiting).max(1);
    let burst_bytes = u64::from(burst_count) * estimate_message_bytes(load.size.max) + COMMIT_OVERHEAD_BYTES;
    Duration::from_secs_f64(burst_bytes as f64 / bandwidth)
}
