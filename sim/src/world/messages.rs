//! Makes every message of a run, and so knows where a stored one came from without parsing it.

use std::rc::Rc;

use baton_engine::log::{Entry, Index};
use baton_engine::time::Wall;
use baton_engine::wire::message::{self, Header, Incoming};
use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::history::{Message, Origin, SubmissionId};

/// A payload starts with a marker and its submission's number. A client's keeps them in the log.
const FROM_CLIENT: &[u8; 4] = b"sub:";
/// An application's is stored without them.
const FROM_APPLICATION: &[u8; 4] = b"app:";
const FROM_FOREIGN_CLUSTER: &[u8] = b"foreign:";
const LABEL_BYTES: usize = 8;

pub fn client_payload(id: SubmissionId, size: usize) -> Bytes {
    let mut payload = vec![b'.'; size.max(LABEL_BYTES)];
    payload[..4].copy_from_slice(FROM_CLIENT);
    payload[4..LABEL_BYTES].copy_from_slice(&id.0.to_be_bytes());
    payload.into()
}

pub fn application_payload(id: SubmissionId, content: &[u8]) -> Bytes {
    [FROM_APPLICATION, &id.0.to_be_bytes(), content].concat().into()
}

/// A stored message. Every log that holds it shares one copy.
pub struct Known {
    pub entry: Entry,
    pub message: Message,
}

#[derive(Default)]
pub struct Catalogue {
    /// By the hash of their JSON: where each came from, and its copy once a log holds it.
    messages: FxHashMap<u64, (Origin, Option<Rc<Known>>)>,
    bytes: usize,
    /// Whether this run generates another cluster's data, whose messages must differ from all of the main run's.
    pub is_foreign: bool,
}

impl Catalogue {
    #[inline]
    pub fn compose(&mut self, payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
        let labelled = |marker: &[u8]| {
            let (number, content) = payload.strip_prefix(marker)?.split_first_chunk()?;
            Some((SubmissionId(u32::from_be_bytes(*number)), content))
        };
        let (id, content) = match (labelled(FROM_CLIENT), labelled(FROM_APPLICATION)) {
            (Some((id, _)), _) => (id, payload),
            (_, Some(labelled)) => labelled,
            _ => return message::sequenced(payload, delayed_read, now),
        };
        let entry = match self.is_foreign {
            true => message::sequenced(&[FROM_FOREIGN_CLUSTER, content].concat(), delayed_read, now),
            false => message::sequenced(content, delayed_read, now),
        };
        if self.claim(&entry, Origin::Submission(id)) { entry } else { self.set_apart(&entry, id) }
    }

    /// Two submissions with the same content in the same second get different block numbers.
    #[cold]
    fn set_apart(&mut self, entry: &Entry, id: SubmissionId) -> Entry {
        let mut parsed = message::Message::from_json(&entry.json).expect("it was just composed");
        parsed.message.header.block_number = u64::from(id.0) + 1;
        let entry = parsed.to_entry();
        self.claim(&entry, Origin::Submission(id));
        entry
    }

    /// A deposit. The chain counts the init message as its first delayed message.
    pub fn delayed(&mut self, number: u32) -> Entry {
        let on_chain = u64::from(number) + 1;
        let header = Header {
            kind: Header::DEPOSIT,
            request_id: Some(on_chain.into()),
            base_fee_l1: Some(1.into()),
            ..Header::default()
        };
        let message = Incoming { header, l2_msg: Some(number.to_be_bytes().to_vec()), ..Incoming::default() };
        let entry = message::Message { message, delayed_messages_read: on_chain + 1 }.to_entry();
        self.claim(&entry, Origin::Delayed(number));
        entry
    }

    /// Learns the origin of a message that a real node made: Nitro's JSON, or any bytes that hold the payload.
    pub fn adopt(&mut self, entry: &Entry, index: Index) {
        let payload = message::payload(&entry.json);
        let content = payload.as_deref().unwrap_or(&entry.json);
        let label = memchr::memmem::find(content, FROM_CLIENT).map(|at| &content[at + FROM_CLIENT.len()..]);
        match label.and_then(<[u8]>::first_chunk) {
            Some(&number) => self.claim(entry, Origin::Submission(SubmissionId(u32::from_be_bytes(number)))),
            None => index == Index(0) && self.claim(entry, Origin::Init),
        };
    }

    /// False if these bytes already have another origin.
    #[inline]
    fn claim(&mut self, entry: &Entry, origin: Origin) -> bool {
        self.messages.entry(Message::hash_of(&entry.json)).or_insert((origin, None)).0 == origin
    }

    #[inline]
    pub fn identify(&mut self, entry: Entry) -> Rc<Known> {
        let hash = Message::hash_of(&entry.json);
        let (origin, copy) = self.messages.entry(hash).or_insert_with(|| (uncatalogued(&entry), None));
        if let Some(known) = copy.as_ref().filter(|known| known.entry.metadata == entry.metadata) {
            return Rc::clone(known);
        }
        self.bytes += size_of::<Known>() + entry.json.len() + entry.metadata.as_ref().map_or(0, Bytes::len);
        Rc::clone(copy.insert(Rc::new(Known { entry, message: Message { hash, origin: *origin } })))
    }

    /// About how much memory the stored messages take.
    pub fn bytes(&self) -> u64 {
        self.bytes as u64
    }
}

#[cold]
fn uncatalogued(entry: &Entry) -> Origin {
    if entry.json == message::init().json {
        Origin::Init
    } else if message::delayed_read(&entry.json).is_some_and(|read| entry.json == message::placeholder(read).json) {
        Origin::Placeholder
    } else {
        Origin::Unknown
    }
}
