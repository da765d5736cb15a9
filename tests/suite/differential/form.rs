//! Describes one way of building a program, and what is expected of vtinspect on it.

use crate::generator::Oddities;
use crate::support::{Compiler, lld_flags};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// With DWARF: everything about every class.
    Exact,
    /// With DWARF but few vtables: layouts.
    Layouts,
    /// From symbols and RTTI: bases and vtable entries.
    Symbols,
    /// From RTTI alone: bases and vtable entries, by address.
    Stripped,
}

impl Goal {
    pub fn has_dwarf(self) -> bool {
        matches!(self, Self::Exact | Self::Layouts)
    }
}

/// What becomes of the object file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Package {
    Linked,
    /// Linked after a unit that sees every class and emits no vtable.
    TwoUnits,
    Object,
    Archive,
    ThinArchive,
    /// Packed by the named program, with the `.dwo` file removed.
    Dwp(&'static str),
    DwzAltLink,
    DwzSupplement,
    DebugLink,
    Stripped,
    NoSectionHeaders,
    /// With the DWARF in a bundle, and the object removed. A Mach-O file that is only linked has a debug map.
    Dsym,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linker {
    OfCompiler,
    MinGw,
    /// For this architecture.
    MachO(&'static str),
}

#[derive(Clone, Debug)]
pub struct Form {
    pub compiler: Compiler,
    /// Flags that change the code, and so what the oracle says.
    pub code: Vec<&'static str>,
    /// Flags that change only how the object file describes or holds that code.
    pub debug: Vec<&'static str>,
    pub linker: Linker,
    pub link: Vec<String>,
    pub package: Package,
    pub goal: Goal,
    /// The share of the classes that must be exact.
    pub required_percent: usize,
    pub batches: usize,
    pub oddities: Oddities,
}

/// A PIE with DWARF.
pub fn gcc(optimisation: &'static str) -> Form {
    Form {
        compiler: Compiler::Gcc,
        code: vec![optimisation, "-fPIE"],
        debug: vec!["-g"],
        linker: Linker::OfCompiler,
        link: vec!["-pie".to_owned()],
        package: Package::Linked,
        goal: Goal::Exact,
        required_percent: 100,
        batches: 1,
        oddities: Oddities::None,
    }
}

/// A PIE with DWARF.
pub fn clang(optimisation: &'static str) -> Form {
    Form { compiler: Compiler::Clang, ..gcc(optimisation) }.debug("-fstandalone-debug")
}

/// A shared library for another machine, which needs no libraries of that machine.
pub fn cross(target_flag: &'static str) -> Form {
    clang("-O0").shared().code(target_flag).lld().link("-nostdlib")
}

/// A program for Windows, which GNU ld links with MinGW's runtime.
pub fn mingw() -> Form {
    Form { linker: Linker::MinGw, code: vec!["-O0", "--target=x86_64-w64-mingw32"], link: Vec::new(), ..clang("-O0") }
}

/// A program for macOS, unless it is linked with `-dylib`.
pub fn apple(architecture: &'static str) -> Form {
    let target = if architecture == "arm64" { "--target=arm64-apple-macos12" } else { "--target=x86_64-apple-macos12" };
    Form { linker: Linker::MachO(architecture), code: vec!["-O0", target], link: Vec::new(), ..clang("-O0") }
}

impl Form {
    pub fn code(mut self, flag: &'static str) -> Self {
        self.code.push(flag);
        self
    }

    pub fn debug(mut self, flag: &'static str) -> Self {
        self.debug.push(flag);
        self
    }

    pub fn link(mut self, flag: &str) -> Self {
        self.link.push(flag.to_owned());
        self
    }

    fn instead_of_pie(mut self, code: &'static str, link: &str) -> Self {
        self.code.retain(|&flag| flag != "-fPIE");
        self.link.retain(|flag| flag != "-pie");
        self.code(code).link(link)
    }

    pub fn non_pie(self) -> Self {
        self.instead_of_pie("-fno-pie", "-no-pie")
    }

    pub fn shared(self) -> Self {
        self.instead_of_pie("-fPIC", "-shared")
    }

    pub fn static_executable(self) -> Self {
        self.instead_of_pie("-fno-pie", "-static")
    }

    pub fn lld(mut self) -> Self {
        self.link.extend(lld_flags());
        self
    }

    /// Lets the linker fold or drop each function and table.
    pub fn own_sections(self) -> Self {
        self.debug("-ffunction-sections").debug("-fdata-sections")
    }

    pub fn icf(self) -> Self {
        self.own_sections().link("-Wl,--icf=all")
    }

    pub fn gc_sections(self) -> Self {
        Self { goal: Goal::Layouts, ..self }.own_sections().link("-Wl,--gc-sections")
    }

    /// ld64 keeps whatever is marked as used.
    pub fn without_most_vtables(self) -> Self {
        Self { goal: Goal::Layouts, ..self }.debug("-Dused=unused")
    }

    pub fn package(self, package: Package) -> Self {
        Self { package, ..self }
    }

    pub fn without_dwarf(self) -> Self {
        Self { debug: Vec::new(), goal: Goal::Symbols, ..self }
    }

    pub fn stripped(self) -> Self {
        Self { goal: Goal::Stripped, package: Package::Stripped, ..self.without_dwarf() }
    }

    /// For a form that has known misses.
    pub fn reaching(self, required_percent: usize) -> Self {
        Self { required_percent, ..self }
    }

    pub fn with_oddities(self) -> Self {
        Self { oddities: Oddities::Some, ..self }
    }

    /// Gives a form more classes in a long run.
    pub fn thorough(self) -> Self {
        Self { batches: 3, ..self }
    }
}
