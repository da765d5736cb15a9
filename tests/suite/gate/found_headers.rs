//! A folder or a package brings its own headers.

use super::Report;
use crate::support::{Compiler, Workdir};

/// The stripped libraries `0/lib/libgeo.so.1` and `1/lib/libgeo.so.1`, of which only `0.h` and `1.h` show the break.
fn stripped_releases(first_line: &str) -> Workdir {
    let work = Workdir::new();
    work.write("dep/include/dep.h", "typedef long dep_id;\n");
    for (side, member) in [("0", ""), ("1", "long from;")] {
        work.write(
            &format!("{side}.h"),
            format!("{first_line}\nstruct Span {{ {member} int to; }};\nint end(Span*);\n"),
        );
        let library = format!("{side}/lib/libgeo.so.1");
        work.write(&library, "");
        let source = format!("#include \"../../{side}.h\"\nint end(Span* span) {{ return span->to; }}");
        work.build_source(Compiler::Gcc, &source, &["-s", "-shared", "-fPIC", "-Idep/include"], &library);
    }
    work
}

fn on_each_side(work: &Workdir, script: &str) {
    ["0", "1"].iter().for_each(|side| _ = work.run("sh", ["-ec", &format!("n={side}; {script}")]));
}

#[track_caller]
fn assert_breaks_only_with_headers(work: &Workdir, [old, new]: [&str; 2]) {
    let report = Report::within(work, &["diff", old, new]);
    assert!(report.is_breaking() && report.only("member-moved")["subject"] == "Span::to", "{report}");
    assert!(!report.json.to_string().contains(".vtinspect-"), "{}", report.json);
    assert_eq!(Report::within(work, &["diff", old, new, "--no-headers"]).code, 3);
}

#[test]
fn they_are_found_in_the_prefix_of_the_libraries() {
    let work = stripped_releases("");
    on_each_side(&work, "mkdir -p $n/opt/geo/include; mv $n/lib $n/opt/geo; cp $n.h $n/opt/geo/include/geo.h");
    assert_breaks_only_with_headers(&work, ["0", "1"]);
}

#[test]
fn they_are_found_in_the_development_package() {
    let work = stripped_releases("");
    let pack = "tar -czf libgeo1_1.$n.tgz -C $n lib; tar -czf libgeo-dev_1.$n.tgz -C dev usr";
    on_each_side(&work, &format!("mkdir -p dev/usr/include; cp $n.h dev/usr/include/geo.h; {pack}"));
    let sides = ["libgeo1_1.0.tgz", "libgeo1_1.1.tgz"];
    assert_breaks_only_with_headers(&work, sides);

    for development in ["libgeo-dev_1.0.tgz", "libgeo-dev_1.1.tgz"] {
        let whole = work.bytes(development);
        work.write(development, &whole[..whole.len() / 2]);
        assert_eq!(Report::within(&work, &["diff", sides[0], sides[1]]).only("file-damaged")["subject"], development);
        // One side's headers say nothing of the other's layouts.
        std::fs::remove_file(work.path(development)).unwrap();
        assert_eq!(Report::within(&work, &["diff", sides[0], sides[1]]).code, 3, "without {development}");
        work.write(development, whole);
    }
}

#[test]
#[cfg_attr(not(has_zip), ignore = "needs zip, zstd and bzip2")]
fn a_conda_package_may_include_those_of_its_dependencies() {
    let work = stripped_releases("#include <dep.h>");
    let index = r#"mkdir $n/info $n/include; echo '{"depends": ["dep >=2"]}' >$n/info/index.json"#;
    on_each_side(&work, &format!("{index}; cp $n.h $n/include/geo.h; tar -caf geo-1.$n-0.tar.bz2 -C $n ."));
    let sides = ["geo-1.0-0.tar.bz2", "geo-1.1-0.tar.bz2"];
    assert_eq!(Report::within(&work, &["diff", sides[0], sides[1]]).code, 3);
    work.run("tar", ["-caf", "dep-2.0-0.tar.bz2", "-C", "dep", "."]);
    assert_breaks_only_with_headers(&work, sides);
}

#[test]
fn those_of_something_else_neither_hide_a_break_nor_end_the_run() {
    let work = Workdir::new();
    super::two_releases(&work, "int kept() { return 0; }\n#if !NEW\nint gone() { return 0; }\n#endif", &[]);
    ["old", "new"].iter().for_each(|side| _ = work.write(&format!("{side}/include/other.h"), "int other(void);\n"));
    assert!(Report::within(&work, &["diff", "old", "new"]).is_breaking());
}
