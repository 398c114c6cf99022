<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="baton" tests="343" failures="8" errors="0" time="27.843">
    <testsuite name="random" tests="19" skipped="5" errors="0" failures="6">
        <testcase name="single-chosen" classname="random">
            <failure message="a and b both say that they are chosen; the lock had expired in Redis. (lock-expired, seed 39)">a and b both say that they are chosen; the lock had expired in Redis. (lock-expired, seed 39)
baton replay reports/nitro/cases/single-chosen-39.toml

a and b both say that they are chosen; the lock had been released. (lock-released, seed 1)
baton replay reports/nitro/cases/single-chosen-1.toml

a and b both say that they are chosen; Redis had lost the lock. (lock-lost, seed 136)
baton replay reports/nitro/cases/single-chosen-136.toml</failure>
        </testcase>
        <testcase name="no-lost-message" classname="random">
            <failure message="Submission 83 was acknowledged at index 84, but a stores submission 140 there. (replaced-after-redis-loss, seed 126)">Submission 83 was acknowledged at index 84, but a stores submission 140 there. (replaced-after-redis-loss, seed 126)
baton replay reports/nitro/cases/no-lost-message-126.toml

Submission 15 was acknowledged at index 16, but b stores a placeholder there. (replaced-after-invalidation, seed 21)
baton replay reports/nitro/cases/no-lost-message-21.toml

Submission 5 was acknowledged at index 6, but after healing no log reaches it. (in-no-log, seed 35)
baton replay reports/nitro/cases/no-lost-message-35.toml</failure>
        </testcase>
        <testcase name="agreement" classname="random">
            <failure message="The logs fork at index 102: a stores submission 402, against submission 101 on b, c. (fork-after-redis-loss, seed 115)">The logs fork at index 102: a stores submission 402, against submission 101 on b, c. (fork-after-redis-loss, seed 115)
baton replay reports/nitro/cases/agreement-115.toml</failure>
        </testcase>
        <testcase name="single-writer" classname="random"/>
        <testcase name="only-submitted" classname="random"/>
        <testcase name="delayed-order" classname="random">
            <failure message="b stores delayed message 3 at index 125, after 2 of the 4 sent. (skipped, seed 115)">b stores delayed message 3 at index 125, after 2 of the 4 sent. (skipped, seed 115)
baton replay reports/nitro/cases/delayed-order-115.toml</failure>
        </testcase>
        <testcase name="safe-pruning" classname="random">
            <failure message="a sets the finalized count to 7, past the count of 4. (finalized-past-count, seed 14)">a sets the finalized count to 7, past the count of 4. (finalized-past-count, seed 14)
baton replay reports/nitro/cases/safe-pruning-14.toml</failure>
        </testcase>
        <testcase name="progress" classname="random">
            <failure message="After healing, the longest log has 31 messages, leaving b at 8. (log-stuck-after-redis-loss, seed 74)">After healing, the longest log has 31 messages, leaving b at 8. (log-stuck-after-redis-loss, seed 74)
baton replay reports/nitro/cases/progress-74.toml

a keeps the lock while 8 of the 12 answers to submissions of the last 13 s are failures, although a could lead. (leader-refuses-load, seed 103)
baton replay reports/nitro/cases/progress-103.toml</failure>
        </testcase>
        <testcase name="budget" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="random"/>
        <testcase name="sql-convergence" classname="random"/>
        <testcase name="timely-answer" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="random"/>
        <testcase name="steady-lead" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="random"/>
        <testcase name="no-livelock" classname="random"/>
        <testcase name="deterministic" classname="random"/>
    </testsuite>
    <testsuite name="avoid-ignored" tests="19" skipped="10" errors="0" failures="0">
        <testcase name="single-chosen" classname="avoid-ignored">
            <system-out>Violated as expected:
