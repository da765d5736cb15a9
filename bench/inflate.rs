//! Inflates the `.debug_info` of a 64-bit ELF file and does nothing else: the floor under a first query.
//! Prints the seconds that this takes.

use std::error::Error;
use std::io::Read;
use std::time::Instant;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("name a file")?)?;
    let file = ElfFile64::<Endianness>::parse(&*bytes)?;
    let section = file.section_by_name(".debug_info").ok_or("it has no .debug_info")?.compressed_data()?;

    let start = Instant::now();
    let (mut stream, mut chunk) = (flate2::bufread::ZlibDecoder::new(section.data), vec![0; 2 << 20]);
    while stream.read(&mut chunk)? > 0 {}
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
