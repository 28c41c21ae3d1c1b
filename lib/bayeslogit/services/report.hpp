// Everything that a report says of one model, or of several and the best of them.
#pragma once

#include "bayeslogit/base/message.hpp"
#include "bayeslogit/effects/effects.hpp"
#include "bayeslogit/effects/risk_curves.hpp"
#include "bayeslogit/model/coefficients.hpp"
#include "bayeslogit/model/group_estimates.hpp"
#include "bayeslogit/model/posterior_slice.hpp"
#include "bayeslogit/services/evidence.hpp"

namespace bayeslogit {

struct ReportOptions {
  double level = 0.95;
  EvidenceOptions evidence;
};

// The log evidence with the width of every term's prior multiplied by each factor.
struct ScaleCurve {
  std::vector<double> factors;
  std::vector<double> log_evidence;

  // The factors include 1/2, 1 and 2.
  double at(double factor) const;
};

struct ReportedModel {
  std::string name;
  Model model;
  ScaleCurve curve;  // empty without an evidence, or without terms
};

// What does not apply to the model is left empty.
struct Findings {
  Study study;  // of the best model
  double level = 0.95;
  std::vector<ReportedModel> models;  // best first
  std::optional<Comparison> comparison;
  std::vector<Estimate> coefficients;
  std::vector<SpreadEstimate> spreads;
  std::vector<std::vector<Interval>> levels;  // for each group term
  Effects effects;
  RiskCurves risks;
  std::optional<ModelEvidence> evidence;
  std::optional<double> log_bayes_factor;  // over the intercept alone
  std::optional<FitChecks> checks;         // by the method of the evidence, where there is one
  std::optional<PosteriorSlice> slice;
  double drift = 0;  // of an updated model's means from those of one fit to all rows, in sds
  Notes warnings;
};

using StudyOpener = std::function<Study(const std::string& name, Model model)>;

// Fails, saying why, if several models cannot be compared.
Findings gather_findings(std::vector<ReportedModel> models, const StudyOpener& open, const ReportOptions& options,
                         const Context& context);

}  // namespace bayeslogit
