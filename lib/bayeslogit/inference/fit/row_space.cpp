#include "bayeslogit/inference/fit/row_space.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <numeric>

#include "bayeslogit/inference/prior/normal_prior.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {
namespace {

constexpr Index fewest_wide_weights = 128;  // fewer are fitted in no time as they are
constexpr Index most_checked_quantities = 40;
// Beyond this, a sample is kept as its mean and covariance. Each weight is then mostly its normal prior in any case.
constexpr Index most_drawn_numbers = 1 << 24;

// That of the posterior so far, if this is an update of a model from a row space.
const LowRankCovariance* earlier_covariance(const Prior& prior) {
  const Gaussian* const gaussian = gaussian_of(prior);
  return gaussian ? LowRankCovariance::from(*gaussian->covariance) : nullptr;
}

// The features that have each learned scale, and then the others.
std::vector<std::vector<Index>> features_by_scale(const Problem& problem, const FitSettings& settings) {
  const Shape shape = problem.rows.shape();
  const std::size_t count = settings.learn ? settings.learn->scales.size() : 0;
  std::vector<std::size_t> scale_of(shape.size(), count);
  for (std::size_t k = 0; k < count; ++k) {
    for (const std::size_t t : settings.learn->scales[k].terms) {
      const TermScale& term = problem.prior.terms()[t]->scale();
      std::fill_n(scale_of.begin() + term.start, term.size, k);
    }
  }
  std::vector<std::vector<Index>> features(count + 1);
  for (Index j = 0; j < shape.features(); ++j) features[scale_of[j * shape.predictors]].push_back(j);
  return features;
}

// Of a block with these features: the earlier batches' directions, one for each row, and a spare.
Index rank_of_block(const Problem& problem, const std::vector<Index>& features) {
  const LowRankCovariance* const earlier = earlier_covariance(problem.prior);
  const Index known = earlier ? earlier->basis().rows() / problem.rows.shape().predictors : 0;
  return std::min(known + static_cast<Index>(problem.rows.row_count()) + 1, std::ssize(features));
}

// Picks the first class's weight of each feature.
LinearMap first_class(const Shape& shape) {
  LinearMap map(shape.features(), shape.size());
  map.reserve(Eigen::VectorXi::Ones(map.rows()));
  for (Index j = 0; j < map.rows(); ++j) map.insert(j, j * shape.predictors) = 1;
  return map;
}

// The factor of mapᵀ·LLᵀ·map.
Cholesky transformed(const Matrix& lower, const LinearMap& map) {
  Matrix root = map.transpose() * lower;
  if (root.isLowerTriangular(0)) return Cholesky(std::move(root));
  Matrix upper = Matrix::Zero(root.rows(), root.cols());
  absorb_rows(upper, root.transpose());
  return Cholesky::from_root(upper).value();
}

Prior normal_prior(const std::vector<TermScale>& scales, double log_constant) {
  std::vector<SharedPriorTerm> terms(scales.size());
  std::ranges::transform(scales, terms.begin(), normal_term);
  return {identity_map(scales.back().start + scales.back().size), std::move(terms), log_constant};
}

}  // namespace

bool RowSpace::suits(const Problem& problem, const FitSettings& settings) {
  const Shape shape = problem.rows.shape();
  if (shape.size() < fewest_wide_weights || static_cast<Index>(2 * problem.rows.row_count()) > shape.features() ||
      problem.groups || shape.thresholds > 0 || !problem.likelihood.by_row() ||
      !problem.rows.communicator().is_single())
    return false;
  const std::vector<SharedPriorTerm>& terms = problem.prior.terms();
  const auto mixes_classes_as_first = [&](const SharedPriorTerm& term) {
    return shape.predictors == 1 || term->scale().contrasts.empty() == terms.front()->scale().contrasts.empty();
  };
  if (!earlier_covariance(problem.prior) &&
      !(has_sparse_root(problem.prior) && std::ranges::all_of(terms, mixes_classes_as_first)))
    return false;
  Index rank = 0;
  for (const std::vector<Index>& features : features_by_scale(problem, settings))
    rank += rank_of_block(problem, features);
  return 2 * rank <= shape.features();
}

