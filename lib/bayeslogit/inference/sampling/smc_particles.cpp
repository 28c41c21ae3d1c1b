#include "bayeslogit/inference/sampling/smc_particles.hpp"

#include <algorithm>

namespace bayeslogit {
namespace {

Vector log_densities(const Particles& particles, double beta) {
  return (1 - beta) * particles.proposal.values + beta * particles.posterior.values;
}

Vector kinetic_energies(const Matrix& momenta) { return momenta.colwise().squaredNorm() / 2; }

// Metropolis's rule, for each particle. Returns the mean chance.
double accept(Particles& particles, const Particles& trial, const Vector& log_odds, Random& random) {
  double total = 0;
  for (Index j = 0; j < log_odds.size(); ++j) {
    const double chance = std::isnan(log_odds[j]) ? 0 : std::exp(std::min(log_odds[j], 0.0));
    if (random.uniform() < chance) particles.copy(j, trial, j);
    total += chance;
  }
  return total / static_cast<double>(log_odds.size());
}

}  // namespace

int Rung::leapfrog_steps() const {
  // A quarter turn, π/2, forgets where a particle in a standard normal began.
  constexpr double most_steps = 40;
  return static_cast<int>(std::clamp(std::round(1.5 / step), 1.0, most_steps));
}

Particles Particles::at(const WhitenedPosterior& target, Matrix z) {
  LogDensities posterior = target.at(z, Gradients::with);
  LogDensities proposal = target.proposal().at(z, Gradients::with);
  return {std::move(z), std::move(posterior), std::move(proposal)};
}

void Particles::copy(Index to, const Particles& other, Index from) {
  z.col(to) = other.z.col(from);
  posterior.values[to] = other.posterior.values[from];
  posterior.gradients.col(to) = other.posterior.gradients.col(from);
  proposal.values[to] = other.proposal.values[from];
  proposal.gradients.col(to) = other.proposal.gradients.col(from);
}

// Hamiltonian Monte Carlo. Steps vary between particles, so that some suit a steep wall and some a long tail.
double Particles::move(const WhitenedPosterior& target, const Rung& rung, Random& random) {
  Vector steps(z.cols());
  for (double& step : steps) step = rung.step * (0.4 + 1.2 * random.uniform());
  Matrix momenta = random.normals(z.rows(), z.cols());
  const Vector before = log_densities(*this, rung.beta) - kinetic_energies(momenta);
  Particles trial = *this;
  const auto kick = [&](double share) {
    momenta += (share * (1 - rung.beta) * trial.proposal.gradients + share * rung.beta * trial.posterior.gradients) *
               steps.asDiagonal();
  };
  for (int leap = 0; leap < rung.leapfrog_steps(); ++leap) {
    kick(leap == 0 ? 0.5 : 1);
    trial = at(target, trial.z + momenta * steps.asDiagonal());
  }
  kick(0.5);
  return accept(*this, trial, log_densities(trial, rung.beta) - kinetic_energies(momenta) - before, random);
}

// Multiplies w by a random factor. Separated data leave the length of w to the prior, and a heavy tail that leapfrog
// steps would take thousands of moves to cross is short on this scale.
void Particles::stretch(const WhitenedPosterior& target, double beta, Random& random) {
  const auto dimension = static_cast<double>(z.rows());
  const Vector centre = target.reference().covariance->whiten(target.reference().mean);  // w = 0 is z = −centre
  const Vector log_factors = random.normals(z.cols(), 1) * (1.5 / std::sqrt(dimension));
  const Vector factors = log_factors.unaryExpr([](double x) { return std::exp(x); });
  const Particles trial = at(target, ((z.colwise() + centre) * factors.asDiagonal()).colwise() - centre);
  accept(*this, trial, log_densities(trial, beta) - log_densities(*this, beta) + dimension * log_factors, random);
}

}  // namespace bayeslogit
