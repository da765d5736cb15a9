//! The forms of file, one test each.

use super::form::{Package, apple, clang, cross, gcc, mingw};

/// Each line reads `name [cfgs of the tools that it needs]: form;`.
macro_rules! forms {
    ($($name:ident $([$($tool:ident),+])?: $form:expr;)+) => {$(
        #[test]
        $(#[cfg_attr(not(all($($tool),+)), ignore = "needs a tool that is not installed")])?
        fn $name() {
            super::check(stringify!($name), &$form);
        }
    )+};
}

// Compilers and kinds of program.
forms! {
    gcc_o0_pie: gcc("-O0").thorough();
    gcc_o0_non_pie: gcc("-O0").non_pie().thorough();
    gcc_o0_shared: gcc("-O0").shared().thorough();
    gcc_o2_pie: gcc("-O2").thorough();
    gcc_o2_non_pie: gcc("-O2").non_pie().thorough();
    gcc_o2_shared: gcc("-O2").shared().thorough();
    gcc_two_units: gcc("-O0").package(Package::TwoUnits);
    clang_two_units [has_clang]: clang("-O0").package(Package::TwoUnits);
    gcc_lto: gcc("-O2").debug("-flto");
    gcc_no_rtti: gcc("-O0").code("-fno-rtti");
    gcc_hidden: gcc("-O0").shared().code("-fvisibility=hidden");
    clang_o0 [has_clang]: clang("-O0").thorough();
    clang_o2 [has_clang]: clang("-O2").thorough();
    clang_no_rtti [has_clang]: clang("-O0").code("-fno-rtti");
    clang_relative_vtables [has_clang]: clang("-O0").code("-fexperimental-relative-c++-abi-vtables").lld();
}

// Packing, unnamed and over-wide bitfields, vectors and wide integers. Here a value may be marked as inferred.
forms! {
    oddities_gcc: gcc("-O0").with_oddities().thorough();
    oddities_clang [has_clang]: clang("-O0").with_oddities().thorough();
    oddities_without_vtables_gcc: gcc("-O0").gc_sections().with_oddities().thorough();
    oddities_without_vtables_clang [has_clang]: clang("-O0").gc_sections().with_oddities();
    oddities_i386 [has_multilib]: gcc("-O0").code("-m32").with_oddities();
    oddities_aarch64 [has_clang]: cross("--target=aarch64-linux-gnu").with_oddities();
    oddities_arm [has_clang]: cross("--target=armv7-linux-gnueabihf").with_oddities();
}

// Forms of DWARF.
forms! {
    dwarf_2: gcc("-O0").debug("-gdwarf-2");
    dwarf_3: gcc("-O0").debug("-gdwarf-3");
    dwarf_4: gcc("-O0").debug("-gdwarf-4");
    dwarf_5: gcc("-O0").debug("-gdwarf-5");
    dwarf_4_clang [has_clang]: clang("-O0").debug("-gdwarf-4");
    dwarf_64_bit: gcc("-O0").debug("-gdwarf64");
    type_units_4: gcc("-O0").debug("-gdwarf-4").debug("-fdebug-types-section");
    type_units_5: gcc("-O0").debug("-gdwarf-5").debug("-fdebug-types-section");
    type_units_clang [has_clang]: clang("-O0").debug("-fdebug-types-section");
    simple_template_names [has_clang]: clang("-O0").debug("-gsimple-template-names");
    compressed_zlib: gcc("-O0").link("-Wl,--compress-debug-sections=zlib");
    compressed_zlib_gnu: gcc("-O0").link("-Wl,--compress-debug-sections=zlib-gnu");
    compressed_zstd: gcc("-O0").link("-Wl,--compress-debug-sections=zstd");
}

// Debug information in other files.
forms! {
    split_dwo: gcc("-O0").debug("-gsplit-dwarf");
    split_dwo_clang [has_clang]: clang("-O0").debug("-gsplit-dwarf");
    split_dwp_4 [has_gold]: gcc("-O0").debug("-gdwarf-4").debug("-gsplit-dwarf").package(Package::Dwp("dwp"));
    split_dwp_5 [has_clang, has_llvm_dwp]: clang("-O0").debug("-gsplit-dwarf").package(Package::Dwp("llvm-dwp"));
    dwz_alt_link [has_dwz]: gcc("-O0").package(Package::DwzAltLink);
    dwz_supplement [has_dwz]: gcc("-O0").package(Package::DwzSupplement);
    debug_link: gcc("-O0").package(Package::DebugLink);
}

// Containers, relocations and linkers. g++'s own linker, above, is bfd.
forms! {
    static_executable: gcc("-O0").static_executable();
    object_file: gcc("-O0").package(Package::Object);
    object_file_clang [has_clang]: clang("-O2").package(Package::Object);
    archive: gcc("-O0").package(Package::Archive);
    thin_archive: gcc("-O0").package(Package::ThinArchive);
    relocations_relr: gcc("-O0").link("-Wl,-z,pack-relative-relocs");
    relocations_android [has_lld]: gcc("-O0").lld().link("-Wl,--pack-dyn-relocs=android");
    linker_gold [has_gold]: gcc("-O0").link("-fuse-ld=gold");
    linker_lld [has_lld]: gcc("-O0").lld();
    linker_mold [has_mold]: gcc("-O0").link("-fuse-ld=mold");
    icf_gold [has_gold]: gcc("-O2").link("-fuse-ld=gold").icf();
    icf_lld [has_lld]: gcc("-O2").lld().icf();
    icf_mold [has_mold]: gcc("-O2").link("-fuse-ld=mold").icf();
}

// Other machines. -Bsymbolic turns relocations by symbol into relative ones.
forms! {
    machine_i386 [has_multilib]: gcc("-O0").code("-m32");
    machine_i386_object [has_multilib]: gcc("-O0").code("-m32").package(Package::Object);
    machine_aarch64 [has_clang]: cross("--target=aarch64-linux-gnu");
    machine_aarch64_symbolic [has_clang]: cross("--target=aarch64-linux-gnu").link("-Wl,-Bsymbolic");
    machine_arm_thumb [has_clang]: cross("--target=thumbv7-linux-gnueabihf").code("-mthumb").link("-Wl,-Bsymbolic");
    machine_riscv64 [has_clang]: cross("--target=riscv64-linux-gnu");
    machine_powerpc [has_clang]: cross("--target=powerpc-linux-gnu");
    machine_s390x [has_clang]: cross("--target=s390x-linux-gnu").link("-Wl,-Bsymbolic");
}

// The other containers. Microsoft's ABI has its forms in `platforms/msvc/`.
forms! {
    mingw_exact [has_clang, has_mingw]: mingw().thorough();
    mingw_without_vtables [has_clang, has_mingw]: mingw().link("-fuse-ld=lld").gc_sections().without_most_vtables();
    mingw_stripped [has_clang, has_mingw]: mingw().stripped();
    apple_exact_arm64 [has_ld64]: apple("arm64").link("-dylib").link("-fixup_chains").package(Package::Dsym).thorough();
    apple_exact_x86_64 [has_ld64]: apple("x86_64").link("-no_fixup_chains").package(Package::Dsym).thorough();
    apple_debug_map [has_ld64]: apple("arm64").link("-dylib").link("-no_fixup_chains");
    apple_object_arm64 [has_ld64]: apple("arm64").package(Package::Object);
    apple_object_x86_64 [has_ld64]: apple("x86_64").package(Package::Object);
    apple_without_vtables [has_ld64]: apple("arm64").link("-dead_strip").without_most_vtables();
    apple_stripped [has_ld64]: apple("x86_64").link("-fixup_chains").link("-no_exported_symbols").stripped();
}

// Less evidence. Two forms have misses: at -O2 a slot with folded functions shows only aliases, and in a stripped
// static program some null slots pass for vcall offsets.
forms! {
    gc_sections_gcc: gcc("-O0").gc_sections().thorough();
    gc_sections_clang [has_clang]: clang("-O0").gc_sections().thorough();
    no_dwarf_o0: gcc("-O0").without_dwarf().thorough();
    no_dwarf_o2: gcc("-O2").without_dwarf().thorough().reaching(96);
    no_dwarf_clang [has_clang]: clang("-O0").without_dwarf().thorough();
    stripped_pie: gcc("-O0").stripped().thorough();
    stripped_non_pie: gcc("-O0").non_pie().stripped();
    stripped_static: gcc("-O0").static_executable().stripped().reaching(97);
    stripped_hidden_shared: gcc("-O0").shared().code("-fvisibility=hidden").stripped();
    stripped_no_section_headers: gcc("-O0").stripped().package(Package::NoSectionHeaders);
    stripped_clang [has_clang]: clang("-O0").stripped();
    stripped_o2: gcc("-O2").stripped().thorough();
    stripped_clang_o2 [has_clang]: clang("-O2").stripped();
    stripped_i386 [has_multilib]: gcc("-O0").code("-m32").stripped();
    stripped_aarch64 [has_clang]: cross("--target=aarch64-linux-gnu").without_dwarf().link("-Wl,--discard-all");
}
