// Fills a heap with about 50,000 blocks for each unit of its argument, and frees a third of most kinds.
// It prints the bounds of the heap and the values of its vptrs, and then each class with its count.
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Left { virtual ~Left() {} long l[1] = {}; };
struct Right { virtual ~Right() {} long r[2] = {}; };
struct Both : Left, Right { char c = 0; };
struct Dot { virtual void draw() {} float x = 1; };
struct Client { virtual ~Client() {} long id[4] = {}; std::string name = std::string(40, 'n'); };
struct Plain { long a[5] = {}; Plain* next = nullptr; };
struct Entry { long a[5] = {}; };

std::vector<Right*> boths;
std::vector<Plain*> plains;
std::vector<std::shared_ptr<Client>> clients;
std::vector<Dot> dots;
std::map<long, Entry> entries;

// Pointers are not in the order of their objects, as in a program that has run for a while.
template <class Pointers> void shuffle(Pointers& all) {
  for (size_t i = 1; i < all.size(); i++) std::swap(all[i], all[random() % i]);
}

int main(int, char** arguments) {
  mallopt(M_MMAP_MAX, 0);
  void* start = sbrk(0);
  const long units = atol(arguments[1]), many = units * 15000, some = units * 6000;
  boths.reserve(many), plains.reserve(many), clients.reserve(some);
  for (long i = 0; i < many; i++) {
    boths.push_back(new Both), plains.push_back(new Plain);
    if (i < some) clients.push_back(std::make_shared<Client>());
    if (i < units * 8000) entries[i * 7919 % 100000007];
  }
  dots.resize(some * 2), dots.resize(some);
  shuffle(boths), shuffle(plains), shuffle(clients);
  for (long i = 0; i < many / 3; i++) delete boths.back(), boths.pop_back(), delete plains.back(), plains.pop_back();

  auto vptr = [](const void* object) { return *static_cast<void* const*>(object); };
  printf("%p %p %p %p %p\n", start, sbrk(0), vptr(static_cast<Both*>(boths[0])), vptr(&dots[0]), vptr(clients[0].get()));
  printf("Both %zu Plain %zu Client %zu Dot %zu Entry %zu\n", boths.size(), plains.size(), clients.size(), dots.size(), entries.size());
  fflush(stdout);
  abort();
}
