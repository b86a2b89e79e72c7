// One party of `aby-yao` or `aby-gmw`, under bench2pc's runner protocol.

#include "control.h"
#include "options.h"
#include "session.h"

namespace {

using control::Timed;

// Returns the members of its report.
std::string Evaluate(const Options& options, Session& session) {
  const control::Go go = control::Ready();
  control::SleepUntil(go.at_ns);
  std::optional<std::string> output;
  const std::string total = Timed([&] { output = session.Evaluate(go.input); });

  // ABY's byte counters race with its sending threads, so they are metrics and no check on the capture.
  return "\"output\": " + (output ? '"' + *output + '"' : "null") + ", \"total_ns\": " + total +
         ", \"setup_end_ns\": " + std::to_string(session.SetupEndNs()) + ", \"metrics\": {" +
         session.Metrics() + "}, \"settings\": {\"threads\": " + std::to_string(options.threads) +
         ", \"security_bits\": " + std::to_string(options.security_bits) + ", \"triples\": \"MT_OT\"}";
}

void Run(const Options& options, Session& session) {
  const std::string one_time = Timed([&] { session.Connect(); });
  const std::string load = Timed([&] { session.Load(); });
  const std::string before = "\"one_time_ns\": " + one_time + ", \"load_ns\": " + load + ", ";
  if (!control::Report(before + Evaluate(options, session))) return;
  session.KeepCircuit();
  while (control::Report(Evaluate(options, session))) {
  }
}

}  // namespace

int main(int count, char** words) {
  control::Main("bench2pc-aby", [&] {
    static const Options options = Options::Parse({words + 1, words + count});
    static Session session(options);
    Run(options, session);
  });
}
