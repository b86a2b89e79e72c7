// The command line. Every option is written --name=value, and all but --batch are required.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

enum class Protocol { kYao, kGmw, kMixed };

struct Options {
  Protocol protocol;
  // Party 0 is ABY's server, and party 1 its client.
  uint32_t party;
  std::string address;
  uint16_t port;
  // A schedule if the protocol is mixed.
  std::string circuit;
  // The size and the owner of each input group. ABY's format has only two groups, so the file cannot say.
  std::vector<uint32_t> input_groups;
  // Whether the circuit is universal. Its first group is then the programming, which its file does not list.
  bool universal;
  std::vector<uint32_t> owners;
  std::vector<uint32_t> receivers;
  uint32_t threads;
  uint32_t security_bits;
  // How many instances to evaluate: the `nvals` of every gate.
  uint32_t batch;

  // Throws std::invalid_argument.
  static Options Parse(const std::vector<std::string>& arguments);
};
