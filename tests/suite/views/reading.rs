//! The page as a reader uses it: each step in both browsers.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::browser::Browser;
use super::chromium::Chromium;
use super::firefox::Firefox;
use super::printed;
use crate::support::platforms::WINDOWS_X64;
use crate::support::{Compiler, Workdir};

/// For each arrow: the title of the cell at its tail, and the text of the row at its head.
const ARROW_ENDS: &str = "[...document.querySelectorAll('.shown .arrows g')].map(arrow => {
    const [tail, , head] = [...arrow.children].map(part => part.getBoundingClientRect());
    const beside = (selector, box) => [...document.querySelectorAll(selector)].find(other => {
        const [own, y] = [other.getBoundingClientRect(), box.y + box.height / 2];
        return own.top < y && y < own.bottom && own.left < box.right + 4 && box.left - 4 < own.right;
    });
    return [beside('.shown .map [title]', tail).title, beside('.shown .tables tr', head).textContent];
})";

/// `Filler7` has 7 bytes of data and so 1 of padding, and so on in a cycle. Only `Loose` has a smaller order.
fn many_classes(work: &Workdir) -> PathBuf {
    let filler = |index: usize| format!("struct Filler{index} {{ long l; char c[{}]; }} f{index};", index % 8 + 1);
    let source = "#include <string>
         namespace geometry::shapes { struct RoundedRectangle { virtual void draw_outline_with_shadow() {} } shape; }
         typedef Filler3 Alias; struct Loose { char a; std::string name; Alias alias; char b; } loose;";
    let source = (0..600).map(filler).collect::<String>() + "\n" + source;
    work.build_source(Compiler::Gcc, &source, &["-g", "-c", "-femit-class-debug-always"], "many.o")
}

fn open(browser: &mut impl Browser, work: &Workdir, name: &str, file: &Path, args: &[&str]) {
    browser.go_to(&work.write(name, printed(file, &[args, &["--format", "html"]].concat())));
    browser.wait_until("document.querySelector('.shown')");
}

fn wait_for_title(browser: &mut impl Browser, name: &str) {
    browser.wait_until(&format!("document.title.startsWith({name:?})"));
}

fn first_row(browser: &mut impl Browser) -> Vec<String> {
    browser.texts("#index tbody tr:first-child td")
}

fn place(browser: &mut impl Browser) -> Value {
    browser.value(
        "[Math.round(scrollY), document.querySelector('#search').value, document.querySelector('[aria-sort]')?.textContent ?? '']",
    )
}

fn wait_for_place(browser: &mut impl Browser, wanted: &Value) {
    browser.wait_until(&format!("document.querySelector('#search').value == {}", wanted[1]));
    browser.wait_until(&format!("Math.abs(scrollY - {}) < 1", wanted[0]));
    assert_eq!(place(browser), *wanted);
}

fn sort_search_and_go_back(browser: &mut impl Browser) {
    browser.value("scrollTo(0, 3000)");
    // A click of the mouse would first scroll the heading's own place into view.
    browser.value("document.querySelector('#index th:nth-child(4) button').click()");
    assert_eq!((browser.value("scrollY"), &*first_row(browser)[0]), (json!(0), "Loose"));

    browser.value("scrollTo(0, 2500)");
    let before = place(browser);
    browser.press("/");
    browser.type_text("Filler1");
    browser.wait_until("scrollY == 0");
    // Still sorted by padding, though another name fits best.
    assert_eq!(first_row(browser)[3], "7");
    browser.click("#index th:nth-child(4) button");
    assert_eq!(first_row(browser)[3], "0");

    browser.value("scrollTo(0, 700)");
    let searched = place(browser);
    browser.reload();
    wait_for_place(browser, &searched);
    browser.value("history.back()");
    wait_for_place(browser, &before);
}

fn follow_typedefs(browser: &mut impl Browser) {
    for (member, class) in [(1, "std::__cxx11::basic_string<char"), (2, "Filler3")] {
        browser.value("location.hash = 'class:Loose'");
        wait_for_title(browser, "Loose");
        browser.value(&format!("document.querySelectorAll('.shown a.member')[{member} - 1].click()"));
        wait_for_title(browser, class);
    }
}

