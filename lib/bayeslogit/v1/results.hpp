// What the library answers. Include bayeslogit.hpp, and not this file.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bayeslogit/verdict.hpp"

#pragma GCC visibility push(default)
namespace bayeslogit::v1 {

// A posterior mean and sd, with a central credible interval.
struct Estimate {
  std::string name;
  double mean = 0;
  double sd = 0;
  double lower = 0;
  double upper = 0;
};

struct Coefficient : Estimate {
  double p_positive = 0;
};

// How far an approximation is estimated to be from the exact posterior.
struct Check {
  Verdict verdict = Verdict::good;
  double shift = 0;           // of a mean, in sds
  double sd_error = 0;        // relative
  double evidence_error = 0;  // in nats
};

struct Sampling {
  double effective_draws = 0;
  double log_evidence_se = 0;
  std::optional<double> pareto_k;  // of importance sampling
  std::optional<double> r_hat;     // of Markov chains
};

// Scores by leave-one-out cross-validation.
struct Loo {
  double elpd = 0;
  double elpd_se = 0;
  std::optional<double> brier;
  std::optional<double> auc;
  std::optional<double> calibration_slope;
};

struct Remark {
  std::string kind;  // missing, new_level, out_of_range, imputed, unreadable or incomplete
  std::string column;
  std::string message;  // what is wrong with an unreadable cell
};

// NaN where the row has no prediction.
struct Probability {
  std::string outcome;
  double p = NAN;
  double lower = NAN;
  double upper = NAN;
};

// Its own probability is that of the event or, if there are classes, that of the most probable one.
struct Prediction : Probability {
  std::vector<Probability> classes;
  std::vector<double> draws;
  std::vector<Remark> remarks;

  bool is_scored() const { return !std::isnan(p); }  // if not, the remarks say why
};

// An average risk, or a comparison of two.
struct Risk {
  std::map<std::string, std::string> at;
  std::map<std::string, std::string> by;
  std::string outcome;  // the class; empty for a binary outcome
  double mean = 0;
  double lower = 0;
  double upper = 0;
  std::optional<double> p_above;
  double median = 0;               // the figure to quote for a ratio, since the opposite ratio has its reciprocal
  std::optional<double> observed;  // of a risk over the training rows, where no column is set
};

struct Effect : Risk {
  std::string name;
  std::optional<double> step;  // of a numeric column
  std::string from;            // empty where each row rises from its own value
  std::string to;
  double p_positive = 0;  // that a difference exceeds 0, or a ratio 1
};

struct Effects {
  std::vector<Effect> effects;
  std::vector<Effect> differences;  // of each subgroup's effect against that of the first
  std::vector<std::string> notes;
};

struct Risks {
  std::vector<Risk> risks;
  std::vector<std::string> notes;
};

// For the model against the same model without one term.
struct BayesFactor {
  std::string term;
  double log_bf = 0;
  double log_bf_half = 0;  // with every term's prior half as wide
  double log_bf_double = 0;
};

struct BayesFactors {
  std::vector<BayesFactor> terms;  // but for those that an interaction holds
  std::vector<std::string> notes;
};

// A table of results, by the keys of the program's JSON. NaN and empty text are missing, and true is 1.
struct ResultTable {
  std::size_t rows = 0;
  std::vector<std::string> names{};  // of the columns, in order. Each is in one of the three maps
  std::map<std::string, std::vector<double>> numbers{};
  std::map<std::string, std::vector<std::string>> texts{};
  std::map<std::string, std::vector<std::vector<std::string>>> lists{};
};

}  // namespace bayeslogit::v1
#pragma GCC visibility pop
