#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "command.hpp"

namespace bayeslogit::app {

// A parsed command line. Each accessor fails, as bad usage, if the value is not of its kind.
class Arguments {
 public:
  Arguments(const Command& command, const std::vector<std::string>& words);

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const std::string& flag) const { return values_.contains(flag); }
  std::optional<std::string> text(const std::string& flag) const;
  std::vector<std::string> each(const std::string& flag) const;
  // Comma-separated, from every use of the flag. Backquotes keep a comma inside an item.
  std::vector<std::string> list(const std::string& flag) const;

  struct Range {
    double least;
    double greatest;
    std::string_view described;
  };
  std::optional<double> number(const std::string& flag, const Range& range) const;
  std::optional<std::uint64_t> whole(const std::string& flag, std::uint64_t least, std::uint64_t greatest) const;
  std::optional<std::size_t> choice(const std::string& flag, std::span<const std::string_view> choices) const;

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>> values_;
};

std::string help_text(const Command& command);

}  // namespace bayeslogit::app
