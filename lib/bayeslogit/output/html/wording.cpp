// Numbers and names as every section writes them.
#include <fmt/format.h>
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/output/html/sections.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::html {

std::string fixed(double value, int decimals) { return typeset(fmt::format("{:.{}f}", value, decimals)); }

std::string bayes_factor(double log_bf) { return typeset(factor_text(log_bf)); }

std::string percent_text(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.95) return typeset(fmt::format("{:#.2g}%", percent));
  if (percent < 100 && percent > 99.95) return ">99.9%";
  return fmt::format("{:.{}f}%", percent, (percent > 0 && percent < 9.95) || (percent > 99 && percent < 100) ? 1 : 0);
}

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

std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') text.front() += 'A' - 'a';
  return text;
}

OutcomeWords outcome_words(const Response& response) {
  constexpr std::array kinds{"", "ordinal ", "multinomial ", "conditional "};
  const std::string link(response.link->link_name());
  const std::string name = link == "logit" ? "logistic" : link == "cloglog" ? "complementary log-log" : link;
  return {kinds[static_cast<std::size_t>(response.family)] + name + " regression",
          std::string(response.ratio_name()),
          link == "logit" ? "log-odds" : "linear predictor",
          link,
          response.has_classes(),
          response.family == Family::ordinal,
          response.family == Family::matched};
}

}  // namespace bayeslogit::html
