//! `--format html`, in a real browser.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::browser::Browser;
use super::chromium::Chromium;
use super::firefox::Firefox;
use super::printed;
use crate::support::{Compiler, Workdir};

fn page(work: &Workdir, file: &Path, args: &[&str]) -> PathBuf {
    work.write("page.html", printed(file, &[args, &["--format", "html"]].concat()))
}

fn wait_for_class(browser: &mut impl Browser, title: &str) {
    browser.wait_until(&format!("document.querySelector('article.shown h1')?.textContent == {title:?}"));
}

/// The names in the index, once it is in view.
fn index(browser: &mut impl Browser) -> Vec<String> {
    browser.wait_until("document.querySelector('#index').checkVisibility()");
    browser.texts("#index tbody a")
}

#[test]
#[cfg_attr(not(has_chromium), ignore = "needs chromium")]
fn the_diamond_is_drawn_to_scale_with_arrows_and_links() {
    let work = Workdir::new();
    let file = work.build_fixture(Compiler::Gcc, "diamond.cpp", &["-g"]);
    let mut browser = Chromium::open(&page(&work, &file, &["Vertex3d"]));
    wait_for_class(&mut browser, "struct Vertex3d : Vertex, Point3d");
    assert_eq!(browser.texts(".shown .map b"), ["vptr", "next", "vptr", "_z", "mumble", "_x", "_y"]);
    let cells = "cells = [...document.querySelectorAll('.shown .map [title]')]";
    let bytes =
        browser.value(&format!("{cells}; cells.map(c => Math.round(8 * c.offsetWidth / cells[0].offsetWidth))"));
    assert_eq!(bytes, json!([8, 8, 8, 4, 4, 4, 4]));
    assert_eq!(browser.value("new Set(cells.slice(1).map(c => getComputedStyle(c).getPropertyValue('--h'))).size"), 4);

    browser.wait_until("document.querySelector('.shown .arrows g')");
    let ends = "[...document.querySelectorAll('.shown .arrows g')].map(arrow => {
        const [tail, , head] = [...arrow.children].map(part => part.getBoundingClientRect());
        const at = (x, box) => document.elementFromPoint(x, box.y + box.height / 2);
        return [at(tail.x, tail).closest('[title]').title, at(head.right + 4, head).closest('tr').dataset.point];
    })";
    assert_eq!(browser.value(ends), json!([["vptr: 8 bytes at 0", "24"], ["vptr: 8 bytes at 16", "48"]]));

    browser.click(".shown h1 a");
    wait_for_class(&mut browser, "struct Vertex : virtual Point2d");
    browser.click(".shown .graph a");
    wait_for_class(&mut browser, "struct Point2d");
    assert_eq!(browser.texts(".shown li a"), ["Point3d", "Vertex"]);
    browser.value("history.back()");
    wait_for_class(&mut browser, "struct Vertex : virtual Point2d");
    browser.assert_quiet();
}

#[test]
#[cfg_attr(not(has_chromium), ignore = "needs chromium")]
fn padding_is_hatched_in_light_and_dark() {
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, "struct Gap { char c; long l; } gap;", &["-g", "-c"], "gap.o");
    let mut browser = Chromium::open(&page(&work, &file, &["Gap"]));
    wait_for_class(&mut browser, "struct Gap");
    let hatching = browser.value("getComputedStyle(document.querySelector('.shown .padding')).backgroundImage");
    assert!(hatching.as_str().unwrap().starts_with("repeating-linear-gradient"), "{hatching}");

    let is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128";
    for scheme in ["light", "dark"] {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        assert_eq!(browser.value(is_dark), scheme == "dark");
    }
    browser.click("#theme");
    assert_eq!(browser.value(is_dark), false);
    browser.assert_quiet();
}

#[test]
#[cfg_attr(not(has_chromium), ignore = "needs chromium")]
fn a_large_index_is_searched_sorted_and_followed_by_keyboard() {
    let classes = (1..=20_000).map(|size| format!("struct S{size} : Root {{ char bytes[{size}]; }};\n"));
    let source = format!("struct Root {{}};\n{}", classes.collect::<String>());
    let work = Workdir::new();
    let file = work.build_source(Compiler::Gcc, &source, &["-g", "-fno-eliminate-unused-debug-types", "-c"], "many.o");
    let mut browser = Chromium::open(&page(&work, &file, &[]));
    assert_eq!(index(&mut browser)[..2], ["Root", "S1"]);
    assert_eq!(browser.texts("#found"), ["20,001 classes"]);
    // What keeps it quick: the browser holds only what is in view.
    assert!(browser.value("document.querySelectorAll('*').length").as_u64().unwrap() < 5000);

    browser.click("#index th:nth-child(2) button");
    assert_eq!(index(&mut browser)[..2], ["S20000", "S19999"]);
    browser.press("/");
    browser.type_text("s1999");
    assert_eq!(index(&mut browser)[..3], ["S19999", "S19998", "S19997"]);
    assert_eq!(browser.texts("#found"), ["11 of 20,001 classes"]);
    ["ArrowDown", "ArrowDown", "Enter"].into_iter().for_each(|key| browser.press(key));
    wait_for_class(&mut browser, "struct S19998 : Root");
    browser.click(".shown h1 a");
    wait_for_class(&mut browser, "struct Root");
    browser.assert_quiet();
}

