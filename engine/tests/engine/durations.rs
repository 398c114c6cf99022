//! Go's durations.

use std::time::Duration;

use baton_engine::config::duration::{DurationError, format, format_signed, parse, parse_signed};
use proptest::prelude::*;

#[test]
fn reads_what_go_reads() {
    let cases = [("0", 0), ("0.5s", 500), (".5s", 500), ("5.s", 5_000), ("1m0s", 60_000), ("1.5h", 5_400_000)];
    for (text, millis) in cases.into_iter().chain([("+2000µs", 2), ("240h0m0s", 864_000_000), (" 1M 30 s ", 90_000)]) {
        assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
    }
    assert_eq!(parse_signed("-1m30s"), Ok(-90_000_000_000));
}

#[test]
fn says_what_is_wrong() {
    assert!(matches!(parse("30"), Err(DurationError::NoUnit(_))));
    assert!(matches!(parse("1m30"), Err(DurationError::NoUnit(_))));
    assert!(matches!(parse("10d"), Err(DurationError::UnknownUnit(_))));
    assert!(matches!(parse("-1s"), Err(DurationError::Negative(_))));
    assert!(matches!(parse(&format!("{}h", "9".repeat(60))), Err(DurationError::TooLong(_))));
    for text in ["", "s", ".s", "1,5s", "1.2.3s", "--1s"] {
        assert!(matches!(parse(text), Err(DurationError::Malformed(_))), "{text}");
    }
}

#[test]
fn writes_the_short_form() {
    for text in ["0s", "7ns", "1.5us", "250ms", "10s", "1.05s", "1m", "1m30s", "240h", "1h0.5s"] {
        assert_eq!(format(parse(text).unwrap()), text);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_written_reads_back(nanos in -i64::MAX..=i64::MAX, shift in 0..63) {
        prop_assert_eq!(parse_signed(&format_signed(nanos >> shift)), Ok(nanos >> shift));
    }

    #[test]
    fn any_text_is_read_or_refused(near in "[-+ .0-9hmnsuµ]{0,40}", any: String) {
        for text in [near, any] {
            if let Ok(nanos) = parse_signed(&text) {
                prop_assert_eq!(parse_signed(&format_signed(nanos)), Ok(nanos));
            }
        }
    }
}
