// emp-garble FILE TIMES: what `bench2pc-kernels garble` does, with emp-tool's half-gates on a Bristol Fashion
// file.

#include <emp-tool/emp-tool.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

namespace {

struct NoLink : emp::IOChannel {
  void send_data_internal(const void*, int64_t) override {}
  void recv_data_internal(void*, int64_t) override {}
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) return std::cerr << "usage: emp-garble FILE TIMES\n", 2;
  using Label = emp::Bit_T<emp::block>;
  emp::BristolFashion circuit(words[1]);
  const uint64_t times = std::stoull(words[2]);
  NoLink link;
  emp::HalfGateGen garbler(&link);
  emp::backend = &garbler;
  emp::PRG random;
  // Not `compute`, which would allocate and clear the wires anew each time.
  std::vector<Label> wires(circuit.num_wire);

  const uint64_t bytes_before = link.counter;
  const auto start = std::chrono::steady_clock::now();
  for (uint64_t done = 0; done < times; ++done) {
    random.random_data(wires.data(), circuit.num_input * sizeof(Label));
    emp::execute_circuit(wires.data(), circuit.gates.data(), circuit.num_gate);
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << "{\"garble_ms\": " << elapsed.count() / times
            << ", \"table_bytes\": " << (link.counter - bytes_before) / times << "}\n";
}
