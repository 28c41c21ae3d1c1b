#include "bayeslogit/analysis/model/study_json.hpp"

#include <nlohmann/json.hpp>

#include "bayeslogit/data/design/studies/covariate.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"
#include "bayeslogit/support/base/base64.hpp"

namespace bayeslogit {
namespace {

constexpr std::array design_columns{
    std::pair{"sampling_weights", &StudyDesign::sampling_weights}, std::pair{"cluster", &StudyDesign::cluster},
    std::pair{"strata", &StudyDesign::strata}, std::pair{"imputations", &StudyDesign::imputations}};

void require_sound_study(bool holds) {
  if (!holds) throw std::invalid_argument("the design of the study is out of range");
}

std::string triangle_text(const Matrix& square) {
  const Vector packed = pack_lower(square);
  return to_base64(std::as_bytes(std::span(packed.data(), packed.size())));
}

Matrix triangle_from(const std::string& text, Index size) {
  Vector packed(std::ssize(text) * 3 / 4 / Index{sizeof(double)} + 1);
  packed.conservativeResize(
      static_cast<Index>(from_base64(text, reinterpret_cast<std::byte*>(packed.data())) / sizeof(double)));
  require_sound_study(packed.size() == size * (size + 1) / 2 && packed.allFinite());
  Matrix lower = Matrix::Zero(size, size);
  unpack_lower(packed, lower);
  return lower;
}

std::string covariance_text(const Covariance& covariance) { return triangle_text(covariance.dense().lower()); }

SharedCovariance covariance_from(const std::string& text, Index size) {
  Matrix lower = triangle_from(text, size);
  require_sound_study(lower.diagonal().minCoeff() > 0);
  return dense_covariance(Cholesky(std::move(lower)));
}

// JSON has null for infinity.
double degrees_from(const nlohmann::json& json) {
  const double degrees = json.is_null() ? HUGE_VAL : json.get<double>();
  require_sound_study(degrees > 0);
  return degrees;
}

}  // namespace

nlohmann::json describe_study(const Model& model) {
  const StudyDesign& study = model.response.study;
  nlohmann::json json{{"auxiliary", study.auxiliary},
                      {"weight_scale", study.weight_scale},
                      {"degrees_of_freedom", model.posterior.degrees_of_freedom}};
  for (const auto& [key, column] : design_columns) {
    if (study.*column) json[key] = *(study.*column);
  }
  if (study.is_survey()) json["simple_covariance"] = covariance_text(*model.simple_covariance);
  if (study.makes_imputations) json["covariate_moments"] = triangle_text(model.covariate_moments);
  if (const auto& pooling = model.posterior.pooling) {
    json["pooling"] = {{"count", pooling->count},
                       {"within", covariance_text(*pooling->within)},
                       {"complete_degrees", pooling->complete_degrees}};
  }
  return json;
}

void read_study(const nlohmann::json& json, Model& model) {
  StudyDesign& study = model.response.study;
  for (const auto& [key, column] : design_columns) {
    if (json.contains(key)) study.*column = json.at(key).get<std::string>();
  }
  json.at("auxiliary").get_to(study.auxiliary);
  json.at("weight_scale").get_to(study.weight_scale);
  model.posterior.degrees_of_freedom = degrees_from(json.at("degrees_of_freedom"));
  study.makes_imputations = json.contains("covariate_moments");
  if (study.makes_imputations) {
    model.covariate_moments =
        triangle_from(json.at("covariate_moments"), total_width(covariates_of(model.encoding, most_classes)))
            .selfadjointView<Eigen::Lower>();
  }
  const Index size = Layout(model.encoding).shape.size();
  const bool has_design = model.record && model.record->design;
  require_sound_study(study.weight_scale > 0 && has_design == study.is_survey() &&
                      (!has_design || model.record->design->clusters > model.record->design->strata) &&
                      (!study.sampling_weights || study.sampling_weights == model.response.weights));
  if (has_design) model.simple_covariance = covariance_from(json.at("simple_covariance"), size);
  if (!json.contains("pooling")) return;
  const nlohmann::json& pooling = json.at("pooling");
  const double count = pooling.at("count");
  require_sound_study(count >= 2 && count < 1e9);
  model.posterior.pooling =
      std::make_shared<Pooling>(Pooling{static_cast<Index>(count), covariance_from(pooling.at("within"), size),
                                        degrees_from(pooling.at("complete_degrees"))});
}

}  // namespace bayeslogit
