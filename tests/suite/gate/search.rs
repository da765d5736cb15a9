//! Holds each rule by which `audit` finds a library to the real dynamic linker.

use std::process::Command;

use super::Report;
use crate::support::Workdir;
use crate::support::json::text;

const GET: &str = "int get(void) { return 0; }";
const OTHER: &str = "int other(void) { return 0; }";
const APP: &str = "int get(void); int main(void) { return get(); }";
const BESIDE: &str = "-Wl,-rpath,$ORIGIN/../lib";

/// A folder `dist` with `bin/app`, built by one compiler.
struct Dist {
    work: Workdir,
    compiler: &'static str,
}

impl Dist {
    /// With a sound `lib/libl.so`.
    fn new(compiler: &'static str, app_flags: &[&str]) -> Self {
        let dist = Self { work: Workdir::new(), compiler };
        dist.library(GET, "lib/libl.so", &[]);
        dist.link(APP, "bin/app", &[&["-Ldist/lib", "-ll"], app_flags].concat());
        dist
    }

    fn link(&self, source: &str, output: &str, flags: &[&str]) {
        let output = format!("dist/{output}");
        self.work.write("unit.c", source);
        self.work.write(&output, "");
        self.work.run(self.compiler, [&["-g", "unit.c", "-o", &output], flags].concat());
    }

    fn library(&self, source: &str, output: &str, flags: &[&str]) {
        self.link(source, output, &[&["-shared", "-fPIC"], flags].concat());
    }

    fn runs_with(&self, settings: &[(&str, &str)]) -> bool {
        let mut command = Command::new(self.work.path("dist/bin/app"));
        command.current_dir(self.work.root()).env_clear().env("LD_BIND_NOW", "1").envs(settings.iter().copied());
        command.output().is_ok_and(|output| output.status.success())
    }

    fn audit(&self, path: &str) -> Report {
        Report::within(&self.work, &["audit", path, "--fail-on", "risky"])
    }

    #[track_caller]
    fn assert_runs(&self) {
        assert!(self.runs_with(&[]));
        let report = self.audit("dist/bin/app");
        assert!(report.is_clean(), "{report}");
    }

    /// Gives the message.
    #[track_caller]
    fn assert_fails(&self, id: &str) -> String {
        assert!(!self.runs_with(&[]));
        assert_eq!(self.audit("dist/bin/app").code, 1);
        text(&self.audit("dist").only(id)["message"]).to_owned()
    }

    /// What a token stands for, by the dynamic linker's own account of its search.
    fn value_of(token: &str) -> String {
        let dist = Self::new("gcc", &[&format!("-Wl,-rpath,/start/{token}/end")]);
        let output = Command::new(dist.work.path("dist/bin/app")).env("LD_DEBUG", "libs").output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        log.split_once("/start/").unwrap().1.split_once("/end").unwrap().0.to_owned()
    }
}

#[test]
fn a_relative_runpath_counts_from_the_current_folder() {
    Dist::new("gcc", &["-Wl,-rpath,dist/lib"]).assert_runs();
    for from_elsewhere in ["-Wl,-rpath,lib", "-Wl,-rpath,../lib"] {
        Dist::new("gcc", &[from_elsewhere]).assert_fails("library-missing");
    }
}

#[test]
fn lib_stands_for_one_folder() {
    let dist = Dist::new("gcc", &["-Wl,-rpath,$ORIGIN/../opt/$LIB"]);
    let value = Dist::value_of("$LIB");
    for other in ["lib", "lib64"].into_iter().filter(|other| *other != value) {
        dist.library(GET, &format!("opt/{other}/libl.so"), &[]);
    }
    std::fs::remove_file(dist.work.path("dist/lib/libl.so")).unwrap();
    dist.assert_fails("library-missing");
    dist.library(GET, &format!("opt/{value}/libl.so"), &[]);
    dist.assert_runs();
}

