// emp's 1.0 line has no reader of Bristol Fashion, so this one makes its stored program from such a file.
#pragma once

#include <emp-tool/emp-tool.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <numeric>

// The gates must be XOR, AND or INV.
inline emp::circuit::BooleanProgram ReadBristol(const std::string& path) {
  using emp::circuit::Op;
  std::string text(std::filesystem::file_size(path), 0);
  std::ifstream(path).read(text.data(), text.size());
  const char *at = text.data(), *const end = at + text.size();
  const auto require = [&](bool holds) {
    if (!holds) throw std::invalid_argument(path + " is not Bristol Fashion of XOR, AND and INV");
  };
  const auto number = [&] {
    while (at < end && *at <= ' ') ++at;
    uint32_t value = 0;
    const auto [next, error] = std::from_chars(at, end, value);
    require(error == std::errc());
    at = next;
    return value;
  };
  const auto bits_of_groups = [&] {
    uint32_t bits = 0;
    for (uint32_t groups = number(); groups > 0; --groups) bits += number();
    return bits;
  };

  emp::circuit::BooleanProgram program;
  program.gates.resize(number());
  program.num_wires = number();
  program.num_inputs = bits_of_groups();
  program.outputs.resize(bits_of_groups());
  std::iota(program.outputs.begin(), program.outputs.end(), program.num_wires - program.outputs.size());
  for (emp::circuit::Gate& gate : program.gates) {
    const bool unary = number() == 1;
    require(number() == 1);
    gate = {number(), unary ? 0 : number(), number()};
    require(end - at >= 4);
    const std::string_view name(std::exchange(at, at + 4), 4);
    require(unary ? name == " INV" : name == " XOR" || name == " AND");
    gate.op = unary ? Op::Not : name == " XOR" ? Op::Xor : Op::And;
  }
  emp::circuit::validate_program(program);
  return program;
}
