// Imputations that are compatible with the model (Bartlett, Seaman, White and Carpenter 2015, SMC-FCS).
//
// A Gibbs sampler takes turns between the parameters and the missing cells. A cell of the column x is drawn from
//
//   f(x | the other columns) · p(outcome | all columns, w) · Π f(a | the columns, the outcome, the earlier a)
//
// The outcome's likelihood is the model's own, so its interactions, splines and derived variables shape the draw. The
// a are auxiliary columns. They come last in the product, so they may depend on the outcome in ways that the model
// leaves out.
//
// A column of a few values is drawn exactly, by trying each. Otherwise the present value competes with some proposals
// from the first factor, and one is chosen in proportion to the others, which leaves the distribution as it is.
#pragma once

#include "bayeslogit/analysis/studies/column_model.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"

namespace bayeslogit {

class Imputer {
 public:
  // It writes to the gaps of the dataset, which must outlive it. `start` is near the posterior mode.
  Imputer(Dataset& data, Vector start, std::uint64_t seed, const Context& context);
  Imputer(const Imputer&) = delete;
  Imputer& operator=(const Imputer&) = delete;

  // Leaves a completed table that hardly depends on the last one. The sampler is slower to forget where more
  // information is missing, so give the largest share of it that is known.
  void next(const PriorSettings& settings, double missing_information = 0);

 private:
  struct Scratch;

  void add_auxiliary_columns(Encoding& columns);
  std::vector<double> support_of(const Encoding& columns, std::size_t c) const;
  void add_models(const Encoding& columns);
  void prepare_derived();
  void sweep(const Prior& prior);
  const ColumnGaps* gaps_of(const ColumnModel& model) const;
  // For each of these rows, how many of the models bear on it.
  std::vector<std::size_t> telling_models(std::size_t block, std::span<const std::uint16_t> rows) const;
  void redraw(std::size_t m, const ColumnGaps& gaps, std::size_t block, Stream stream, Scratch& scratch) const;
  // A row whose derived values are undefined gets −∞.
  Vector log_weights(const ColumnModel& model, const TableBlock& block, std::span<const std::size_t> telling,
                     BlockScratch& scratch) const;
  void require_defined() const;

  Dataset& data_;
  EncodedRows rows_;
  WeighedTable table_;
  std::vector<ColumnModel> models_;  // of the model's columns that have gaps, and then of all auxiliary ones
  std::size_t first_auxiliary_ = 0;  // among the models
  DerivedColumns derived_{data_.table, &data_.encoding};
  Vector mode_;
  Vector weights_;
  Stream stream_;
  std::uint64_t sweeps_ = 0;
  Context context_;
};

// Whatever the work inside it reports, the user sees how many tables are done. The arguments must outlive it.
Context counting_tables(const Context& context, std::string_view stage, const std::size_t& done,
                        const std::size_t& wanted);

// The mean of zzᵀ over the rows, for the covariates by which new rows are imputed.
Matrix covariate_moments(const Dataset& data, const Context& context);

}  // namespace bayeslogit
