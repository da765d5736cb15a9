# What one would write in gdb: walk the main heap, and count the blocks by their first word.
python
import collections, struct
heap = next(line.split() for line in gdb.execute("info files", to_string=True).splitlines()
            if " is load" in line and int(line.split()[0], 16) <= inside < int(line.split()[2], 16))
chunk, end, process, counts = int(heap[0], 16), int(heap[2], 16), gdb.selected_inferior(), collections.Counter()
while chunk + 32 < end:
    size, first = struct.unpack("QQ", process.read_memory(chunk + 8, 16))
    counts[first] += 1
    chunk += size & ~7
for vptr, count in counts.most_common(5):
    print(count, gdb.execute(f"info symbol {vptr}", to_string=True), end="")
end
