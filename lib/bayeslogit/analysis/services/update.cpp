#include "bayeslogit/analysis/services/update.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bayeslogit/data/design/checks/group_checks.hpp"
#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/checks/survey_weights.hpp"
#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/fingerprint.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/data/design/priors/carried_prior.hpp"
#include "bayeslogit/inference/fit/fit.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

void require_updatable(const Model& model, std::optional<Method> method, double forget, std::size_t memory) {
  if (model.is_average()) {
    fail(Fault::data,
         "the model is an average of many, which no Gaussian stands for as the next batch's prior. Update the model "
         "that was searched.");
  }
  if (const StudyDesign& study = model.response.study; !study.is_plain()) {
    fail(Fault::usage, "a model that was trained with {} cannot be updated. Train it again on all the rows.",
         study.cause());
  }
  ProblemTraits traits = traits_of(model.prior, model.response.family);
  traits.limits_memory = memory != BlockStore::unlimited;
  traits.is_update = true;
  traits.forget = forget;
  require_supported(traits, method.value_or(Method::automatic));
}

// A log that has grown since it was read starts with the rows of that batch.
bool extends(const Dataset& data, const Batch& batch, const Context& context) {
  if (batch.totals.rows_used >= data.totals.rows_used) return false;
  const std::vector<std::uint64_t> parts = fingerprints(data, batch.totals.rows_used, context);
  return std::reduce(parts.begin(), parts.end()) == batch.totals.fingerprint;
}

void refuse_repeats(const Dataset& data, const Provenance& training, const Context& context) {
  const Message remedy = message(
      "Counting rows twice would make the model too sure. If they are new rows that only look the same, give {}.",
      Option{"allow-repeat"});
  const std::vector<std::uint64_t>& hashes = data.file_fingerprints;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    const std::string name = printable(data.table.files[i]);
    if (training.has_seen(hashes[i]))
      fail(Fault::data, "the model has already learned from the rows of {}. {}", name, remedy);
  }
  if (const auto file = data.repeated_file())
    fail(Fault::data, "the rows of {} are given twice. {}", printable(*file), remedy);
  const std::string names = printable(listed(data.table.files));
  if (training.has_seen(data.totals.fingerprint))
    fail(Fault::data, "the model has already learned from the rows of {}. {}", names, remedy);
  for (const Batch& batch : {Batch{.totals = training.totals()}, training.batches.back()}) {
    if (!extends(data, batch, context)) continue;
    fail(Fault::data, "the model has already learned from the first {} of {}: give it only the later ones. {}",
         counted(batch.totals.rows_used, "row"), names, remedy);
  }
}

void admit_levels(const Model& model, const Encoding& wider, Notes& notes) {
  const std::vector<std::string> added = describe_new_levels(model.encoding, wider);
  if (added.empty()) return;
  if (model.prior.is_flat()) {
    fail(Fault::data,
         "under a flat prior new levels have nothing to start from: {}. Train again on all the rows, or without {}.",
         listed(added), Option{"prior", "flat"});
  }
  require_memory(wider);
  notes.push_back(message("new levels joined: {}.", listed(added)));
}

void note_pruned_terms(const Model& model, Notes& notes) {
  std::vector<std::string> terms;
  for (std::size_t t = 1; model.prior.is_learned() && t < model.prior.terms.size(); ++t) {
    if (model.prior.terms[t].is_scaled() && model.prior.width(t) <= least_learned_scale)
      terms.push_back(model.encoding.terms[t].name);
  }
  if (terms.empty()) return;
  notes.push_back(
      message("training switched off {}, and updates keep the learned scales, so no new rows can give {} an effect. "
              "Train again on more rows, or with a fixed prior scale.",
              quoted_list(terms), terms.size() > 1 ? "them" : "it"));
}

}  // namespace

Update update(Model model, const Spec& spec, const DataSource& source, const NewDataRules& rules,
              const std::string& destination, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  // A method that was named in training goes on, unless it was sampling, which a later batch seldom needs.
  std::optional<Method> method = spec.choice<Method>("method");
  if (!method) method = model.asked_method == Method::sample ? Method::automatic : model.asked_method;
  const double forget = *spec.number("forget");
  require_updatable(model, method, forget, source.memory);
  const Dataset data = read_new_data(source, model.response, model.encoding, rules, notes, context);
  // A model that holds fractions of rows already goes on taking them.
  const double trials = model.training.totals().trials;
  check_frequency_weights(
      data, spec.has("allow-fractions") || model.spec().has("allow-fractions") || trials != std::floor(trials), notes);
  if (!spec.has("allow-repeat")) refuse_repeats(data, model.training, context);
  admit_levels(model, data.encoding, notes);
  note_pruned_terms(model, notes);
  note_far_values(model.encoding, data.encoding, notes);
  Update result;
  Training& training = result.training;
  training.seconds.read = stopwatch.lap();
  result.before = score_predictions(model, data, Predictive::exact, context);

  context.report("fitting", 0);
  const Posterior old = std::exchange(model.posterior, {});
  const Prior first_prior = old.groups ? make_prior(model.prior, model.encoding, Layout(model.encoding)) : Prior();
  std::optional<GroupTerms> groups = group_terms_of(data, data.encoding, model.prior);
  const auto in_order = [&](const Prior& prior) {
    const bool is_cumulative = model.response.likelihood().is_cumulative();
    return is_cumulative ? prior.keeping_order(old.gaussian, 1 - forget, data.class_trials) : prior;
  };
  Prior prior;
  Approximation laplace;
  if (groups) {
    require_memory_for_groups(data, source.memory);
    if (lacks_needed_summary(*old.groups, model.response.likelihood())) {
      notes.emplace_back(
          "most groups have few rows, and this model is too large or too old to hold their summary, so the update may "
          "drift by a posterior sd or more. For accurate estimates, train on all the rows.");
    }
    groups->earlier.emplace(EarlierBatches{
        *old.groups, first_prior,
        level_extension(model.encoding, data.encoding, std::vector<bool>(model.encoding.terms.size())), 1 - forget});
    prior = in_order(make_prior(model.prior, data.encoding, Layout(data.encoding)));
    laplace.gaussian.mean = groups->earlier->fixed_places * old.gaussian.mean;
  } else {
    const EncodedRows rows(data, data.encoding);
    const Gaussian carried = carry_forward(old.gaussian, model.encoding, data.encoding, model.prior, forget, context);
    prior = in_order(forget < 1 ? Prior(carried) : make_prior(model.prior, data.encoding, rows.layout()));
    // Forgetting may leave the mean's thresholds out of order.
    Vector start = carried.mean;
    start.tail(rows.shape().thresholds) = old.gaussian.mean.tail(rows.shape().thresholds);
    laplace = fit_model({rows, model.response.likelihood(), prior}, std::move(start), {}, context).laplace;
  }
  training.seconds.fit = stopwatch.lap();

  model.encoding = data.encoding;
  model.training.batches.push_back(describe_batch(source, data));
  model.training.batches.back().forgotten = forget;
  model.training.batches.back().spec = spec.recorded();
  const CommandLine retraining = retraining_command(model, destination);
  if (auto inherited = inherited_inaccuracy(model, retraining)) notes.push_back(std::move(*inherited));
  training.model = std::move(model);
  training.level = *spec.number("level");
  finish_training(data, prior, std::move(laplace),
                  {.method = method,
                   .checks = !spec.has("no-checks"),
                   .retraining = retraining,
                   .groups = groups ? &*groups : nullptr},
                  training, notes, context);
  return result;
}

}  // namespace bayeslogit
