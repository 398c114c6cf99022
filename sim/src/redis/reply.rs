//! Writes replies in the protocol version that a connection asked for.

use baton_engine::redis::resp::{write_bulk, write_header};

pub struct Reply<'a> {
    pub out: &'a mut Vec<u8>,
    pub resp3: bool,
}

impl Reply<'_> {
    #[inline]
    pub fn ok(&mut self) {
        self.out.extend_from_slice(b"+OK\r\n");
    }

    #[inline]
    pub fn queued(&mut self) {
        self.out.extend_from_slice(b"+QUEUED\r\n");
    }

    pub fn write_status(&mut self, status: &[u8]) {
        self.out.push(b'+');
        self.out.extend_from_slice(status);
        self.out.extend_from_slice(b"\r\n");
    }

    /// Line breaks become spaces, because errors quote what the client sent.
    #[cold]
    pub fn error(&mut self, parts: &[&[u8]]) {
        self.out.push(b'-');
        let text = parts.iter().copied().flatten();
        self.out.extend(text.map(|&byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { byte }));
        self.out.extend_from_slice(b"\r\n");
    }

    #[inline]
    pub fn integer(&mut self, number: impl itoa::Integer) {
        self.out.push(b':');
        self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        self.out.extend_from_slice(b"\r\n");
    }

    #[inline]
    pub fn bulk(&mut self, value: &[u8]) {
        write_bulk(self.out, &[value]);
    }

    #[inline]
    pub fn value(&mut self, value: Option<&[u8]>) {
        match value {
            Some(value) => self.bulk(value),
            None if self.resp3 => self.out.extend_from_slice(b"_\r\n"),
            None => self.out.extend_from_slice(b"$-1\r\n"),
        }
    }

    /// Text for people, which RESP3 marks as such.
    pub fn text(&mut self, parts: &[&[u8]]) {
        if !self.resp3 {
            return write_bulk(self.out, parts);
        }
        let start = self.out.len();
        write_bulk(self.out, &[b"txt:", &parts.concat()]);
        self.out[start] = b'=';
    }

    #[inline]
    pub fn array(&mut self, items: usize) {
        write_header(self.out, b'*', items);
    }

    /// Starts out-of-band data, which RESP2 sends as an array.
    pub fn write_push_header(&mut self, item_count: usize) {
        write_header(self.out, if self.resp3 { b'>' } else { b'*' }, item_count);
    }

    pub fn null_array(&mut self) {
        self.out.extend_from_slice(if self.resp3 { b"_\r\n" } else { b"*-1\r\n" });
    }

    pub fn map(&mut self, pairs: usize) {
        if self.resp3 { write_header(self.out, b'%', pairs) } else { self.array(2 * pairs) }
    }
}
