//! The text of a library and its client. It includes no system header, to compile quickly.

use crate::support::Workdir;

const HEADER_PRELUDE: &str = r#"#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE extern
#define bool _Bool
#endif
#if !defined _WIN32
#define API
#elif defined IN_LIBRARY
#define API __attribute__((dllexport))
#else
#define API __attribute__((dllimport))
#endif
typedef float two_floats __attribute__((vector_size(8)));
typedef float four_floats __attribute__((vector_size(16)));
typedef double two_doubles __attribute__((vector_size(16)));
"#;

/// Either side ends the program when it is handed a value other than the agreed one.
const SOURCE_PRELUDE: &str = r#"#include "api.h"
C_LINKAGE void exit(int) __attribute__((noreturn));
#define EXPECT(c) ((c) ? (void)0 : (__builtin_printf("%s:%d\n", __FILE__, __LINE__), exit(1)))
#define HIDDEN __attribute__((visibility("hidden")))
#ifdef __aarch64__
#define JUMP "b"
#else
#define JUMP "jmp"
#endif
#ifdef _WIN32
C_LINKAGE int _fltused;
int _fltused;
int type_info_vftable __asm__("??_7type_info@@6B@");
#endif
"#;

/// `GUARDED` puts an object between canaries, aligned no better than its type demands.
/// `BUILD` lets a function's result land right there. `opaque` keeps calls virtual.
const CLIENT_PRELUDE: &str = r#"#ifdef _WIN32
int main(void);
C_LINKAGE void start(void) { exit(main()); }
#endif
static void paint(void* start, unsigned size) { __builtin_memset(start, 0xA5, size); }
static bool is_painted(const volatile unsigned char* start, unsigned size) {
  while (size--) if (start[size] != 0xA5) return 0;
  return 1;
}
#define GUARDED(T, g) \
  struct __attribute__((aligned(64))) { unsigned char before[64 + __alignof__(T)]; T it; unsigned char after[64]; } g; \
  paint(g.before, sizeof g.before); paint(g.after, 64)
#ifdef __cplusplus
inline void* operator new(__SIZE_TYPE__, void* place) { return place; }
template <class T> T* opaque(T* pointer) { T* volatile hidden = pointer; return hidden; }
#define BUILD(T, place, value) new (&place) T(value)
#else
#define BUILD(T, place, value) place = value
#endif
#define INTACT(g) EXPECT(is_painted(g.before, sizeof g.before) && is_painted(g.after, 64))
"#;

/// What the start files would define, for a variable with a destructor.
const LIBRARY_PRELUDE: &str = r#"#ifdef __ELF__
__asm__(".pushsection .data; .balign 8; __dso_handle: .quad 0; .popsection");
#endif
"#;

#[derive(Default, PartialEq)]
pub struct SourceText {
    header: String,
    library: String,
    client: String,
    steps: Vec<String>,
    /// Functions that belong to version `V2`. All else is in `V1`, if there are versions.
    second_version: Vec<String>,
}

fn add_line(text: &mut String, line: &str) {
    text.push_str(line);
    text.push('\n');
}

impl SourceText {
    pub fn header(&mut self, text: impl AsRef<str>) {
        add_line(&mut self.header, text.as_ref());
    }

    pub fn library(&mut self, text: impl AsRef<str>) {
        add_line(&mut self.library, text.as_ref());
    }

    pub fn client(&mut self, text: impl AsRef<str>) {
        add_line(&mut self.client, text.as_ref());
    }

    /// Declares a function in the header and defines it in the library.
    pub fn export(&mut self, signature: impl AsRef<str>, body: impl AsRef<str>) {
        self.header(format!("{} API;", signature.as_ref()));
        self.library(format!("{} {{ {} }}", signature.as_ref(), body.as_ref()));
    }

    /// Statements for the client to run, in a scope of their own.
    pub fn step(&mut self, statements: impl Into<String>) {
        self.steps.push(statements.into());
    }

    pub fn put_in_second_version(&mut self, symbol: &str) {
        self.second_version.push(symbol.to_owned());
    }

    pub fn has_second_version(&self) -> bool {
        !self.second_version.is_empty()
    }

    pub fn write_library(&self, workdir: &Workdir, side: &str) {
        workdir.write(&format!("{side}/api.h"), format!("{HEADER_PRELUDE}{}", self.header));
        workdir.write(
            &format!("{side}/lib.c"),
            format!("#define IN_LIBRARY\n{SOURCE_PRELUDE}{LIBRARY_PRELUDE}{}", self.library),
        );

        let mut script = "V1 { global: *; };\n".to_owned();
        if self.has_second_version() {
            script += &format!("V2 {{ global: {}; }} V1;\n", self.second_version.join("; "));
        }
        workdir.write(&format!("{side}/versions.map"), script);
    }

    pub fn write_client(&self, workdir: &Workdir, side: &str) {
        let steps: String = self.steps.iter().map(|step| format!("  {{ {step} }}\n")).collect();
        let main = format!("int main(void) {{\n{steps}  __builtin_printf(\"done\\n\");\n}}\n");
        workdir.write(&format!("{side}/client.c"), format!("{SOURCE_PRELUDE}{CLIENT_PRELUDE}{}{main}", self.client));
    }
}