b and c both say that they are chosen; the lock had been released. (lock-released, seed 10)
baton replay reports/nitro/cases/avoid-ignored-single-chosen-10.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="avoid-ignored"/>
        <testcase name="agreement" classname="avoid-ignored"/>
        <testcase name="single-writer" classname="avoid-ignored"/>
        <testcase name="only-submitted" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="avoid-ignored"/>
        <testcase name="budget" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="avoid-ignored"/>
        <testcase name="steady-lead" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="avoid-ignored"/>
        <testcase name="no-livelock" classname="avoid-ignored"/>
        <testcase name="deterministic" classname="avoid-ignored"/>
    </testsuite>
    <testsuite name="clock-skew" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="clock-skew">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had expired in Redis. (lock-expired, seed 0)
baton replay reports/nitro/cases/clock-skew-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="clock-skew"/>
        <testcase name="agreement" classname="clock-skew"/>
        <testcase name="single-writer" classname="clock-skew"/>
        <testcase name="only-submitted" classname="clock-skew"/>
        <testcase name="delayed-order" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="clock-skew"/>
        <testcase name="budget" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="clock-skew"/>
        <testcase name="steady-lead" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="clock-skew"/>
        <testcase name="no-livelock" classname="clock-skew"/>
        <testcase name="deterministic" classname="clock-skew"/>
    </testsuite>
    <testsuite name="dead-successor" tests="19" skipped="10" errors="0" failures="0">
        <testcase name="single-chosen" classname="dead-successor"/>
        <testcase name="no-lost-message" classname="dead-successor"/>
        <testcase name="agreement" classname="dead-successor"/>
        <testcase name="single-writer" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="dead-successor"/>
        <testcase name="delayed-order" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="dead-successor"/>
        <testcase name="budget" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="dead-successor"/>
        <testcase name="steady-lead" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="dead-successor"/>
        <testcase name="no-livelock" classname="dead-successor"/>
        <testcase name="deterministic" classname="dead-successor"/>
    </testsuite>
    <testsuite name="handoff-race" tests="19" skipped="10" errors="0" failures="0">
        <testcase name="single-chosen" classname="handoff-race">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had been released. (lock-released, seed 4)
baton replay reports/nitro/cases/handoff-race-single-chosen-4.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="handoff-race"/>
        <testcase name="agreement" classname="handoff-race"/>
        <testcase name="single-writer" classname="handoff-race"/>
        <testcase name="only-submitted" classname="handoff-race"/>
        <testcase name="delayed-order" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="handoff-race"/>
        <testcase name="steady-lead" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="handoff-race"/>
        <testcase name="no-livelock" classname="handoff-race"/>
        <testcase name="deterministic" classname="handoff-race"/>
    </testsuite>
    <testsuite name="invalidate-stalls" tests="19" skipped="11" errors="0" failures="0">
        <testcase name="single-chosen" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="invalidate-stalls"/>
        <testcase name="agreement" classname="invalidate-stalls"/>
        <testcase name="single-writer" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="invalidate-stalls"/>
        <testcase name="delayed-order" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="invalidate-stalls">
            <system-out>Violated as expected:
Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; nobody takes the lock. (lock-not-taken, seed 0)
baton replay reports/nitro/cases/invalidate-stalls-progress-0.toml</system-out>
        </testcase>
        <testcase name="budget" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="invalidate-stalls"/>
        <testcase name="steady-lead" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="invalidate-stalls"/>
        <testcase name="no-livelock" classname="invalidate-stalls"/>
        <testcase name="deterministic" classname="invalidate-stalls"/>
    </testsuite>
    <testsuite name="late-write" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="late-write"/>
        <testcase name="no-lost-message" classname="late-write"/>
        <testcase name="agreement" classname="late-write"/>
        <testcase name="single-writer" classname="late-write"/>
        <testcase name="only-submitted" classname="late-write"/>
        <testcase name="delayed-order" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="late-write"/>
        <testcase name="budget" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="late-write"/>
        <testcase name="steady-lead" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="late-write"/>
        <testcase name="no-livelock" classname="late-write"/>
        <testcase name="deterministic" classname="late-write"/>
    </testsuite>
    <testsuite name="lost-reply-with-follower" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="lost-reply-with-follower">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had been released. (lock-released, seed 1)
