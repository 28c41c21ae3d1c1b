#include "bayeslogit/analysis/search/chains.hpp"

#include <algorithm>
#include <bitset>
#include <unordered_map>
#include <utility>

#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit {
namespace {

constexpr std::size_t warm_up_sweeps = 20;
constexpr std::size_t fewest_sweeps = 20;
constexpr std::size_t fewest_sweeps_to_converge = 200;  // before the chains' agreement is believed
constexpr std::size_t most_records = 2'000'000;         // at some 300 bytes each
constexpr double step_cycles = 400;                     // of one that needs no fit

// Flips some terms. Each move undoes itself and is tried whatever the state, so the proposal is symmetric.
struct ChainMove {
  std::vector<std::size_t> terms;
  double chance = 1;     // of being tried in a sweep
  bool is_swap = false;  // tried only if one of its two terms is in
};

// A term that is nearly always in, or out, is tried less often. None is certain to be, lest a chain be periodic.
std::vector<ChainMove> list_moves(const SearchSpace& space, const TermHints& hints,
                                  const std::vector<double>& inclusion) {
  const auto chance = [&](std::size_t t) { return std::clamp(6 * inclusion[t] * (1 - inclusion[t]), 0.1, 0.9); };
  const auto is_open = [&](std::size_t t) { return !space.required()[t]; };
  std::vector<ChainMove> moves;
  for (const std::size_t t : space.open_terms()) {
    moves.push_back({{t}, chance(t)});
    ChainMove family{{t}, chance(t) / 2};
    for (const std::size_t margin : space.margins(t)) {
      if (!is_open(margin)) continue;
      moves.push_back({{t, margin}, chance(t) / 2});
      family.terms.push_back(margin);
    }
    if (family.terms.size() > 2) moves.push_back(std::move(family));
  }
  for (const auto& [first, second, correlation] : hints.correlated_pairs) {
    if (is_open(first) && is_open(second)) moves.push_back({{first, second}, 0.9 * correlation * correlation, true});
  }
  return moves;
}

struct Record {
  double log_evidence = 0;
  double log_weight = 0;
  std::bitset<chain_count> evaluated_by;
  std::array<std::uint64_t, chain_count> visits{};
};
using Records = std::unordered_map<TermSet, Record>;

// Within a round a chain reads the shared records and writes only its own, so threads cannot change what it does.
class Chain {
 public:
  // The chains start evenly spread from the smallest model to the whole.
  Chain(const SubsetFitter& fitter, const SearchSpace& space, const Records& shared, std::size_t number, Stream stream)
      : fitter_(fitter), space_(space), shared_(shared), number_(number), random_(stream), at_(fitter.whole().terms) {
    for (const std::size_t t : space.open_terms()) {
      if (random_.uniform() * (chain_count - 1) >= static_cast<double>(number)) at_ = space.without(at_, t);
    }
  }

  void run(std::size_t sweeps, const std::vector<ChainMove>& moves, const Context& context) {
    std::optional<SubsetFit> fit;
    Record* here = &evaluate_subset(at_, fit, context);
    if (fit) near_ = std::move(fit);
    TermSet proposed;
    for (std::size_t step = 0; step < sweeps * moves.size(); ++step) {
      const ChainMove& move = moves[step % moves.size()];
      ++here->visits[number_];
      cycles_ += step_cycles;
      if (random_.uniform() >= move.chance || (move.is_swap && at_[move.terms[0]] == at_[move.terms[1]])) continue;
      proposed = at_;
      for (const std::size_t t : move.terms) proposed[t].flip();
      if (!space_.admits(proposed)) continue;
      Record& there = evaluate_subset(proposed, fit, context);
      if (std::log(random_.uniform()) >= there.log_weight - here->log_weight) continue;
      here = &there;
      at_.swap(proposed);
      if (fit) near_ = std::move(fit);
    }
  }

  // Returns the cycles spent since the last call.
  double hand_over(Records& shared) {
    for (const auto& [terms, own] : own_) {
      Record& record = shared.try_emplace(terms, Record{own.log_evidence, own.log_weight}).first->second;
      record.evaluated_by.set(number_);
      record.visits[number_] += own.visits[number_];
    }
    own_.clear();
    return std::exchange(cycles_, 0);
  }

