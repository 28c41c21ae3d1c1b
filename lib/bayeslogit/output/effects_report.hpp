#pragma once

#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// "+10", or "1 to 2". Levels are cut to `width`.
std::string move_text(const Effect& effect, std::size_t width);

// The mean and the interval's ends in percentage points, with as many decimals as the interval's width warrants.
std::array<std::string, 3> points_text(const Risk& change);

// What was asked, as far as the output must say it.
struct AnswerStyle {
  double level = 0.95;
  Scale scale = Scale::difference;
  std::optional<double> above;
  std::optional<std::string> over;  // the file
  std::optional<std::string> weights;
  bool population = false;
  bool all = false;  // every row of a long table
  TextGuards guards;
};

std::string effects_summary(const Model& model, const Effects& effects, const AnswerStyle& style);
std::string risks_summary(const Model& model, const AverageRisks& risks, const AnswerStyle& style);

std::string effects_json(const Model& model, const Effects& effects, const AnswerStyle& style, const Notes& notes);
std::string risks_json(const AverageRisks& risks, const AnswerStyle& style, const Notes& notes);
std::string effects_csv(const Model& model, const Effects& effects, const AnswerStyle& style);
std::string risks_csv(const AverageRisks& risks, const AnswerStyle& style);

}  // namespace bayeslogit
