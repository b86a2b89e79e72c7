// Hosts the enclave's compiled Rust library under memcheck, for which a secret bit is an undefined one.
//
// Standard input has requests, and standard output gets the answers. The other end is
// sgx2pc/tests/constant_time.rs, or studies/common/host/src/memcheck.rs.

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <valgrind/memcheck.h>

// As in sgx2pc/enclave/src/lib.rs.
typedef struct {
  const uint8_t* bytes;
  size_t size;
  size_t peak_heap_bytes;
} Reply;
Reply core_call(const uint8_t* request, size_t size);

// The request follows, and its bytes from `secret_start` up to `secret_end` are secret.
typedef struct {
  uint64_t size, secret_start, secret_end;
} Question;

// The reply follows.
typedef struct {
  uint64_t size;
  // Branches and addresses that depended on a secret.
  uint64_t secret_uses;
  // Bytes that depend on a secret.
  uint64_t in_reply, in_live_blocks, in_freed_blocks;
  // Bytes that the call left on the stack, secret or not.
  uint64_t on_stack;
} Answer;

enum { kMostBlocks = 4096, kStackBytes = 256 << 10, kEntryFrameBytes = 512 };

static struct {
  void* start;
  size_t size;
} blocks[kMostBlocks];
static size_t block_count;
static Answer answer;

static uint64_t SecretBytes(const uint8_t* bytes, size_t size) {
  static uint64_t secret[512];
  uint64_t count = 0;
  for (size_t done = 0; done < size; done += sizeof secret) {
    const size_t piece = size - done < sizeof secret ? size - done : sizeof secret;
    memset(secret, 0, sizeof secret);
    if (VALGRIND_GET_VBITS(bytes + done, secret, piece) != 1) abort();
    for (size_t word = 0; word < (piece + 7) / 8; ++word) {
      for (uint64_t rest = secret[word]; rest; rest >>= 8) count += (rest & 0xff) != 0;
    }
  }
  return count;
}

void* __real_memalign(size_t alignment, size_t size);
void __real_free(void* block);

// Zeroed, so that nothing but a secret is undefined.
void* __wrap_memalign(size_t alignment, size_t size) {
  void* block = __real_memalign(alignment, size);
  if (!block || block_count == kMostBlocks) abort();
  blocks[block_count].start = memset(block, 0, size);
  blocks[block_count++].size = size;
  return block;
}

void __wrap_free(void* block) {
  for (size_t index = 0; index < block_count; ++index) {
    if (blocks[index].start != block) continue;
    answer.in_freed_blocks += SecretBytes(block, blocks[index].size);
    blocks[index] = blocks[--block_count];
  }
  __real_free(block);
}

bool platform_random(uint8_t* bytes, size_t size) { return getrandom(bytes, size, 0) == (ssize_t)size; }

bool platform_report(const uint8_t* target, size_t target_size, const uint8_t* data, uint8_t* report) {
  (void)target, (void)target_size;
  return memcpy(report, data, 64);
}

// Memcheck forgets what it knew of a stack frame that has ended, so the stack is cleared first, and searched
// after.
static __attribute__((noinline)) Reply Call(const uint8_t* request, size_t size) {
  uint8_t* top;
  __asm__ volatile("mov %%rsp, %0" : "=r"(top));
  volatile uint64_t* const stack = (uint64_t*)(top - kStackBytes);
  const size_t words = (kStackBytes - kEntryFrameBytes) / 8;
  (void)VALGRIND_MAKE_MEM_DEFINED(stack, 8 * words);
  for (size_t word = 0; word < words; ++word) stack[word] = 0;

  const unsigned errors = VALGRIND_COUNT_ERRORS;
  const Reply reply = core_call(request, size);
  answer.secret_uses = VALGRIND_COUNT_ERRORS - errors;

  (void)VALGRIND_MAKE_MEM_DEFINED(stack, 8 * words);
  for (size_t word = 0; word < words; ++word) answer.on_stack += 8 * (stack[word] != 0);
  return reply;
}

// Valgrind grows a stack only where it has been used.
static __attribute__((noinline)) void GrowStack(void) {
  volatile uint8_t room[2 * kStackBytes];
  for (size_t index = sizeof room; index > 0; index -= 1024) room[index - 1] = 0;
}

int main(void) {
  static uint8_t request[1 << 22];
  if (!RUNNING_ON_VALGRIND) return 2;
  GrowStack();
  for (Question question; fread(&question, sizeof question, 1, stdin) == 1;) {
    if (question.size > sizeof request || fread(request, question.size, 1, stdin) != 1) return 2;
    (void)VALGRIND_MAKE_MEM_UNDEFINED(request + question.secret_start,
                                      question.secret_end - question.secret_start);
    answer = (Answer){0};
    Reply reply = Call(request, question.size);
    answer.secret_uses += SecretBytes((uint8_t*)&reply, sizeof reply);
    (void)VALGRIND_MAKE_MEM_DEFINED(&reply, sizeof reply);

    answer.size = reply.size;
    answer.in_reply = SecretBytes(reply.bytes, reply.size);
    (void)VALGRIND_MAKE_MEM_DEFINED(reply.bytes, reply.size);
    for (size_t index = 0; index < block_count; ++index) {
      answer.in_live_blocks += SecretBytes(blocks[index].start, blocks[index].size);
    }
    fwrite(&answer, sizeof answer, 1, stdout);
    fwrite(reply.bytes, 1, reply.size, stdout);
    fflush(stdout);
  }
  return 0;
}
