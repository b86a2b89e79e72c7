// Reads a circuit or a schedule, as `circuitgen` writes them for ABY.
//
// ABY's own reader gives every input to one party, and takes an undefined wire for gate 0.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// Takes a line's first character and its wire ids. May throw std::invalid_argument.
using LineHandler = std::function<void(char, const std::vector<int32_t>&)>;

// Throws std::invalid_argument with the file, the line and the cause.
void ReadCircuitFile(const std::string& path, const LineHandler& handle);
