#include "bayeslogit/analysis/predict/predictor.hpp"

#include "bayeslogit/inference/likelihood/class_averages.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/normal.hpp"

namespace bayeslogit {

Predictor::Predictor(const Posterior& posterior, const ClassLikelihood& likelihood, const Shape& shape,
                     const Context& context, const LinearMap* extension, const GroupScoring* groups)
    : likelihood_(likelihood),
      link_(likelihood.tilting()),
      shape_(shape),
      threads_(context.threads),
      mean_(posterior.gaussian.mean),
      covariance_(posterior.gaussian.covariance),
      skewed_(groups ? groups->skewed() : nullptr),
      draws_(posterior.draws.transpose()),
      normal_scores_(draws_.rows()),
      solved_rows_(link_ && mean_.size() == shape.size() ? mean_.size() / 50 : 0) {
  for (Index s = 0; s < draws_.rows(); ++s) normal_scores_[s] = normal_quantile((s + 0.5) / draws_.rows());
  for (Index j = 0; groups && j < groups->spread_root().cols(); ++j) spread_.emplace_back(groups->spread_root().col(j));
  if (extension) {
    extension_ = skewed_ ? skewed_->of_rest() : *extension;
    mean_ = (*extension * mean_).eval();
    if (draws_.rows() > 0) draws_ = (draws_ * extension->transpose()).eval();
  }
  if (!link_) covariances();  // now, while all the threads are free
}

const PredictorCovariances& Predictor::covariances() const {
  std::call_once(*inverted_, [&] {
    covariances_ = likelihood_.covariances(*covariance_, shape_, {threads_}, extension_ ? &*extension_ : nullptr);
  });
  return covariances_;
}

// The likelihood's own way copies the weights, of which group terms may have very many.
void Predictor::find_means(const RowBlock& block, const Vector& weights, Matrix& means) const {
  if (!link_) return likelihood_.predictors(block, weights, means);
  RowValues a;
  linear_predictors(block, weights.data(), a);
  means = Vector::Map(a.data(), static_cast<Index>(padded(block.rows)));
}

// Inverting the factor of M weights takes about as long as solving with it for M/50 rows, so a request that ends
// within those does without. The choice rests on the rows' place alone, and so not on which thread comes first.
void Predictor::find_moments(const RowBlock& block, std::size_t rows_so_far, PredictorMoments& moments) const {
  find_means(block, mean_, moments.mean);
  if (!link_ || rows_so_far > solved_rows_) return covariances()(block, moments);
  const Matrix features = design_matrix(block);
  moments.covariance.setZero(moments.mean.rows(), 1);
  for (Index n = 0; n < features.rows(); ++n) {
    const Vector row = features.row(n);
    moments.covariance(n) =
        covariance_->whiten_gradient(extension_ ? Vector(extension_->transpose() * row) : row).squaredNorm();
  }
}

void Predictor::add_noise(const RowNoise& noise, PredictorMoments& moments) const {
  const auto whole = Eigen::ArrayXd::Map(noise.variance.data(), moments.mean.rows());
  const auto scaled = Eigen::ArrayXd::Map(noise.scaled_variance.data(), moments.mean.rows());
  const double of_scaled = likelihood_.effect_correlation(true);
  const double of_others = likelihood_.effect_correlation(false);
  for (Index i = 0; i < moments.size(); ++i) {
    moments.between(i, i) += whole;
    for (Index j = 0; j < i; ++j) moments.between(i, j) += of_scaled * scaled + of_others * (whole - scaled);
  }
}

// Returns how far each direction moves the predictors. The mixed rows' covariances are left without that.
std::vector<Matrix> Predictor::add_spread(const Request& request) const {
  if (spread_.empty()) return {};
  PredictorMoments& moments = request.out.moments;
  RowBlock without_offset = request.block;
  without_offset.offset = nullptr;
  Eigen::ArrayXd is_normal(moments.mean.rows());
  for (Index n = 0; n < is_normal.size(); ++n) is_normal[n] = request.noise.mixed.has(n) ? 0 : 1;
  std::vector<Matrix> changes;
  for (const Vector& direction : spread_) {
    Matrix& change = changes.emplace_back();
    find_means(without_offset, direction, change);
    for (Index i = 0; i < moments.size(); ++i) {
      for (Index j = 0; j <= i; ++j) moments.between(i, j) += is_normal * change.col(i).array() * change.col(j).array();
    }
  }
  return changes;
}

std::optional<Predictor::Departure> Predictor::departure_of(const Request& request, std::span<const Matrix> changes,
                                                            Index row) const {
  const RowNoise& noise = request.noise;
  Departure own{skewed_ ? skewed_->shift(request.block, row) : std::nullopt,
                noise.third_cumulants.empty() ? 0 : noise.third_cumulants[row], noise.mixed.has(row)};
  if (!own.shift && !own.is_mixed && own.third_cumulant == 0) return std::nullopt;
  own.variances = own.is_mixed ? Vector(noise.mixed.variances(row).cwiseMax(0)) : Vector::Zero(1);
  own.means.setZero(own.variances.size(), request.out.moments.size());
  for (Index j = 0; own.is_mixed && j < std::ssize(changes); ++j)
    own.means += noise.mixed.components->scores.col(j).lazyProduct(changes[j].row(row));
  return own;
}

void Predictor::predict(const RowBlock& block, const RowNoise& noise, Predictive method, std::optional<double> level,
                        Predictions& out, std::size_t rows_so_far) const {
  const Request request{block, noise, method, level, out};
  PredictorMoments& moments = out.moments;
  find_moments(block, rows_so_far, moments);
  add_noise(noise, moments);
  const std::vector<Matrix> changes = add_spread(request);

  // A row that is not finite takes harmless moments, until its results are struck out.
  Vector sums = moments.mean.rowwise().sum() + moments.covariance.rowwise().sum();
  if (noise.mixed.components) sums += noise.mixed.products.colwise().sum().transpose();
  for (Index n = 0; n < sums.size(); ++n) {
    if (std::isfinite(sums[n])) continue;
    moments.mean.row(n).setLinSpaced(0, 1);
    moments.covariance.row(n).setZero();
  }
  for (Matrix* values : {&out.p, &out.lower, &out.upper}) values->setZero(sums.size(), link_ ? 1 : moments.size() + 1);
  link_ ? event_from_gaussian(request) : classes_from_gaussian(request);

  if ((link_ || draws_.rows() == 0) && (skewed_ || noise.mixed.components || !noise.third_cumulants.empty())) {
    const PredictorMoments roots = link_ ? PredictorMoments() : with_roots(moments);
    for (Index n = 0; n < static_cast<Index>(block.rows); ++n) {
      const std::optional<Departure> own = std::isfinite(sums[n]) ? departure_of(request, changes, n) : std::nullopt;
      if (!own) continue;
      sums[n] += own->shift_variance() + own->variances.sum() + own->means.squaredNorm();
      if (!std::isfinite(sums[n])) continue;
      link_ ? event_with_levels(request, n, *own) : classes_with_levels(request, roots, n, *own);
    }
  }
  if (draws_.rows() > 0) link_ ? event_from_draws(request) : classes_from_draws(request);
  for (Index n = 0; n < sums.size(); ++n) {
    if (std::isfinite(sums[n])) continue;
    for (Matrix* values : {&out.p, &out.lower, &out.upper}) values->row(n).setConstant(NAN);
    if (link_) out.complement[n] = NAN;
  }
}

}  // namespace bayeslogit