#[test]
fn platform_stands_for_the_processor() {
    let dist = Dist::new("gcc", &["-Wl,-rpath,$ORIGIN/../opt/${PLATFORM}:$ORIGIN/../lib"]);
    dist.assert_runs();
    dist.library(OTHER, &format!("opt/{}/libl.so", Dist::value_of("$PLATFORM")), &[]);
    dist.assert_fails("symbol-missing");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs the levels of x86-64")]
fn a_program_must_load_on_each_level_of_processor() {
    const BASELINE: [(&str, &str); 1] = [("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-SSE4_2")];
    const FOR_V2: &str = "lib/glibc-hwcaps/x86-64-v2/libl.so";
    let dist = Dist::new("gcc", &[BESIDE]);
    dist.library(GET, FOR_V2, &[]);
    dist.assert_runs();
    dist.library(OTHER, FOR_V2, &[]);
    assert!(dist.assert_fails("symbol-missing").contains("on x86-64-v2"));

    dist.library(GET, FOR_V2, &[]);
    dist.library(OTHER, "lib/libl.so", &[]);
    assert!(dist.runs_with(&[]) && !dist.runs_with(&BASELINE));
    assert_eq!(dist.audit("dist").ids(), ["symbol-missing"]);
}

#[test]
fn a_filtee_must_be_there_and_comes_before_its_filter() {
    let dist = Dist::new("gcc", &[BESIDE]);
    dist.library(GET, "lib/libl.so", &["-Wl,-f,libreal.so,-rpath,$ORIGIN"]);
    dist.assert_runs();
    dist.library(GET, "lib/libl.so", &["-Wl,-F,libreal.so,-rpath,$ORIGIN"]);
    dist.assert_fails("library-missing");
    dist.library(GET, "lib/libreal.so", &[]);
    dist.assert_runs();
    dist.library("int get = 5;", "lib/libreal.so", &[]);
    assert!(dist.assert_fails("symbol-kind-mismatch").contains("libreal.so defines a variable"));
}

#[test]
fn the_interpreter_must_be_there() {
    let dist = Dist::new("gcc", &[BESIDE, "-Wl,--dynamic-linker=/nowhere/ld.so"]);
    assert!(dist.assert_fails("library-missing").contains("is the dynamic linker of"));
}

#[test]
fn a_staged_install_brings_its_own_part_of_ld_so_conf() {
    let dist = Dist::new("gcc", &[]);
    dist.work.rename("dist/lib/libl.so", "dist/opt/geo/libl.so");
    let is_found = || !dist.audit("dist").json["not_checked"].to_string().contains("LD_LIBRARY_PATH");
    assert!(!is_found());
    dist.work.write("dist/etc/ld.so.conf", "include ld.so.conf.d/*.conf");
    dist.work.write("dist/etc/ld.so.conf.d/geo.conf", "/opt/geo");
    assert!(is_found());
}

#[test]
#[cfg_attr(not(has_musl), ignore = "needs musl-gcc")]
fn musl_is_its_own_c_library_and_ignores_versions() {
    let dist = Dist::new("musl-gcc", &[BESIDE]);
    dist.assert_runs();
    assert!(dist.audit("dist/lib/libl.so").is_clean());

    let versioned = |version: &str| {
        dist.work.write("lib.map", format!("{version} {{ global: *; }};"));
        dist.library(GET, "lib/libl.so", &["-Wl,--version-script=lib.map,-F,libnone.so"]);
    };
    versioned("V1");
    dist.link(APP, "bin/app", &["-Ldist/lib", "-ll", BESIDE]);
    versioned("V2");
    dist.assert_runs();
    dist.library(OTHER, "lib/libl.so", &[]);
    dist.assert_fails("symbol-missing");
}

#[test]
#[cfg_attr(not(has_musl), ignore = "needs musl-gcc")]
fn only_musl_hands_a_runpath_down_and_only_glibc_knows_lib() {
    for (compiler, is_musl) in [("musl-gcc", true), ("gcc", false)] {
        let expect =
            |dist: &Dist, runs| if runs { dist.assert_runs() } else { _ = dist.assert_fails("library-missing") };
        let dist = Dist::new(compiler, &["-Wl,--enable-new-dtags,-rpath,$ORIGIN/../lib:$ORIGIN/../own"]);
        dist.library(OTHER, "own/libbelow.so", &[]);
        let needs_below = ["-Ldist/own", "-lbelow", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/none"];
        dist.library("int other(void); int get(void) { return other(); }", "lib/libl.so", &needs_below);
        expect(&dist, is_musl);

        let dist = Dist::new(compiler, &["-Wl,-rpath,$ORIGIN/../own:/$LIB/none"]);
        dist.work.rename("dist/lib/libl.so", "dist/own/libl.so");
        expect(&dist, !is_musl);
    }
}
