#pragma once

#include "bayeslogit/output/figures/plots.hpp"
#include "bayeslogit/output/html/page.hpp"
#include "bayeslogit/output/html/table.hpp"
#include "bayeslogit/output/results/odds_ratios.hpp"
#include "bayeslogit/output/results/shared.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

// A figure has at most this many rows, which fit a printed page.
inline constexpr std::size_t most_rows = 30;

// "ordinal logistic regression"
std::string regression_name(const Response& response);
inline std::string listed_whole(std::span<const std::string> items) { return listed(items, items.size()); }

// What every section of a page is written from, and the files that the sections leave.
class Draft : public Naming {
 public:
  Draft(const Findings& what, const Labels& words, std::span<const std::string> other_paths);

  const Findings& findings;
  const std::vector<OddsRatio> ratios;  // of its contrasts
  const std::string ratio_name;         // "odds ratio"; empty if a coefficient is the logarithm of no ratio
  const bool is_logit;

  std::string predictor_name() const { return is_logit ? "log-odds" : "linear predictor"; }
  // A log ratio as the ratio, or a coefficient as it is.
  std::string effect_text(double x) const { return ratio_name.empty() ? rounded_text(x) : typeset(ratio_text(x)); }
  // The labels of a model's terms, but for the intercept.
  std::vector<std::string> term_names(const Encoding& of) const;
  // "trial", or "site and patient".
  std::string group_names(std::span<const std::size_t> terms) const;
  // One of a column's levels, or of its only two numbers.
  std::string level_name(std::size_t column, std::size_t index) const;
  // One of a curve's values, or of its partner's.
  std::string curve_value_name(const RiskCurve& curve, std::size_t index, bool of_partner = false) const;

  // Each gives the view, with a link to download the file. A name that repeats is numbered.
  View figure(const std::string& name, const std::string& title, const Chart& chart);
  View figure(const std::string& name, const std::string& title, const Forest& forest);
  // Past `most` rows, the others are folded away.
  View table(const std::string& name, const ResultTable& table, std::size_t most = most_rows);
  std::vector<SavedFile> take_files() { return std::move(files_); }

  // A report is passed on, so a file that was named by its full path is shown without its folders.
  std::string without_folders(std::string text) const;

 private:
  View save(View view, const std::string& name, const std::string& extension, std::string content);

  std::vector<std::pair<std::string, std::string>> short_names_;  // the longest path first
  std::map<std::string, int> uses_;
  std::vector<SavedFile> files_;
};

}  // namespace bayeslogit::html
