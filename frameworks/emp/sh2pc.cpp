// One party of `emp-sh2pc` or `emp1-sh2pc`, under bench2pc's runner protocol. Party 0 is ALICE, who garbles.

#include <emp-sh2pc/emp-sh2pc.h>

#include <iomanip>
#include <sstream>

#include "role.h"

#ifdef EMP1
#include "bristol.h"
#endif

namespace {

// Each version's API, under the same names.
#ifdef EMP1
struct Emp {
  // Eight hashes share a key.
  static constexpr char kMetrics[] = "\"metrics\": {\"fixed_key_hashes\": 8}, ";

  void Load(const std::string& path) { program = ReadBristol(path); }
  void Start(emp::NetIO* link, int party) { session = new emp::SH2PCSession(link, party); }
  size_t Outputs() const { return program.outputs.size(); }
  std::vector<emp::block> Feed(int owner, const bool* bits, size_t count) {
    return session->input_bits(owner, bits, count);
  }
  void Compute(emp::block* outputs, const std::vector<emp::block>& inputs) {
    std::ranges::copy(emp::execute_program(session->ctx(), program, inputs, workspace), outputs);
  }
  void Reveal(Bits& bits, int to, const emp::block* labels) {
    session->reveal_bits(std::begin(bits), to, labels, bits.size());
  }
  int Stock() const { return session->batch_size_; }
  int& Used() { return session->top_; }
  void Refill() { session->refill_(); }

  emp::circuit::BooleanProgram program;
  emp::ProgramWorkspace<emp::block> workspace;
  emp::SH2PCSession* session = nullptr;
};
#else
struct Emp {
  static constexpr char kMetrics[] = "";

  void Load(const std::string& path) { circuit = new emp::BristolFashion(path.c_str()); }
  void Start(emp::NetIO* link, int party) { session = emp::setup_semi_honest(link, party); }
  size_t Outputs() const { return circuit->num_output; }
  std::unique_ptr<emp::block[]> Feed(int owner, const bool* bits, size_t count) {
    std::unique_ptr<emp::block[]> labels(new emp::block[count]);
    session->feed(labels.get(), owner, bits, count);
    return labels;
  }
  void Compute(emp::block* outputs, std::vector<emp::block>& inputs) {
    circuit->compute(outputs, inputs.data());
  }
  void Reveal(Bits& bits, int to, const emp::block* labels) {
    session->reveal(std::begin(bits), to, labels, bits.size());
  }
  int Stock() const { return session->batch_size; }
  int& Used() { return session->top; }
  void Refill() {
    if (session->cur_party == emp::ALICE) {
      static_cast<emp::SemiHonestGen<emp::NetIO>*>(session)->refill();
    } else {
      static_cast<emp::SemiHonestEva<emp::NetIO>*>(session)->refill();
    }
  }

  emp::BristolFashion* circuit = nullptr;
  emp::SemiHonestParty<emp::NetIO>* session = nullptr;
};
#endif

class Session : public EmpRole {
 public:
  using EmpRole::EmpRole;

  void Load() { emp_.Load(task_.circuit); }

  void Connect() {
    link_ = task_.Connect();
    emp_.Start(link_, Name(task_.party));
    link_->flush();
  }

  // All inputs are fed at once and all outputs revealed at once, so that a batch has the rounds of one
  // instance.
  std::optional<Bits> Evaluate(control::Evaluation& evaluation) override {
    const Bits& input = evaluation.Input();
    refilled_ = Drawn() > emp_.Stock() - emp_.Used();
    const auto feed = [&](uint32_t party) {
      const size_t count = task_.batch * task_.bits[party];
      const Bits unknown(party == task_.party ? 0 : count);
      return emp_.Feed(Name(party), std::begin(party == task_.party ? input : unknown), count);
    };
    const std::array fed{feed(0), feed(1)};
    Bits output(task_.batch * emp_.Outputs());
    std::vector<emp::block> inputs(task_.owners.size()), outputs(output.size());
    size_t next[2] = {0, 0};
    for (size_t instance = 0; instance < task_.batch; ++instance) {
      for (size_t wire = 0; wire < inputs.size(); ++wire) {
        const uint32_t owner = task_.owners[wire];
        inputs[wire] = fed[owner][next[owner]++];
      }
      emp_.Compute(outputs.data() + instance * emp_.Outputs(), inputs);
    }
    const int to = task_.Receives(0) && task_.Receives(1) ? emp::PUBLIC : Name(task_.receivers[0]);
    emp_.Reveal(output, to, outputs.data());
    link_->flush();
    return IfOwed(std::move(output));
  }

  std::string Members() const override {
    std::ostringstream members;
    members << Emp::kMetrics << Settings("\"threads\": 1, \"buffered_ots\": " + std::to_string(emp_.Stock()));
    if (Drawn() > 0) {
      members << ", \"refills\": " << int{refilled_}
              << ", \"refills_per_evaluation\": " << std::setprecision(17)
              << static_cast<double>(Drawn()) / emp_.Stock();
    }
    return members.str();
  }

  void Again(control::Stock stock) override {
    if (Drawn() == 0) return;
    if (stock == control::Stock::kEmpty) emp_.Used() = emp_.Stock();
    if (stock == control::Stock::kFill) emp_.Refill();
    link_->flush();
  }

 private:
  static int Name(uint32_t party) { return party ? emp::BOB : emp::ALICE; }

  // The OTs that an evaluation takes from emp's stock. More of BOB's bits than it can hold get their own OTs.
  int64_t Drawn() const {
    const int64_t ots = task_.batch * task_.bits[1];
    return ots > emp_.Stock() ? 0 : ots;
  }

  Emp emp_;
  bool refilled_ = false;
};

}  // namespace

int main(int count, char** words) { Serve<Session>("bench2pc-emp-sh2pc", {words + 1, words + count}); }
