#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bayeslogit/output/figures/axis.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

std::string between(const std::string& text, const std::string& opening, const std::string& closing) {
  const std::size_t start = text.find(opening);
  REQUIRE_MESSAGE(start != std::string::npos, opening);
  const std::size_t from = start + opening.size();
  return text.substr(from, text.find(closing, from) - from);
}

std::string section(const std::string& page, const std::string& id) {
  return between(page, "<section id=\"" + id + "\">", "</section>");
}

// Every eighth row keeps these quick.
const std::string few_rows = "awk 'NR % 8 == 1' $DATA/birthwt.csv > d.csv && ";

TEST_CASE("a report's figures are those of train, effects and evidence") {
  const Shell shell;
  const Outcome fit = shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ lwt + ht' --json");
  const std::string page = shell.run("bayeslogit report -o -").out;
  const auto per_20 = [&](const std::string& field) { return std::exp(20 * fit.number("/coefficients/1/" + field)); };
  check_phrases(between(section(page, "odds"), "<th scope=\"row\">lwt", "</tr>"),
                {"per 20", fmt::format("{:.2f}", per_20("mean")),
                 fmt::format("{:.2f} to {:.2f}", per_20("lower"), per_20("upper"))});
  // exp(±1.96 × 1.5), and the same for 20 lb where two sds are 61 lb.
  check_phrases(section(page, "prior"), {"0.0529 to 18.9", "0.381 to 2.62"});
  const double effect = shell.run("bayeslogit effects ht --json").number("/effects/0/mean");
  check_phrases(section(page, "summary"), {fmt::format("{:.1f} percentage points higher", 100 * effect)});
  const double factor = std::exp(shell.run("bayeslogit evidence --json").number("/terms/1/log_bf"));
  check_near({std::stod(between(section(page, "evidence"), "ht</th><td class=\"n\">", "<"))}, {factor}, 0.5);
  check_phrases(section(page, "prediction"), {fmt::format("(AUC) is {:.3f}", fit.number("/loo/auc"))});
  check_phrases(section(page, "laplace"), {fmt::format("{:.2f} sd", fit.number("/check/shift"))});
}

TEST_CASE("the commands in a report make it again, on any number of threads") {
  const Shell shell;
  shell.run(few_rows +
            "sed -i '1s/age/<b>it'\\''s/' d.csv && bayeslogit train d.csv -f $'low ~ `<b>it\\'s` +\\nui' -o 'a b.json' "
            "&& bayeslogit train d.csv -f 'low ~ 1' --prior-scale 1 -o \"c'.json\" "
            "&& bayeslogit report 'a b.json' \"c'.json\" --level 0.9 --threads 3");
  const std::string page = shell.read("bayeslogit-report.html");
  check_phrases(page, {"&lt;b&gt;it&apos;s", "Comparison of models", "90% credible"});
  CHECK(page.find("<b>it") == std::string::npos);
  shell.write("again", between(page, "<pre>", "</pre>"));
  shell.run("rm *.json *.html && sed \"s/&#10;/\\n/g; s/&apos;/'/g\" again | bash -e");
  CHECK(shell.read("bayeslogit-report.html") == page);
}

TEST_CASE("a report leaves out what does not apply to a model, and says why") {
  const Shell shell;
  const auto report = [&](const std::string& flags) {
    return shell.run(few_rows + "bayeslogit train d.csv -q " + flags + " && bayeslogit report -o -").out;
  };
  const std::string flat = report("-f 'low ~ smoke' --prior flat");
  check_phrases(flat, {"A flat prior has no evidence", "95% confidence interval", "ROC curve"});
  CHECK(flat.find("credible") == std::string::npos);
  check_phrases(report("-f 'low ~ 1'"), {"has no odds ratios", "the log evidence, is"});
  check_phrases(report("-f 'low ~ smoke' --method ep"),
                {"come from expectation propagation, and do not have these errors"});
  check_phrases(report("-f 'low ~ factor(lwt)*smoke'"), {"All 35 odds ratios", "in an interaction"});
  check_phrases(report("-f 'low ~ smoke' --prior-scale learn"), {"maximised over prior scales"});
  check_phrases(
      report("-f 'low ~ smoke' -o all.json && bayeslogit evidence all.json --search -o bayeslogit-model.json"),
      {"Posterior inclusion probabilities", "no single mode to check", "Leave-one-out calibration"});
  const std::string update =
      "-f 'low ~ smoke' && awk 'NR == 1 || NR % 8 == 2' $DATA/birthwt.csv > e.csv && bayeslogit update e.csv -q";
  check_phrases(report(update), {"47 rows", "one fit to the rows of all batches", "bayeslogit update e.csv"});
  check_phrases(report(update + " --forget 0.5"),
                {"has forgotten part", "--forget 0.5", "adjusted for the other terms"});
}

