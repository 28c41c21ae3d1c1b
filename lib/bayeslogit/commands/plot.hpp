#pragma once

#include "bayeslogit/analysis/model/labels.hpp"
#include "bayeslogit/commands/call.hpp"

namespace bayeslogit {

// The options plot, labels and title of a command that can draw its result.
class Plot {
 public:
  // Fails before the work is done if the figure could not be saved.
  explicit Plot(const Call& call);

  // Whether a figure is wanted.
  explicit operator bool() const { return path_.has_value(); }
  // The labels that were given, and else those of the file that the model was trained on.
  Labels labels(const Model& model) const { return labels_.with_defaults(model.training.reading.codebook); }
  void save(const std::string& svg) const;

  std::string title;

 private:
  std::optional<std::string> path_;
  Labels labels_;
};

}  // namespace bayeslogit
