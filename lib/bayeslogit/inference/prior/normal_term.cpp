#include "bayeslogit/inference/prior/normal_prior.hpp"

namespace bayeslogit {
namespace {

// u ~ N(0, I)
class NormalTerm : public PriorTerm {
 public:
  using PriorTerm::PriorTerm;

  bool is_normal() const override { return true; }
  double standard_quantile(double p) const override { return normal_quantile(p); }

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) values[j] += log_constant_ - u.col(j).squaredNorm() / 2;
    u *= -1;
  }

  void add_negative_hessian(const Vector& /*u*/, const LinearMap& coordinates, Precision& sum) const override {
    sum.add({coordinates, scale().start, scale().size, [&](Eigen::Ref<Vector> x) { scale().whiten(x); }});
  }

 private:
  double log_constant_ = scale().log_jacobian() - static_cast<double>(scale().size) * log_two_pi / 2;
};

// The scale is the identity, so u is w itself.
class GaussianTerm : public NormalTerm {
 public:
  explicit GaussianTerm(Gaussian gaussian) : NormalTerm({.size = gaussian.size()}), gaussian_(std::move(gaussian)) {}

  const Gaussian& gaussian() const { return gaussian_; }

  void add_log_densities(Eigen::Ref<Matrix> u, Eigen::Ref<Vector> values) const override {
    for (Index j = 0; j < u.cols(); ++j) {
      const Vector z = gaussian_.covariance->whiten(u.col(j) - gaussian_.mean);
      values[j] += gaussian_.log_peak() - z.squaredNorm() / 2;
      u.col(j) = -gaussian_.covariance->colour_gradient(z);
    }
  }

  void add_negative_hessian(const Vector& /*u*/, const LinearMap& /*coordinates*/, Precision& sum) const override {
    sum.add(*gaussian_.covariance, 1);
  }

 private:
  Gaussian gaussian_;
};

// The map that does this to each term's coordinates.
LinearMap for_each_term(const Prior& prior, const std::function<void(const TermScale&, Eigen::Ref<Matrix>)>& apply) {
  std::vector<Eigen::Triplet<double, Index>> entries;
  for (const SharedPriorTerm& term : prior.terms()) {
    const TermScale& scale = term->scale();
    Matrix block = Matrix::Identity(scale.size, scale.size);
    apply(scale, block);
    for (Index i = 0; i < block.size(); ++i) {
      if (block(i) != 0) entries.emplace_back(scale.start + i % scale.size, scale.start + i / scale.size, block(i));
    }
  }
  LinearMap map(prior.coordinates().rows(), prior.coordinates().rows());
  map.setFromTriplets(entries.begin(), entries.end());
  return map;
}

}  // namespace

SharedPriorTerm normal_term(TermScale scale) { return std::make_shared<NormalTerm>(std::move(scale)); }

SharedPriorTerm gaussian_term(Gaussian gaussian) { return std::make_shared<GaussianTerm>(std::move(gaussian)); }

const Gaussian* gaussian_of(const Prior& prior) {
  const auto* term = prior.is_proper() ? dynamic_cast<const GaussianTerm*>(prior.terms().front().get()) : nullptr;
  return term ? &term->gaussian() : nullptr;
}

bool has_sparse_root(const Prior& prior) {
  constexpr double most_entries = 1e7;
  double entries = 0;
  for (const SharedPriorTerm& term : prior.terms()) {
    if (!dynamic_cast<const NormalTerm*>(term.get())) return false;
    entries += std::pow(static_cast<double>(term->scale().size), 2);
  }
  return prior.is_proper() && !gaussian_of(prior) && entries <= most_entries;
}

std::shared_ptr<const SparseRoot> sparse_root(const Prior& prior) {
  auto root = std::make_shared<SparseRoot>();
  root->whitening = for_each_term(prior, &TermScale::whiten) * prior.coordinates();
  root->colouring = unipotent_inverse(prior.coordinates()) * for_each_term(prior, colour_term);
  for (const SharedPriorTerm& term : prior.terms()) root->log_determinant += term->scale().log_jacobian();
  return root;
}

Vector whitened_mean(const Prior& prior) {
  Vector mean(prior.coordinates().rows());
  for (const SharedPriorTerm& term : prior.terms()) {
    const TermScale& scale = term->scale();
    scale.whiten(mean.segment(scale.start, scale.size).setConstant(scale.mean));
  }
  return mean;
}

}  // namespace bayeslogit