#[test]
#[cfg_attr(not(has_chromium), ignore = "needs chromium")]
fn a_name_stays_text() {
    let hostile = "struct script {}; struct img {};
        template <class T> struct Box { virtual void f(Box*) {} T item; Box<img>* other; static Box* first; };
        template <char... C> struct Quote : Box<script> {};
        Box<img> image; Quote<'\"', '>', '&'> quote;";
    // Enough classes that the page packs them.
    let filler: String = (0..100).map(|index| format!("struct Z{index} {{}} z{index};")).collect();
    for source in [hostile.to_owned(), format!("{hostile}{filler}")] {
        let work = Workdir::new();
        let file = work.build_source(Compiler::Gcc, &source, &["-g", "-c"], "<img>.o");
        let mut browser = Chromium::open(&page(&work, &file, &["*", "--casts", "--construction", "--derived"]));
        browser.press("/");
        browser.type_text("Box<script>");
        assert_eq!(index(&mut browser), ["Box<script>"]);
        browser.press("Enter");
        wait_for_class(&mut browser, "struct Box<script>");
        assert_eq!(browser.value("[document.scripts.length, document.images.length]"), json!([1, 0]));
        assert_eq!(browser.value("document.title"), "Box<script> · <img>.o · vtinspect");
        browser.assert_quiet();
    }
}

fn tour_page(work: &Workdir) -> PathBuf {
    let fillers: String = (0..150).map(|index| format!("struct Filler{index}string {{}} filler{index};")).collect();
    let source = format!(
        "#include <fstream>\nstruct Log : std::fstream {{ std::string name; }} journal; typedef Log Diary; Diary* diary; {fillers}"
    );
    page(
        work,
        &work.build_source(Compiler::Gcc, &source, &["-g", "-c", "-femit-class-debug-always"], "log.o"),
        &["--all"],
    )
}

/// What a new user does first.
fn take_a_tour(browser: &mut impl Browser) {
    let first_matches = [
        ("std::basic_fstream<char>", "std::basic_fstream<char, std::char_traits<char>>"),
        ("std::string", "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char>>"),
        ("Diary", "Log"),
        ("_ZTV3Log", "Log"),
        ("Fill*149*", "Filler149string"),
    ];
    for (typed, name) in first_matches {
        browser.value("(document.activeElement.blur(), scrollTo(0, 500))");
        browser.press("/");
        browser.type_text(typed);
        assert_eq!(index(browser)[0], name);
        browser.wait_until("scrollY == 0");
    }

    browser.value("document.activeElement.select()");
    browser.type_text("Filler");
    browser.click("#index tr:nth-child(120) a");
    browser
        .wait_until("document.title.startsWith('Filler') && location.hash == '#class:' + document.title.split(' ')[0]");
    let name = browser.value("document.title.split(' ')[0]");
    browser.value("history.back()");
    browser.wait_until(&format!("scrollY > 1000 && document.activeElement.textContent == {name}"));

    browser.set_width(600);
    browser.value("location.hash = 'class:std::basic_fstream<char, std::char_traits<char>>'");
    browser.wait_until("document.querySelector('.shown h1')?.textContent.startsWith('class std::basic_fstream')");
    browser.wait_until("[...document.querySelectorAll('.shown .arrows g')].filter(arrow => arrow.getBoundingClientRect().height > 0).length == 3");
    let is_full_size = "[...document.querySelectorAll('.shown .graph svg')].map(graph => graph.clientWidth >= graph.viewBox.baseVal.width)";
    assert_eq!(browser.value(is_full_size), json!([true]));
    assert_eq!(browser.value("document.documentElement.scrollWidth <= innerWidth"), true);
}

#[test]
#[cfg_attr(not(has_chromium), ignore = "needs chromium")]
fn search_links_and_narrow_screens_work_in_chromium() {
    let work = Workdir::new();
    let mut browser = Chromium::open(&tour_page(&work));
    take_a_tour(&mut browser);
    browser.assert_quiet();
}

#[test]
#[cfg_attr(not(has_firefox), ignore = "needs firefox-esr")]
fn search_links_and_narrow_screens_work_in_firefox() {
    let work = Workdir::new();
    take_a_tour(&mut Firefox::open(&tour_page(&work)));
}

#[test]
fn the_findings_page_names_both_files_and_marks_what_differs() {
    let work = Workdir::new();
    for (name, ty) in [("before.so", "int"), ("after.so", "float")] {
        let source =
            format!("template <class> struct Box {{}}; struct S {{ Box<{ty}>* box; {ty} a; }}; void use(S*) {{}}");
        work.build_source(Compiler::Gcc, &source, &["-g", "-shared", "-fPIC"], name);
    }
    let page = work.vtinspect(&["diff", "before.so", "after.so", "--format", "html"]).stdout;
    assert!(page.contains("before.so → after.so") && page.contains("Box&lt;<mark>float</mark>&gt;"), "{page}");

    let page = work.vtinspect(&["audit", "before.so", "after.so", "--format", "html"]).stdout;
    assert!(page.contains("<h1>before.so, after.so "), "{page}");
}

#[test]
fn the_page_is_the_same_on_any_number_of_threads() {
    let work = Workdir::new();
    let source = "#include <fstream>\n#include <map>\nstd::map<int, std::fstream> files;";
    let file = work.build_source(Compiler::Gcc, source, &["-g", "-c", "-fno-eliminate-unused-debug-types"], "files.o");
    let [one, four] = ["1", "4"].map(|jobs| printed(&file, &["*", "--all", "--format", "html", "--jobs", jobs]));
    assert!(one.contains("class=\"parcel\"") && one == four);
}
