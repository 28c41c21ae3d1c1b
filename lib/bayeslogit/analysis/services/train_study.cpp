// Training under a survey design, on a stack of imputations, or with imputations of its own.
#include <algorithm>

#include "bayeslogit/analysis/evidence/refit.hpp"
#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/analysis/studies/completed_stacks.hpp"
#include "bayeslogit/analysis/studies/imputer.hpp"
#include "bayeslogit/analysis/studies/row_clusters.hpp"
#include "bayeslogit/data/design/groups/levels.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/inference/studies/sandwich.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

// The Monte Carlo error of a pooled mean is √(λ / m) sds, where λ is the fraction of missing information. So 100 λ
// imputations bring it to a tenth, and half as many again allow for the noise in λ.
constexpr std::size_t fewest_imputations = 40;
constexpr double imputations_per_fraction = 150;

double most_missing_information(std::span<const Estimate> estimates) {
  double most = 0;
  for (const Estimate& estimate : estimates) most = std::max(most, estimate.missing_information.value_or(0));
  return most;
}

// Fits the tables one by one, and keeps only sums over them.
class TableFits {
 public:
  TableFits(const Model& model, std::uint64_t seed, Notes& notes, const Context& context)
      : model_(model), seed_(seed), notes_(notes), context_(context) {}

  // The first has been fitted already.
  void add(const Dataset& table) {
    const EncodedRows rows(table, model_.encoding);
    const Prior prior = make_prior(model_.prior, model_.encoding, rows.layout());
    const Problem problem{rows, model_.response.likelihood(), prior};
    last_ = count_++ == 0 ? model_.posterior : refit_table(table, problem);
    if (table.survey) allow_for_design(table, problem);
  }

  const Posterior& last() const { return last_; }

  // Of a survey: the mean covariance before the design was allowed for.
  SharedCovariance simple_covariance() const {
    return count_ > 1 ? simple_.pooled(context_).pooling->within : model_.posterior.gaussian.covariance;
  }

 private:
  Posterior refit_table(const Dataset& table, Problem problem) const {
    const std::optional<GroupTerms> groups = group_terms_of(table, model_.encoding, model_.prior);
    problem.groups = groups ? &*groups : nullptr;
    try {
      return fit_model(problem, last_.gaussian.mean, {model_.method, seed_ + count_}, context_).posterior;
    } catch (const Failure& error) {
      if (error.fault() != Fault::fit || !model_.prior.is_flat()) throw;
      fail(Fault::fit, "in completed table {}, {} Drop {}, as any proper prior gives a fit.", count_, error.message(),
           Option{"prior", "flat"});
    }
  }

  void allow_for_design(const Dataset& table, const Problem& problem) {
    const SampleDesign& design = table.survey->design;
    Sandwich found = sandwich(problem, last_.gaussian, design, clusters_of(table), context_);
    if (!found.posterior.gaussian.covariance) refuse_singular(design, found.score_ratios);
    if (count_ == 1) note_few_clusters(design, found.score_ratios);
    if (model_.response.study.is_imputed()) simple_.add(last_, context_);
    last_ = std::move(found.posterior);
  }

  // The scores of a weight that one cluster alone informs sum to 0 there, and so show no variation.
  std::vector<std::string> unvaried(const Vector& score_ratios) const {
    std::vector<std::string> names;
    for (const Coefficient& coefficient : list_coefficients(model_.encoding, Layout(model_.encoding))) {
      if (score_ratios[coefficient.index] < 0.02) names.push_back(coefficient.name);
    }
    return names;
  }

  static std::string degrees_text(const SampleDesign& design) {
    return fmt::format("{}{} give {} of freedom", counted(design.clusters(), "cluster"),
                       design.clusters_in.size() > 1 ? " in " + with_commas(design.clusters_in.size()) + " strata" : "",
                       counted(design.degrees_of_freedom(), "degree"));
  }

  [[noreturn]] void refuse_singular(const SampleDesign& design, const Vector& score_ratios) const {
    const Message remedy = model_.prior.is_flat() ? message(", or drop {}", Option{"prior", "flat"}) : Message();
    if (std::cmp_less(design.degrees_of_freedom(), score_ratios.size())) {
      fail(Fault::fit, "{}, too few for the variances of {}. Fit fewer terms{}.", degrees_text(design),
           counted(score_ratios.size(), "coefficient"), remedy);
    }
    const std::vector<std::string> names = unvaried(score_ratios);
    fail(Fault::fit,
         "the design gives no variance for {}, as happens where a level lies within one cluster. Join such levels to "
         "others, or leave the column out.",
         names.empty() ? "some of the coefficients" : quoted_list(names));
  }

