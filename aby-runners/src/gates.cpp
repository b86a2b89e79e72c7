#include "gates.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace {

constexpr size_t kTableBits = 4;
constexpr int32_t kZeroId = -2;
constexpr int32_t kOneId = -3;

}  // namespace

Gates::Gates(const Options& options, ABYParty& party)
    : options_(options),
      yao_(options.protocol == Protocol::kYao),
      circuit_(&CircuitOf<BooleanCircuit>(party, yao_ ? S_YAO : S_BOOL)) {
  AddInputs();
}

void Gates::Add(char letter, const std::vector<int32_t>& ids) {
  if (letter == 'S' || letter == 'C') {
    listed_ += ids.size();
  } else if (letter != '0' && letter != '1') {
    if (listed_ != inputs_) throw std::invalid_argument("the file's inputs differ from --input-groups");
    if (letter == 'O') return AddOutputs(ids);
    options_.universal ? AddProgrammedLine(letter, ids) : AddLine(letter, ids);
  }
}

void Gates::Finish() {
  if (outputs_.empty()) throw std::invalid_argument(options_.circuit + " has no outputs");
  if (options_.universal && options_.party == 0 && programming_bits_ != options_.input_groups[0]) {
    throw std::invalid_argument("the file's programming differs from --input-groups");
  }
  if (input_gates_ * options_.batch > kMaxLabels || nonlinear_gates_ * options_.batch > kMaxNonlinearGates) {
    throw std::invalid_argument("the batch has more inputs or AND gates than ABY can count");
  }
}

uint32_t Gates::AddProgrammingInput() {
  const uint32_t gate = AddZeroInput(0);
  if (options_.party == 0) own_inputs_.push_back({gate, programming_bits_++});
  return gate;
}

uint32_t Gates::AddZeroInput(uint32_t owner) {
  ++input_gates_;
  const uint32_t id = circuit_->PutSIMDINGate(options_.batch, Side(owner));
  if (owner == options_.party) OpenInput(GateList::At(*circuit_, id));
  return id;
}

void Gates::AddInputs() {
  // The programming comes first in the input, though its gates come later.
  if (options_.universal && options_.party == 0) own_bits_ = options_.input_groups[0];
  for (size_t group = options_.universal; group < options_.input_groups.size(); ++group) {
    for (uint32_t bit = 0; bit < options_.input_groups[group]; ++bit) {
      gates_.push_back(AddZeroInput(options_.owners[group]));
      if (options_.owners[group] == options_.party) own_inputs_.push_back({gates_.back(), own_bits_++});
    }
  }
  inputs_ = gates_.size();
}

// With the gates that ABY's own reader uses for them.
void Gates::AddProgrammedLine(char letter, const std::vector<int32_t>& ids) {
  if (ids.size() != (letter == 'X' ? 4 : 3) || static_cast<size_t>(ids[2]) != gates_.size()) {
    throw std::invalid_argument("not a gate as `circuitgen convert --to aby` writes it");
  }
  const uint32_t a = Gate(ids[0]);
  const uint32_t b = Gate(ids[1]);
  nonlinear_gates_ += letter == 'U' && !yao_ ? 3 : 1;
  if (letter == 'X') {
    const uint32_t select = AddProgrammingInput();
    const uint32_t change = circuit_->PutANDGate(select, circuit_->PutXORGate(a, b));
    gates_.push_back(circuit_->PutXORGate(a, change));
    gates_.push_back(circuit_->PutXORGate(b, change));
  } else if (letter == 'Y') {
    gates_.push_back(circuit_->PutVecANDMUXGate(a, b, AddProgrammingInput()));
  } else if (letter != 'U') {
    throw std::invalid_argument("unknown gate");
  } else if (yao_) {
    gates_.push_back(circuit_->PutUniversalGate(a, b, 0));
    if (options_.party == 0) {
      own_tables_.push_back({gates_.back(), programming_bits_});
      programming_bits_ += kTableBits;
    }
  } else {
    uint32_t table[kTableBits];
    for (uint32_t& bit : table) bit = AddProgrammingInput();
    const uint32_t low = circuit_->PutVecANDMUXGate(table[1], table[0], b);
    const uint32_t high = circuit_->PutVecANDMUXGate(table[3], table[2], b);
    gates_.push_back(circuit_->PutVecANDMUXGate(high, low, a));
  }
}

