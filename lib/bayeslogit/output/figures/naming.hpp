#pragma once

#include "bayeslogit/analysis/model/labels.hpp"
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

inline constexpr std::size_t label_width = 120;  // of a name in a figure

// What figures and the report call the parts of a model. The model and the labels must outlive it.
struct Naming {
  Naming(const Model& named, const Labels& words, double interval_level)
      : model(named), encoding(named.encoding), labels(words), level(interval_level) {}

  const Model& model;
  const Encoding& encoding;
  const Labels& labels;
  double level;

  std::string column_name(std::size_t column) const;
  // The label of a number, or of the level with that index.
  std::string value_name(std::size_t column, double value) const;
  std::string term_name(const std::string& name) const;
  // "died = 1", or that of one class of the outcome.
  std::string event_name(const std::string& outcome = "") const;
  // "probability that died is 1". It is never called a risk, since the event may be a good one.
  std::string probability_name(const std::string& outcome) const;
  std::string level_text() const;     // "95%"
  std::string interval_name() const;  // "credible interval"
  std::string interval_text() const { return level_text() + " " + interval_name(); }
  // Over the figures of a forest plot.
  std::string estimate_title() const { return "Estimate (" + interval_text() + ")"; }
};

}  // namespace bayeslogit
