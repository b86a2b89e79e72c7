// A role's side of the runner protocol, which docs/backends.md specifies.
#pragma once

#include <time.h>

#include <cstdint>
#include <functional>
#include <string>

namespace control {

uint64_t Nanoseconds(const timespec& time);
// CLOCK_MONOTONIC.
uint64_t NowNs();

// Runs `work`, and returns its span as JSON.
std::string Timed(const std::function<void()>& work);

struct Go {
  std::string input;
  uint64_t at_ns;
};

// Says `ready`, and returns when the harness has named the moment to start.
Go Ready();
void SleepUntil(uint64_t at_ns);
// Prints a report with these JSON members. Returns true if the harness wants another evaluation, and false
// when the role may close its sockets.
bool Report(const std::string& members);

// Runs a role, and ends the process without destructors, because a framework's wait for a peer that may be
// gone.
[[noreturn]] void Main(const char* program, const std::function<void()>& run);

}  // namespace control
