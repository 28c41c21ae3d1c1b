#include "bayeslogit/services/train.hpp"

#include <algorithm>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/design/checks/diagnosis.hpp"
#include "bayeslogit/design/checks/requirements.hpp"
#include "bayeslogit/evidence/refit.hpp"
#include "bayeslogit/hyper/learn_scales.hpp"
#include "bayeslogit/inference/irls.hpp"

namespace bayeslogit {
namespace {

std::vector<PriorClause> parse_priors(const TrainOptions& options) {
  std::vector<PriorClause> clauses;
  for (const std::string& text : options.priors) {
    require_suited(options.method, clauses.emplace_back(parse_prior(text)).prior);
  }
  return clauses;
}

Approximation maximum_likelihood(const Dataset& data, const EncodedRows& rows, const Context& context) {
  const Vector start = starting_point(data, rows.layout());
  require_maximum_likelihood(data, rows, context);
  Approximation fit;
  try {
    fit = laplace_posterior(rows, Prior(), start, context);
  } catch (const Failure& error) {
    if (error.fault() == Fault::fit) refuse_joint_separation(rows, start, context);
    throw;
  }
  // Separated rows can recede until their pull is lost in the others' rounding, which looks like convergence.
  if (fit.gaussian.precision.least_scaled_eigenvalue() < ill_conditioned) refuse_joint_separation(rows, start, context);
  return fit;
}

PriorSettings resolve_prior_settings(std::span<const PriorClause> clauses, const TrainOptions& options,
                                     const Encoding& encoding, Notes& notes) {
  PriorSettings settings = resolve_priors(clauses, options.prior_scale, encoding);
  const auto count = [&](TermPrior::Kind kind) {
    return std::ranges::count(std::span(settings.terms).subspan(1), kind, &TermPrior::kind);
  };
  if (options.learn_prior_scale && count(TermPrior::Kind::student) > 0) {
    fail(Fault::usage, "{} needs the default prior, not a Student-t. Give the scale as a number.",
         option::prior_scale("learn"));
  }
  const bool is_used = count(TermPrior::Kind::scaled) + count(TermPrior::Kind::student) > 0;
  if (!is_used && !clauses.empty() && (options.learn_prior_scale || options.prior_scale != default_prior_scale)) {
    notes.push_back(message("{} has no effect, since {} replaces the default prior for every term.",
                            option::prior_scale, option::prior));
  }
  settings.scale_is_learned = options.learn_prior_scale && is_used;
  return settings;
}

Approximation first_fit(const Dataset& data, PriorSettings& settings, Notes& notes, const Context& context) {
  const EncodedRows rows(data, data.encoding);
  if (settings.is_flat()) return maximum_likelihood(data, rows, context);
  const Vector start = starting_point(data, rows.layout());
  Approximation laplace =
      settings.is_learned()
          ? learn_scales(rows, settings, start, notes, context)
          : laplace_posterior(rows, make_prior(settings, data.encoding, rows.layout()), start, context);
  diagnose(data, rows, laplace.gaussian, notes, context);
  return laplace;
}

}  // namespace

Training train(const TrainOptions& options, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  const std::vector<PriorClause> clauses = parse_priors(options);
  ModelSpec spec = options.spec;
  for (const PriorClause& clause : clauses) {
    if (clause.term) spec.mentioned.push_back(*clause.term);
  }
  const Dataset data = read_training_data(options.data, spec, notes, context);
  if (options.method != Method::laplace) require_memory(data.encoding, 7);  // EP was measured to hold just over 6
  Training training{.level = options.level};
  Model& model = training.model;
  model.response = data.response;
  model.encoding = data.encoding;
  model.prior = resolve_prior_settings(clauses, options, data.encoding, notes);
  model.method = options.method;
  model.training = {{describe_batch(options.data, data)},
                    options.data.options,
                    data.table.has_header,
                    data.table.decimal_mark,
                    options.command};
  training.seconds.read = stopwatch.lap();

  context.report("fitting", 0);
  Approximation laplace = first_fit(data, model.prior, notes, context);
  training.seconds.fit = stopwatch.lap();
  finish_training(data, make_prior(model.prior, model.encoding, Layout(model.encoding)), std::move(laplace),
                  {options.checks, options.seed}, training, notes, context);
  return training;
}

}  // namespace bayeslogit
