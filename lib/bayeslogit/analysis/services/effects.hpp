#pragma once

#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/analysis/services/study.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// A question for effects or risks, in the user's words. effects/question.hpp has their forms.
struct TypedQuestion {
  std::vector<std::string> moves;  // none: every column that the question does not hold fixed
  std::vector<std::string> at;
  std::vector<std::string> by;
  Scale scale = Scale::difference;
  std::optional<double> above;
  RiskOptions options;

  StudySource training;
  std::optional<DataSource> over;  // averaged over in place of the training rows
  std::optional<std::string> weights;
};

// `name` is the model's path, as typed.
Effects effects(const std::string& name, const Model& model, const TypedQuestion& question, Notes& notes,
                const Context& context);
AverageRisks risks(const std::string& name, const Model& model, const TypedQuestion& question, Notes& notes,
                   const Context& context);

}  // namespace bayeslogit
