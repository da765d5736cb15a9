//! A snapshot or config from a later release asks for an upgrade. It is not called invalid, nor read in part.

use crate::support::Workdir;

const SNAPSHOT: &str = include_str!("../../../fixtures/released/abi.json");
const CONFIG: &str = include_str!("../../../fixtures/released/vtinspect.toml");

/// Each edit is the text to replace, what a later release might put there, and the word that the message must name.
#[track_caller]
fn assert_each_asks_for_an_upgrade(name: &str, sound: &str, edits: &[[&str; 3]]) {
    let work = Workdir::new();
    let diff = || work.vtinspect(&["diff", "abi.json", "abi.json", "--config", "vtinspect.toml"]);
    work.write("abi.json", SNAPSHOT);
    work.write("vtinspect.toml", CONFIG);
    diff().says(0, &[]);

    for [from, to, word] in edits {
        assert!(sound.contains(from), "{name} has no {from}");
        work.write(name, sound.replacen(from, to, 1));
        let outcome = diff();
        outcome.says(2, &[name, word, "upgrade vtinspect"]);
        assert!(!outcome.stderr.contains("valid") && outcome.stdout.is_empty(), "{}", outcome.stderr);
    }
}

#[test]
fn a_later_snapshot_asks_for_an_upgrade() {
    let edits = [
        [r#""schema_version": 1"#, r#""symbols": [], "schema_version": 999"#, "version 999"],
        [r#""schema_version": 1"#, r#""schema_version": 1, "novelty": {}"#, "`novelty`"],
        [r#""offset": 8"#, r#""offset": 8, "novelty": true"#, "`novelty`"],
        [r#""kind": "pointer""#, r#""kind": "pointer", "novelty": 1"#, "`novelty`"],
        [r#""kind": "pointer""#, r#""kind": "novelty""#, "`novelty`"],
        [r#""kind": "struct""#, r#""kind": "novelty""#, "`novelty`"],
        [r#""kind": "data""#, r#""kind": "novelty""#, "`novelty`"],
        [r#""evidence": "dwarf""#, r#""evidence": "novelty""#, "`novelty`"],
        [r#""members""#, r#""membres""#, "did you mean `members`?"],
    ];
    assert_each_asks_for_an_upgrade("abi.json", SNAPSHOT, &edits);
}

#[test]
fn a_later_config_asks_for_an_upgrade() {
    let edits = [
        [CONFIG, "schema-version = 999\nclass = 'no longer a list'", "version 999"],
        ["cache-line = 32", "novelty = true", "`novelty`"],
        ["[[allow]]", "[[novelty]]\nname = 'Shape'\n[[allow]]", "`novelty`"],
        ["align = 8", "novelty = 8", "`novelty`"],
        ["subject =", "novelty =", "`novelty`"],
        ["symbol-added", "novelty", "`novelty`"],
        ["max-size", "max_size", "did you mean `max-size`?"],
        ["symbol-added", "symbol-aded", "did you mean `symbol-added`?"],
    ];
    assert_each_asks_for_an_upgrade("vtinspect.toml", CONFIG, &edits);
}
