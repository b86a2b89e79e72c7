// A program in all three of ABY's sharings, from the lines that `circuitgen schedule` writes.
//
// A wire is one SIMD gate. With a batch, its lane `i` becomes the lanes from `i * batch` on, one for each
// instance.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "wiring.h"

class Schedule : public Wiring {
 public:
  // The width of the arithmetic shares, which ABY must know before any gate.
  static uint32_t Ring(const std::string& path);

  Schedule(const Options& options, ABYParty& party, uint32_t ring);

  void Add(char letter, const std::vector<int32_t>& ids) override;
  void Finish() override;
  size_t InputBits() const override { return own_bits_; }
  void SetInputs(const control::Bits& input, const control::Bits&) override;
  control::Bits Output() const override;

 private:
  // Each lane takes `bits` bits of its element of `width`, from the one at `place` in the first element on.
  struct Input {
    uint32_t gate;
    size_t place, width, bits;
    bool is_signed;
  };
  // One gate for each bit, or one in arithmetic sharing that has them at its top.
  struct Result {
    size_t width;
    std::vector<uint32_t> gates;
  };
  struct Factors {
    Circuit* circuit;
    const std::vector<uint32_t>* halves;
    uint32_t batch;
  };

  uint32_t AddGate(char letter, const std::vector<uint32_t>& numbers);
  uint32_t AddInput(uint32_t group, uint32_t width, uint32_t bit, e_sharing sharing, bool is_signed);
  uint32_t Scale(uint32_t gate, const std::vector<uint32_t>& halves);
  uint32_t Pick(uint32_t gate, uint32_t list);
  uint32_t AddVector(const std::vector<uint32_t>& gates);
  uint32_t Member(uint32_t vector, uint32_t index);
  void AddOutput(const std::vector<uint32_t>& numbers);
  uint32_t Lanes(uint64_t each) const;
  GATE& At(uint32_t gate) const { return GateList::At(arithmetic_, gate); }
  Circuit& Of(e_sharing sharing) const;
  BooleanCircuit& OfBits(uint32_t gate) const;
  uint32_t Number(uint32_t wire) const;

  const Options& options_;
  const uint32_t ring_;
  ArithmeticCircuit& arithmetic_;
  BooleanCircuit& boolean_;
  BooleanCircuit& yao_;
  // ABY's gate for each wire.
  std::vector<uint32_t> gates_;
  // ABY's gates point into these.
  std::deque<std::vector<uint32_t>> lists_;
  std::map<uint32_t, std::vector<uint32_t>> batched_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> woven_, members_;
  std::deque<Factors> factors_;
  // ABY's vector gate for the first of its ANDs.
  std::map<uint32_t, uint32_t> vectors_;
  // The bits in Yao sharing of each arithmetic gate that has been converted.
  std::map<uint32_t, std::vector<uint32_t>> bits_;
  std::vector<Input> inputs_;
  std::vector<Result> results_;
  // Where each of this party's groups starts in an instance's input.
  std::vector<size_t> starts_;
  size_t own_bits_ = 0;
  // Over the whole batch. ABY's own counts would wrap around.
  uint64_t labels_ = 0;
  uint64_t ands_ = 0;
  uint64_t ots_ = 0;
};
