// One party of `emp1-ag2pc`, under bench2pc's runner protocol.
//
// AG2PCSession wants every width at compile time, so this calls the protocol and the engine as the session
// does. ALICE garbles, and has her output one flight before BOB. So party 0 is ALICE, unless party 1 alone is
// owed the output.

#include <emp-ag2pc/emp-ag2pc.h>

#include "bristol.h"
#include "role.h"

namespace {

// These are the choices of emp's own benchmark, bench_100m.
constexpr int kThreads = 4;
constexpr uint64_t kChunkAnds = 10'000'000;

class Runner : public EmpRole {
 public:
  explicit Runner(const Task& task) : EmpRole(task), alice_(task.Receives(0) ? 0 : 1) {}

  void Load() {
    program_ = ReadBristol(task_.circuit);
    const uint64_t ands = std::ranges::count_if(program_.gates, &emp::circuit::Gate::is_and);
    // emp numbers a chunk's wires with an int.
    const uint64_t most =
        std::min(kChunkAnds / std::max<uint64_t>(ands, 1), uint64_t{INT32_MAX} / program_.num_wires);
    chunks_ = (task_.batch - 1) / std::max<uint64_t>(most, 1) + 1;
  }

  // The constructor opens a second connection to the same port, and does the base OTs.
  void Connect() {
    link_ = task_.Connect();
    engine_.proto = new AG2PCProtocol(link_, new ThreadPool(kThreads), Name(task_.party));
    link_->flush();
  }

  // All inputs are authenticated at once, and all outputs revealed at once.
  std::optional<Bits> Evaluate(control::Evaluation& evaluation) override {
    std::vector<std::vector<uint8_t>> bits(2);
    for (const uint32_t party : {0, 1}) bits[party].resize(task_.batch * task_.bits[party]);
    std::ranges::copy(evaluation.Input(), bits[task_.party].begin());
    const std::vector<emp::SecureWires> fed = engine_.proto->process_inputs({Name(0), Name(1)}, bits);
    emp::SecureWires outputs;
    for (uint64_t chunk = 0; chunk < chunks_; ++chunk) {
      emp::ag2pc_detail::append_bundle(
          outputs, Run(fed, chunk * task_.batch / chunks_, (chunk + 1) * task_.batch / chunks_));
    }
    // This takes one flight fewer than revealing to PUBLIC.
    Bits output(outputs.size());
    for (const uint32_t party : {alice_, 1 - alice_}) {
      if (!task_.Receives(party)) continue;
      std::ranges::copy(engine_.proto->decode(outputs, Name(party)), std::begin(output));
    }
    return IfOwed(std::move(output));
  }

  // Eight hashes share a key, and the leaky triples of every chunk begin with the same keys.
  std::string Members() const override {
    return "\"mixes_setup\": true, \"metrics\": {\"fixed_key_hashes\": " + std::to_string(8 * runs_) + "}, " +
           Settings("\"threads\": " + std::to_string(kThreads) + ", \"chunks\": " + std::to_string(chunks_));
  }

 private:
  int Name(uint32_t party) const { return party == alice_ ? emp::ALICE : emp::BOB; }

  // The instances from `first` up to `end`, as one chunk. Each of emp's passes replays the program for each.
  emp::SecureWires Run(const std::vector<emp::SecureWires>& fed, size_t first, size_t end) {
    emp::SecureWires inputs;
    for (const uint32_t party : {0, 1}) {
      const size_t bits = task_.bits[party];
      emp::ag2pc_detail::append_bundle(inputs, fed[party].slice(first * bits, end * bits));
    }
    // `input` gives a context's wire for each of the chunk's input bits.
    const auto replay = [&]<typename Context>(Context& context, const auto& input) {
      emp::ProgramWorkspace<typename Context::Wire> workspace;
      std::vector<typename Context::Wire> wires(task_.owners.size()), outputs;
      size_t next[2] = {0, (end - first) * task_.bits[0]};
      for (size_t instance = first; instance < end; ++instance) {
        for (size_t wire = 0; wire < wires.size(); ++wire) wires[wire] = input(next[task_.owners[wire]]++);
        std::ranges::copy(emp::execute_program(context, program_, wires, workspace),
                          std::back_inserter(outputs));
      }
      return outputs;
    };
    const auto source = [&](auto& pass) { return replay(pass, std::identity()); };
    emp::SecureWires outputs = engine_.run_source(inputs, source);
    ++runs_;
    // Without an AND, emp skips the pass in which ALICE works out the masked values, and her output is wrong.
    if (emp::ClearCtx clear; engine_.total_ands == 0) {
      outputs.Lambda = replay(clear, [&](size_t bit) { return inputs.Lambda[bit]; });
    }
    return outputs;
  }

  const uint32_t alice_;
  emp::circuit::BooleanProgram program_;
  emp::AG2PCEngine engine_;
  uint64_t chunks_ = 0, runs_ = 0;
};

}  // namespace

// emp sleeps for 100 ms before its second connection, so that its first listener has closed. Ours stays open,
// so the linker sends the call here, which skips that one wait.
extern "C" int __real_usleep(useconds_t us);
extern "C" int __wrap_usleep(useconds_t us) { return us == 100'000 ? 0 : __real_usleep(us); }

int main(int count, char** words) { Serve<Runner>("bench2pc-emp1-ag2pc", {words + 1, words + count}); }
