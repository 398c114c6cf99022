//! The effects of single events at one node.

use super::model::Value;
use super::{collect_ids, from_millis};
use crate::*;

const LAST: LogPosition = LogPosition { term: Term(1), index: LogIndex(1) };

fn build_state() -> PersistentState<Value> {
    PersistentState::bootstrap_cluster(collect_ids(0..3))
}

fn start_node(state: PersistentState<Value>) -> Node<Value> {
    Node::new(NodeId(0), Config::default(), state, Monotonic(0)).unwrap()
}

/// Delivers `event` at `millis`, and returns the bodies of the messages sent.
fn exchange_messages(node: &mut Node<Value>, millis: u64, event: Event<Value>) -> Vec<MessageBody<Value>> {
    node.handle_event(Monotonic(0) + from_millis(millis), event);
    let effects = node.take_effects().into_iter();
    effects.filter_map(|effect| if let Effect::Send(message) = effect { Some(message.body) } else { None }).collect()
}

fn build_message(term: u64, body: MessageBody<Value>) -> Event<Value> {
    Event::Message(Message { from: NodeId(1), to: NodeId(0), term: Term(term), body })
}

fn build_vote_request(kind: VoteKind) -> Event<Value> {
    build_message(3, MessageBody::VoteRequest { kind, last: LAST })
}

fn build_append(entries: Vec<Entry<Value>>, heartbeat: Option<Heartbeat>) -> Event<Value> {
    let append = Append { previous: LAST, entries, commit_index: LogIndex(0), base: LogPosition::default(), heartbeat };
    build_message(2, MessageBody::Append(append))
}

fn build_no_op(index: u64) -> Entry<Value> {
    Entry { position: LogPosition { term: Term(2), index: LogIndex(index) }, data: EntryData::NoOp }
}

/// Sends a heartbeat with a timeout of `timeout_millis`, and returns the promised timeout in milliseconds.
fn exchange_heartbeat(node: &mut Node<Value>, millis: u64, timeout_millis: u64) -> u128 {
    let heartbeat = Heartbeat { sent_at: Monotonic(0), timeout: from_millis(timeout_millis) };
    match exchange_messages(node, millis, build_append(Vec::new(), Some(heartbeat)))[..] {
        [MessageBody::AppendResponse(response)] => response.heartbeat.unwrap().timeout.as_millis(),
        ref bodies => panic!("expected one response, got {bodies:?}"),
    }
}

#[test]
fn vote_is_sent_only_when_durable() {
    let node = &mut start_node(build_state());
    assert_eq!(exchange_messages(node, 0, build_vote_request(VoteKind::Election)), []);
    assert_eq!(exchange_messages(node, 0, build_vote_request(VoteKind::Election)), []);
    assert_eq!(exchange_messages(node, 0, Event::Persisted), [MessageBody::VoteGranted]);
}

#[test]
fn entry_is_acknowledged_only_when_durable() {
    let node = &mut start_node(build_state());
    assert_eq!(exchange_messages(node, 0, build_append(vec![build_no_op(2)], None)), []);
    let result = AppendResult::Accepted { received_index: LogIndex(2), durable_index: LogIndex(2) };
    let expected = MessageBody::AppendResponse(AppendResponse { result, heartbeat: None });
    assert_eq!(exchange_messages(node, 0, Event::Persisted), [expected]);
}

#[test]
fn heartbeat_response_promises_only_persisted_timeout() {
    let node = &mut start_node(build_state());
    assert_eq!(exchange_heartbeat(node, 0, 1_500), 0);
    exchange_messages(node, 0, Event::Persisted);
    assert_eq!(exchange_heartbeat(node, 100, 6_000), 1_500);
    exchange_messages(node, 100, Event::Persisted);
    assert_eq!(exchange_heartbeat(node, 200, 6_000), 6_000);

    // A write of the lower timeout is outstanding after this heartbeat, so a restart may read it.
    assert_eq!(exchange_heartbeat(node, 5_000, 1_500), 1_500);
    assert_eq!(exchange_heartbeat(node, 5_100, 6_000), 1_500);
}

#[test]
fn lower_timeout_shortens_neither_refusal_nor_persisted_timeout() {
    let node = &mut start_node(build_state());
    exchange_heartbeat(node, 0, 6_000);
    exchange_messages(node, 0, Event::Persisted);
    exchange_heartbeat(node, 100, 1_500);
    assert_eq!(exchange_heartbeat(node, 100, 3_000), 3_000);
    assert_eq!(exchange_messages(node, 5_999, build_vote_request(VoteKind::PreVote)), []);
    let expected = MessageBody::PreVoteGranted { request_term: Term(3) };
    assert_eq!(exchange_messages(node, 6_000, build_vote_request(VoteKind::PreVote)), [expected]);
}

#[test]
fn only_transfer_bypasses_refusal_after_restart() {
    let mut state = build_state();
    state.hard_state.election_timeout = from_millis(6_000);
    let node = &mut start_node(state);
    exchange_messages(node, 5_999, build_vote_request(VoteKind::Election));
    assert_eq!(node.get_term(), Term(1));
    exchange_messages(node, 5_999, build_vote_request(VoteKind::Transfer));
    assert_eq!(exchange_messages(node, 5_999, Event::Persisted), [MessageBody::VoteGranted]);
}

#[test]
fn early_timer_is_set_again() {
    let node = &mut start_node(build_state());
    exchange_messages(node, 0, build_message(1, MessageBody::TimeoutNow));
    exchange_messages(node, 0, Event::Persisted);
    node.handle_event(Monotonic(0) + from_millis(99), Event::Timer);
    assert_eq!(node.take_effects(), [Effect::SetTimer(Some(Monotonic(0) + from_millis(100)))]);
}

#[test]
fn non_contiguous_entries_are_ignored() {
    let node = &mut start_node(build_state());
    assert_eq!(exchange_messages(node, 0, build_append(vec![build_no_op(2), build_no_op(4)], None)), []);
    assert_eq!(node.get_last_position(), LAST);
}

#[test]
fn invalid_config_or_state_is_rejected_with_cause() {
    let get_error = |config, state| Node::<Value>::new(NodeId(0), config, state, Monotonic(0)).unwrap_err();
    let config = Config { max_batch_entries: 0, ..Config::default() };
    assert_eq!(get_error(config, build_state()), ConfigError::ZeroValue { field: "max_batch_entries" });
    let config = Config { heartbeat_interval: from_millis(1_000), ..Config::default() };
    let expected = "heartbeat_interval 1s exceeds a quarter of min_election_timeout 1.5s";
    assert_eq!(get_error(config, build_state()).to_string(), expected);

    let mut state = build_state();
    state.entries.push(build_no_op(2));
    assert!(matches!(get_error(Config::default(), state.clone()), ConfigError::TermBehindLog { .. }));
    state.entries.remove(0);
    assert!(matches!(get_error(Config::default(), state), ConfigError::NonContiguousLog { .. }));
}
