#include "bayeslogit/analysis/model/record_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace bayeslogit {

namespace {

// One list of names serves both writing and reading. These names are the file format.
void list_fields(auto& field, Accuracy& x) {
  field("shift", x.shift)("sd_error", x.sd_error)("evidence_error", x.evidence_error);
}
void list_fields(auto& field, Scores& x) {
  field("elpd", x.elpd)("elpd_se", x.elpd_se)("brier", x.brier)("brier_se", x.brier_se)("auc", x.auc)("auc_se",
                                                                                                      x.auc_se);
  field("calibration_slope", x.calibration_slope)("calibration_slope_se", x.calibration_slope_se);
}
void list_fields(auto& field, NewLevelScores& x) { field("term", x.term)("scores", x.scores); }
void list_fields(auto& field, ChainDiagnostics& x) { field("r_hat", x.r_hat)("divergences", x.divergences); }
void list_fields(auto& field, SamplingSummary& x) {
  field("ess", x.ess)("pareto_k", x.pareto_k)("log_evidence_se", x.log_evidence_se)("tempered", x.tempered);
  field("reached_target", x.reached_target)("chains", x.chains);
}
void list_fields(auto& field, LaplaceRecord& x) {
  field("log_evidence", x.log_evidence)("modes", x.modes)("sds", x.sds);
}
void list_fields(auto& field, DesignRecord& x) { field("clusters", x.clusters)("strata", x.strata); }
void list_fields(auto& field, FitRecord& x) {
  field("iterations", x.iterations)("log_likelihood", x.log_likelihood)("log_bayes_factor", x.log_bayes_factor);
  field("check", x.check)("ep_check", x.refined_check)("laplace", x.laplace)("left_out", x.left_out);
  field("new_levels", x.new_levels)("sampling", x.sampling)("design", x.design);
}

// JSON has no infinity, so null stands for a number that is not finite. What is absent has no key.
struct FieldWriter {
  nlohmann::json& object;

  template <class T>
  FieldWriter& operator()(const char* key, std::optional<T>& value) {
    return value ? (*this)(key, *value) : *this;
  }
  FieldWriter& operator()(const char* key, std::vector<double>& values) {
    object[key] = values;
    return *this;
  }
  template <class T>
  FieldWriter& operator()(const char* key, T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      object[key] = std::isfinite(value) ? nlohmann::json(value) : nlohmann::json();
    } else {
      FieldWriter inner{object[key]};
      list_fields(inner, value);
    }
    return *this;
  }
};

struct FieldReader {
  const nlohmann::json& object;

  template <class T>
  FieldReader& operator()(const char* key, std::optional<T>& value) {
    return object.contains(key) ? (*this)(key, value.emplace()) : *this;
  }
  FieldReader& operator()(const char* key, std::vector<double>& values) {
    object.at(key).get_to(values);
    return *this;
  }
  FieldReader& operator()(const char* key, double& value) {
    value = object.at(key).is_null() ? HUGE_VAL : object.at(key).get<double>();
    return *this;
  }
  template <class T>
  FieldReader& operator()(const char* key, T& value) {
    if constexpr (std::is_integral_v<T>) {
      if (object.at(key).is_number() && !(std::abs(object.at(key).get<double>()) < 1e9))
        throw std::invalid_argument("a count is out of range");
      value = object.at(key).is_boolean() ? object.at(key).get<T>() : static_cast<T>(object.at(key).get<int>());
    } else {
      FieldReader inner{object.at(key)};
      list_fields(inner, value);
    }
    return *this;
  }
};

template <class Fields>
nlohmann::json written(Fields fields) {
  nlohmann::json json;
  FieldWriter writer{json};
  list_fields(writer, fields);
  return json;
}

template <class Fields>
Fields read_back(const nlohmann::json& json) {
  Fields fields;
  FieldReader reader{json};
  list_fields(reader, fields);
  return fields;
}

}  // namespace

nlohmann::json describe_record(const FitRecord& record) { return written(record); }

FitRecord record_from(const nlohmann::json& json) {
  auto record = read_back<FitRecord>(json);
  if (record.laplace && record.laplace->modes.size() != record.laplace->sds.size())
    throw std::invalid_argument("modes and sds disagree");
  return record;
}

nlohmann::json describe_accuracy(const Accuracy& errors) { return written(errors); }
Accuracy accuracy_from(const nlohmann::json& json) { return read_back<Accuracy>(json); }

}  // namespace bayeslogit
