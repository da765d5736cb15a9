//! Where whole files show a break, no damage to a companion or a package makes `diff` pass.
//!
//! `VTINSPECT_DAMAGED=300` asks for that many damaged files in all, and `VTINSPECT_SEED` for others.

use fastrand::Rng;

use super::{PATIENCE, confined};
use crate::support::Workdir;
use crate::support::effort::{quick_or_long, setting};
use crate::support::platforms::WINDOWS_X64;

/// The tests of this file, which share the number.
const TESTS: usize = 3;
const SIDES: [&str; 2] = ["old", "new"];

/// Only the layout changes, so only the debug information shows the break.
const HEADER: &str = "struct Options {\n#if NEW\nlong long extra;\n#endif\nint depth, width; };\n";
const SOURCE: &str = "#include \"api.h\"\nEXPORT int area(Options* o) { return o->depth * o->width; }\n";

/// Builds a stripped `root/usr/lib/libl.so`, with its debug file below `dbg`.
const SPLIT_TREES: &str = r#"
    g++ -g -DEXPORT= -DNEW=$NEW -shared -fPIC -Wl,--build-id ../lib.cpp -o whole.so
    id=$(readelf -n whole.so | sed -n 's/.*Build ID: //p'); rest=${id#??}
    mkdir -p root/usr/lib dbg/usr/lib/debug/.build-id/${id%$rest}
    objcopy --only-keep-debug whole.so dbg/usr/lib/debug/.build-id/${id%$rest}/$rest.debug
    strip whole.so -o root/usr/lib/libl.so"#;

/// What `diff` is given, and a file that it needs. Both are within a side's folder.
struct Exposed {
    argument: &'static str,
    victim: &'static str,
}

fn exposed(pairs: &[[&'static str; 2]]) -> Vec<Exposed> {
    pairs.iter().map(|[argument, victim]| Exposed { argument, victim }).collect()
}

/// Runs a script in the folders `old` and `new`, with `$NEW` as 0 and 1.
fn releases(script: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("api.h", HEADER);
    dir.write("lib.cpp", SOURCE);
    for (number, side) in SIDES.into_iter().enumerate() {
        dir.run("sh", ["-ec", &format!("mkdir {side}; cd {side}; NEW={number}\n{script}")]);
    }
    dir
}

/// What a full disk, a broken download, a bad sector or Git LFS leaves of a file.
fn damaged(whole: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut file = whole.to_vec();
    let used: Vec<_> = (0..file.len()).filter(|at| file[*at] != 0).collect();
    let at = used[rng.usize(..used.len())];
    let run = at..file.len().min(at + (1 << rng.u32(2..13)));
    match rng.u32(0..12) {
        0 => file.clear(),
        1 => file = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 15000\n".to_vec(),
        2 => file.truncate(at / 512 * 512),
        3 | 4 => file.truncate(at),
        5 => file[at..].fill(0),
        6 | 7 => file[run].fill(0),
        8 => rng.fill(&mut file[run]),
        _ => file[at] ^= 1 << rng.u32(0..8),
    }
    file
}

fn assert_no_damage_passes(dir: &Workdir, all: &[Exposed]) {
    let diff = |Exposed { argument, .. }: &Exposed| {
        confined(dir, PATIENCE, &["diff", &format!("old/{argument}"), &format!("new/{argument}")])
    };
    for exposed in all {
        let whole = diff(exposed);
        assert!(whole.code == Some(1) && whole.stdout.contains("Options::depth"), "{}{}", whole.stdout, whole.stderr);
    }

    let count = setting("VTINSPECT_DAMAGED").unwrap_or(quick_or_long(48_usize, 300)).div_ceil(TESTS);
    let mut rng = Rng::with_seed(setting("VTINSPECT_SEED").unwrap_or(1));
    let victims = all.iter().flat_map(|exposed| SIDES.map(|side| (exposed, format!("{side}/{}", exposed.victim))));
    for (exposed, victim) in victims.cycle().take(count) {
        let whole = dir.bytes(&victim);
        let overwrite = |bytes: &[u8]| {
            // A debug map would refuse its object for a later time alone.
            let modified = std::fs::metadata(dir.path(&victim)).unwrap().modified().unwrap();
            std::fs::File::open(dir.write(&victim, bytes)).unwrap().set_modified(modified).unwrap();
        };
        overwrite(&damaged(&whole, &mut rng));
        let outcome = diff(exposed);
        assert!(
            matches!(outcome.code, Some(1..=3)),
            "{victim}: {:?}\n{}{}",
            outcome.code,
            outcome.stdout,
            outcome.stderr
        );
        overwrite(&whole);
    }
}

#[test]
fn damaged_debug_files_and_tar_files_never_pass() {
    let dir = releases(&format!(
        "{SPLIT_TREES}
        for end in tar tar.gz tar.xz; do tar -caf l.$end -C root .; tar -caf l-dbg.$end -C dbg .; done
        objcopy --only-keep-debug whole.so l.debug; objcopy --strip-all --add-gnu-debuglink=l.debug whole.so linked.so
        g++ -g -gsplit-dwarf -DEXPORT= -DNEW=$NEW -fPIC -c ../lib.cpp; g++ -shared lib.o -o split.so"
    ));
    let packages = [["l.tar", "l.tar"], ["l.tar", "l-dbg.tar"], ["l.tar.gz", "l-dbg.tar.gz"], ["l.tar.xz", "l.tar.xz"]];
    let others = [["linked.so", "l.debug"], ["split.so", "lib.dwo"]];
    assert_no_damage_passes(&dir, &exposed(&[&others[..], &packages].concat()));
}

#[test]
#[cfg_attr(not(all(has_zip, has_dpkg_deb, has_rpmbuild)), ignore = "needs zip, zstd, dpkg-deb and rpmbuild")]
fn damaged_packages_of_distributions_never_pass() {
    let dir = releases(&format!(
        r#"{SPLIT_TREES}
        for tree in root dbg; do
          name=l; [ $tree = root ] || name=l-dbg
          (cd $tree; zip -qr ../$name.whl .); tar -caf pkg-l.tar.zst -C $tree .; zip -q0 $name.conda pkg-l.tar.zst
          printf '%s\n' 'Name: l' 'Version: 1' 'Release: 1' 'Summary: l' 'License: none' 'AutoReqProv: no' %description \
            %install "mkdir -p %buildroot; cp -a $PWD/$tree/. %buildroot" %files /usr >l.spec
          rpmbuild -bb l.spec -D "_topdir $PWD/top" -D "_rpmdir $PWD" -D "_rpmfilename $name.rpm" \
            -D '_build_id_links none' -D '__spec_install_post true'
          mkdir $tree/DEBIAN
          printf 'Package: l1\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: l\n' >$tree/DEBIAN/control
          dpkg-deb -b $tree $name.deb
        done"#
    ));
    let main = [["l.deb", "l.deb"], ["l.rpm", "l.rpm"], ["l.whl", "l.whl"], ["l.conda", "l.conda"]];
    let debug = [["l.deb", "l-dbg.deb"], ["l.rpm", "l-dbg.rpm"], ["l.whl", "l-dbg.whl"], ["l.conda", "l-dbg.conda"]];
    assert_no_damage_passes(&dir, &exposed(&[main, debug].concat()));
}

#[test]
#[cfg_attr(not(all(has_lld_link, has_ld64, has_mingw)), ignore = "needs clang, lld and MinGW")]
fn damaged_companions_of_windows_and_macos_never_pass() {
    let dir = releases(
        "m=x86_64-w64-mingw32; $m-g++ -g '-DEXPORT=__declspec(dllexport)' -DNEW=$NEW -shared -nostdlib -e0 ../lib.cpp -o gnu.dll
        $m-objcopy --only-keep-debug gnu.dll gnu.debug; $m-objcopy --strip-all --add-gnu-debuglink=gnu.debug gnu.dll",
    );
    for (side, release) in SIDES.into_iter().zip(["-DNEW=0", "-DNEW=1"]) {
        let flags = [WINDOWS_X64, release, "-DEXPORT=__declspec(dllexport)"];
        dir.build_pe(&["lib.cpp"], &flags, &[], &format!("{side}/ms.dll"));
        for name in ["bundled", "mapped"] {
            dir.build_dylib("arm64", "lib.cpp", &[release, "-DEXPORT="], &format!("{side}/{name}"));
        }
        dir.run("rm", ["-r", &format!("{side}/bundled.o"), &format!("{side}/mapped.dSYM")]);
    }
    let apple = [["bundled", "bundled.dSYM/Contents/Resources/DWARF/bundled"], ["mapped", "mapped.o"]];
    assert_no_damage_passes(&dir, &exposed(&[[["ms.dll", "ms.pdb"], ["gnu.dll", "gnu.debug"]], apple].concat()));
}
