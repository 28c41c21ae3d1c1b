#include "bayeslogit/data/table/cells/codebook.hpp"

#include <algorithm>
#include <unordered_set>

#include "bayeslogit/data/table/number.hpp"

namespace bayeslogit {

std::shared_ptr<const ValueLabels> join_labels(const CodebookEntry& own, const CodebookEntry& trained,
                                               std::span<const std::string> known) {
  if (own.values.empty() && trained.values.empty()) return nullptr;
  const auto labels = std::make_shared<ValueLabels>();
  auto& [level_of_code, code_of_label] = *labels;
  std::unordered_set<std::string> levels(known.begin(), known.end());
  for (const std::string& level : known) {
    if (const Number number = read_number(level, '.')) levels.insert(number_text(number.value));
  }
  for (const auto& [code, label] : trained.values) {
    code_of_label.emplace(label, code);
    if (known.empty()) levels.insert(label);
    level_of_code.emplace(code, levels.contains(code) && !levels.contains(label) ? code : label);
  }
  bool is_recoded = false;
  for (const auto& [code, label] : own.values) is_recoded |= code_of_label.emplace(label, code).first->second != code;
  if (is_recoded) level_of_code.clear();
  for (const auto& [code, label] : own.values) {
    std::string& level = level_of_code.emplace(code, code).first->second;
    if (is_recoded || levels.contains(label) || !levels.contains(level)) level = label;
  }
  return labels;
}

}  // namespace bayeslogit
