#include "schedule.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <utility>

namespace {

// By their numbers in a schedule.
constexpr std::array<e_sharing, 3> kSharings = {S_ARITH, S_BOOL, S_YAO};
// ABY runs a set of OTs for each width of its vector ANDs, so all have one.
constexpr uint32_t kVectorBits = 32;
constexpr char kTooMany[] = "the plan has more inputs, conversions, products or AND gates than ABY can count";

void Require(bool holds, const char* cause) {
  if (!holds) throw std::invalid_argument(cause);
}

// ABY's garbler has one key for each of its input bits and each conversion from arithmetic sharing. But it
// finds them with a counter that conversions from Boolean sharing advance too, and then reads past their end.
// So those are counted as the first kind. The counts are private, and an explicit instantiation may name
// them.
uint32_t& FromBoolean(BooleanCircuit& yao);
uint32_t& FromArithmetic(BooleanCircuit& yao);
template <auto boolean, auto arithmetic>
struct Counts {
  friend uint32_t& FromBoolean(BooleanCircuit& yao) { return yao.*boolean; }
  friend uint32_t& FromArithmetic(BooleanCircuit& yao) { return yao.*arithmetic; }
};
template struct Counts<&BooleanCircuit::m_nB2YGates, &BooleanCircuit::m_nA2YGates>;

// A gate's lanes are packed, and have `width` bits each.
uint64_t Lane(const UGATE_T* words, size_t lane, size_t width) {
  return words[lane * width / kWordBits] >> lane * width % kWordBits & ~uint64_t{0} >> (64 - width);
}

}  // namespace

uint32_t Schedule::Ring(const std::string& path) {
  char letter = 0;
  uint32_t ring = 0;
  std::ifstream(path) >> letter >> ring;
  // ABY would take any other width for 32.
  if (letter == 'R' && (ring == 8 || ring == 16 || ring == 32 || ring == 64)) return ring;
  throw std::invalid_argument(path + " is not a schedule as `circuitgen schedule` writes it");
}

Schedule::Schedule(const Options& options, ABYParty& party, uint32_t ring)
    : options_(options),
      ring_(ring),
      arithmetic_(CircuitOf<ArithmeticCircuit>(party, S_ARITH)),
      boolean_(CircuitOf<BooleanCircuit>(party, S_BOOL)),
      yao_(CircuitOf<BooleanCircuit>(party, S_YAO)) {
  for (size_t group = 0; group < options.input_groups.size(); ++group) {
    starts_.push_back(own_bits_);
    if (options.owners[group] == options.party) own_bits_ += options.input_groups[group];
  }
}

void Schedule::Add(char letter, const std::vector<int32_t>& ids) try {
  std::vector<uint32_t> numbers(ids.begin(), ids.end());
  if (letter == 'L') {
    lists_.push_back(std::move(numbers));
  } else if (letter == 'O') {
    AddOutput(numbers);
  } else if (letter != 'R') {
    gates_.push_back(AddGate(letter, numbers));
  }
  Require(labels_ <= kMaxLabels && ands_ <= kMaxNonlinearGates && ots_ <= kMaxNonlinearGates, kTooMany);
} catch (const std::out_of_range&) {
  throw std::invalid_argument("a number is missing, or names nothing that is defined");
}

void Schedule::Finish() {
  Require(!results_.empty(), "the schedule has no outputs");
  FromArithmetic(yao_) += std::exchange(FromBoolean(yao_), 0);
}

Circuit& Schedule::Of(e_sharing sharing) const {
  if (sharing == S_ARITH) return arithmetic_;
  return sharing == S_YAO ? yao_ : boolean_;
}

BooleanCircuit& Schedule::OfBits(uint32_t gate) const {
  Require(At(gate).context != S_ARITH, "a Boolean gate reads an arithmetic wire");
  return At(gate).context == S_YAO ? yao_ : boolean_;
}

uint32_t Schedule::Number(uint32_t wire) const {
  Require(At(gates_.at(wire)).context == S_ARITH, "an arithmetic gate reads a Boolean wire");
  return gates_[wire];
}

uint32_t Schedule::Lanes(uint64_t each) const {
  Require(each > 0 && each * options_.batch <= kMaxLabels, "a gate has more lanes than ABY can count");
  return static_cast<uint32_t>(each * options_.batch);
}

