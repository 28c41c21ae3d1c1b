#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace bayeslogit {

// find_name for many look-ups among many names, which must outlive it.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names);

  // The exact match, else the only match in another letter case.
  std::optional<std::size_t> find(std::string_view name);

 private:
  std::span<const std::string> names_;
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<std::size_t>> folded_;  // made at the first miss
};

}  // namespace bayeslogit
