#include "bayeslogit/analysis/predict/prediction_values.hpp"

#include <algorithm>
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

template <class T>
void move_to_end(std::vector<T>& all, std::vector<T>& later) {
  all.insert(all.end(), std::make_move_iterator(later.begin()), std::make_move_iterator(later.end()));
}

}  // namespace

void ValueCollector::add_row(const Scorer& scorer, std::size_t n, const std::string& stratum) {
  for (const RowRemark& remark : scorer.remarks_on(n)) {
    counts_.add(remark);
    values_.remarks.push_back({values_.rows, remark_names[static_cast<std::size_t>(remark.kind)],
                               std::string(job_->shared.name_of(remark.input)),
                               remark.fault ? *remark.fault : Message()});
  }
  if (!counts_.format_note) counts_.format_note = scorer.format_note();
  ++values_.rows;
  if (job_->shared.model.response.strata) {
    matched_.emplace_back(stratum, scorer.stratum_row(n));
    return;
  }
  const auto row = static_cast<Index>(n);
  const Predictions& block = scorer.predictions();
  const auto add = [&](std::vector<double>& all, const auto& value_in_column) {
    for (const Index k : job_->shared.shown_columns)
      all.push_back(std::isnan(block.p(row, 0)) ? NAN : k < 0 ? 0 : value_in_column(k));
  };
  add(values_.p, block.p.row(row));
  add(values_.lower, block.lower.row(row));
  add(values_.upper, block.upper.row(row));
  if (block.complement.size() > 0) values_.complement.push_back(block.complement[row]);
  for (Index s = 0; s < job_->draws; ++s)
    add(values_.draws, [&](Index k) { return scorer.drawn()(k * job_->draws + s, row); });
}

void ValueCollector::append(ValueCollector&& later) {
  for (ValueRemark& remark : later.values_.remarks) remark.row += values_.rows;
  values_.rows += later.values_.rows;
  for (const auto part : {&PredictionValues::p, &PredictionValues::lower, &PredictionValues::upper,
                          &PredictionValues::complement, &PredictionValues::draws, &PredictionValues::residuals})
    move_to_end(values_.*part, later.values_.*part);
  move_to_end(values_.remarks, later.values_.remarks);
  move_to_end(matched_, later.matched_);
  counts_ += later.counts_;
}

void ValueCollector::score_strata(Notes& notes) {
  const Model& model = job_->shared.model;
  StratumPredictor predictor(model, job_->predictive, job_->level);
  for (const auto& [own, remark] : predictor.predict(std::move(matched_))) {
    if (!remark.empty()) values_.remarks.push_back({values_.p.size(), remark, *model.response.strata});
    values_.p.push_back(own[0]);
    values_.lower.push_back(own[1]);
    values_.upper.push_back(own[2]);
    values_.complement.push_back(1 - own[0]);
  }
  std::ranges::stable_sort(values_.remarks, {}, &ValueRemark::row);
  predictor.describe(notes);
}

PredictionValues ValueCollector::finish(Notes& notes) && {
  counts_.describe(job_->shared, notes);
  if (job_->shared.model.response.strata) score_strata(notes);
  return std::move(values_);
}

}  // namespace bayeslogit
