// Numbers and names as every section writes them.
#include <fmt/format.h>
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

std::string bayes_factor(double log_bf) { return typeset(factor_text(log_bf)); }

std::string total_if_cut(std::size_t shown, std::size_t total) { return shown < total ? with_commas(total) : ""; }

View names_view(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  if (names.empty()) return {};
  const std::size_t shown = names.size() > most + 1 ? most : names.size();
  std::vector<View> items;
  for (std::size_t i = 0; i < shown; ++i)
    items.push_back({{"name", names[i]}, {"before", i == 0 ? "" : i + 1 == names.size() ? " and " : ", "}});
  return {{"names", items}, {"others", shown < names.size() ? with_commas(names.size() - shown) : ""}};
}

OutcomeWords outcome_words(const Response& response) {
  const std::string kind = response.is_binary()    ? ""
                           : response.is_matched() ? "conditional "
                                                   : std::string(response.traits().name) + ' ';
  const std::string link(response.link->link_name());
  const std::string name = link == "logit" ? "logistic" : link == "cloglog" ? "complementary log-log" : link;
  return {kind + name + " regression", std::string(response.ratio_name()),
          link == "logit" ? "log-odds" : "linear predictor"};
}

}  // namespace bayeslogit::html
