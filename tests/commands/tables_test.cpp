// The table of options and the table of commands, against each other and against the library's enumerations.
#include <algorithm>
#include <set>

#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/analysis/search/model_space.hpp"
#include "bayeslogit/commands/door.hpp"
#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/data/table/read_options.hpp"
#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

TEST_CASE("each option serves commands that exist, once each, with a default that it would accept") {
  std::set<std::pair<std::string_view, std::string>> taken;
  for (const OptionInfo& option : all_options()) {
    INFO(std::string(option.name));
    std::ptrdiff_t served = 0;
    for (const Command& command : all_commands()) {
      if (!option.serves(command.name)) continue;
      ++served;
      CHECK(taken.emplace(command.name, option.name).second);
      if (option.letter != 0) CHECK(taken.emplace(command.name, std::string(1, option.letter)).second);
      if (!option.preset.empty())
        CHECK_NOTHROW(Spec(std::string(command.name)).set(option.name, std::string(option.preset)));
    }
    CHECK(served ==
          (option.commands == "*" ? std::ssize(all_commands()) : std::ranges::count(option.commands, ' ') + 1));
  }
}

TEST_CASE("an option's choices are in the order of the enumeration that they stand for") {
  const auto choices = [](const char* name) { return find_option({}, name)->choices; };
  CHECK(std::ranges::equal(choices("method"), method_choices));
  CHECK(std::ranges::equal(choices("model-prior"), model_prior_names));
  CHECK(std::ranges::equal(choices("family"), std::span(family_names).first(3)));
  CHECK(std::ranges::equal(choices("link"), all_links(), {}, {}, &BinomialLikelihood::link_name));
  for (std::size_t d = 0; d < delimiters.size(); ++d)
    CHECK(Spec("train").set("delimiter", std::string(1, delimiters[d])).choice("delimiter") == d);
}

}  // namespace
}  // namespace bayeslogit::testing
