#include "bayeslogit/analysis/options/spec.hpp"

#include "harness/refusal.hpp"

namespace bayeslogit::testing {
namespace {

using Items = Spec::Items;

TEST_CASE("a Spec reads each type of option, and gives the table's default for one that is absent") {
  Spec spec("train");
  spec.set("prior_scale", "2.5").set("method", "EP").set("memory", "1.5G").set("seed", "18446744073709551615");
  spec.add("ignore", "a,`b,c`").add("ignore", "d").add("no-checks", "").set("delimiter", "semicolon");
  CHECK(spec.number("prior-scale") == 2.5);
  CHECK(spec.text("method") == "ep");
  CHECK(spec.choice("method") == 2U);
  CHECK(spec.whole("memory") == 3ULL << 29);
  CHECK(spec.whole("seed") == UINT64_MAX);
  CHECK(spec.list("ignore") == Items{"a", "b,c", "d"});
  CHECK(spec.text("delimiter") == ";");
  CHECK(spec.has("no-checks"));
  CHECK(!spec.set("no-checks", "false").has("no-checks"));
  CHECK(!spec.has("level"));
  CHECK(spec.number("level") == 0.95);
  CHECK(!spec.number("forget"));  // an option of another command
  CHECK(!spec.set("prior-scale", "Learn").number("prior-scale"));
  CHECK_THROWS_AS(spec.has("no-such-option"), std::logic_error);
}

TEST_CASE("a Spec refuses a name or a value that does not suit its command") {
  Spec spec("train");
  check_refusal(Fault::usage, {"'traget'", "'target'"}, [&] { spec.set("traget", "y"); });
  check_refusal(Fault::usage, {"train has no option 'forget'"}, [&] { spec.set("forget", "0.5"); });
  check_refusal(Fault::usage, {"--link", "Did you mean 'probit'"}, [&] { spec.set("link", "probti"); });
  check_refusal(Fault::usage, {"--target", "one value"}, [&] { spec.set_items("target", {"a", "b"}); });
  check_refusal(Fault::usage, {"--target", "twice"}, [&] { spec.add("target", "a").add("target", "b"); });
  check_refusal(Fault::usage, {"true or false"}, [&] { spec.set("force", "2"); });
  for (const char* value : {"nan", "inf", "0", "1", "", "0.5x"})
    check_refusal(Fault::usage, {"--level"}, [&] { spec.set("level", value); });
  for (const char* value : {"-1", "1.5", "18446744073709551616"})
    check_refusal(Fault::usage, {"--seed", "whole number"}, [&] { spec.set("seed", value); });
  for (const char* value : {"256", "G", "4GG", "1e30T"})
    check_refusal(Fault::usage, {"--memory", "256M"}, [&] { spec.set("memory", value); });
}

TEST_CASE("a quoted command has only what bears on its result, in an order that does not depend on how it was given") {
  Spec spec("train");
  spec.set_items("na", {}).set("output", "m.json").set("threads", "2").set_items("order", {"so, so", "good"});
  spec.set_items("prior", {"a=normal(0,1)", "b=t(4)"}).set("target", "y");
  CHECK(CommandLine(spec, {"d.csv"}).words() == Items{"bayeslogit", "train", "d.csv", "--target", "y", "--order",
                                                      "`so, so`,good", "--prior", "a=normal(0,1)", "--prior", "b=t(4)",
                                                      "--na", "", "-o", "m.json"});
}

}  // namespace
}  // namespace bayeslogit::testing
