#include "form.h"

// Eight terms of such factors and 65-bit atoms stay far below 2^127.
#define LARGEST_FACTOR ((Wide)1 << 48)
#define LARGEST_CONSTANT ((Wide)1 << 72)

Wide floor_divide(Wide dividend, Wide divisor) {
  if (!(divisor & (divisor - 1)) && divisor == (uint64_t)divisor)
    return dividend >> __builtin_ctzll((uint64_t)divisor);
  Wide quotient = dividend / divisor;
  return quotient - (quotient * divisor > dividend);
}

uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b && a != 1) {
    uint64_t rest = b == 1 ? 0 : a % b;
    a = b;
    b = rest;
  }
  return a;
}

uint64_t common_factor(const Form *form, uint64_t start) {
  for (int i = 0; i < form->count; ++i)
    start = common_divisor(start, form->factors[i] < 0 ? -form->factors[i]
                                                       : form->factors[i]);
  return start;
}

static bool within(Wide number, Wide limit) {
  return -limit <= number && number <= limit;
}

bool combine(Form *out, Wide scale_a, const Form *a, Wide scale_b,
             const Form *b) {
  if (!within(scale_a, LARGEST_FACTOR) || !within(scale_b, LARGEST_FACTOR) ||
      !within(a->constant, LARGEST_CONSTANT) ||
      !within(b->constant, LARGEST_CONSTANT))
    return false;
  Form sum = constant_form(scale_a * a->constant + scale_b * b->constant);
  for (int i = 0, j = 0; i < a->count || j < b->count;) {
    bool from_a = j == b->count || (i < a->count && a->atoms[i] <= b->atoms[j]);
    uint16_t atom = from_a ? a->atoms[i] : b->atoms[j];
    Wide factor = from_a ? (Wide)(int64_t)scale_a * a->factors[i++] : 0;
    if (j < b->count && b->atoms[j] == atom)
      factor += (Wide)(int64_t)scale_b * b->factors[j++];
    if (!factor)
      continue;
    if (sum.count == MOST_TERMS || !within(factor, LARGEST_FACTOR))
      return false;
    sum.atoms[sum.count] = atom;
    sum.factors[sum.count++] = (int64_t)factor;
  }
  *out = sum;
  return within(sum.constant, LARGEST_CONSTANT);
}

bool scale(Form *out, Wide factor, const Form *form) {
  static const Form zero;
  return combine(out, factor, form, 0, &zero);
}

Form negated(Form form) {
  form.constant = -form.constant;
  for (int i = 0; i < form.count; ++i)
    form.factors[i] = -form.factors[i];
  return form;
}

bool same_form(const Form *a, const Form *b) {
  if (a->count != b->count || a->constant != b->constant)
    return false;
  for (int i = 0; i < a->count; ++i)
    if (a->atoms[i] != b->atoms[i] || a->factors[i] != b->factors[i])
      return false;
  return true;
}
