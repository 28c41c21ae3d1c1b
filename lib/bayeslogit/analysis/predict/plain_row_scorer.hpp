#pragma once

#include <unordered_map>
#include "bayeslogit/analysis/predict/scorer.hpp"

namespace bayeslogit {

// Scores one row at a time without allocating, for a service that cannot wait to fill a block. It takes only the plain
// cases, and leaves the rest to a Scorer, whose results it repeats.
class PlainRowScorer {
 public:
  // A binary outcome and a Gaussian posterior, with no group terms and no derived variables.
  static bool suits(const ScoringJob& job, bool with_interval);

  // `readers` has one for each input. It and the job must outlive this.
  PlainRowScorer(const ScoringJob& job, std::span<const NumberReader> readers, bool with_interval);

  void begin_row() { out_of_range_.clear(); }
  // Each returns false unless the cell is a known level, or a number at which every term is defined.
  bool set(std::size_t input, double x) {
    Input& own = inputs_[input];
    own.number = x;
    return (x >= own.least && x <= own.greatest) || set_unusual(input, x);
  }
  bool set(std::size_t input, const std::string& text);

  struct Result {
    double p = NAN;  // and NaN if the row needs a Scorer after all
    double lower = NAN;
    double upper = NAN;
  };
  Result score();
  std::span<const std::size_t> out_of_range() const { return out_of_range_; }  // inputs, in the order they were set

 private:
  struct Input {
    double number = 0;
    // A number between these needs no further look.
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    std::int32_t level = 0;
  };
  struct Levels {
    std::unordered_map<std::string_view, std::int32_t> of_text;
    std::unordered_map<double, std::int32_t> of_number;
  };
  // A term that is one numeric column as it stands.
  struct LinearTerm {
    std::size_t input;
    double origin;
    Index weight;
  };

  bool set_unusual(std::size_t input, double x);
  template <class Visit>
  void visit_features(const Visit& visit) const;
  double variance();

  const ScoringJob& job_;
  const Encoding& encoding_;
  std::span<const NumberReader> readers_;
  double z_;  // NaN without an interval
  std::vector<Input> inputs_;
  std::vector<Levels> levels_;
  std::vector<LinearTerm> linear_terms_;
  std::vector<Layout::Slot> other_terms_;
  std::vector<std::size_t> out_of_range_;
  Matrix inverse_factor_;  // L⁻¹
  Vector whitened_;        // L⁻¹φ
};

}  // namespace bayeslogit
