// What a model's file keeps of a survey design and of imputation. A plain model's has none of it.
#include "bayeslogit/analysis/model/json_fields.hpp"
#include "bayeslogit/analysis/model/posterior_arrays.hpp"
#include "bayeslogit/data/design/studies/covariate.hpp"
#include "bayeslogit/inference/studies/pooling.hpp"

namespace bayeslogit {
namespace {

void require_sound_study(bool holds) { require_in_file(holds, "the design of the study is out of range"); }

void list_covariance(JsonFields field, SharedCovariance& covariance, Index size) {
  field.convert(
      covariance, [](const SharedCovariance& own) { return encode_triangle(own->dense().lower()); },
      [&](const std::string& text) { return dense_covariance(decode_factor(text, size)); });
}

void list_degrees(JsonFields field, double& degrees) {
  field.may_be_infinite = true;
  field.value(degrees);
  require_sound_study(degrees > 0);
}

}  // namespace

void list_study(JsonFields field, Model& model) {
  StudyDesign& x = model.response.study;
  field.if_set("sampling_weights", x.sampling_weights).if_set("cluster", x.cluster).if_set("strata", x.strata);
  field.if_set("imputations", x.imputations)("auxiliary", x.auxiliary)("weight_scale", x.weight_scale);
  list_degrees(field.at("degrees_of_freedom"), model.posterior.degrees_of_freedom);
  if (field.has("covariate_moments", x.makes_imputations)) {
    field.at("covariate_moments").convert(model.covariate_moments, encode_triangle, [&](const std::string& text) {
      x.makes_imputations = true;
      const Index width = total_width(covariates_of(model.encoding, most_classes));
      return Matrix(decode_triangle(text, width).selfadjointView<Eigen::Lower>());
    });
  }

  const Index size = Layout(model.encoding).shape.size();
  const bool has_design = model.record && model.record->design;
  require_sound_study(x.weight_scale > 0 && has_design == x.is_survey() &&
                      (!has_design || model.record->design->clusters > model.record->design->strata) &&
                      (!x.sampling_weights || x.sampling_weights == model.response.weights));
  if (has_design) list_covariance(field.at("simple_covariance"), model.simple_covariance, size);

  if (!field.has("pooling", model.posterior.pooling != nullptr)) return;
  Pooling pooling = field.is_reading() ? Pooling() : *model.posterior.pooling;
  const JsonFields own = field.at("pooling");
  list_covariance(own("count", pooling.count).at("within"), pooling.within, size);
  list_degrees(own.at("complete_degrees"), pooling.complete_degrees);
  require_sound_study(pooling.count >= 2 && pooling.count < 1'000'000'000);
  if (field.is_reading()) model.posterior.pooling = std::make_shared<Pooling>(std::move(pooling));
}

}  // namespace bayeslogit
