#include "bayeslogit/services/update.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/stopwatch.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/checks/group_checks.hpp"
#include "bayeslogit/design/checks/requirements.hpp"
#include "bayeslogit/design/coordinates.hpp"
#include "bayeslogit/design/fingerprint.hpp"
#include "bayeslogit/design/groups/levels.hpp"
#include "bayeslogit/design/priors/carried_prior.hpp"
#include "bayeslogit/diagnostics/accuracy.hpp"
#include "bayeslogit/fit/fit.hpp"
#include "bayeslogit/likelihood/binomial.hpp"

namespace bayeslogit {
namespace {

// A multilevel model keeps a Gaussian beside its draws.
Method method_of_update(const Model& model, const UpdateOptions& options) {
  return options.method.value_or(model.posterior.groups && model.method == Method::sample ? Method::automatic
                                                                                          : model.method);
}

void require_updatable(const Model& model, const UpdateOptions& options) {
  if (model.posterior.has_draws() && !model.posterior.groups) {
    fail(Fault::data, "the model is {}, held as draws, and only a Gaussian posterior can be the next batch's prior. {}",
         model.is_average() ? "an average of many" : message("from {}", option::method("sample")),
         model.is_average() ? "Update the model that was searched."
                            : message("Train it with {}, or train again on all the rows.", option::method("ep")));
  }
  ProblemTraits traits = traits_of(model.prior, model.response.family);
  traits.limits_memory = options.data.memory != BlockStore::unlimited;
  traits.is_update = true;
  traits.forget = options.forget;
  require_supported(traits, method_of_update(model, options));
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
      option::allow_repeat);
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
         listed(added), option::prior("flat"));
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

// An earlier batch's error stays in the prior of all later ones. In sds, it fades about as the root of its share.
void note_inherited_error(const Provenance& training, const CommandWords& retraining, Notes& notes) {
  std::vector<double> held;  // the trials in the posterior after each batch
  for (const Batch& batch : training.batches)
    held.push_back((held.empty() ? 0 : held.back() * (1 - batch.forgotten)) + batch.totals.trials);
  double kept = 1;
  for (std::size_t b = held.size() - 1; b-- > 0;) {
    kept *= 1 - training.batches[b + 1].forgotten;
    const Batch& batch = training.batches[b];
    const Accuracy then{batch.shift.value_or(0)};
    if (!batch.by_laplace || Accuracy{then.shift * kept * std::sqrt(held[b] / held.back())}.is_good()) continue;
    return notes.push_back(
        message("the Laplace check was {} for batch {} ({}), and the model still carries that error, which no "
                "update removes. Train on all the rows with {}.",
                name_of(then.verdict()), b + 1, then.faults(good_limits), with_method(retraining)));
  }
}

}  // namespace

Update update(Model model, const UpdateOptions& options, Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  require_updatable(model, options);
  const Method method = method_of_update(model, options);
  const Dataset data = read_new_data(options.data, model.response, model.encoding, options.rules, notes, context);
  if (!options.allow_repeat) refuse_repeats(data, model.training, context);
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
  Prior prior;
  Approximation laplace;
  if (groups) {
    require_memory_for_groups(data, options.data.memory);
    groups->earlier.emplace(
        EarlierBatches{*old.groups, first_prior,
                       level_extension(model.encoding, data.encoding, std::vector<bool>(model.encoding.terms.size())),
                       1 - options.forget});
    prior = make_prior(model.prior, data.encoding, Layout(data.encoding));
    laplace.gaussian.mean = groups->earlier->fixed_places * old.gaussian.mean;
    notes.emplace_back(
        "the groups' sds are held at their posterior means from training, and their intervals are not updated. To "
        "estimate them again, train on all the rows.");
  } else {
    const Gaussian carried =
        carry_forward(old.gaussian, model.encoding, data.encoding, model.prior, options.forget, context);
    prior = Prior(carried);
    laplace =
        fit_model({EncodedRows(data, data.encoding), model.response.likelihood(), prior}, carried.mean, {}, context)
            .laplace;
  }
  training.seconds.fit = stopwatch.lap();

  model.encoding = data.encoding;
  model.method = method;
  model.training.batches.push_back(describe_batch(options.data, data));
  model.training.batches.back().forgotten = options.forget;
  model.training.batches.back().flags = options.flags;
  const CommandWords retraining = retraining_command(model, options.destination);
  note_inherited_error(model.training, retraining, notes);
  training.model = std::move(model);
  training.level = options.level;
  finish_training(data, prior, std::move(laplace),
                  {.checks = options.checks,
                   .stay_gaussian = true,
                   .retraining = retraining,
                   .groups = groups ? &*groups : nullptr},
                  training, notes, context);
  return result;
}

}  // namespace bayeslogit