uint32_t Schedule::AddGate(char letter, const std::vector<uint32_t>& numbers) {
  const auto gate = [&](size_t index) { return gates_.at(numbers.at(index)); };
  const auto number = [&](size_t index) { return Number(numbers.at(index)); };
  // Only where the first number is a wire.
  const auto lanes = [&] { return uint64_t{At(gate(0)).nvals}; };
  const auto all = [&] {
    std::vector<uint32_t> gates{gate(0)};
    while (gates.size() < numbers.size()) gates.push_back(gate(gates.size()));
    return gates;
  };
  switch (letter) {
    case 'N':
      return AddInput(numbers.at(0), numbers.at(1), numbers.at(2), kSharings.at(numbers.at(3)), false);
    case 'W':
      return AddInput(numbers.at(0), numbers.at(1), 0, S_ARITH, numbers.at(2) != 0);
    case 'K':
      return Of(kSharings.at(numbers.at(0))).PutConstantGate(numbers.at(2), Lanes(numbers.at(1)));
    case 'X':
      return OfBits(gate(0)).PutXORGate(gate(0), gate(1));
    case 'A':
      ands_ += lanes();
      return OfBits(gate(0)).PutANDGate(gate(0), gate(1));
    case 'V':
      Require((ands_ += lanes() * kVectorBits) <= kMaxNonlinearGates, kTooMany);
      return AddVector(all());
    case 'M':
      return Member(vectors_.at(gate(0)), numbers.at(1));
    case 'I':
      return OfBits(gate(0)).PutINVGate(gate(0));
    case '+':
      return arithmetic_.PutADDGate(number(0), number(1));
    case '-':
      return arithmetic_.PutSUBGate(number(0), number(1));
    case '*':
      ots_ += lanes() * ring_;
      return arithmetic_.PutMULGate(number(0), number(1));
    case 'F':
      return Scale(number(0), lists_.at(numbers.at(1)));
    case 'J': {
      uint64_t total = 0;
      for (uint32_t part : all()) total += At(part).nvals;
      Lanes(total / options_.batch);
      return Of(At(gate(0)).context).PutCombinerGate(all());
    }
    case 'P':
      return Pick(gate(0), numbers.at(1));
    case 'C':
      if (&OfBits(gate(0)) == &yao_) return boolean_.PutY2BCONVGate(gate(0));
      labels_ += lanes();
      return yao_.PutB2YCONVGate(gate(0));
    case 'B': {
      std::vector<uint32_t>& bits = bits_[number(0)];
      if (bits.empty()) {
        labels_ += lanes() * ring_;
        ands_ += lanes() * ring_;
        bits = yao_.PutA2YCONVGate({number(0)});
      }
      return bits.at(numbers.at(1));
    }
    case 'T':
      ots_ += lanes() * numbers.size();
      return arithmetic_.PutB2AGate(all());
    default:
      throw std::invalid_argument("unknown gate");
  }
}

uint32_t Schedule::AddInput(uint32_t group, uint32_t width, uint32_t bit, e_sharing sharing, bool is_signed) {
  Require(bit < width && width <= 64 && options_.input_groups.at(group) % width == 0,
          "the file's inputs differ from --input-groups");
  const uint32_t lanes = Lanes(options_.input_groups[group] / width);
  const e_role owner = Side(options_.owners[group]);
  const uint32_t gate = sharing == S_ARITH ? arithmetic_.PutSIMDINGate(lanes, owner)
                                           : (sharing == S_YAO ? yao_ : boolean_).PutSIMDINGate(lanes, owner);
  if (sharing == S_YAO) labels_ += lanes;
  if (options_.owners[group] == options_.party) {
    OpenInput(At(gate));
    inputs_.push_back({gate, starts_[group] + bit, width, sharing == S_ARITH ? width : 1, is_signed});
  }
  return gate;
}

// ABY's own gate has one factor for all lanes.
uint32_t Schedule::Scale(uint32_t gate, const std::vector<uint32_t>& halves) {
  Require(halves.size() * options_.batch == size_t{2} * At(gate).nvals, "each lane needs one factor");
  const auto multiply = [](GATE* own, void* given) {
    const Factors& factors = *static_cast<Factors*>(given);
    const UGATE_T* const shares = GateList::At(*factors.circuit, own->ingates.inputs.parents[0]).gs.aval;
    const size_t bytes = own->sharebitlen / 8;
    for (size_t lane = 0; lane < own->nvals; ++lane) {
      uint64_t factor = 0;
      uint64_t share = 0;
      std::memcpy(&factor, &(*factors.halves)[lane / factors.batch * 2], sizeof factor);
      std::memcpy(&share, reinterpret_cast<const char*>(shares) + lane * bytes, bytes);
      share *= factor;
      std::memcpy(reinterpret_cast<char*>(own->gs.aval) + lane * bytes, &share, bytes);
    }
  };
  arithshare operand(std::vector{gate}, &arithmetic_);
  Factors* const factors = &factors_.emplace_back(Factors{&arithmetic_, &halves, options_.batch});
  return std::unique_ptr<share>(arithmetic_.PutCallbackGate(&operand, 0, multiply, factors, At(gate).nvals))
      ->get_wire_id(0);
}

