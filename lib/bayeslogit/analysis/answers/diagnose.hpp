// Compares the training rows with what the model predicts of them.
#pragma once

#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/analysis/services/study.hpp"

namespace bayeslogit {

struct InfluentialRow : misfit::Influence {
  std::string file;
  std::uint64_t line = 0;  // or, unless the file is text, the row
};

struct ModelDiagnosis {
  misfit::Checks checks;
  std::vector<misfit::Binned> binned;
  bool has_subgroups = false;  // they are the first of those
  std::vector<InfluentialRow> influential;
  bool has_lines = true;
};

// Each of `by` is a list of columns that divide the rows, as for risks.
ModelDiagnosis diagnose_model(const std::string& name, Model model, StudySource source, std::span<const std::string> by,
                              const Context& context);

}  // namespace bayeslogit
