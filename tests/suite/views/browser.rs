//! What a test does in any browser.

use std::path::Path;

use serde_json::Value;

pub trait Browser {
    /// That of a JavaScript expression, or of the promise that it gives.
    fn value(&mut self, expression: &str) -> Value;
    /// Both wait until the page has loaded.
    fn go_to(&mut self, page: &Path);
    fn reload(&mut self);
    fn type_text(&mut self, text: &str);
    fn press(&mut self, key: &str);
    /// Clicks with the mouse, so the element must not be covered.
    fn click(&mut self, selector: &str);
    fn set_width(&mut self, pixels: u32);

    /// The text of each element that a selector finds.
    fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.value(&format!("[...document.querySelectorAll({selector:?})].map(e => e.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    /// Counts frames and not seconds, so that a slow machine only waits longer.
    #[track_caller]
    fn wait_until(&mut self, condition: &str) {
        let holds = (0..2000)
            .any(|_| self.value(&format!("new Promise(requestAnimationFrame).then(() => !!({condition}))")) == true);
        assert!(holds, "never true: {condition}");
    }
}
