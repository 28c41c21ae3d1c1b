// The posterior of the probability of the event, averaged over the training rows, had one column been otherwise:
//
//   R(w) = Σ mn σ(wᵀφn′ + on) / Σ mn,    where φn′ is row n encoded with the column edited.
//
// R is evaluated at draws of w: the posterior's own, or mirrored pairs from its Gaussian.
//
// Where rows × draws is too much work, R is taken over all rows only at the mean w̄, and a sample of the rows gives
// each draw's departure from that: R(w) ≈ R(w̄) + Rs(w) − Rs(w̄). The sample adds noise, which would widen the
// interval. So it is drawn as two independent halves, whose difference measures that noise, and it is taken out.
#pragma once

#include "bayeslogit/design/dataset.hpp"
#include "bayeslogit/inference/posterior.hpp"

namespace bayeslogit {

struct RiskQuestion {
  std::size_t column = 0;      // of the encoding
  std::vector<double> values;  // numbers, or indices of levels
  bool are_steps = false;      // added to each row's own number
  bool against_first = false;  // the answers are then R less R at the first value, which has none of its own
};

struct Risk {
  double mean = 0;
  double lower = 0;
  double upper = 0;
  double p_positive = 0;
};

struct RiskOptions {
  double level = 0.95;
  std::uint64_t seed = 1;
  Index draws = 4'000;      // at most
  double work = 5e8;        // logistic functions to spend on the draws of all the columns together
  bool population = false;  // average over new levels of the group terms, where otherwise each row keeps its own
};

struct RiskEffort {
  std::size_t draws = 0;
  std::size_t rows_sampled = 0;    // the fewest that any column's draws saw; 0 if all saw every row
  std::size_t rows_at_centre = 0;  // likewise for R(w̄), which is sampled only for a column with many levels

  // Keeps the lesser effort of each kind.
  void operator+=(const RiskEffort& other);
};

struct RiskAnswers {
  std::vector<std::vector<Risk>> risks;  // by question and value
  RiskEffort effort;
};

// Says where an edit that the question asks for leaves a derived column without a value, if one does.
std::optional<std::string> why_unanswerable(const Dataset& data, const Encoding& encoding,
                                            const RiskQuestion& question);

// The work is divided among `columns`, however few are asked about, so that no answer depends on the other questions.
RiskAnswers average_risks(const Dataset& data, const Encoding& encoding, const Posterior& posterior,
                          std::span<const RiskQuestion> questions, std::size_t columns, const RiskOptions& options,
                          const Context& context);

}  // namespace bayeslogit
