#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The columns that say how the rows were sampled, and how their missing values are imputed.
struct StudyDesign {
  std::optional<std::string> sampling_weights;
  std::optional<std::string> cluster;
  std::optional<std::string> strata;
  std::optional<std::string> imputations;  // numbers the completed tables of a stack
  std::vector<std::string> auxiliary;      // help to impute, and are not in the model
  bool makes_imputations = false;
  double weight_scale = 1;  // gives the sampling weights a mean of 1 over the rows used in training

  bool is_survey() const { return sampling_weights || cluster || strata; }
  bool is_imputed() const { return imputations || makes_imputations; }
  bool is_plain() const { return !is_survey() && !is_imputed(); }
  bool has_ids_in(const std::string& column) const {
    return column == cluster || column == strata || column == imputations;
  }
  // For a message about a design that is not plain: the option that makes it so, a survey's first.
  Option cause() const {
    if (is_survey())
      return sampling_weights ? Option{"sampling-weights"} : cluster ? Option{"cluster"} : Option{"design-strata"};
    return imputations ? Option{"imputations"} : Option{"missing", "multiple"};
  }
};

}  // namespace bayeslogit
