<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="baton" tests="799" failures="0" errors="0" time="208.531">
    <testsuite name="random" tests="19" skipped="1" errors="0" failures="0">
        <testcase name="single-chosen" classname="random"/>
        <testcase name="no-lost-message" classname="random"/>
        <testcase name="agreement" classname="random"/>
        <testcase name="single-writer" classname="random"/>
        <testcase name="only-submitted" classname="random"/>
        <testcase name="delayed-order" classname="random"/>
        <testcase name="safe-pruning" classname="random"/>
        <testcase name="progress" classname="random"/>
        <testcase name="budget" classname="random">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="random"/>
        <testcase name="sql-convergence" classname="random"/>
        <testcase name="timely-answer" classname="random"/>
        <testcase name="fit-leader" classname="random"/>
        <testcase name="steady-lead" classname="random"/>
        <testcase name="true-status" classname="random"/>
        <testcase name="tidy-redis" classname="random"/>
        <testcase name="no-panic" classname="random"/>
        <testcase name="no-livelock" classname="random"/>
        <testcase name="deterministic" classname="random"/>
    </testsuite>
    <testsuite name="sql" tests="19" skipped="1" errors="0" failures="0">
        <testcase name="single-chosen" classname="sql"/>
        <testcase name="no-lost-message" classname="sql"/>
        <testcase name="agreement" classname="sql"/>
        <testcase name="single-writer" classname="sql"/>
        <testcase name="only-submitted" classname="sql"/>
        <testcase name="delayed-order" classname="sql"/>
        <testcase name="safe-pruning" classname="sql"/>
        <testcase name="progress" classname="sql"/>
        <testcase name="budget" classname="sql">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sql"/>
        <testcase name="sql-convergence" classname="sql"/>
        <testcase name="timely-answer" classname="sql"/>
        <testcase name="fit-leader" classname="sql"/>
        <testcase name="steady-lead" classname="sql"/>
        <testcase name="true-status" classname="sql"/>
        <testcase name="tidy-redis" classname="sql"/>
        <testcase name="no-panic" classname="sql"/>
        <testcase name="no-livelock" classname="sql"/>
        <testcase name="deterministic" classname="sql"/>
    </testsuite>
    <testsuite name="calm" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="calm"/>
        <testcase name="agreement" classname="calm"/>
        <testcase name="single-writer" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="calm"/>
        <testcase name="progress" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="calm">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="calm"/>
        <testcase name="steady-lead" classname="calm"/>
        <testcase name="true-status" classname="calm"/>
        <testcase name="tidy-redis" classname="calm"/>
        <testcase name="no-panic" classname="calm"/>
        <testcase name="no-livelock" classname="calm"/>
        <testcase name="deterministic" classname="calm"/>
    </testsuite>
    <testsuite name="far-behind" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="far-behind"/>
        <testcase name="agreement" classname="far-behind"/>
        <testcase name="single-writer" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="far-behind"/>
        <testcase name="delayed-order" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="far-behind"/>
        <testcase name="progress" classname="far-behind"/>
        <testcase name="budget" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="far-behind">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="far-behind"/>
        <testcase name="steady-lead" classname="far-behind"/>
        <testcase name="true-status" classname="far-behind"/>
        <testcase name="tidy-redis" classname="far-behind"/>
        <testcase name="no-panic" classname="far-behind"/>
        <testcase name="no-livelock" classname="far-behind"/>
        <testcase name="deterministic" classname="far-behind"/>
    </testsuite>
    <testsuite name="hiccup" tests="19" skipped="6" errors="0" failures="0">
        <testcase name="single-chosen" classname="hiccup"/>
        <testcase name="no-lost-message" classname="hiccup"/>
        <testcase name="agreement" classname="hiccup"/>
        <testcase name="single-writer" classname="hiccup"/>
        <testcase name="only-submitted" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="hiccup"/>
        <testcase name="progress" classname="hiccup"/>
        <testcase name="budget" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="hiccup"/>
        <testcase name="fit-leader" classname="hiccup"/>
        <testcase name="steady-lead" classname="hiccup">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="hiccup"/>
        <testcase name="tidy-redis" classname="hiccup"/>
        <testcase name="no-panic" classname="hiccup"/>
        <testcase name="no-livelock" classname="hiccup"/>
        <testcase name="deterministic" classname="hiccup"/>
    </testsuite>
    <testsuite name="key-rotation" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="key-rotation"/>
        <testcase name="no-lost-message" classname="key-rotation"/>
        <testcase name="agreement" classname="key-rotation"/>
        <testcase name="single-writer" classname="key-rotation"/>
        <testcase name="only-submitted" classname="key-rotation"/>
        <testcase name="delayed-order" classname="key-rotation">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="key-rotation"/>
        <testcase name="progress" classname="key-rotation"/>
        <testcase name="budget" classname="key-rotation">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="key-rotation">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="key-rotation">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="key-rotation">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="key-rotation"/>
        <testcase name="steady-lead" classname="key-rotation"/>
        <testcase name="true-status" classname="key-rotation"/>
        <testcase name="tidy-redis" classname="key-rotation"/>
        <testcase name="no-panic" classname="key-rotation"/>
        <testcase name="no-livelock" classname="key-rotation"/>
        <testcase name="deterministic" classname="key-rotation"/>
    </testsuite>
    <testsuite name="leader-crash" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="leader-crash"/>
        <testcase name="no-lost-message" classname="leader-crash"/>
        <testcase name="agreement" classname="leader-crash"/>
        <testcase name="single-writer" classname="leader-crash"/>
        <testcase name="only-submitted" classname="leader-crash"/>
        <testcase name="delayed-order" classname="leader-crash">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="leader-crash"/>
        <testcase name="progress" classname="leader-crash"/>
        <testcase name="budget" classname="leader-crash">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="leader-crash">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="leader-crash">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="leader-crash"/>
        <testcase name="fit-leader" classname="leader-crash"/>
        <testcase name="steady-lead" classname="leader-crash">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="leader-crash"/>
        <testcase name="tidy-redis" classname="leader-crash"/>
        <testcase name="no-panic" classname="leader-crash"/>
        <testcase name="no-livelock" classname="leader-crash"/>
        <testcase name="deterministic" classname="leader-crash"/>
    </testsuite>
    <testsuite name="leader-cut-off" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="leader-cut-off"/>
        <testcase name="no-lost-message" classname="leader-cut-off"/>
        <testcase name="agreement" classname="leader-cut-off"/>
        <testcase name="single-writer" classname="leader-cut-off"/>
        <testcase name="only-submitted" classname="leader-cut-off"/>
        <testcase name="delayed-order" classname="leader-cut-off">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="leader-cut-off"/>
        <testcase name="progress" classname="leader-cut-off"/>
        <testcase name="budget" classname="leader-cut-off">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="leader-cut-off">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="leader-cut-off">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="leader-cut-off"/>
        <testcase name="fit-leader" classname="leader-cut-off"/>
        <testcase name="steady-lead" classname="leader-cut-off">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="leader-cut-off"/>
        <testcase name="tidy-redis" classname="leader-cut-off"/>
        <testcase name="no-panic" classname="leader-cut-off"/>
        <testcase name="no-livelock" classname="leader-cut-off"/>
        <testcase name="deterministic" classname="leader-cut-off"/>
    </testsuite>
    <testsuite name="leader-pause" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="leader-pause"/>
        <testcase name="no-lost-message" classname="leader-pause"/>
        <testcase name="agreement" classname="leader-pause"/>
        <testcase name="single-writer" classname="leader-pause"/>
        <testcase name="only-submitted" classname="leader-pause"/>
        <testcase name="delayed-order" classname="leader-pause">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="leader-pause"/>
        <testcase name="progress" classname="leader-pause"/>
        <testcase name="budget" classname="leader-pause">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="leader-pause">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="leader-pause">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="leader-pause"/>
        <testcase name="fit-leader" classname="leader-pause"/>
        <testcase name="steady-lead" classname="leader-pause">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="leader-pause"/>
        <testcase name="tidy-redis" classname="leader-pause"/>
        <testcase name="no-panic" classname="leader-pause"/>
        <testcase name="no-livelock" classname="leader-pause"/>
        <testcase name="deterministic" classname="leader-pause"/>
    </testsuite>
    <testsuite name="patience-returns" tests="19" skipped="8" errors="0" failures="0">
        <testcase name="single-chosen" classname="patience-returns"/>
        <testcase name="no-lost-message" classname="patience-returns"/>
        <testcase name="agreement" classname="patience-returns"/>
        <testcase name="single-writer" classname="patience-returns"/>
        <testcase name="only-submitted" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="patience-returns"/>
        <testcase name="progress" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="patience-returns"/>
        <testcase name="steady-lead" classname="patience-returns">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="patience-returns"/>
        <testcase name="tidy-redis" classname="patience-returns"/>
        <testcase name="no-panic" classname="patience-returns"/>
        <testcase name="no-livelock" classname="patience-returns"/>
        <testcase name="deterministic" classname="patience-returns"/>
    </testsuite>
    <testsuite name="planned-handoff" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="planned-handoff"/>
        <testcase name="no-lost-message" classname="planned-handoff"/>
        <testcase name="agreement" classname="planned-handoff"/>
        <testcase name="single-writer" classname="planned-handoff"/>
        <testcase name="only-submitted" classname="planned-handoff"/>
        <testcase name="delayed-order" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="planned-handoff"/>
        <testcase name="progress" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="planned-handoff"/>
        <testcase name="steady-lead" classname="planned-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="planned-handoff"/>
        <testcase name="tidy-redis" classname="planned-handoff"/>
        <testcase name="no-panic" classname="planned-handoff"/>
        <testcase name="no-livelock" classname="planned-handoff"/>
        <testcase name="deterministic" classname="planned-handoff"/>
    </testsuite>
    <testsuite name="redis-refuses" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="redis-refuses"/>
        <testcase name="agreement" classname="redis-refuses"/>
        <testcase name="single-writer" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-refuses"/>
        <testcase name="progress" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="redis-refuses"/>
        <testcase name="sql-exactly-once" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="redis-refuses"/>
        <testcase name="steady-lead" classname="redis-refuses">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="redis-refuses"/>
        <testcase name="tidy-redis" classname="redis-refuses"/>
        <testcase name="no-panic" classname="redis-refuses"/>
        <testcase name="no-livelock" classname="redis-refuses"/>
        <testcase name="deterministic" classname="redis-refuses"/>
    </testsuite>
    <testsuite name="redis-restart" tests="19" skipped="8" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="redis-restart"/>
        <testcase name="agreement" classname="redis-restart"/>
        <testcase name="single-writer" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-restart"/>
        <testcase name="progress" classname="redis-restart"/>
        <testcase name="budget" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-restart"/>
        <testcase name="fit-leader" classname="redis-restart"/>
        <testcase name="steady-lead" classname="redis-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="redis-restart"/>
        <testcase name="tidy-redis" classname="redis-restart"/>
        <testcase name="no-panic" classname="redis-restart"/>
        <testcase name="no-livelock" classname="redis-restart"/>
        <testcase name="deterministic" classname="redis-restart"/>
    </testsuite>
    <testsuite name="redis-split" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-split"/>
        <testcase name="no-lost-message" classname="redis-split"/>
        <testcase name="agreement" classname="redis-split"/>
        <testcase name="single-writer" classname="redis-split"/>
        <testcase name="only-submitted" classname="redis-split"/>
        <testcase name="delayed-order" classname="redis-split">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-split"/>
        <testcase name="progress" classname="redis-split"/>
        <testcase name="budget" classname="redis-split">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-split">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-split">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-split"/>
        <testcase name="fit-leader" classname="redis-split"/>
        <testcase name="steady-lead" classname="redis-split">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="redis-split"/>
        <testcase name="tidy-redis" classname="redis-split"/>
        <testcase name="no-panic" classname="redis-split"/>
        <testcase name="no-livelock" classname="redis-split"/>
        <testcase name="deterministic" classname="redis-split"/>
    </testsuite>
    <testsuite name="redis-switch" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-switch"/>
        <testcase name="no-lost-message" classname="redis-switch"/>
        <testcase name="agreement" classname="redis-switch"/>
        <testcase name="single-writer" classname="redis-switch"/>
        <testcase name="only-submitted" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-switch"/>
        <testcase name="progress" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="redis-switch"/>
        <testcase name="steady-lead" classname="redis-switch"/>
        <testcase name="true-status" classname="redis-switch"/>
        <testcase name="tidy-redis" classname="redis-switch"/>
        <testcase name="no-panic" classname="redis-switch"/>
        <testcase name="no-livelock" classname="redis-switch"/>
        <testcase name="deterministic" classname="redis-switch"/>
    </testsuite>
    <testsuite name="replace-member" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="replace-member"/>
        <testcase name="no-lost-message" classname="replace-member"/>
        <testcase name="agreement" classname="replace-member"/>
        <testcase name="single-writer" classname="replace-member"/>
        <testcase name="only-submitted" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="replace-member"/>
        <testcase name="progress" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="budget" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="replace-member">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="replace-member"/>
        <testcase name="steady-lead" classname="replace-member"/>
        <testcase name="true-status" classname="replace-member"/>
        <testcase name="tidy-redis" classname="replace-member"/>
        <testcase name="no-panic" classname="replace-member"/>
        <testcase name="no-livelock" classname="replace-member"/>
        <testcase name="deterministic" classname="replace-member"/>
    </testsuite>
    <testsuite name="rolling-restart" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="rolling-restart"/>
        <testcase name="no-lost-message" classname="rolling-restart"/>
        <testcase name="agreement" classname="rolling-restart"/>
        <testcase name="single-writer" classname="rolling-restart"/>
        <testcase name="only-submitted" classname="rolling-restart"/>
        <testcase name="delayed-order" classname="rolling-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="rolling-restart"/>
        <testcase name="progress" classname="rolling-restart"/>
        <testcase name="budget" classname="rolling-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="rolling-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="rolling-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="rolling-restart">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="fit-leader" classname="rolling-restart"/>
        <testcase name="steady-lead" classname="rolling-restart"/>
        <testcase name="true-status" classname="rolling-restart"/>
        <testcase name="tidy-redis" classname="rolling-restart"/>
        <testcase name="no-panic" classname="rolling-restart"/>
        <testcase name="no-livelock" classname="rolling-restart"/>
        <testcase name="deterministic" classname="rolling-restart"/>
    </testsuite>
    <testsuite name="wrong-clocks" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="wrong-clocks"/>
        <testcase name="no-lost-message" classname="wrong-clocks"/>
        <testcase name="agreement" classname="wrong-clocks"/>
        <testcase name="single-writer" classname="wrong-clocks"/>
        <testcase name="only-submitted" classname="wrong-clocks"/>
        <testcase name="delayed-order" classname="wrong-clocks">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="wrong-clocks"/>
        <testcase name="progress" classname="wrong-clocks"/>
        <testcase name="budget" classname="wrong-clocks">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="wrong-clocks">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="wrong-clocks">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="wrong-clocks"/>
        <testcase name="fit-leader" classname="wrong-clocks"/>
        <testcase name="steady-lead" classname="wrong-clocks">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="wrong-clocks"/>
        <testcase name="tidy-redis" classname="wrong-clocks"/>
        <testcase name="no-panic" classname="wrong-clocks"/>
        <testcase name="no-livelock" classname="wrong-clocks"/>
        <testcase name="deterministic" classname="wrong-clocks"/>
    </testsuite>
    <testsuite name="avoid-ignored" tests="19" skipped="8" errors="0" failures="0">
        <testcase name="single-chosen" classname="avoid-ignored"/>
        <testcase name="no-lost-message" classname="avoid-ignored"/>
        <testcase name="agreement" classname="avoid-ignored"/>
        <testcase name="single-writer" classname="avoid-ignored"/>
        <testcase name="only-submitted" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="avoid-ignored"/>
        <testcase name="progress" classname="avoid-ignored">
            <skipped message="not exercised"/>
        </testcase>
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
        <testcase name="true-status" classname="avoid-ignored"/>
        <testcase name="tidy-redis" classname="avoid-ignored"/>
        <testcase name="no-panic" classname="avoid-ignored"/>
        <testcase name="no-livelock" classname="avoid-ignored"/>
        <testcase name="deterministic" classname="avoid-ignored"/>
    </testsuite>
    <testsuite name="clock-skew" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="clock-skew"/>
        <testcase name="no-lost-message" classname="clock-skew"/>
        <testcase name="agreement" classname="clock-skew"/>
        <testcase name="single-writer" classname="clock-skew"/>
        <testcase name="only-submitted" classname="clock-skew"/>
        <testcase name="delayed-order" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="clock-skew"/>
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
        <testcase name="timely-answer" classname="clock-skew"/>
        <testcase name="fit-leader" classname="clock-skew"/>
        <testcase name="steady-lead" classname="clock-skew">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="clock-skew"/>
        <testcase name="tidy-redis" classname="clock-skew"/>
        <testcase name="no-panic" classname="clock-skew"/>
        <testcase name="no-livelock" classname="clock-skew"/>
        <testcase name="deterministic" classname="clock-skew"/>
    </testsuite>
    <testsuite name="dead-successor" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="dead-successor"/>
        <testcase name="no-lost-message" classname="dead-successor"/>
        <testcase name="agreement" classname="dead-successor"/>
        <testcase name="single-writer" classname="dead-successor"/>
        <testcase name="only-submitted" classname="dead-successor"/>
        <testcase name="delayed-order" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="dead-successor"/>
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
        <testcase name="timely-answer" classname="dead-successor"/>
        <testcase name="fit-leader" classname="dead-successor"/>
        <testcase name="steady-lead" classname="dead-successor">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="dead-successor"/>
        <testcase name="tidy-redis" classname="dead-successor"/>
        <testcase name="no-panic" classname="dead-successor"/>
        <testcase name="no-livelock" classname="dead-successor"/>
        <testcase name="deterministic" classname="dead-successor"/>
    </testsuite>
    <testsuite name="handoff-race" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="handoff-race"/>
        <testcase name="no-lost-message" classname="handoff-race"/>
        <testcase name="agreement" classname="handoff-race"/>
        <testcase name="single-writer" classname="handoff-race"/>
        <testcase name="only-submitted" classname="handoff-race"/>
        <testcase name="delayed-order" classname="handoff-race">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="handoff-race"/>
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
        <testcase name="true-status" classname="handoff-race"/>
        <testcase name="tidy-redis" classname="handoff-race"/>
        <testcase name="no-panic" classname="handoff-race"/>
        <testcase name="no-livelock" classname="handoff-race"/>
        <testcase name="deterministic" classname="handoff-race"/>
    </testsuite>
    <testsuite name="invalidate-stalls" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="invalidate-stalls"/>
        <testcase name="no-lost-message" classname="invalidate-stalls"/>
        <testcase name="agreement" classname="invalidate-stalls"/>
        <testcase name="single-writer" classname="invalidate-stalls"/>
        <testcase name="only-submitted" classname="invalidate-stalls"/>
        <testcase name="delayed-order" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="invalidate-stalls"/>
        <testcase name="progress" classname="invalidate-stalls"/>
        <testcase name="budget" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="invalidate-stalls"/>
        <testcase name="fit-leader" classname="invalidate-stalls"/>
        <testcase name="steady-lead" classname="invalidate-stalls">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="invalidate-stalls"/>
        <testcase name="tidy-redis" classname="invalidate-stalls"/>
        <testcase name="no-panic" classname="invalidate-stalls"/>
        <testcase name="no-livelock" classname="invalidate-stalls"/>
        <testcase name="deterministic" classname="invalidate-stalls"/>
    </testsuite>
    <testsuite name="late-write" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="late-write"/>
        <testcase name="no-lost-message" classname="late-write"/>
        <testcase name="agreement" classname="late-write"/>
        <testcase name="single-writer" classname="late-write"/>
        <testcase name="only-submitted" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="late-write">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="late-write"/>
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
        <testcase name="timely-answer" classname="late-write"/>
        <testcase name="fit-leader" classname="late-write"/>
        <testcase name="steady-lead" classname="late-write"/>
        <testcase name="true-status" classname="late-write"/>
        <testcase name="tidy-redis" classname="late-write"/>
        <testcase name="no-panic" classname="late-write"/>
        <testcase name="no-livelock" classname="late-write"/>
        <testcase name="deterministic" classname="late-write"/>
    </testsuite>
    <testsuite name="lost-reply-with-follower" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="lost-reply-with-follower"/>
        <testcase name="agreement" classname="lost-reply-with-follower"/>
        <testcase name="single-writer" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="lost-reply-with-follower"/>
        <testcase name="progress" classname="lost-reply-with-follower">
            <skipped message="not exercised"/>
        </testcase>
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
        <testcase name="steady-lead" classname="lost-reply-with-follower"/>
        <testcase name="true-status" classname="lost-reply-with-follower"/>
        <testcase name="tidy-redis" classname="lost-reply-with-follower"/>
        <testcase name="no-panic" classname="lost-reply-with-follower"/>
        <testcase name="no-livelock" classname="lost-reply-with-follower"/>
        <testcase name="deterministic" classname="lost-reply-with-follower"/>
    </testsuite>
    <testsuite name="lost-reply" tests="19" skipped="11" errors="0" failures="0">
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
        <testcase name="only-submitted" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="lost-reply">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="lost-reply"/>
        <testcase name="progress" classname="lost-reply">
            <skipped message="not exercised"/>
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
        <testcase name="steady-lead" classname="lost-reply"/>
        <testcase name="true-status" classname="lost-reply"/>
        <testcase name="tidy-redis" classname="lost-reply"/>
        <testcase name="no-panic" classname="lost-reply"/>
        <testcase name="no-livelock" classname="lost-reply"/>
        <testcase name="deterministic" classname="lost-reply"/>
    </testsuite>
    <testsuite name="prune-past-count" tests="19" skipped="10" errors="0" failures="0">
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
        <testcase name="safe-pruning" classname="prune-past-count"/>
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
        <testcase name="true-status" classname="prune-past-count"/>
        <testcase name="tidy-redis" classname="prune-past-count"/>
        <testcase name="no-panic" classname="prune-past-count"/>
        <testcase name="no-livelock" classname="prune-past-count"/>
        <testcase name="deterministic" classname="prune-past-count"/>
    </testsuite>
    <testsuite name="redis-gap" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-gap"/>
        <testcase name="no-lost-message" classname="redis-gap"/>
        <testcase name="agreement" classname="redis-gap"/>
        <testcase name="single-writer" classname="redis-gap"/>
        <testcase name="only-submitted" classname="redis-gap"/>
        <testcase name="delayed-order" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-gap"/>
        <testcase name="progress" classname="redis-gap"/>
        <testcase name="budget" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="redis-gap">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="redis-gap"/>
        <testcase name="fit-leader" classname="redis-gap"/>
        <testcase name="steady-lead" classname="redis-gap"/>
        <testcase name="true-status" classname="redis-gap"/>
        <testcase name="tidy-redis" classname="redis-gap"/>
        <testcase name="no-panic" classname="redis-gap"/>
        <testcase name="no-livelock" classname="redis-gap"/>
        <testcase name="deterministic" classname="redis-gap"/>
    </testsuite>
    <testsuite name="redis-rollback" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="redis-rollback"/>
        <testcase name="no-lost-message" classname="redis-rollback"/>
        <testcase name="agreement" classname="redis-rollback"/>
        <testcase name="single-writer" classname="redis-rollback"/>
        <testcase name="only-submitted" classname="redis-rollback"/>
        <testcase name="delayed-order" classname="redis-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="redis-rollback"/>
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
        <testcase name="timely-answer" classname="redis-rollback"/>
        <testcase name="fit-leader" classname="redis-rollback"/>
        <testcase name="steady-lead" classname="redis-rollback"/>
        <testcase name="true-status" classname="redis-rollback"/>
        <testcase name="tidy-redis" classname="redis-rollback"/>
        <testcase name="no-panic" classname="redis-rollback"/>
        <testcase name="no-livelock" classname="redis-rollback"/>
        <testcase name="deterministic" classname="redis-rollback"/>
    </testsuite>
    <testsuite name="same-url" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="same-url"/>
        <testcase name="agreement" classname="same-url"/>
        <testcase name="single-writer" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="same-url"/>
        <testcase name="delayed-order" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="same-url"/>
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
        <testcase name="timely-answer" classname="same-url"/>
        <testcase name="fit-leader" classname="same-url"/>
        <testcase name="steady-lead" classname="same-url">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="same-url"/>
        <testcase name="tidy-redis" classname="same-url"/>
        <testcase name="no-panic" classname="same-url"/>
        <testcase name="no-livelock" classname="same-url"/>
        <testcase name="deterministic" classname="same-url"/>
    </testsuite>
    <testsuite name="sql-rollback" tests="19" skipped="2" errors="0" failures="0">
        <testcase name="single-chosen" classname="sql-rollback"/>
        <testcase name="no-lost-message" classname="sql-rollback"/>
        <testcase name="agreement" classname="sql-rollback"/>
        <testcase name="single-writer" classname="sql-rollback"/>
        <testcase name="only-submitted" classname="sql-rollback"/>
        <testcase name="delayed-order" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sql-rollback"/>
        <testcase name="progress" classname="sql-rollback"/>
        <testcase name="budget" classname="sql-rollback">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sql-rollback"/>
        <testcase name="sql-convergence" classname="sql-rollback"/>
        <testcase name="timely-answer" classname="sql-rollback"/>
        <testcase name="fit-leader" classname="sql-rollback"/>
        <testcase name="steady-lead" classname="sql-rollback"/>
        <testcase name="true-status" classname="sql-rollback"/>
        <testcase name="tidy-redis" classname="sql-rollback"/>
        <testcase name="no-panic" classname="sql-rollback"/>
        <testcase name="no-livelock" classname="sql-rollback"/>
        <testcase name="deterministic" classname="sql-rollback"/>
    </testsuite>
    <testsuite name="switch-alias" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="switch-alias"/>
        <testcase name="no-lost-message" classname="switch-alias"/>
        <testcase name="agreement" classname="switch-alias"/>
        <testcase name="single-writer" classname="switch-alias"/>
        <testcase name="only-submitted" classname="switch-alias"/>
        <testcase name="delayed-order" classname="switch-alias">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="switch-alias"/>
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
        <testcase name="timely-answer" classname="switch-alias"/>
        <testcase name="fit-leader" classname="switch-alias"/>
        <testcase name="steady-lead" classname="switch-alias"/>
        <testcase name="true-status" classname="switch-alias"/>
        <testcase name="tidy-redis" classname="switch-alias"/>
        <testcase name="no-panic" classname="switch-alias"/>
        <testcase name="no-livelock" classname="switch-alias"/>
        <testcase name="deterministic" classname="switch-alias"/>
    </testsuite>
    <testsuite name="switch-fork" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="switch-fork"/>
        <testcase name="no-lost-message" classname="switch-fork"/>
        <testcase name="agreement" classname="switch-fork"/>
        <testcase name="single-writer" classname="switch-fork"/>
        <testcase name="only-submitted" classname="switch-fork"/>
        <testcase name="delayed-order" classname="switch-fork">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="switch-fork"/>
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
        <testcase name="timely-answer" classname="switch-fork"/>
        <testcase name="fit-leader" classname="switch-fork"/>
        <testcase name="steady-lead" classname="switch-fork"/>
        <testcase name="true-status" classname="switch-fork"/>
        <testcase name="tidy-redis" classname="switch-fork"/>
        <testcase name="no-panic" classname="switch-fork"/>
        <testcase name="no-livelock" classname="switch-fork"/>
        <testcase name="deterministic" classname="switch-fork"/>
    </testsuite>
    <testsuite name="unsigned-accepted" tests="19" skipped="9" errors="0" failures="0">
        <testcase name="single-chosen" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="unsigned-accepted"/>
        <testcase name="agreement" classname="unsigned-accepted"/>
        <testcase name="single-writer" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="delayed-order" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="unsigned-accepted"/>
        <testcase name="progress" classname="unsigned-accepted">
            <skipped message="not exercised"/>
        </testcase>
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
        <testcase name="steady-lead" classname="unsigned-accepted"/>
        <testcase name="true-status" classname="unsigned-accepted"/>
        <testcase name="tidy-redis" classname="unsigned-accepted"/>
        <testcase name="no-panic" classname="unsigned-accepted"/>
        <testcase name="no-livelock" classname="unsigned-accepted"/>
        <testcase name="deterministic" classname="unsigned-accepted"/>
    </testsuite>
    <testsuite name="sweep-commit" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-commit"/>
        <testcase name="no-lost-message" classname="sweep-commit"/>
        <testcase name="agreement" classname="sweep-commit"/>
        <testcase name="single-writer" classname="sweep-commit"/>
        <testcase name="only-submitted" classname="sweep-commit"/>
        <testcase name="delayed-order" classname="sweep-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-commit"/>
        <testcase name="progress" classname="sweep-commit"/>
        <testcase name="budget" classname="sweep-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-commit"/>
        <testcase name="fit-leader" classname="sweep-commit"/>
        <testcase name="steady-lead" classname="sweep-commit"/>
        <testcase name="true-status" classname="sweep-commit"/>
        <testcase name="tidy-redis" classname="sweep-commit"/>
        <testcase name="no-panic" classname="sweep-commit"/>
        <testcase name="no-livelock" classname="sweep-commit"/>
        <testcase name="deterministic" classname="sweep-commit"/>
    </testsuite>
    <testsuite name="sweep-lone-commit" tests="19" skipped="6" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="sweep-lone-commit"/>
        <testcase name="agreement" classname="sweep-lone-commit"/>
        <testcase name="single-writer" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="sweep-lone-commit"/>
        <testcase name="delayed-order" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-lone-commit"/>
        <testcase name="progress" classname="sweep-lone-commit"/>
        <testcase name="budget" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-lone-commit">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-lone-commit"/>
        <testcase name="fit-leader" classname="sweep-lone-commit"/>
        <testcase name="steady-lead" classname="sweep-lone-commit"/>
        <testcase name="true-status" classname="sweep-lone-commit"/>
        <testcase name="tidy-redis" classname="sweep-lone-commit"/>
        <testcase name="no-panic" classname="sweep-lone-commit"/>
        <testcase name="no-livelock" classname="sweep-lone-commit"/>
        <testcase name="deterministic" classname="sweep-lone-commit"/>
    </testsuite>
    <testsuite name="sweep-handoff" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-handoff"/>
        <testcase name="no-lost-message" classname="sweep-handoff"/>
        <testcase name="agreement" classname="sweep-handoff"/>
        <testcase name="single-writer" classname="sweep-handoff"/>
        <testcase name="only-submitted" classname="sweep-handoff"/>
        <testcase name="delayed-order" classname="sweep-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-handoff"/>
        <testcase name="progress" classname="sweep-handoff"/>
        <testcase name="budget" classname="sweep-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-handoff">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-handoff"/>
        <testcase name="fit-leader" classname="sweep-handoff"/>
        <testcase name="steady-lead" classname="sweep-handoff"/>
        <testcase name="true-status" classname="sweep-handoff"/>
        <testcase name="tidy-redis" classname="sweep-handoff"/>
        <testcase name="no-panic" classname="sweep-handoff"/>
        <testcase name="no-livelock" classname="sweep-handoff"/>
        <testcase name="deterministic" classname="sweep-handoff"/>
    </testsuite>
    <testsuite name="sweep-takeover" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-takeover"/>
        <testcase name="no-lost-message" classname="sweep-takeover"/>
        <testcase name="agreement" classname="sweep-takeover"/>
        <testcase name="single-writer" classname="sweep-takeover"/>
        <testcase name="only-submitted" classname="sweep-takeover"/>
        <testcase name="delayed-order" classname="sweep-takeover">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-takeover"/>
        <testcase name="progress" classname="sweep-takeover"/>
        <testcase name="budget" classname="sweep-takeover">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-takeover">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-takeover">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-takeover"/>
        <testcase name="fit-leader" classname="sweep-takeover"/>
        <testcase name="steady-lead" classname="sweep-takeover"/>
        <testcase name="true-status" classname="sweep-takeover"/>
        <testcase name="tidy-redis" classname="sweep-takeover"/>
        <testcase name="no-panic" classname="sweep-takeover"/>
        <testcase name="no-livelock" classname="sweep-takeover"/>
        <testcase name="deterministic" classname="sweep-takeover"/>
    </testsuite>
    <testsuite name="sweep-recovery" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-recovery"/>
        <testcase name="no-lost-message" classname="sweep-recovery"/>
        <testcase name="agreement" classname="sweep-recovery"/>
        <testcase name="single-writer" classname="sweep-recovery"/>
        <testcase name="only-submitted" classname="sweep-recovery"/>
        <testcase name="delayed-order" classname="sweep-recovery">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-recovery"/>
        <testcase name="progress" classname="sweep-recovery"/>
        <testcase name="budget" classname="sweep-recovery">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-recovery">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-recovery">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-recovery"/>
        <testcase name="fit-leader" classname="sweep-recovery"/>
        <testcase name="steady-lead" classname="sweep-recovery"/>
        <testcase name="true-status" classname="sweep-recovery"/>
        <testcase name="tidy-redis" classname="sweep-recovery"/>
        <testcase name="no-panic" classname="sweep-recovery"/>
        <testcase name="no-livelock" classname="sweep-recovery"/>
        <testcase name="deterministic" classname="sweep-recovery"/>
    </testsuite>
    <testsuite name="sweep-switch" tests="19" skipped="4" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-switch"/>
        <testcase name="no-lost-message" classname="sweep-switch"/>
        <testcase name="agreement" classname="sweep-switch"/>
        <testcase name="single-writer" classname="sweep-switch"/>
        <testcase name="only-submitted" classname="sweep-switch"/>
        <testcase name="delayed-order" classname="sweep-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-switch"/>
        <testcase name="progress" classname="sweep-switch"/>
        <testcase name="budget" classname="sweep-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-switch">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-switch"/>
        <testcase name="fit-leader" classname="sweep-switch"/>
        <testcase name="steady-lead" classname="sweep-switch"/>
        <testcase name="true-status" classname="sweep-switch"/>
        <testcase name="tidy-redis" classname="sweep-switch"/>
        <testcase name="no-panic" classname="sweep-switch"/>
        <testcase name="no-livelock" classname="sweep-switch"/>
        <testcase name="deterministic" classname="sweep-switch"/>
    </testsuite>
    <testsuite name="sweep-commit-pairs" tests="19" skipped="5" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-commit-pairs"/>
        <testcase name="no-lost-message" classname="sweep-commit-pairs"/>
        <testcase name="agreement" classname="sweep-commit-pairs"/>
        <testcase name="single-writer" classname="sweep-commit-pairs"/>
        <testcase name="only-submitted" classname="sweep-commit-pairs"/>
        <testcase name="delayed-order" classname="sweep-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-commit-pairs"/>
        <testcase name="progress" classname="sweep-commit-pairs"/>
        <testcase name="budget" classname="sweep-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-commit-pairs"/>
        <testcase name="fit-leader" classname="sweep-commit-pairs"/>
        <testcase name="steady-lead" classname="sweep-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="sweep-commit-pairs"/>
        <testcase name="tidy-redis" classname="sweep-commit-pairs"/>
        <testcase name="no-panic" classname="sweep-commit-pairs"/>
        <testcase name="no-livelock" classname="sweep-commit-pairs"/>
        <testcase name="deterministic" classname="sweep-commit-pairs"/>
    </testsuite>
    <testsuite name="sweep-lone-commit-pairs" tests="19" skipped="7" errors="0" failures="0">
        <testcase name="single-chosen" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="no-lost-message" classname="sweep-lone-commit-pairs"/>
        <testcase name="agreement" classname="sweep-lone-commit-pairs"/>
        <testcase name="single-writer" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="only-submitted" classname="sweep-lone-commit-pairs"/>
        <testcase name="delayed-order" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="safe-pruning" classname="sweep-lone-commit-pairs"/>
        <testcase name="progress" classname="sweep-lone-commit-pairs"/>
        <testcase name="budget" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-exactly-once" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="sql-convergence" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="timely-answer" classname="sweep-lone-commit-pairs"/>
        <testcase name="fit-leader" classname="sweep-lone-commit-pairs"/>
        <testcase name="steady-lead" classname="sweep-lone-commit-pairs">
            <skipped message="not exercised"/>
        </testcase>
        <testcase name="true-status" classname="sweep-lone-commit-pairs"/>
        <testcase name="tidy-redis" classname="sweep-lone-commit-pairs"/>
        <testcase name="no-panic" classname="sweep-lone-commit-pairs"/>
        <testcase name="no-livelock" classname="sweep-lone-commit-pairs"/>
        <testcase name="deterministic" classname="sweep-lone-commit-pairs"/>
    </testsuite>
    <testsuite name="campaign" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="conclusive" classname="campaign"/>
    </testsuite>
</testsuites>
