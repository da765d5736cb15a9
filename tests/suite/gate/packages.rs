//! Folders and packages as the sides of `diff`, and as what `audit` reads.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::{Report, two_releases};
use crate::support::{Outcome, Workdir, program, vtinspect_command};

pub const LIBRARY: &str = "usr/lib/libl.so.1.1";

/// The trees `0` and `1` of two stripped releases, and `0-dbg` and `1-dbg` with their debug files.
pub fn trees() -> Workdir {
    let work = Workdir::new();
    work.write("api.h", "struct s {\n#if NEW\nlong b;\n#endif\nint a; };");
    two_releases(&work, "#include \"api.h\"\nint f(s* p) { return p->a; }", &[]);
    for (number, built) in ["old/libl.so", "new/libl.so"].into_iter().enumerate() {
        let notes = work.run("readelf", ["-n", built]);
        let id = notes.split("Build ID: ").nth(1).unwrap().trim();
        let debug = format!("{number}-dbg/usr/lib/debug/.build-id/{}/{}.debug", &id[..2], &id[2..]);
        let library = format!("{number}/usr/lib/libl.so.1.{number}");
        [&debug, &library].iter().for_each(|name| _ = work.write(name, ""));
        work.run("objcopy", ["--only-keep-debug", built, &debug]);
        work.run("strip", [built, "-o", &library]);
        symlink(format!("/usr/lib/libl.so.1.{number}"), work.path(&format!("{number}/usr/lib/libl.so.1"))).unwrap();
    }
    fs::create_dir(work.path("tmp")).unwrap();
    work
}

fn command(work: &Workdir, args: &[&str]) -> Command {
    let mut command = vtinspect_command(args);
    command.current_dir(work.root()).env("TMPDIR", work.path("tmp"));
    command
}

fn leftovers(work: &Workdir) -> usize {
    fs::read_dir(work.path("tmp")).unwrap().count()
}

#[track_caller]
pub fn assert_finds_the_break(work: &Workdir, old: &str, new: &str) {
    let args = ["diff", old, new, "--format", "json"];
    let report = Report::from(Outcome::of(&mut command(work, &args)), &args);
    assert_eq!(report.only("member-moved")["file"], LIBRARY, "{old}");
    assert!(Report::within(work, &["diff", old, old, "--strict"]).is_clean());
    assert!(!report.json.to_string().contains(".vtinspect-") && leftovers(work) == 0);
}

pub fn each_tree(pack: impl Fn(&str)) {
    ["0", "1", "0-dbg", "1-dbg"].into_iter().for_each(pack);
}

#[test]
fn folders_have_their_own_debug_files() {
    let work = trees();
    for number in ["0", "1"] {
        fs::rename(work.path(&format!("{number}-dbg/usr/lib/debug")), work.path(&format!("{number}/usr/lib/debug")))
            .unwrap();
    }
    assert_finds_the_break(&work, "0", "1");
    work.vtinspect(&["snapshot", "old/libl.so", "-o", "abi.json"]).says(0, &[]);
    assert!(Report::within(&work, &["diff", "abi.json", "1"]).is_breaking());
    work.vtinspect(&["diff", "0", "tmp"]).says(2, &["tmp", "no shared library"]);
}

#[test]
fn tar_files_come_with_the_debug_package_beside_them() {
    let work = trees();
    for end in ["tar", "tar.gz", "tar.xz"] {
        each_tree(|tree| _ = work.run("tar", ["-caf", &format!("{tree}.{end}"), "-C", tree, "."]));
        assert_finds_the_break(&work, &format!("0.{end}"), &format!("1.{end}"));
    }
    let audited = Report::within(&work, &["audit", "1.tar"]);
    assert!(audited.is_clean() && audited.json["coverage"]["not_checked"] == 0, "{}", audited.json);

    let whole = work.bytes("1.tar.gz");
    work.write("1.tar.gz", &whole[..whole.len() - 30]);
    Outcome::of(&mut command(&work, &["diff", "0.tar.gz", "1.tar.gz"])).says(2, &["1.tar.gz", "cannot be unpacked"]);
    assert_eq!(leftovers(&work), 0);
}

