// Does the model fit? Each check asks whether the data call for one way of widening it.
#pragma once

#include "bayeslogit/analysis/misfit/residuals.hpp"

namespace bayeslogit::misfit {

// A right model gets any misfit in fewer studies than this.
inline constexpr double false_alarm_rate = 0.05;

struct Check {
  enum class Kind { shape, interaction, proportional_odds, subgroups, dispersion, link };

  Kind kind = Kind::shape;
  std::string name;  // such as shape(age)
  Message finding;   // what a misfit means
  Message advice;
  double statistic = 0;  // of dispersion, the ratio of the variances
  double degrees = 0;
  double p = 1;
  // Each kind of check has an equal share of the false alarms, which its checks share in turn (Bonferroni).
  double adjusted_p = 1;
  // The typical change in a row's linear predictor that mending it would bring. Of dispersion, the logarithm of the
  // factor by which the intervals are too narrow.
  double size = 0;

  bool is_misfit() const { return adjusted_p < false_alarm_rate; }
  bool is_large() const { return size > 0.25; }  // the odds are then typically off by a factor of 1.3
};

struct Unchecked {
  std::string name;
  std::string reason;
};

struct Checks {
  std::vector<Check> made;  // of interactions, only the strongest few
  std::size_t count = 0;    // that were allowed for
  std::vector<Unchecked> left_out;

  // The gravest first. Any other misfit shows in the dispersion and the link too, so those two come last.
  std::vector<Check> misfits() const;
};

Checks check_model(const Examination& examination, std::span<const Regressor> regressors, const Subgroups& subgroups);

// Puts a note on the gravest misfit before all others, if one is both beyond doubt and large. It takes a small part of
// the time of a fit, and so reads only some of many rows. There is none for a survey, imputations or group terms, whose
// checks take longer. `path` is where the model is saved, if its file needs naming.
void note_misfit(const Model& model, const Dataset& data, const Gaussian& laplace, Notes& notes, const Context& context,
                 const std::string& path = {});

}  // namespace bayeslogit::misfit

namespace bayeslogit {

struct InfluentialRow : misfit::Influence {
  std::string file;
  std::uint64_t line = 0;  // or, unless the file is text, the row
};

// All that the command diagnose finds.
struct ModelDiagnosis {
  misfit::Checks checks;
  std::vector<misfit::Binned> binned;
  bool has_subgroups = false;  // they are the first of those
  std::vector<InfluentialRow> influential;
  bool has_lines = true;
};

}  // namespace bayeslogit