  void note_few_clusters(const SampleDesign& design, const Vector& score_ratios) const {
    if (const std::vector<std::string> names = unvaried(score_ratios); !names.empty()) {
      notes_.push_back(
          message("the clusters hardly differ in what they say of {}, as happens where a level lies within one "
                  "cluster. Such an interval is too narrow: join the level to another, or leave the column out.",
                  quoted_list(names)));
    }
    if (std::cmp_less(design.degrees_of_freedom(), score_ratios.size())) {
      notes_.push_back(message("{} for {}, so the intervals are rough, and large terms cannot be tested as a whole.",
                               degrees_text(design), counted(score_ratios.size(), "coefficient")));
    } else if (design.degrees_of_freedom() < 10) {
      notes_.push_back(message("{}. With so few, the intervals tend to be too narrow.", degrees_text(design)));
    }
  }

  const Model& model_;
  std::uint64_t seed_;
  Notes& notes_;
  const Context& context_;
  std::uint64_t count_ = 0;
  Posterior last_;
  Pool simple_;
};

void note_missing_information(const Training& training, Notes& notes) {
  const double most = most_missing_information(training.coefficients);
  const Index count = training.model.posterior.pooling->count;
  const std::string& name = std::ranges::find(training.coefficients, most, &Estimate::missing_information)->name;
  if (training.model.response.study.imputations && most > 0.04 * static_cast<double>(count)) {
    notes.push_back(
        message("with {} imputations, another set could move {} by about {:.1f} sd. About {:.0f} would bring that to "
                "a tenth.",
                count, quote(name), std::sqrt(most / static_cast<double>(count)), 10 * std::ceil(10 * most)));
  } else if (most > 0.7) {
    notes.push_back(message("{:.0f}% of the information on {} is missing, so it rests much on how values were imputed.",
                            100 * most, quote(name)));
  }
}

}  // namespace

void train_study(Dataset& data, const PlainTraining& train_plainly, std::uint64_t seed, Training& training,
                 Notes& notes, const Context& context) {
  Stopwatch stopwatch;
  Model& model = training.model;
  const bool imputes = has_gaps_in_model(data);
  std::size_t done = 0;
  std::size_t wanted = imputes ? fewest_imputations : data.stack.tables;
  const Context inner = wanted > 1 ? counting_tables(context, imputes ? "imputing" : "pooling", done, wanted) : context;
  std::optional<Imputer> imputer;
  if (imputes) imputer.emplace(data, starting_point(data, Layout(data.encoding)), seed, inner);

  TableFits fits(model, seed, notes, inner);
  Pool pool;
  double missing_information = 0;
  Matrix moments;
  while (done < wanted) {
    inner.report("", 0);
    if (imputer) imputer->next(model.prior, missing_information);
    std::optional<Dataset> part;
    const Dataset& table = data.stack.tables > 1 ? part.emplace(completed_table(data, done)) : data;
    if (done == 0) train_plainly(table);
    fits.add(table);
    if (wanted > 1) pool.add(fits.last(), inner);
    if (model.response.study.makes_imputations)
      moments = done == 0 ? covariate_moments(table, inner) : Matrix(moments + covariate_moments(table, inner));
    ++done;
    if (imputer && (done == wanted || done == 10)) {
      missing_information =
          most_missing_information(estimate_coefficients(model.encoding, pool.pooled(inner), 0.5, inner));
      if (done == wanted)
        wanted = std::max(done, static_cast<std::size_t>(imputations_per_fraction * missing_information));
    }
  }
  model.covariate_moments = moments / static_cast<double>(done);
  if (done == 1 && model.response.study.makes_imputations)
    notes.emplace_back("no predictor lacks a value, so there was nothing to impute.");
  if (done == 1 && !data.survey) return;

  if (data.survey) {
    model.simple_covariance = fits.simple_covariance();
    training.design = {data.survey->design.clusters(), data.survey->design.clusters_in.size()};
  }
  model.posterior = done > 1 ? pool.pooled(context) : fits.last();
  // These supposed independent rows, or saw values that were imputed from the very outcomes that they predict.
  model.log_evidence = training.log_bayes_factor = std::nullopt;
  training.log_likelihood = NAN;
  training.laplace.reset();
  training.left_out.reset();
  training.new_levels.reset();
  training.coefficients = estimate_coefficients(model.encoding, model.posterior, training.level, context);
  training.spreads = estimate_spreads(model, training.level);
  if (done > 1) note_missing_information(training, notes);
  model.record = static_cast<const FitRecord&>(training);
  training.seconds.fit = stopwatch.lap() - training.seconds.checks;
}

}  // namespace bayeslogit
