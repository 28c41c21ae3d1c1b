#include "bayeslogit/data/table/read_options.hpp"

namespace bayeslogit {

std::vector<std::string> usual_missing_tokens() {
  return {"NA",        "N/A",       "NaN",           "null",   "?",       ".",      "#N/A",    "#DIV/0!",   "#VALUE!",
          "#REF!",     "#NAME?",    "#NUM!",         "#NULL!", "#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#BUSY!",
          "#CONNECT!", "#UNKNOWN!", "#GETTING_DATA", "#ERROR!"};
}

void ReadOptions::set_missing(const std::vector<std::string>& items) {
  std::vector<std::string> general;
  for (const std::string& item : items)
    (item.find('=', 1) == std::string::npos ? general : column_tokens).push_back(item);
  if (items.empty() || !general.empty()) missing_tokens = general;
  typed_tokens = items;
}

ReadOptions ReadOptions::for_new_rows() const {
  ReadOptions options;
  options.missing_tokens = missing_tokens;
  options.column_tokens = column_tokens;
  options.numeric = numeric;
  options.codebook = codebook;
  return options;
}

}  // namespace bayeslogit
