// One party of `emp-ag2pc`, under bench2pc's runner protocol.
//
// BOB evaluates and always learns the output. So party 1 is BOB, unless party 0 alone is owed it.

#include <emp-ag2pc/emp-ag2pc.h>

#include "role.h"

namespace {

class Session : public EmpRole {
 public:
  explicit Session(const Task& task) : EmpRole(task), bob_(task.Receives(1) ? 1 : 0) {}

  // emp wants BOB's inputs, then ALICE's, and the outputs last. A batch is the instances side by side.
  void Load() {
    circuit_ = std::make_unique<emp::BristolFormat>(task_.circuit.c_str());
    emp::BristolFormat& all = *circuit_;
    const int64_t batch = task_.batch, wires = all.num_wire, inputs = task_.owners.size(), outputs = all.n3;
    if (4 * batch * wires > INT32_MAX) throw std::invalid_argument("emp-ag2pc numbers at most 2^29 wires");
    const std::vector<int> gates = std::exchange(all.gates, {});
    all.gates.reserve(batch * gates.size());
    all.n1 = batch * task_.bits[bob_];
    all.n2 = batch * task_.bits[1 - bob_];
    all.n3 *= batch;
    all.num_gate *= batch;
    all.num_wire *= batch;
    std::vector<int> place(wires);
    int next_input[2] = {all.n1, 0}, next_inner = all.n1 + all.n2, next_output = all.num_wire - all.n3;
    for (int64_t instance = 0; instance < batch; ++instance) {
      for (int64_t wire = 0; wire < wires; ++wire) {
        int& next = wire < inputs            ? next_input[task_.owners[wire] == bob_]
                    : wire < wires - outputs ? next_inner
                                             : next_output;
        place[wire] = next++;
      }
      for (size_t field = 0; field < gates.size(); ++field) {
        all.gates.push_back(field % 4 == 3 ? gates[field] : place[gates[field]]);
      }
    }
  }

  // The constructor opens two further connections to the same port, and does the base OTs.
  void Connect() {
    link_ = task_.Connect();
    protocol_ = new emp::C2PC<emp::NetIO>(link_, task_.party == bob_ ? emp::BOB : emp::ALICE, circuit_.get());
    link_->flush();
  }

  std::optional<Bits> Evaluate(control::Evaluation& evaluation) override {
    if (evaluations_++ > 0) Renew();
    // emp combines this many triples on each thread, and leaves any others uninitialised.
    protocol_->fpre->permute_batch_size = protocol_->fpre->batch_size;
    protocol_->function_independent();
    link_->flush();
    protocol_->function_dependent();
    link_->flush();
    evaluation.EndSetup();
    Bits inputs(circuit_->n1 + circuit_->n2), output(circuit_->n3);
    std::ranges::copy(evaluation.Input(), std::begin(inputs) + (task_.party == bob_ ? 0 : circuit_->n1));
    protocol_->online(std::begin(inputs), std::begin(output), task_.Receives(1 - bob_));
    link_->flush();
    return IfOwed(std::move(output));
  }

  // emp hashes under a fixed key for each garbled gate, and for each leaky triple. It makes a bucket of those
  // for each of at least 320 triples.
  std::string Members() const override {
    const emp::Fpre<emp::NetIO>& triples = *protocol_->fpre;
    const int64_t hashes = protocol_->num_ands + int64_t{triples.batch_size} * triples.bucket_size;
    return "\"metrics\": {\"fixed_key_hashes\": " + std::to_string(evaluations_ * hashes) + "}, " +
           Settings("\"threads\": " + std::to_string(2 * emp::fpre_threads) +
                    ", \"bucket_size\": " + std::to_string(triples.bucket_size));
  }

 private:
  // An evaluation frees the buffers of its triples and keeps its tables. The next has the same base OTs and
  // key.
  void Renew() {
    delete[] protocol_->GT;
    delete[] protocol_->GTK;
    delete[] protocol_->GTM;
    delete[] protocol_->fpre->MAC_res;
    delete[] protocol_->fpre->KEY_res;
    protocol_->fpre->set_batch_size(protocol_->num_ands);
  }

  const uint32_t bob_;
  std::unique_ptr<emp::BristolFormat> circuit_;
  int64_t evaluations_ = 0;
  emp::C2PC<emp::NetIO>* protocol_ = nullptr;
};

}  // namespace

int main(int count, char** words) { Serve<Session>("bench2pc-emp-ag2pc", {words + 1, words + count}); }
