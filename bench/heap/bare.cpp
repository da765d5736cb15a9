// The least that a census can do: walks the blocks of one heap in a core, and compares each word with a few vptrs.
// Usage: bare CORE START END VPTR...
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int count, char** arguments) {
  int file = open(arguments[1], O_RDONLY);
  auto* core = static_cast<const char*>(mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0));
  std::vector<unsigned long> vptrs;
  for (int i = 4; i < count; i++) vptrs.push_back(strtoul(arguments[i], nullptr, 16));
  std::sort(vptrs.begin(), vptrs.end());

  unsigned long start = strtoul(arguments[2], nullptr, 16), end = strtoul(arguments[3], nullptr, 16);
  auto* header = reinterpret_cast<const Elf64_Ehdr*>(core);
  auto* heap = reinterpret_cast<const Elf64_Phdr*>(core + header->e_phoff);
  while (heap->p_type != PT_LOAD || start - heap->p_vaddr >= heap->p_memsz) heap++;
  auto* words = reinterpret_cast<const unsigned long*>(core + heap->p_offset);

  // The program's first blocks come before START, so the walk begins where the mapping does.
  std::vector<size_t> used;
  size_t blocks = 0, hits = 0, last = (end - heap->p_vaddr) / 8;
  for (size_t at = 0, next; (next = at + (words[at + 1] & ~7ul) / 8) < last && next > at; at = next, blocks++)
    if (words[next + 1] & 1) used.push_back(at);
  for (size_t at : used)
    for (size_t word = at + 2; word <= at + (words[at + 1] & ~7ul) / 8; word++)
      hits += words[word] >= vptrs.front() && words[word] <= vptrs.back() &&
              std::binary_search(vptrs.begin(), vptrs.end(), words[word]);
  printf("%zu blocks, %zu vptrs\n", blocks, hits);
}
