// The figures that the report and --plot share, each written once.
#pragma once

#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/analysis/services/evaluate.hpp"
#include "bayeslogit/output/figures/figures.hpp"
#include "bayeslogit/output/figures/naming.hpp"

namespace bayeslogit {

struct ModelDiagnosis;

struct CurvePoint {
  std::string panel;
  std::string line;  // as the legend has it
  double x = 0;
  double estimate = 0;
  double lower = 0;
  double upper = 0;
};

// A copy of `frame` for each panel, with a line and its band for each name.
std::vector<Chart> curve_panels(const Naming& naming, const Chart& frame, std::span<const CurvePoint> points);

// "sex = F, age = 40". Here and below, the settings are in the reader's words already.
std::string settings_label(std::span<const Setting> settings);

// The `values` are an estimate and the ends of its interval.
ForestRow forest_row(std::string name, std::string detail, std::array<double, 3> values,
                     const std::function<std::string(double)>& text);
ForestRow risk_row(std::span<const Setting> settings, const Risk& risk);
// With an overall `rate`, the axis starts at 0 and has a line there.
Forest risk_forest(const Naming& naming, std::vector<ForestRow> rows, const std::string& title,
                   std::optional<double> rate);

ForestRow effect_row(const Naming& naming, const Effect& effect, Scale scale);
Forest effect_forest(const Naming& naming, std::span<const Effect> effects, Scale scale);

// Predictions of one set of rows.
struct ScoredRows {
  std::string name;
  const ScoreSums* sums = nullptr;
};
Chart calibration_chart(std::span<const ScoredRows> scored, const Totals& totals, double level);
Chart decision_chart(std::span<const ScoredRows> scored, const Totals& totals);

// Whole SVG files. A range is drawn as a curve, the next variable as colours, and any others as panels. Without a range
// it is a forest plot. These fail if the figure would be too large to read.
std::string risks_svg(const Naming& naming, const AverageRisks& risks, const std::string& heading);
std::string effects_svg(const Naming& naming, const Effects& effects, Scale scale, const std::string& heading);
std::string evaluation_svg(std::span<const NamedEvaluation> rivals, const Labels& labels, double level,
                           const std::string& heading);
// Binned residuals, with a panel for each variable and class. Of many, it has those that stray furthest.
std::string residual_figure(const Model& model, const ModelDiagnosis& diagnosis, double level, const Labels& labels,
                            const std::string& heading);

}  // namespace bayeslogit
