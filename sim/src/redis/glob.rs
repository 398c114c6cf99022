//! The patterns of SCAN and KEYS: `*`, `?`, `[a-z]`, `[^a]` and `\` to escape.

pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    // Only the latest star needs another try, which bounds the work by the product of the lengths.
    let mut retry = None;
    while let [byte, later_text @ ..] = text {
        if let [b'*', after_star @ ..] = pattern {
            (pattern, retry) = (after_star, Some((after_star, text)));
        } else if let Some(rest) = match_one(pattern, *byte) {
            (pattern, text) = (rest, later_text);
        } else if let Some((after_star, [_, skipped @ ..])) = retry {
            (pattern, text, retry) = (after_star, skipped, Some((after_star, skipped)));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// The rest of the pattern, if its first element accepts `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (accepted, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (member, rest) = match_class(class, byte);
            (!member, rest)
        }
        [b'[', class @ ..] => match_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    accepted.then_some(rest)
}

fn match_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut member = false;
    loop {
        let (low, high, rest) = match class {
            [] => return (member, class),
            [b']', rest @ ..] => return (member, rest),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [from, b'-', to, rest @ ..] => (from.min(to), from.max(to), rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        member |= (*low..=*high).contains(&byte);
        class = rest;
    }
}
