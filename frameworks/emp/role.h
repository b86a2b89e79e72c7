// What both of emp's runners do around their protocol.
#pragma once

#include <emp-tool/emp-tool.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <utility>
#include <valarray>

#include "arguments.h"
#include "control.h"

using Bools = std::valarray<bool>;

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
  }

  bool Receives(uint32_t who) const { return std::ranges::count(receivers, who) > 0; }

  // Party 0 listens, on every interface as emp does.
  emp::NetIO* Connect() const { return new emp::NetIO(party ? address.c_str() : nullptr, port, true); }

  const uint32_t party, batch;
  const std::string circuit, address;
  const uint32_t port;
  const std::vector<uint32_t> receivers;
  // The owner of each input wire, and how many each party has.
  std::vector<uint32_t> owners;
  size_t bits[2] = {0, 0};
};

// `Session` has Load, Connect, Evaluate, the end of its last setup, and its settings as JSON members.
template <typename Session>
[[noreturn]] void Serve(const char* program, const std::vector<std::string>& words) {
  control::Main(program, [&] {
    static const Task task{Arguments(words)};
    static Session session(task);
    std::string first = "\"load_ns\": " + control::Timed([&] { session.Load(); });
    first += ", \"one_time_ns\": " + control::Timed([&] { session.Connect(); }) + ", ";
    for (std::string report; report.empty() || control::Report(report);) {
      const control::Go go = control::Ready();
      Bools input(task.batch * task.bits[task.party]), output;
      if (go.input.size() != input.size()) {
        throw std::invalid_argument("the input must have " + std::to_string(input.size()) + " bits");
      }
      std::ranges::transform(go.input, std::begin(input), [](char bit) { return bit == '1'; });
      control::SleepUntil(go.at_ns);
      const std::string total = control::Timed([&] { output = session.Evaluate(input); });

      std::string text;
      for (const bool bit : output) text += bit ? '1' : '0';
      report = std::exchange(first, "") + "\"total_ns\": " + total +
               ", \"output\": " + (task.Receives(task.party) ? '"' + text + '"' : "null") +
               (session.setup_end_ns ? ", \"setup_end_ns\": " + std::to_string(session.setup_end_ns) : "") +
               ", \"settings\": {\"compiler_flags\": \"" FLAGS "\", " + session.Settings() + "}";
    }
  });
}
