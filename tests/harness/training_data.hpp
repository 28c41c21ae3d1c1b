#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {

// The text of a table, read as train reads it.
struct TrainingData {
  explicit TrainingData(std::string_view csv, const ModelSpec& spec = {}, const Context& context = Context::serial())
      : data(read_training_data({{TemporaryFolder().write("t.csv", csv)}}, spec, notes, context)),
        rows(data, data.encoding) {}
  TrainingData(const TrainingData&) = delete;

  std::string all_notes() const { return joined(render(notes, as_flag), "\n"); }

  // The coefficients' names after the intercept's, with spaces between.
  std::string coefficients() const {
    std::vector<std::string> names;
    for (const Coefficient& coefficient : list_coefficients(data.encoding, rows.layout()))
      names.push_back(coefficient.name);
    return joined(std::span(names).subspan(1), " ");
  }

  Notes notes;
  Dataset data;
  EncodedRows rows;
};

inline std::string source_file(const std::string& path) {
  std::ifstream file(SOURCE_DIR "/" + path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace bayeslogit::testing
