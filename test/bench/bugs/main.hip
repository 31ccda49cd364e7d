// usage: PROGRAM list | none | BUG
#include "bugs.h"
#include <cstring>
#include <vector>

struct Bug {
  const char *name, *description;
  void (*run)(int bug);
};

static std::vector<Bug> &bugs() {
  static std::vector<Bug> all;
  return all;
}

bool add_bug(const char *name, const char *description, void (*run)(int bug)) {
  bugs().push_back({name, description, run});
  return true;
}

int main(int argc, char **argv) {
  const char *choice = argc > 1 ? argv[1] : "list";
  if (!strcmp(choice, "list")) {
    for (const Bug &bug : bugs())
      printf("%s %s\n", bug.name, bug.description);
    return 0;
  }
  for (const Bug &bug : bugs()) {
    bool is_chosen = !strcmp(choice, bug.name);
    if (is_chosen || !strcmp(choice, "none"))
      bug.run(is_chosen);
  }
  CHECK(hipDeviceSynchronize());
  puts("finished");
}
