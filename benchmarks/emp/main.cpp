// The baselines of `make benchmarks` that call emp's 1.0 line directly.

#include <emp-sh2pc/emp-sh2pc.h>
#include <emp-tool/ir/builtins.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "../../frameworks/emp/bristol.h"

namespace {

constexpr char kUsage[] = R"(usage: emp-kernels garble FILE TIMES
       emp-kernels silent|silent-malicious SET INSTANCES
       emp-kernels write BUILTIN FILE
       emp-kernels sh2pc PARTY BLOCKS
)";

double Seconds(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Garbles as SH2PCCtx does, but throws the tables away.
struct Garbler {
  using Wire = emp::block;
  Wire public_bit(bool bit) { return bit ? delta : emp::zero_block; }
  Wire xor_gate(Wire a, Wire b) { return a ^ b; }
  Wire not_gate(Wire a) { return a ^ delta; }
  Wire and_gate(Wire a, Wire b) {
    table_bytes += sizeof table;
    return emp::halfgates_garble(a, a ^ delta, b, b ^ delta, delta, table, &hash);
  }
  Wire delta, table[2];
  emp::MITCCRH<8> hash;
  uint64_t table_bytes = 0;
};

// What `bench2pc-kernels garble` does.
void Garble(const std::string& path, int times) {
  const emp::circuit::BooleanProgram program = ReadBristol(path);
  emp::PRG random;
  emp::block seeds[2];
  random.random_block(seeds, 2);
  Garbler garbler{emp::set_bit(seeds[0], 0)};
  garbler.hash.setS(seeds[1]);
  std::vector<emp::block> inputs(program.num_inputs);
  emp::ProgramWorkspace<emp::block> workspace;
  const double seconds = Seconds([&] {
    for (int done = 0; done < times; ++done) {
      random.random_block(inputs.data(), inputs.size());
      emp::execute_program(garbler, program, inputs, workspace);
    }
  });
  std::cout << "{\"garble_ms\": " << 1e3 * seconds / times
            << ", \"table_bytes\": " << garbler.table_bytes / times << "}\n";
}

// One end of what `bench2pc-kernels silent` does: it stores its OTs in a table that no cache holds, and does
// not time its start. It makes as many whole rounds of the set as fill the table `instances` times.
// SilentFerret expands each tree twice, and is slower.
double NsPerOt(int party, int socket, bool malicious, const emp::PrimalLPNParameter& set, int instances) {
  constexpr int64_t kOts = 1 << 23;
  emp::NetIO link(socket);
  emp::Ferret ferret(party, &link, malicious, set);
  std::vector<emp::block> ots(kOts);
  const int64_t tree = ferret.chunk_size(), round = (set.t - set.refill_trees) * tree;
  const auto make = [&](int64_t count) {
    ferret.begin();
    for (int64_t made = 0; made < count; made += tree) ferret.next(&ots[made % kOts]);
    ferret.end();
    link.flush();
  };
  make(round);
  const int64_t count = (instances * kOts + round - 1) / round * round;
  return 1e9 * Seconds([&] { make(count); }) / count;
}

void Silent(bool malicious, int depth, int instances) {
  using namespace emp::tuning;
  const auto set = std::array{ferret_b10, ferret_b11, ferret_b12, ferret_b13}.at(depth - 10);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) emp::error("no socket pair");
  const std::jthread sender(NsPerOt, emp::ALICE, ends[0], malicious, set, instances);
  std::cout << "{\"ns_per_ot\": " << NsPerOt(emp::BOB, ends[1], malicious, set, instances) << "}\n";
}

// One of emp's own circuits in ABY's format, so that our runners can do the same work as emp's benchmarks.
// Each party has half of the inputs.
void Write(const std::string& name, const std::string& path) {
  const emp::circuit::BooleanProgram& program = emp::circuit::builtin_circuit(name.c_str());
  std::ofstream file(path);
  for (uint32_t wire = 0; wire < program.num_inputs; ++wire) {
    file << (wire == 0 ? "S " : wire == program.num_inputs / 2 ? "\nC " : " ") << wire;
  }
  for (const emp::circuit::Gate& gate : program.gates) {
    file << '\n' << "AXI01"[static_cast<int>(gate.op)] << ' ';
    if (!gate.is_const()) file << gate.in0 << ' ';
    if (gate.is_and() || gate.is_xor()) file << gate.in1 << ' ';
    file << gate.out;
  }
  file << "\nO";
  for (const uint32_t wire : program.outputs) file << ' ' << wire;
  file << '\n';
}

// emp-sh2pc has no benchmark, so this times the calls of its test of AES, for many blocks.
void Sh2pc(int party, size_t blocks) {
  const auto link = party == emp::ALICE ? emp::NetIO::listen(emp::peer_port())
                                        : emp::NetIO::connect(emp::peer_ip(), emp::peer_port());
  emp::SH2PCSession session(link.get(), party);
  const emp::circuit::BooleanProgram& aes = emp::circuit::builtin_circuit("aes128");
  const auto bits = std::make_unique<bool[]>(128 * blocks);
  const double seconds = Seconds([&] {
    const auto texts = session.input_bits(emp::ALICE, bits.get(), 128 * blocks);
    const auto keys = session.input_bits(emp::BOB, bits.get(), 128 * blocks);
    std::vector<emp::block> inputs(256), outputs(128 * blocks);
    emp::ProgramWorkspace<emp::block> workspace;
    for (size_t first = 0; first < outputs.size(); first += 128) {
      std::copy_n(&keys[first], 128, std::copy_n(&texts[first], 128, inputs.begin()));
      std::ranges::copy(emp::execute_program(session.ctx(), aes, inputs, workspace), &outputs[first]);
    }
    session.reveal_bits(bits.get(), emp::PUBLIC, outputs.data(), outputs.size());
  });
  if (party == emp::ALICE) std::cout << "wall total " << seconds << " s\n";
}

}  // namespace

int main(int count, char** words) {
  const std::string command = count == 4 ? words[1] : "";
  if (command == "garble") {
    Garble(words[2], std::stoi(words[3]));
  } else if (command == "silent" || command == "silent-malicious") {
    Silent(command != "silent", std::stoi(words[2]), std::stoi(words[3]));
  } else if (command == "write") {
    Write(words[2], words[3]);
  } else if (command == "sh2pc") {
    Sh2pc(emp::parse_party(words + 1), std::stoul(words[3]));
  } else {
    return std::cerr << kUsage, 2;
  }
}
