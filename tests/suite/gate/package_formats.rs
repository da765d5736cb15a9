//! The dialects of each format of package, as their own tools write them, and their checksums.

use super::packages::{LIBRARY, assert_finds_the_break, each_tree, trees};
use super::{Report, assert_refused};
use crate::support::Workdir;

fn shell(work: &Workdir, script: &str) {
    work.run("sh", ["-ec", script]);
}

/// Changes one byte of the new library, in a place that does not show in its ABI.
fn alter_library(work: &Workdir) {
    let path = format!("1/{LIBRARY}");
    work.write(&path, flipped_after(&work.bytes(&path), b"GCC: "));
}

fn flipped_after(bytes: &[u8], mark: &[u8]) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    changed[bytes.windows(mark.len()).rposition(|window| window == mark).unwrap() + mark.len()] ^= 1;
    changed
}

#[track_caller]
fn assert_damaged(work: &Workdir, package: &str, cause: &str) {
    let path = work.path(package).display().to_string();
    assert_refused(&["diff", &path, &path], &[package, cause]);
}

#[test]
fn every_dialect_of_tar_opens() {
    let work = trees();
    for library in ["0/usr/lib/libl.so.1.0", &format!("1/{LIBRARY}")] {
        shell(&work, &format!("truncate -s +100000 {library}; echo end >>{library}; truncate -s +50000 {library}"));
    }
    let sparse = ["0.0", "0.1", "1.0"].map(|version| format!("--format=posix --sparse-version={version}"));
    for flags in sparse.iter().map(String::as_str).chain(["--format=v7", "--format=gnu -S", "--lzma"]) {
        each_tree(|tree| shell(&work, &format!("tar {flags} -cf {tree}.tar -C {tree} .")));
        let is_sparse = work.bytes("1.tar").windows(10).any(|window| window == b"GNU.sparse");
        assert_eq!(is_sparse, flags.contains("posix"));
        assert_finds_the_break(&work, "0.tar", "1.tar");
    }
}

#[test]
fn a_tar_that_ends_early_between_two_members_is_damaged() {
    let work = trees();
    work.run("tar", ["-cf", "1.tar", "-C", "1", "./usr/lib/libl.so.1", &format!("./{LIBRARY}")]);
    let whole = work.bytes("1.tar");
    work.write("1.tar", &whole[..512]);
    assert_damaged(&work, "1.tar", "cut short");
    work.write("1.tar", [&whole[..512], &[0; 512], &whole[1024..]].concat());
    assert_damaged(&work, "1.tar", "goes on after");
}

#[test]
#[cfg_attr(not(has_zip), ignore = "needs zip, zstd and bzip2")]
fn every_kind_of_zstd_frame_opens() {
    let work = trees();
    for compressor in ["pzstd -q", "zstd --long=31"] {
        each_tree(|tree| shell(&work, &format!("tar -c -C {tree} . | {compressor} -c >{tree}.tar.zst")));
        assert_finds_the_break(&work, "0.tar.zst", "1.tar.zst");
    }
}

#[test]
#[cfg_attr(not(has_zip), ignore = "needs zip, zstd and bzip2")]
fn wheels_and_conda_packages_are_held_to_their_lists() {
    let work = trees();
    let sum = work.run("sha256sum", [format!("1/{LIBRARY}")])[..64].to_owned();
    let listed = serde_json::json!({"paths": [{"_path": LIBRARY, "path_type": "hardlink", "sha256": sum}]});
    work.write("1/info/paths.json", listed.to_string());
    let encoded = format!("$(echo {sum} | tr a-f A-F | basenc -d --base16 | basenc --base64url | tr -d =)");
    shell(&work, &format!("mkdir 1/l.dist-info; echo {LIBRARY},sha256={encoded},1 >1/l.dist-info/RECORD"));

    let pack = "(cd 1; zip -qry ../l.whl .); tar -caf l.tar.bz2 -C 1 .; tar -caf pkg-l.tar.zst -C 1 usr
        tar -caf info-l.tar.zst -C 1 info; zip -q0 l.conda pkg-l.tar.zst info-l.tar.zst";
    let packages = ["l.whl", "l.tar.bz2", "l.conda"];
    shell(&work, pack);
    packages.iter().for_each(|package| assert_eq!(Report::within(&work, &["diff", package, package]).code, 0));
    alter_library(&work);
    shell(&work, pack);
    packages.iter().for_each(|package| assert_damaged(&work, package, "checksum"));
}

#[test]
#[cfg_attr(not(has_dpkg_deb), ignore = "needs dpkg-deb")]
fn a_debian_package_is_held_to_its_list() {
    let work = trees();
    work.write("1/DEBIAN/control", "Package: l1\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: l\n");
    shell(&work, &format!("(cd 1; md5sum {LIBRARY} >DEBIAN/md5sums); dpkg-deb -Znone -b 1 l.deb"));
    assert_eq!(Report::within(&work, &["diff", "l.deb", "l.deb"]).code, 0);
    work.write("l.deb", flipped_after(&work.bytes("l.deb"), b"GCC: "));
    assert_damaged(&work, "l.deb", "checksum");
}