TEST_CASE("a report warns where the prior decides") {
  const Shell shell;
  shell.write("d.csv", "x,k,n\n0,10,100\n1,90,100\n");
  const std::string train = "bayeslogit train -q d.csv -t k --trials n ";
  CHECK(shell.run(train + "&& bayeslogit report").err.empty());
  check_phrases(shell.run(train + "--prior-scale 0.3 && bayeslogit report").err, {"favour a wider prior"});
  // The evidence is highest near a scale of 4, which doubling takes one model to and the other away from.
  shell.run(train + "--prior-scale 4 -o a.json && " + train + "--prior-scale 2 -o b.json");
  check_phrases(shell.run("bayeslogit report b.json a.json").err, {"at double the scale, b.json passes a.json"});
}

TEST_CASE("a report replaces only a report, and is not written for models that cannot be compared") {
  const Shell shell;
  shell.run(few_rows + "bayeslogit train d.csv -f 'low ~ ui' && bayeslogit report && bayeslogit report");
  const std::string page = shell.read("bayeslogit-report.html");
  shell.run("bayeslogit train $DATA/birthwt.csv -f 'low ~ ui' -o all.json");
  shell.refuses(1, "bayeslogit report all.json bayeslogit-model.json", {"189 rows", "23 rows"});
  CHECK(shell.read("bayeslogit-report.html") == page);
  shell.write("mine.html", "<p>mine");
  shell.refuses(1, "bayeslogit report -o mine.html", {"not a bayeslogit report", "--force"});
  CHECK(shell.read("mine.html") == "<p>mine");
  shell.run("bayeslogit report -o mine.html --force");
  CHECK(shell.read("mine.html") == page);
}

TEST_CASE("a report tells an interaction and a U shape in words") {
  const Shell shell;
  shell.write("d.csv", "drug,sex,k,n\na,F,390,1000\nb,F,180,1000\na,M,370,1000\nb,M,610,1000\n");
  const std::string trial =
      shell.run("bayeslogit train d.csv -q -f 'k ~ drug*sex' --trials n && bayeslogit report -o -").out;
  check_phrases(section(trial, "summary"), {"drug × sex", "The effect of drug differs by sex", "18% against 39%",
                                            "61% against 37%", "The effect of sex differs by drug", "61% against 18%"});
  check_phrases(section(trial, "odds"), {"reference", R"(a, at sex = F</td><td class="n">1,000</td><td class="n">390<)",
                                         R"(b, at sex = F</td><td class="n">1,000</td><td class="n">180<)"});
  shell.run(
      "awk 'BEGIN { print \"x,k,n\"; for (x = 0; x <= 24; ++x) print x \",\" 20 + (x - 12)^2 \",200\" }' > d.csv");
  const std::string curve = section(
      shell.run("bayeslogit train d.csv -q -f 'k ~ spline(x)' --trials n && bayeslogit report -o -").out, "summary");
  check_phrases(curve, {"U-shaped: it is lowest near 12 ", "Strong evidence", "href=\"#curve-0\""});
  CHECK(curve.find("greater by") == std::string::npos);
}

TEST_CASE("a smooth with several peaks is not told as one") {
  const Shell shell;
  std::string table = "x,k,n\n";
  for (int x = 0; x <= 30; ++x) table += fmt::format("{},{:.0f},1000\n", x, 400 + (200 + x) * std::sin(x / 3.0));
  shell.write("d.csv", table);
  const Outcome made = shell.run("bayeslogit train d.csv -q -f 'k ~ s(x)' --trials n && bayeslogit report -o -");
  check_phrases(section(made.out, "summary"), {"turns more than once"});
  CHECK(made.err.find("training learned") == std::string::npos);
}

