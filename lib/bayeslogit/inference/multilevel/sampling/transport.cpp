#include "bayeslogit/inference/multilevel/sampling/transport.hpp"

#include <cmath>
#include <numbers>
#include "bayeslogit/support/base/fail.hpp"

namespace bayeslogit {

Transport::Transport(const MultilevelProblem& problem, const Hyperprior& hyperprior, const ConditionalFit& typical)
    : problem_(problem), hyperprior_(hyperprior), surrogate_(problem, typical) {}

std::optional<Transport::Frame> Transport::frame(const Vector& theta) const {
  const Covariances covariances = hyperprior_.covariances(theta);
  std::optional<Surrogate::Fit> fit = surrogate_.at(covariances);
  if (!fit) return std::nullopt;
  return Frame{theta, std::make_shared<ConditionalPosterior>(problem_, covariances), fit->covariance,
               std::move(fit->shift),
               hyperprior_.log_density(theta) +
                   (static_cast<double>(size()) * log_two_pi - fit->covariance->log_det_precision()) / 2};
}

Transport::Point Transport::point(const Frame& frame, Vector z) {
  Vector weights = frame.covariance->colour(z + frame.shift);
  const Quadratic density = frame.posterior->at(weights, Derivatives::first);
  const double excess = density.value + frame.log_constant + z.squaredNorm() / 2;
  Vector gradient = frame.covariance->whiten_gradient(density.gradient) + z;
  return {std::move(z), std::move(weights), excess, std::move(gradient)};
}

Vector Transport::step_given_weights(Vector theta, const Vector& weights, Random& random) const {
  const std::vector<LevelRange>& ranges = problem_.rows.ranges();
  std::vector<Matrix> scatters;
  for (const LevelRange& range : ranges) {
    const auto effects = Matrix::Map(&weights[range.start], range.effects, range.levels);
    scatters.emplace_back(effects.lazyProduct(effects.transpose()));
  }
  const auto log_density = [&](const Vector& at) {
    double sum = hyperprior_.log_density(at);
    const Covariances covariances = hyperprior_.covariances(at);
    for (std::size_t t = 0; t < ranges.size(); ++t) {
      const std::optional<Cholesky> root = Cholesky::of(covariances[t]);
      if (!root) return -HUGE_VAL;
      sum -= static_cast<double>(ranges[t].levels) * root->log_determinant() / 2;
      for (Index j = 0; j < ranges[t].effects; ++j) sum -= root->solve(scatters[t].col(j))[j] / 2;
    }
    return sum;
  };
  double now = log_density(theta);
  for (Index i = 0; i < 3 * theta.size(); ++i) {
    const Index c = i % theta.size();
    const auto levels = static_cast<double>(ranges[hyperprior_.coordinates()[c].term].levels);
    const Vector next = theta + 1.8 / std::sqrt(levels) * random.normals(1, 1)(0, 0) * Vector::Unit(theta.size(), c);
    if (const double then = log_density(next); random.uniform() < std::exp(then - now)) {
      theta = next;
      now = then;
    }
  }
  return theta;
}

HamiltonianMove hamiltonian_move(const Transport::Frame& frame, double beta, double step, int steps,
                                 Transport::Point& point, Random& random) {
  Vector momentum = random.normals(point.z.size(), 1);
  const auto energy = [&](const Transport::Point& at) {
    return (at.z.squaredNorm() + momentum.squaredNorm()) / 2 - beta * at.excess;
  };
  const double before = energy(point);
  Transport::Point next = point;
  for (int i = 0; i < steps; ++i) {
    momentum += beta * step / 2 * next.gradient;
    Vector z = std::cos(step) * next.z + std::sin(step) * momentum;
    momentum = std::cos(step) * momentum - std::sin(step) * next.z;
    next = Transport::point(frame, std::move(z));
    momentum += beta * step / 2 * next.gradient;
  }
  if (next.excess == -HUGE_VAL) return {0};  // outside the support, which is no divergence
  const double error = energy(next) - before;
  if (!(error < 1000)) return {0, true};  // Stan's rule
  const double acceptance = std::min(std::exp(-error), 1.0);
  if (random.uniform() < acceptance) point = std::move(next);
  return {acceptance};
}

ThetaProposal::ThetaProposal(const Matrix& draws) : mean_(Vector::Zero(draws.rows())) {
  if (draws.rows() == 0) return;
  mean_ = draws.rowwise().mean();
  root_ = Cholesky::of(covariance_of_columns(draws) + 1e-10 * Matrix::Identity(draws.rows(), draws.rows()))
              .value_or(Cholesky(Matrix::Identity(draws.rows(), draws.rows())));
}

// A t is a normal with a random scale. That scale is drawn given the `seen` coordinates of θ.
Vector ThetaProposal::near(const Vector& theta, double boldness, Index seen, Random& random) const {
  if (mean_.size() == 0) return mean_;
  const Vector from = root_.solve_lower(theta - mean_);
  const double scale =
      std::sqrt((degrees + from.squaredNorm()) / random.chi_squared(degrees + static_cast<double>(seen)));
  return mean_ + root_.times_lower(std::sqrt(1 - boldness * boldness) * from +
                                   boldness * scale * Vector(random.normals(mean_.size(), 1)));
}

double ThetaProposal::log_density(const Vector& theta) const {
  if (mean_.size() == 0) return 0;
  const auto size = static_cast<double>(mean_.size());
  return std::log(std::tgamma((degrees + size) / 2) / std::tgamma(degrees / 2)) -
         (size * std::log(degrees * std::numbers::pi) + root_.log_determinant() +
          (degrees + size) * std::log1p(root_.solve_lower(theta - mean_).squaredNorm() / degrees)) /
             2;
}

}  // namespace bayeslogit
