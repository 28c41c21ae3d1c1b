#include "bayeslogit/inference/multilevel/sampling/chains.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include "bayeslogit/inference/multilevel/sampling/annealing.hpp"
#include "bayeslogit/inference/sampling/convergence.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/math/symmetric.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {

namespace {

constexpr int chain_count = 4;
constexpr int warm_up = 150;
constexpr int iterations_per_round = 10;
constexpr Index fewest_iterations = 500;
constexpr Index most_iterations = 25'000;
// The end of a skewed level's interval needs thousands of draws. With room for fewer, DrawSums gives it better.
constexpr Index fewest_joint_draws = 2500;
constexpr Index most_joint_draws = 6000;
constexpr Index most_numbers_in_draws = 1'000'000;

class Chain {
 public:
  Chain(const Transport& transport, const ThetaProposal& proposal, Stream stream)
      : transport_(transport), proposal_(proposal), random_(stream) {
    std::optional<Transport::Frame> frame = transport.frame(proposal.mean());
    if (!frame) fail(Fault::fit, "the sampler has no point to start from. Give the sds a narrower prior.");
    frame_ = std::move(*frame);
    point_ = Transport::point(frame_, random_.normals(transport.size(), 1));
    // An ordinal outcome's thresholds may have crossed there.
    for (int halvings = 0; halvings < 20 && !std::isfinite(point_.excess); ++halvings)
      point_ = Transport::point(frame_, point_.z / 2);
  }

  // A `learning_rate` above 0 tunes the sizes of the steps.
  void iterate(double learning_rate) {
    const double time = std::numbers::pi / 2 * (0.7 + 0.6 * random_.uniform());
    const int steps = static_cast<int>(std::ceil(time / step_));
    const HamiltonianMove move = hamiltonian_move(frame_, 1, time / steps, steps, point_, random_);
    gradients_ += steps;
    divergences_ += move.diverged && learning_rate == 0 ? 1 : 0;
    step_ = std::clamp(step_ * std::exp(learning_rate * (move.acceptance - 0.85)), 0.01, 1.0);
    for (Index i = 0; i < std::min<Index>(frame_.theta.size(), 4); ++i) {
      const double acceptance = move_theta();
      boldness_ = std::clamp(boldness_ * std::exp(learning_rate * (acceptance - 0.35)), 0.01, 1.0);
    }
    if (frame_.theta.size() > 0) move_theta_given_weights();
  }

  const Vector& theta() const { return frame_.theta; }
  const Vector& weights() const { return point_.weights; }
  double step() const { return step_; }
  double gradients() const { return gradients_; }
  int divergences() const { return divergences_; }

 private:
  double move_theta() {
    std::optional<Transport::Frame> frame = transport_.frame(proposal_.step(frame_.theta, boldness_, random_));
    if (!frame) return 0;
    Transport::Point point = Transport::point(*frame, point_.z);
    const double gain =
        point.excess - point_.excess - proposal_.log_density(frame->theta) + proposal_.log_density(frame_.theta);
    const double acceptance = std::isnan(gain) ? 0 : std::min(std::exp(gain), 1.0);
    if (random_.uniform() < acceptance) {
      frame_ = std::move(*frame);
      point_ = std::move(point);
    }
    return acceptance;
  }

  void move_theta_given_weights() {
    std::optional<Transport::Frame> frame =
        transport_.frame(transport_.step_given_weights(frame_.theta, point_.weights, random_));
    if (!frame) return;
    frame_ = std::move(*frame);
    point_ = Transport::point(frame_, frame_.covariance->whiten(point_.weights) - frame_.shift);
  }

  const Transport& transport_;
  const ThetaProposal& proposal_;
  Random random_;
  Transport::Frame frame_;
  Transport::Point point_;
  double step_ = 0.5;
  double boldness_ = 0.7;
  double gradients_ = 0;
  int divergences_ = 0;
};

// What one chain has visited. All the weights are kept only at intervals, and only if they are few.
struct Trace {
  DrawSums sums;
  std::vector<Vector> fixed;
  std::vector<Vector> thetas;
  std::vector<Vector> spreads;
  std::vector<Vector> weights;
  std::size_t interval = 1;