RowSpace::RowSpace(const Problem& problem, const Vector& start, const FitSettings& settings)
    : whole_(problem), settings_(settings), classes_(problem.rows.shape().predictors) {
  Shape shape = problem.rows.shape();
  const LowRankCovariance* const earlier = earlier_covariance(problem.prior);
  root_ = earlier ? earlier->root() : sparse_root(problem.prior);
  mean_ = earlier ? Vector(root_->whitening * gaussian_of(problem.prior)->mean) : whitened_mean(problem.prior);
  start_ = root_->whitening * start;

  const LinearMap first = first_class(shape);
  const Index known = earlier ? earlier->basis().rows() / classes_ : 0;
  require_room_for_matrix(shape.size(), classes_ * (known + static_cast<Index>(problem.rows.row_count())));
  factorise(read_rows() * LinearMap(first * root_->colouring * first.transpose()),
            earlier ? Matrix(earlier->basis()(Eigen::seqN(0, known, classes_), Eigen::seqN(0, first.rows(), classes_)))
                    : Matrix(0, first.rows()));

  const bool mixes_classes = classes_ > 1 && root_->colouring.coeff(0, 1) != 0;
  terms_.resize(features_.cols(), {.size = classes_, .contrasts = std::vector<Index>(mixes_classes ? 1 : 0, classes_)});
  for (Index j = 0; j < features_.cols(); ++j) terms_[j].start = j * classes_;
  small_root_ = sparse_root(normal_prior(terms_, 0));
  features_ /= small_root_->colouring.coeff(0, 0);  // the first class's own part in the mixing is in both

  const Vector mean = small_root_->colouring * product(*basis_, mean_);
  for (TermScale& term : terms_) term.mean = mean[term.start];
  if (earlier) {
    Matrix lower = Matrix::Identity(mean.size(), mean.size());
    lower.topLeftCorner(known * classes_, known * classes_) = earlier->inner().lower();
    prior_ = Prior(Gaussian{mean, dense_covariance(transformed(lower, small_root_->whitening))});
  } else {
    prior_ = normal_prior(terms_, problem.prior.log_constant());
  }

  const auto count = static_cast<std::size_t>(features_.rows());
  rows_.emplace(kernels::Strided{features_.data(), count, terms_.size(), 1, count}, events_, trials_, offset_);
  shape = {0, features_.cols(), 0, classes_, 0, shape.outcome_cycles};
  rows_->set_classes(outcomes_, shape);
}

// Returns Φ, and keeps the outcomes.
Matrix RowSpace::read_rows() {
  Matrix design(whole_.rows.row_count(), whole_.rows.shape().features());
  BlockScratch scratch;
  for (std::size_t b = 0; b < whole_.rows.block_count(); ++b) {
    const RowBlock& block = whole_.rows.block(b, scratch);
    design.middleRows(std::ssize(trials_), static_cast<Index>(block.rows)) = design_matrix(block);
    const auto keep = [&](const double* values, std::vector<double>& kept) {
      if (values) kept.insert(kept.end(), values, values + block.rows);
    };
    keep(block.events, events_);
    keep(block.trials, trials_);
    keep(block.offset, offset_);
    keep(block.classes, outcomes_);
  }
  design.conservativeResize(std::ssize(trials_), Eigen::NoChange);
  return design;
}

// The earlier directions come first, so with a positive diagonal in R they are the first of the new basis too.
void RowSpace::factorise(const Matrix& whitened_rows, const Matrix& earlier_basis) {
  const std::vector<std::vector<Index>> blocks = features_by_scale(whole_, settings_);
  for (std::size_t k = 0; k < blocks.size(); ++k) blocks_.insert(blocks_.end(), rank_of_block(whole_, blocks[k]), k);
  const Index rows = whitened_rows.rows();
  features_.resize(rows, std::ssize(blocks_));
  basis_ = std::make_shared<Matrix>(zero_matrix(features_.cols() * classes_, mean_.size()));
  Index first = 0;
  std::size_t largest = 0;
  for (const std::vector<Index>& features : blocks) {
    const Index rank = rank_of_block(whole_, features);
    if (rank == 0) continue;
    Matrix columns(std::ssize(features), earlier_basis.rows() + rows);
    for (Index j = 0; j < columns.rows(); ++j) {
      columns.row(j).head(earlier_basis.rows()) = earlier_basis.col(features[j]);
      columns.row(j).tail(rows) = whitened_rows.col(features[j]);
    }
    const Eigen::HouseholderQR<Eigen::Ref<Matrix>> qr(columns);
    Matrix q = qr.householderQ() * Matrix::Identity(columns.rows(), rank);
    Matrix r = columns.topRows(rank).triangularView<Eigen::Upper>();
    for (Index k = 0; k < earlier_basis.rows(); ++k) {
      if (r(k, k) > 0) continue;
      q.col(k) *= -1;
      r.row(k) *= -1;
    }
    features_.middleCols(first, rank) = r.rightCols(rows).transpose();
    for (Index j = 0; j < q.rows(); ++j) {
      for (Index c = 0; c < classes_; ++c)
        basis_->col(features[j] * classes_ + c)(Eigen::seqN(first * classes_ + c, rank, classes_)) = Vector(q.row(j));
    }
    first += rank;
    if (features.size() > largest) spare_ = first - 1;
    largest = std::max(largest, features.size());
  }
}

