#pragma once

#include "bayeslogit/analysis/misfit/checks.hpp"
#include "bayeslogit/analysis/model/labels.hpp"

namespace bayeslogit {

// Binned residuals as SVG, with a panel for each variable and class. Of many, it has those that stray furthest.
std::string residual_figure(const Model& model, const ModelDiagnosis& diagnosis, double level, const Labels& labels,
                            const std::string& heading);

}  // namespace bayeslogit
