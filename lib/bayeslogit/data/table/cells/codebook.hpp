// What a Stata, SPSS or SAS file declares about a column, beside its values.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace bayeslogit {

struct CodebookEntry {
  std::string name;
  std::string label;
  std::vector<std::pair<std::string, std::string>> values;  // each code, as text, with its label. No label repeats
  std::vector<std::pair<double, double>> missing_ranges;    // with both ends
  std::vector<std::string> missing_texts;

  bool is_empty() const { return label.empty() && values.empty() && missing_ranges.empty() && missing_texts.empty(); }
};

// How the codes of one file's column are spelt as levels.
struct ValueLabels {
  std::unordered_map<std::string, std::string> level_of_code;
  std::unordered_map<std::string, std::string> code_of_label;  // as in training, where that had the label
};

// Joins what a file declares to what training's did. A code is spelt by the file's label, unless the `known` levels
// have it only by training's label or as it stands. Once a label has moved to another code, only labels are compared.
// Null if neither has value labels.
std::shared_ptr<const ValueLabels> join_labels(const CodebookEntry& own, const CodebookEntry& trained = {},
                                               std::span<const std::string> known = {});

}  // namespace bayeslogit
