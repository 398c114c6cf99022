//! Reads the capture of what Nitro's Go code sent to a real server.

use baton_engine::time::Wall;

use super::rig::Words;
use crate::nitro::Version;

const CAPTURE: &str = include_str!("../../../tests/data/commands.txt");

pub struct Capture {
    pub urls: [String; 2],
    pub hmac_key: [u8; 32],
    pub steps: Vec<Step>,
}

pub struct Step {
    pub title: &'static str,
    /// The names of the commands in each round trip.
    pub round_trips: Vec<Vec<&'static str>>,
    /// Every command but CLIENT, which the server did not show.
    pub commands: Vec<Words>,
    pub began: Wall,
}

impl Capture {
    pub fn of(version: Version) -> Self {
        let part = CAPTURE.split("######## ").find(|part| part.starts_with(&format!("{version}:"))).unwrap();
        let mut sections = part.split("\n## ");
        let head = sections.next().unwrap();
        let word_after = |label| head.split_once(label).unwrap().1.split([',', '\n']).next().unwrap();
        Self {
            urls: ["A = ", "B = "].map(|label| word_after(label).to_owned()),
            hmac_key: const_hex::decode_to_array(word_after("(throwaway) ")).unwrap(),
            steps: sections.map(Step::parse).collect(),
        }
    }
}

impl Step {
    fn parse(section: &'static str) -> Self {
        let mut lines = section.lines().filter(|line| !line.is_empty());
        let title = lines.next().unwrap().split_once(':').unwrap().0;
        let sent = lines.next().unwrap().strip_prefix("# sent per round trip: ").unwrap();
        // One argument of the greeting holds a comma, followed by Go's version.
        let names = |round_trip: &'static str| {
            let commands = round_trip.split(',').filter(|command| !command.starts_with("go1."));
            commands.map(|command| command.split(' ').next().unwrap()).collect()
        };
        let seconds: f64 = lines.clone().next().unwrap().split(' ').next().unwrap().parse().unwrap();
        Self {
            title,
            round_trips: sent.split(" | ").map(names).collect(),
            commands: lines.map(|line| unquote(line.split_once("] ").unwrap().1)).collect(),
            began: Wall((seconds * 1e6) as i64),
        }
    }
}

/// Words as MONITOR prints them.
fn unquote(line: &str) -> Words {
    let (mut words, mut bytes, mut open) = (Words::new(), line.bytes(), None);
    while let Some(byte) = bytes.next() {
        match (byte, &mut open) {
            (b'"', None) => open = Some(Vec::new()),
            (b'"', Some(_)) => words.extend(open.take()),
            (_, None) => {}
            (b'\\', Some(word)) => word.push(unescape(&mut bytes)),
            (_, Some(word)) => word.push(byte),
        }
    }
    words
}

fn unescape(bytes: &mut impl Iterator<Item = u8>) -> u8 {
    match bytes.next().unwrap() {
        b'x' => const_hex::decode([bytes.next().unwrap(), bytes.next().unwrap()]).unwrap()[0],
        b'a' => 7,
        b'b' => 8,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        itself => itself,
    }
}
