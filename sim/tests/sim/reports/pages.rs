//! What a report says, and how a browser takes it.

use serde_json::json;

use super::browser::{Browser, Effects};
use super::{Desk, SKEW};

const MARKUP: &str = "<script>alert(1)</script><img src=x.png> [link](x) *bold* | `tick` &amp;";
/// A name that is markup too, and still fit for a file.
const MARKED_FILE: &str = "<i id=stray>`x`|.toml";

fn report_with_markup() -> Desk {
    let desk = Desk::with_skew();
    desk.write(MARKED_FILE, SKEW.replace("A slow clock, then a cut.", MARKUP));
    desk.baton(1, &format!("run '{MARKED_FILE}' --subject nitro --seeds 2 --no-shrink --out out"));
    desk
}

#[test]
fn a_clean_report_says_what_was_tried_and_what_was_not() {
    let desk = Desk::with_skew();
    desk.baton(0, "run skew.toml --seeds 120 --out out");
    let summary = desk.read_json("out/summary.json");
    assert_eq!(summary["scenarios"][0]["fails_at_most_one_in"], 40);
    let changes = &summary["invariants"]["single-chosen"]["exercised"];
    for page in ["out/report.html", "out/report.md"].map(|name| desk.read(name)) {
        for expected in [
            "No invariant broke in 120 runs",
            &format!("{changes} changes of leader"),
            "not exercised",
            "fewer than 1 run in 40 fails",
            "baton run skew.toml --seed 0 --seeds 120",
            "0 to 119",
            summary["digest"].as_str().unwrap(),
            summary["build"]["commit"].as_str().unwrap(),
            summary["not_covered"][0].as_str().unwrap(),
        ] {
            assert!(page.contains(expected), "{expected} is not in {page}");
        }
    }
    let markdown = desk.read("out/report.md");
    assert!(markdown.contains("| `sql-convergence` | **not exercised** |"));
    let probes: Vec<_> =
        markdown.split("### Probes").nth(1).unwrap().lines().filter(|line| line.starts_with("| `")).collect();
    assert!(probes[0].contains("**never**") && probes.is_sorted_by_key(|row| !row.contains("**never**")));
    assert!(probes.iter().all(|row| !row.ends_with("|  |")), "each probe has its meaning");
}

#[test]
fn a_finding_has_its_faults_its_standing_and_a_timeline_and_no_bound_is_claimed() {
    let desk = Desk::with_skew();
    desk.baton(1, "run skew.toml --subject nitro --seeds 2 --out out");
    let markdown = desk.read("out/report.md");
    for expected in [
        "single-chosen: lock expired",
        "clock-step",
        "**outside** The subject assumes that wall clocks agree",
        "confirmed on the Go code",
        "^ single-chosen breaks",
    ] {
        assert!(markdown.contains(expected), "{expected} is not in {markdown}");
    }
    assert!(!markdown.contains("clean runs"));
    desk.baton(0, "run lying-disk --no-shrink --out outside");
    assert!(
        desk.read("outside/report.md").contains("**outside** The subject assumes that disks keep what was synced.")
    );
}

#[test]
fn each_subject_is_held_to_its_own_assumptions() {
    let desk = Desk::with_skew();
    let outside = |arguments: &str| {
        desk.baton(0, &format!("run {arguments} --seeds 5 --no-shrink --out out"));
        let findings = desk.read_json("out/summary.json")["findings"].take();
        let outside = findings.as_array().unwrap().iter().map(|finding| finding["outside_assumptions"].clone());
        outside.collect::<Vec<_>>()
    };
    assert!(outside("assumptions").iter().all(|broken| broken[0].is_string()));
    assert_eq!(outside("lost-reply --subject nitro")[0], json!([]));
    assert_eq!(outside("same-url --subject nitro")[0], json!(["each process has a URL of its own"]));
    let forgetful = json!(["Redis has one primary and keeps what it has acknowledged"]);
    assert_eq!(outside("redis-rollback --subject nitro")[0], forgetful);
}

#[test]
fn no_secret_of_a_config_reaches_any_file() {
    let (desk, key) = (Desk::with_skew(), "5ec2e7".repeat(11)[..64].to_owned());
    let signer = json!({ "symmetric-sign": true, "symmetric": { "signing-key": key } });
    let options = json!({ "redis-url": "redis://:hunter2@redis.invalid", "retry-interval": "70ms", "signer": signer });
    desk.write("nitro.json", json!({ "node": { "seq-coordinator": options } }).to_string());
    desk.baton(1, "run skew.toml --subject nitro --config nitro.json --seeds 1 --no-shrink --out out");
    let files = walkdir::WalkDir::new(desk.path("out")).into_iter().flatten();
    let all: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(all.contains("| `retry-interval` | 70ms | config |") && all.contains("| signing | hmac | config |"));
    assert!(!all.contains("hunter2") && !all.contains("redis.invalid") && !all.contains(&key));
}

#[test]
fn markup_stays_text_in_markdown() {
    let markdown = report_with_markup().read("out/report.md");
    let escaped = r"\<script\>alert(1)\</script\>\<img src=x.png\> \[link\](x) \*bold\* \| \`tick\` \&amp;";
    assert!(markdown.contains(escaped) && markdown.contains(r"| `` <i id=stray>`x`\| `` |"), "{markdown}");
}

#[test]
#[ignore = "needs chromium"]
fn pages_open_quietly_fit_the_screen_and_keep_markup_as_text() {
    let (desk, mut browser) = (report_with_markup(), Browser::start());
    desk.baton(1, &format!("replay '{MARKED_FILE}' --subject nitro --html run.html --svg run.svg"));
    for (page, text) in [("out/report.html", MARKUP), ("run.html", "<i id=stray>")] {
        for width in [1280, 360] {
            assert_eq!(browser.open(&desk.path(page), width), Effects::default(), "{page}");
            let state = browser.evaluate(
                "document.querySelectorAll('details').forEach(folded => folded.open = true);
                 ({ strays: document.querySelectorAll('script, img, #stray').length,
                    overflows: document.documentElement.scrollWidth > innerWidth,
                    dead_links: [...document.links].filter(link => !document.getElementById(link.hash.slice(1))).length,
                    overlap_shown: document.querySelector('.plot .overlap').getBoundingClientRect().width > 10 })",
            );
            assert_eq!(
                state,
                json!({ "strays": 0, "overflows": false, "dead_links": 0, "overlap_shown": true }),
                "{page} at {width}"
            );
            assert!(browser.evaluate("document.body.innerText").as_str().unwrap().contains(text));
        }
    }
    assert_eq!(browser.open(&desk.path("run.svg"), 900), Effects::default());
    assert_eq!(browser.evaluate("document.querySelectorAll('parsererror, #stray').length"), 0);

    desk.write("noisy.html", "<img src=x.png><script>console.error('heard')</script>");
    let noisy = browser.open(&desk.path("noisy.html"), 900);
    assert!(!noisy.console.is_empty() && !noisy.requests.is_empty(), "the check itself must be able to fail");
}
