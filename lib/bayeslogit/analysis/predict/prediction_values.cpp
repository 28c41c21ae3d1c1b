#include "bayeslogit/analysis/predict/prediction_values.hpp"

#include <algorithm>
#include "bayeslogit/analysis/predict/csv/prediction_writer.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

template <class T>
void move_to_end(std::vector<T>& all, std::vector<T>& later) {
  all.insert(all.end(), std::make_move_iterator(later.begin()), std::make_move_iterator(later.end()));
}

}  // namespace

ValueCollector::ValueCollector(const ScoringJob& job)
    : job_(&job), class_places_(places_of_shown_classes(job.shared.model.response)) {
  values_.width = std::max<std::size_t>(class_places_.size(), 1);
}

void ValueCollector::add_row(const Scorer& scorer, std::size_t n, const std::string& stratum) {
  for (const RowRemark& remark : scorer.remarks_on(n)) {
    counts_.add(remark);
    values_.remarks.push_back({values_.rows, remark_names[static_cast<std::size_t>(remark.kind)],
                               std::string(job_->shared.name_of(remark.input)),
                               remark.fault ? *remark.fault : Message()});
  }
  if (!counts_.format_note) counts_.format_note = scorer.format_note();
  ++values_.rows;
  const auto row = static_cast<Index>(n);
  if (job_->shared.model.response.strata) {
    matched_.emplace_back(stratum, scorer.stratum_row(n));
  } else if (class_places_.empty()) {
    const BlockPredictions& block = scorer.predictions();
    const auto add = [&](std::vector<double>& all, double value) {
      all.push_back(std::isnan(block.p[n]) ? NAN : value);
    };
    add(values_.p, block.p[n]);
    add(values_.lower, block.lower[n]);
    add(values_.upper, block.upper[n]);
    add(values_.complement, block.complement[n]);
    for (Index s = 0; s < job_->draws; ++s) add(values_.draws, scorer.drawn()(s, row));
  } else {
    const ClassPredictions& block = scorer.class_predictions();
    for (const Index k : class_places_) {
      const auto add = [&](std::vector<double>& all, const Matrix& values) {
        all.push_back(std::isnan(block.p(row, 0)) ? NAN : k < 0 ? 0 : values(row, k));
      };
      add(values_.p, block.p);
      add(values_.lower, block.lower);
      add(values_.upper, block.upper);
    }
    for (Index s = 0; s < job_->draws; ++s) {
      for (const Index k : class_places_)
        values_.draws.push_back(std::isnan(block.p(row, 0)) ? NAN
                                : k < 0                     ? 0
                                                            : scorer.drawn()(k * job_->draws + s, row));
    }
  }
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
  std::map<std::string_view, std::vector<std::size_t>> rows_of;
  for (std::size_t row = 0; row < matched_.size(); ++row) rows_of[matched_[row].first].push_back(row);
  for (auto* values : {&values_.p, &values_.lower, &values_.upper, &values_.complement})
    values->assign(values_.rows, NAN);
  StratumCounts counts;
  for (const auto& [stratum, rows] : rows_of) {
    std::vector<StratumRow> members;
    for (const std::size_t row : rows) members.push_back(std::move(matched_[row].second));
    const Matrix p =
        stratum.empty() ? Matrix() : counts.predict(model.posterior, members, job_->predictive, job_->level);
    if (stratum.empty()) counts.homeless = rows.size();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (p.size() == 0) {
        values_.remarks.push_back({rows[i], stratum.empty() ? "missing" : "incomplete", *model.response.strata});
        continue;
      }
      values_.p[rows[i]] = p(0, i);
      values_.lower[rows[i]] = p(1, i);
      values_.upper[rows[i]] = p(2, i);
      values_.complement[rows[i]] = 1 - p(0, i);
    }
  }
  std::ranges::stable_sort(values_.remarks, {}, &ValueRemark::row);
  counts.describe(*model.response.strata, notes);
}

PredictionValues ValueCollector::finish(Notes& notes) && {
  counts_.describe(job_->shared, notes);
  if (job_->shared.model.response.strata) score_strata(notes);
  return std::move(values_);
}

}  // namespace bayeslogit