 private:
  // Leaves `fit` empty if the evidence was known.
  Record& evaluate_subset(const TermSet& terms, std::optional<SubsetFit>& fit, const Context& context) {
    fit.reset();
    const auto [entry, is_new] = own_.try_emplace(terms);
    Record& record = entry->second;
    if (!is_new) return record;
    if (const auto known = shared_.find(terms); known != shared_.end()) {
      record.log_evidence = known->second.log_evidence;
    } else {
      const SubsetFit& whole = fitter_.whole();
      fit = fitter_.fit(terms, near_ && !fitter_.is_wide() ? *near_ : whole, context);
      record.log_evidence = fit->laplace.log_normaliser;
      cycles_ += fitter_.cost(Method::laplace, static_cast<double>(fit->sources.size()) / whole.sources.size());
      if (fitter_.is_wide()) fit.reset();
      context.report("", 0);
    }
    record.log_weight = record.log_evidence + space_.log_prior(terms);
    return record;
  }

  const SubsetFitter& fitter_;
  const SearchSpace& space_;
  const Records& shared_;
  std::size_t number_;
  Random random_;
  TermSet at_;
  std::optional<SubsetFit> near_;  // the last model that it both fitted and moved to
  Records own_;
  double cycles_ = 0;
};

// One chain's estimate of the posterior over models.
class ChainEstimate {
 public:
  ChainEstimate(const Records& records, std::size_t chain) : chain_(chain) {
    for (const auto& [terms, record] : records) {
      if (is_known(record)) log_largest_ = std::max(log_largest_, record.log_weight);
    }
    double known_weight = 0;
    double known_visits = 0;
    for (const auto& [terms, record] : records) {
      visits_ += record.visits[chain];
      if (!is_known(record)) continue;
      known_weight += std::exp(record.log_weight - log_largest_);
      known_visits += record.visits[chain];
    }
    scale_ = known_visits / visits_ / known_weight;
  }

  double share(const Record& record) const {
    return is_known(record) ? scale_ * std::exp(record.log_weight - log_largest_) : record.visits[chain_] / visits_;
  }

  // Of a model with this weight, the largest of all.
  double top_probability(double log_weight) const {
    return std::min(std::exp(std::log(scale_) + log_weight - log_largest_), 1.0);
  }

 private:
  bool is_known(const Record& record) const {
    return record.evaluated_by.count() > (record.evaluated_by[chain_] ? 1 : 0);
  }

  std::size_t chain_;
  double log_largest_ = -std::numeric_limits<double>::infinity();
  double visits_ = 0;
  double scale_ = 0;
};

class Chains {
 public:
  Chains(const SubsetFitter& fitter, const SearchSpace& space, std::uint64_t seed) : fitter_(fitter) {
    for (std::size_t c = 0; c < chain_count; ++c) chains_.emplace_back(fitter, space, records_, c, Stream{seed} / c);
  }

  double cycles() const { return cycles_; }
  bool is_full() const { return records_.size() > most_records; }

  // In rounds, after each of which the chains share what they have fitted.
  void run(std::size_t sweeps, const std::vector<ChainMove>& moves, double expected_cycles, const Context& context) {
    const double sweep_cycles = fitter_.cost(Method::laplace, 0.5) * static_cast<double>(moves.size());
    const auto round = static_cast<std::size_t>(std::clamp(1e8 / sweep_cycles, 1.0, 20.0));
    for (std::size_t done = 0; done < sweeps; done += round) {
      const double progress = std::min(cycles_ / expected_cycles, 0.99);
      const auto job = [&](std::size_t c, const Context& inner) {
        chains_[c].run(std::min(round, sweeps - done), moves, inner);
      };
      fitter_.for_each(chain_count, "walking among models", context, job, progress, progress);
      for (Chain& chain : chains_) cycles_ += chain.hand_over(records_);
    }
  }

  void forget_visits() {
    for (auto& [terms, record] : records_) record.visits = {};
  }

