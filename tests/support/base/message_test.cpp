#include "bayeslogit/support/base/message.hpp"

#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

// A front end that offers one option.
std::optional<std::string> as_setter(const Option& option) {
  if (option.name != "missing") return std::nullopt;
  return fmt::format("set_missing({})", option.value);
}

TEST_CASE("each front end words a message's options, at any depth, and leaves users' text alone") {
  const Message advice =
      message("Use {}{}.", Option{"missing", "impute"}, if_offered(Option{"na"}, message(" or {}", Option{"na"})));
  const Message note = message("{} lacks {:.1f}% of {} rows. {}", "--missing {}", 12.34, std::size_t{80}, advice);
  CHECK(note.render(as_flag) == "--missing {} lacks 12.3% of 80 rows. Use --missing impute or --na.");
  CHECK(note.render(as_setter) == "--missing {} lacks 12.3% of 80 rows. Use set_missing(impute).");
  CHECK(Message("{0} {}").render(as_flag) == "{0} {}");
}

TEST_CASE("an error carries its message, and has a text that supposes no front end") {
  try {
    fail(Fault::usage, "give {}.", Option{"prior", "flat"});
  } catch (const Failure& failure) {
    CHECK(std::string(failure.what()) == "give the option prior = flat.");
    CHECK(failure.message().render(as_flag) == "give --prior flat.");
  }
}

TEST_CASE("messages are listed as texts are") {
  const std::vector<Message> items{"a", "b", "c", "d"};
  CHECK(listed({items.front()}, 2).text() == "a");
  CHECK(listed(items, 3).text() == "a, b, c and d");
  CHECK(listed(items, 2).text() == "a, b and 2 more");
}

}  // namespace
}  // namespace bayeslogit::testing
