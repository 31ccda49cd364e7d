// Linear forms: a constant plus multiples of atoms, the unknowns of a launch.
#ifndef HIPSAN_PROOF_FORM_H
#define HIPSAN_PROOF_FORM_H

#include <stdbool.h>
#include <stdint.h>

// Wide enough that a form over 64-bit atoms is evaluated exactly.
typedef __int128 Wide;

enum { MOST_TERMS = 8 };

typedef struct {
  Wide constant;
  int64_t factors[MOST_TERMS];
  uint16_t atoms[MOST_TERMS]; // ascending, so the newest comes last
  int count;
} Form;

static inline Form constant_form(Wide constant) {
  return (Form){.constant = constant};
}

static inline Wide power_of_two(unsigned exponent) {
  return (Wide)1 << exponent;
}
static inline Wide wide_min(Wide a, Wide b) { return a < b ? a : b; }
static inline Wide wide_max(Wide a, Wide b) { return a > b ? a : b; }

// The divisor is positive.
Wide floor_divide(Wide dividend, Wide divisor);
uint64_t common_divisor(uint64_t a, uint64_t b);
// Of `start` and the form's factors.
uint64_t common_factor(const Form *form, uint64_t start);

// Sets `*out`, which may be an operand, to `scale_a * a + scale_b * b`. Fails
// if the result has too many terms or numbers too large to compute with.
bool combine(Form *out, Wide scale_a, const Form *a, Wide scale_b,
             const Form *b);
bool scale(Form *out, Wide factor, const Form *form);
Form negated(Form form);
bool same_form(const Form *a, const Form *b);

#endif