  // A row for each term and a column for each chain.
  Matrix inclusion() const {
    const std::vector<ChainEstimate> each = estimates();
    Matrix sums = Matrix::Zero(chain_count, std::ssize(fitter_.whole().terms));
    Vector shares(chain_count);
    for (const auto& [terms, record] : records_) {
      for (std::size_t c = 0; c < chain_count; ++c) shares[c] = each[c].share(record);
      for (std::size_t t = 0; t < terms.size(); ++t) {
        if (terms[t]) sums.col(t) += shares;
      }
    }
    return sums.transpose();
  }

  std::vector<ScoredSubset> models() const {
    const std::vector<ChainEstimate> each = estimates();
    std::vector<ScoredSubset> models;
    for (const auto& [terms, record] : records_) {
      models.push_back({terms, record.log_evidence, record.log_weight});
      for (const ChainEstimate& estimate : each) models.back().share += estimate.share(record) / chain_count;
    }
    std::ranges::sort(models, {}, &ScoredSubset::terms);

    const double log_largest = std::ranges::max(models, {}, &ScoredSubset::log_weight).log_weight;
    double total = 0;
    for (ScoredSubset& model : models) total += model.probability = std::exp(model.log_weight - log_largest);
    double top = 0;
    for (const ChainEstimate& estimate : each) top += estimate.top_probability(log_largest) / chain_count;
    for (ScoredSubset& model : models) model.probability *= std::min(top, 1 / total);
    return models;
  }

 private:
  std::vector<ChainEstimate> estimates() const {
    std::vector<ChainEstimate> each;
    for (std::size_t c = 0; c < chain_count; ++c) each.emplace_back(records_, c);
    return each;
  }

  const SubsetFitter& fitter_;
  Records records_;
  std::vector<Chain> chains_;
  double cycles_ = 0;
};

ChainSummary summarise_chains(const Matrix& inclusion, const SearchSpace& space, std::size_t sweeps) {
  ChainSummary summary{sweeps, std::vector<double>(inclusion.rows())};
  for (const std::size_t t : space.open_terms()) {
    const Eigen::ArrayXd each = inclusion.row(t);
    summary.inclusion_se[t] = std::sqrt((each - each.mean()).square().mean() / (chain_count - 1));
    summary.largest_gap = std::max(summary.largest_gap, each.maxCoeff() - each.minCoeff());
  }
  return summary;
}

}  // namespace

double ChainSummary::largest_se() const { return std::ranges::max(inclusion_se); }

double fewest_chain_fits(const SearchSpace& space) {
  const auto open = static_cast<double>(space.open_terms().size());
  return std::min(0.5 * open * chain_count * (warm_up_sweeps + fewest_sweeps), std::exp2(open));
}

ChainSample run_chains(const SubsetFitter& fitter, const SearchSpace& space, const TermHints& hints,
                       const ChainLimits& limits, std::uint64_t seed, const Context& context) {
  Chains chains(fitter, space, seed);
  const double most_cycles = std::max(limits.cycles, fewest_chain_fits(space) * fitter.cost(Method::laplace, 0.5));

  // The moves' chances adapt in the warm-up only, so the chains that count are Markov.
  std::vector<double> inclusion(space.required().size(), 0.5);
  for (int half = 0; half < 2; ++half) {
    chains.run(warm_up_sweeps / 2, list_moves(space, hints, inclusion), most_cycles, context);
    Vector::Map(inclusion.data(), std::ssize(inclusion)) = chains.inclusion().rowwise().mean();
    chains.forget_visits();
  }
  const std::vector<ChainMove> moves = list_moves(space, hints, inclusion);

  ChainSummary summary;
  const double warm_up_cycles = chains.cycles();
  for (std::size_t more = fewest_sweeps; more > 0;) {
    chains.run(more, moves, most_cycles, context);
    summary = summarise_chains(chains.inclusion(), space, summary.sweeps + more);
    if (chains.is_full() || (summary.sweeps >= fewest_sweeps_to_converge && summary.largest_se() <= limits.target_se))
      break;
    const double affordable = (limits.cycles - chains.cycles()) / (chains.cycles() - warm_up_cycles + 1);
    more = affordable < 0.05 ? 0 : static_cast<std::size_t>(std::min(affordable, 0.5) * summary.sweeps);
  }
  return {chains.models(), std::move(summary)};
}

}  // namespace bayeslogit
