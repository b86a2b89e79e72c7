// What puts a file's gates into ABY, and moves the inputs and outputs of one evaluation.
#pragma once

#include <abycore/aby/abyparty.h>
#include <abycore/circuit/abycircuit.h>
#include <abycore/circuit/arithmeticcircuits.h>
#include <abycore/circuit/booleancircuits.h>
#include <abycore/sharing/sharing.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <vector>

#include "control.h"
#include "options.h"

class Wiring {
 public:
  virtual ~Wiring() = default;

  // Each line of the file, and then its end. Both may throw std::invalid_argument.
  virtual void Add(char letter, const std::vector<int32_t>& ids) = 0;
  virtual void Finish() = 0;

  // These count this party's bits in one instance.
  virtual size_t InputBits() const = 0;
  virtual size_t ProgrammingBits() const { return 0; }

  // Before the setup phase, before the online phase, and after that at a receiver.
  virtual void SetTables(const control::Bits&) {}
  virtual void SetInputs(const control::Bits& input, const control::Bits& programming) = 0;
  virtual control::Bits Output() const = 0;
};

constexpr size_t kWordBits = 8 * sizeof(UGATE_T);
// Over a whole batch. ABY counts the bits of its 128-bit input labels in a uint32_t, and its triples in an
// int.
constexpr uint64_t kMaxLabels = (1 << 25) - 1;
constexpr uint64_t kMaxNonlinearGates = 2'000'000'000;

inline e_role Side(uint32_t party) { return party == 0 ? SERVER : CLIENT; }

inline e_role Receiver(const Options& options) {
  return options.receivers.size() > 1 ? ALL : Side(options.receivers[0]);
}

template <class Kind>
Kind& CircuitOf(ABYParty& party, e_sharing sharing) {
  return *static_cast<Kind*>(party.GetSharings()[sharing]->GetCircuitBuildRoutine());
}

// ABY wants each input while the circuit is built, but reads it only in its online phase. The gate
// list is protected, and a member pointer that is taken in a subclass reaches it.
struct GateList : Circuit {
  static GATE& At(Circuit& circuit, uint32_t gate) {
    return (circuit.*(&GateList::m_cCircuit))->GatesVec()[gate];
  }
};

// Gives an input gate a buffer of zeros, which ABY frees. ABY's overloads that take a value either read past
// it beyond 64 lanes, or allocate a word for each bit.
inline void OpenInput(GATE& gate) {
  const size_t words = (size_t{gate.nvals} * gate.sharebitlen + kWordBits - 1) / kWordBits;
  gate.gs.ishare.inval = static_cast<UGATE_T*>(std::calloc(words, sizeof(UGATE_T)));
  if (gate.gs.ishare.inval == nullptr) throw std::bad_alloc();
  gate.instantiated = true;
}

inline const UGATE_T* Opened(Circuit& circuit, uint32_t gate) {
  const UGATE_T* const value = circuit.GetOutputGateValue(gate);
  if (value == nullptr) throw std::runtime_error("ABY gave this party no output");
  return value;
}
