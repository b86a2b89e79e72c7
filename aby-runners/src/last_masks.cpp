// The receiver of correlated OTs takes the sender's masks off in a last loop, which ABY leaves as soon as
// `channel::is_alive` is false. That can happen while a mask is still on its way into the queue, and the
// products are then silently wrong. The loop also ends when no mask is left, so the linker sends its test
// here. Nothing else in ABY makes that test.

extern "C" bool __wrap__ZN7channel8is_aliveEv(void*) { return true; }
