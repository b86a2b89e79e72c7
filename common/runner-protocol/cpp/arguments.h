// A runner's command line, on which every option is written --name=value. Errors are std::invalid_argument.
#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

constexpr uint32_t kMaxBatch = 1 << 20;

class Arguments {
 public:
  explicit Arguments(const std::vector<std::string>& words) : words_(words) {}

  std::optional<std::string> Find(const std::string& name) const {
    const std::string prefix = "--" + name + "=";
    for (const std::string& word : words_) {
      if (word.compare(0, prefix.size(), prefix) == 0) return word.substr(prefix.size());
    }
    return std::nullopt;
  }

  std::string Text(const std::string& name) const {
    if (const std::optional<std::string> text = Find(name)) return *text;
    throw std::invalid_argument("--" + name + "= is missing");
  }

  std::vector<uint32_t> Numbers(const std::string& name, uint32_t least, uint32_t most) const {
    std::vector<uint32_t> numbers;
    std::istringstream list(Text(name));
    for (std::string item; std::getline(list, item, ',');) {
      std::istringstream digits(item);
      uint32_t number = 0;
      if (!(digits >> number) || !digits.eof() || number < least || number > most) {
        throw std::invalid_argument("--" + name + " takes numbers from " + std::to_string(least) + " to " +
                                    std::to_string(most));
      }
      numbers.push_back(number);
    }
    return numbers;
  }

  uint32_t Number(const std::string& name, uint32_t least, uint32_t most) const {
    const std::vector<uint32_t> numbers = Numbers(name, least, most);
    if (numbers.size() != 1) throw std::invalid_argument("--" + name + " takes one number");
    return numbers[0];
  }

 private:
  const std::vector<std::string>& words_;
};
