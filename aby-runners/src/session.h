// One party's use of ABY, for one batch after another.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "circuit_file.h"
#include "control.h"
#include "options.h"
#include "wiring.h"

class Session : public control::Role {
 public:
  explicit Session(const Options& options);

  // Connects and does the base OTs.
  void Connect();
  // Builds the circuit, with this party's inputs still open.
  void Load();

  size_t InputBits() const override { return wiring_->InputBits() * options_.batch; }
  size_t ProgrammingBits() const override { return wiring_->ProgrammingBits(); }
  // Runs ABY's setup and online phases. The input and the output are one instance after another.
  std::optional<control::Bits> Evaluate(control::Evaluation& evaluation) override;
  // The settings, and ABY's own timers and byte counters.
  std::string Members() const override;
  // ABY uses up its circuit in an evaluation. After this, Evaluate first builds it again, from memory.
  void Again(control::Stock) override;

 private:
  void Build(const std::function<void(const LineHandler&)>& read);
  void Rebuild();

  const Options& options_;
  const uint32_t ring_;
  std::unique_ptr<ABYParty> party_;
  std::unique_ptr<Wiring> wiring_;
  // Each line of the file: its letter, its number of ids, and those.
  std::vector<int32_t> kept_;
  uint64_t evaluations_ = 0;
};
