// What all of emp's runners do around their protocol.
#pragma once

#include <emp-tool/emp-tool.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <utility>

#include "arguments.h"
#include "control.h"

using control::Bits;

// emp listens on every interface, and anew for each connection, so it loses one that arrives before it has
// closed the last socket. The linker sends its calls here, so that one socket listens for them all, at the
// role's own address.
inline in_addr listening_address;
extern "C" int __real_bind(int socket, const sockaddr* address, socklen_t size);
extern "C" int __wrap_bind(int socket, const sockaddr* address, socklen_t size) {
  static int listener = -1;
  if (listener >= 0) return dup2(listener, socket) < 0 ? -1 : 0;
  listener = dup(socket);
  sockaddr_in own = *reinterpret_cast<const sockaddr_in*>(address);
  own.sin_addr = listening_address;
  return __real_bind(socket, reinterpret_cast<const sockaddr*>(&own), size);
}

struct Task {
  explicit Task(const Arguments& arguments)
      : party(arguments.Number("party", 0, 1)),
        batch(arguments.Number("batch", 1, kMaxBatch)),
        circuit(arguments.Text("circuit")),
        address(arguments.Text("address")),
        port(arguments.Number("port", 1, UINT16_MAX)),
        receivers(arguments.Numbers("receivers", 0, 1)) {
    const auto groups = arguments.Numbers("input-groups", 0, INT32_MAX);
    const auto group_owners = arguments.Numbers("owners", 0, 1);
    if (group_owners.size() < groups.size() || receivers.empty()) {
      throw std::invalid_argument("every input group needs an owner, and the output a receiver");
    }
    for (size_t group = 0; group < groups.size(); ++group) {
      owners.insert(owners.end(), groups[group], group_owners[group]);
    }
    for (const uint32_t owner : owners) ++bits[owner];
    if (!std::ifstream(circuit)) throw std::invalid_argument("cannot read " + circuit);
    if (inet_pton(AF_INET, address.c_str(), &listening_address) != 1) {
      throw std::invalid_argument("--address takes an IPv4 address");
    }
  }

  bool Receives(uint32_t who) const { return std::ranges::count(receivers, who) > 0; }

  // Party 0 listens.
  emp::NetIO* Connect() const { return new emp::NetIO(party ? address.c_str() : nullptr, port, true); }

  const uint32_t party, batch;
  const std::string circuit, address;
  const uint32_t port;
  const std::vector<uint32_t> receivers;
  // The owner of each input wire, and how many each party has.
  std::vector<uint32_t> owners;
  size_t bits[2] = {0, 0};
};

class EmpRole : public control::Role {
 public:
  explicit EmpRole(const Task& task) : task_(task) {}

  size_t InputBits() const override { return task_.batch * task_.bits[task_.party]; }

 protected:
  std::optional<Bits> IfOwed(Bits output) const {
    return task_.Receives(task_.party) ? std::optional(std::move(output)) : std::nullopt;
  }

  // The report's `settings`, with these JSON members.
  static std::string Settings(const std::string& members) {
    return "\"settings\": {\"compiler_flags\": \"" FLAGS "\", \"security_bits\": 128, " + members + "}";
  }

  const Task& task_;
  emp::NetIO* link_ = nullptr;
};

// `Session` is an EmpRole that has Load and Connect.
template <typename Session>
[[noreturn]] void Serve(const char* program, const std::vector<std::string>& words) {
  control::Main(program, [&] {
    static const Task task{Arguments(words)};
    static Session session(task);
    const std::string load = control::Timed("load_ns", [&] { session.Load(); });
    const std::string one_time = control::Timed("one_time_ns", [&] { session.Connect(); });
    control::Serve(session, load + ", " + one_time);
  });
}
