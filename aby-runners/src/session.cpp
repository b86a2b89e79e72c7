#include "session.h"

#include <ENCRYPTO_utils/crypto/crypto.h>
#include <ENCRYPTO_utils/timer.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "barrier.h"
#include "gates.h"
#include "schedule.h"

namespace {

// The width of arithmetic shares where nothing uses them.
constexpr uint32_t kUnusedRing = 32;

}  // namespace

Session::Session(const Options& options)
    : options_(options),
      ring_(options.protocol == Protocol::kMixed ? Schedule::Ring(options.circuit) : kUnusedRing),
      party_(std::make_unique<ABYParty>(Side(options.party), options.address, options.port,
                                        get_sec_lvl(options.security_bits), ring_, options.threads, MT_OT)) {}

void Session::Connect() { party_->ConnectAndBaseOTs(); }

void Session::Load() {
  Build([&](const LineHandler& handle) { ReadCircuitFile(options_.circuit, handle); });
}

void Session::Again(control::Stock) {
  if (!kept_.empty()) return;
  ReadCircuitFile(options_.circuit, [&](char letter, const std::vector<int32_t>& ids) {
    kept_.insert(kept_.end(), {letter, static_cast<int32_t>(ids.size())});
    kept_.insert(kept_.end(), ids.begin(), ids.end());
  });
}

void Session::Rebuild() {
  party_->Reset();
  Build([&](const LineHandler& handle) {
    std::vector<int32_t> ids;
    for (auto line = kept_.begin(); line != kept_.end(); line += 2 + line[1]) {
      ids.assign(line + 2, line + 2 + line[1]);
      handle(static_cast<char>(line[0]), ids);
    }
  });
}

void Session::Build(const std::function<void(const LineHandler&)>& read) {
  if (options_.protocol == Protocol::kMixed) {
    wiring_ = std::make_unique<Schedule>(options_, *party_, ring_);
  } else {
    wiring_ = std::make_unique<Gates>(options_, *party_);
  }
  read([&](char letter, const std::vector<int32_t>& ids) { wiring_->Add(letter, ids); });
  wiring_->Finish();
}

std::optional<control::Bits> Session::Evaluate(control::Evaluation& evaluation) {
  if (evaluations_++ > 0) Rebuild();
  wiring_->SetTables(evaluation.Programming());
  Execute(*party_, [&] {
    evaluation.EndSetup();
    wiring_->SetInputs(evaluation.Input(), evaluation.Programming());
  });
  const auto& receivers = options_.receivers;
  if (std::count(receivers.begin(), receivers.end(), options_.party) == 0) return std::nullopt;
  return wiring_->Output();
}

// ABY's byte counters race with its sending threads, so they are metrics and no check on the capture.
std::string Session::Members() const {
  const std::pair<const char*, ABYPHASE> phases[] = {{"base_ot", P_BASE_OT}, {"ot_extension", P_OT_EXT},
                                                     {"garbling", P_GARBLE}, {"setup", P_SETUP},
                                                     {"online", P_ONLINE},   {"total", P_TOTAL}};
  std::ostringstream members;
  members << std::fixed << "\"metrics\": {\"aby_connect_ms\": " << party_->GetTiming(P_NETWORK);
  for (const auto& [name, phase] : phases) {
    members << ", \"aby_" << name << "_ms\": " << party_->GetTiming(phase);
    members << ", \"aby_" << name << "_sent_bytes\": " << party_->GetSentData(phase);
    members << ", \"aby_" << name << "_received_bytes\": " << party_->GetReceivedData(phase);
  }
  auto& boolean = CircuitOf<BooleanCircuit>(*party_, S_BOOL);
  auto& yao = CircuitOf<BooleanCircuit>(*party_, S_YAO);
  auto& arithmetic = CircuitOf<ArithmeticCircuit>(*party_, S_ARITH);
  const uint64_t ands = boolean.GetNumANDGates();
  members << ", \"aby_and_gates\": " << ands + yao.GetNumANDGates() << ", \"aby_rounds\": "
          << std::max({boolean.GetMaxDepth(), yao.GetMaxDepth(), arithmetic.GetMaxDepth()});
  // Each triple takes an OT in each direction, and ABY makes 8 spare ones for each round.
  uint64_t hashes = ands == 0 ? 0 : ands + uint64_t{8} * boolean.GetMaxDepth();
  if (options_.protocol == Protocol::kMixed) {
    non_lin_vec_ctx* widths = nullptr;
    if (boolean.GetANDs(widths) > 1) hashes += widths[1].numgates + uint64_t{8} * boolean.GetMaxDepth();
    members << ", \"aby_products\": " << arithmetic.GetNumMULGates();
    hashes += uint64_t{yao.GetNumANDGates()} + yao.GetNumInputBitsForParty(CLIENT) + yao.GetNumA2YGates() +
              uint64_t{arithmetic.GetNumMULGates()} * ring_ + arithmetic.GetNumCONVGates();
  }
  if (hashes > 0) members << ", \"fixed_key_hashes\": " << evaluations_ * hashes;
  members << "}, \"settings\": {\"threads\": " << options_.threads
          << ", \"security_bits\": " << options_.security_bits << ", \"triples\": \"MT_OT\"}";
  return members.str();
}
