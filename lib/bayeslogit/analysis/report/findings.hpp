// Everything that a report says of one model, or of several and the best of them.
#pragma once

#include "bayeslogit/analysis/effects/contrasts.hpp"
#include "bayeslogit/analysis/effects/effects.hpp"
#include "bayeslogit/analysis/effects/risk_curves.hpp"
#include "bayeslogit/analysis/evidence/term_tests.hpp"
#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/group_estimates.hpp"
#include "bayeslogit/analysis/model/labels.hpp"
#include "bayeslogit/analysis/model/posterior_slice.hpp"
#include "bayeslogit/analysis/services/evidence.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

struct ReportOptions {
  double level = 0.95;
  CommandLine command;  // which says how to refit
  Labels labels;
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

// Why the saved estimates may be inaccurate, and the command that mends them.
struct Inaccuracy {
  std::string fault;
  Message remedy;
  Message warning;  // the two as one note
};

// The interaction of two columns, over the model without any term that holds both.
struct PairEvidence {
  std::array<std::size_t, 2> columns;
  std::optional<double> log_bf;
};

// What does not apply to the model is left empty.
struct Findings {
  Study study;  // of the best model
  double level = 0.95;
  std::vector<ReportedModel> models;  // best first
  std::optional<Comparison> comparison;
  std::vector<Estimate> coefficients;
  std::vector<Contrast> contrasts;
  std::vector<SpreadEstimate> spreads;
  std::vector<std::vector<LevelCount>> counts;  // for each column: of its levels, or of its only two numbers
  // For each term of one such column: the real cases, in the rows at which its contrasts hold. Empty at a mean.
  std::vector<std::vector<LevelCount>> term_counts;
  std::vector<std::vector<Interval>> levels;  // for each group term
  Effects effects;
  RiskCurves risks;
  std::optional<ModelEvidence> evidence;
  std::vector<TermTest> term_tests;        // in its place, after a survey design or pooling
  std::optional<double> log_bayes_factor;  // over the intercept alone
  std::vector<PairEvidence> pairs;         // the clearest
  std::optional<FitChecks> checks;         // by the method of the evidence, where there is one
  std::optional<PosteriorSlice> slice;
  double drift = 0;  // of an updated model's means from those of one fit to all rows, in sds
  std::optional<Inaccuracy> inaccuracy;
  Notes warnings;  // the others
};

// One of several models' curve, less that of the best. A model without terms has no prior to widen.
ScaleCurve against_best(const Findings& findings, std::size_t rank);

using StudyOpener = std::function<Study(const std::string& name, Model model)>;

// Fails, saying why, if several models cannot be compared. The notes get every warning, and remarks on the labels.
Findings gather_findings(std::vector<ReportedModel> models, const StudyOpener& open, const ReportOptions& options,
                         Notes& notes, const Context& context);

}  // namespace bayeslogit
