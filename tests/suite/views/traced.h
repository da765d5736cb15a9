// What a traced program reports with. See traced.rs.

#include <new>
extern "C" int printf(const char*, ...);

// Keeps the optimiser from seeing which object a pointer leads to.
#ifdef __clang__
#define OPAQUE __attribute__((noinline, optnone))
#else
#define OPAQUE __attribute__((noipa))
#endif

alignas(64) char storage[1 << 16];
const char* complete;
const char* overrider;
long overrider_this;

#define EVENT(kind, fields, ...) printf("%s {\"event\":\"%s\"," fields "}\n", complete, kind, __VA_ARGS__)

long at(const void* part) { return (const char*)part - storage; }

OPAQUE void reach(const char* name, const void* self) {
  overrider = name;
  overrider_this = at(self);
}

extern "C" void __cxa_pure_virtual() { reach("pure", storage); }

int initialise(const char* member) { return EVENT("member", "\"name\":\"%s\"", member); }

OPAQUE void step(const char* kind, const char* name, void* self) {
  EVENT(kind, "\"class\":\"%s\",\"offset\":%ld", name, at(self));
}

#define SUBOBJECT(Class, has_vptr) \
  if (!part) return (void)EVENT("unreachable", "\"class\":\"%s\"", #Class); \
  EVENT("subobject", "\"class\":\"%s\",\"offset\":%ld,\"vptr\":%ld", #Class, at(part), has_vptr ? *(volatile long*)part : 0)

template <class Pointer>
void called(const char* through, void* part, const char* signature, Pointer pointer) {
  long words[2];
  __builtin_memcpy(words, &pointer, sizeof words);
  EVENT("call", "\"class\":\"%s\",\"offset\":%ld,\"signature\":\"%s\",\"overrider\":\"%s\",\"this\":%ld,\"ptr\":%ld,\"adj\":%ld",
        through, at(part), signature, overrider, overrider_this, words[0], words[1]);
}

// Converts to a base, or gives null if that is ambiguous.
template <class Base, class Derived>
OPAQUE auto up(Derived* object, int) -> decltype(static_cast<Base*>(object)) { return object; }
template <class Base>
Base* up(void*, ...) { return nullptr; }

// What converting a pointer to a member of Base adds to adj, or -1 if that is forbidden.
template <class Base, class Derived>
auto member_step(int) -> decltype(static_cast<void (Derived::*)()>((void (Base::*)())0), 0L) {
  long words[2] = {8, 0};
  void (Base::*from)();
  __builtin_memcpy(&from, words, sizeof words);
  void (Derived::*to)() = from;
  __builtin_memcpy(words, &to, sizeof words);
  return words[1];
}
template <class Base, class Derived>
long member_step(...) { return -1; }

// Converts a forged object, in whose vtable each word holds its own distance from the address point, times 2^16.
// The result shows which word the conversion read, if any, and what it added to that.
template <class Base, class Derived>
void cast(const char* name) {
  static long table[512];
  for (long word = 0; word < 512; ++word) table[word] = (512 - word) * sizeof(long) << 16;
  long* forged = table + 512;
  char* result = (char*)up<Base>((Derived*)&forged, 0);
  long distance = result ? result - (char*)&forged : 0;
  EVENT("cast", "\"to\":\"%s\",\"ambiguous\":%s,\"read\":%ld,\"then\":%ld,\"member_step\":%ld", name,
        result ? "false" : "true", -(distance >> 16), distance & 0xffff, member_step<Base, Derived>(0));
}

#define CAST(Derived, Base) cast<Base, Derived>(#Base)
#define CREATE(Class) complete = #Class; Class* object = new (storage) Class; step("finished", #Class, object)
#define DESTROY(Class) object->~Class()