void Gates::AddLine(char letter, const std::vector<int32_t>& ids) {
  const size_t operands = letter == 'I' ? 1 : letter == 'M' ? 3 : 2;
  if (ids.size() != operands + 1 || static_cast<size_t>(ids.back()) != gates_.size()) {
    throw std::invalid_argument("not a gate as `circuitgen convert --to aby` writes it");
  }
  // In a fixed order, since reading a constant may add a gate, and both parties must number theirs alike.
  uint32_t in[3] = {};
  for (size_t index = 0; index < operands; ++index) in[index] = Gate(ids[index]);
  nonlinear_gates_ += letter != 'X' && letter != 'I';
  switch (letter) {
    case 'A':
      return gates_.push_back(circuit_->PutANDGate(in[0], in[1]));
    case 'X':
      return gates_.push_back(circuit_->PutXORGate(in[0], in[1]));
    case 'V':
      return gates_.push_back(circuit_->PutORGate(in[0], in[1]));
    case 'I':
      return gates_.push_back(circuit_->PutINVGate(in[0]));
    case 'M':
      return gates_.push_back(circuit_->PutVecANDMUXGate(in[1], in[0], in[2]));
    default:
      throw std::invalid_argument("unknown gate");
  }
}

// In Yao, the server lists the outputs' decoding bits in the order of declaration, but the client uses them
// level by level. Unless the two orders are the same, the client's outputs are silently wrong.
void Gates::AddOutputs(const std::vector<int32_t>& ids) {
  std::vector<uint32_t> sources;
  for (int32_t id : ids) sources.push_back(AfterTheInputs(Gate(id)));
  std::vector<size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return Level(sources[a]) < Level(sources[b]); });

  outputs_.resize(sources.size());
  for (size_t index : order) outputs_[index] = circuit_->PutOUTGate(sources[index], Receiver(options_));
}

uint32_t Gates::Gate(int32_t id) {
  if (id == kZeroId || id == kOneId) {
    std::optional<uint32_t>& constant = constants_[id == kOneId];
    if (!constant) constant = circuit_->PutConstantGate(id == kOneId, options_.batch);
    return *constant;
  }
  if (id < 0 || static_cast<size_t>(id) >= gates_.size()) throw std::invalid_argument("undefined wire");
  return gates_[static_cast<size_t>(id)];
}

// Yao's client crashes on outputs that depend on no input. XOR with x ^ x, for an input x, is free and cures
// it.
uint32_t Gates::AfterTheInputs(uint32_t gate) {
  if (!yao_ || Level(gate) > 0) return gate;
  if (!late_zero_) {
    const uint32_t input = inputs_ > 0 ? gates_[0] : AddZeroInput(0);
    late_zero_ = circuit_->PutXORGate(input, input);
  }
  return circuit_->PutXORGate(gate, *late_zero_);
}

// The round in which a gate's value is known.
uint32_t Gates::Level(uint32_t gate) const { return ComputeDepth(GateList::At(*circuit_, gate)); }

void Gates::SetTables(const control::Bits& programming) {
  for (const auto& [gate, place] : own_tables_) {
    uint32_t table = 0;
    for (size_t bit = 0; bit < kTableBits; ++bit) table |= uint32_t{programming[place + bit]} << bit;
    GateList::At(*circuit_, gate).gs.ttable = table;
  }
}

// Yao's server has put labels in its input gates to garble them, and has since given them their buffers back.
void Gates::SetInputs(const control::Bits& input, const control::Bits& programming) {
  for (size_t instance = 0; instance < options_.batch; ++instance) {
    const bool* const bits = std::begin(input) + instance * own_bits_;
    // ABY's universal gate has one table for all its values.
    if (!own_tables_.empty() && !std::equal(std::begin(programming), std::end(programming), bits)) {
      throw std::invalid_argument("the instances' programmings differ");
    }
    for (const auto& [gate, place] : own_inputs_) {
      UGATE_T* const words = GateList::At(*circuit_, gate).gs.ishare.inval;
      words[instance / kWordBits] |= UGATE_T{bits[place]} << instance % kWordBits;
    }
  }
}

control::Bits Gates::Output() const {
  std::vector<const UGATE_T*> values;
  for (uint32_t gate : outputs_) {
    values.push_back(Opened(*circuit_, gate));
  }
  control::Bits output(values.size() * options_.batch);
  bool* next = std::begin(output);
  for (size_t instance = 0; instance < options_.batch; ++instance) {
    for (const UGATE_T* value : values) *next++ = value[instance / kWordBits] >> instance % kWordBits & 1;
  }
  return output;
}
