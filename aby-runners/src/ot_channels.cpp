// Two races on the channels of ABY's OT extension. The linker sends ABY's calls of two functions here.

#include <cstdint>
#include <thread>

// The receiver of correlated OTs takes the sender's masks off in a last loop, which it leaves as soon as
// `channel::is_alive` is false. That can happen before all are off, and the products are then silently wrong.
// The loop also ends when no mask is left, and nothing else in ABY makes this test. The loop spins, so it
// gives way to the threads that it waits for.
extern "C" bool __wrap__ZN7channel8is_aliveEv(void*) {
  std::this_thread::yield();
  return true;
}

// A party says that it closes a channel, and then empties that channel's queue. By then the peer may have
// begun its next set of OTs on the same channel, and both would wait for ever. No message is ever left over,
// so the queue stays as it is.
extern "C" void __wrap__ZN9RcvThread11flush_queueEh(void*, uint8_t) {}
