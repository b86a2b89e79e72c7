// A Boolean circuit in one of ABY's sharings, from the lines that `circuitgen convert --to aby` writes.
#pragma once

#include <optional>

#include "wiring.h"

class Gates : public Wiring {
 public:
  Gates(const Options& options, ABYParty& party);

  void Add(char letter, const std::vector<int32_t>& ids) override;
  void Finish() override;
  size_t InputBits() const override { return own_bits_; }
  size_t ProgrammingBits() const override { return programming_bits_; }
  void SetTables(const control::Bits& programming) override;
  void SetInputs(const control::Bits& input, const control::Bits& programming) override;
  control::Bits Output() const override;

 private:
  // A gate that takes this party's input, and the place of its first bit within an instance's input.
  struct OwnGate {
    uint32_t gate;
    size_t place;
  };

  void AddLine(char letter, const std::vector<int32_t>& ids);
  void AddProgrammedLine(char letter, const std::vector<int32_t>& ids);
  uint32_t AddProgrammingInput();
  uint32_t AddZeroInput(uint32_t owner);
  void AddInputs();
  void AddOutputs(const std::vector<int32_t>& ids);
  uint32_t Gate(int32_t id);
  uint32_t AfterTheInputs(uint32_t gate);
  uint32_t Level(uint32_t gate) const;

  const Options& options_;
  const bool yao_;
  BooleanCircuit* circuit_;
  // ABY's gate for each wire id.
  std::vector<uint32_t> gates_;
  std::optional<uint32_t> constants_[2];
  std::optional<uint32_t> late_zero_;
  std::vector<OwnGate> own_inputs_;
  // Yao's universal gates, at the server. Each takes four bits.
  std::vector<OwnGate> own_tables_;
  std::vector<uint32_t> outputs_;
  // These count one instance.
  size_t own_bits_ = 0;
  size_t programming_bits_ = 0;
  size_t inputs_ = 0;
  size_t listed_ = 0;
  uint64_t input_gates_ = 0;
  uint64_t nonlinear_gates_ = 0;
};