/// Packs a tree as `TREE.rpm`. `more` is one more step of the installation, and one more line of the list of files.
fn build_rpm(work: &Workdir, tree: &str, payload: &str, [step, listed]: [&str; 2]) {
    let root = work.root().display();
    let settings = format!(
        "%define _rpmdir {root}\n%define _rpmfilename {tree}.rpm\n%define _topdir {root}/top\n%define _build_id_links none
         %define __spec_install_post true\n%define _binary_payload {payload}"
    );
    let head = "Name: l\nVersion: 1\nRelease: 1\nSummary: l\nLicense: none\nAutoReqProv: no\n%description\nl";
    let install = format!("mkdir -p %buildroot; cp -a {root}/{tree}/. %buildroot; cd %buildroot; {step}");
    work.write("l.spec", format!("{settings}\n{head}\n%install\n{install}\n%files\n/usr\n{listed}\n"));
    work.run("rpmbuild", ["-bb", "l.spec"]);
}

#[test]
#[cfg_attr(not(has_rpmbuild), ignore = "needs rpmbuild")]
fn every_payload_of_rpm_opens() {
    let work = trees();
    each_tree(|tree| build_rpm(&work, tree, "w1.lzdio", ["", ""]));
    assert_finds_the_break(&work, "0.rpm", "1.rpm");

    // A file of over 4 GiB makes rpm 4 write the stripped cpio of rpm 6, even if the package only owns it.
    let large = ["truncate -s 5G large; echo a >usr/a; ln usr/a usr/b; touch usr/empty", "%ghost /large"];
    ["0", "1"].into_iter().for_each(|tree| build_rpm(&work, tree, "w.ufdio", large));
    assert!(work.bytes("1.rpm").windows(6).any(|window| window == b"07070X"));
    assert_finds_the_break(&work, "0.rpm", "1.rpm");
}

#[test]
#[cfg_attr(not(has_rpmbuild), ignore = "needs rpmbuild")]
fn an_rpm_is_held_to_its_checksums() {
    let work = trees();
    build_rpm(&work, "1", "w.ufdio", ["", ""]);
    let whole = work.bytes("1.rpm");
    let huge_index = [&whole[..104], &[0xff; 8], &whole[112..]].concat();
    for (damaged, cause) in [
        (flipped_after(&whole, b"GCC: "), "payload does not have the checksum"),
        (flipped_after(&whole, b"none"), "header does not have the checksum"),
        (huge_index, "header is cut short or damaged"),
    ] {
        work.write("1.rpm", damaged);
        assert_damaged(&work, "1.rpm", cause);
    }
}

#[test]
#[cfg_attr(not(all(has_rpmbuild, has_dwz)), ignore = "needs rpmbuild and dwz")]
fn rpm_subpackages_share_a_dwz_file() {
    let work = Workdir::new();
    work.write("api.h", "struct Grid { int x, y; long a, b, c, d, e, f, g, h; };");
    work.write("lib.c", "#include \"api.h\"\nint sum(struct Grid* g) { return g->x + g->y; }");
    work.write("tool.c", "#include \"api.h\"\nint main(void) { struct Grid g = {0}; return g.x; }");
    let spec = "%global _debuginfo_subpackages 1\n%global _find_debuginfo_dwz_opts --run-dwz
Name: geo\nVersion: 1\nRelease: 1\nSummary: geo\nLicense: none\n%description
%package -n libgrid\nSummary: geo\n%description -n libgrid\n%debug_package
%prep\n%setup -q -c -T\ncp %{_topdir}/*.[ch] .
%build\ngcc -g -shared -fPIC lib.c -Wl,--build-id -o libgrid.so.1\ngcc -g tool.c -Wl,--build-id -o tool
%install\ninstall -D libgrid.so.1 %buildroot/usr/lib64/libgrid.so.1\ninstall -D tool %buildroot/usr/bin/tool
%files\n/usr/bin/tool\n%files -n libgrid\n/usr/lib64/libgrid.so.1\n";
    work.write("geo.spec", spec);
    shell(
        &work,
        r#"rpmbuild -bb -D "_topdir $PWD" geo.spec; mv RPMS/*/*.rpm .; rpm -qlp geo-debuginfo-*.rpm | grep dwz/"#,
    );
    let package = work.run("sh", ["-c", "ls libgrid-1-*.rpm"]);
    let report = Report::within(&work, &["diff", package.trim(), package.trim(), "--strict"]);
    assert!(report.is_clean() && report.json["checked"][1] == "1 class in 1 library", "{}", report.json);
}

#[test]
fn dwarf_that_shrank_a_thousandfold_is_read() {
    let work = Workdir::new();
    let members: String = (0..40).map(|member| format!("unsigned r{member};")).collect();
    work.write("unit.c", (0..1000).map(|block| format!("struct Block{block} {{ {members} }};\n")).collect::<String>());
    work.run("gcc", ["-g", "-fno-eliminate-unused-debug-types", "-fPIC", "-c", "unit.c"]);
    work.run("ld", [&["-shared", "--compress-debug-sections=zstd", "-o", "libl.so"], &["unit.o"; 140][..]].concat());
    let inflated = 140 * work.bytes("unit.o").len();
    assert!(inflated > (64 << 20) + 64 * work.bytes("libl.so").len());
    assert_eq!(work.class(&["libl.so", "Block5"])["size"], 160);
}
