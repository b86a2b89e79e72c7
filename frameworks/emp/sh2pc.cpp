// One party of `emp-sh2pc`, under bench2pc's runner protocol. Party 0 is ALICE, who garbles.

#include <emp-sh2pc/emp-sh2pc.h>

#include "role.h"

namespace {

class Session {
 public:
  explicit Session(const Task& task) : task_(task) {}

  void Load() { circuit_ = std::make_unique<emp::BristolFashion>(task_.circuit.c_str()); }

  void Connect() {
    link_ = task_.Connect();
    protocol_ = emp::setup_semi_honest(link_, Name(task_.party));
    link_->flush();
  }

  // All inputs are fed at once and all outputs revealed at once, so that a batch has the rounds of one
  // instance.
  Bools Evaluate(Bools& input) {
    std::unique_ptr<emp::block[]> fed[2];
    for (const uint32_t party : {0, 1}) {
      const size_t count = task_.batch * task_.bits[party];
      Bools unknown(party == task_.party ? 0 : count);
      fed[party].reset(new emp::block[count]);
      protocol_->feed(fed[party].get(), Name(party), std::begin(party == task_.party ? input : unknown),
                      count);
    }
    Bools output(size_t{task_.batch} * circuit_->num_output);
    std::vector<emp::block> inputs(task_.owners.size()), outputs(output.size());
    const emp::block* next[2] = {fed[0].get(), fed[1].get()};
    for (size_t instance = 0; instance < task_.batch; ++instance) {
      for (size_t wire = 0; wire < inputs.size(); ++wire) inputs[wire] = *next[task_.owners[wire]]++;
      circuit_->compute(outputs.data() + instance * circuit_->num_output, inputs.data());
    }
    const int to = task_.Receives(0) && task_.Receives(1) ? emp::PUBLIC : Name(task_.receivers[0]);
    protocol_->reveal(std::begin(output), to, outputs.data(), output.size());
    link_->flush();
    return output;
  }

  std::string Settings() const {
    return "\"threads\": 1, \"security_bits\": 128, \"buffered_ots\": " +
           std::to_string(protocol_->batch_size);
  }

  static constexpr uint64_t setup_end_ns = 0;

 private:
  static int Name(uint32_t party) { return party ? emp::BOB : emp::ALICE; }

  const Task& task_;
  std::unique_ptr<emp::BristolFashion> circuit_;
  emp::NetIO* link_ = nullptr;
  emp::SemiHonestParty<emp::NetIO>* protocol_ = nullptr;
};

}  // namespace

int main(int count, char** words) { Serve<Session>("bench2pc-emp-sh2pc", {words + 1, words + count}); }
