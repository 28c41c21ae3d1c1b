#pragma once

#include <span>
#include <vector>
#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/design/priors/new_levels.hpp"
#include "bayeslogit/predictive_method.hpp"

namespace bayeslogit {

// Each row's probability of being its stratum's one event: the softmax of the rows' log-odds, averaged over the
// posterior.

struct StratumRow {
  double offset = 0;
  Vector features;                       // one for each of the posterior's weights
  std::vector<NewLevels::Source> noise;  // of its unseen levels
};

// With the name of its stratum, which is empty if it has none.
using MatchedRow = std::pair<std::string, StratumRow>;

struct MatchedPrediction {
  std::array<double, 3> values{NAN, NAN, NAN};  // p and the ends of its interval
  std::string_view remark;                      // on the column of the strata, if there is no prediction
};

class StratumPredictor {
 public:
  StratumPredictor(const Model& model, Predictive method, double level)
      : model_(model), method_(method), level_(level) {}

  // The rows make whole strata, and come in any order.
  std::vector<MatchedPrediction> predict(std::vector<MatchedRow> rows);
  // What was amiss with all the rows so far.
  void describe(Notes& notes) const;

 private:
  const Model& model_;
  Predictive method_;
  double level_;
  std::uint64_t incomplete_ = 0;
  std::uint64_t single_ = 0;
  std::uint64_t homeless_ = 0;  // rows without a stratum
};

}  // namespace bayeslogit