TEST_CASE("an interaction has its own verdict, and only a narrow interval shows that an effect is small") {
  const Shell shell;
  shell.write("d.csv", "drug,sex,k,n\na,F,4000,10000\nb,F,2000,10000\na,M,4000,10000\nb,M,2000,10000\n");
  const std::string page =
      shell.run("bayeslogit train d.csv -q -f 'k ~ drug*sex' --trials n && bayeslogit report -o -").out;
  check_phrases(between(page, ">drug</th>", "</tr>"), {"Strong evidence"});
  check_phrases(between(page, ">drug × sex</th>", "</tr>"), {"Probably little or no effect"});
  CHECK(page.find("differs by") == std::string::npos);
}

TEST_CASE("a column that enters in steps has a risk for each step") {
  const Shell shell;
  shell.write("d.csv", "x,k,n\n0,1000,10000\n1,4000,10000\n2,4000,10000\n5,4000,10000\n");
  const auto summary = [&](const std::string& term) {
    const std::string train = "bayeslogit train d.csv -q --trials n -f 'k ~ " + term + "'";
    return section(shell.run(train + " && bayeslogit report -o -").out, "summary");
  };
  check_phrases(summary("I(x > 0)"), {"is 10% (95% interval ", "where x is 0 and 40% (", "where it is 1 to 5."});
  check_phrases(summary("bins(x, 1, 3)"), {"where x is &lt;1, 40% (", "where it is 1 to &lt;3 and"});
  check_phrases(summary("I(x == 1)"), {"where it is 1.", "such that I(x==1) is 0"});
}

TEST_CASE("a slope that varies has its range for a new group") {
  const Shell shell;
  std::string table = "site,x,k,n\n";
  for (int site = 0; site < 8; ++site) table += fmt::format("s{0},0,50,100\ns{0},10,{1},100\n", site, 10 + 6 * site);
  shell.write("d.csv", table);
  const Outcome fit = shell.run(
      "bayeslogit train d.csv --trials n -f 'k ~ x + (0 + x|site)' --prior 'sd(x|site)=fixed(0.05)' --method laplace "
      "--json");
  const std::string page = shell.run("bayeslogit report -o -").out;
  // With the sd fixed, the range is normal. The odds ratio is for 10 against 0.
  const double mean = 10 * fit.number("/coefficients/1/mean");
  const double reach = 1.959964 * 10 * std::hypot(fit.number("/coefficients/1/sd"), 0.05);
  check_near({std::stod(between(page, "new site would lie between ", " ")),
              std::stod(between(between(page, "would lie between", "%"), " and ", ","))},
             {std::exp(mean - reach), std::exp(mean + reach)}, 0.006);
  check_phrases(page, {"The rows form 8 groups by site", "The pooled odds ratio", "For a new <var>site</var> it is"});
}

TEST_CASE("a report's cautions have the labels, and its numbers are those of a paper") {
  const Shell shell;
  shell.write("d.csv", "x,y\n1,0\n2,0\n3,0\n4,1\n5,1\n");
  shell.write("l.csv", "column,level,label,unit,step\nx,,follow-up,months,1\n");
  const std::string page = shell.run("bayeslogit train d.csv -q && bayeslogit report --labels l.csv -o -").out;
  // The sd of 1 to 5 is √2.5.
  check_phrases(page, {"separated by follow-up (&apos;x&apos;)", "per 1 month<", "3.00 (1.58)"});
}

TEST_CASE("a verdict weighs the interval with the Bayes factor") {
  const Shell shell;
  const std::string page =
      shell
          .run("bayeslogit train $DATA/birthwt.csv -q -t low --ignore bwt --categorical race && bayeslogit report -o -")
          .out;
  const std::string verdicts = between(page, "<tbody>", "</tbody>");
  check_phrases(between(verdicts, ">race<", "</tr>"),
                {"Suggestive", "An interval excludes zero, but the data are only 2.7 times"});
  check_phrases(between(verdicts, ">ht<", "</tr>"), {"Moderate evidence"});
  check_phrases(between(verdicts, ">ftv<", "</tr>"), {"Unclear", "An effect that matters is not ruled out"});
  CHECK(page.find("Caution") == std::string::npos);
  check_phrases(section(page, "methods"), {"Kass RE, Raftery AE (1995)", " birthwt.csv "});
}

