#include <fmt/format.h>

#include <cmath>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

// The column `published` is the true risk.
void train_on_doses(const Shell& shell) {
  std::string table = "dose,arm,sex,k,n,published\n";
  for (int row = 0; row < 16; ++row)
    table += fmt::format("{},{},{},{},100,{}\n", row / 4, row % 2 == 0 ? "a" : "<b>", row % 4 < 2 ? "F" : "M",
                         10 + 4 * row, 0.1 + 0.04 * row);
  shell.write("d.csv", table);
  shell.run("bayeslogit train d.csv -q --trials n -f 'k ~ dose + arm + sex' --method laplace");
}

TEST_CASE("a range is a curve, with a colour for the next variable and a panel for the one after") {
  const Shell shell;
  train_on_doses(shell);
  shell.write("l.csv", "column,level,label,unit\ndose,,<Dose>,mg\narm,a,A & co,\n");
  const Outcome ranged = shell.run(
      "bayeslogit risks --at 'arm=a,<b>' --at 'dose=`3..0.5`' --by sex --plot f.svg --labels l.csv --title '<T>' "
      "--json");
  const Outcome listed = shell.run("bayeslogit risks --at 'arm=a,<b>' --at dose=0.5,1,2,3 --by sex --json");
  CHECK(ranged.out == listed.out);
  const std::string figure = shell.read("f.svg");
  CHECK(occurrences(figure, "<polygon") == 4);
  CHECK(occurrences(figure, "<clipPath") == 2);
  check_phrases(figure, {">&lt;T&gt;<", ">&lt;Dose&gt; (mg)<", ">arm = A &amp; co<", ">arm = &lt;b&gt;<", ">sex = M<",
                         "95% credible"});
  shell.run("bayeslogit effects sex --by arm --scale ratio --plot f.svg");
  check_phrases(shell.read("f.svg"), {"F to M, for arm = a", "(log scale)", "Estimate (95% credible interval)"});
  shell.refuses(2, "bayeslogit risks --plot f.png", {".svg"});
  shell.refuses(2, "bayeslogit risks --title T", {"--plot"});
  shell.refuses(2, "bayeslogit risks --at dose=1..x", {"'x' is no number"});
}

TEST_CASE("risks have the observed share beside them only where the rows stand as they are") {
  const Shell shell;
  train_on_doses(shell);
  CHECK(shell.run("bayeslogit risks --by dose --json").number("/risks/0/observed") == doctest::Approx(64.0 / 400));
  for (const std::string flags : {"--at sex=F", "--over d.csv"})
    CHECK(shell.run("bayeslogit risks --by dose --csv " + flags).out.find("observed") == std::string::npos);
  shell.write("g.csv", "g,y,w\na,1,1\na,2,3\na,3,4\nb,1,2\nb,3,2\n");
  const Outcome grades =
      shell.run("bayeslogit train g.csv -q -t y --weights w --family ordinal && bayeslogit risks --by g --json");
  check_near({grades.number("/risks/1/observed"), grades.number("/risks/4/observed")}, {0.375, 0}, 1e-12);
}

TEST_CASE("evaluate compares models and published risks on the same rows") {
  const Shell shell;
  train_on_doses(shell);
  shell.run("bayeslogit train d.csv -q --trials n -f 'k ~ sex' -o sex.json");
  const Outcome all =
      shell.run("bayeslogit evaluate d.csv -m bayeslogit-model.json -m sex.json --score published --plot f.svg --json");
  CHECK(all.number("/models/1/log_loss") ==
        shell.run("bayeslogit evaluate d.csv -m sex.json --json").number("/log_loss"));
  double entropy = 0;
  for (int row = 0; row < 16; ++row) {
    const double p = 0.1 + 0.04 * row;
    entropy -= (p * std::log(p) + (1 - p) * std::log1p(-p)) / 16;
  }
  check_near({all.number("/models/2/log_loss"), all.number("/models/2/calibration_slope")}, {entropy, 1}, 1e-6);
  check_phrases(shell.read("f.svg"), {">sex.json<", ">act by published<", ">Net benefit<", ">Observed rate<"});
  shell.refuses(1, "bayeslogit evaluate d.csv --score dose", {"line 10", "from 0 to 1"});
  shell.refuses(2, "bayeslogit evaluate - --score published < d.csv", {"pipe"});
  shell.run("sed '2s/^0//; 3s/,[^,]*$/,/' d.csv > gaps.csv");
  shell.refuses(1, "bayeslogit evaluate gaps.csv -m bayeslogit-model.json -m sex.json", {"15 and 16 rows", "--subset"});
  shell.refuses(1, "bayeslogit evaluate gaps.csv -m sex.json --score published", {"line 3", "--subset"});
  shell.run("bayeslogit evaluate gaps.csv -m sex.json --score published --subset '!is.na(`published`)'");
}

TEST_CASE("a column's Bayes factor is against the model without any of its terms") {
  const Shell shell;
  train_on_doses(shell);
  const auto log_evidence = [&](const std::string& terms) {
    return shell
        .run("bayeslogit train d.csv --trials n --method laplace --prior-scale 1.5 --json -f 'k ~ " + terms + "'")
        .number("/log_evidence");
  };
  const double without = log_evidence("dose");
  const double with = log_evidence("sex*dose");
  check_near({shell.run("bayeslogit evidence --json").number("/columns/0/log_bf")}, {with - without}, 1e-6);
}

}  // namespace
}  // namespace bayeslogit::testing