  void record(const Chain& chain, Index fixed_size, const Hyperprior& hyperprior) {
    const Vector& w = chain.weights();
    if (w.size() * fewest_joint_draws <= most_numbers_in_draws && fixed.size() % interval == 0) weights.push_back(w);
    if (std::ssize(weights) == most_joint_draws / 2) {
      for (std::size_t i = 1; 2 * i < weights.size(); ++i) weights[i] = weights[2 * i];
      weights.resize(weights.size() / 2);
      interval *= 2;
    }
    fixed.emplace_back(w.tail(fixed_size));
    thetas.push_back(chain.theta());
    spreads.push_back(spreads_of(hyperprior.covariances(chain.theta())));
    sums.add(w, spreads.back());
  }
};
using Traces = std::vector<Trace>;

// Chain by chain.
Matrix all_of(const Traces& traces, std::vector<Vector> Trace::*member) {
  Matrix all((traces.front().*member).front().size(), chain_count * std::ssize(traces.front().*member));
  Index column = 0;
  for (const Trace& trace : traces) {
    for (const Vector& value : trace.*member) all.col(column++) = value;
  }
  return all;
}

// `count` columns at even intervals, in an order that takes every chain's in turn.
std::vector<Index> thinned(Index available, Index count) {
  constexpr Index stride = 1237;  // a prime
  std::vector<Index> chosen(count);
  for (Index i = 0; i < count; ++i) chosen[i] = i * stride % count * available / count;
  return chosen;
}

ChainConvergence worst_convergence(const Traces& traces, const LinearMap& quantities) {
  ChainConvergence worst{HUGE_VAL, 0};
  for (const Matrix& values : {Matrix(quantities * all_of(traces, &Trace::fixed)), all_of(traces, &Trace::thetas)}) {
    for (Index i = 0; i < values.rows(); ++i) {
      if (values.row(i).isZero(0)) continue;
      const ChainConvergence own = convergence_of(values.row(i).reshaped(values.cols() / chain_count, chain_count));
      worst = {std::min(worst.ess, own.ess), std::max(worst.r_hat, own.r_hat)};
    }
  }
  return worst;
}

void describe(const Traces& traces, SampledGroups& result, const Context& context) {
  const Matrix fixed = all_of(traces, &Trace::fixed);
  const Matrix spreads = all_of(traces, &Trace::spreads);
  const std::vector<Index> kept = thinned(fixed.cols(), std::min(kept_draws, fixed.cols() / 8 * 8));
  result.fixed = {gaussian_with(fixed.rowwise().mean(), covariance_of_columns(fixed), context),
                  fixed(Eigen::seqN(0, fixed.rows()), kept)};
  GroupPosterior& posterior = result.posterior;
  if (traces.front().thetas.front().size() > 0) posterior.spreads = spreads(Eigen::seqN(0, spreads.rows()), kept);
  for (const Trace& trace : traces) result.sums.add(trace.sums);
  result.sums.set_gaussian(posterior, context);
  posterior.third_cumulants.resize(0);
  const Index each = std::ssize(traces.front().weights);
  if (each == 0) return;
  const Index room = std::min({most_numbers_in_draws / posterior.mean.size(), chain_count * each, most_joint_draws});
  const std::vector<Index> joint = thinned(chain_count * each, room / 8 * 8);
  posterior.draws.resize(posterior.mean.size(), std::ssize(joint));
  posterior.spreads_of_draws.resize(spreads.rows(), std::ssize(joint));
  for (Index s = 0; s < std::ssize(joint); ++s) {
    const Trace& trace = traces.at(joint[s] / each);
    posterior.draws.col(s) = trace.weights[joint[s] % each];
    posterior.spreads_of_draws.col(s) = trace.spreads[joint[s] % each * trace.interval];
  }
}

}  // namespace

double group_sampling_cycles(const MultilevelProblem& problem) {
  const double steps = 2 + std::pow(static_cast<double>(problem.pattern->size), 0.25);
  return 3 * chain_count * fewest_iterations *
         (2 * steps * problem.gradient_cycles() + 2 * problem.pattern->factor_cost());
}

SampledGroups sample_groups(const MultilevelProblem& problem, const Hyperprior& hyperprior,
                            const NestedApproximation& start, const LinearMap& quantities, std::uint64_t seed,
                            double most_cycles, const Context& context) {
  const Transport transport(problem, hyperprior, start.typical);
  ThetaProposal proposal(start.theta_draws);
  std::vector<Chain> chains;
  chains.reserve(chain_count);
  for (int c = 0; c < chain_count; ++c) chains.emplace_back(transport, proposal, Stream{seed} / 0 / c);
  Traces traces(chain_count, {DrawSums(problem, start.posterior)});
  Index done = -warm_up;
  const auto run_to = [&](Index end) {
    for (; done < end; done += iterations_per_round) {
      context.report(done < 0 ? "tuning the sampler" : "sampling", static_cast<double>(done + warm_up),
                     static_cast<double>(end + warm_up));
      for_each_index(context.workers(), chain_count, [&](std::size_t c, int) {
        for (Index i = done; i < done + iterations_per_round; ++i) {
          chains[c].iterate(i < 0 ? 1 / std::sqrt(static_cast<double>(i + warm_up + 2)) : 0);
          if (i >= 0) traces.at(c).record(chains[c], problem.rows.fixed_size(), hyperprior);
        }
      });
    }
  };

  run_to(0);
  const double factorings = static_cast<double>(std::min<Index>(hyperprior.size(), 4));
  const double steps = chains.front().gradients() / warm_up + factorings;
  const double affordable =
      most_cycles / chain_count / (steps * problem.gradient_cycles() + factorings * problem.pattern->factor_cost());
  const auto most = static_cast<Index>(std::clamp<double>(affordable, fewest_iterations, most_iterations));
  ChainConvergence convergence;
  const auto is_enough = [&] { return convergence.ess >= target_chain_ess && convergence.r_hat < 1.01; };
  for (Index end = fewest_iterations; done < most && !is_enough();) {
    run_to(std::min(end, most));
    convergence = worst_convergence(traces, quantities);
    end =
        static_cast<Index>(static_cast<double>(done) * std::clamp(1.1 * target_chain_ess / convergence.ess, 1.2, 3.0));
  }

  SampledGroups result{
      start.posterior,
      {problem, start.posterior},
      {},
      {.ess = convergence.ess, .reached_target = is_enough(), .chains = ChainDiagnostics{convergence.r_hat}}};
  describe(traces, result, context);
  double step = 0;
  for (const Chain& chain : chains) {
    result.summary.chains->divergences += chain.divergences();
    step += chain.step() / chain_count;
  }
  proposal = ThetaProposal(all_of(traces, &Trace::thetas));
  const AnnealedEvidence evidence =
      anneal(transport, proposal, step, std::clamp(most_cycles / 4 / problem.gradient_cycles(), 2e4, 3e5),
             Stream{seed} / 1, context);
  result.summary.log_evidence_se = evidence.se;
  if (evidence.se < largest_useful_se) result.log_evidence = evidence.log_evidence;
  return result;
}

}  // namespace bayeslogit
