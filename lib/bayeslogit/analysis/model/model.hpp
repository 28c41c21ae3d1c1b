#pragma once

#include "bayeslogit/analysis/model/fit_record.hpp"
#include "bayeslogit/analysis/options/spec.hpp"
#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/data/design/response.hpp"
#include "bayeslogit/data/design/screening.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/inference/laplace/posterior.hpp"
#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

// The rows of one train or update.
struct Batch {
  std::vector<std::string> files;  // as typed; "-" for a pipe
  std::string folder;              // the working directory then
  Totals totals;
  std::vector<std::uint64_t> file_fingerprints;
  double forgotten = 0;  // the share of the earlier batches' likelihood that was given up first
  bool by_laplace = false;
  std::optional<Accuracy> errors;  // of the method that was used, if it was checked
  Spec spec;                       // of the train or update. It is of no command if an old file did not record it
  std::vector<double> class_trials;
};

// Where the model came from. New rows are read as the first batch was.
struct Provenance {
  std::vector<Batch> batches;
  ReadOptions reading;
  bool has_header = true;
  char decimal_mark = '.';
  std::optional<Expression> subset;  // chooses the rows of every batch
  bool had_exact_frame = false;      // as in the door's Inputs
  std::string python_record;         // JSON in which the Python class keeps its parameters; the library only carries it

  Totals totals() const;
  std::vector<double> class_trials() const;
  bool is_updated() const { return batches.size() > 1; }
  bool has_forgotten() const;
  // Whether that is the fingerprint of a file, of a batch, or of all batches together.
  bool has_seen(std::uint64_t fingerprint) const;
};

// A fitted model. It holds no training rows.
struct Model {
  Response response;
  Encoding encoding;
  PriorSettings prior;
  Method method = Method::laplace;
  std::optional<Method> asked_method;  // in training; empty for the default
  Posterior posterior;                 // over the working weights of Layout(encoding)
  std::optional<double> log_evidence;
  Provenance training;
  std::vector<double> inclusion;       // of a model average only: each term's probability, the intercept's 1 first
  SharedCovariance simple_covariance;  // of a survey's weights, had its rows been a simple random sample
  Matrix covariate_moments;            // by which a model that made its own imputations fills the gaps of new rows

  std::optional<FitRecord> record;  // of the last batch; older files and model averages have none

  // The options that it was trained with.
  const Spec& spec() const { return training.batches.front().spec; }
  // Its posterior is no single fit to independent rows, so it has no evidence, and no refit stands for it.
  bool is_study() const { return response.study.is_survey() || posterior.pooling; }
  bool is_average() const { return !inclusion.empty(); }
  bool method_was_chosen() const { return asked_method.value_or(Method::automatic) == Method::automatic; }
  // A later batch's method cannot undo an earlier one's.
  bool relies_on_laplace() const;
};

// Fails, as bad usage of that option, if the model has no group terms.
void require_groups(const Model& model, const Option& asker);

// Fails, as bad usage, unless the outcome is binary and has no strata. `work` is what needs that.
void require_binary(const Model& model, const Message& work);

// With its files and folder filled in.
Batch batch_of(const std::vector<std::string>& paths);

}  // namespace bayeslogit
