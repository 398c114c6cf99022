//! Reads the saved state and the record of format 1. postcard is positional, so the unused fields must stay.

use std::sync::Arc;

use baton_consensus::NodeId;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::encoding::extract_value;
use super::{ClusterId, DecodeError, Member, PreviousCluster, Priorities};
use crate::log::{Count, Index};

pub(crate) const FORMAT: u8 = 1;

type FixedU64 = [u8; 8];
/// A number and a nonce.
type Epoch = (u64, FixedU64);
/// An epoch, and the number of membership changes in it.
type MembershipVersion = (Epoch, u64);
type Members = Vec<(FixedU64, Arc<str>)>;

#[derive(Deserialize)]
struct RawState {
    id: FixedU64,
    _promised_epoch: Epoch,
    version: MembershipVersion,
    members: Members,
    /// Memberships that may have taken effect without this node seeing it.
    proposals: Vec<(MembershipVersion, MembershipVersion, Members)>,
    list: Option<((Epoch, u64), Priorities)>,
    is_beside_nitro: bool,
    redis_switch: Option<u64>,
    halt: Option<(Index, Index)>,
}

#[derive(Deserialize)]
enum RawPhase {
    BesideNitro,
    Opening { _basis: MembershipVersion, _excused: Vec<FixedU64>, _invalidation: Option<(Index, bool)> },
    Running { _holder: RawHolder, _stamp: u64, count: Count, _other_counts: [Count; 4], _invalidated: Option<Index> },
}

#[derive(Deserialize)]
enum RawHolder {
    Released { _successor: Option<FixedU64> },
    Held { _member: FixedU64, _process: FixedU64, _lease_micros: u64, _is_yielding: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub epoch: u64,
    pub members: Vec<Member>,
    pub count: Option<Count>,
}

pub(crate) struct SavedState {
    pub node_id: NodeId,
    /// `None` if the node never saw an epoch, or last ran beside Nitro.
    pub previous: Option<PreviousCluster>,
    pub list: Priorities,
    pub redis_switch: Option<u64>,
    pub halted_at: Option<Index>,
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    postcard::from_bytes(extract_value(bytes, FORMAT)?).map_err(|_| DecodeError::Damaged)
}

fn convert_members(members: impl IntoIterator<Item = (FixedU64, Arc<str>)>) -> Vec<Member> {
    let mut members: Vec<_> = members.into_iter().map(|(id, url)| Member { id: convert_id(id), url }).collect();
    members.sort_by_key(|member| member.id);
    members.dedup_by_key(|member| member.id);
    members
}

fn convert_id(id: FixedU64) -> NodeId {
    NodeId(u64::from_be_bytes(id))
}

pub(super) fn decode_record(bytes: &[u8]) -> Result<super::Record, DecodeError> {
    let (((epoch, _), _), _server, phase, members): (MembershipVersion, [FixedU64; 2], RawPhase, Members) =
        decode(bytes)?;
    let count = match phase {
        RawPhase::BesideNitro => return Ok(super::Record::BesideNitro),
        RawPhase::Opening { .. } => None,
        RawPhase::Running { count, .. } => Some(count),
    };
    Ok(super::Record::Format1(Record { epoch, members: convert_members(members), count }))
}

pub(crate) fn decode_state(bytes: &[u8]) -> Result<SavedState, DecodeError> {
    let state: RawState = decode(bytes)?;
    let ((epoch, nonce), change_count) = state.version;
    let proposed = state.proposals.into_iter().flat_map(|(_, _, members)| members);
    let members = convert_members(state.members.into_iter().chain(proposed));
    let version = [epoch, u64::from_be_bytes(nonce), change_count];
    let previous = PreviousCluster { id: ClusterId::FORMAT_1, version, members };
    Ok(SavedState {
        node_id: convert_id(state.id),
        previous: (!state.is_beside_nitro && !previous.members.is_empty()).then_some(previous),
        list: state.list.map(|(_, list)| list).unwrap_or_default(),
        redis_switch: state.redis_switch,
        halted_at: state.halt.map(|(index, _)| index),
    })
}
