// The first two applications as one would write them in C, with no care for constant time.
//
// `plain APPLICATION INPUT` times one as `bench2pc-kernels words` does, and prints the same JSON object.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 31, MOST_WORDS = 1 << 20, FEATURES = 4 };

static uint32_t inner_product(const uint32_t* input, size_t words) {
  const uint32_t *a = input, *b = input + words / 2;
  uint32_t sum = 0;
  for (size_t i = 0; i < words / 2; ++i) sum += a[i] * b[i];
  return sum;
}

static uint32_t biometric_matching(const uint32_t* input, size_t words) {
  const uint32_t* sample = input + words - FEATURES;
  uint32_t least = UINT32_MAX;
  for (const uint32_t* row = input; row < sample; row += FEATURES) {
    uint32_t distance = 0;
    for (int i = 0; i < FEATURES; ++i) distance += (row[i] - sample[i]) * (row[i] - sample[i]);
    if (distance < least) least = distance;
  }
  return least;
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int earlier(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int count, char** arguments) {
  static uint32_t input[MOST_WORDS];
  // Being volatile, it is called every time.
  uint32_t (*volatile function)(const uint32_t*, size_t) = NULL;
  FILE* file = count == 3 ? fopen(arguments[2], "rb") : NULL;
  size_t words = file ? fread(input, sizeof *input, MOST_WORDS, file) : 0;
  if (words > FEATURES && words < MOST_WORDS) {
    if (strcmp(arguments[1], "inner-product") == 0) function = inner_product;
    if (strcmp(arguments[1], "biometric-matching") == 0) function = biometric_matching;
  }
  if (!function) {
    fputs("usage: plain inner-product|biometric-matching INPUT, a file of under 4 MiB\n", stderr);
    return 2;
  }
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    function(input, words);
    double start = now_ms();
    function(input, words);
    times[round] = now_ms() - start;
  }
  qsort(times, ROUNDS, sizeof *times, earlier);
  uint32_t output = __builtin_bswap32(function(input, words));
  printf("{\"ms\": %g, \"output\": \"%08x\"}\n", times[ROUNDS / 2], output);
  return 0;
}
