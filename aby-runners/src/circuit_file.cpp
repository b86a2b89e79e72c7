#include "circuit_file.h"

#include <charconv>
#include <fstream>
#include <stdexcept>

namespace {

void ParseIds(const std::string& line, std::vector<int32_t>& ids) {
  ids.clear();
  const char* const end = line.data() + line.size();
  for (const char* next = line.data() + 1; next < end;) {
    const auto [after, error] = std::from_chars(next + 1, end, ids.emplace_back());
    if (*next != ' ' || error != std::errc()) throw std::invalid_argument("expected a space and a wire id");
    next = after;
  }
}

}  // namespace

void ReadCircuitFile(const std::string& path, const LineHandler& handle) {
  std::ifstream file(path);
  if (!file) throw std::invalid_argument("cannot read " + path);
  std::string line;
  std::vector<int32_t> ids;
  for (uint64_t number = 1; std::getline(file, line); ++number) {
    try {
      ParseIds(line, ids);
      handle(line[0], ids);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(path + ": line " + std::to_string(number) + ": " + error.what());
    }
  }
}
