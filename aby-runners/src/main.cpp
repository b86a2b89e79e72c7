// One party of `aby-yao`, `aby-gmw` or `aby-mixed`, under bench2pc's runner protocol.

#include "control.h"
#include "options.h"
#include "session.h"

int main(int count, char** words) {
  control::Main("bench2pc-aby", [&] {
    static const Options options = Options::Parse({words + 1, words + count});
    static Session session(options);
    const std::string one_time = control::Timed("one_time_ns", [&] { session.Connect(); });
    const std::string load = control::Timed("load_ns", [&] { session.Load(); });
    control::Serve(session, one_time + ", " + load);
  });
}