TEST_CASE("labels reach the page and the saved files as text, and never name a file") {
  const Shell shell;
  shell.write("l.csv", "column,level,label,unit,step\nlwt,,../<Weight>,lb,25\nsmoke,1,=SUM(A1),,\nsmok,,Smoking,,\n");
  const Outcome made = shell.run(
      "bayeslogit train $DATA/birthwt.csv -q -f 'low ~ lwt + smoke' && bayeslogit report --labels l.csv --title 'A & "
      "<B>' --figures out/f -o -");
  check_phrases(made.err, {"no column 'smok'", "Did you mean 'smoke'"});
  check_phrases(made.out, {"<h1>A &amp; &lt;B&gt;</h1>", "per 25 lb", "greater by 25 lb"});
  check_phrases(shell.read("out/f/figure-risk-curve.svg"), {">../&lt;Weight&gt; (lb)<"});
  check_phrases(shell.read("out/f/table-odds-ratios.csv"), {"smoke,0,115,29,1.00,reference", "smoke,'=SUM(A1),74,30,"});
  CHECK(shell.run("ls out; ls out/f | grep -vE '^(figure|table)-[a-z0-9-]+[.](svg|csv)$' || true").out == "f\n");
  shell.write("link", between(made.out, "download=\"figure-roc.svg\" href=\"data:image/svg+xml;base64,", "\""));
  CHECK(shell.run("base64 -d link").out == shell.read("out/f/figure-roc.svg"));
  shell.refuses(2, "bayeslogit report -o figure.PDF", {"--figures"});
  shell.refuses(1, "printf 'column,level,label,step\\nlwt,,W,-1\\n' > l.csv; bayeslogit report --labels l.csv",
                {"line 2", "above 0"});
}

TEST_CASE("a poor fit's report opens with a command that mends it") {
  const Shell shell;
  shell.write("d.csv", "x,y\n1,0\n2,0\n3,0\n4,1\n5,1\n6,1\n");
  const std::string page =
      shell.run("bayeslogit train d.csv -q --prior-scale 10 --method laplace && bayeslogit report -o -").out;
  shell.write("mend", between(between(page, "class=\"warnings grave\"", "</div>"), "<pre>", "</pre>"));
  CHECK(shell.run("bash mend > /dev/null && bayeslogit report -o -").out.find("warnings grave\"") == std::string::npos);
}

TEST_CASE("a report speaks of each kind of outcome in its own terms") {
  const Shell shell;
  const auto report = [&](const std::string& flags) {
    return shell.run("bayeslogit train $DATA/birthwt.csv -q " + flags + " && bayeslogit report -o -").out;
  };
  check_phrases(report("-f 'race ~ smoke' --family ordinal"),
                {"probability that race is 3", "figure-risks-by-level.svg", "table-risks-by-level.csv",
                 "ordinal logistic regression", "uniform Dirichlet"});
  check_phrases(report("-f 'race ~ smoke' --family multinomial"), {"3 vs 1: smoke", "1 (96), 2 (26) and 3 (67)"});
  check_phrases(report("-f 'low ~ smoke' --strata race"),
                {"conditional logistic regression", "cannot say how high a risk is", "which form 3 matched sets"});
  // The default scale of 1.5, times √3/π.
  check_phrases(report("-f 'low ~ smoke' --link probit"), {"<h2>Coefficients</h2>", "mean 0 and sd 0.827"});
  check_phrases(section(report("-f 'low ~ spline(lwt)'"), "methods"),
                {"knots at ", "of spline(lwt) had normal priors with mean 0 and sd 1.06"});
}

TEST_CASE("an axis has a few different labels inside its range, at any size") {
  const auto check_axis = [](const Axis& axis) {
    CHECK((axis.ticks.size() >= 2 && axis.ticks.size() <= 9));
    Strings labels;
    for (const Tick& tick : axis.ticks) {
      CHECK(std::abs(axis.percent(tick.value) - 50) < 50.01);
      CHECK((tick.label.empty() || std::ranges::count(labels, tick.label) == 0));
      labels.push_back(tick.label);
    }
  };
  for (int power = -40; power <= 40; ++power) {
    const double width = std::pow(1.37, power);
    CAPTURE(width);
    check_axis(linear_axis(-0.3 * width, width));
    check_axis(linear_axis(1e6 * width, (1e6 + 1) * width));
    check_axis(rounded_axis(-117 - width, -117));
    check_axis(ratio_axis(-0.3 * width, width));
  }
  CHECK(linear_axis(1.70001e9, 1.72999e9).ticks.back().label == "1.72×10⁹");
  CHECK(rounded_text(-1234567.8) == "−1,234,568");
  CHECK(rounded_text(0.09996) == "0.1");
  CHECK(rounded_text(2020, 12) == "2020");
}

}  // namespace
}  // namespace bayeslogit::testing