uint32_t Schedule::Pick(uint32_t gate, uint32_t list) {
  const uint32_t lanes = Lanes(lists_.at(list).size());
  const uint32_t batch = options_.batch;
  std::vector<uint32_t>& places = batch == 1 ? lists_[list] : batched_[list];
  for (uint32_t lane = static_cast<uint32_t>(places.size()); lane < lanes; ++lane) {
    places.push_back(lists_[list][lane / batch] * batch + lane % batch);
  }
  Require(*std::max_element(places.begin(), places.end()) < At(gate).nvals, "a place is past the last lane");
  return Of(At(gate).context).PutSubsetGate(gate, places.data(), lanes, false);
}

// ABY wants the bits of each lane side by side. A short vector is filled up with repeats.
uint32_t Schedule::AddVector(const std::vector<uint32_t>& gates) {
  const auto count = static_cast<uint32_t>(gates.size() - 1);
  Require(At(gates[0]).context == S_BOOL && count > 0 && count <= kVectorBits, "not a vector of ANDs");
  const uint32_t joined = boolean_.PutCombinerGate(std::vector(gates.begin() + 1, gates.end()));
  const uint32_t lanes = At(gates[0]).nvals;
  std::vector<uint32_t>& places = woven_[{lanes, count}];
  for (auto place = static_cast<uint32_t>(places.size()); place < lanes * kVectorBits; ++place) {
    places.push_back(place % kVectorBits % count * lanes + place / kVectorBits);
  }
  const uint32_t woven = boolean_.PutSubsetGate(joined, places.data(), lanes * kVectorBits, false);
  const uint32_t vector = boolean_.PutVectorANDGate(gates[0], woven);
  const uint32_t first = Member(vector, 0);
  vectors_[first] = vector;
  return first;
}

uint32_t Schedule::Member(uint32_t vector, uint32_t index) {
  Require(index < kVectorBits, "a vector has no such AND");
  const uint32_t lanes = At(vector).nvals / kVectorBits;
  std::vector<uint32_t>& places = members_[{lanes, index}];
  while (places.size() < lanes) places.push_back(static_cast<uint32_t>(places.size()) * kVectorBits + index);
  return boolean_.PutSubsetGate(vector, places.data(), lanes, false);
}

void Schedule::AddOutput(const std::vector<uint32_t>& numbers) {
  Result& result = results_.emplace_back(Result{numbers.at(0), {}});
  const e_sharing sharing = At(gates_.at(numbers.at(1))).context;
  Require(sharing == S_ARITH ? numbers.size() == 2 && result.width <= ring_
                             : sharing == S_BOOL && numbers.size() == result.width + 1,
          "an output is one arithmetic wire, or a Boolean one for each bit");
  for (size_t index = 1; index < numbers.size(); ++index) {
    const uint32_t gate = gates_.at(numbers[index]);
    result.gates.push_back(sharing == S_ARITH ? arithmetic_.PutOUTGate(gate, Receiver(options_))
                                              : boolean_.PutOUTGate(gate, Receiver(options_)));
  }
}

void Schedule::SetInputs(const control::Bits& input, const control::Bits&) {
  for (const auto& [id, place, width, bits, is_signed] : inputs_) {
    GATE& gate = At(id);
    const size_t each = gate.context == S_ARITH ? ring_ : 1;
    for (size_t lane = 0; lane < gate.nvals; ++lane) {
      const bool* const own =
          &input[lane % options_.batch * own_bits_ + lane / options_.batch * width + place];
      uint64_t value = 0;
      for (size_t bit = 0; bit < each; ++bit) {
        value |= uint64_t{bit < bits ? own[bit] : is_signed && own[bits - 1]} << bit;
      }
      gate.gs.ishare.inval[lane * each / kWordBits] |= value << lane * each % kWordBits;
    }
  }
}

control::Bits Schedule::Output() const {
  size_t total = 0;
  for (const auto& [width, gates] : results_) total += width * At(gates[0]).nvals;
  control::Bits output(total);
  bool* next = std::begin(output);
  for (size_t instance = 0; instance < options_.batch; ++instance) {
    for (const auto& [width, gates] : results_) {
      const GATE& first = At(gates[0]);
      for (size_t lane = instance; lane < first.nvals; lane += options_.batch) {
        for (size_t bit = 0; bit < width; ++bit) {
          *next++ = first.context == S_ARITH
                        ? Lane(Opened(arithmetic_, gates[0]), lane, ring_) >> (ring_ - width + bit) & 1
                        : Lane(Opened(boolean_, gates[bit]), lane, 1);
        }
      }
    }
  }
  return output;
}