baton replay reports/nitro/cases/lost-reply-with-follower-single-chosen-1.toml
a and b both say that they are chosen; the lock had expired in Redis. (lock-expired, seed 3)
baton replay reports/nitro/cases/lost-reply-with-follower-single-chosen-3.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="lost-reply-with-follower"/>
        <testcase name="agreement" classname="lost-reply-with-follower"/>
        <testcase name="single-writer" classname="lost-reply-with-follower"/>
        <testcase name="only-submitted" classname="lost-reply-with-follower"/>
        <testcase name="delayed-order" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="lost-reply-with-follower"/>
        <testcase name="budget" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="lost-reply-with-follower"/>
        <testcase name="steady-lead" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="lost-reply-with-follower"/>
        <testcase name="no-livelock" classname="lost-reply-with-follower"/>
        <testcase name="deterministic" classname="lost-reply-with-follower"/>
    </testsuite>
    <testsuite name="lost-reply" tests="19" skipped="13" errors="0" failures="0">
        <testcase name="single-chosen" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="agreement" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="single-writer" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="lost-reply"/>
        <testcase name="delayed-order" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="lost-reply">
            <system-out>Violated as expected:
Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; a healthy node is chosen but acknowledges nothing (a). (chosen-but-failing, seed 0)
baton replay reports/nitro/cases/lost-reply-progress-0.toml</system-out>
        </testcase>
        <testcase name="budget" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="lost-reply"/>
        <testcase name="steady-lead" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="lost-reply"/>
        <testcase name="no-livelock" classname="lost-reply"/>
        <testcase name="deterministic" classname="lost-reply"/>
    </testsuite>
    <testsuite name="prune-past-count" tests="19" skipped="12" errors="0" failures="0">
        <testcase name="single-chosen" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="prune-past-count"/>
        <testcase name="agreement" classname="prune-past-count"/>
        <testcase name="single-writer" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="prune-past-count">
            <system-out>Violated as expected:
a sets the finalized count to 25, past the count of 24. (finalized-past-count, seed 0)
baton replay reports/nitro/cases/prune-past-count-safe-pruning-0.toml</system-out>
        </testcase>
        <testcase name="progress" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="prune-past-count"/>
        <testcase name="steady-lead" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="prune-past-count">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="prune-past-count"/>
        <testcase name="no-livelock" classname="prune-past-count"/>
        <testcase name="deterministic" classname="prune-past-count"/>
    </testsuite>
    <testsuite name="redis-gap" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-gap"/>
        <testcase name="no-lost-message" classname="redis-gap"/>
        <testcase name="agreement" classname="redis-gap"/>
        <testcase name="single-writer" classname="redis-gap"/>
        <testcase name="only-submitted" classname="redis-gap"/>
        <testcase name="delayed-order" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="redis-gap">
            <system-out>Violated as expected:
After healing, the longest log has 432 messages, leaving b at 8. (log-stuck-after-redis-loss, seed 0)
baton replay reports/nitro/cases/redis-gap-progress-0.toml</system-out>
        </testcase>
        <testcase name="budget" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="redis-gap"/>
        <testcase name="steady-lead" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="redis-gap"/>
        <testcase name="no-livelock" classname="redis-gap"/>
        <testcase name="deterministic" classname="redis-gap"/>
    </testsuite>
    <testsuite name="redis-rollback" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-rollback">
            <system-out>Violated as expected:
a and b both say that they are chosen; Redis had lost the lock. (lock-lost, seed 0)
baton replay reports/nitro/cases/redis-rollback-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="redis-rollback">
            <system-out>Violated as expected:
Submission 14 was acknowledged at index 9, but a stores submission 15 there. (replaced-after-redis-loss, seed 0)
baton replay reports/nitro/cases/redis-rollback-no-lost-message-0.toml</system-out>
        </testcase>
        <testcase name="agreement" classname="redis-rollback">
            <system-out>Violated as expected:
