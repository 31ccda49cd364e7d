// What is known about the atoms at one place in a kernel: a range for each, and
// linear constraints. Bounds follow by eliminating the newest atom first.
#ifndef HIPSAN_PROOF_FACTS_H
#define HIPSAN_PROOF_FACTS_H

#include "form.h"

typedef struct {
  Wide low, high;
} Range;

// dividend = divisor * quotient + remainder, with 0 <= remainder < divisor.
typedef struct {
  Form dividend, quotient, remainder;
  Wide divisor;
} Division;

typedef struct {
  int atoms, constraints, narrowings, divisions;
} FactCounts;

enum {
  MOST_ATOMS = 256,
  MOST_CONSTRAINTS = 192,
  MOST_NARROWINGS = 512,
  MOST_DIVISIONS = 48
};

typedef struct {
  FactCounts counts;
  // Work left for this proof. Once it is negative no result means anything.
  int64_t fuel;
  Range ranges[MOST_ATOMS];
  Form constraints[MOST_CONSTRAINTS]; // each is at most 0
  struct {
    Range before;
    int atom;
  } narrowings[MOST_NARROWINGS];
  Division divisions[MOST_DIVISIONS];
} Facts;

// Takes back all that was learned since `facts->counts` was `mark`.
void restore_facts(Facts *facts, FactCounts mark);

// An atom even if the range has a single value.
Form new_atom(Facts *facts, Wide low, Wide high);
// Any value in the range, which must lie within 65 bits.
Form any_value(Facts *facts, Wide low, Wide high);

// Each returns false if that contradicts what is known.
bool assume_at_most_zero(Facts *facts, Form form);
bool assume_ordered(Facts *facts, const Form *smaller, Wide gap,
                    const Form *larger);

bool is_at_most(Facts *facts, const Form *form, Wide limit);
bool is_at_least(Facts *facts, const Form *form, Wide limit);
bool is_within(Facts *facts, const Form *form, Wide low, Wide high);
Wide upper_bound(Facts *facts, const Form *form);
Range range_of(Facts *facts, const Form *form);

// Rounds down. The divisor is positive.
bool divide(Facts *facts, const Form *dividend, Wide divisor, Division *result);

#endif
