// What a model says without any rows, and its file.
#include <algorithm>
#include <filesystem>

#include "bayeslogit/analysis/model/coefficients.hpp"
#include "bayeslogit/analysis/model/group_estimates.hpp"
#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/services/advice.hpp"
#include "bayeslogit/analysis/services/summary.hpp"
#include "bayeslogit/api/arguments.hpp"
#include "bayeslogit/api/handles.hpp"
#include "bayeslogit/data/design/groups/names.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/output_file.hpp"

namespace bayeslogit::api {

ModelState::ModelState(std::shared_ptr<const Model> fitted, const Notes& from_fitting)
    : shared_model(std::move(fitted)), model(*shared_model), notes(render(from_fitting, as_field)) {}

namespace {

std::vector<std::vector<double>> columns_of(const Matrix& matrix) {
  std::vector<std::vector<double>> columns;
  for (const auto column : matrix.colwise()) columns.emplace_back(column.begin(), column.end());
  return columns;
}

v1::Estimate estimate_of(std::string name, const Interval& value) {
  return {std::move(name), value.mean, value.sd, value.lower, value.upper};
}

FitRecord record_of(const ModelState& state) { return state.model.record.value_or(FitRecord()); }

std::optional<v1::Check> check_of(const std::optional<Accuracy>& errors) {
  if (!errors) return std::nullopt;
  return v1::Check{errors->verdict(), errors->shift, errors->sd_error, errors->evidence_error};
}

v1::Loo loo_of(const Scores& scores) {
  return {scores.elpd, scores.elpd_se, std::isfinite(scores.brier) ? std::optional(scores.brier) : std::nullopt,
          scores.auc, scores.calibration_slope};
}

}  // namespace

}  // namespace bayeslogit::api

namespace bayeslogit::v1 {

Model Model::load(const std::string& path) {
  return api::reworded([&] {
    bayeslogit::Model model = load_model(path);
    Notes notes;
    if (auto inaccuracy = known_inaccuracy(model)) notes.push_back(std::move(*inaccuracy));
    return Model(std::make_shared<const api::ModelState>(std::make_shared<bayeslogit::Model>(std::move(model)), notes));
  });
}

void Model::save(const std::string& path, bool force) const {
  api::reworded([&] {
    std::vector<std::string> inputs;
    for (const Batch& batch : state_->model.training.batches) {
      for (const std::string& file : batch.files) {
        if (file != "-") inputs.push_back(std::filesystem::path(batch.folder) / file);
      }
    }
    require_not_an_input(path, inputs);
    require_model_destination(path, force);
    save_model(state_->model, path);
  });
}

Family Model::family() const {
  const Response& response = state_->model.response;
  return response.has_classes() ? static_cast<Family>(response.family) : Family::binomial;
}

Link Model::link() const {
  const auto links = all_links();
  return static_cast<Link>(std::ranges::find(links, state_->model.response.link) - links.begin());
}

Method Model::method() const { return static_cast<Method>(state_->model.method); }

std::vector<std::string> Model::columns() const {
  const bayeslogit::Model& model = state_->model;
  std::vector<std::string> names = model.encoding.input_names();
  const std::optional<std::string>& offset = model.response.offset;
  if (offset && !contains(model.encoding.columns, *offset, &InputColumn::name)) names.push_back(*offset);
  for (const std::string& name : model.response.strata_columns) add_once(names, name);
  return names;
}

std::vector<std::string> Model::classes() const {
  const Response& response = state_->model.response;
  return response.has_classes() ? response.shown_classes : std::vector{response.negative, response.positive};
}

std::vector<std::string> Model::notes() const { return state_->notes; }

std::vector<Coefficient> Model::coefficients(double level) const {
  return api::reworded([&] {
    std::vector<Coefficient> all;
    for (const auto& c :
         estimate_coefficients(state_->model.encoding, state_->model.posterior, api::valid_level(level), {}))
      all.push_back({{c.name, c.mean, c.sd, c.lower, c.upper}, c.p_positive});
    return all;
  });
}

std::vector<std::vector<double>> Model::covariance() const {
  return api::columns_of(coefficient_covariance(state_->model.encoding, state_->model.posterior.gaussian, {}));
}

std::vector<std::vector<double>> Model::draws(std::size_t count, std::uint64_t seed) const {
  return api::reworded([&] {
    api::within(static_cast<double>(count), 1, 100'000, "the count of draws");
    const NamedDraws drawn = draw_parameters(state_->model, static_cast<Index>(count), seed, Spacing::independent, {});
    return api::columns_of(drawn.draws.topRows(state_->model.posterior.gaussian.size()));
  });
}

std::vector<Estimate> Model::groups(double level) const {
  return api::reworded([&] {
    std::vector<Estimate> all;
    for (const SpreadEstimate& spread : estimate_spreads(state_->model, api::valid_level(level)))
      all.push_back(api::estimate_of(spread.name, spread.value));
    return all;
  });
}

std::vector<Estimate> Model::levels(const std::string& group, double level) const {
  return api::reworded([&] {
    const Encoding& encoding = state_->model.encoding;
    const std::size_t term = find_group(state_->model, group);
    const std::vector<GroupEffect> effects = group_effects(encoding, encoding.groups[term]);
    std::vector<Estimate> all;
    for (const Interval& value : estimate_levels(state_->model, term, api::valid_level(level), {})) {
      const std::string name = group_level_name(encoding, encoding.groups[term], std::ssize(all) / std::ssize(effects));
      const std::string& slope = effects[all.size() % effects.size()].name;
      all.push_back(api::estimate_of(slope.empty() ? name : fmt::format("{}|{}", slope, name), value));
    }
    return all;
  });
}

std::optional<double> Model::log_evidence() const { return state_->model.log_evidence; }
std::optional<double> Model::log_bayes_factor() const { return api::record_of(*state_).log_bayes_factor; }
std::optional<Check> Model::check() const { return api::check_of(api::record_of(*state_).check); }
std::optional<Check> Model::ep_check() const {
  return method() == Method::ep ? api::check_of(api::record_of(*state_).refined_check) : std::nullopt;
}

std::optional<Sampling> Model::sampling() const {
  const std::optional<SamplingSummary> found = api::record_of(*state_).sampling;
  if (!found) return std::nullopt;
  if (found->chains) return Sampling{found->ess, found->log_evidence_se, std::nullopt, found->chains->r_hat};
  return Sampling{found->ess, found->log_evidence_se, found->pareto_k};
}

std::optional<Loo> Model::loo() const {
  const std::optional<Scores> found = api::record_of(*state_).left_out;
  return found ? std::optional(api::loo_of(*found)) : std::nullopt;
}

std::optional<Loo> Model::loo_groups() const {
  const std::optional<NewLevelScores> found = api::record_of(*state_).new_levels;
  return found ? std::optional(api::loo_of(found->scores)) : std::nullopt;
}

}  // namespace bayeslogit::v1