The logs fork at index 9: a stores submission 15, against submission 14 on b. (fork-after-redis-loss, seed 0)
baton replay reports/nitro/cases/redis-rollback-agreement-0.toml</system-out>
        </testcase>
        <testcase name="single-writer" classname="redis-rollback"/>
        <testcase name="only-submitted" classname="redis-rollback"/>
        <testcase name="delayed-order" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="redis-rollback"/>
        <testcase name="budget" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="redis-rollback"/>
        <testcase name="steady-lead" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="redis-rollback"/>
        <testcase name="no-livelock" classname="redis-rollback"/>
        <testcase name="deterministic" classname="redis-rollback"/>
    </testsuite>
    <testsuite name="same-url" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="same-url">
            <system-out>Violated as expected:
a and a-twin-1 both say that they are chosen; they share a URL. (same-url, seed 0)
baton replay reports/nitro/cases/same-url-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="same-url"/>
        <testcase name="agreement" classname="same-url"/>
        <testcase name="single-writer" classname="same-url"/>
        <testcase name="only-submitted" classname="same-url"/>
        <testcase name="delayed-order" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="same-url"/>
        <testcase name="budget" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="same-url"/>
        <testcase name="steady-lead" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="same-url"/>
        <testcase name="no-livelock" classname="same-url"/>
        <testcase name="deterministic" classname="same-url"/>
    </testsuite>
    <testsuite name="sql-rollback" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="sql-rollback">
            <system-out>Violated as expected:
a and b both say that they are chosen; Redis had lost the lock. (lock-lost, seed 0)
baton replay reports/nitro/cases/sql-rollback-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="sql-rollback">
            <system-out>Violated as expected:
Submission 0 was acknowledged at index 1, but a stores submission 2 there. (replaced-after-redis-loss, seed 0)
baton replay reports/nitro/cases/sql-rollback-no-lost-message-0.toml</system-out>
        </testcase>
        <testcase name="agreement" classname="sql-rollback">
            <system-out>Violated as expected:
The logs fork at index 1: a stores submission 2, against submission 0 on b. (fork-after-redis-loss, seed 0)
baton replay reports/nitro/cases/sql-rollback-agreement-0.toml</system-out>
        </testcase>
        <testcase name="single-writer" classname="sql-rollback"/>
        <testcase name="only-submitted" classname="sql-rollback"/>
        <testcase name="delayed-order" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="sql-rollback"/>
        <testcase name="budget" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sql-rollback">
            <system-out>Violated as expected:
A client heard that SQL write 12 took effect at index 5, but the live view of b lacks it. (lost, seed 0)
baton replay reports/nitro/cases/sql-rollback-sql-exactly-once-0.toml</system-out>
        </testcase>
        <testcase name="sql-convergence" classname="sql-rollback">
            <system-out>Violated as expected:
At 10 messages, the live view of b holds write 3 where a held write 4. (replicas-diverge, seed 0)
baton replay reports/nitro/cases/sql-rollback-sql-convergence-0.toml</system-out>
        </testcase>
        <testcase name="timely-answer" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="sql-rollback"/>
        <testcase name="steady-lead" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="sql-rollback"/>
        <testcase name="no-livelock" classname="sql-rollback"/>
        <testcase name="deterministic" classname="sql-rollback"/>
    </testsuite>
    <testsuite name="switch-alias" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="switch-alias">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had been released. (lock-released, seed 0)
baton replay reports/nitro/cases/switch-alias-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="switch-alias"/>
        <testcase name="agreement" classname="switch-alias"/>
        <testcase name="single-writer" classname="switch-alias"/>
        <testcase name="only-submitted" classname="switch-alias"/>
        <testcase name="delayed-order" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="switch-alias"/>
        <testcase name="budget" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="switch-alias"/>
        <testcase name="steady-lead" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="switch-alias"/>
        <testcase name="no-livelock" classname="switch-alias"/>
        <testcase name="deterministic" classname="switch-alias"/>
    </testsuite>
    <testsuite name="switch-fork" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="switch-fork">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had been released. (lock-released, seed 2)
baton replay reports/nitro/cases/switch-fork-single-chosen-2.toml
a and b both say that they are chosen; Redis had lost the lock. (lock-lost, seed 0)
baton replay reports/nitro/cases/switch-fork-single-chosen-0.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="switch-fork">
            <system-out>Violated as expected:
