//! The index that is kept of a large file changes no answer, whatever state it is in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::{build_large, link_large};
use crate::support::{Outcome, Workdir, vtinspect_command};

/// Each takes another way through the index.
const QUESTIONS: [&[&str]; 12] = [
    &["app", "Early"],
    &["app", "Late", "--format", "json"],
    &["app", "Inner", "--expand"],
    &["app", "late::Box<Late*>"],
    &["app", "late::Box<Late*>::Node"],
    &["app", "Node"],
    &["app", "Shadowed"],
    &["app", "Handle"],
    &["app", "Lote"],
    &["app", "Late", "--derived"],
    &["app", "--all", "--jobs", "3"],
    &["snapshot", "app", "Early"],
];

fn command(dir: &Workdir, args: &[&str]) -> Command {
    let mut command = vtinspect_command(args);
    command.current_dir(dir.root()).env("XDG_CACHE_HOME", dir.path("cache"));
    command
}

fn answer(dir: &Workdir, args: &[&str]) -> (Option<i32>, String, String) {
    let Outcome { code, stdout, stderr } = Outcome::of(&mut command(dir, args));
    (code, stdout, stderr)
}

fn cold_answer(dir: &Workdir, args: &[&str]) -> (Option<i32>, String, String) {
    answer(dir, &[args, &["--no-cache"]].concat())
}

fn indexes(dir: &Workdir) -> Vec<PathBuf> {
    fs::read_dir(dir.path("cache/vtinspect")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn only_index(dir: &Workdir) -> PathBuf {
    let [index] = indexes(dir).try_into().unwrap();
    index
}

/// A file that is written anew gets another inode while the old one is held.
fn is_rewritten_by(dir: &Workdir, run: impl FnOnce()) -> bool {
    use std::os::unix::fs::MetadataExt;
    let before = fs::File::open(only_index(dir)).unwrap();
    run();
    before.metadata().unwrap().ino() != fs::metadata(only_index(dir)).unwrap().ino()
}

#[test]
fn warm_runs_give_the_answers_of_cold_ones() {
    for compression in ["zlib", "zstd", "none"] {
        let dir = Workdir::new();
        build_large(&dir, compression);
        let cold = QUESTIONS.map(|question| cold_answer(&dir, question));
        assert_eq!(cold.each_ref().map(|(code, ..)| code.unwrap()), [0, 0, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0]);
        assert!(cold[6].1.contains("struct Early") && cold[7].1.contains("struct Late"));
        assert!(!dir.path("cache").exists());

        answer(&dir, &["app"]);
        let ask_all = || assert_eq!(QUESTIONS.map(|question| answer(&dir, question)), cold);
        assert!(!is_rewritten_by(&dir, ask_all));
    }
}

#[test]
fn the_first_query_keeps_a_whole_index() {
    for compression in ["zlib", "zstd"] {
        let dir = Workdir::new();
        build_large(&dir, compression);
        answer(&dir, &["app", "Everywhere"]);
        for question in [&["app", "Early"][..], &["app", "--all"]] {
            assert!(!is_rewritten_by(&dir, || assert_eq!(answer(&dir, question), cold_answer(&dir, question))));
        }
    }
}

#[test]
fn a_stale_or_damaged_index_is_rebuilt() {
    let dir = Workdir::new();
    build_large(&dir, "zlib");
    let (question, right) = (["app", "Late"], answer(&dir, &["app", "Late"]));
    let sound = fs::read(only_index(&dir)).unwrap();
    let flipped = |at: usize| [&sound[..at], &[!sound[at]], &sound[at + 1..]].concat();
    for damaged in
        [Vec::new(), sound[..sound.len() / 2].to_vec(), flipped(10), flipped(sound.len() / 2), flipped(sound.len() - 9)]
    {
        fs::write(only_index(&dir), &damaged).unwrap();
        assert!(!is_rewritten_by(&dir, || assert_eq!(cold_answer(&dir, &question), right)));
        assert!(is_rewritten_by(&dir, || assert_eq!(answer(&dir, &question), right)));
    }

    // Not even the time of modification shows the change.
    let modified = fs::metadata(dir.path("app")).unwrap().modified().unwrap();
    link_large(&dir, "char", "zlib");
    fs::File::open(dir.path("app")).unwrap().set_modified(modified).unwrap();
    let fresh = cold_answer(&dir, &question);
    assert!(fresh != right && is_rewritten_by(&dir, || assert_eq!(answer(&dir, &question), fresh)));
}

#[test]
fn damage_in_the_file_is_reported_by_every_run() {
    let dir = Workdir::new();
    build_large(&dir, "none");
    let mut bytes = dir.bytes("app");
    let name = memchr::memmem::rfind(&bytes, b"m50xxxx").unwrap();
    bytes[name..name + 8200].fill(0);
    dir.write("app", bytes);
    let cold = cold_answer(&dir, &["app"]);
    assert!(cold.2.contains("is skipped"), "{}", cold.2);
    assert_eq!([(); 2].map(|()| answer(&dir, &["app"])), [cold.clone(), cold]);
}

#[test]
fn rivals_a_lack_of_room_and_a_folder_that_cannot_be_made_do_no_harm() {
    let dir = Workdir::new();
    build_large(&dir, "zlib");
    let (question, right) = (["app", "Late"], cold_answer(&dir, &["app", "Late"]));

    // Unlike permissions, a file in the folder's place stops root too.
    dir.write("cache", "");
    assert_eq!(answer(&dir, &question), right);
    fs::remove_file(dir.path("cache")).unwrap();

    let mut short_of_room = Command::new("sh");
    short_of_room.args(["-c", "ulimit -f 8; exec \"$0\" app Late"]).arg(crate::support::program());
    let outcome = Outcome::of(short_of_room.current_dir(dir.root()).env("XDG_CACHE_HOME", dir.path("cache")));
    assert_eq!((outcome.code, outcome.stdout, outcome.stderr), right);
    assert!(indexes(&dir).is_empty());

    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(answer(&dir, &question), right));
        }
    });
    assert!(!is_rewritten_by(&dir, || assert_eq!(answer(&dir, &question), right)));
}