#[test]
#[cfg_attr(not(has_zip), ignore = "needs zip, zstd and bzip2")]
fn wheels_and_conda_packages() {
    let work = trees();
    each_tree(|tree| {
        work.run("sh", ["-c", &format!("cd {tree} && zip -qry ../{tree}.whl .")]);
        work.run("tar", ["-caf", &format!("{tree}.tar.bz2"), "-C", tree, "."]);
        work.run("tar", ["-caf", "pkg-l.tar.zst", "-C", tree, "."]);
        work.run("zip", ["-q0", &format!("{tree}.conda"), "pkg-l.tar.zst"]);
    });
    for end in ["whl", "tar.bz2", "conda"] {
        assert_finds_the_break(&work, &format!("0.{end}"), &format!("1.{end}"));
    }
}

#[test]
#[cfg_attr(not(has_dpkg_deb), ignore = "needs dpkg-deb")]
fn debian_packages() {
    let work = trees();
    each_tree(|tree| {
        work.write(
            &format!("{tree}/DEBIAN/control"),
            "Package: l1\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: l\n",
        );
        let (name, end) = if tree.ends_with("dbg") { ("libl1-dbgsym", "ddeb") } else { ("libl1", "deb") };
        work.run("dpkg-deb", ["-b", tree, &format!("{name}_1.{}_amd64.{end}", &tree[..1])]);
    });
    assert_finds_the_break(&work, "libl1_1.0_amd64.deb", "libl1_1.1_amd64.deb");
}

#[test]
#[cfg_attr(not(has_rpmbuild), ignore = "needs rpmbuild")]
fn rpm_packages() {
    let work = trees();
    each_tree(|tree| {
        let (name, root) = (if tree.ends_with("dbg") { "l-debuginfo" } else { "l-libs" }, work.root().display());
        let settings = format!(
            "%define _rpmdir {root}\n%define _topdir {root}/top\n%define _build_id_links none\n%define __spec_install_post true"
        );
        let head =
            format!("Name: {name}\nVersion: 1.{}\nRelease: 1\nSummary: l\nLicense: none\nAutoReqProv: no", &tree[..1]);
        work.write("l.spec", format!("{settings}\n{head}\n%description\nl\n%install\nmkdir -p %buildroot; cp -a {root}/{tree}/. %buildroot\n%files\n/usr\n"));
        work.run("rpmbuild", ["-bb", "--target", "x86_64", "l.spec"]);
    });
    assert_finds_the_break(&work, "x86_64/l-libs-1.0-1.x86_64.rpm", "x86_64/l-libs-1.1-1.x86_64.rpm");
}

#[test]
fn a_package_that_grows_past_its_limit_is_refused() {
    let work = trees();
    fs::File::create(work.path("0/hole")).unwrap().set_len(1 << 30).unwrap();
    work.run("tar", ["--sparse", "-czf", "0.tar.gz", "-C", "0", "."]);
    Outcome::of(&mut command(&work, &["audit", "0.tar.gz"])).says(2, &["0.tar.gz", "MiB, the limit"]);
    assert_eq!(leftovers(&work), 0);
}

/// A server that never answers holds the run while the package is unpacked.
#[test]
fn an_interrupt_leaves_no_temporary_file() {
    let work = trees();
    work.run("tar", ["-cf", "alone.tar", "-C", "0", "."]);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    // The tests may run in the background or under nohup, and a child would ignore the signals that they ignore.
    let mut command = Command::new("env");
    command
        .arg("--default-signal")
        .arg(program())
        .args(["audit", "alone.tar", "--debuginfod"])
        .current_dir(work.root())
        .env("TMPDIR", work.path("tmp"))
        .env("DEBUGINFOD_URLS", silent.local_addr().unwrap().to_string())
        .env("DEBUGINFOD_CACHE_PATH", "cache")
        .env("NO_PROXY", "127.0.0.1");
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();

    let _request = silent.accept().unwrap();
    assert_eq!(leftovers(&work), 1);
    work.run("sh", ["-c", &format!("kill -TERM {}", run.id())]);
    assert_eq!((run.wait().unwrap().code(), leftovers(&work)), (Some(130), 0));
}