Submission 170 was acknowledged at index 161, but b stores submission 184 there. (replaced-after-redis-switch, seed 1)
baton replay reports/nitro/cases/switch-fork-no-lost-message-1.toml</system-out>
        </testcase>
        <testcase name="agreement" classname="switch-fork">
            <system-out>Violated as expected:
The logs fork at index 161: b stores submission 184, against submission 170 on a. (fork-after-redis-switch, seed 1)
baton replay reports/nitro/cases/switch-fork-agreement-1.toml</system-out>
        </testcase>
        <testcase name="single-writer" classname="switch-fork"/>
        <testcase name="only-submitted" classname="switch-fork"/>
        <testcase name="delayed-order" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="switch-fork"/>
        <testcase name="budget" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="switch-fork"/>
        <testcase name="steady-lead" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="switch-fork"/>
        <testcase name="no-livelock" classname="switch-fork"/>
        <testcase name="deterministic" classname="switch-fork"/>
    </testsuite>
    <testsuite name="unsigned-accepted" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="unsigned-accepted">
            <system-out>Violated as expected:
a and b both say that they are chosen; the lock had been released. (lock-released, seed 2)
baton replay reports/nitro/cases/unsigned-accepted-single-chosen-2.toml</system-out>
        </testcase>
        <testcase name="no-lost-message" classname="unsigned-accepted"/>
        <testcase name="agreement" classname="unsigned-accepted"/>
        <testcase name="single-writer" classname="unsigned-accepted"/>
        <testcase name="only-submitted" classname="unsigned-accepted">
            <system-out>Violated as expected:
b stores an unknown message at index 2, which nobody submitted. (never-submitted, seed 0)
baton replay reports/nitro/cases/unsigned-accepted-only-submitted-0.toml</system-out>
        </testcase>
        <testcase name="delayed-order" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="unsigned-accepted"/>
        <testcase name="budget" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="unsigned-accepted"/>
        <testcase name="steady-lead" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="unsigned-accepted"/>
        <testcase name="no-livelock" classname="unsigned-accepted"/>
        <testcase name="deterministic" classname="unsigned-accepted"/>
    </testsuite>
    <testsuite name="sweep-lone-commit" tests="19" skipped="9" errors="0" failures="2">
        <testcase name="single-chosen" classname="sweep-lone-commit">
            <failure message="a and a-twin-1 both say that they are chosen; they share a URL. (same-url, seed 66)">a and a-twin-1 both say that they are chosen; they share a URL. (same-url, seed 66)
baton replay reports/nitro/cases/sweep-lone-commit-single-chosen-66.toml</failure>
        </testcase>
        <testcase name="no-lost-message" classname="sweep-lone-commit"/>
        <testcase name="agreement" classname="sweep-lone-commit"/>
        <testcase name="single-writer" classname="sweep-lone-commit"/>
        <testcase name="only-submitted" classname="sweep-lone-commit"/>
        <testcase name="delayed-order" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="progress" classname="sweep-lone-commit">
            <failure message="Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; a healthy node is chosen but acknowledges nothing (a). (chosen-but-failing, seed 630)">Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; a healthy node is chosen but acknowledges nothing (a). (chosen-but-failing, seed 630)
baton replay reports/nitro/cases/sweep-lone-commit-progress-630.toml

Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; a healthy node is chosen but acknowledges nothing (a). (chosen-but-failing, seed 51)
baton replay reports/nitro/cases/sweep-lone-commit-progress-51.toml

Nothing is acknowledged for 121.8 s (the bound is 109.8 s) although Redis serves and a could lead; nobody takes the lock. (lock-not-taken, seed 34)
baton replay reports/nitro/cases/sweep-lone-commit-progress-34.toml</failure>
        </testcase>
        <testcase name="budget" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="sweep-lone-commit"/>
        <testcase name="steady-lead" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="tidy-redis" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-panic" classname="sweep-lone-commit"/>
        <testcase name="no-livelock" classname="sweep-lone-commit"/>
        <testcase name="deterministic" classname="sweep-lone-commit"/>
    </testsuite>
    <testsuite name="campaign" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="conclusive" classname="campaign"/>
    </testsuite>
</testsuites>
