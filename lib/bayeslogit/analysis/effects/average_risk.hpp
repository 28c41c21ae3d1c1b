// The posterior of the probability of the event, averaged over some rows, had some columns been otherwise:
//
//   R(w) = Σ mn F(wᵀφn′ + on) / Σ mn,    where φn′ is row n encoded under a scenario.
//
// R is evaluated at draws of w: the posterior's own, or mirrored pairs from its Gaussian.
//
// Where rows × draws is too much work, R is taken over all rows only at the mean w̄, and a sample of the rows gives
// each draw's departure from that: logit R(w) ≈ logit R(w̄) + logit Rs(w) − logit Rs(w̄). The sample adds noise, which
// would widen the interval. So it is drawn as two independent halves, whose difference measures that noise.
#pragma once

#include "bayeslogit/analysis/effects/risk_draws.hpp"
#include "bayeslogit/analysis/effects/scenario.hpp"
#include "bayeslogit/analysis/effects/subgroups.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"

namespace bayeslogit {

// Scenarios that differ only in their values.
using RiskQuestion = std::vector<Scenario>;

struct RiskOptions {
  double level = 0.95;
  std::uint64_t seed = 1;
  Index draws = 4'000;      // at most
  double work = 5e8;        // logistic functions to spend on the draws of all the columns together
  bool population = false;  // average over new levels of the group terms, where otherwise each row keeps its own
};

struct RiskEffort {
  std::size_t draws = 0;
  std::size_t rows_sampled = 0;    // the fewest that any subgroup's draws saw; 0 if all saw every row
  std::size_t rows_at_centre = 0;  // likewise for R(w̄), which is sampled only for a question of many scenarios

  // Keeps the lesser effort of each kind.
  void operator+=(const RiskEffort& other);
};

// R for each scenario of a question, in each subgroup, for each of the outcome's classes. An event is one class.
struct RiskAnswer {
  RiskDraws operator()(std::size_t scenario, std::size_t subgroup = 0, std::size_t outcome = 0) const;

  std::size_t subgroups = 1;
  std::size_t outcomes = 1;
  Matrix values;
  Matrix by_other_half;  // empty without a sample
};

struct RiskAnswers {
  std::vector<RiskAnswer> answers;
  RiskEffort effort;
};

// The names of the classes that get a risk each. A binary outcome has one, whose name is empty.
std::vector<std::string> risk_classes(const Response& response);

// Says where an edit that the question asks for leaves a derived column without a value, if one does.
std::optional<std::string> why_unanswerable(const Dataset& data, const RiskQuestion& question);

// The work is divided among `columns`, however few are asked about, so that no answer depends on the other questions.
RiskAnswers average_risks(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                          std::span<const RiskQuestion> questions, std::size_t columns, const RiskOptions& options,
                          const Context& context);

}  // namespace bayeslogit
