//! How a node without a vote catches up.

use std::time::Duration;

use baton_sim::history::{Event, Keep, NodeId, Time};

use crate::nitro::play;
use crate::scenarios::plan_of;

#[test]
fn follower_that_reaches_no_peer_reads_a_long_gap_from_redis() {
    let plan = plan_of(
        "format = 1\nduration = '40s'
        cluster = { follow-only = ['d'], config = { msg-per-poll = 2, delete-finalized-msgs = false } }
        step = [
            { at = '1s', do = 'partition', node = 'd', from = ['a', 'b', 'c'] },
            { at = '1s', do = 'crash', node = 'd', for = '5s' },
            { at = '2s', do = 'submit', node = 'a', count = 100 },
        ]",
    );
    let stored_at = play(&plan, Keep::Events).events.iter().find_map(|(at, event)| match event {
        Event::Stored { node: NodeId(3), index, .. } if index.0 == 100 => Some(*at - Time::ZERO),
        _ => None,
    });
    assert!(stored_at.is_some_and(|at| at < Duration::from_secs(30)), "{stored_at:?}");
}
