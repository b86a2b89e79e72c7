#include "options.h"

#include "arguments.h"

Options Options::Parse(const std::vector<std::string>& words) {
  const Arguments arguments(words);
  const std::string protocol = arguments.Text("protocol");
  const Options options{protocol == "yao"   ? Protocol::kYao
                        : protocol == "gmw" ? Protocol::kGmw
                                            : Protocol::kMixed,
                        arguments.Number("party", 0, 1),
                        arguments.Text("address"),
                        static_cast<uint16_t>(arguments.Number("port", 1, UINT16_MAX)),
                        arguments.Text("circuit"),
                        arguments.Numbers("input-groups", 0, INT32_MAX),
                        arguments.Number("programming-bits", 0, INT32_MAX) > 0,
                        arguments.Numbers("owners", 0, 1),
                        arguments.Numbers("receivers", 0, 1),
                        arguments.Number("threads", 1, 32),
                        arguments.Number("security-bits", 80, 128),
                        arguments.Find("batch") ? arguments.Number("batch", 1, kMaxBatch) : 1};
  if (options.protocol == Protocol::kMixed && protocol != "mixed") {
    throw std::invalid_argument("--protocol is yao, gmw or mixed");
  }
  // ABY would take an empty address for every interface, and any other level for 128 bits.
  if (options.address.empty()) throw std::invalid_argument("--address is empty");
  if (options.security_bits != 80 && options.security_bits != 112 && options.security_bits != 128) {
    throw std::invalid_argument("--security-bits is 80, 112 or 128");
  }
  // ABY's XOR of such labels writes two bytes past their end, into the next instance's label.
  if (protocol == "mixed" && options.security_bits == 112) {
    throw std::invalid_argument("ABY's Yao cannot run SIMD gates with --security-bits=112");
  }
  if (protocol == "yao" && options.security_bits == 112 && options.batch > 1) {
    throw std::invalid_argument("ABY's Yao cannot run a batch above 1 with --security-bits=112");
  }
  if (options.owners.size() < options.input_groups.size() || options.receivers.empty()) {
    throw std::invalid_argument("every input group needs an owner, and the output a receiver");
  }
  if (options.universal && (options.input_groups.empty() || options.owners[0] != 0 ||
                            options.receivers != std::vector<uint32_t>{1})) {
    throw std::invalid_argument("party 0 programs a universal circuit, and party 1 alone gets its output");
  }
  return options;
}
