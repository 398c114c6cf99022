//! How much simulated work a campaign spends on shrinking. No clock is involved, so cases are reproducible.

use crate::shrink::DEFAULT_MAX_WORK;

/// The work that shrinking gets beyond that of the campaign's own runs.
const BASE_WORK: u64 = 600_000;
/// Enough to remove most steps of a plan that `random` draws.
const MIN_WORK_PER_FINDING: u64 = 30_000;

/// The `max_work` of each of `finding_count` findings, after runs whose work adds up to `campaign_work`.
pub(super) fn compute_work_per_finding(campaign_work: u64, finding_count: usize) -> u64 {
    let total_work = BASE_WORK.saturating_add(campaign_work);
    (total_work / finding_count.max(1) as u64).clamp(MIN_WORK_PER_FINDING, DEFAULT_MAX_WORK)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_share_one_budget_that_grows_with_the_campaign() {
        for finding_count in [1, 2, 15] {
            assert!(compute_work_per_finding(90_000, finding_count) * finding_count as u64 <= BASE_WORK + 90_000);
        }
        assert_eq!(compute_work_per_finding(0, 1_000), MIN_WORK_PER_FINDING);
        assert_eq!(compute_work_per_finding(u64::MAX, 15), DEFAULT_MAX_WORK);
    }
}
