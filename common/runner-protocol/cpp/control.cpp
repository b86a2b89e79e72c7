#include "control.h"

#include <sys/prctl.h>

#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace control {
namespace {

constexpr int kVersion = 1;
constexpr uint64_t kSecondNs = 1'000'000'000;

// Reads a line that starts with `word`, and returns what follows the space after it.
std::string Expect(const std::string& word) {
  std::string line;
  if (!std::getline(std::cin, line) || line.compare(0, word.size(), word) != 0) {
    throw std::runtime_error("expected `" + word + "` from the harness");
  }
  return line.erase(0, word.size() + 1);
}

// On a line of its own, whatever the framework has printed before.
void Say(const std::string& line) { std::cout << "\n" + line + "\n" << std::flush; }

}  // namespace

uint64_t Nanoseconds(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * kSecondNs + static_cast<uint64_t>(time.tv_nsec);
}

uint64_t NowNs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return Nanoseconds(now);
}

std::string Timed(const std::function<void()>& work) {
  const uint64_t start = NowNs();
  work();
  const uint64_t end = NowNs();
  return "[" + std::to_string(start) + ", " + std::to_string(end) + "]";
}

Go Ready() {
  Say("ready");
  std::string input = Expect("input");
  return {std::move(input), std::stoull(Expect("go"))};
}

void SleepUntil(uint64_t at_ns) {
  prctl(PR_SET_TIMERSLACK, 1UL);
  const timespec moment{static_cast<time_t>(at_ns / kSecondNs), static_cast<long>(at_ns % kSecondNs)};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &moment, nullptr) == EINTR) {
  }
}

bool Report(const std::string& members) {
  Say("{\"protocol\": " + std::to_string(kVersion) + ", \"repeats\": true, " + members + "}");
  std::string line;
  if (!std::getline(std::cin, line) || (line != "again" && line != "close")) {
    throw std::runtime_error("expected `again` or `close` from the harness");
  }
  return line == "again";
}

void Main(const char* program, const std::function<void()>& run) {
  try {
    run();
    std::_Exit(0);
  } catch (const std::exception& error) {
    std::cerr << program << ": " << error.what() << std::endl;
    std::_Exit(dynamic_cast<const std::invalid_argument*>(&error) ? 2 : 1);
  }
}

}  // namespace control
