// EP's sites, and all that is done to them one at a time.
//
// A row has a side for its events and one for its non-events, if it has any. A side of weight m ≥ 1 is m copies of
// one site for a trial's likelihood, as a function of b = ±a; a lighter one is a single site for its m-th power.
#pragma once

#include <vector>

#include "bayeslogit/inference/laplace/cavity.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// Two numbers for each side of each block. They are held in what memory the rows have left.
class SiteStore {
 public:
  explicit SiteStore(const RowSource& rows) : store_(rows.budget()), handles_(rows.block_count()) {}

  // Made on first use. Call save() after changing them.
  double* open(std::size_t index, std::size_t sides, std::vector<double>& scratch);
  const double* load(std::size_t index, std::vector<double>& scratch) const;
  void save(std::size_t index, const double* data) const { store_.save(handles_[index], data); }

 private:
  BlockStore store_;
  std::vector<BlockStore::Handle> handles_;
};

// Sums over sites. A residual is a site's target less the site.
struct SiteSums {
  double log_evidence = 0;    // the sites' part of it
  double score_residual = 0;  // squared, in sds
  // Inner products of the precisions' residuals, in this sweep and the last: relative changes, weighted by leverage.
  double now_now = 0;
  double now_last = 0;
  double last_last = 0;

  SiteSums& operator+=(const SiteSums& other);
};

// What a block's targets come to for each row, as a quadratic in its log-odds about their mean.
struct RowTargets {
  RowValues score;
  RowValues precision;
  SiteSums sums;
};

// Moves a block's sites a share `damping` of the way to their targets, or on the first visit sets them to
// `first_sites`, if given, or to Laplace's. `whole` must be the marginals under the sites so moved. Then finds new
// targets, by matching moments.
RowTargets update_sites(const Tilting& likelihood, const RowBlock& block, std::size_t index, const Marginals& whole,
                        std::optional<double> damping, const SiteStore* first_sites, SiteStore& sites,
                        SiteStore& targets);

void remove_sites(const RowBlock& block, std::size_t index, const Marginals& whole, const SiteStore& sites,
                  Cavities& out);

}  // namespace bayeslogit