Prior RowSpace::prior_at(const Vector& scales) const {
  std::vector<double> factors(scales.size() + 1, 1.0);
  double log_constant = whole_.prior.log_constant();
  for (Index k = 0; k < scales.size(); ++k) {
    factors[k] = scales[k] / settings_.learn->scales[k].start;
    if (settings_.learn->scales[k].only_widens) log_constant -= std::log(factors[k]);
  }
  std::vector<TermScale> terms = terms_;
  for (std::size_t j = 0; j < terms.size(); ++j) terms[j].sd = factors[blocks_[j]];
  return normal_prior(terms, log_constant);
}

// A quantity is its part in the basis, plus a normal that the data do not touch. The spare feature's weight stands for
// that normal. Only those quantities are checked that the data inform or move the most, since they are the least exact.
LinearMap RowSpace::checked_quantities() const {
  const LinearMap of_u = settings_.checks->quantities * root_->colouring;
  const Eigen::ArrayXd variances = of_u.cwiseAbs2() * Vector::Ones(of_u.cols());
  Matrix in_basis = *basis_ * of_u.transpose();
  in_basis.row(spare_ * classes_).setZero();
  const Eigen::ArrayXd informed = in_basis.colwise().squaredNorm().transpose();
  const Eigen::ArrayXd exposure = (informed + Vector(of_u * (start_ - mean_)).array().square()) / variances;
  std::vector<Index> chosen(of_u.rows());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::stable_sort(chosen, std::greater(), [&](Index i) { return exposure[i]; });
  chosen.resize(std::min(of_u.rows(), most_checked_quantities));
  in_basis.row(spare_ * classes_) = (variances - informed).max(0).sqrt().transpose();
  const Matrix of_v = in_basis(Eigen::indexing::all, chosen).transpose();
  return Matrix(of_v * small_root_->whitening).sparseView();
}

FitSettings RowSpace::settings() const {
  FitSettings small{settings_.method, settings_.seed};
  small.limits = settings_.limits;
  small.for_evidence = settings_.for_evidence;
  if (const auto& checks = settings_.checks) small.checks = {checked_quantities(), checks->keep, checks->scores_only};
  if (!settings_.learn) return small;
  Hyperparameters& learn = small.learn.emplace(*settings_.learn);
  learn.prior_at = [this](const Vector& scales) { return prior_at(scales); };
  for (LearnedScale& scale : learn.scales) scale.terms.clear();
  for (std::size_t j = 0; j < blocks_.size(); ++j) {
    if (blocks_[j] < learn.scales.size()) learn.scales[blocks_[j]].terms.push_back(j);
  }
  return small;
}

Fit RowSpace::lifted(Fit fit) const {
  // A learned scale changes both roots alike, and belongs to weights whose prior mean is 0.
  const auto root = settings_.learn ? sparse_root(settings_.learn->prior_at(fit.learned.scales)) : root_;
  const auto small_root = settings_.learn ? sparse_root(prior_at(fit.learned.scales)) : small_root_;
  // The weights for each column of `small`, which take from that of `u` only what lies outside the basis.
  const auto whole_weights = [&](const Matrix& small, Matrix u) -> Matrix {
    add_product(u, 1, basis_->transpose(), Matrix(small_root->whitening * small - product(*basis_, u)));
    return root->colouring * u;
  };
  for (Gaussian* const gaussian : {&fit.posterior.gaussian, &fit.laplace.gaussian}) {
    gaussian->mean = whole_weights(gaussian->mean, mean_);
    gaussian->covariance = std::make_shared<LowRankCovariance>(
        root, basis_, transformed(gaussian->covariance->dense().lower(), small_root->colouring));
  }
  if (fit.checks && fit.checks->mean_shift.size() > 0)
    fit.checks->mean_shift = whole_weights(fit.checks->mean_shift, Vector::Zero(mean_.size()));
  Matrix& draws = fit.posterior.draws;
  if (draws.cols() == 0 || draws.cols() * mean_.size() > most_drawn_numbers) {
    draws.resize(0, 0);
  } else {
    draws = whole_weights(draws,
                          Random(Stream{settings_.seed} / 0xB5).normals(mean_.size(), draws.cols()).colwise() + mean_);
  }
  return fit;
}

}  // namespace bayeslogit