fn read_on_narrow_screens(browser: &mut impl Browser) {
    // The parts of a name between two `::` that do not stand on one line.
    let broken =
        "[...document.querySelectorAll('.shown :is(h1 b, td a, .function)')].flatMap(name => [...name.childNodes])
        .filter(part => part.nodeType == Node.TEXT_NODE && !part.data.includes(' ')).filter(part => {
            const range = document.createRange();
            range.selectNode(part);
            return [...range.getClientRects()].filter(box => box.width > 0).length > 1;
        }).map(part => part.data)";
    for width in [400, 768] {
        browser.set_width(width);
        for (view, title) in [("class:geometry::shapes::RoundedRectangle", "geometry"), ("index", "many.o")] {
            browser.value(&format!("location.hash = {view:?}"));
            wait_for_title(browser, title);
            browser.value("[1, 2, 3].forEach(() => document.querySelector('#more').click())");
            assert_eq!(browser.value(broken), json!([]), "at {width}");
            let link = "document.querySelector('nav a')";
            assert_eq!(browser.value(&format!("Math.min({link}.offsetWidth, {link}.offsetHeight) >= 44")), true);
            assert_eq!(browser.value("document.documentElement.scrollWidth <= innerWidth"), true);
        }
    }
    browser.set_width(1400);
}

fn find_answers_on_top(browser: &mut impl Browser, work: &Workdir, file: &Path) {
    open(browser, work, "saving.html", file, &["--sort", "saving"]);
    assert_eq!(
        (place(browser)[2].clone(), &first_row(browser)[..2]),
        (json!("saving"), &["Loose", "8"].map(String::from)[..])
    );

    open(browser, work, "at.html", file, &["Loose", "--at", "40"]);
    assert!(browser.texts(".shown header + .answer")[0].contains("alias.l"));
    open(browser, work, "call.html", file, &["--call", "0", "--max-size", "8"]);
    browser.wait_until("document.querySelector('.shown header + .answer')?.textContent.includes('draw_outline')");
    open(browser, work, "all-at.html", file, &["--at", "8"]);
    assert_eq!(first_row(browser)[0], "Filler0c[0]");
}

fn follow_arrows_on_screen_and_paper(browser: &mut impl Browser, work: &Workdir) {
    work.add_fixture("diamond.cpp");
    work.build_pe(&["diamond.cpp"], &[WINDOWS_X64], &[], "a.exe");
    open(browser, work, "diamond.html", &work.path("a.exe"), &["Vertex3d"]);
    browser.wait_until("document.querySelector('.shown .arrows g')");
    let ends = json!([["vbptr: 8 bytes at 0", "00back to Vertex"], ["vbptr: 8 bytes at 16", "00back to Point3d"]]);
    assert_eq!(browser.value(ARROW_ENDS), ends);

    // Nothing is drawn again once printing has begun.
    let drawing = "document.querySelector('.shown .arrows').innerHTML";
    let drawn = browser.value(&format!("(window.dispatchEvent(new Event('beforeprint')), {drawing})"));
    for a4_width in [698, 718] {
        browser.set_width(a4_width);
        browser.wait_until("true");
        assert_eq!([browser.value(ARROW_ENDS), browser.value(drawing)], [ends.clone(), drawn.clone()]);
    }
}

fn read(browser: &mut impl Browser) {
    let work = Workdir::new();
    let file = many_classes(&work);
    browser.set_width(1400);
    open(browser, &work, "index.html", &file, &[]);
    sort_search_and_go_back(browser);
    follow_typedefs(browser);
    read_on_narrow_screens(browser);
    find_answers_on_top(browser, &work, &file);
    follow_arrows_on_screen_and_paper(browser, &work);
}

#[test]
#[cfg_attr(not(all(has_chromium, has_lld_link)), ignore = "needs chromium, clang and lld-link")]
fn in_chromium() {
    let mut browser = Chromium::open(&Workdir::new().write("empty.html", ""));
    read(&mut browser);
    browser.assert_quiet();
}

#[test]
#[cfg_attr(not(all(has_firefox, has_lld_link)), ignore = "needs firefox-esr, clang and lld-link")]
fn in_firefox() {
    read(&mut Firefox::open(&Workdir::new().write("empty.html", "")));
}
